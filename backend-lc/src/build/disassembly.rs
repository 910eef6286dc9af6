//! Lists a code object's instructions under its symbols.

use std::collections::BTreeMap;
use std::fmt::Write;

use object::{Object, ObjectSection, ObjectSymbol, SectionKind};

use crate::comgr::{Session, Stop};
use crate::elf::Elf;
use crate::process::wire;

/// The type of a kernel's symbol in code object V2, where a header comes before the code.
const KERNEL_WITH_HEADER: u8 = 10;
const HEADER_BYTES: u64 = 256;

/// Instructions that only fill the space between functions.
const PADDING: [&str; 2] = ["s_code_end", "s_nop 0"];

pub(super) fn list(session: &mut Session, object: &[u8], only: &[String]) -> Result<Vec<u8>, Stop> {
    let file = Elf::parse(object)
        .map_err(|error| session.reject(format_args!("not a code object: {error}")))?;
    let mut listing = String::new();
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
            let _ = writeln!(listing, "\n{}:", name.escape_debug());
            let address = section.address().wrapping_add(start);
            list_code(session, address, &code[start as usize..end as usize], &mut listing)?;
        }
    }
    Ok(listing.trim_start().as_bytes().to_vec())
}

fn list_code(
    session: &mut Session,
    mut address: u64,
    mut code: &[u8],
    listing: &mut String,
) -> Result<(), Stop> {
    let mut end_of_code = listing.len();
    for [size, text] in session.disassemble(address, code)?.as_chunks().0 {
        let size = wire::decode(size).unwrap_or(usize::MAX).min(code.len());
        let words = code.split_off(..size).unwrap_or_default().as_chunks().0.iter();
        let words: Vec<_> =
            words.map(|&word| format!("{:08X}", u32::from_le_bytes(word))).collect();
        let words = words.join(" ");
        let text = match String::from_utf8_lossy(text).trim() {
            "" => format!(".long 0x{words}"),
            instruction => instruction.into(),
        };
        let _ = writeln!(listing, "\t{text:<58} // {address:012X}: {words}");
        if !PADDING.contains(&&text[..]) {
            end_of_code = listing.len();
        }
        address = address.wrapping_add(size as u64);
    }
    listing.truncate(end_of_code);
    Ok(())
}
