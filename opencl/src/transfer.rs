//! Reads, writes, copies and fills. Each is a copy of one box of bytes.

use std::ffi::c_void;

use opencl_sys::*;
use rocclr::image::{ChannelOrder, ImageShape};
use rocclr::{Pitched, Stream};

use crate::ffi::{Host, In, Object, Result, Shared, ensure, fail};
use crate::image::{has_slices, host_layout};
use crate::memory::Memory;
use crate::queue::{Order, Queue};

/// A box of bytes that lies within a buffer or an image.
pub(crate) struct Region {
    pub memory: Shared<Memory>,
    pub place: Pitched,
    /// Bytes in a row, rows, and slices.
    pub extent: [usize; 3],
}

/// Places a box at `origin`. A pitch of zero means no gaps.
pub(crate) fn pitched(
    [x, y, z]: [usize; 3],
    extent: [usize; 3],
    [row_pitch, slice_pitch]: [usize; 2],
) -> Result<Pitched> {
    let or_dense = |pitch: usize, dense| match pitch {
        0 => Ok(dense),
        _ if pitch >= dense => Ok(pitch),
        _ => fail(CL_INVALID_VALUE, "a pitch is smaller than the region"),
    };
    ensure(!extent.contains(&0), CL_INVALID_VALUE, "the region is empty")?;
    let row_pitch = or_dense(row_pitch, extent[0])?;
    let slice_pitch = or_dense(slice_pitch, row_pitch.saturating_mul(extent[1]))?;
    let offset = Pitched { offset: x, row_pitch, slice_pitch }.end([
        1,
        y.saturating_add(1),
        z.saturating_add(1),
    ]) - 1;
    let place = Pitched { offset, row_pitch, slice_pitch };
    place.check(extent, isize::MAX as usize)?;
    Ok(place)
}

fn triple(values: In<usize>) -> Result<[usize; 3]> {
    values.cast().get().map_or_else(|| fail(CL_INVALID_VALUE, "an origin or a region is null"), Ok)
}

/// Places a box as the calls for rectangles describe it.
fn rectangle(origin: In<usize>, extent: [usize; 3], pitches: [usize; 2]) -> Result<Pitched> {
    let place = pitched(triple(origin)?, extent, pitches)?;
    let is_whole = place.slice_pitch.is_multiple_of(place.row_pitch);
    ensure(is_whole, CL_INVALID_VALUE, "a slice pitch is not a multiple of the row pitch")?;
    Ok(place)
}

impl Region {
    fn of_buffer(
        queue: &Queue,
        memory: Shared<Memory>,
        place: Pitched,
        extent: [usize; 3],
    ) -> Result<Self> {
        queue.context.check_same(&memory.context)?;
        match extent {
            [0, ..] => _ = memory.buffer()?.slice(place.offset..place.offset)?,
            _ => place.check(extent, memory.buffer()?.size())?,
        }
        Ok(Self { memory, place, extent })
    }

    /// As many bytes of `buffer` as this box of an image has, with no gaps.
    fn counterpart(&self, queue: &Queue, buffer: Shared<Memory>, offset: usize) -> Result<Self> {
        let is_own = self.memory.parent.as_ref().is_some_and(|parent| parent.is(&buffer));
        ensure(!is_own, CL_INVALID_MEM_OBJECT, "the image is made from that buffer")?;
        Self::of_buffer(queue, buffer, pitched([offset, 0, 0], self.extent, [0; 2])?, self.extent)
    }

    pub(crate) fn range(
        queue: &Queue,
        memory: Shared<Memory>,
        offset: usize,
        size: usize,
    ) -> Result<Self> {
        let extent = [size, 1, 1];
        Self::of_buffer(queue, memory, Pitched { offset, ..Pitched::dense(extent) }, extent)
    }

