//! Loads and stores.
//!
//! A step's first source holds each lane's address or offset, and its scalar operands what the
//! lanes have in common. Usually all lanes reach one allocation, and one check serves them all.
//! Otherwise they go one by one, which is also where faults are found.

use super::context::{Context, Place, interleave};
use super::simd::{Simd, multiversion};
use super::step::{Flow, Handler, Space, Step};
use super::wave::{LANES, Row, Wave, active};
use crate::Operation;
use crate::memory::host_pointer;

/// The descriptor of scratch for buffer instructions: lanes interleaved, starting at 0.
pub(crate) const SCRATCH_DESCRIPTOR: [u32; 4] = [0, 1 << 31, u32::MAX, ADD_LANE_ID];
const ADD_LANE_ID: u32 = 1 << 23;
/// Offsets in a window stay below twice this, so that they are positive as signed numbers.
const REACH: u64 = 1 << 29;

pub(crate) fn load() -> Handler {
    multiversion!(<S> |wave, context, step| access::<S, false>(wave, context, step))
}

pub(crate) fn store() -> Handler {
    multiversion!(<S> |wave, context, step| access::<S, true>(wave, context, step))
}

/// The place that a lane's offset of 0 would reach, unless its buffer must be consulted.
#[inline(always)]
fn origin(wave: &Wave, context: &Context, step: &Step, lane: usize) -> Option<Place> {
    let common = step.scalar(wave, 0);
    Some(match step.space {
        Space::Flat => {
            let high = step.source(wave, 0)[1].0[lane % LANES];
            match Place::of_flat(u64::from(high) << 32) {
                Place::Global(base) => Place::Global(base.wrapping_add(common)),
                Place::Local(_) => Place::Local(common as u32),
                Place::Private(_) => Place::Private(common as u32),
            }
        }
        Space::Global => Place::Global(common),
        Space::Local => Place::Local(common as u32),
        Space::Private => Place::Private(common as u32),
        Space::Buffer if wave.sgprs[step.scalars[0] as usize + 3] & ADD_LANE_ID != 0 => {
            // The base and the scalar offset count the bytes of the whole wave.
            let wave_offset = wave.sgpr(step.scalars[0]).wrapping_add(step.scalar(wave, 1) as u32);
            let offset = wave_offset as i32 >> context.wave_lanes.trailing_zeros();
            Place::Private((offset as u32).wrapping_add(step.immediates[0] as u32))
        }
        Space::Buffer => return None,
    })
}

/// `None` if the access is outside its buffer, where hardware reads zero and drops writes.
#[inline]
pub(crate) fn place(wave: &Wave, context: &Context, step: &Step, lane: usize) -> Option<Place> {
    let offset = step.source(wave, 0)[0].0[lane];
    Some(match origin(wave, context, step, lane) {
        Some(Place::Global(base)) => Place::Global(base.wrapping_add(offset.into())),
        Some(Place::Local(base)) => Place::Local(base.wrapping_add(offset)),
        Some(Place::Private(base)) => Place::Private(base.wrapping_add(offset)),
        None => {
            let [low, high, records, _] = wave.descriptor(step.scalars[0]);
            let base = u64::from(low) | u64::from(high & 0xffff) << 32;
            let (stride, index) = (high >> 16 & 0x3fff, step.source(wave, 1)[0].0[lane]);
            let offset = u64::from(offset.wrapping_add(step.immediates[0] as u32));
            let inside = match stride {
                0 => offset + u64::from(step.parameter) <= records.into(),
                _ => index < records,
            };
            let start = base + u64::from(step.scalar(wave, 1) as u32);
            return inside
                .then(|| Place::Global(start + u64::from(index) * u64::from(stride) + offset));
        }
    })
}

/// Memory that is known to hold all active lanes' accesses.
pub(super) struct Window {
    pub(super) base: *mut u8,
    size: usize,
    pub(super) offsets: Row,
    /// From one dword of an access to the next.
    pub(super) stride: usize,
    pub(super) is_global: bool,
}

