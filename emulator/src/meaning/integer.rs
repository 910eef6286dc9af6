//! Vector operations on integers and bits.

use super::Meaning;
use super::Type::{self, B16, B32, B64, I16, I64, Mask, RawF16, U16};
use crate::machine::lanes::{fast, slow};
use crate::machine::step::Handler;

pub(crate) fn copy() -> Handler {
    fast!(|a: u32| a)
}

pub(crate) fn and() -> Handler {
    fast!(|a: u32, b: u32| a & b)
}

pub(crate) fn shift_left_or() -> Handler {
    fast!(|a: u32, shift: u32, c: u32| a.wrapping_shl(shift) | c)
}

/// Takes the second source where the first has ones, and the third elsewhere.
pub(crate) fn select_bits() -> Handler {
    fast!(|mask: u32, a: u32, b: u32| mask & a | !mask & b)
}

/// The low halves of two sources, the first one's below.
pub(crate) fn pack() -> Handler {
    fast!(|low: u32, high: u32| low & 0xffff | high << 16)
}

/// The field of the first source that starts at the second and is as wide as the third.
pub(crate) fn extract(signed: bool) -> Handler {
    if signed {
        fast!(|a: i32, start: u32, width: u32| {
            let spare = width.wrapping_neg();
            let field = a.wrapping_shr(start).wrapping_shl(spare).wrapping_shr(spare);
            if width & 31 == 0 { 0 } else { field }
        })
    } else {
        fast!(|a: u32, start: u32, width: u32| a.wrapping_shr(start) & ones(width))
    }
}

pub(crate) fn signed_median() -> Handler {
    fast!(|a: i32, b: i32, c: i32| a.min(b).max(a.max(b).min(c)))
}

#[inline(always)]
fn ones(count: u32) -> u32 {
    !u32::MAX.wrapping_shl(count)
}

#[inline(always)]
fn signed24(a: i32) -> i32 {
    a << 8 >> 8
}

#[inline(always)]
fn unsigned24(a: u32) -> u32 {
    a & 0xff_ffff
}

