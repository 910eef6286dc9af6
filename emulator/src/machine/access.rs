//! Loads, stores and atomics.
//!
//! A step's first source holds each lane's address or offset, and its scalar operands what the
//! lanes have in common. Usually all lanes reach one allocation, and one check serves them all.
//! Otherwise they go one by one, which is also where faults are found.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use super::context::{Context, Place, interleave};
use super::simd::{Simd, multiversion};
use super::step::{Flow, Handler, Space, Step};
use super::wave::{LANES, Row, Wave, active};
use crate::memory::host_pointer;
use crate::{Cause, Operation};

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
struct Window {
    base: *mut u8,
    size: usize,
    offsets: Row,
    /// From one dword of an access to the next.
    stride: usize,
}

#[inline(always)]
fn window<S: Simd>(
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
        return Some(Window { base, size: (limit + size) as usize, offsets, stride: 4 });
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
    })
}

#[inline(always)]
fn access<S: Simd, const STORE: bool>(wave: &mut Wave, context: &mut Context, step: &Step) -> Flow {
    let operation = if STORE { Operation::Write } else { Operation::Read };
    let exec = wave.sgpr(step.exec);
    if exec == 0 {
        return Flow::Next;
    }
    let Some(Window { base, size, offsets, stride }) =
        window::<S>(wave, context, step, exec, operation)
    else {
        return access_each_lane(wave, context, step, operation);
    };
    let rows = wave.rows_mut(step.dst);
    // SAFETY: `window` checked every active lane, and `S` has its features as above.
    unsafe {
        match step.parameter {
            1 => narrow::<u8, STORE>(&mut rows[0], base, &offsets, exec),
            2 => narrow::<u16, STORE>(&mut rows[0], base, &offsets, exec),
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

/// Moves the low bytes of each lane.
///
/// # Safety
/// There must be a `T` at each active lane's offset.
#[inline(always)]
unsafe fn narrow<T: Copy + Into<u32>, const STORE: bool>(
    row: &mut Row,
    base: *mut u8,
    offsets: &Row,
    exec: u32,
) {
    for lane in active(exec) {
        let value = &mut row.0[lane % LANES];
        // SAFETY: the caller vouches for the memory, and a `T` is no larger than the value.
        unsafe {
            let memory = base.add(offsets.0[lane % LANES] as usize).cast::<T>();
            if STORE {
                memory.write_unaligned((&raw const *value).cast::<T>().read());
            } else {
                *value = memory.read_unaligned().into();
            }
        }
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
            Some(Place::Global(address)) if operation == Operation::Read && size == 4 => {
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

/// Applies `update` to the old value and the lane's two operands, the second of which follows the
/// first in the third source unless the access is to LDS. The old value goes to the destination.
#[inline(always)]
pub(crate) fn atomic(
    wave: &mut Wave,
    context: &mut Context,
    step: &Step,
    update: impl Fn(u64, u64, u64) -> u64,
) -> Flow {
    let size = u32::from(step.parameter);
    let words = size as usize / 4;
    for lane in active(wave.sgpr(step.exec)) {
        let lane = lane % LANES;
        let value = |rows: &[Row]| match rows {
            [low, high, ..] if words == 2 => u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32,
            _ => rows[0].0[lane].into(),
        };
        let data = wave.rows(step.sources[2]);
        let second = if step.space == Space::Local { step.source(wave, 1) } else { &data[words..] };
        let (first, second) = (value(data), value(second));
        let wave_lane = lane + LANES * step.half as usize;
        let old = match place(wave, context, step, lane) {
            Some(place) => {
                modify(wave, context, wave_lane, place, size, |old| update(old, first, second))
            }
            None => Ok(0),
        };
        match old {
            Ok(old) => {
                let rows = wave.rows_mut(step.dst);
                rows[words - 1].0[lane] = (old >> 32) as u32;
                rows[0].0[lane] = old as u32;
            }
            Err(cause) => return context.fail(cause, Some(wave_lane)),
        }
    }
    Flow::Next
}

#[inline(always)]
fn modify(
    wave: &Wave,
    context: &mut Context,
    lane: usize,
    place: Place,
    size: u32,
    update: impl Fn(u64) -> u64,
) -> Result<u64, Cause> {
    let pointer = context.locate(wave, lane, place, size, Operation::Write)?;
    let (address, stride) = match place {
        Place::Global(address) => (address, None),
        Place::Local(offset) => (offset.into(), Some(1)),
        Place::Private(offset) => (offset.into(), Some(LANES)),
    };
    if address & u64::from(size - 1) != 0 {
        return Err(Cause::MisalignedAtomic { address });
    }
    // SAFETY: the access is in bounds and aligned. Only this thread sees LDS and private memory.
    Ok(unsafe {
        let low = pointer.cast::<u32>();
        match (stride, size) {
            (None, 4) => AtomicU32::from_ptr(low)
                .update(SeqCst, SeqCst, |old| update(old.into()) as u32)
                .into(),
            (None, _) => AtomicU64::from_ptr(pointer.cast()).update(SeqCst, SeqCst, update),
            (Some(_), 4) => low.replace(update((*low).into()) as u32).into(),
            (Some(stride), _) => {
                let old = u64::from(*low) | u64::from(*low.add(stride)) << 32;
                let new = update(old);
                (*low, *low.add(stride)) = (new as u32, (new >> 32) as u32);
                old
            }
        }
    })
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