    pub(crate) fn of_image(
        queue: &Queue,
        memory: Shared<Memory>,
        origin: In<usize>,
        region: In<usize>,
    ) -> Result<Self> {
        queue.context.check_same(&memory.context)?;
        let image = memory.image()?;
        let (mut origin, mut extent) = (triple(origin)?, triple(region)?);
        if let ImageShape::D1Array { .. } = image.layout().shape {
            origin.swap(1, 2);
            extent.swap(1, 2);
        }
        let sides = image.layout().shape.extent();
        let fits =
            |i: usize| extent[i] > 0 && origin[i].saturating_add(extent[i]) <= sides[i] as usize;
        ensure((0..3).all(fits), CL_INVALID_VALUE, "the region is empty or outside the image")?;
        extent[0] *= image.layout().format.pixel_size();
        Ok(Self { place: image.place(origin.map(|index| index as u32)), extent, memory })
    }

    fn host_layout(&self, pitches: [usize; 2]) -> Result<Pitched> {
        let shape = self.memory.image()?.layout().shape;
        ensure(has_slices(shape) || pitches[1] == 0, CL_INVALID_VALUE, "the image has no slices")?;
        host_layout(shape, self.extent, pitches)
    }

    /// # Safety
    /// The application must have lent the box at `host` for writing.
    pub(crate) unsafe fn read(&self, stream: &Stream, host: Host, layout: Pitched) -> Result {
        // SAFETY: the caller's promise is the same.
        let host = unsafe { host.bytes_mut(layout.end(self.extent)) };
        Ok(stream.read_box(self.memory.bytes()?, self.place, host, layout, self.extent)?)
    }

    /// # Safety
    /// The application must have lent the box at `host` for reading.
    pub(crate) unsafe fn write(&self, stream: &Stream, host: Host, layout: Pitched) -> Result {
        // SAFETY: the caller's promise is the same.
        let host = unsafe { host.bytes(layout.end(self.extent)) };
        Ok(stream.write_box(self.memory.bytes()?, self.place, host, layout, self.extent)?)
    }

    /// The box, placed by its device address.
    pub(crate) fn in_device(&self) -> Result<(Pitched, [usize; 3])> {
        let offset = self.memory.bytes()?.address() as usize + self.place.offset;
        Ok((Pitched { offset, ..self.place }, self.extent))
    }
}

/// Whether two boxes in one array have a byte in common.
pub(crate) fn overlap(one: (Pitched, [usize; 3]), other: (Pitched, [usize; 3])) -> bool {
    let rows = |(place, [width, height, depth]): (Pitched, [usize; 3])| {
        let start = move |row| place.end([1, row % height + 1, row / height + 1]) - 1;
        (0..height * depth).map(start).map(move |start| start..start + width).peekable()
    };
    // Rows ascend, and so can be merged.
    let (mut ours, mut theirs) = (rows(one), rows(other));
    while let (Some(a), Some(b)) = (ours.peek(), theirs.peek()) {
        if a.start < b.end && b.start < a.end {
            return true;
        }
        _ = if a.end < b.end { ours.next() } else { theirs.next() };
    }
    false
}

impl Object<Queue> {
    fn exchange(
        &self,
        command: cl_command_type,
        blocking: bool,
        region: Region,
        (host, layout): (Host, Pitched),
        order: Order,
    ) -> Result {
        let reads = matches!(
            command,
            CL_COMMAND_READ_BUFFER | CL_COMMAND_READ_BUFFER_RECT | CL_COMMAND_READ_IMAGE
        );
        ensure(!host.is_null(), CL_INVALID_VALUE, "the host pointer is null")?;
        region.memory.check_host_access(reads, !reads)?;
        // A buffer over shared virtual memory may be asked to copy to itself.
        let (start, place) = (region.memory.bytes()?.address(), region.place);
        let is_same = Pitched { offset: place.offset, ..layout } == place
            && host.add(layout.offset).0 as u64 == start + place.offset as u64;
        let is_idle = is_same || region.extent[0] == 0;
        self.enqueue(command, blocking, order, move |stream: &Stream| match (is_idle, reads) {
            (true, _) => Ok(()),
            // SAFETY: the application lends the box until the command has ended.
            (_, true) => unsafe { region.read(stream, host, layout) },
            // SAFETY: as above.
            (_, false) => unsafe { region.write(stream, host, layout) },
        })
    }

