//! Setting a kernel's arguments, and enqueueing it.

use std::ffi::c_void;
use std::sync::Weak;

use opencl_sys::*;
use rocclr::elfio::{self, Access, ArgumentKind};
use rocclr::launch::{Environment, Placement};
use rocclr::{Argument, AsArgument, Grid, RunError, Stream};
use smallvec::SmallVec;

use crate::ffi::{Error, In, Kind, Object, Result, ensure, fail};
use crate::kernel::Kernel;
use crate::memory::{Content, Memory};
use crate::queue::{Order, Queue};
use crate::sampler::Sampler;

type Owner = dyn Send + Sync;

/// What an argument has been set to.
#[derive(Clone)]
pub(crate) enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Local(usize),
    /// Setting an argument does not keep its object alive; enqueueing the kernel does.
    Object(rocclr::launch::Object, Option<Weak<Owner>>),
    DeviceQueue,
}

impl Value {
    fn of<T: Kind>(object: &Object<T>, inner: &impl AsArgument) -> Self {
        match inner.as_argument() {
            Argument::Object(inner) => Self::Object(inner, Some(object.downgrade() as _)),
            _ => Self::Unset,
        }
    }

    fn pointer(address: usize) -> Self {
        let kind = rocclr::launch::ObjectKind::Buffer;
        Self::Object(rocclr::launch::Object::new(kind, address as u64), None)
    }

    /// Takes a new value if that needs no checks, as when a loop sets its arguments again.
    #[inline]
    fn update(&mut self, size: usize, value: In<c_void>) -> bool {
        match (self, value.cast().slice(size)) {
            (Self::Bytes(bytes), Some(new)) => {
                bytes.copy_from_slice(new);
                true
            }
            (Self::Object(_, Some(owner)), Some(new)) => {
                owner.strong_count() > 0 && new == owner.as_ptr().addr().to_ne_bytes()
            }
            _ => false,
        }
    }

    #[inline]
    fn argument(&self) -> Option<Argument<'_>> {
        Some(match self {
            Self::Unset => return None,
            Self::Object(_, Some(owner)) if owner.strong_count() == 0 => return None,
            Self::Object(object, _) => Argument::Object(*object),
            Self::Bytes(bytes) => Argument::bytes(bytes),
            Self::Local(size) => Argument::Local(*size),
            Self::DeviceQueue => Argument::DeviceQueue,
        })
    }
}

fn memory_value(parameter: &elfio::Argument, memory: &Object<Memory>) -> Result<Value> {
    match (parameter.kind, &memory.content) {
        (ArgumentKind::GlobalBuffer, Content::Buffer(buffer)) => Ok(Value::of(memory, buffer)),
        (ArgumentKind::Pipe, Content::Pipe { pipe, .. }) => Ok(Value::of(memory, pipe)),
        (ArgumentKind::Image, Content::Image(image)) => {
            let denied = match parameter.access {
                Some(Access::WriteOnly) => CL_MEM_READ_ONLY,
                Some(Access::ReadWrite) => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                Some(Access::ReadOnly) | None => CL_MEM_WRITE_ONLY,
            };
            let why = "the image's flags deny the kernel this access";
            ensure(memory.flags & denied == 0, CL_INVALID_ARG_VALUE, why)?;
            let (wanted, given) = (&*parameter.type_name, crate::image::type_name(image));
            let is_builtin = wanted.ends_with("_t") && wanted.starts_with("image");
            if is_builtin && wanted.as_bytes()[5].is_ascii_digit() && wanted != given {
                return fail(
                    CL_INVALID_MEM_OBJECT,
                    format_args!("it takes {wanted:?}, not {given:?}"),
                );
            }
            Ok(Value::of(memory, image))
        }
        _ => fail(CL_INVALID_MEM_OBJECT, "the argument takes another kind of memory object"),
    }
}

pub(crate) fn clSetKernelArg(
    kernel: &Object<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<c_void>,
) -> Result {
    let parameter = kernel.parameter(index)?;
    let slot = &mut kernel.values.lock()[index as usize];
    if size != parameter.size as usize || !slot.update(size, value) {
        *slot = checked_value(kernel, index, size, value)?;
    }
    Ok(())
}

