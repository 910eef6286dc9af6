//! Copies and fills. Each comes after the stream's launches, and has ended when it returns.

use std::ops::Range;

use bytemuck::Pod;

use super::shared::address_of;
use super::{Buffer, RunError, Stream};
use crate::device::DeviceError;
use crate::threads::map_at_once;

/// Where a box of bytes lies in a larger array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pitched {
    /// The position of its first byte.
    pub offset: usize,
    /// The bytes from one row to the next.
    pub row_pitch: usize,
    /// The bytes from one slice to the next.
    pub slice_pitch: usize,
}

impl Pitched {
    /// A box of `extent` that fills its array.
    pub fn dense([width, height, _]: [usize; 3]) -> Self {
        Self { offset: 0, row_pitch: width, slice_pitch: width.saturating_mul(height) }
    }

    /// The position after the last byte of a box of `extent`, which is not empty. It saturates.
    pub fn end(self, extent: [usize; 3]) -> usize {
        let steps = [1, self.row_pitch, self.slice_pitch].into_iter().zip(extent);
        let last = steps.fold(self.offset, |last, (pitch, count)| {
            last.saturating_add(pitch.saturating_mul(count.saturating_sub(1)))
        });
        last.saturating_add(1)
    }

    /// Checks that a box of `extent`, which is not empty, lies within `size` bytes.
    pub fn check(self, extent: [usize; 3], size: usize) -> Result<(), RunError> {
        if self.end(extent) <= size {
            return Ok(());
        }
        Err(RunError::Bounds(format!("a box of {extent:?} at {self:?} is not within {size} bytes")))
    }
}

/// One side of a copy: an array, and the box in it.
struct Side {
    address: u64,
    size: usize,
    place: Pitched,
}

impl Side {
    fn host(bytes: &[u8], place: Pitched) -> Self {
        Self { address: address_of(bytes), size: bytes.len(), place }
    }

    fn host_mut(bytes: &mut [u8], place: Pitched) -> Self {
        Self { address: bytes.as_mut_ptr().expose_provenance() as u64, size: bytes.len(), place }
    }

    fn row(&self, y: usize, z: usize) -> u64 {
        let Pitched { offset, row_pitch, slice_pitch } = self.place;
        self.address + (offset + y * row_pitch + z * slice_pitch) as u64
    }
}

impl Stream {
    /// Makes a buffer that holds `values`.
    pub fn upload<T: Pod>(&self, values: &[T]) -> Result<Buffer<T>, RunError> {
        let buffer = self.gpu().alloc(values.len())?;
        // Nothing can be using a new buffer, so there is no need to wait.
        // SAFETY: both have this size.
        unsafe { self.copy_row(buffer.address(), address_of(values), buffer.size()) }?;
        Ok(buffer)
    }

    /// Returns a buffer's values.
    pub fn download<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>, RunError> {
        let mut values = bytemuck::zeroed_vec(buffer.len());
        self.read(buffer, &mut values)?;
        Ok(values)
    }

