//! Vector comparisons. Each is one of a few, with its operands swapped or its result inverted.

use super::{Denormals, Meaning, Type};
use crate::machine::lanes::{fast, slow};

pub(super) fn meaning(predicate: &str, suffix: &str) -> Option<Meaning> {
    let of = Type::of_suffix(suffix)?;
    if predicate == "class" {
        return Some(Meaning { denormals: Denormals::Kept, ..classify(of) });
    }
    let (base, swaps_sources, inverts_flag) = match (predicate, of.is_float()) {
        ("f", _) => ("f", false, false),
        ("t" | "tru", _) => ("f", false, true),
        ("eq", _) => ("eq", false, false),
        ("ne" | "neq", _) => ("eq", false, true),
        ("lt", _) => ("lt", false, false),
        ("gt", _) => ("lt", true, false),
        ("nlt", _) | ("ge", false) => ("lt", false, true),
        ("ngt", _) | ("le", false) => ("lt", true, true),
        ("le", true) => ("le", false, false),
        ("ge", true) => ("le", true, false),
        ("nle", _) => ("le", false, true),
        ("nge", _) => ("le", true, true),
        ("lg", _) => ("lg", false, false),
        ("nlg", _) => ("lg", false, true),
        ("u", _) => ("u", false, false),
        ("o", _) => ("u", false, true),
        _ => return None,
    };
    macro_rules! floats {
        ($float:ty) => {
            match base {
                "eq" => fast!(|a: $float, b: $float| a == b),
                "lt" => fast!(|a: $float, b: $float| a < b),
                "le" => fast!(|a: $float, b: $float| a <= b),
                "lg" => fast!(|a: $float, b: $float| (a < b) | (a > b)),
                _ => fast!(|a: $float, b: $float| a.is_nan() | b.is_nan()),
            }
        };
    }
    let run = match (base, of) {
        ("f", _) => slow!(|_a: u32| false),
        (_, Type::F16 | Type::F32) => floats!(f32),
        (_, Type::F64) => floats!(f64),
        ("eq", Type::B64 | Type::I64) => fast!(|a: u64, b: u64| a == b),
        (_, Type::B64) => fast!(|a: u64, b: u64| a < b),
        (_, Type::I64) => fast!(|a: i64, b: i64| a < b),
        ("eq", _) => fast!(|a: u32, b: u32| a == b),
        _ if suffix.starts_with('i') => fast!(|a: i32, b: i32| a < b),
        _ => fast!(|a: u32, b: u32| a < b),
    };
    Some(Meaning { swaps_sources, inverts_flag, ..Meaning::new(None, &[of, of], run) })
}

fn classify(of: Type) -> Meaning {
    match of {
        Type::F16 => Meaning::new(
            None,
            &[Type::RawF16, Type::B16],
            slow!(|a: u32, classes: u32| is_in(a << 16, 0, 5, classes)),
        ),
        Type::F32 => Meaning::new(
            None,
            &[of, Type::B32],
            fast!(|a: u32, classes: u32| is_in(a, 0, 8, classes)),
        ),
        _ => Meaning::new(
            None,
            &[of, Type::B32],
            fast!(|a: u64, classes: u32| is_in((a >> 32) as u32, a as u32, 11, classes)),
        ),
    }
}

/// Tests a float, given as its top 32 bits and the rest, against a mask of classes: signalling and
/// quiet NaN, then -infinity up to +infinity.
#[inline(always)]
fn is_in(top: u32, rest: u32, exponent_bits: u32, classes: u32) -> bool {
    let magnitude = top & 0x7fff_ffff | u32::from(rest != 0);
    let least_normal = 1 << (31 - exponent_bits);
    let infinity = 0x8000_0000 - least_normal;
    let rank = u32::from(magnitude != 0)
        + u32::from(magnitude >= least_normal)
        + u32::from(magnitude >= infinity);
    let number = if top >> 31 != 0 { 5 - rank } else { 6 + rank };
    let nan = u32::from(magnitude & least_normal >> 1 != 0);
    classes.wrapping_shr(if magnitude > infinity { nan } else { number }) & 1 != 0
}
