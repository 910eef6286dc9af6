//! Vector operations on floats. Halves are computed as singles, which gives the same results for
//! all but a fused multiply-add.

use half::{bf16, f16};

use super::Type::{self, B32, F16, F32, F64, I16, Mask, RawF16};
use super::rounding::{self, Format, Rounding};
use super::{Denormals, Exact, Meaning, transcendental};
use crate::machine::context::Context;
use crate::machine::lanes::{fast, slow};
use crate::machine::step::{Flow, Handler, Step};
use crate::machine::wave::Wave;

/// What singles and doubles have in common. The division sequence keeps its intermediate values in
/// range by scaling by 2^`$scale`, among other times when the quotient reaches 2^`$huge`.
macro_rules! precision {
    ($module:ident, $float:ty, $bits:ty, $format:ident, $scale:literal, $huge:literal) => {
        pub(crate) mod $module {
            use super::*;

            type F = $float;
            const FRACTION_BITS: i32 = F::MANTISSA_DIGITS as i32 - 1;
            const BIAS: i32 = F::MAX_EXP - 1;
            const DIVISION_SCALE: i32 = $scale;

            #[inline(always)]
            pub(crate) fn exponent_field(a: F) -> i32 {
                (a.abs().to_bits() >> FRACTION_BITS) as i32
            }

            /// For exponents of normal numbers.
            #[inline(always)]
            pub(crate) fn power_of_two(exponent: i32) -> F {
                F::from_bits((exponent.wrapping_add(BIAS) as $bits) << FRACTION_BITS)
            }

            /// A NaN loses to a number, and -0 is less than +0.
            #[inline(always)]
            pub(crate) fn min(a: F, b: F) -> F {
                let lesser =
                    if (a < b) | (a == b) & a.is_sign_negative() | b.is_nan() { a } else { b };
                if lesser.is_nan() { a + b } else { lesser }
            }

            #[inline(always)]
            pub(crate) fn max(a: F, b: F) -> F {
                -min(-a, -b)
            }

            /// Scales in up to three steps, of which only the last can round.
            #[inline(always)]
            pub(crate) fn ldexp(a: F, exponent: i32) -> F {
                #[inline(always)]
                fn reduce(a: F, left: i32) -> (F, i32) {
                    let down = if left < 1 - BIAS { 2 - BIAS + FRACTION_BITS } else { 0 };
                    let step = if left > BIAS { BIAS } else { down };
                    (a * power_of_two(step), left.wrapping_sub(step))
                }
                let (a, left) = reduce(a, exponent);
                let (a, left) = reduce(a, left);
                a * power_of_two(left.max(1 - BIAS).min(BIAS))
            }

            #[inline(always)]
            fn frexp(a: F) -> (F, i32) {
                let boost = if a.abs() < F::MIN_POSITIVE { FRACTION_BITS } else { 0 };
                let normal = a * power_of_two(boost);
                let fraction = normal.to_bits() & !F::INFINITY.to_bits() | (0.5 as F).to_bits();
                let exponent = exponent_field(normal).wrapping_sub(BIAS - 1 + boost);
                if (a == 0.0) | !a.is_finite() {
                    (a, 0)
                } else {
                    (F::from_bits(fraction), exponent)
                }
            }

            /// Scales `a`, which is one of the other two, and says whether the quotient changes.
            #[inline(always)]
            fn divide_scale(a: F, denominator: F, numerator: F) -> (F, bool) {
                let (below, above) = (exponent_field(denominator), exponent_field(numerator));
                let gap = above.wrapping_sub(below);
                let (overflows, underflows) = (gap >= $huge, gap <= 1 - BIAS);
                let huge_denominator = below >= 2 * BIAS - 1;
                let is_denominator = a.to_bits() == denominator.to_bits();
                let direction = if overflows {
                    is_denominator as i32
                } else if huge_denominator {
                    -((is_denominator | !underflows) as i32)
                } else if underflows {
                    !is_denominator as i32
                } else {
                    ((below == 0) | (above <= FRACTION_BITS + 1)) as i32
                };
                let scaled = a * power_of_two(direction * DIVISION_SCALE);
                let trivial = (denominator == 0.0) | (numerator == 0.0);
                (if trivial { F::NAN } else { scaled }, !trivial & (overflows | underflows))
            }

            #[inline(always)]
            fn divide_fixup(quotient: F, denominator: F, numerator: F) -> F {
                let direct = numerator / denominator;
                let gap = exponent_field(numerator).wrapping_sub(exponent_field(denominator));
                let special = (denominator == 0.0) | (numerator == 0.0);
                let special = special | !denominator.is_finite() | !numerator.is_finite();
                let magnitude = if quotient.is_finite() { quotient } else { F::INFINITY };
                if special | (gap < -BIAS - FRACTION_BITS) {
                    direct
                } else {
                    magnitude.copysign(direct)
                }
            }

            /// A fused multiply-add that undoes the scaling of the quotient before it rounds.
            fn last_division_step(wave: &mut Wave, context: &mut Context, step: &Step) -> Flow {
                let run = if wave.sgpr(step.scalars[0]) & wave.sgpr(step.exec) == 0 {
                    fused()
                } else {
                    slow!(|a: F, b: F, c: F, scaled: bool| {
                        let direction = if c.abs() >= 2.0 { 1 } else { -1 };
                        let scale = i32::from(scaled) * direction * DIVISION_SCALE;
                        let operands = [a, b, c].map(f64::from);
                        rounding::fused(operands, scale, Format::$format, Rounding::Nearest)
                            as $bits
                    })
                };
                // SAFETY: handlers that need CPU features come from `simd::pick`.
                unsafe { run(wave, context, step) }
            }

            pub(crate) fn multiply() -> Handler {
                fast!(|a: F, b: F| a * b)
            }

            fn fused() -> Handler {
                fast!(|a: F, b: F, c: F| a.mul_add(b, c))
            }

            /// Keeps the first source's bits that are in the second, and flips those in the third.
            pub(crate) fn change_sign() -> Handler {
                fast!(|a: $bits, keep: $bits, flip: $bits| a & keep ^ flip)
            }

            /// Makes zero of what is smaller than the second source.
            pub(crate) fn flush() -> Handler {
                fast!(|a: F, least: F| if a.abs() < least { (0.0 as F).copysign(a) } else { a })
            }

            /// Clamps to the range from 0 to 1, with the second source standing in for NaN.
            pub(crate) fn clamp() -> Handler {
                fast!(|a: F, nan: F| {
                    let above = if a > 0.0 { a } else { 0.0 };
                    let inside = if above < 1.0 { above } else { 1.0 };
                    if a.is_nan() { nan } else { inside }
                })
            }

            pub(super) fn meaning(stem: &str, of: Type) -> Option<Meaning> {
                let op = |sources, run| Meaning::uniform(of, sources, run);
                let exponent = if of == F16 { I16 } else { B32 };
                Some(match stem {
                    "add" => op(2, fast!(|a: F, b: F| a + b)).exact(Exact::Sum),
                    "sub" | "subrev" => op(2, fast!(|a: F, b: F| a - b))
                        .exact(Exact::Difference)
                        .swapped(stem == "subrev"),
                    "mul" => op(2, multiply()).exact(Exact::Product),
                    "fma" | "fmac" | "fmamk" | "fmaak" => op(3, fused()).exact(Exact::Fused),
                    "min" => op(2, fast!(|a: F, b: F| min(a, b))),
                    "max" => op(2, fast!(|a: F, b: F| max(a, b))),
                    "minimum" => op(2, slow!(|a: F, b: F| minimum(a, b))),
                    "maximum" => op(2, slow!(|a: F, b: F| -minimum(-a, -b))),
                    "trunc" => op(1, fast!(|a: F| a.trunc())),
                    "ceil" => op(1, fast!(|a: F| a.ceil())),
                    "floor" => op(1, fast!(|a: F| a.floor())),
                    "rndne" => op(1, fast!(|a: F| a.round_ties_even())),
                    "fract" => op(1, fast!(|a: F| fraction(a, 1.0 - F::EPSILON / 2.0))),
                    "ldexp" => Meaning::new(of, &[of, exponent], fast!(|a: F, n: i32| ldexp(a, n))),
                    "frexp_mant" => op(1, fast!(|a: F| frexp(a).0)),
                    "frexp_exp_i32" | "frexp_exp_i16" => {
                        Meaning::new(exponent, &[of], fast!(|a: F| frexp(a).1))
                    }
                    "div_scale" => Meaning {
                        denormals: Denormals::Kept,
                        ..op(3, fast!(|a: F, b: F, c: F| divide_scale(a, b, c))).with_flag()
                    },
                    "div_fmas" => Meaning::new(of, &[of, of, of, Mask], last_division_step),
                    "div_fixup" | "div_fixup_legacy" => {
                        op(3, fast!(|a: F, b: F, c: F| divide_fixup(a, b, c)))
                    }
                    _ => return None,
                })
            }

            #[inline(always)]
            pub(super) fn fraction(a: F, below_one: F) -> F {
                let fraction = a - a.floor();
                if fraction > below_one { below_one } else { fraction }
            }

            pub(super) fn minimum(a: F, b: F) -> F {
                if a.is_nan() || b.is_nan() { a + b } else { min(a, b) }
            }
        }
    };
}
precision!(single, f32, u32, Single, 64, 96);
precision!(double, f64, u64, Double, 128, 768);