#[inline(always)]
pub(super) fn window<S: Simd>(
    wave: &Wave,
    context: &mut Context,
    step: &Step,
    exec: u32,
    operation: Operation,
) -> Option<Window> {
    // SAFETY: `multiversion!` names a `Simd` type only in functions that have its features.
    let any_outside =
        |row: &Row, start, limit| unsafe { S::outside(row, start, limit) } & exec != 0;
    let ([low, high], size) = (step.source(wave, 0), u32::from(step.parameter));
    let first = exec.trailing_zeros() as usize % LANES;
    if step.space == Space::Flat && any_outside(high, high.0[first], 0) {
        return None;
    }
    let origin = origin(wave, context, step, first)?;
    // The lanes' values must lie from `start` to `limit` above it.
    let (base, start, limit) = match origin {
        Place::Global(origin) => {
            let (offset, address) = (low.0[first], origin.wrapping_add(low.0[first].into()));
            let span = context.span(step.hint, address, size, operation)?;
            let below = (address - span.start).min(offset.into()).min(REACH);
            let above = (span.end - address - u64::from(size)).min((!offset).into()).min(REACH);
            (host_pointer(address - below), offset - below as u32, (below + above) as u32)
        }
        Place::Local(origin) => {
            (context.lds(), origin.wrapping_neg(), context.lds_size.checked_sub(size)?)
        }
        Place::Private(origin) => {
            let limit = context.private_size.checked_sub(size)?;
            (context.private(wave, step.half.into()), origin.wrapping_neg(), limit)
        }
    };
    if any_outside(low, start, limit) {
        return None;
    }
    let mut offsets = *low;
    for offset in &mut offsets.0 {
        *offset = offset.wrapping_sub(start);
    }
    let Place::Private(_) = origin else {
        return Some(Window {
            base,
            size: (limit + size) as usize,
            offsets,
            stride: 4,
            is_global: matches!(origin, Place::Global(_)),
        });
    };
    let mut misalignments = offsets;
    for lane in 0..LANES {
        misalignments.0[lane] &= size.min(4) - 1;
        offsets.0[lane] = interleave(offsets.0[lane], lane);
    }
    let size = context.private_size as usize * LANES;
    (!any_outside(&misalignments, 0, 0)).then_some(Window {
        base,
        size,
        offsets,
        stride: 4 * LANES,
        is_global: false,
    })
}

#[inline(always)]
fn access<S: Simd, const STORE: bool>(wave: &mut Wave, context: &mut Context, step: &Step) -> Flow {
    let operation = if STORE { Operation::Write } else { Operation::Read };
    let exec = wave.sgpr(step.exec);
    if exec == 0 {
        return Flow::Next;
    }
    let Some(Window { base, size, offsets, stride, .. }) =
        window::<S>(wave, context, step, exec, operation)
    else {
        return access_each_lane(wave, context, step, operation);
    };
    let rows = wave.rows_mut(step.dst);
    let first = offsets.0[0] as usize;
    // SAFETY: `window` checked every active lane, and `S` has its features as above.
    unsafe {
        let is_run = exec == u32::MAX && stride == 4 && step.parameter != 4 && {
            let mut errors = offsets;
            for (lane, error) in (0..).zip(&mut errors.0) {
                *error = error.wrapping_sub(u32::from(step.parameter).wrapping_mul(lane));
            }
            S::outside(&errors, first as u32, 0) == 0
        };
        match step.parameter {
            1 if is_run => run::<u8, 1, STORE>(rows, base.add(first)),
            2 if is_run => run::<u16, 1, STORE>(rows, base.add(first)),
            8 if is_run => run::<u32, 2, STORE>(rows, base.add(first)),
            16 if is_run => run::<u32, 4, STORE>(rows, base.add(first)),
            1 => scattered::<u8, 1, STORE>(rows, base, &offsets, exec),
            2 => scattered::<u16, 1, STORE>(rows, base, &offsets, exec),
            bytes @ 8.. if stride == 4 && S::outside(&offsets, first as u32, 32) & exec != 0 => {
                match bytes {
                    8 => scattered::<u32, 2, STORE>(rows, base, &offsets, exec),
                    12 => scattered::<u32, 3, STORE>(rows, base, &offsets, exec),
                    _ => scattered::<u32, 4, STORE>(rows, base, &offsets, exec),
                }
            }
            bytes => {
                for (index, row) in rows.iter_mut().take(bytes as usize / 4).enumerate() {
                    let skipped = index * stride;
                    if STORE {
                        S::scatter(row, base.add(skipped), &offsets, exec);
                    } else {
                        S::gather(row, base.add(skipped), size - skipped, &offsets, exec);
                    }
                }
            }
        }
    }
    Flow::Next
}

