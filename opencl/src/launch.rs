//! Enqueueing a kernel.

use opencl_sys::*;
use rocclr::launch::{Environment, Placement};
use rocclr::{Grid, RunError, Stream};

use crate::arguments::{Value, with_arguments};
use crate::ffi::{In, Object, Result, ensure, fail};
use crate::kernel::Kernel;
use crate::queue::{Order, Queue};

#[inline(always)]
fn start(stream: &Stream, kernel: &rocclr::Kernel, grid: Grid, values: &[Value]) -> Result {
    // SAFETY: OpenCL leaves it to the application what its kernels do.
    with_arguments(values, |arguments| Ok(unsafe { stream.launch(kernel, grid, arguments) }?))
}

/// `grid` is `None` if it is empty.
#[inline(always)]
fn enqueue(
    queue: &Object<Queue>,
    kernel: &Kernel,
    command: cl_command_type,
    grid: Option<Grid>,
    order: Order,
) -> Result {
    queue.context.check_same(&kernel.code.program.context)?;
    let Some(loaded) = &kernel.code.loaded else {
        return fail(
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program is not built for the queue's device",
        );
    };
    let Some(grid) = grid else {
        with_arguments(&kernel.values.lock(), |_| Ok(()))?;
        return queue.enqueue_nothing(command, order);
    };
    let later = || {
        let (loaded, values) = (loaded.clone(), kernel.values.lock().clone());
        let owners = values.iter().filter_map(|value| match value {
            Value::Object(_, owner) => owner.as_ref()?.upgrade(),
            _ => None,
        });
        let owners: Vec<_> = owners.collect();
        // The application is owed the refusal now.
        with_arguments(&values, |arguments| {
            let (signature, environment) = (loaded.signature(), Environment::default());
            let kernarg = &mut vec![0; signature.kernarg_size()];
            let packet =
                signature.prepare(&grid, arguments, &environment, Placement::default(), kernarg);
            Ok(packet.map_err(RunError::from)?)
        })?;
        Ok(move |stream: &Stream| {
            let _held = &owners;
            start(stream, &loaded, grid, &values)
        })
    };
    let now = |stream: &Stream| start(stream, loaded, grid, &kernel.values.lock());
    let enqueued = queue.enqueue_launch(command, order, now, later);
    enqueued.inspect_err(|error| _ = queue.context.notify(error))
}

pub(crate) fn clEnqueueNDRangeKernel(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    order: Order,
) -> Result {
    ensure(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "a grid has 1 to 3 dimensions",
    )?;
    let dimensions = dimensions as usize;
    let grid = global.slice(dimensions).filter(|sizes| !sizes.contains(&0)).map(|sizes| {
        let grid = Grid::new(sizes);
        let grid = local.slice(dimensions).map_or(grid, |sizes| grid.local(sizes));
        offset.slice(dimensions).map_or(grid, |first| grid.offset(first))
    });
    enqueue(queue, kernel, CL_COMMAND_NDRANGE_KERNEL, grid, order)
}

pub(crate) fn clEnqueueTask(
    queue: &Object<Queue>,
    kernel: &Object<Kernel>,
    order: Order,
) -> Result {
    enqueue(queue, kernel, CL_COMMAND_TASK, Some(Grid::new(1).local(1)), order)
}
