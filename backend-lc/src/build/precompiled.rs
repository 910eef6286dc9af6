//! Makes clang's precompiled headers cheaper to open.
//!
//! Clang reads a precompiled header lazily, apart from two lists: the functions that might have
//! postponed errors, and the static ones that might be unused. Reading those brings in half of
//! HIP's header, which is half of a small build's time, and neither can lead to a message: postponed
//! errors are not stored, and the header turns warnings off.

use rocclr_core::bitstream::{Block, Entry, Reader};

const AST_BLOCK: u64 = 8;
const UNUSED_STATIC_DECLARATIONS: u64 = 22;
const DECLARATIONS_WITH_POSTPONED_ERRORS: u64 = 64;

/// Gives the two lists the record code 0, which clang skips. Nothing moves, so offsets stay right.
/// A file of another layout is left as it is.
pub(super) fn drop_eager_lists(header: &mut [u8]) {
    for bit in code_bits(header).unwrap_or_default() {
        header[bit / 8] &= !(1 << (bit % 8));
    }
}

fn code_bits(header: &[u8]) -> Option<Vec<usize>> {
    let whole = Block { id: 0, tag_width: 2, bytes: 4..header.len() };
    let mut file = header.starts_with(b"CPCH").then(|| Reader::block(header, &whole, &[]))?;
    let ast = loop {
        match file.next()? {
            Entry::Block(block) if block.id == AST_BLOCK => break block,
            Entry::End => return None,
            _ => {}
        }
    };
    let mut reader = Reader::block(header, &ast, &[]);
    let mut bits = Vec::new();
    loop {
        let tag = reader.position();
        let chunks = match reader.next()? {
            Entry::End => return Some(bits),
            Entry::Record(UNUSED_STATIC_DECLARATIONS) => 1,
            Entry::Record(DECLARATIONS_WITH_POSTPONED_ERRORS) => 2,
            _ => continue,
        };
        // Only a record with no abbreviation, tag 3, spells out its code: in chunks of five bits
        // and a sixth that says whether more follow.
        let code = tag + ast.tag_width as usize;
        let is_set = |bit: usize| header[bit / 8] >> (bit % 8) & 1 == 1;
        if (tag..code).all(|bit| is_set(bit) == (bit < tag + 2)) {
            bits.extend((0..chunks).flat_map(|chunk| code + 6 * chunk..code + 6 * chunk + 5));
        }
    }
}