/// Operations named by a stem and the one type of their operands.
pub(super) fn regular(stem: &str, of: Type, signed: bool) -> Option<Meaning> {
    if of.bits() == 64 {
        return wide(stem, of);
    }
    let short = of.bits() == 16;
    let op = |sources, run| Meaning::uniform(of, sources, run);
    macro_rules! by_sign {
        ($speed:ident, |$($name:ident),*| $body:expr) => {
            if signed { $speed!(|$($name: i32),*| $body) } else { $speed!(|$($name: u32),*| $body) }
        };
    }
    // A 16-bit result is exact in 32 bits, and is clamped afterwards.
    let clamped = |meaning: Meaning, run| meaning.saturating(if short { meaning.run } else { run });
    let shift = |run| Meaning::new(of, &[if short { B16 } else { B32 }, of], run);
    Some(match stem {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => op(1, copy()),
        "not" => op(1, fast!(|a: u32| !a)),
        "and" => op(2, and()),
        "or" => op(2, fast!(|a: u32, b: u32| a | b)),
        "xor" => op(2, fast!(|a: u32, b: u32| a ^ b)),
        "xnor" => op(2, fast!(|a: u32, b: u32| !(a ^ b))),
        "or3" => op(3, fast!(|a: u32, b: u32, c: u32| a | b | c)),
        "xor3" => op(3, fast!(|a: u32, b: u32, c: u32| a ^ b ^ c)),
        "and_or" => op(3, fast!(|a: u32, b: u32, c: u32| a & b | c)),
        "cndmask" => Meaning::new(
            of,
            &[of, of, Mask],
            fast!(|a: u32, b: u32, flag: bool| if flag { b } else { a }),
        ),
        "add" => clamped(
            op(2, fast!(|a: u32, b: u32| a.wrapping_add(b))),
            by_sign!(fast, |a, b| a.saturating_add(b)),
        ),
        "sub" | "subrev" => clamped(
            op(2, fast!(|a: u32, b: u32| a.wrapping_sub(b))).swapped(stem == "subrev"),
            by_sign!(fast, |a, b| a.saturating_sub(b)),
        ),
        "add_co" => op(2, fast!(|a: u32, b: u32| (a.wrapping_add(b), a.wrapping_add(b) < a)))
            .saturating(slow!(|a: u32, b: u32| (a.saturating_add(b), a.wrapping_add(b) < a)))
            .with_flag(),
        "sub_co" | "subrev_co" => op(2, fast!(|a: u32, b: u32| (a.wrapping_sub(b), a < b)))
            .saturating(slow!(|a: u32, b: u32| (a.saturating_sub(b), a < b)))
            .swapped(stem == "subrev_co")
            .with_flag(),
        "addc_co" | "add_co_ci" => {
            let run = fast!(|a: u32, b: u32, carry: bool| {
                let sum = a.wrapping_add(b).wrapping_add(carry as u32);
                (sum, (sum < a) | carry & (sum == a))
            });
            Meaning::new(of, &[of, of, Mask], run).with_flag()
        }
        "subb_co" | "sub_co_ci" | "subbrev_co" | "subrev_co_ci" => {
            let run = fast!(|a: u32, b: u32, borrow: bool| {
                (a.wrapping_sub(b).wrapping_sub(borrow as u32), (a < b) | borrow & (a == b))
            });
            Meaning::new(of, &[of, of, Mask], run).swapped(stem.contains("rev")).with_flag()
        }
        "add3" => op(3, fast!(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c))),
        "xad" => op(3, fast!(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c))),
        "mul_lo" => op(2, fast!(|a: u32, b: u32| a.wrapping_mul(b))),
        "mul_hi" if signed => {
            op(2, fast!(|a: i32, b: i32| ((a as i64).wrapping_mul(b as i64) >> 32) as i32))
        }
        "mul_hi" => op(2, fast!(|a: u32, b: u32| ((a as u64).wrapping_mul(b as u64) >> 32) as u32)),
        "mad" | "mad_legacy" => op(3, multiply_add()).saturating(saturating_multiply_add(true)),
        "min" => op(2, by_sign!(fast, |a, b| a.min(b))),
        "max" => op(2, by_sign!(fast, |a, b| a.max(b))),
        "min3" => op(3, by_sign!(fast, |a, b, c| a.min(b).min(c))),
        "max3" => op(3, by_sign!(fast, |a, b, c| a.max(b).max(c))),
        "minmax" => op(3, by_sign!(fast, |a, b, c| a.min(b).max(c))),
        "maxmin" => op(3, by_sign!(fast, |a, b, c| a.max(b).min(c))),
        "med3" if signed => op(3, signed_median()),
        "med3" => op(3, fast!(|a: u32, b: u32, c: u32| a.min(b).max(a.max(b).min(c)))),
        "lshlrev" if short => shift(fast!(|count: u32, a: u32| a << (count & 15))),
        "lshrrev" if short => shift(fast!(|count: u32, a: u32| (a & 0xffff) >> (count & 15))),
        "ashrrev" if short => shift(fast!(|count: u32, a: i32| a >> (count & 15))),
        "lshlrev" => shift(fast!(|count: u32, a: u32| a.wrapping_shl(count))),
        "lshrrev" => shift(fast!(|count: u32, a: u32| a.wrapping_shr(count))),
        "ashrrev" => shift(fast!(|count: u32, a: i32| a.wrapping_shr(count))),
        "lshl_or" => op(3, shift_left_or()),
        "lshl_add" => {
            op(3, fast!(|a: u32, count: u32, c: u32| a.wrapping_shl(count).wrapping_add(c)))
        }
        "add_lshl" => {
            op(3, fast!(|a: u32, b: u32, count: u32| a.wrapping_add(b).wrapping_shl(count)))
        }
        "alignbit" => op(3, fast!(|high: u32, low: u32, count: u32| funnel(high, low, count))),
        "alignbyte" => {
            op(3, fast!(|high: u32, low: u32, count: u32| funnel(high, low, count << 3)))
        }
        "bfe" => op(3, extract(signed)),
        "bfi" => op(3, select_bits()),
        "bfm" => op(2, slow!(|width: u32, start: u32| ones(width).wrapping_shl(start))),
        "bfrev" => op(1, fast!(|a: u32| a.reverse_bits())),
        "bcnt_u32" => op(2, fast!(|a: u32, b: u32| a.count_ones().wrapping_add(b))),
        "ffbh" | "cls" if signed => op(1, slow!(|a: i32| leading_zeros((a ^ a >> 31) as u32))),
        "ffbh" | "clz_i32" => op(1, fast!(|a: u32| leading_zeros(a))),
        "ffbl" | "ctz_i32" => {
            op(1, fast!(|a: u32| if a == 0 { u32::MAX } else { a.trailing_zeros() }))
        }
        "perm" => op(
            3,
            fast!(|high: u32, low: u32, selects: u32| {
                let byte = |at: u32| permuted_byte(high, low, selects >> at & 0xff) << at;
                byte(0) | byte(8) | byte(16) | byte(24)
            }),
        ),
        _ => return None,
    })
}

