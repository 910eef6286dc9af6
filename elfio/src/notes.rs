//! Joins the metadata notes that linking leaves into one.

use crate::metadata::msgpack;
use crate::{CodeObject, Error, Result};

/// Three words, then the owner's name `AMDGPU` with its padding.
const HEADER_BYTES: usize = 20;
const SIZE_OFFSET: usize = 4;
/// The header of a note with no owner, which readers pass over.
const FILLER_BYTES: usize = 12;

/// Rewrites a code object of V3 or later, linked from parts of one program, so that one note lists
/// all its kernels. Everything else, such as the `printf` formats, is taken from the first part.
/// Nothing moves: a note with no owner fills the room that is left.
pub fn join_metadata_notes(code: &mut [u8]) -> Result<()> {
    let notes = CodeObject::parse(code)?.metadata_notes()?;
    let [first, .., last] = notes[..] else { return Ok(()) };
    let mut joined = msgpack::join(&notes)?;
    let start_of = |note: &[u8]| note.as_ptr().addr() - code.as_ptr().addr();
    let place = start_of(first)..(start_of(last) + last.len()).next_multiple_of(4);
    let room: usize = notes.iter().map(|note| HEADER_BYTES + note.len().next_multiple_of(4)).sum();
    if place.len() + HEADER_BYTES != room || place.end > code.len() {
        return Err(Error::invalid("the metadata notes are not next to each other"));
    }
    code[place.start - HEADER_BYTES + SIZE_OFFSET..][..4]
        .copy_from_slice(&(joined.len() as u32).to_le_bytes());
    joined.resize(joined.len().next_multiple_of(4), 0);
    let left = (place.len() - joined.len() - FILLER_BYTES) as u32;
    joined.extend([0, left].into_iter().flat_map(u32::to_le_bytes));
    joined.resize(place.len(), 0);
    code[place].copy_from_slice(&joined);
    Ok(())
}
