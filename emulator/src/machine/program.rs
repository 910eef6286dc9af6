//! The blocks of steps that a code allocation has been turned into so far.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::step::{Constant, Step};
use super::wave::Mode;
use crate::isa::Isa;
use crate::lower;
use crate::memory::Region;

/// What the meaning of code depends on, besides its bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Variant {
    pub(crate) isa: Isa,
    pub(crate) wave64: bool,
    pub(crate) mode: Mode,
}

/// Steps that are entered at the top. Any may leave, and the last one does.
pub(crate) struct Block {
    pub(crate) steps: Box<[Step]>,
    /// The address of each step's instruction.
    pub(crate) addresses: Box<[u64]>,
}

struct Entry {
    variant: Variant,
    block: Block,
    other_variants: Link,
}

type Link = OnceLock<Box<Entry>>;
const DWORDS_IN_PAGE: usize = 256;

pub(crate) struct Program {
    /// A link for each dword of the allocation, in pages made on demand.
    pages: Box<[OnceLock<Box<[Link; DWORDS_IN_PAGE]>>]>,
    constants: Mutex<HashMap<u64, Constant>>,
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").finish_non_exhaustive()
    }
}

/// A code allocation with its blocks.
pub(crate) struct Code<'a> {
    pub(crate) region: &'a Arc<Region>,
    program: &'a Program,
}

impl<'a> Code<'a> {
    pub(crate) fn new(region: &'a Arc<Region>) -> Self {
        let program = region.program.get_or_init(|| {
            let pages = (region.size as usize).div_ceil(4 * DWORDS_IN_PAGE);
            Program {
                pages: (0..pages).map(|_| OnceLock::new()).collect(),
                constants: Mutex::default(),
            }
        });
        Self { region, program }
    }

    /// The block that starts at `pc`, if that is in this allocation.
    #[inline(always)]
    pub(crate) fn block(&self, pc: u64, variant: Variant) -> Option<&'a Block> {
        let offset = pc.wrapping_sub(self.region.start);
        if offset >= self.region.size {
            return None;
        }
        let dword = offset as usize / 4;
        let page = self.program.pages[dword / DWORDS_IN_PAGE]
            .get_or_init(|| Box::new([const { OnceLock::new() }; DWORDS_IN_PAGE]));
        let mut link = &page[dword % DWORDS_IN_PAGE];
        loop {
            let entry = link.get_or_init(|| self.translate(pc & !3, variant));
            if entry.variant == variant {
                return Some(&entry.block);
            }
            link = &entry.other_variants;
        }
    }

    #[cold]
    fn translate(&self, pc: u64, variant: Variant) -> Box<Entry> {
        let block = lower::block(self.region, pc, variant, &mut self.program.constants.lock());
        Box::new(Entry { variant, block, other_variants: OnceLock::new() })
    }
}
