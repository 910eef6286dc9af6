//! Mapping memory for the host: in place where the host can reach it, and otherwise by copying.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;
use rocclr::{Buffer, Pitched, Stream};

use crate::ffi::{Host, In, Object, Out, Result, Shared, ensure, fail};
use crate::image::has_slices;
use crate::memory::{Content, Memory};
use crate::queue::{Order, Queue};
use crate::transfer::{Region, overlap};

/// The mappings, not yet unmapped, of the memory objects that share some bytes.
#[derive(Default)]
pub(crate) struct Mappings(Mutex<Vec<Arc<Mapping>>>);

impl Mappings {
    pub(crate) fn count(&self, memory: &Object<Memory>) -> cl_uint {
        self.0.lock().iter().filter(|mapping| mapping.is_of(memory)).count() as cl_uint
    }

    fn add(&self, new: &Arc<Mapping>) -> Result {
        let mut all = self.0.lock();
        all.retain(|mapping| mapping.memory.strong_count() > 0);
        let collides = |old: &Arc<Mapping>| old.writes && overlap(old.in_device, new.in_device);
        let is_taken = new.writes && all.iter().any(collides);
        ensure(
            !is_taken,
            CL_INVALID_OPERATION,
            "some of the region is mapped for writing already",
        )?;
        all.push(new.clone());
        Ok(())
    }

    /// Removes the latest that is `wanted`.
    fn take(&self, wanted: impl Fn(&Arc<Mapping>) -> bool) -> Option<Arc<Mapping>> {
        let mut all = self.0.lock();
        all.iter().rposition(wanted).map(|index| all.remove(index))
    }
}

struct Mapping {
    memory: Weak<Object<Memory>>,
    in_device: (Pitched, [usize; 3]),
    pointer: Host,
    layout: Pitched,
    place: Pitched,
    extent: [usize; 3],
    writes: bool,
    /// Whether unmapping has to copy it to the device.
    writes_back: bool,
    _staging: Option<Buffer>,
}

impl Mapping {
    fn is_of(&self, memory: &Object<Memory>) -> bool {
        std::ptr::eq(self.memory.as_ptr(), memory)
    }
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
    let direct = memory.bytes()?.host_pointer().map(|start| Host::from(start.as_ptr().cast()));
    let direct = direct.map(|start| start.add(place.offset));
    let (pointer, layout, staging) = match (memory.host, direct) {
        (Some(copy), _) if matches!(memory.content, Content::Image(_)) => {
            // The same pixel, under the application's pitches.
            let (slice, rest) =
                (place.offset / place.slice_pitch, place.offset % place.slice_pitch);
            let (row, x) = (rest / place.row_pitch, rest % place.row_pitch);
            let layout = memory.pitches;
            (copy.add(slice * layout.slice_pitch + row * layout.row_pitch + x), layout, None)
        }
        (Some(copy), _) => (copy.add(place.offset), Pitched::dense(*extent), None),
        (None, Some(pointer)) => (pointer, Pitched { offset: 0, ..*place }, None),
        (None, None) => {
            let staging = memory.context.gpu()?.1.alloc_shared(extent.iter().product())?;
            (Host(staging.address() as usize), Pitched::dense(*extent), Some(staging))
        }
    };
    let is_copy = direct != Some(pointer);
    let mapping = Arc::new(Mapping {
        memory: memory.downgrade(),
        in_device: region.in_device()?,
        pointer,
        layout,
        place: *place,
        extent: *extent,
        writes,
        writes_back: is_copy && changes,
        _staging: staging,
    });
    let (memory, held) = (memory.clone(), mapping.clone());
    let mappings = memory.mappings();
    mappings.add(&mapping)?;
    let enqueued = queue.enqueue(command, blocking, order, move |stream: &Stream| {
        // SAFETY: the application lent its copy, and the mapping holds any other.
        if is_copy && shows { unsafe { region.read(stream, held.pointer, layout) } } else { Ok(()) }
    });
    enqueued.inspect_err(|_| drop(mappings.take(|other| Arc::ptr_eq(other, &mapping))))?;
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
    let Some(mapping) = memory.mappings().take(|m| m.pointer == pointer && m.is_of(&memory)) else {
        return fail(CL_INVALID_VALUE, "the pointer is not one that mapping this object gave");
    };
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
    enqueued.inspect_err(|_| memory.mappings().0.lock().push(mapping))
}