fn wide(stem: &str, of: Type) -> Option<Meaning> {
    let shift = |run| Meaning::new(of, &[B32, of], run);
    Some(match stem {
        "mov" => Meaning::uniform(of, 1, fast!(|a: u64| a)),
        // Most addresses pass through this, so it avoids interleaving the two rows.
        "lshlrev" => shift(fast!(|count: u32, a: u64| {
            let low = (a as u32).wrapping_shl(count);
            let high =
                ((a >> 32) as u32).wrapping_shl(count) | (a as u32 >> 1).wrapping_shr(!count);
            let (low, high) = if count & 32 == 0 { (low, high) } else { (0, low) };
            u64::from(low) | u64::from(high) << 32
        })),
        "lshrrev" => shift(fast!(|count: u32, a: u64| a.wrapping_shr(count))),
        "ashrrev" => shift(fast!(|count: u32, a: i64| a.wrapping_shr(count))),
        "lshl_add" => Meaning::new(
            of,
            &[of, B32, of],
            fast!(|a: u64, count: u32, c: u64| (a << (count & 7)).wrapping_add(c)),
        ),
        _ => return None,
    })
}

pub(super) fn irregular(name: &str) -> Option<Meaning> {
    let op = |sources, run| Meaning::uniform(B32, sources, run);
    Some(match name {
        "mul_u32_u24" => op(2, fast!(|a: u32, b: u32| unsigned24(a).wrapping_mul(unsigned24(b)))),
        "mul_i32_i24" => op(2, fast!(|a: i32, b: i32| signed24(a).wrapping_mul(signed24(b)))),
        "mul_hi_u32_u24" => op(
            2,
            fast!(|a: u32, b: u32| ((unsigned24(a) as u64 * unsigned24(b) as u64) >> 32) as u32),
        ),
        "mul_hi_i32_i24" => op(
            2,
            fast!(|a: i32, b: i32| ((signed24(a) as i64).wrapping_mul(signed24(b) as i64) >> 32)
                as i32),
        ),
        "mad_u32_u24" => op(
            3,
            fast!(|a: u32, b: u32, c: u32| unsigned24(a)
                .wrapping_mul(unsigned24(b))
                .wrapping_add(c)),
        ),
        "mad_i32_i24" => op(
            3,
            fast!(|a: i32, b: i32, c: i32| signed24(a).wrapping_mul(signed24(b)).wrapping_add(c)),
        ),
        "mad_u32_u16" => Meaning::new(B32, &[U16, U16, B32], multiply_add())
            .saturating(saturating_multiply_add(false)),
        "mad_i32_i16" => Meaning::new(B32, &[I16, I16, B32], multiply_add())
            .saturating(saturating_multiply_add(true)),
        "mad_u64_u32" | "mad_co_u64_u32" => {
            let run = fast!(|a: u32, b: u32, c: u64| {
                let sum = (a as u64).wrapping_mul(b as u64).wrapping_add(c);
                (sum, sum < c)
            });
            Meaning::new(B64, &[B32, B32, B64], run).with_flag()
        }
        "mad_i64_i32" | "mad_co_i64_i32" => {
            // The flag is the sign of the 65-bit sum.
            let run = fast!(|a: i32, b: i32, c: i64| {
                let product = (a as i64).wrapping_mul(b as i64);
                let sum = product.wrapping_add(c);
                (sum, if product ^ c < 0 { sum < 0 } else { c < 0 })
            });
            Meaning::new(I64, &[B32, B32, I64], run).with_flag()
        }
        "pack_b32_f16" => Meaning::new(B32, &[RawF16, RawF16], pack()),
        "sat_pk_u8_i16" => Meaning::new(
            B16,
            &[B32],
            slow!(|a: i32| (a << 16 >> 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8),
        ),
        "lerp_u8" => op(
            3,
            slow!(|a: u32, b: u32, round: u32| {
                let [a, b, round] = [a, b, round].map(|word| word.to_le_bytes().map(u32::from));
                u32::from_le_bytes(
                    [0, 1, 2, 3].map(|i| ((a[i] + b[i] + (round[i] & 1)) >> 1) as u8),
                )
            }),
        ),
        "sad_u8" => op(3, slow!(|a: u32, b: u32, c: u32| distance(a, b, 8).wrapping_add(c))),
        "sad_hi_u8" => {
            op(3, slow!(|a: u32, b: u32, c: u32| (distance(a, b, 8) << 16).wrapping_add(c)))
        }
        "sad_u16" => op(3, slow!(|a: u32, b: u32, c: u32| distance(a, b, 16).wrapping_add(c))),
        "sad_u32" => op(3, slow!(|a: u32, b: u32, c: u32| a.abs_diff(b).wrapping_add(c))),
        "msad_u8" => op(
            3,
            slow!(|a: u32, b: u32, c: u32| {
                let counted = u32::from_le_bytes(b.to_le_bytes().map(|byte| byte.min(1) * 0xff));
                distance(a & counted, b, 8).wrapping_add(c)
            }),
        ),
        _ => return dot_product(name),
    })
}

fn multiply_add() -> Handler {
    fast!(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c))
}

