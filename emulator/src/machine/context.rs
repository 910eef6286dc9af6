//! What the waves of a work-group share: LDS, and the checks on every kind of memory.

use std::ops::Range;
use std::sync::Arc;

use super::step::Flow;
use super::wave::{LANES, Row, Wave};
use crate::memory::{self, Region, host_pointer};
use crate::{Cause, LOCAL_APERTURE, Operation, PRIVATE_APERTURE};

pub(crate) const LDS_BYTES: usize = 64 << 10;
/// Loads use the first half of the hints, and stores the second.
pub(crate) const HINTS: usize = 64;
const REGIONS_SEARCHED: usize = 16;

/// One lane's address.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Global(u64),
    Local(u32),
    Private(u32),
}

impl Place {
    #[inline(always)]
    pub(crate) fn of_flat(address: u64) -> Self {
        match address & !0xffff_ffff {
            LOCAL_APERTURE => Self::Local(address as u32),
            PRIVATE_APERTURE => Self::Private(address as u32),
            _ => Self::Global(address),
        }
    }
}

pub(crate) struct Context {
    lds: Box<[Row]>,
    pub(crate) lds_size: u32,
    /// Bytes for each work-item, a multiple of four.
    pub(crate) private_size: u32,
    pub(crate) wave_lanes: usize,
    /// The span that a step with this hint last reached.
    hints: [Range<u64>; HINTS],
    /// Keeps alive all that the hints point into.
    regions: Vec<Arc<Region>>,
    /// Counts the compare-and-swaps in which one lane won a word that others wanted.
    pub(crate) contests: usize,
    /// Why a step faulted, and in which lane.
    pub(crate) failure: Option<(Cause, Option<usize>)>,
}

impl Context {
    pub(crate) fn new() -> Self {
        Self {
            lds: bytemuck::zeroed_slice_box(LDS_BYTES / size_of::<Row>()),
            lds_size: 0,
            private_size: 0,
            wave_lanes: LANES,
            hints: [const { 0..0 }; HINTS],
            regions: Vec::new(),
            contests: 0,
            failure: None,
        }
    }

    /// Lets go of all memory, since the host may free it or change its rights.
    pub(crate) fn forget_regions(&mut self) {
        self.hints.fill(0..0);
        self.regions.clear();
    }

    #[cold]
    pub(crate) fn fail(&mut self, cause: Cause, lane: Option<usize>) -> Flow {
        self.failure = Some((cause, lane));
        Flow::Fault
    }

    #[inline(always)]
    pub(crate) fn lds(&mut self) -> *mut u8 {
        self.lds.as_mut_ptr().cast()
    }

    /// The private memory of one half of a wave.
    #[inline(always)]
    pub(crate) fn private(&self, wave: &Wave, half: usize) -> *mut u8 {
        host_pointer(wave.private + (half * LANES) as u64 * u64::from(self.private_size))
    }

    /// The accessible span that holds all `size` bytes at `address`.
    #[inline(always)]
    pub(crate) fn span(
        &mut self,
        hint: u8,
        address: u64,
        size: u32,
        operation: Operation,
    ) -> Option<Range<u64>> {
        let hint =
            hint as usize % (HINTS / 2) + usize::from(operation == Operation::Write) * HINTS / 2;
        let span = &self.hints[hint];
        if memory::holds(span, address, size) {
            return Some(span.clone());
        }
        self.find_span(hint, address, size, operation)
    }

    #[inline(never)]
    fn find_span(
        &mut self,
        hint: usize,
        address: u64,
        size: u32,
        operation: Operation,
    ) -> Option<Range<u64>> {
        let mut known = self.regions.iter().map(|region| region.span(operation));
        let span = match known.find(|span| memory::holds(span, address, size)) {
            Some(span) => span,
            None => {
                let region = memory::find(address, size, operation)?;
                if self.regions.len() == REGIONS_SEARCHED {
                    self.forget_regions();
                }
                self.regions.push_mut(region).span(operation)
            }
        };
        self.hints[hint] = span.clone();
        // The host may have changed the region's rights since it was found.
        Some(span).filter(|span| memory::holds(span, address, size))
    }

    /// Checks one lane's access, and returns where it starts. The pointer is good until the next
    /// check. Private dwords are a row apart, so only the first one is at the pointer.
    #[inline]
    pub(crate) fn locate(
        &mut self,
        wave: &Wave,
        lane: usize,
        place: Place,
        size: u32,
        operation: Operation,
    ) -> Result<*mut u8, Cause> {
        let fits = |offset: u32, limit: u32| offset < limit && size <= limit - offset;
        match place {
            Place::Global(address) => match self.span(0, address, size, operation) {
                Some(_) => Ok(host_pointer(address)),
                None => Err(memory::fault(address, size, operation)),
            },
            Place::Local(offset) if fits(offset, self.lds_size) => {
                Ok(self.lds().wrapping_add(offset as usize))
            }
            Place::Local(offset) => {
                Err(Cause::Local { operation, offset, size, limit: self.lds_size })
            }
            Place::Private(offset) if fits(offset, self.private_size) => {
                let within = interleave(offset, lane % LANES) as usize;
                Ok(self.private(wave, lane / LANES).wrapping_add(within))
            }
            Place::Private(offset) => {
                Err(Cause::Private { operation, offset, size, limit: self.private_size })
            }
        }
    }

    /// Copies between `bytes` and one lane's place.
    pub(crate) fn transfer(
        &mut self,
        wave: &Wave,
        lane: usize,
        place: Place,
        bytes: &mut [u8],
        operation: Operation,
    ) -> Result<(), Cause> {
        let start = self.locate(wave, lane, place, bytes.len() as u32, operation)?;
        let copy = |memory: *mut u8, bytes: &mut [u8]| {
            let (from, to) = match operation {
                Operation::Write => (bytes.as_mut_ptr(), memory),
                _ => (memory, bytes.as_mut_ptr()),
            };
            // SAFETY: `locate` checked the whole access.
            unsafe { to.copy_from_nonoverlapping(from, bytes.len()) }
        };
        match place {
            Place::Private(first) => {
                for (offset, byte) in (first..).zip(bytes.chunks_mut(1)) {
                    let distance = interleave(offset, 0) - interleave(first, 0);
                    copy(start.wrapping_add(distance as usize), byte);
                }
            }
            _ => copy(start, bytes),
        }
        Ok(())
    }

    /// Reads global memory. Compilers widen loads where alignment shows that hardware would not
    /// fault, so up to `slack` bytes may lie past the end of the allocation, and read as zero.
    pub(crate) fn read_widened(
        &mut self,
        address: u64,
        bytes: &mut [u8],
        slack: usize,
    ) -> Result<(), Cause> {
        let (size, needed) = (bytes.len(), bytes.len().saturating_sub(slack).max(1));
        let span = self.span(0, address, size as u32, Operation::Read);
        let span = span
            .or_else(|| self.span(0, address, needed as u32, Operation::Read))
            .ok_or_else(|| memory::fault(address, size as u32, Operation::Read))?;
        let (inside, outside) = bytes.split_at_mut(size.min((span.end - address) as usize));
        // SAFETY: these bytes are inside the span.
        unsafe {
            inside.as_mut_ptr().copy_from_nonoverlapping(host_pointer(address), inside.len())
        };
        outside.fill(0);
        Ok(())
    }
}

/// Where a lane's private byte lies in its half's memory.
#[inline(always)]
pub(crate) fn interleave(offset: u32, lane: usize) -> u32 {
    (offset & !3).wrapping_mul(LANES as u32) | (lane as u32) << 2 | offset & 3
}
