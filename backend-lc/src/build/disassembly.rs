//! Lists a code object's instructions under its symbols.

use std::collections::BTreeMap;
use std::io::Write;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::comgr::{Session, Stop};
use crate::elf::Elf;

/// The type of a kernel's symbol in code object V2, where a header comes before the code.
const KERNEL_WITH_HEADER: u8 = 10;
const HEADER_BYTES: u64 = 256;

/// Instructions that only fill the space between functions.
const PADDING: [&[u8]; 2] = [b"s_code_end", b"s_nop 0"];

/// The room that an instruction gets before its comment.
const TEXT_COLUMNS: usize = 58;

pub(super) fn list(session: &mut Session, object: &[u8], only: &[String]) -> Result<Vec<u8>, Stop> {
    let file = Elf::parse(object)
        .map_err(|error| session.reject(format_args!("not a code object: {error}")))?;
    let (mut places, mut pieces) = (Vec::new(), Vec::new());
    for section in file.sections().filter(|section| section.kind() == SectionKind::Text) {
        let code = section.data().map_err(|error| session.reject(error))?;
        // Each place that has a name, and how much of it is not code.
        let mut labels = BTreeMap::from([(0, (section.name().unwrap_or_default(), 0))]);
        for symbol in file.dynamic_symbols().chain(file.symbols()) {
            let offset = symbol.address().wrapping_sub(section.address());
            if let Ok(name) = symbol.name()
                && !name.is_empty()
                && symbol.section_index() == Some(section.index())
                && offset < code.len() as u64
            {
                let has_header = symbol.elf_symbol().st_type() == KERNEL_WITH_HEADER;
                labels.insert(offset, (name, if has_header { HEADER_BYTES } else { 0 }));
            }
        }
        let ends = labels.keys().skip(1).copied().chain([code.len() as u64]);
        for ((offset, (name, header)), end) in labels.iter().zip(ends) {
            if !only.is_empty() && !only.iter().any(|wanted| wanted == name) {
                continue;
            }
            let start = (offset + header).min(end);
            places.push((*name, section.address().wrapping_add(start)));
            pieces.push(&code[start as usize..end as usize]);
        }
    }
    let decoded = session.disassemble(&pieces)?;
    let mut listing = Vec::new();
    for (((name, address), code), instructions) in places.into_iter().zip(pieces).zip(decoded) {
        let gap = if listing.is_empty() { "" } else { "\n" };
        _ = writeln!(listing, "{gap}{}:", name.escape_debug());
        list_code(address, code, &instructions, &mut listing);
    }
    Ok(listing)
}

fn list_code(mut address: u64, mut code: &[u8], instructions: &[u8], listing: &mut Vec<u8>) {
    let mut end_of_code = listing.len();
    for (&size, text) in instructions.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
        let bytes = code.split_off(..code.len().min(size.into())).unwrap_or_default();
        let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let (text, column) = (text.trim_ascii(), listing.len() + 1 + TEXT_COLUMNS);
        listing.push(b'\t');
        listing.extend_from_slice(text);
        if text.is_empty() {
            listing.extend_from_slice(b".long 0x");
            words.clone().for_each(|word| listing.extend(hex::<8>(word.into())));
        }
        listing.resize(column.max(listing.len()), b' ');
        listing.extend_from_slice(b" // ");
        listing.extend(hex::<12>(address));
        listing.push(b':');
        for word in words {
            listing.push(b' ');
            listing.extend(hex::<8>(word.into()));
        }
        listing.push(b'\n');
        if !PADDING.contains(&text) {
            end_of_code = listing.len();
        }
        address = address.wrapping_add(bytes.len() as u64);
    }
    listing.truncate(end_of_code);
}

/// The last digits of a number. `write!` would take longer than the decoding.
fn hex<const DIGITS: usize>(number: u64) -> [u8; DIGITS] {
    std::array::from_fn(|at| b"0123456789ABCDEF"[(number >> (4 * (DIGITS - 1 - at))) as usize & 15])
}
