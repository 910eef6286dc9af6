//! Exact arithmetic with one rounding, in any mode, without touching the host's.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Half,
    Single,
    Double,
}

/// In the order of their values in the `MODE` register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rounding {
    Nearest,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub(crate) fn from_bits(bits: u32) -> Self {
        [Self::Nearest, Self::Up, Self::Down, Self::TowardZero][bits as usize & 3]
    }
}

/// `mantissa` × 2^`exponent`. Unless zero, the mantissa has its top bit at 125.
#[derive(Clone, Copy)]
struct Magnitude {
    exponent: i32,
    mantissa: u128,
}

impl Magnitude {
    fn new(mantissa: u128, exponent: i32) -> Self {
        match mantissa.leading_zeros() as i32 - 2 {
            126 => Self { exponent: i32::MIN / 2, mantissa },
            shift => Self { exponent: exponent - shift, mantissa: mantissa << shift },
        }
    }
}

fn split(value: f64) -> (u128, i32) {
    let bits = value.abs().to_bits();
    let field = (bits >> 52).max(1);
    ((bits - ((field - 1) << 52)).into(), field as i32 - 1075)
}

/// Shifts right, keeping in the last bit whether anything was lost.
fn shift_sticky(value: u128, count: i32) -> u128 {
    let kept = value.unbounded_shr(count as u32);
    kept | u128::from(kept.unbounded_shl(count as u32) != value)
}

/// The bits of (a × b + c) × 2^`scale`.
pub(crate) fn fused([a, b, c]: [f64; 3], scale: i32, format: Format, rounding: Rounding) -> u64 {
    if !(a.is_finite() && b.is_finite() && c.is_finite()) {
        let value = if a.is_finite() && b.is_finite() { c } else { a * b + c };
        return match format {
            Format::Half => half::f16::from_f64(value).to_bits().into(),
            Format::Single => (value as f32).to_bits().into(),
            Format::Double => value.to_bits(),
        };
    }
    let [(a_bits, a_exponent), (b_bits, b_exponent), (c_bits, c_exponent)] = [a, b, c].map(split);
    let mut terms = [
        (Magnitude::new(a_bits * b_bits, a_exponent + b_exponent), (a * b).is_sign_negative()),
        (Magnitude::new(c_bits, c_exponent), c.is_sign_negative()),
    ];
    terms.sort_by_key(|(term, _)| (term.exponent, term.mantissa));
    let [(small, small_negative), (large, mut negative)] = terms;
    let aligned = shift_sticky(small.mantissa, large.exponent - small.exponent);
    let cancels = small_negative != negative;
    let sum = if cancels { large.mantissa - aligned } else { large.mantissa + aligned };
    if sum == 0 && cancels {
        negative = rounding == Rounding::Down;
    }
    encode(negative, sum, large.exponent + scale, format, rounding)
}

/// The bits of `value` in another format.
pub(crate) fn convert(value: f64, format: Format, rounding: Rounding) -> u64 {
    fused([value, 1.0, 0_f64.copysign(value)], 0, format, rounding)
}

fn encode(
    negative: bool,
    mantissa: u128,
    exponent: i32,
    format: Format,
    rounding: Rounding,
) -> u64 {
    let (fraction_bits, exponent_bits) = match format {
        Format::Half => (10, 5),
        Format::Single => (23, 8),
        Format::Double => (52, 11),
    };
    let sign = u64::from(negative) << (fraction_bits + exponent_bits);
    if mantissa == 0 {
        return sign;
    }
    let least_unit = 2 - (1 << (exponent_bits - 1)) - fraction_bits;
    let unit = (exponent + mantissa.ilog2() as i32 - fraction_bits).max(least_unit);
    // Two bits more than fit: the half, and whether anything lies below it.
    let extended = match unit - 2 - exponent {
        count @ 0.. => shift_sticky(mantissa, count),
        count => mantissa << -count,
    };
    let away = rounding == if negative { Rounding::Down } else { Rounding::Up };
    let rounds_up = match rounding {
        Rounding::Nearest => extended & 2 != 0 && extended & 5 != 0,
        _ => away && extended & 3 != 0,
    };
    let bits =
        (((unit - least_unit) as u128) << fraction_bits) + (extended >> 2) + u128::from(rounds_up);
    let infinity = ((1 << exponent_bits) - 1) << fraction_bits;
    let largest = if away || rounding == Rounding::Nearest { infinity } else { infinity - 1 };
    sign | bits.min(largest) as u64
}