/// Operations named by a stem and the one type of their operands.
pub(super) fn regular(stem: &str, of: Type) -> Option<Meaning> {
    let own = match of {
        F16 => of_halves(stem).or_else(|| of_singles(stem, of)),
        F32 => of_singles(stem, of),
        _ => return of_doubles(stem).or_else(|| double::meaning(stem, of)),
    };
    own.or_else(|| single::meaning(stem, of))
}

/// The unfused multiply-add, which knows no denormals.
fn unfused(of: Type, run: Handler) -> Meaning {
    Meaning { denormals: Denormals::Flushed, ..Meaning::uniform(of, 3, run) }
}

fn of_halves(stem: &str) -> Option<Meaning> {
    Some(match stem {
        "fma" | "fmac" | "fmamk" | "fmaak" | "fma_legacy" => {
            Meaning::uniform(F16, 3, fast!(|a: f32, b: f32, c: f32| sum_to_odd(a * b, c)))
                .exact(Exact::Fused)
        }
        "mad" | "mac" | "madmk" | "madak" | "mad_legacy" => unfused(
            F16,
            slow!(|a: f32, b: f32, c: f32| {
                let product = f16::from_f32(a * b);
                c + if product.is_normal() || !product.is_finite() {
                    product.to_f32()
                } else {
                    0.0 * a * b
                }
            }),
        ),
        "fract" => Meaning::uniform(F16, 1, slow!(|a: f32| single::fraction(a, 2047.0 / 2048.0))),
        _ => return None,
    })
}