    /// Copies a buffer into `values`, which has the same length.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>, values: &mut [T]) -> Result<(), RunError> {
        same_length(buffer.len(), values.len())?;
        let (extent, whole) = one_row(buffer.size());
        self.read_box(buffer, whole, bytemuck::cast_slice_mut(values), whole, extent)
    }

    /// Copies `values` into a buffer of the same length.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, values: &[T]) -> Result<(), RunError> {
        same_length(values.len(), buffer.len())?;
        let (extent, whole) = one_row(buffer.size());
        self.write_box(buffer, whole, bytemuck::cast_slice(values), whole, extent)
    }

    /// Copies one buffer into another of the same length. They may overlap.
    pub fn copy<T: Pod>(&self, to: &Buffer<T>, from: &Buffer<T>) -> Result<(), RunError> {
        same_length(from.len(), to.len())?;
        let (extent, whole) = one_row(to.size());
        self.copy_box(to, whole, from, whole, extent)
    }

    /// Fills a buffer with repeats of `pattern`, a whole number of which must fit.
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, pattern: &[T]) -> Result<(), RunError> {
        /// Large enough to make a copy worth starting, and small enough to stay in the cache.
        const CHUNK_BYTES: usize = 256 << 10;
        let pattern: &[u8] = bytemuck::cast_slice(pattern);
        let size = buffer.size();
        if size.checked_rem(pattern.len()) != Some(0) {
            let why = format!("a pattern of {} bytes does not divide {size} bytes", pattern.len());
            return Err(RunError::Bounds(why));
        }
        let chunk = pattern.repeat(CHUNK_BYTES.min(size).div_ceil(pattern.len()));
        let to = self.side(buffer, one_row(size).1)?.address;
        self.synchronize()?;
        self.in_parts(size, chunk.len().max(1), |part| {
            part.step_by(chunk.len().max(1)).try_for_each(|offset| {
                let (from, count) = (address_of(&chunk[..]), chunk.len().min(size - offset));
                // SAFETY: the range is inside the buffer, and no longer than the chunk.
                unsafe { self.gpu().device().copy(to + offset as u64, from, count) }
            })
        })
    }

    /// Copies a box of `extent` (bytes, rows, slices) from a buffer to the host.
    pub fn read_box<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        in_buffer: Pitched,
        host: &mut [u8],
        in_host: Pitched,
        extent: [usize; 3],
    ) -> Result<(), RunError> {
        self.synchronize()?;
        self.copy_rows(&Side::host_mut(host, in_host), &self.side(buffer, in_buffer)?, extent)
    }

    /// Copies a box of `extent` (bytes, rows, slices) from the host to a buffer.
    pub fn write_box<T: Pod>(
        &self,
        buffer: &Buffer<T>,
        in_buffer: Pitched,
        host: &[u8],
        in_host: Pitched,
        extent: [usize; 3],
    ) -> Result<(), RunError> {
        self.synchronize()?;
        self.copy_rows(&self.side(buffer, in_buffer)?, &Side::host(host, in_host), extent)
    }

    /// Copies a box of `extent` (bytes, rows, slices) between buffers, which may overlap.
    pub fn copy_box<T: Pod>(
        &self,
        to: &Buffer<T>,
        in_to: Pitched,
        from: &Buffer<T>,
        in_from: Pitched,
        extent: [usize; 3],
    ) -> Result<(), RunError> {
        self.synchronize()?;
        let (to, from) = (self.side(to, in_to)?, self.side(from, in_from)?);
        let before = |a: &Side, b: &Side| a.address + a.size as u64 <= b.address;
        if before(&to, &from) || before(&from, &to) || extent.contains(&0) {
            return self.copy_rows(&to, &from, extent);
        }
        in_from.check(extent, from.size)?;
        let size = extent.iter().fold(1, |size: usize, &count| size.saturating_mul(count));
        let mut staged = vec![0; size.min(from.size)];
        let dense = Pitched::dense(extent);
        self.copy_rows(&Side::host_mut(&mut staged, dense), &from, extent)?;
        self.copy_rows(&to, &Side::host(&staged, dense), extent)
    }

    fn side<T: Pod>(&self, buffer: &Buffer<T>, place: Pitched) -> Result<Side, RunError> {
        buffer.check_owner(self.gpu())?;
        Ok(Side { address: buffer.address(), size: buffer.size(), place })
    }

    /// The sides must not overlap.
    fn copy_rows(&self, to: &Side, from: &Side, extent: [usize; 3]) -> Result<(), RunError> {
        if extent.contains(&0) {
            return Ok(());
        }
        to.place.check(extent, to.size)?;
        from.place.check(extent, from.size)?;
        let [mut width, mut height, depth] = extent;
        if to.place.row_pitch == width && from.place.row_pitch == width {
            (width, height) = (width * height, 1);
        }
        for z in 0..depth {
            for y in 0..height {
                // SAFETY: both rows were checked against arrays that the caller has borrowed.
                unsafe { self.copy_row(to.row(y, z), from.row(y, z), width) }?;
            }
        }
        Ok(())
    }

    /// # Safety
    /// As for [`Device::copy`](crate::device::Device::copy).
    #[inline]
    unsafe fn copy_row(&self, to: u64, from: u64, size: usize) -> Result<(), RunError> {
        if size == 0 {
            return Ok(());
        }
        self.in_parts(size, 4096, |part| {
            let [to, from] = [to, from].map(|address| address + part.start as u64);
            // SAFETY: the caller vouches for the whole.
            unsafe { self.gpu().device().copy(to, from, part.len()) }
        })
    }

    /// Calls `work` on ranges that cover `0..size` and start at multiples of `unit`. An emulated
    /// GPU's threads share a large job, since one core cannot use all of the memory's bandwidth.
    fn in_parts(
        &self,
        size: usize,
        unit: usize,
        work: impl Fn(Range<usize>) -> Result<(), DeviceError> + Sync,
    ) -> Result<(), RunError> {
        const LEAST_PART_BYTES: usize = 4 << 20;
        let info = self.gpu().info();
        let parts = (size / LEAST_PART_BYTES).min(info.compute_units as usize);
        if parts < 2 || !info.emulated {
            return Ok(work(0..size)?);
        }
        let length = size.div_ceil(parts).next_multiple_of(unit);
        let part = |start: usize| work(start..size.min(start + length));
        map_at_once((0..size).step_by(length), part)?;
        Ok(())
    }
}

fn one_row(size: usize) -> ([usize; 3], Pitched) {
    ([size, 1, 1], Pitched::dense([size, 1, 1]))
}

pub(super) fn same_length(from: usize, to: usize) -> Result<(), RunError> {
    if from == to {
        return Ok(());
    }
    Err(RunError::Bounds(format!("cannot copy {from} values into room for {to}")))
}
