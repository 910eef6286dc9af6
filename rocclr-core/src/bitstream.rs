//! LLVM's bitstream container: blocks of records, which abbreviations may compress.

use std::ops::Range;

const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const PLAIN_RECORD: u64 = 3;

/// The width of an entry's tag outside every block.
const TOP_WIDTH: u32 = 2;

/// Literal fields give a record operands that take no room in the file. LLVM uses about a dozen.
const MAX_FIELDS: u64 = 64;

#[derive(Clone, Copy)]
pub enum Field {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Array,
    Char6,
    Blob,
}

pub type Abbreviation = Vec<Field>;

/// Where a block's content lies.
#[derive(Clone)]
pub struct Block {
    pub id: u64,
    pub tag_width: u32,
    pub bytes: Range<usize>,
}

pub enum Entry {
    /// A record's code. Its operands are in [`Reader::operands`].
    Record(u64),
    Block(Block),
    Abbreviation,
    End,
}

/// Reads the entries of one block, stepping over the blocks inside it.
pub struct Reader<'a> {
    bytes: &'a [u8],
    bit: usize,
    end_bit: usize,
    tag_width: u32,
    inherited: &'a [Abbreviation],
    pub defined: Vec<Abbreviation>,
    pub operands: Vec<u64>,
    pub blob: Range<usize>,
}

impl<'a> Reader<'a> {
    pub fn file(bytes: &'a [u8]) -> Option<Self> {
        let whole = Block { id: 0, tag_width: TOP_WIDTH, bytes: 4..bytes.len() };
        bytes.starts_with(b"BC\xC0\xDE").then(|| Self::block(bytes, &whole, &[]))
    }

    pub fn block(bytes: &'a [u8], block: &Block, inherited: &'a [Abbreviation]) -> Self {
        Self {
            bytes,
            bit: block.bytes.start * 8,
            end_bit: block.bytes.end * 8,
            tag_width: block.tag_width,
            inherited,
            defined: Vec::new(),
            operands: Vec::new(),
            blob: 0..0,
        }
    }

    #[expect(clippy::should_implement_trait, reason = "none means damage, not the end")]
    pub fn next(&mut self) -> Option<Entry> {
        if self.bit == self.end_bit {
            return Some(Entry::End);
        }
        self.operands.clear();
        Some(match self.fixed(self.tag_width)? {
            END_BLOCK => Entry::End,
            ENTER_BLOCK => {
                let (id, tag_width) = (self.variable(8)?, self.variable(4)?.min(32) as u32);
                self.align();
                let words = self.fixed(32)?;
                Entry::Block(Block { id, tag_width, bytes: self.skip(words * 4)? })
            }
            DEFINE_ABBREVIATION => {
                let count = self.variable(5).filter(|&count| count <= MAX_FIELDS)?;
                let fields = (0..count).map(|_| self.field()).collect::<Option<_>>()?;
                self.defined.push(fields);
                Entry::Abbreviation
            }
            PLAIN_RECORD => {
                let code = self.variable(6)?;
                for _ in 0..self.variable(6)? {
                    let operand = self.variable(6)?;
                    self.operands.push(operand);
                }
                Entry::Record(code)
            }
            tag => {
                let defined = std::mem::take(&mut self.defined);
                let mut known = self.inherited.iter().chain(&defined);
                let code = self.abbreviated(known.nth(tag as usize - 4)?)?;
                self.defined = defined;
                Entry::Record(code)
            }
        })
    }

    fn field(&mut self) -> Option<Field> {
        if self.fixed(1)? == 1 {
            return Some(Field::Literal(self.variable(8)?));
        }
        Some(match self.fixed(3)? {
            encoding @ (1 | 2) => match (encoding, self.variable(5)?) {
                (_, 0) => Field::Literal(0),
                (1, width @ ..=32) => Field::Fixed(width as u32),
                (2, width @ 2..=32) => Field::Variable(width as u32),
                _ => return None,
            },
            3 => Field::Array,
            4 => Field::Char6,
            5 => Field::Blob,
            _ => return None,
        })
    }

    fn abbreviated(&mut self, fields: &[Field]) -> Option<u64> {
        let mut fields = fields.iter().copied();
        let code = self.scalar(fields.next()?)?;
        while let Some(field) = fields.next() {
            let (count, element) = match field {
                // As in LLVM, elements must take room, so that the file's size bounds their number.
                Field::Array => (
                    self.variable(6)?,
                    fields.next().filter(|element| !matches!(element, Field::Literal(_)))?,
                ),
                Field::Blob => {
                    let size = self.variable(6)?;
                    self.align();
                    self.blob = self.skip(size)?;
                    continue;
                }
                scalar => (1, scalar),
            };
            for _ in 0..count {
                let operand = self.scalar(element)?;
                self.operands.push(operand);
            }
        }
        Some(code)
    }

    fn scalar(&mut self, field: Field) -> Option<u64> {
        const CHARACTERS: &[u8; 64] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        match field {
            Field::Literal(value) => Some(value),
            Field::Fixed(width) => self.fixed(width),
            Field::Variable(width) => self.variable(width),
            Field::Char6 => Some(CHARACTERS[self.fixed(6)? as usize].into()),
            Field::Array | Field::Blob => None,
        }
    }

