//! Vector conversions.

use super::Type::{B32, F16, F32, F64, I16, U16};
use super::rounding::{self, Format, Rounding};
use super::{Exact, Meaning, integer};
use crate::machine::lanes::{Parameter, fast, slow};
use crate::machine::step::Handler;

/// Widens the half that starts at the bit given by the second source.
pub(crate) fn half_to_single() -> Handler {
    fast!(|word: u32, start: u32| {
        let half = word.wrapping_shr(start);
        let shifted = (half & 0x7fff) << 13;
        // Arithmetic on denormals is slow on some hosts, so those are built from normal numbers.
        let denormal = f32::from_bits(shifted | 113 << 23) - f32::from_bits(113 << 23);
        let rebias = if shifted >= 31 << 23 { 224 << 23 } else { 112 << 23 };
        let magnitude = if shifted < 1 << 23 { denormal.to_bits() } else { shifted + rebias };
        magnitude | (half & 0x8000) << 16
    })
}

/// Rounds to nearest, and leaves the upper bits zero.
pub(crate) fn single_to_half() -> Handler {
    fast!(|bits: u32| {
        let magnitude = bits & 0x7fff_ffff;
        // Adding 0.5 leaves a denormal half's bits at the end of a single.
        let denormal = (f32::from_bits(magnitude) + 0.5).to_bits().wrapping_sub(0.5_f32.to_bits());
        let rounded = magnitude.wrapping_sub(112 << 23).wrapping_add(0xfff + (magnitude >> 13 & 1));
        let number = if magnitude < 113 << 23 { denormal } else { (rounded >> 13).min(0x7c00) };
        let nan = 0x7e00 | magnitude >> 13 & 0x1ff;
        bits >> 16 & 0x8000 | if magnitude > 0x7f80_0000 { nan } else { number }
    })
}

/// Converts to a double exactly: from a single, or from the integer that `exact` names.
pub(crate) fn to_double(exact: Exact) -> Handler {
    match exact {
        Exact::Signed => fast!(|a: i32| f64::from(a)),
        Exact::Unsigned => fast!(|a: u32| f64::from(a)),
        _ => fast!(|a: f32| f64::from(a)),
    }
}

/// A fused multiply-add of doubles, giving the bits of `format`. The parameter is the rounding.
pub(crate) fn rounded(format: Format) -> Handler {
    fn fused(operands: [f64; 3], format: Format, Parameter(mode): Parameter) -> u64 {
        rounding::fused(operands, 0, format, Rounding::from_bits(mode.into()))
    }
    match format {
        Format::Half => {
            slow!(|a: f64, b: f64, c: f64, mode: Parameter| fused([a, b, c], Format::Half, mode)
                as u32)
        }
        Format::Single => {
            slow!(|a: f64, b: f64, c: f64, mode: Parameter| fused([a, b, c], Format::Single, mode)
                as u32)
        }
        Format::Double => {
            slow!(|a: f64, b: f64, c: f64, mode: Parameter| fused([a, b, c], Format::Double, mode))
        }
    }
}

/// The low 32 bits of a whole number below 2^51. Unlike `as`, this vectorises.
#[inline(always)]
pub(super) fn whole_to_bits(whole: f64) -> u32 {
    (whole + (3_u64 << 51) as f64).to_bits() as u32
}

/// Truncates and saturates, and turns NaN into 0.
#[inline(always)]
fn to_integer(a: f64, least: f64, most: f64) -> u32 {
    if a.is_nan() { 0 } else { whole_to_bits(a.clamp(least, most).trunc()) }
}

#[inline(always)]
fn to_signed(a: f64) -> u32 {
    to_integer(a, i32::MIN as f64, i32::MAX as f64)
}

#[inline(always)]
fn to_unsigned(a: f64) -> u32 {
    to_integer(a, 0.0, u32::MAX as f64)
}