    fn copy(&self, command: cl_command_type, from: Region, to: Region, order: Order) -> Result {
        let overlaps = overlap(from.in_device()?, to.in_device()?);
        ensure(!overlaps, CL_MEM_COPY_OVERLAP, "the regions overlap")?;
        self.enqueue(command, false, order, move |stream: &Stream| {
            let (source, target) = (from.memory.bytes()?, to.memory.bytes()?);
            Ok(stream.copy_box(target, to.place, source, from.place, to.extent)?)
        })
    }
}

pub(crate) fn clEnqueueReadBuffer(
    queue: &Object<Queue>,
    buffer: Shared<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: Host,
    order: Order,
) -> Result {
    let region = Region::range(queue, buffer, offset, size)?;
    let host = (host, Pitched::dense(region.extent));
    queue.exchange(CL_COMMAND_READ_BUFFER, blocking, region, host, order)
}

pub(crate) fn clEnqueueWriteBuffer(
    queue: &Object<Queue>,
    buffer: Shared<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: In<c_void>,
    order: Order,
) -> Result {
    let region = Region::range(queue, buffer, offset, size)?;
    let host = (host.host(), Pitched::dense(region.extent));
    queue.exchange(CL_COMMAND_WRITE_BUFFER, blocking, region, host, order)
}

pub(crate) fn clEnqueueCopyBuffer(
    queue: &Object<Queue>,
    from: Shared<Memory>,
    to: Shared<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    order: Order,
) -> Result {
    let from = Region::range(queue, from, from_offset, size)?;
    queue.copy(CL_COMMAND_COPY_BUFFER, from, Region::range(queue, to, to_offset, size)?, order)
}

/// Reading and writing differ only in the command and the type of the pointer.
macro_rules! exchanges {
    ($rectangle:ident $RECTANGLE:ident, $image:ident $IMAGE:ident, $Pointer:ty => $host:expr) => {
        pub(crate) fn $rectangle(
            queue: &Object<Queue>,
            buffer: Shared<Memory>,
            blocking: bool,
            origin: In<usize>,
            host_origin: In<usize>,
            region: In<usize>,
            row_pitch: usize,
            slice_pitch: usize,
            host_row_pitch: usize,
            host_slice_pitch: usize,
            host: $Pointer,
            order: Order,
        ) -> Result {
            let extent = triple(region)?;
            let place = rectangle(origin, extent, [row_pitch, slice_pitch])?;
            let layout = rectangle(host_origin, extent, [host_row_pitch, host_slice_pitch])?;
            let region = Region::of_buffer(queue, buffer, place, extent)?;
            queue.exchange($RECTANGLE, blocking, region, ($host(host), layout), order)
        }

        pub(crate) fn $image(
            queue: &Object<Queue>,
            image: Shared<Memory>,
            blocking: bool,
            origin: In<usize>,
            region: In<usize>,
            row_pitch: usize,
            slice_pitch: usize,
            host: $Pointer,
            order: Order,
        ) -> Result {
            let region = Region::of_image(queue, image, origin, region)?;
            let layout = region.host_layout([row_pitch, slice_pitch])?;
            queue.exchange($IMAGE, blocking, region, ($host(host), layout), order)
        }
    };
}

exchanges!(
    clEnqueueReadBufferRect CL_COMMAND_READ_BUFFER_RECT,
    clEnqueueReadImage CL_COMMAND_READ_IMAGE,
    Host => Host::from
);
exchanges!(
    clEnqueueWriteBufferRect CL_COMMAND_WRITE_BUFFER_RECT,
    clEnqueueWriteImage CL_COMMAND_WRITE_IMAGE,
    In<c_void> => In::host
);

pub(crate) fn clEnqueueCopyBufferRect(
    queue: &Object<Queue>,
    from: Shared<Memory>,
    to: Shared<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
    order: Order,
) -> Result {
    let extent = triple(region)?;
    let source = rectangle(from_origin, extent, [from_row_pitch, from_slice_pitch])?;
    let target = rectangle(to_origin, extent, [to_row_pitch, to_slice_pitch])?;
    let differ = source.row_pitch != target.row_pitch || source.slice_pitch != target.slice_pitch;
    ensure(!(differ && from.is(&to)), CL_INVALID_VALUE, "the pitches within one buffer differ")?;
    let from = Region::of_buffer(queue, from, source, extent)?;
    let to = Region::of_buffer(queue, to, target, extent)?;
    queue.copy(CL_COMMAND_COPY_BUFFER_RECT, from, to, order)
}