/// A value in memory that a register holds zero-extended.
trait Element: Copy + Into<u32> {
    fn truncate(value: u32) -> Self;
}

macro_rules! elements {
    ($($type:ty),*) => {$(
        impl Element for $type {
            #[inline(always)]
            fn truncate(value: u32) -> Self {
                value as Self
            }
        }
    )*};
}
elements!(u8, u16, u32);

/// Moves one lane's values between its registers and memory.
///
/// # Safety
/// There must be `N` values at `memory`.
#[inline(always)]
unsafe fn move_lane<T: Element, const N: usize, const STORE: bool>(
    rows: &mut [Row; 4],
    lane: usize,
    memory: *mut u8,
) {
    for (index, row) in rows.iter_mut().enumerate().take(N) {
        // SAFETY: the caller vouches for the memory.
        unsafe {
            let value = memory.cast::<T>().add(index);
            if STORE {
                value.write_unaligned(T::truncate(row.0[lane % LANES]));
            } else {
                row.0[lane % LANES] = value.read_unaligned().into();
            }
        }
    }
}

/// # Safety
/// All lanes' values must follow each other from `first`.
#[inline(always)]
unsafe fn run<T: Element, const N: usize, const STORE: bool>(rows: &mut [Row; 4], first: *mut u8) {
    for lane in 0..LANES {
        // SAFETY: the caller vouches for the memory.
        unsafe { move_lane::<T, N, STORE>(rows, lane, first.add(lane * N * size_of::<T>())) };
    }
}

/// # Safety
/// There must be `N` values at each active lane's offset.
#[inline(never)]
unsafe fn scattered<T: Element, const N: usize, const STORE: bool>(
    rows: &mut [Row; 4],
    base: *mut u8,
    offsets: &Row,
    exec: u32,
) {
    for lane in active(exec) {
        // SAFETY: the caller vouches for the memory.
        unsafe { move_lane::<T, N, STORE>(rows, lane, base.add(offsets.0[lane % LANES] as usize)) };
    }
}

#[inline(never)]
fn access_each_lane(
    wave: &mut Wave,
    context: &mut Context,
    step: &Step,
    operation: Operation,
) -> Flow {
    let size = step.parameter as usize;
    for lane in active(wave.sgpr(step.exec)) {
        let mut words = [0; 4];
        if operation == Operation::Write {
            words = wave.rows(step.dst).each_ref().map(|row| row.0[lane]);
        }
        let bytes = &mut bytemuck::bytes_of_mut(&mut words)[..size];
        let wave_lane = lane + LANES * step.half as usize;
        let outcome = match place(wave, context, step, lane) {
            None => Ok(()),
            // Compilers widen aligned loads, so one may end in an allocation's last, partial dword.
            Some(Place::Global(address)) if operation == Operation::Read && size >= 4 => {
                context.read_widened(address, bytes, if address.is_multiple_of(4) { 3 } else { 0 })
            }
            Some(place) => context.transfer(wave, wave_lane, place, bytes, operation),
        };
        if let Err(cause) = outcome {
            return context.fail(cause, Some(wave_lane));
        }
        if operation == Operation::Read {
            for (row, word) in wave.rows_mut(step.dst).iter_mut().zip(words).take(size.div_ceil(4))
            {
                row.0[lane] = word;
            }
        }
    }
    Flow::Next
}

/// Loads `parameter` bytes into scalar registers, from the first scalar operand plus the second.
pub(crate) fn scalar_load(wave: &mut Wave, context: &mut Context, step: &Step) -> Flow {
    let size = step.parameter as usize;
    let address = step.scalar(wave, 0).wrapping_add(wave.sgpr(step.scalars[1]).into());
    let address = address & !(size.min(4) as u64 - 1);
    let registers = &mut wave.sgprs[step.scalar_dst as usize..][..16];
    if size >= 4 && context.span(step.hint, address, size as u32, Operation::Read).is_some() {
        for (index, register) in registers.iter_mut().take(size / 4).enumerate() {
            // SAFETY: the span holds it. A volatile read keeps this short loop from being a call.
            *register = unsafe { host_pointer::<u32>(address).add(index).read_volatile() };
        }
        return Flow::Next;
    }
    registers[0] = 0;
    match context.read_widened(address, &mut bytemuck::cast_slice_mut(registers)[..size], size) {
        Ok(()) => Flow::Next,
        Err(cause) => context.fail(cause, None),
    }
}
