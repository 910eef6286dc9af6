//! Transcendental functions of singles, as series in double precision without branches, so that
//! they vectorise. They are well within the hardware's one unit in the last place.

use std::f64::consts::{LN_2, LOG2_E, SQRT_2, TAU};

use super::float::double::{exponent_field, ldexp, power_of_two};

/// `1 + x·ratios[0]·(1 + x·ratios[1]·(...))`.
macro_rules! series {
    ($x:expr; $($ratio:expr),*) => { series!(@nested $x; $($ratio,)*) };
    (@nested $x:expr; $first:expr, $($rest:expr,)*) => {
        f64::mul_add($x * $first, series!(@nested $x; $($rest,)*), 1.0)
    };
    (@nested $x:expr;) => { 1.0 };
}

#[inline(always)]
pub(super) fn exp2(a: f32) -> f32 {
    let a = f64::from(a).clamp(-200.0, 200.0);
    let whole = a.round_ties_even();
    let x = (a - whole) * LN_2;
    let power = power_of_two(super::convert::whole_to_bits(whole) as i32);
    let rest = series!(x; 1.0, 0.5, 1.0 / 3.0, 0.25, 0.2, 1.0 / 6.0, 1.0 / 7.0, 0.125, 1.0 / 9.0);
    (power * rest) as f32
}

#[inline(always)]
pub(super) fn log2(a: f32) -> f32 {
    let exponent = exponent_field(f64::from(a) * SQRT_2).wrapping_sub(1023);
    let fraction = f64::from(a) * power_of_two(exponent.wrapping_neg());
    let s = (fraction - 1.0) / (fraction + 1.0);
    let atanh =
        s * series!(s * s; 1.0 / 3.0, 3.0 / 5.0, 5.0 / 7.0, 7.0 / 9.0, 9.0 / 11.0, 11.0 / 13.0);
    let finite = atanh.mul_add(2.0 * LOG2_E, exponent.into()) as f32;
    let special = if a == 0.0 {
        f32::NEG_INFINITY
    } else if a < 0.0 {
        f32::NAN
    } else {
        a
    };
    if (a > 0.0) & (a < f32::INFINITY) { finite } else { special }
}

/// For up to a quarter turn either way.
#[inline(always)]
fn small_sine(turns: f64) -> f32 {
    let x = turns * TAU;
    let rest = series!(-x * x; 1.0 / 6.0, 0.05, 1.0 / 42.0, 1.0 / 72.0, 1.0 / 110.0, 1.0 / 156.0, 1.0 / 210.0);
    (x * rest) as f32
}

#[inline(always)]
pub(super) fn sin_of_turns(a: f32) -> f32 {
    let turns = f64::from(if a == 0.0 { a } else { a - a.round_ties_even() });
    small_sine(if turns.abs() > 0.25 { 0.5_f64.copysign(turns) - turns } else { turns })
}

#[inline(always)]
pub(super) fn cos_of_turns(a: f32) -> f32 {
    small_sine(0.25 - f64::from(a - a.round_ties_even()).abs())
}

/// The first 1201 bits of 2/π, then zeros.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

/// 53 bits of 2/π, counted from the first that matter when reducing `a`.
pub(super) fn two_over_pi_segment(a: f64, segment: u32) -> f64 {
    let exponent = exponent_field(a);
    let start = (segment & 31) as i32 * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let bits = (word(start / 64) << 64 | word(start / 64 + 1)) << (start % 64) >> (128 - 53);
    ldexp(bits as f64, -53 - start + if exponent >= 1968 { 128 } else { 0 })
}