pub(crate) fn clEnqueueCopyImage(
    queue: &Object<Queue>,
    from: Shared<Memory>,
    to: Shared<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
    order: Order,
) -> Result {
    let is_alike = from.image()?.layout().format == to.image()?.layout().format;
    ensure(is_alike, CL_IMAGE_FORMAT_MISMATCH, "the images have different formats")?;
    let mut from = Region::of_image(queue, from, from_origin, region)?;
    let mut to = Region::of_image(queue, to, to_origin, region)?;
    if from.extent != to.extent {
        // One is a 1-D array, whose layers lie like rows.
        let extent = [to.extent[0], to.extent[1] * to.extent[2], 1];
        (from.extent, to.extent) = (extent, extent);
    }
    queue.copy(CL_COMMAND_COPY_IMAGE, from, to, order)
}

pub(crate) fn clEnqueueCopyImageToBuffer(
    queue: &Object<Queue>,
    image: Shared<Memory>,
    buffer: Shared<Memory>,
    origin: In<usize>,
    region: In<usize>,
    offset: usize,
    order: Order,
) -> Result {
    let from = Region::of_image(queue, image, origin, region)?;
    let to = from.counterpart(queue, buffer, offset)?;
    queue.copy(CL_COMMAND_COPY_IMAGE_TO_BUFFER, from, to, order)
}

pub(crate) fn clEnqueueCopyBufferToImage(
    queue: &Object<Queue>,
    buffer: Shared<Memory>,
    image: Shared<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<usize>,
    order: Order,
) -> Result {
    let to = Region::of_image(queue, image, origin, region)?;
    let from = to.counterpart(queue, buffer, offset)?;
    queue.copy(CL_COMMAND_COPY_BUFFER_TO_IMAGE, from, to, order)
}

/// Copies a pattern that is to fill `size` bytes from `offset`.
pub(crate) fn fill_pattern(
    pattern: In<c_void>,
    len: usize,
    offset: usize,
    size: usize,
) -> Result<Vec<u8>> {
    let is_valid = !pattern.is_null() && len.is_power_of_two() && len <= 128;
    ensure(is_valid, CL_INVALID_VALUE, "the pattern is null, or the size of no OpenCL type")?;
    let is_whole = offset.is_multiple_of(len) && size.is_multiple_of(len);
    ensure(is_whole, CL_INVALID_VALUE, "the place or the size is not a multiple of the pattern")?;
    Ok(pattern.cast().slice(len).unwrap_or_default().into())
}

pub(crate) fn clEnqueueFillBuffer(
    queue: &Object<Queue>,
    memory: Shared<Memory>,
    pattern: In<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    order: Order,
) -> Result {
    queue.context.check_same(&memory.context)?;
    let range = offset..offset.saturating_add(size);
    memory.buffer()?.slice(range.clone())?;
    let pattern = fill_pattern(pattern, pattern_size, offset, size)?;
    queue.enqueue(CL_COMMAND_FILL_BUFFER, false, order, move |stream: &Stream| {
        Ok(stream.fill(&memory.buffer()?.slice(range.clone())?, &pattern)?)
    })
}

pub(crate) fn clEnqueueFillImage(
    queue: &Object<Queue>,
    image: Shared<Memory>,
    color: In<c_void>,
    origin: In<usize>,
    region: In<usize>,
    order: Order,
) -> Result {
    let to = Region::of_image(queue, image, origin, region)?;
    let format = to.memory.image()?.layout().format;
    let color = match format.order {
        ChannelOrder::Depth => color.cast().get().map(|depth| [depth; 4]),
        _ => color.cast().get(),
    };
    let Some(color) = color else { return fail(CL_INVALID_VALUE, "the colour is null") };
    queue.enqueue(CL_COMMAND_FILL_IMAGE, false, order, move |stream: &Stream| {
        let row = format.encode(color).repeat(to.extent[0] / format.pixel_size());
        let every_time = Pitched { offset: 0, row_pitch: 0, slice_pitch: 0 };
        Ok(stream.write_box(to.memory.bytes()?, to.place, &row, every_time, to.extent)?)
    })
}