#[inline(never)]
fn checked_value(kernel: &Kernel, index: cl_uint, size: usize, value: In<c_void>) -> Result<Value> {
    let parameter = kernel.parameter(index)?;
    let (context, handle) = (&kernel.code.program.context, value.cast::<*mut c_void>());
    if parameter.kind == ArgumentKind::DynamicSharedPointer {
        ensure(value.is_null(), CL_INVALID_ARG_VALUE, "a __local argument takes only a size")?;
        ensure(size > 0, CL_INVALID_ARG_SIZE, "a __local area cannot be empty")?;
    } else if size != parameter.size as usize {
        let wanted = parameter.size;
        return fail(
            CL_INVALID_ARG_SIZE,
            format_args!("argument {index} takes {wanted} bytes, not {size}"),
        );
    }
    Ok(match parameter.kind {
        ArgumentKind::ByValue | ArgumentKind::Hidden(_) => match value.cast().slice(size) {
            Some(bytes) => Value::Bytes(SmallVec::from_slice(bytes)),
            None => return fail(CL_INVALID_ARG_VALUE, "the value is null"),
        },
        ArgumentKind::DynamicSharedPointer => Value::Local(size),
        ArgumentKind::GlobalBuffer | ArgumentKind::Image | ArgumentKind::Pipe => {
            match handle.object::<Memory>()? {
                Some(memory) => {
                    context.check_same(&memory.context).and(memory_value(parameter, memory))?
                }
                None if parameter.kind == ArgumentKind::GlobalBuffer => Value::pointer(0),
                None => return fail(CL_INVALID_MEM_OBJECT, "only a buffer may be null"),
            }
        }
        ArgumentKind::Sampler => {
            let Some(sampler) = handle.object::<Sampler>()? else {
                return fail(CL_INVALID_SAMPLER, "the sampler is null");
            };
            context.check_same(&sampler.context)?;
            Value::of(sampler, &sampler.sampler)
        }
        ArgumentKind::Queue => {
            let Ok(Some(queue)) = handle.object::<Queue>() else {
                return fail(CL_INVALID_DEVICE_QUEUE, "the handle is not a command queue");
            };
            queue.check_on_device(CL_INVALID_DEVICE_QUEUE)?;
            context.check_same(&queue.context)?;
            Value::DeviceQueue
        }
    })
}

pub(crate) fn clSetKernelArgSVMPointer(
    kernel: &Object<Kernel>,
    index: cl_uint,
    pointer: In<c_void>,
) -> Result {
    let is_pointer = kernel.parameter(index)?.kind == ArgumentKind::GlobalBuffer;
    ensure(is_pointer, CL_INVALID_ARG_VALUE, "the argument is not a global or constant pointer")?;
    kernel.values.lock()[index as usize] = Value::pointer(pointer.host().0);
    Ok(())
}

/// Kernels can reach all shared virtual memory, whether or not they are told of it.
pub(crate) fn clSetKernelExecInfo(
    _: &Object<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result {
    match name {
        _ if value.is_null() && size > 0 => fail(CL_INVALID_VALUE, "the value is null"),
        CL_KERNEL_EXEC_INFO_SVM_PTRS if size.is_multiple_of(size_of::<usize>()) => Ok(()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if size == size_of::<cl_bool>() => {
            let why = "kernels cannot reach all of the host's memory";
            ensure(value.cast().get() == Some(CL_FALSE), CL_INVALID_OPERATION, why)
        }
        _ => fail(CL_INVALID_VALUE, "the name is unknown, or the size is wrong for it"),
    }
}

/// Hands `launch` the arguments, all of which must be set.
#[inline(always)]
fn with_arguments<T>(values: &[Value], launch: impl FnOnce(&[Argument]) -> Result<T>) -> Result<T> {
    const FEW: usize = 12;
    let (mut few, mut many) = ([Argument::DeviceQueue; FEW], Vec::new());
    let arguments = few.get_mut(..values.len()).unwrap_or_else(|| {
        many.resize(values.len(), Argument::DeviceQueue);
        &mut many
    });
    for (index, (place, value)) in arguments.iter_mut().zip(values).enumerate() {
        let Some(argument) = value.argument() else { return Err(unset(index)) };
        *place = argument;
    }
    launch(arguments)
}

#[cold]
fn unset(index: usize) -> Error {
    let why = format_args!("argument {index} is not set, or its object has been released");
    Error::new(CL_INVALID_KERNEL_ARGS, why)
}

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
