//! OpenCL's number types: their names, and their values as text and as bytes.

use anyhow::{Context, bail};
use half::f16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Signed,
    Unsigned,
    Float,
}

/// A scalar or vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Element {
    pub class: Class,
    /// The bytes of one lane.
    pub width: usize,
    pub lanes: usize,
}

const SCALARS: [(&str, Class, usize); 11] = [
    ("char", Class::Signed, 1),
    ("uchar", Class::Unsigned, 1),
    ("short", Class::Signed, 2),
    ("ushort", Class::Unsigned, 2),
    ("int", Class::Signed, 4),
    ("uint", Class::Unsigned, 4),
    ("long", Class::Signed, 8),
    ("ulong", Class::Unsigned, 8),
    ("half", Class::Float, 2),
    ("float", Class::Float, 4),
    ("double", Class::Float, 8),
];

impl Element {
    pub(super) const BYTE: Self = Self { class: Class::Unsigned, width: 1, lanes: 1 };

    /// Reads a name such as `float4`.
    pub(super) fn named(name: &str) -> Option<Self> {
        let scalar = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let lanes = match &name[scalar.len()..] {
            "" => 1,
            digits => digits.parse().ok().filter(|lanes| [2, 3, 4, 8, 16].contains(lanes))?,
        };
        let &(_, class, width) = SCALARS.iter().find(|(known, ..)| *known == scalar)?;
        Some(Self { class, width, lanes })
    }

    /// The scalar of this class and width, if OpenCL has one.
    pub(super) fn scalar(class: Class, width: usize) -> Option<Self> {
        let known = SCALARS.iter().any(|&(_, c, w)| (c, w) == (class, width));
        known.then_some(Self { class, width, lanes: 1 })
    }

    pub(super) fn scalar_name(self) -> &'static str {
        let row = SCALARS.iter().find(|&&(_, c, w)| (c, w) == (self.class, self.width));
        row.map_or("", |(name, ..)| name)
    }

    /// Three lanes take the room of four.
    pub(super) fn size(self) -> usize {
        self.width * self.lanes.next_power_of_two()
    }

    /// The bits of one lane. A hexadecimal integer may be a signed type's bit pattern.
    pub(super) fn parse(self, text: &str) -> anyhow::Result<u64> {
        let invalid = || format!("{text:?} is not a {}", self.scalar_name());
        let text = text.trim();
        if self.class == Class::Float {
            return match self.width {
                2 => text.parse().map(|x| f16::from_f64(x).to_bits().into()),
                4 => text.parse().map(|x: f32| x.to_bits().into()),
                _ => text.parse().map(f64::to_bits),
            }
            .with_context(invalid);
        }
        let span = 1i128 << (8 * self.width);
        let (value, range) = match text.strip_prefix("0x") {
            Some(digits) => (i128::from_str_radix(digits, 16), 0..span),
            None if self.class == Class::Signed => (text.parse(), -span / 2..span / 2),
            None => (text.parse(), 0..span),
        };
        let value = value.with_context(invalid)?;
        if !range.contains(&value) {
            bail!("{text} does not fit a {}", self.scalar_name());
        }
        Ok(value as u64)
    }

    /// The bits of a whole number; integers wrap.
    pub(super) fn count(self, number: usize) -> u64 {
        match (self.class, self.width) {
            (Class::Float, 2) => f16::from_f64(number as f64).to_bits().into(),
            (Class::Float, 4) => (number as f32).to_bits().into(),
            (Class::Float, _) => (number as f64).to_bits(),
            _ => number as u64,
        }
    }

    /// Fills `bytes`, a whole number of elements, lane by lane.
    pub(super) fn store(self, bytes: &mut [u8], lanes: impl Iterator<Item = u64>) {
        let places = bytes.chunks_mut(self.size());
        let places = places.flat_map(|element| element.chunks_mut(self.width).take(self.lanes));
        for (place, bits) in places.zip(lanes) {
            place.copy_from_slice(&bits.to_le_bytes()[..self.width]);
        }
    }

    /// Each lane as the shortest text that reads back the same.
    pub(super) fn show(self, bytes: &[u8]) -> impl Iterator<Item = String> {
        let lanes = bytes.chunks_exact(self.size());
        let lanes = lanes.flat_map(move |element| element.chunks(self.width).take(self.lanes));
        lanes.map(move |lane| {
            let bits = lane.iter().rfold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
            let unused = 64 - 8 * self.width;
            match (self.class, self.width) {
                (Class::Unsigned, _) => bits.to_string(),
                (Class::Signed, _) => ((bits << unused) as i64 >> unused).to_string(),
                (Class::Float, 2) => format!("{:?}", f16::from_bits(bits as u16)),
                (Class::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
                (Class::Float, _) => format!("{:?}", f64::from_bits(bits)),
            }
        })
    }
}
