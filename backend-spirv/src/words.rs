//! A module as a list of instructions.

use spirv::Op;

use crate::error::{Error, Result, invalid, refused};

pub(crate) type Id = u32;

pub(crate) const HEADER_WORDS: usize = 5;
const NEWEST_VERSION: u32 = 0x0001_0600;

/// Reads words of either byte order.
pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = bytes.as_chunks();
    let big_endian = words.first() == Some(&spirv::MAGIC_NUMBER.to_be_bytes());
    let read = if big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = words.iter().copied().map(read).collect();
    match words[..] {
        [spirv::MAGIC_NUMBER, version, _, _, _, ..] if rest.is_empty() => match version {
            ..=NEWEST_VERSION => Ok(words),
            _ => Err(refused!("SPIR-V {}.{}", version >> 16, version >> 8 & 0xff)),
        },
        _ => Err(invalid!("it is not a header and a whole number of words")),
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Instruction<'a> {
    pub(crate) op: Op,
    pub(crate) operands: &'a [u32],
}

pub(crate) fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    let (mut rest, mut all) = (&words[HEADER_WORDS..], Vec::new());
    while let Some(first) = rest.first() {
        let (length, number) = ((first >> 16) as usize, first & 0xffff);
        let operands = rest.get(1..length).ok_or_else(|| {
            invalid!("the instruction at word {} has a wrong length", words.len() - rest.len())
        })?;
        all.push(Instruction { op: op(number)?, operands });
        rest = &rest[length..];
    }
    Ok(all)
}

pub(crate) fn op(number: u32) -> Result<Op> {
    Op::from_u32(number).ok_or_else(|| refused!("the instruction with number {number}"))
}

impl<'a> Instruction<'a> {
    pub(crate) fn word(self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| self.wrong())
    }

    /// The operands from `index` on.
    pub(crate) fn rest(self, index: usize) -> &'a [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    pub(crate) fn wrong(self) -> Error {
        invalid!("Op{:?} has wrong operands", self.op)
    }

    pub(crate) fn refusal(self) -> Error {
        refused!("the instruction Op{:?}", self.op)
    }
}

/// The string that starts at the first word, and the words after it.
pub(crate) fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    let rest = words.get(bytes.len() / 4 + 1..).unwrap_or_default();
    (String::from_utf8_lossy(&bytes).into(), rest)
}

/// The number in one word or two, low word first.
pub(crate) fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |number, &word| number << 32 | u64::from(word))
}
