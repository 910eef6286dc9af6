//! Atomics, which are the host's own on global memory.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};

use super::access::{Window, place, window};
use super::context::{Context, Place};
use super::simd::Simd;
use super::step::{Flow, Space, Step};
use super::wave::{LANES, Row, Wave, active};
use crate::{Cause, Operation};

/// Applies `update` to the old value and the lane's two operands, the second of which follows the
/// first in the third source unless the access is to LDS. The old value goes to the destination.
///
/// With `COMPARES`, `update` must change only a value that equals the second operand.
#[inline(always)]
pub(crate) fn atomic<S: Simd, const COMPARES: bool>(
    wave: &mut Wave,
    context: &mut Context,
    step: &Step,
    update: impl Fn(u64, u64, u64) -> u64,
) -> Flow {
    let (size, exec) = (u32::from(step.parameter), wave.sgpr(step.exec));
    if exec == 0 {
        return Flow::Next;
    }
    let window = window::<S>(wave, context, step, exec, Operation::Write);
    if let Some(cell) =
        window.as_ref().filter(|_| size == 4).and_then(|all| one_cell::<S>(all, exec))
    {
        // The lanes take turns in a register, so a counter or a lock costs the host one atomic.
        let data = wave.rows(step.sources[2]);
        let (first, second, mut old) = (&data[0], &data[1], Row::splat(0));
        let mut is_contest = false;
        let turns = |mut value: u64| {
            let mut waiting = exec;
            while waiting != 0 {
                let lane = waiting.trailing_zeros() as usize % LANES;
                if COMPARES {
                    // SAFETY: `multiversion!` names a `Simd` type only in functions that have its
                    // features.
                    unsafe { S::merge(&mut old, &Row::splat(value as u32), waiting) };
                    if second.0[lane] != value as u32 {
                        // SAFETY: as above.
                        let equal = waiting & !unsafe { S::outside(second, value as u32, 0) };
                        // Those before the first that finds its value are done.
                        waiting &= equal | equal.wrapping_neg();
                        continue;
                    }
                } else {
                    old.0[lane] = value as u32;
                }
                value = (update(value, first.0[lane].into(), second.0[lane].into()) as u32).into();
                waiting &= waiting - 1;
                is_contest |= COMPARES && waiting != 0;
            }
            value
        };
        // SAFETY: the window holds the cell, which is aligned, and `S` is as above.
        unsafe {
            cell.modify(size, turns);
            S::merge(&mut wave.rows_mut(step.dst)[0], &old, exec);
        }
        context.contests += usize::from(is_contest);
        return Flow::Next;
    }
    for lane in active(exec).map(|lane| lane % LANES) {
        let wave_lane = lane + LANES * step.half as usize;
        let found = match &window {
            Some(window) => {
                let pointer = window.base.wrapping_add(window.offsets.0[lane] as usize);
                Ok(Some(Cell { pointer, stride: window.stride, is_global: window.is_global }))
            }
            None => find(wave, context, step, wave_lane),
        };
        let value = |rows: &[Row]| match rows {
            [low, high, ..] if size == 8 => u64::from(low.0[lane]) | u64::from(high.0[lane]) << 32,
            _ => rows[0].0[lane].into(),
        };
        let data = wave.rows(step.sources[2]);
        let second = match step.space {
            Space::Local => step.source(wave, 1),
            _ => &data[if size == 8 { 2 } else { 1 }..],
        };
        let (first, second) = (value(data), value(second));
        let old = match found {
            Ok(Some(cell))
                if cell.pointer.addr() & (if cell.stride == 4 { size as usize } else { 4 } - 1)
                    != 0 =>
            {
                return context.fail(Cause::MisalignedAtomic { size }, Some(wave_lane));
            }
            // SAFETY: the cell was checked just now, and is aligned.
            Ok(Some(cell)) => unsafe { cell.modify(size, |old| update(old, first, second)) },
            Ok(None) => 0,
            Err(cause) => return context.fail(cause, Some(wave_lane)),
        };
        let rows = wave.rows_mut(step.dst);
        rows[usize::from(size == 8)].0[lane] = (old >> 32) as u32;
        rows[0].0[lane] = old as u32;
    }
    Flow::Next
}

struct Cell {
    pointer: *mut u8,
    /// From its low dword to its high one.
    stride: usize,
    /// Only one thread sees the other kinds of memory.
    is_global: bool,
}

/// The aligned dword of global memory at which every active lane points, if there is one.
#[inline(always)]
fn one_cell<S: Simd>(window: &Window, exec: u32) -> Option<Cell> {
    let offset = window.offsets.0[exec.trailing_zeros() as usize % LANES];
    let pointer = window.base.wrapping_add(offset as usize);
    // SAFETY: `multiversion!` names a `Simd` type only in functions that have its features.
    let is_shared =
        window.is_global && unsafe { S::outside(&window.offsets, offset, 0) } & exec == 0;
    let cell = Cell { pointer, stride: 4, is_global: true };
    (is_shared && pointer.addr().is_multiple_of(4)).then_some(cell)
}

#[inline(never)]
fn find(
    wave: &Wave,
    context: &mut Context,
    step: &Step,
    lane: usize,
) -> Result<Option<Cell>, Cause> {
    let Some(place) = place(wave, context, step, lane % LANES) else { return Ok(None) };
    Ok(Some(Cell {
        pointer: context.locate(wave, lane, place, step.parameter.into(), Operation::Write)?,
        stride: if let Place::Private(_) = place { 4 * LANES } else { 4 },
        is_global: matches!(place, Place::Global(_)),
    }))
}

impl Cell {
    /// Returns the old value.
    ///
    /// # Safety
    /// The cell must be writable and aligned.
    #[inline(always)]
    unsafe fn modify(&self, size: u32, mut update: impl FnMut(u64) -> u64) -> u64 {
        let low = self.pointer.cast::<u32>();
        let mut narrow = |old: u32| update(old.into()) as u32;
        // SAFETY: the caller vouches for the cell.
        unsafe {
            match (self.is_global, size) {
                // Most lanes of a compare-and-swap lose, and a load is all that they need.
                (true, 4) => {
                    let changed = |old| Some(narrow(old)).filter(|&new| new != old);
                    let (Ok(old) | Err(old)) =
                        AtomicU32::from_ptr(low).try_update(SeqCst, SeqCst, changed);
                    old.into()
                }
                (true, _) => {
                    let changed = |old| Some(update(old)).filter(|&new| new != old);
                    let (Ok(old) | Err(old)) =
                        AtomicU64::from_ptr(low.cast()).try_update(SeqCst, SeqCst, changed);
                    old
                }
                (false, 4) => low.replace(narrow(*low)).into(),
                (false, _) => {
                    let high = low.byte_add(self.stride);
                    let old = u64::from(*low) | u64::from(*high) << 32;
                    let new = update(old);
                    (*low, *high) = (new as u32, (new >> 32) as u32);
                    old
                }
            }
        }
    }
}
