//! Renders one `printf` call, taking its arguments from wherever the device left them.

use std::io::Write;

use fish_printf::Arg;
use itoa::Buffer as Digits;

/// The widest field or precision accepted, so that a kernel cannot make the host allocate at will.
const MAX_FIELD: usize = 1 << 16;

/// A `printf` call that cannot be rendered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PrintfError {
    /// The format has a conversion that neither OpenCL C nor HIP defines.
    #[error("printf: {0:?} is not a valid conversion")]
    Conversion(String),
    /// The format asks for more, or other, arguments than the kernel passed.
    #[error("printf: no suitable argument was passed for {0:?}")]
    Argument(String),
    /// A record names a format that the program does not have.
    #[error("printf: the buffer holds a record for format {0}, which the program does not have")]
    UnknownFormat(u64),
    /// A record stops before its last argument.
    #[error("printf: the buffer ends inside a record")]
    Truncated,
}

/// The arguments of one call, in order.
pub(super) trait Arguments<'a> {
    /// The bytes of the next number or vector.
    fn number(&mut self) -> Option<&'a [u8]>;
    /// The bytes of the next string, with any padding after it.
    fn string(&mut self) -> Option<&'a [u8]>;
}

/// Appends the text of one call to `out`.
pub(super) fn render<'a>(
    mut format: &[u8],
    arguments: &mut impl Arguments<'a>,
    out: &mut Vec<u8>,
) -> Result<(), PrintfError> {
    while let Some(percent) = format.iter().position(|&byte| byte == b'%') {
        out.extend_from_slice(&format[..percent]);
        let rest = &format[percent..];
        let modifiers = rest[1..].iter().take_while(|b| {
            is_flag(b) || is_length(b) || matches!(b, b'.' | b'*' | b'0'..=b'9' | b'v')
        });
        let (text, after) = rest.split_at((modifiers.count() + 2).min(rest.len()));
        let spelling = || String::from_utf8_lossy(text).into_owned();
        let conversion = Conversion::parse(&text[1..], arguments)
            .ok_or_else(|| PrintfError::Conversion(spelling()))?;
        conversion.render(arguments, out).ok_or_else(|| PrintfError::Argument(spelling()))?;
        format = after;
    }
    out.extend_from_slice(format);
    Ok(())
}

/// The part of `bytes` before the first zero.
pub(super) fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

fn is_flag(byte: &u8) -> bool {
    matches!(byte, b'-' | b'+' | b' ' | b'#' | b'0')
}

fn is_length(byte: &u8) -> bool {
    matches!(byte, b'h' | b'l' | b'z' | b'j' | b't')
}

struct Conversion<'f> {
    flags: &'f [u8],
    /// By its flag, or by a negative width.
    is_left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    /// The bytes of each number that count, from the length modifier.
    length: usize,
    letter: u8,
}

