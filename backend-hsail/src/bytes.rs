//! The one checked reader of little-endian fields.

use crate::error::{Error, Result, malformed};

/// Bytes that know what they are, for the message when a field lies outside them.
#[derive(Clone, Copy)]
pub(crate) struct Bytes<'a> {
    pub(crate) all: &'a [u8],
    pub(crate) what: &'static str,
}

impl<'a> Bytes<'a> {
    #[inline]
    pub(crate) fn slice(self, at: u64, length: u64) -> Result<&'a [u8]> {
        let range =
            || Some(usize::try_from(at).ok()?..usize::try_from(at.checked_add(length)?).ok()?);
        range().and_then(|range| self.all.get(range)).ok_or_else(|| self.lacks(at, length))
    }

    #[cold]
    fn lacks(self, at: u64, length: u64) -> Error {
        malformed(format!("{length} bytes at {at} lie outside {} of {}", self.what, self.all.len()))
    }

    #[inline]
    pub(crate) fn part(self, at: u64, length: u64, what: &'static str) -> Result<Self> {
        Ok(Self { all: self.slice(at, length)?, what })
    }

    #[inline]
    pub(crate) fn u8(self, at: u64) -> Result<u8> {
        Ok(self.slice(at, 1)?[0])
    }

    #[inline]
    pub(crate) fn u16(self, at: u64) -> Result<u16> {
        Ok(little_endian(self.slice(at, 2)?) as u16)
    }

    #[inline]
    pub(crate) fn u32(self, at: u64) -> Result<u32> {
        Ok(little_endian(self.slice(at, 4)?) as u32)
    }

    #[inline]
    pub(crate) fn u64(self, at: u64) -> Result<u64> {
        Ok(little_endian(self.slice(at, 8)?) as u64)
    }
}

/// The number in the first sixteen bytes.
#[inline]
pub(crate) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().take(16).rev().fold(0, |number, &byte| number << 8 | u128::from(byte))
}

/// The offsets that a list holds.
pub(crate) fn words(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word))
}
