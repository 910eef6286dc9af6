//! Mapping memory for the host: in place where the host can reach it, and otherwise by copying.

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use rocclr::{Buffer, Pitched, Stream};

use crate::ffi::{Host, In, Object, Out, Result, Shared, ensure, fail};
use crate::image::has_slices;
use crate::memory::Memory;
use crate::queue::{Order, Queue};
use crate::transfer::{Region, overlap};

/// A memory object's mappings that have not been unmapped.
#[derive(Default)]
pub(crate) struct Mappings(Mutex<Vec<Arc<Mapping>>>);

impl Mappings {
    pub(crate) fn count(&self) -> cl_uint {
        self.0.lock().len() as cl_uint
    }
}

struct Mapping {
    pointer: Host,
    layout: Pitched,
    place: Pitched,
    extent: [usize; 3],
    writes: bool,
    /// Whether unmapping has to copy it to the device.
    writes_back: bool,
    _staging: Option<Buffer>,
}

/// Says whether the host is to see the content, and whether it may change it.
pub(crate) fn map_access(flags: cl_map_flags) -> Result<(bool, bool)> {
    let is_valid =
        flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure(is_valid, CL_INVALID_VALUE, "the map flags are unknown or exclude each other")?;
    Ok((flags != CL_MAP_WRITE_INVALIDATE_REGION, flags != CL_MAP_READ))
}

fn map(
    queue: &Object<Queue>,
    command: cl_command_type,
    blocking: bool,
    flags: cl_map_flags,
    region: Region,
    order: Order,
) -> Result<Arc<Mapping>> {
    let (shows, changes) = map_access(flags)?;
    let Region { memory, place, extent } = &region;
    let writes = flags & !CL_MAP_READ != 0;
    ensure(extent[0] > 0, CL_INVALID_VALUE, "the region is empty")?;
    memory.check_host_access(flags & CL_MAP_READ != 0, writes)?;
    let collides = |m: &Arc<Mapping>| m.writes && overlap((m.place, m.extent), (*place, *extent));
    let is_taken = writes && memory.mappings.0.lock().iter().any(collides);
    ensure(!is_taken, CL_INVALID_OPERATION, "some of the region is mapped for writing already")?;
    let direct = memory.bytes()?.host_pointer().map(|start| Host::from(start.as_ptr().cast()));
    let direct = direct.map(|start| start.add(place.offset));
    let (pointer, layout, staging) = match (memory.host, direct) {
        (Some(copy), _) => {
            // The same pixel, under the application's pitches.
            let offset = memory.image().map_or(place.offset, |_| {
                let (slice, rest) =
                    (place.offset / place.slice_pitch, place.offset % place.slice_pitch);
                let (row, x) = (rest / place.row_pitch, rest % place.row_pitch);
                slice * copy.layout.slice_pitch + row * copy.layout.row_pitch + x
            });
            (copy.start.add(offset), copy.layout, None)
        }
        (None, Some(pointer)) => (pointer, Pitched { offset: 0, ..*place }, None),
        (None, None) => {
            let staging = memory.context.gpu()?.1.alloc_shared(extent.iter().product())?;
            (Host(staging.address() as usize), Pitched::dense(*extent), Some(staging))
        }
    };
    let is_copy = direct != Some(pointer);
    let mapping = Arc::new(Mapping {
        pointer,
        layout,
        place: *place,
        extent: *extent,
        writes,
        writes_back: is_copy && changes,
        _staging: staging,
    });
    let (memory, held) = (memory.clone(), mapping.clone());
    queue.enqueue(command, blocking, order, move |stream: &Stream| {
        // SAFETY: the application lent its copy, and the mapping holds any other.
        if is_copy && shows { unsafe { region.read(stream, held.pointer, layout) } } else { Ok(()) }
    })?;
    memory.mappings.0.lock().push(mapping.clone());
    Ok(mapping)
}

pub(crate) fn clEnqueueMapBuffer(
    queue: &Object<Queue>,
    buffer: Shared<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    count: cl_uint,
    after: In<cl_event>,
    event: Out<cl_event>,
) -> Result<Host> {
    let (region, order) =
        (Region::range(queue, buffer, offset, size)?, Order { count, after, event });
    Ok(map(queue, CL_COMMAND_MAP_BUFFER, blocking, flags, region, order)?.pointer)
}

pub(crate) fn clEnqueueMapImage(
    queue: &Object<Queue>,
    image: Shared<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    count: cl_uint,
    after: In<cl_event>,
    event: Out<cl_event>,
) -> Result<Host> {
    let region = Region::of_image(queue, image, origin, region)?;
    let has_slices = has_slices(region.memory.image()?.layout().shape);
    let lacks_room = row_pitch.is_null() || has_slices && slice_pitch.is_null();
    ensure(!lacks_room, CL_INVALID_VALUE, "there is no room for a pitch")?;
    let order = Order { count, after, event };
    let mapping = map(queue, CL_COMMAND_MAP_IMAGE, blocking, flags, region, order)?;
    row_pitch.set(mapping.layout.row_pitch);
    slice_pitch.set(if has_slices { mapping.layout.slice_pitch } else { 0 });
    Ok(mapping.pointer)
}

pub(crate) fn clEnqueueUnmapMemObject(
    queue: &Object<Queue>,
    memory: Shared<Memory>,
    pointer: Host,
    order: Order,
) -> Result {
    queue.context.check_same(&memory.context)?;
    memory.bytes()?;
    let mut mappings = memory.mappings.0.lock();
    let Some(index) = mappings.iter().rposition(|mapping| mapping.pointer == pointer) else {
        return fail(CL_INVALID_VALUE, "the pointer is not one that mapping this object gave");
    };
    let mapping = mappings.remove(index);
    drop(mappings);
    let region = Region { memory: memory.clone(), place: mapping.place, extent: mapping.extent };
    let held = mapping.clone();
    let enqueued =
        queue.enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, false, order, move |stream: &Stream| {
            if !held.writes_back {
                return Ok(());
            }
            // SAFETY: the application lent its copy, and the mapping holds any other.
            unsafe { region.write(stream, pointer, held.layout) }
        });
    enqueued.inspect_err(|_| memory.mappings.0.lock().push(mapping))
}
