//! The digits of finite numbers with no sign, as C spells them.

use std::io::Write;

use super::field::append;

/// Rust formats at most 65,535 places, and no double has anything but zeros past this many.
const MOST_PLACES: usize = 1100;

/// The powers of ten that a `float` can be multiplied by exactly: its 24 bits times 5^12 fit in a
/// double.
const UNITS: [f64; 13] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];

/// `%f`.
#[inline]
pub(super) fn fixed(number: f64, places: usize, out: &mut Vec<u8>) {
    match scaled(number, places) {
        Some(scaled) => with_point(itoa::Buffer::new().format(scaled).as_bytes(), places, out),
        None => {
            _ = write!(out, "{number:.*}", places.min(MOST_PLACES));
            out.resize(out.len() + places.saturating_sub(MOST_PLACES), b'0');
        }
    }
}

/// `%e`.
pub(super) fn scientific(number: f64, places: usize, out: &mut Vec<u8>) {
    let power = mantissa(number, places, out);
    exponent(power, out);
}

/// `%g`.
pub(super) fn general(number: f64, digits: usize, keeps_zeros: bool, out: &mut Vec<u8>) {
    let (start, places) = (out.len(), digits.saturating_sub(1));
    let power = mantissa(number, places, out);
    let is_fixed = (-4..=places as isize).contains(&power);
    if is_fixed {
        out.truncate(start);
        fixed(number, places.wrapping_add_signed(-power), out);
    }
    if !keeps_zeros && out[start..].contains(&b'.') {
        while out.pop_if(|last| *last == b'0').is_some() {}
        out.pop_if(|last| *last == b'.');
    }
    if !is_fixed {
        exponent(power, out);
    }
}

/// `%a`, after its `0x`. With no `places`, there are as many as the number needs.
pub(super) fn hexadecimal(number: f64, places: Option<usize>, out: &mut Vec<u8>) {
    const ALL_PLACES: usize = 13;
    let (biased, fraction) = (number.to_bits() >> 52, number.to_bits() & ((1 << 52) - 1));
    let power = if number == 0.0 { 0 } else { biased.max(1) as i32 - 1023 };
    let places =
        places.unwrap_or(ALL_PLACES.saturating_sub(fraction.trailing_zeros() as usize / 4));
    let shown = places.min(ALL_PLACES);
    let unit = (1u64 << (4 * (ALL_PLACES - shown))) as f64;
    let digits = ((biased.min(1) << 52 | fraction) as f64 / unit).round_ties_even() as u64;
    with_point(format!("{digits:x}").as_bytes(), shown, out);
    out.resize(out.len() + places - shown, b'0');
    _ = write!(out, "p{power:+}");
}

/// Writes the number with one digit before the point, and gives the power of ten that goes with it.
fn mantissa(number: f64, places: usize, out: &mut Vec<u8>) -> isize {
    // The power is the first, from one that cannot be too high, that leaves no digit too many.
    // 1233 / 4096 is about the decimal logarithm of two.
    let lowest = (((number.to_bits() >> 52) as isize - 1023) * 1233) >> 12;
    for power in lowest..lowest + 3 {
        let Some(scaled) = places.checked_add_signed(-power).and_then(|by| scaled(number, by))
        else {
            break;
        };
        if scaled.checked_ilog10() == Some(places as u32) {
            with_point(itoa::Buffer::new().format(scaled).as_bytes(), places, out);
            return power;
        }
    }
    _ = write!(out, "{number:.*e}", places.min(MOST_PLACES));
    let end = out.iter().rposition(|&byte| byte == b'e').unwrap_or(0);
    let power = str::from_utf8(&out[end + 1..]).ok().and_then(|text| text.parse().ok());
    out.truncate(end);
    out.resize(end + places.saturating_sub(MOST_PLACES), b'0');
    power.unwrap_or(0)
}

fn exponent(power: isize, out: &mut Vec<u8>) {
    out.extend([b'e', if power < 0 { b'-' } else { b'+' }]);
    out.extend((power.abs() < 10).then_some(b'0'));
    append(itoa::Buffer::new().format(power.abs()).as_bytes(), out);
}

/// The number times a power of ten, rounded, where a multiplication is exact.
fn scaled(number: f64, power: usize) -> Option<u64> {
    /// From here on doubles are whole, so adding it rounds to the nearest, and to even on a tie.
    const WHOLE: f64 = (1u64 << 52) as f64;
    let scaled = number * UNITS.get(power)?;
    let is_exact = f64::from(number as f32) == number && scaled < WHOLE;
    is_exact.then(|| (scaled + WHOLE).to_bits() - WHOLE.to_bits())
}

#[inline]
fn with_point(digits: &[u8], places: usize, out: &mut Vec<u8>) {
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(places));
    append(if whole.is_empty() { b"0" } else { whole }, out);
    if places > 0 {
        out.push(b'.');
        out.resize(out.len() + places - fraction.len(), b'0');
        append(fraction, out);
    }
}