    #[inline]
    fn fixed(&mut self, width: u32) -> Option<u64> {
        if self.bit + width as usize > self.end_bit {
            return None;
        }
        let rest = &self.bytes[self.bit / 8..];
        let word = match rest.first_chunk() {
            Some(&word) => u64::from_le_bytes(word),
            None => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        };
        let value = (word >> (self.bit % 8)) & ((1 << width) - 1);
        self.bit += width as usize;
        Some(value)
    }

    #[inline]
    fn variable(&mut self, width: u32) -> Option<u64> {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        loop {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)).checked_shl(shift)?;
            if chunk & more == 0 {
                return Some(value);
            }
            shift += width - 1;
        }
    }

    fn align(&mut self) {
        self.bit = self.bit.next_multiple_of(32).min(self.end_bit);
    }

    fn skip(&mut self, size: u64) -> Option<Range<usize>> {
        let start = self.bit / 8;
        let end =
            start.checked_add(size.try_into().ok()?).filter(|&end| end <= self.end_bit / 8)?;
        self.bit = end * 8;
        self.align();
        Some(start..end)
    }

    /// The position of the next entry, for [`Self::seek`].
    pub fn position(&self) -> usize {
        self.bit
    }

    pub fn seek(&mut self, position: usize) {
        self.bit = position;
    }
}

/// Writes a bitstream whose own records are unabbreviated.
pub struct Writer {
    bytes: Vec<u8>,
    pending: u64,
    pending_bits: u32,
    tag_width: u32,
}

impl Writer {
    pub fn file() -> Self {
        Self { bytes: b"BC\xC0\xDE".to_vec(), pending: 0, pending_bits: 0, tag_width: TOP_WIDTH }
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    pub fn record(&mut self, code: u64, operands: &[u64]) {
        self.fixed(PLAIN_RECORD, self.tag_width);
        self.variable(code, 6);
        self.variable(operands.len() as u64, 6);
        for &operand in operands {
            self.variable(operand, 6);
        }
    }

    /// Writes the first record of a block as one blob, which only an abbreviation can express.
    pub fn blob(&mut self, code: u64, blob: &[u8]) {
        self.fixed(DEFINE_ABBREVIATION, self.tag_width);
        self.variable(2, 5);
        self.fixed(1, 1);
        self.variable(code, 8);
        self.fixed(5 << 1, 4);
        self.fixed(4, self.tag_width);
        self.variable(blob.len() as u64, 6);
        self.align();
        self.bytes.extend_from_slice(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    pub fn block<T>(&mut self, id: u64, content: impl FnOnce(&mut Self) -> T) -> T {
        const TAG_WIDTH: u32 = 4;
        self.block_header(id, TAG_WIDTH, 0);
        let start = self.bytes.len();
        let outer = std::mem::replace(&mut self.tag_width, TAG_WIDTH);
        let result = content(self);
        self.fixed(END_BLOCK, TAG_WIDTH);
        self.align();
        self.tag_width = outer;
        let words = (self.bytes.len() - start) as u32 / 4;
        self.bytes[start - 4..start].copy_from_slice(&words.to_le_bytes());
        result
    }

    pub fn copy_block(&mut self, from: &[u8], block: &Block) {
        self.block_header(block.id, block.tag_width, block.bytes.len() as u64 / 4);
        self.bytes.extend_from_slice(&from[block.bytes.clone()]);
    }

    fn block_header(&mut self, id: u64, tag_width: u32, words: u64) {
        self.fixed(ENTER_BLOCK, self.tag_width);
        self.variable(id, 8);
        self.variable(tag_width.into(), 4);
        self.align();
        self.fixed(words, 32);
    }

    fn fixed(&mut self, value: u64, width: u32) {
        self.pending |= value << self.pending_bits;
        self.pending_bits += width;
        if self.pending_bits >= 32 {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= 32;
            self.pending_bits -= 32;
        }
    }

    fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending_bits) % 32);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a record whose abbreviation has a literal code and then `fields`.
    fn operands(fields: &[Field], content: u64) -> Option<Vec<u64>> {
        let mut writer = Writer::file();
        writer.block(8, |out| {
            out.fixed(DEFINE_ABBREVIATION, out.tag_width);
            out.variable(1 + fields.len() as u64, 5);
            for field in [Field::Literal(1)].iter().chain(fields) {
                match *field {
                    Field::Literal(value) => out.fixed(value << 1 | 1, 9),
                    Field::Array => out.fixed(3 << 1, 4),
                    _ => out.fixed(4 << 1, 4),
                }
            }
            out.fixed(4, out.tag_width);
            out.fixed(content, 32);
        });
        let bytes = writer.finish();
        let Entry::Block(block) = Reader::file(&bytes)?.next()? else { return None };
        let mut reader = Reader::block(&bytes, &block, &[]);
        reader.next().and_then(|_| reader.next())?;
        Some(reader.operands)
    }

    #[test]
    fn a_few_bits_cannot_stand_for_many_operands() {
        assert_eq!(operands(&[Field::Array, Field::Char6], 2), Some(vec![b'a'.into(); 2]));
        assert_eq!(operands(&[Field::Array, Field::Literal(7)], 2), None);
        assert_eq!(operands(&[Field::Literal(7); 63], 0), Some(vec![7; 63]));
        assert_eq!(operands(&[Field::Literal(7); 64], 0), None);
    }
}
