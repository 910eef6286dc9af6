//! The memory from which a stream's launches take their kernarg segments.

use super::timeline::{Deadline, Timeline};
use super::{Gpu, RunError};
use crate::device::{Memory, MemoryKind};

const CHUNKS: usize = 4;

/// A ring of chunks. A chunk is used again once the last launch that used it has ended.
pub(super) struct KernargPool {
    _memory: Box<dyn Memory>,
    base: u64,
    next: u64,
    chunk_end: u64,
    /// For each chunk, the packets that must end before it is free.
    busy_until: [u64; CHUNKS],
}

impl KernargPool {
    /// The largest segment that a launch can have.
    pub(super) const CHUNK_BYTES: usize = 256 << 10;

    pub(super) fn new(gpu: &Gpu) -> Result<Self, RunError> {
        let memory = gpu.device().allocate(CHUNKS * Self::CHUNK_BYTES, MemoryKind::Kernarg)?;
        memory.set_label(Box::new("the kernel arguments"));
        let base = memory.address();
        let chunk_end = base + Self::CHUNK_BYTES as u64;
        Ok(Self { _memory: memory, base, next: base, chunk_end, busy_until: [0; CHUNKS] })
    }

    /// Takes `size` bytes, or a whole chunk if that is less. `alignment` is a power of two, at most
    /// 4096. The bytes stay reserved until the next packet of `timeline` has ended.
    #[inline]
    pub(super) fn take(
        &mut self,
        size: usize,
        alignment: u64,
        timeline: &Timeline,
        deadline: impl FnOnce() -> Option<Deadline>,
    ) -> Result<(u64, &mut [u8]), RunError> {
        let size = size.min(Self::CHUNK_BYTES);
        let mut address = (self.next + alignment - 1) & !(alignment - 1);
        if address + size as u64 > self.chunk_end {
            address = self.enter_next_chunk(timeline, deadline())?;
        }
        self.next = address + size as u64;
        let first = std::ptr::with_exposed_provenance_mut(address as usize);
        // SAFETY: the host can write kernarg memory, the range is inside the current chunk, and no
        // packet in flight refers to it.
        Ok((address, unsafe { std::slice::from_raw_parts_mut(first, size) }))
    }

    #[cold]
    fn enter_next_chunk(
        &mut self,
        timeline: &Timeline,
        deadline: Option<Deadline>,
    ) -> Result<u64, RunError> {
        let current = (self.chunk_end - self.base) as usize / Self::CHUNK_BYTES - 1;
        let next = (current + 1) % CHUNKS;
        self.busy_until[current] = timeline.submitted();
        timeline.wait(self.busy_until[next], deadline)?;
        let start = self.base + (next * Self::CHUNK_BYTES) as u64;
        self.chunk_end = start + Self::CHUNK_BYTES as u64;
        Ok(start)
    }
}