/// For factors that were extended from 16 bits.
fn saturating_multiply_add(signed: bool) -> Handler {
    if signed {
        slow!(|a: i32, b: i32, c: i32| saturate(a as i64 * b as i64 + c as i64))
    } else {
        slow!(|a: u32, b: u32, c: u32| a.saturating_mul(b).saturating_add(c))
    }
}

fn saturate(value: i64) -> i32 {
    value.clamp(i32::MIN.into(), i32::MAX.into()) as i32
}

/// `iu` stands for each source's signedness, which lowering puts in its place.
fn dot_product(name: &str) -> Option<Meaning> {
    macro_rules! dot {
        ($width:literal, false, false) => {
            Meaning::uniform(B32, 3, slow!(|a: u32, b: u32, c: u32| (dot(a, b, $width, [false; 2]) as u32).wrapping_add(c)))
                .saturating(slow!(|a: u32, b: u32, c: u32| {
                    (dot(a, b, $width, [false; 2]) + c as i64).min(u32::MAX.into()) as u32
                }))
        };
        ($width:literal, $a:literal, $b:literal) => {
            Meaning::uniform(B32, 3, slow!(|a: u32, b: u32, c: i32| (dot(a, b, $width, [$a, $b]) as i32).wrapping_add(c)))
                .saturating(slow!(|a: u32, b: u32, c: i32| saturate(dot(a, b, $width, [$a, $b]) + c as i64)))
        };
    }
    Some(match name {
        "dot2_u32_u16" => dot!(16, false, false),
        "dot2_i32_i16" | "dot2c_i32_i16" => dot!(16, true, true),
        "dot4_u32_u8" | "dot4_i32_uu8" => dot!(8, false, false),
        "dot4_i32_i8" | "dot4c_i32_i8" | "dot4_i32_ii8" => dot!(8, true, true),
        "dot4_i32_iu8" | "dot4_i32_ui8" => dot!(8, true, false).swapped(name.ends_with("ui8")),
        "dot8_u32_u4" | "dot8_i32_uu4" => dot!(4, false, false),
        "dot8_i32_i4" | "dot8c_i32_i4" | "dot8_i32_ii4" => dot!(4, true, true),
        "dot8_i32_iu4" | "dot8_i32_ui4" => dot!(4, true, false).swapped(name.ends_with("ui4")),
        _ => return None,
    })
}

#[inline(always)]
fn dot(a: u32, b: u32, width: u32, signed: [bool; 2]) -> i64 {
    let field = |word: u32, index: u32, signed: bool| {
        let top = word << (index * width);
        if signed { i64::from(top as i32 >> (32 - width)) } else { i64::from(top >> (32 - width)) }
    };
    (0..32 / width).map(|index| field(a, index, signed[0]) * field(b, index, signed[1])).sum()
}

/// The sum of the absolute differences of fields.
fn distance(a: u32, b: u32, width: u32) -> u32 {
    let field = |word: u32, index: u32| word >> (index * width) & ones(width);
    (0..32 / width).map(|index| field(a, index).abs_diff(field(b, index))).sum()
}

#[inline(always)]
fn leading_zeros(a: u32) -> u32 {
    if a == 0 { u32::MAX } else { a.leading_zeros() }
}

#[inline(always)]
fn funnel(high: u32, low: u32, count: u32) -> u32 {
    low.wrapping_shr(count) | (high << 1).wrapping_shl(!count)
}

/// Selects 0 to 7 are bytes, 8 to 11 the signs of the odd bytes, 12 is zeros and the rest ones.
#[inline(always)]
fn permuted_byte(high: u32, low: u32, select: u32) -> u32 {
    let index = if select < 8 { select } else { select << 1 | 1 };
    let byte = (if index & 4 != 0 { high } else { low }).wrapping_shr(index << 3) & 0xff;
    let is_ones = (select > 12) | (select < 12) & (byte >= 0x80);
    let filled = if is_ones { 0xff } else { 0 };
    if select < 8 { byte } else { filled }
}
