//! The few facts that the compiler needs from shared libraries and from its own outputs.

use std::fs::File;
use std::path::Path;

use object::elf::DT_NEEDED;
use object::read::elf::{Dyn, ElfFile64, FileHeader};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, ReadCache,
    RelocationTarget, SymbolKind,
};

pub(crate) type Elf<'a> = ElfFile64<'a, Endianness>;

/// The names of the libraries that a shared library is linked to. Reads only a few pages.
pub(crate) fn needed_libraries(path: &Path) -> Vec<String> {
    let read = || {
        let file = &ReadCache::new(File::open(path).ok()?);
        let header = object::elf::FileHeader64::<Endianness>::parse(file).ok()?;
        let endian = header.endian().ok()?;
        let sections = header.sections(endian, file).ok()?;
        let (entries, link) = sections.dynamic(endian, file).ok()??;
        let strings = sections.strings(endian, file, link).ok()?;
        let needed = entries.iter().filter(|entry| entry.tag32(endian) == Some(DT_NEEDED));
        let names = needed.filter_map(|entry| strings.get(entry.val32(endian)?).ok());
        Some(names.map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    };
    read().unwrap_or_default()
}

/// The bytes from an exported symbol to the end of its section.
pub(crate) fn exported_data<'a>(library: &'a [u8], name: &str) -> Option<&'a [u8]> {
    let file = Elf::parse(library).ok()?;
    let symbol = file.dynamic_symbols().find(|symbol| symbol.name() == Ok(name))?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    section.data().ok()?.get(symbol.address().checked_sub(section.address())? as usize..)
}

/// The symbol that the last element of an array of pointers points to in a code object. The
/// array's name passes `wanted`.
pub(crate) fn last_pointee<'a>(file: &Elf<'a>, wanted: impl Fn(&[u8]) -> bool) -> Option<&'a [u8]> {
    let array = file.symbols().find(|symbol| symbol.name_bytes().is_ok_and(&wanted))?;
    let element = (array.address() + array.size()).checked_sub(8)?;
    let mut of_section = file.section_by_index(array.section_index()?).ok()?.relocations();
    let is_element = |&(place, _): &(u64, _)| place == element;
    let ((_, relocation), table) = match of_section.find(is_element) {
        Some(found) => (found, file.symbol_table()?),
        None => (file.dynamic_relocations()?.find(is_element)?, file.dynamic_symbol_table()?),
    };
    let base = match relocation.target() {
        RelocationTarget::Symbol(index) => Some(table.symbol_by_index(index).ok()?),
        _ => None,
    };
    // A pointer to something local is stored as an offset in its section or in the whole file.
    let symbol = base.filter(|base| base.kind() != SymbolKind::Section).or_else(|| {
        file.symbols().find(|symbol| {
            matches!(symbol.kind(), SymbolKind::Text | SymbolKind::Data)
                && symbol.address() == relocation.addend() as u64
                && base.is_none_or(|base| base.section_index() == symbol.section_index())
        })
    });
    symbol?.name_bytes().ok()
}
