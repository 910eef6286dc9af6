//! Finds what an LLVM module was compiled for, without LLVM.
//!
//! AMD's compiled objects record no target, but their bitcode does: the module has a triple, and each
//! function has a processor and features among its attributes.

use memchr::memmem;

use crate::bitstream::{Entry, Reader};

const MAGIC: &[u8] = b"BC\xc0\xde";
const WRAPPER_MAGIC: &[u8] = b"\xde\xc0\x17\x0b";

const MODULE_BLOCK: u64 = 8;
const ATTRIBUTE_GROUP_BLOCK: u64 = 10;
const TRIPLE_RECORD: u64 = 2;

/// Far more than comes before the triple in a real module. Abbreviations can make operands for free.
const MAX_OPERANDS: usize = 1 << 24;

/// What a module says of its target. A fact that it lacks, or that cannot be read, is left empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Facts {
    pub(super) triple: String,
    pub(super) processor: Option<String>,
    pub(super) wave64: Option<bool>,
}

pub(super) fn detect(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

impl Facts {
    /// Reads bitcode or text.
    pub(super) fn read(module: &[u8]) -> Self {
        let mut facts = Self::default();
        if detect(module) {
            let stream = &module[memmem::find(module, MAGIC).unwrap_or(0)..];
            let mut budget = MAX_OPERANDS;
            Reader::file(stream).and_then(|file| facts.take_block(stream, file, None, &mut budget));
        } else {
            facts.triple = between(module, b"target triple = \"", b'"').unwrap_or_default();
            facts.take_attributes(|key| between(module, format!("\"{key}\"=\"").as_bytes(), b'"'));
        }
        facts
    }

    /// Reads a block to its end. Gives none when there is no more to learn.
    fn take_block(
        &mut self,
        stream: &[u8],
        mut reader: Reader,
        id: Option<u64>,
        budget: &mut usize,
    ) -> Option<()> {
        loop {
            let entry = reader.next()?;
            *budget = budget.checked_sub(reader.operands.len() + 1)?;
            let text = || reader.operands.iter().map(|&operand| operand as u8).collect::<Vec<_>>();
            match (id, entry) {
                (_, Entry::End) => return Some(()),
                (_, Entry::Block(block))
                    if matches!(
                        (id, block.id),
                        (None, MODULE_BLOCK) | (Some(MODULE_BLOCK), ATTRIBUTE_GROUP_BLOCK)
                    ) =>
                {
                    self.take_block(
                        stream,
                        Reader::block(stream, &block, &[]),
                        Some(block.id),
                        budget,
                    )?;
                }
                (Some(ATTRIBUTE_GROUP_BLOCK), Entry::Record(_)) => {
                    let group = text();
                    self.take_attributes(|key| between(&group, format!("{key}\0").as_bytes(), 0));
                }
                (Some(MODULE_BLOCK), Entry::Record(TRIPLE_RECORD)) => {
                    // LLVM writes the attributes before the triple.
                    self.triple = String::from_utf8_lossy(&text()).into_owned();
                    return None;
                }
                _ => {}
            }
        }
    }

    fn take_attributes(&mut self, value_of: impl Fn(&str) -> Option<String>) {
        self.processor = self.processor.take().or_else(|| value_of("target-cpu"));
        self.wave64 = self.wave64.or_else(|| {
            let features = value_of("target-features")?;
            features
                .split(',')
                .find_map(|feature| Some(feature.strip_prefix("+wavefrontsize")? == "64"))
        });
    }
}

fn between(bytes: &[u8], before: &[u8], after: u8) -> Option<String> {
    let rest = &bytes[memmem::find(bytes, before)? + before.len()..];
    Some(String::from_utf8_lossy(&rest[..memchr::memchr(after, rest)?]).into_owned())
}