fn signed_norm(a: f32) -> u32 {
    (a.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16 as u32
}

fn unsigned_norm(a: f32) -> u32 {
    (a * 65535.0).round_ties_even() as u16 as u32
}

fn pack<T>(low: T, high: T, convert: impl Fn(T) -> u32) -> u32 {
    convert(low) & 0xffff | convert(high) << 16
}

/// `name` lacks `cvt_`.
pub(super) fn meaning(name: &str) -> Option<Meaning> {
    let op = |dst, source, run| Meaning::new(dst, &[source], run);
    let source = if name.ends_with("f16") { F16 } else { F32 };
    let pair = |of, run| Meaning::new(B32, &[of, of], run);
    Some(match name {
        "f32_i32" => op(F32, B32, fast!(|a: i32| a as f32)).exact(Exact::Signed),
        "f32_u32" => op(F32, B32, fast!(|a: u32| a as f32)).exact(Exact::Unsigned),
        "f16_i16" => op(F16, I16, meaning("f32_i32")?.run).exact(Exact::Signed),
        "f16_u16" => op(F16, U16, meaning("f32_i32")?.run).exact(Exact::Signed),
        "f64_i32" => op(F64, B32, to_double(Exact::Signed)),
        "f64_u32" => op(F64, B32, to_double(Exact::Unsigned)),
        "f64_f32" => op(F64, F32, to_double(Exact::Float)),
        "f32_f64" => op(F32, F64, fast!(|a: f64| a as f32)).exact(Exact::Float),
        "f16_f32" => op(F16, F32, integer::copy()).exact(Exact::Float),
        "f32_f16" | "hi_f32_f16" => op(F32, F16, integer::copy()),
        "i32_i16" => op(B32, I16, integer::copy()),
        "u32_u16" => op(B32, U16, integer::copy()),
        "i32_f32" => op(B32, F32, fast!(|a: f32| to_signed(a.into()))),
        "u32_f32" => op(B32, F32, fast!(|a: f32| to_unsigned(a.into()))),
        "i32_f64" => op(B32, F64, fast!(|a: f64| to_signed(a))),
        "u32_f64" => op(B32, F64, fast!(|a: f64| to_unsigned(a))),
        "i16_f16" => op(I16, F16, slow!(|a: f32| a as i16 as i32)),
        "u16_f16" => op(U16, F16, slow!(|a: f32| a as u16 as u32)),
        "flr_i32_f32" | "floor_i32_f32" => {
            op(B32, F32, fast!(|a: f32| to_signed(a.floor().into())))
        }
        "rpi_i32_f32" | "nearest_i32_f32" => op(B32, F32, slow!(|a: f32| (a + 0.5).floor() as i32)),
        "f32_ubyte0" => op(F32, B32, fast!(|a: i32| (a & 0xff) as f32)),
        "f32_ubyte1" => op(F32, B32, fast!(|a: i32| (a >> 8 & 0xff) as f32)),
        "f32_ubyte2" => op(F32, B32, fast!(|a: i32| (a >> 16 & 0xff) as f32)),
        "f32_ubyte3" => op(F32, B32, fast!(|a: i32| (a >> 24 & 0xff) as f32)),
        "off_f32_i4" => op(F32, B32, slow!(|a: i32| (a << 28 >> 28) as f32 / 16.0)),
        "norm_i16_f16" => op(I16, F16, slow!(|a: f32| signed_norm(a))),
        "norm_u16_f16" => op(U16, F16, slow!(|a: f32| unsigned_norm(a))),
        "pkrtz_f16_f32" | "pk_rtz_f16_f32" => pair(
            F32,
            slow!(|a: f32, b: f32| {
                pack(a, b, |x| {
                    rounding::convert(x.into(), Format::Half, Rounding::TowardZero) as u32
                })
            }),
        ),
        "pknorm_i16_f32" | "pk_norm_i16_f32" | "pknorm_i16_f16" | "pk_norm_i16_f16" => {
            pair(source, slow!(|a: f32, b: f32| pack(a, b, signed_norm)))
        }
        "pknorm_u16_f32" | "pk_norm_u16_f32" | "pknorm_u16_f16" | "pk_norm_u16_f16" => {
            pair(source, slow!(|a: f32, b: f32| pack(a, b, unsigned_norm)))
        }
        "pk_i16_f32" => pair(F32, slow!(|a: f32, b: f32| pack(a, b, |x| x as i16 as u32))),
        "pk_u16_f32" => pair(F32, slow!(|a: f32, b: f32| pack(a, b, |x| x as u16 as u32))),
        "pk_u16_u32" => pair(B32, slow!(|a: u32, b: u32| pack(a, b, |x| x.min(0xffff)))),
        "pk_i16_i32" => {
            pair(B32, slow!(|a: i32, b: i32| pack(a, b, |x| x.clamp(-0x8000, 0x7fff) as u32)))
        }
        "pk_u8_f32" => Meaning::new(
            B32,
            &[F32, B32, B32],
            slow!(|a: f32, index: u32, word: u32| {
                let mut bytes = word.to_le_bytes();
                bytes[index as usize & 3] = a.round_ties_even() as u8;
                u32::from_le_bytes(bytes)
            }),
        ),
        _ => return None,
    })
}
