//! The table that turns a `printf` record back into a format.

use super::quoted;
use crate::{Error, Result};

/// One `printf` call in a program.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PrintfFormat {
    /// The number that starts its records. Buffered HIP `printf` has 0 here, and starts the
    /// format with a hexadecimal hash and a comma.
    pub id: u32,
    /// The bytes that each argument takes in a record.
    pub argument_sizes: Vec<u32>,
    /// The format, with escapes undone. C strings need not be UTF-8.
    pub format: Vec<u8>,
}

impl PrintfFormat {
    /// Reads an entry of the form `ID:COUNT:SIZE:...:FORMAT`.
    pub fn parse(entry: &[u8]) -> Result<Self> {
        let mut rest = entry;
        let mut number = || -> Option<u32> {
            let (digits, after) = rest.split_at(rest.iter().position(|&byte| byte == b':')?);
            str::from_utf8(digits).ok()?.parse().ok().inspect(|_| rest = &after[1..])
        };
        let mut numbers = || {
            let id = number()?;
            // LLVM counts arguments that the format has no use for, but gives them no size or room.
            Some((id, (0..number()?).map_while(|_| number()).collect()))
        };
        let (id, argument_sizes) = numbers()
            .ok_or_else(|| Error::Metadata(format!("{} is no printf entry", quoted(entry))))?;
        Ok(Self { id, argument_sizes, format: unescape(rest) })
    }
}

/// LLVM leaves a real backslash as it is, so one before `n` reads as a new line.
fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::with_capacity(text.len());
    loop {
        let (byte, rest) = match text {
            [] => return plain,
            [b'\\', b'a', rest @ ..] => (0x07, rest),
            [b'\\', b'b', rest @ ..] => (0x08, rest),
            [b'\\', b'f', rest @ ..] => (0x0c, rest),
            [b'\\', b'n', rest @ ..] => (b'\n', rest),
            [b'\\', b'r', rest @ ..] => (b'\r', rest),
            [b'\\', b'v', rest @ ..] => (0x0b, rest),
            [b'\\', b'7', b'2', rest @ ..] => (b':', rest),
            [byte, rest @ ..] => (*byte, rest),
        };
        plain.push(byte);
        text = rest;
    }
}