/// An inexact sum gets an odd last bit, so that rounding it to a half is as good as rounding once.
#[inline(always)]
fn sum_to_odd(a: f32, b: f32) -> f32 {
    let sum = a + b;
    let b_part = sum - a;
    let error = (a - (sum - b_part)) + (b - b_part);
    let toward_zero = sum.to_bits().wrapping_sub((sum.to_bits() ^ error.to_bits()) >> 31);
    if error.abs() > 0.0 { f32::from_bits(toward_zero | 1) } else { sum }
}

#[inline(always)]
pub(super) fn flushed(a: f32) -> f32 {
    if a.abs() < f32::MIN_POSITIVE { 0_f32.copysign(a) } else { a }
}

fn of_singles(stem: &str, of: Type) -> Option<Meaning> {
    use single::{max, min, minimum};
    use transcendental::{cos_of_turns, exp2, log2, sin_of_turns};
    let op = |sources, run| Meaning::uniform(of, sources, run);
    Some(match stem {
        "mad" | "mac" | "madmk" | "madak" => {
            unfused(of, fast!(|a: f32, b: f32, c: f32| flushed(a * b) + c))
        }
        "mul_legacy" | "mul_dx9_zero" => {
            op(2, slow!(|a: f32, b: f32| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }))
        }
        "fma_legacy" | "fmac_legacy" | "fma_dx9_zero" | "fmac_dx9_zero" => op(
            3,
            slow!(|a: f32, b: f32, c: f32| if a == 0.0 || b == 0.0 { c } else { a.mul_add(b, c) }),
        ),
        "min3" => op(3, fast!(|a: f32, b: f32, c: f32| min(min(a, b), c))),
        "max3" => op(3, fast!(|a: f32, b: f32, c: f32| max(max(a, b), c))),
        "minmax" => op(3, fast!(|a: f32, b: f32, c: f32| max(min(a, b), c))),
        "maxmin" => op(3, fast!(|a: f32, b: f32, c: f32| min(max(a, b), c))),
        "med3" => op(
            3,
            fast!(|a: f32, b: f32, c: f32| {
                let (low, has_nan) = (min(a, b), a.is_nan() | b.is_nan() | c.is_nan());
                if has_nan { min(low, c) } else { max(low, min(max(a, b), c)) }
            }),
        ),
        "minimum3" => op(3, slow!(|a: f32, b: f32, c: f32| minimum(minimum(a, b), c))),
        "maximum3" => op(3, slow!(|a: f32, b: f32, c: f32| -minimum(minimum(-a, -b), -c))),
        "minimummaximum" => op(3, slow!(|a: f32, b: f32, c: f32| -minimum(-minimum(a, b), -c))),
        "maximumminimum" => op(3, slow!(|a: f32, b: f32, c: f32| minimum(-minimum(-a, -b), c))),
        // These take and give no denormals in any mode, so compilers scale around them.
        "rcp" | "rcp_iflag" => op(1, fast!(|a: f32| flushed(1.0 / flushed(a)))),
        "sqrt" => op(1, fast!(|a: f32| flushed(a).sqrt())),
        "rsq" => op(1, fast!(|a: f32| (1.0 / f64::from(flushed(a)).sqrt()) as f32)),
        "exp" => op(1, fast!(|a: f32| flushed(exp2(a)))),
        "log" => op(1, fast!(|a: f32| log2(flushed(a)))),
        "sin" => op(1, fast!(|a: f32| sin_of_turns(a))),
        "cos" => op(1, fast!(|a: f32| cos_of_turns(a))),

        _ => return None,
    })
}

