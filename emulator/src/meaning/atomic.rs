//! Atomic operations, as functions of the old value and up to two operands.

use half::{bf16, f16};

use super::float::{double, single};
use crate::machine::atomic::atomic;
use crate::machine::simd::{Portable, multiversion};
use crate::machine::step::{Handler, Step};

/// The number formats that atomics tell apart. Their width is a matter of the access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Number {
    Unsigned,
    Signed,
    Float,
    Halves,
    Bfloats,
}

type Update = fn(u64, u64, u64) -> u64;

/// The operation with this `stem` on values of `bytes`. A compare-and-swap takes the new value
/// first and the expected one second.
pub(crate) fn meaning(stem: &str, number: Number, bytes: u8) -> Option<Step> {
    use Number::{Bfloats, Float, Halves, Signed};
    macro_rules! floats {
        (|$old:ident, $a:ident, $b:ident| $single:expr, $double:expr) => {
            if bytes == 4 {
                |old, a, b| {
                    let [$old, $a, $b] = [old, a, b].map(|bits| f32::from_bits(bits as u32));
                    f32::to_bits($single).into()
                }
            } else {
                |old, a, b| {
                    let [$old, $a, $b] = [old, a, b].map(f64::from_bits);
                    f64::to_bits($double)
                }
            }
        };
    }
    let update: Update = match (stem, number) {
        ("add", Float) => floats!(|old, a, _b| old + a, old + a),
        ("min", Float) => floats!(|old, a, _b| single::min(old, a), double::min(old, a)),
        ("max", Float) => floats!(|old, a, _b| single::max(old, a), double::max(old, a)),
        ("cmpswap", Float) => {
            floats!(|old, a, b| if old == b { a } else { old }, if old == b { a } else { old })
        }
        ("add", Halves) => {
            |old, a, _| pairwise(old, a, |x, y| (f16::from_bits(x) + f16::from_bits(y)).to_bits())
        }
        ("add", Bfloats) => {
            |old, a, _| pairwise(old, a, |x, y| (bf16::from_bits(x) + bf16::from_bits(y)).to_bits())
        }
        ("min", Signed) if bytes == 4 => |old, a, _| (old as i32).min(a as i32) as u64,
        ("max", Signed) if bytes == 4 => |old, a, _| (old as i32).max(a as i32) as u64,
        ("min", Signed) => |old, a, _| (old as i64).min(a as i64) as u64,
        ("max", Signed) => |old, a, _| (old as i64).max(a as i64) as u64,
        ("add", _) => return Some(Step::new(add())),
        ("sub", _) => |old, a, _| old.wrapping_sub(a),
        ("rsub", _) => |old, a, _| a.wrapping_sub(old),
        ("csub" | "sub_clamp", _) => |old, a, _| old.saturating_sub(a),
        ("cond_sub", _) => |old, a, _| old.checked_sub(a).unwrap_or(old),
        ("min", _) => |old, a, _| old.min(a),
        ("max", _) => |old, a, _| old.max(a),
        ("and", _) => |old, a, _| old & a,
        ("or", _) => |old, a, _| old | a,
        ("xor", _) => |old, a, _| old ^ a,
        ("mskor", _) => |old, mask, bits| old & !mask | bits,
        ("inc", _) => |old, limit, _| if old >= limit { 0 } else { old + 1 },
        ("dec", _) => |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 },
        ("swap", _) => |_, new, _| new,
        ("cmpswap", _) => return Some(Step::new(compare_and_swap())),
        _ => return None,
    };
    Some(Step::with_action(move |wave, context, step| {
        atomic::<Portable, false>(wave, context, step, update)
    }))
}

/// This and the next are by far the most common, so each has its own copy of the loop.
fn add() -> Handler {
    multiversion!(<S> |wave, context, step| {
        atomic::<S, false>(wave, context, step, |old, a, _| old.wrapping_add(a))
    })
}

fn compare_and_swap() -> Handler {
    multiversion!(<S> |wave, context, step| {
        atomic::<S, true>(wave, context, step, |old, new, expected| if old == expected { new } else { old })
    })
}

fn pairwise(a: u64, b: u64, operation: fn(u16, u16) -> u16) -> u64 {
    let half = |shift: u32| u64::from(operation((a >> shift) as u16, (b >> shift) as u16)) << shift;
    half(0) | half(16)
}
