//! A MessagePack cursor that borrows its strings, and skips values without recursion.

use std::borrow::Cow;

use super::{expected, quoted, unknown};
use crate::{Error, Result};

#[derive(Clone, Copy)]
pub(super) struct Reader<'a>(pub(super) &'a [u8]);

#[cold]
fn cut_short() -> Error {
    Error::Metadata("the note ends too soon".into())
}

impl<'a> Reader<'a> {
    #[inline]
    fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or_else(cut_short)
    }

    #[inline]
    fn marker(&mut self) -> Result<u8> {
        self.0.split_off_first().copied().ok_or_else(cut_short)
    }

    /// A big-endian number of `1 << log_width` bytes.
    #[inline]
    fn big_endian(&mut self, log_width: u8) -> Result<u64> {
        Ok(self.take(1 << log_width)?.iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    }

    fn length(&mut self, log_width: u8) -> Result<usize> {
        Ok(self.big_endian(log_width)? as usize)
    }

    #[inline]
    pub(super) fn number(&mut self) -> Result<u32> {
        let number = match self.marker()? {
            marker @ 0..=0x7f => return Ok(marker.into()),
            marker @ 0xcc..=0xcf => self.big_endian(marker - 0xcc)?,
            marker @ 0xd0..=0xd3 if self.0.first() < Some(&0x80) => {
                self.big_endian(marker - 0xd0)?
            }
            _ => u64::MAX,
        };
        number.try_into().map_err(|_| expected("a whole number from 0 to 4294967295"))
    }

    /// LLVM writes some flags as booleans and some as numbers.
    pub(super) fn flag(&mut self) -> Result<bool> {
        match self.marker()? {
            0x00 | 0xc2 => Ok(false),
            0x01 | 0xc3 => Ok(true),
            _ => Err(expected("true or false")),
        }
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> Result<&'a [u8]> {
        let length = match self.marker()? {
            marker @ 0xa0..=0xbf => usize::from(marker - 0xa0),
            marker @ 0xd9..=0xdb => self.length(marker - 0xd9)?,
            _ => return Err(expected("a string")),
        };
        self.take(length)
    }

    pub(super) fn text(&mut self) -> Result<Cow<'a, str>> {
        str::from_utf8(self.bytes()?).map(Cow::Borrowed).map_err(|_| expected("UTF-8 text"))
    }

    /// A string out of a fixed set.
    #[inline]
    pub(super) fn word<T>(&mut self, from_name: impl FnOnce(&[u8]) -> Option<T>) -> Result<T> {
        let name = self.bytes()?;
        from_name(name).ok_or_else(|| unknown(name))
    }

    pub(super) fn list_length(&mut self) -> Result<usize> {
        match self.marker()? {
            marker @ 0x90..=0x9f => Ok(usize::from(marker - 0x90)),
            marker @ 0xdc..=0xdd => self.length(marker - 0xdb),
            _ => Err(expected("a list")),
        }
    }

    #[inline]
    pub(super) fn map_length(&mut self) -> Result<usize> {
        match self.marker()? {
            marker @ 0x80..=0x8f => Ok(usize::from(marker - 0x80)),
            marker @ 0xde..=0xdf => self.length(marker - 0xdd),
            _ => Err(expected("a map")),
        }
    }

    pub(super) fn numbers<const N: usize>(&mut self) -> Result<[u32; N]> {
        if self.list_length()? != N {
            return Err(expected(&format!("a list of {N} numbers")));
        }
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = self.number()?;
        }
        Ok(numbers)
    }

    /// Reads a list, giving `item` each index.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self, usize) -> Result<T>,
    ) -> Result<Vec<T>> {
        let length = self.list_length()?;
        // The length is not checked yet, so it cannot be trusted with more than this.
        let mut items = Vec::with_capacity(length.min(64));
        for index in 0..length {
            items.push(item(self, index)?);
        }
        Ok(items)
    }

    /// Reads a map. `value` must read or skip the value of each key.
    #[inline]
    pub(super) fn map(
        &mut self,
        mut value: impl FnMut(&mut Self, &'a [u8]) -> Result<()>,
    ) -> Result<()> {
        for _ in 0..self.map_length()? {
            let key = self.bytes()?;
            value(self, key).map_err(|error| error.within(quoted(key)))?;
        }
        Ok(())
    }

    /// Finds the value of one key in the map at the cursor.
    pub(super) fn value_of(mut self, key: &[u8]) -> Result<Option<Self>> {
        for _ in 0..self.map_length()? {
            if self.bytes()? == key {
                return Ok(Some(self));
            }
            self.skip()?;
        }
        Ok(None)
    }

    pub(super) fn skip(&mut self) -> Result<()> {
        let mut pending = 1usize;
        while pending > 0 {
            let marker = self.marker()?;
            let (bytes, values) = match marker {
                0x00..=0x7f | 0xe0..=0xff | 0xc0 | 0xc2 | 0xc3 => (0, 0),
                0x80..=0x8f => (0, 2 * usize::from(marker - 0x80)),
                0x90..=0x9f => (0, usize::from(marker - 0x90)),
                0xa0..=0xbf => (usize::from(marker - 0xa0), 0),
                0xc1 => return Err(expected("a MessagePack value")),
                0xc4..=0xc6 => (self.length(marker - 0xc4)?, 0),
                0xc7..=0xc9 => (self.length(marker - 0xc7)?.saturating_add(1), 0),
                0xca..=0xcb => (4 << (marker - 0xca), 0),
                0xcc..=0xd3 => (1 << (marker & 3), 0),
                0xd4..=0xd8 => (1 + (1 << (marker - 0xd4)), 0),
                0xd9..=0xdb => (self.length(marker - 0xd9)?, 0),
                0xdc..=0xdd => (0, self.length(marker - 0xdb)?),
                0xde..=0xdf => (0, self.length(marker - 0xdd)?.saturating_mul(2)),
            };
            self.take(bytes)?;
            pending = (pending - 1).saturating_add(values);
        }
        Ok(())
    }
}
