//! Writes the value of one conversion.

use super::float;
use super::format::{Arguments, until_nul};

/// The flags, in the order of their bits.
pub(super) const FLAGS: [u8; 5] = *b"-0+ #";
pub(super) const LEFT_ALIGNED: u8 = 1;
const ZERO_PADDED: u8 = 2;
const PLUS: u8 = 4;
const SPACE: u8 = 8;
const ALTERNATE: u8 = 16;

/// A conversion whose width and precision are known.
#[derive(Clone, Copy, Debug)]
pub(super) struct Field {
    pub(super) flags: u8,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
    pub(super) lanes: usize,
    /// The bytes of each number that count, from the length modifier.
    pub(super) length: usize,
    pub(super) letter: u8,
}

impl Field {
    #[inline(always)]
    pub(super) fn render<'a>(
        &self,
        arguments: &mut impl Arguments<'a>,
        out: &mut Vec<u8>,
    ) -> Option<()> {
        match self.letter {
            b'%' => out.push(b'%'),
            b'c' => self.pad(arguments.number()?.get(..1)?, out),
            b's' => {
                let text = until_nul(arguments.string()?);
                self.pad(&text[..text.len().min(self.precision.unwrap_or(usize::MAX))], out);
            }
            b'p' => match arguments.number()? {
                // A shorter pointer is local or private, where zero is an address like any other.
                [0, 0, 0, 0, 0, 0, 0, 0] => self.pad(b"(nil)", out),
                address => self.pad(format!("{:#x}", widen(address)?).as_bytes(), out),
            },
            _ => {
                let bytes = arguments.number()?;
                let size = self.lane_size(bytes.len())?;
                for lane in 0..self.lanes {
                    out.extend((lane > 0).then_some(b','));
                    self.render_number(&bytes[lane * size..][..size], out)?;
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

    #[inline(always)]
    fn render_number(&self, bytes: &[u8], out: &mut Vec<u8>) -> Option<()> {
        let bits = widen(bytes)?;
        let unused = 64 - 8 * self.length.min(bytes.len());
        match (self.letter, bytes.len()) {
            (b'd' | b'i', _) => {
                let number = (bits << unused) as i64 >> unused;
                self.render_integer(self.sign(number < 0), number.unsigned_abs(), out);
            }
            (b'o' | b'u' | b'x' | b'X', _) => {
                self.render_integer(b"", bits << unused >> unused, out)
            }
            (_, size) => {
                let number = match size {
                    2 => half::f16::from_bits(bits as u16).into(),
                    4 => f32::from_bits(bits as u32).into(),
                    8 => f64::from_bits(bits),
                    _ => return None,
                };
                self.render_float(number, out);
            }
        }
        Some(())
    }

    fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    fn sign(&self, is_negative: bool) -> &'static [u8] {
        match is_negative {
            true => b"-",
            false if self.has(PLUS) => b"+",
            false if self.has(SPACE) => b" ",
            false => b"",
        }
    }

    #[inline(always)]
    fn render_integer(&self, sign: &[u8], number: u64, out: &mut Vec<u8>) {
        let (start, is_hex) = (out.len(), matches!(self.letter, b'x' | b'X'));
        append(sign, out);
        if is_hex && self.has(ALTERNATE) && number != 0 {
            out.extend([b'0', self.letter]);
        }
        let first = out.len();
        match self.letter {
            _ if number == 0 => {}
            b'o' => in_bits(number, 3, b"01234567", out),
            b'x' => in_bits(number, 4, b"0123456789abcdef", out),
            b'X' => in_bits(number, 4, b"0123456789ABCDEF", out),
            _ => append(itoa::Buffer::new().format(number).as_bytes(), out),
        }
        let marked =
            if self.letter == b'o' && self.has(ALTERNATE) { out.len() - first + 1 } else { 0 };
        fill(first + self.precision.unwrap_or(1).max(marked), first, b'0', out);
        self.pad_from(start, self.precision.is_none().then_some(first), out);
    }

    #[inline(always)]
    fn render_float(&self, number: f64, out: &mut Vec<u8>) {
        let (start, letter) = (out.len(), self.letter.to_ascii_lowercase());
        append(self.sign(number.is_sign_negative()), out);
        if letter == b'a' && number.is_finite() {
            out.extend(b"0x");
        }
        let (first, size, places) = (out.len(), number.abs(), self.precision.unwrap_or(6));
        let keeps_all = self.has(ALTERNATE);
        match letter {
            _ if !size.is_finite() => out.extend(if size.is_nan() { b"nan" } else { b"inf" }),
            b'f' => float::fixed(size, places, out),
            b'e' => float::scientific(size, places, out),
            b'g' => float::general(size, places, keeps_all, out),
            _ => float::hexadecimal(size, self.precision, out),
        }
        if keeps_all && size.is_finite() && !out[first..].contains(&b'.') {
            let digits = out[first..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            out.insert(first + digits, b'.');
        }
        if letter != self.letter {
            out[start..].make_ascii_uppercase();
        }
        self.pad_from(start, size.is_finite().then_some(first), out);
    }

    /// Text is padded as bytes, since a kernel's strings need not be UTF-8.
    fn pad(&self, text: &[u8], out: &mut Vec<u8>) {
        append(text, out);
        self.pad_from(out.len() - text.len(), None, out);
    }

    /// Brings what was written from `start` on to the field's width. `digits` is where zeros may go.
    #[inline(always)]
    fn pad_from(&self, start: usize, digits: Option<usize>, out: &mut Vec<u8>) {
        let end = start + self.width;
        match digits {
            _ if end <= out.len() => {}
            _ if self.has(LEFT_ALIGNED) => fill(end, out.len(), b' ', out),
            Some(digits) if self.has(ZERO_PADDED) => fill(end, digits, b'0', out),
            _ => fill(end, start, b' ', out),
        }
    }
}

/// Inserts `byte` at `place` until the text is `length` long.
#[inline]
fn fill(length: usize, place: usize, byte: u8, out: &mut Vec<u8>) {
    let end = out.len();
    if length > end {
        out.resize(length, byte);
        out.copy_within(place..end, place + length - end);
        out[place..place + length - end].fill(byte);
    }
}

/// Writes a number that is not zero in the base whose digits stand for so many bits.
fn in_bits(number: u64, bits: u32, digits: &[u8], out: &mut Vec<u8>) {
    let digit = |place| digits[(number >> (place * bits)) as usize & ((1 << bits) - 1)];
    out.extend((0..=number.ilog2() / bits).rev().map(digit));
}

/// Most pieces of a line are so short that a call of `memcpy` would be most of their cost.
#[inline]
pub(super) fn append(text: &[u8], out: &mut Vec<u8>) {
    match *text {
        [] => {}
        [byte] => out.push(byte),
        _ => out.extend_from_slice(text),
    }
}

fn widen(bytes: &[u8]) -> Option<u64> {
    match *bytes {
        [a, b, c, d] => Some(u32::from_le_bytes([a, b, c, d]).into()),
        [] | [_, _, _, _, _, _, _, _, _, ..] => None,
        _ => Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))),
    }
}