impl<'f> Conversion<'f> {
    /// Reads what follows the `%`. A `*` takes its value from the arguments.
    fn parse<'a>(mut text: &'f [u8], arguments: &mut impl Arguments<'a>) -> Option<Self> {
        let flags = take(&mut text, is_flag);
        let mut amount = |text: &mut &[u8]| match text.strip_prefix(b"*") {
            Some(rest) => {
                *text = rest;
                arguments.number()?.first_chunk().map(|&bytes| i32::from_le_bytes(bytes))
            }
            None => decimal(text),
        };
        let width = amount(&mut text)?;
        let is_left_aligned = width < 0 || flags.contains(&b'-');
        let mut precision = None;
        if let Some(rest) = text.strip_prefix(b".") {
            text = rest;
            precision = usize::try_from(amount(&mut text)?).ok();
        }
        let mut lanes = 1;
        if let Some(rest) = text.strip_prefix(b"v") {
            text = rest;
            lanes = decimal(&mut text).filter(|n| [2, 3, 4, 8, 16].contains(n))? as usize;
        }
        let length = match take(&mut text, is_length) {
            b"hh" => 1,
            b"h" => 2,
            b"hl" => 4,
            b"" if lanes == 1 => 4,
            b"" | b"l" | b"ll" | b"z" | b"j" | b"t" => 8,
            _ => return None,
        };
        let &[letter] = text else { return None };
        let width = width.unsigned_abs() as usize;
        let known = match letter {
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G' => {
                true
            }
            _ => lanes == 1 && b"csp%".contains(&letter),
        };
        (known && width.max(precision.unwrap_or(0)) <= MAX_FIELD).then_some(Self {
            flags,
            is_left_aligned,
            width,
            precision,
            lanes,
            length,
            letter,
        })
    }

    fn render<'a>(&self, arguments: &mut impl Arguments<'a>, out: &mut Vec<u8>) -> Option<()> {
        match self.letter {
            b'%' => out.push(b'%'),
            b'c' => self.pad(arguments.number()?.get(..1)?, out),
            b's' => {
                let text = until_nul(arguments.string()?);
                self.pad(&text[..text.len().min(self.precision.unwrap_or(usize::MAX))], out);
            }
            b'p' => match widen(arguments.number()?)? {
                0 => self.pad(b"(nil)", out),
                address => self.pad(format!("{address:#x}").as_bytes(), out),
            },
            _ => {
                let bytes = arguments.number()?;
                for (lane, number) in
                    bytes.chunks(self.lane_size(bytes.len())?).take(self.lanes).enumerate()
                {
                    if lane > 0 {
                        out.push(b',');
                    }
                    self.render_number(number, out)?;
                }
            }
        }
        Some(())
    }

    /// The size of one number in an argument of `size` bytes. Three lanes take the room of four,
    /// and the compiler widens a vector smaller than four bytes lane by lane.
    fn lane_size(&self, size: usize) -> Option<usize> {
        let shift = self.lanes.next_power_of_two().ilog2();
        Some(size >> shift).filter(|&each| each > 0 && each << shift == size)
    }

    fn render_number(&self, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        let bits = widen(bytes)?;
        let unused = 64 - 8 * self.length.min(bytes.len());
        let value = match (self.letter, bytes.len()) {
            (b'd' | b'i', _) => Arg::SInt((bits << unused) as i64 >> unused, 64),
            (b'o' | b'u' | b'x' | b'X', _) => Arg::UInt(bits << unused >> unused),
            (_, 2) => Arg::Float(half::f16::from_bits(bits as u16).into()),
            (_, 4) => Arg::Float(f32::from_bits(bits as u32).into()),
            (_, 8) => Arg::Float(f64::from_bits(bits)),
            _ => return None,
        };
        if self.flags.is_empty() && self.width == 0 && self.render_plain(&value, out).is_some() {
            return Some(());
        }
        let width = Arg::SInt(self.width as i64, 32);
        let precision = Arg::SInt(self.precision.map_or(-1, |digits| digits as i64), 32);
        let (flags, left) =
            (self.flags.escape_ascii(), if self.is_left_aligned { "-" } else { "" });
        let format = format!("%{flags}{left}*.*{}", char::from(self.letter));
        let mut text = String::new();
        fish_printf::printf_c_locale(&mut text, &*format, &mut [width, precision, value]).ok()?;
        out.extend_from_slice(text.as_bytes());
        Some(())
    }

    /// The usual conversions, which Rust spells as C does, and much faster than the library.
    fn render_plain(&self, value: &Arg<'_>, out: &mut Vec<u8>) -> Option<()> {
        match (self.letter, self.precision, value) {
            (b'd' | b'i', None, &Arg::SInt(number, _)) => {
                out.write_all(Digits::new().format(number).as_bytes()).ok()
            }
            (b'u', None, &Arg::UInt(number)) => {
                out.write_all(Digits::new().format(number).as_bytes()).ok()
            }
            (b'x', None, Arg::UInt(number)) => write!(out, "{number:x}").ok(),
            (b'f', None | Some(..100), Arg::Float(number)) if number.is_finite() => {
                let places = self.precision.unwrap_or(6);
                short_float(*number, places, out).or_else(|| write!(out, "{number:.places$}").ok())
            }
            _ => None,
        }
    }

    /// Text is padded as bytes, since a kernel's strings need not be UTF-8.
    fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        let spaces = std::iter::repeat_n(&b' ', self.width.saturating_sub(text.len()));
        if self.is_left_aligned {
            out.extend(text.iter().chain(spaces));
        } else {
            out.extend(spaces.chain(text));
        }
    }
}

/// `%f` by integer arithmetic, where that is exact: a `float`'s 24 bits times 5^12 fit in a double.
fn short_float(number: f64, places: usize, out: &mut Vec<u8>) -> Option<()> {
    let unit = (1..=12).contains(&places).then(|| 10u64.pow(places as u32))?;
    let scaled = (number.abs() * unit as f64).round_ties_even();
    if f64::from(number as f32) != number || scaled >= 1e18 {
        return None;
    }
    // Written from the last digit back, with zeros up to the first before the point.
    let (mut rest, start) = (scaled as u64, out.len());
    while rest > 0 || out.len() <= start + places + 1 {
        if out.len() == start + places {
            out.push(b'.');
        }
        out.push(b'0' + (rest % 10) as u8);
        rest /= 10;
    }
    out.extend(number.is_sign_negative().then_some(b'-'));
    out[start..].reverse();
    Some(())
}

fn take<'t>(text: &mut &'t [u8], wanted: impl Fn(&u8) -> bool) -> &'t [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| wanted(byte)).count());
    *text = rest;
    taken
}

fn decimal(text: &mut &[u8]) -> Option<i32> {
    take(text, u8::is_ascii_digit)
        .iter()
        .try_fold(0i32, |sum, digit| sum.checked_mul(10)?.checked_add(i32::from(digit - b'0')))
}

fn widen(bytes: &[u8]) -> Option<u64> {
    let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
    (1..=8).contains(&bytes.len()).then_some(bits)
}