fn of_doubles(stem: &str) -> Option<Meaning> {
    let op = |run| Meaning::uniform(F64, 1, run);
    Some(match stem {
        "rcp" => op(fast!(|a: f64| 1.0 / a)),
        "sqrt" => op(fast!(|a: f64| a.sqrt())),
        "rsq" => op(fast!(|a: f64| 1.0 / a.sqrt())),

        "trig_preop" => Meaning::new(
            F64,
            &[F64, B32],
            slow!(|a: f64, segment: u32| transcendental::two_over_pi_segment(a, segment)),
        ),
        _ => return None,
    })
}

pub(super) fn irregular(name: &str) -> Option<Meaning> {
    fn dot(a: u32, b: u32, c: f32, widen: fn(u16) -> f64) -> f64 {
        let product = |shift: u32| widen((a >> shift) as u16) * widen((b >> shift) as u16);
        product(0) + product(16) + f64::from(c)
    }
    fn half(bits: u16) -> f64 {
        f16::from_bits(bits).to_f64()
    }
    fn brain(bits: u16) -> f64 {
        bf16::from_bits(bits).to_f64()
    }
    let into_single = |run| Meaning::new(F32, &[B32, B32, F32], run);
    Some(match name {
        "dot2_f32_f16" | "dot2c_f32_f16" | "dot2acc_f32_f16" => {
            into_single(slow!(|a: u32, b: u32, c: f32| dot(a, b, c, half) as f32))
        }
        "dot2_f32_bf16" | "dot2acc_f32_bf16" => {
            into_single(slow!(|a: u32, b: u32, c: f32| dot(a, b, c, brain) as f32))
        }
        "dot2_bf16_bf16" => Meaning::new(
            Type::B16,
            &[B32, B32, Type::B16],
            slow!(|a: u32, b: u32, c: u32| u32::from(
                bf16::from_f64(dot(a, b, f32::from_bits(c << 16), brain)).to_bits()
            )),
        ),
        "dot2_f16_f16" => Meaning::new(
            RawF16,
            &[B32, B32, F16],
            slow!(|a: u32, b: u32, c: f32| u32::from(f16::from_f64(dot(a, b, c, half)).to_bits())),
        ),
        _ => return None,
    })
}
