//! The ELF container in which ROCclr keeps compiled objects, libraries and older programs.

use std::collections::HashMap;

use object::read::elf::{FileHeader, SectionHeader, Sym};
use object::{LittleEndian as LE, elf};

use crate::{CodeObject, Error, Result, printable};

/// What ROCclr writes for every GPU that uses the Lightning compiler.
const LIGHTNING_MACHINE: u16 = 1022;

/// The null section, the two string tables and the symbol table come first.
const FIXED_SECTIONS: usize = 4;

/// What the ELF type of a container says that it holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClBinaryKind {
    /// `ET_NONE`: it does not say.
    None = 0,
    /// `ET_REL`: a compiled object, or SPIR or SPIR-V.
    Object = 1,
    /// `ET_EXEC`: an executable of the older compilers.
    Executable = 2,
    /// `ET_DYN`: a library.
    Library = 3,
}

/// A section of a container, such as `.llvmir`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClSection<'a> {
    /// Its name.
    pub name: &'a str,
    /// Its content.
    pub bytes: &'a [u8],
}

/// A named part of a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClSymbol<'a> {
    /// Its name.
    pub name: &'a str,
    /// The name of its section.
    pub section: &'a str,
    /// Its content. For writing, this must be a slice of the section's own bytes.
    pub bytes: &'a [u8],
}

/// A program binary that is not a code object: ROCclr's ClBinary, which is also AMD's BIF.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ClBinary<'a> {
    /// What it holds.
    pub kind: ClBinaryKind,
    /// `e_machine`.
    pub machine: u16,
    /// `e_flags`.
    pub flags: u32,
    /// Whether the file is ELF64, not ELF32.
    pub is_64: bool,
    /// Its sections, apart from the string and symbol tables.
    pub sections: Vec<ClSection<'a>>,
    /// Its symbols.
    pub symbols: Vec<ClSymbol<'a>>,
}

impl<'a> ClBinary<'a> {
    /// An empty container with the header that ROCclr writes.
    pub fn new(kind: ClBinaryKind) -> Self {
        let (sections, symbols) = Default::default();
        Self { kind, machine: LIGHTNING_MACHINE, flags: 0, is_64: true, sections, symbols }
    }

    /// Adds a section at the end.
    pub fn with_section(mut self, name: &'a str, bytes: &'a [u8]) -> Self {
        self.sections.push(ClSection { name, bytes });
        self
    }

    /// Whether `bytes` start like an ELF file with a machine number that AMD's runtimes use for
    /// containers.
    pub fn detect(bytes: &[u8]) -> bool {
        let machine = bytes.get(18..).and_then(<[u8]>::first_chunk).map(|b| u16::from_le_bytes(*b));
        bytes.starts_with(&elf::ELFMAG)
            && matches!(machine, Some(1001..=2016 | 0x4154 | 0x4155 | 0xaf5a | 0xaf5b))
    }

    /// Reads a container. Like ROCclr, it takes any machine number but a code object's.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        match bytes {
            _ if CodeObject::detect(bytes) => {
                Err(Error::invalid("a code object is not a program container"))
            }
            [0x7f, b'E', b'L', b'F', elf::ELFCLASS32, ..] => {
                Self::parse_class::<elf::FileHeader32<LE>>(bytes)
            }
            [0x7f, b'E', b'L', b'F', ..] => Self::parse_class::<elf::FileHeader64<LE>>(bytes),
            _ => Err(Error::invalid("not an ELF file")),
        }
    }

    fn parse_class<Header: FileHeader<Endian = LE>>(bytes: &'a [u8]) -> Result<Self> {
        let header = Header::parse(bytes)?;
        let kind = match header.e_type(header.endian()?) {
            elf::ET_NONE => ClBinaryKind::None,
            elf::ET_REL => ClBinaryKind::Object,
            elf::ET_EXEC => ClBinaryKind::Executable,
            elf::ET_DYN => ClBinaryKind::Library,
            other => return Err(Error::Invalid(format!("ELF type {other} is not a program's"))),
        };
        // Names that share their bytes could take time out of all proportion to the file.
        let mut name_budget = bytes.len();
        let mut text = |name: &'a [u8]| {
            name_budget = name_budget
                .checked_sub(name.len() / 16)
                .ok_or_else(|| Error::invalid("names overlap far too much"))?;
            str::from_utf8(name).map_err(|_| Error::invalid("a name is not UTF-8"))
        };
        let table = header.sections(LE, bytes)?;
        let mut by_index = Vec::new();
        for section in table.iter() {
            let content = section.data(LE, bytes)?;
            by_index.push(match section.sh_type(LE) {
                elf::SHT_NULL | elf::SHT_STRTAB | elf::SHT_SYMTAB => None,
                _ => Some(ClSection {
                    name: text(table.section_name(LE, section)?)?,
                    bytes: content,
                }),
            });
        }
        let symbol_table = table.symbols(LE, bytes, elf::SHT_SYMTAB)?;
        let mut symbols = Vec::new();
        for symbol in symbol_table.iter() {
            let Some(Some(section)) = by_index.get(usize::from(symbol.st_shndx(LE))) else {
                continue;
            };
            let name = text(symbol_table.symbol_name(LE, symbol)?)?;
            let (start, size) = (symbol.st_value(LE).into(), symbol.st_size(LE).into());
            let bytes = crate::bundle::slice(section.bytes, start, size).ok_or_else(|| {
                Error::Invalid(format!("symbol `{}` lies outside its section", printable(name)))
            })?;
            symbols.push(ClSymbol { name, section: section.name, bytes });
        }
        Ok(Self {
            kind,
            machine: header.e_machine(LE),
            flags: header.e_flags(LE),
            is_64: header.is_class_64(),
            sections: by_index.into_iter().flatten().collect(),
            symbols,
        })
    }

    /// The content of the first section with this name.
    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.sections.iter().find(|section| section.name == name).map(|section| section.bytes)
    }

    /// The content of the first symbol with this name.
    pub fn symbol(&self, name: &str) -> Option<&'a [u8]> {
        self.symbols.iter().find(|symbol| symbol.name == name).map(|symbol| symbol.bytes)
    }

    /// Writes the container in ROCclr's layout.
    ///
    /// # Panics
    /// If a symbol's bytes are not a slice of its section's.
    pub fn to_bytes(&self) -> Vec<u8> {
        let word = if self.is_64 { 8 } else { 4 };
        let (header_size, section_header_size) = (40 + 3 * word, 16 + 6 * word);
        let (symbol_table, symbol_names) = self.symbol_table();
        let names = [".shstrtab", ".strtab", ".symtab"];
        let names = names.into_iter().chain(self.sections.iter().map(|section| section.name));
        let mut section_names = vec![0];
        let name_offsets: Vec<_> = names.map(|name| add_name(&mut section_names, name)).collect();
        let tables = [
            (elf::SHT_STRTAB, &section_names[..]),
            (elf::SHT_STRTAB, &symbol_names[..]),
            (elf::SHT_SYMTAB, &symbol_table[..]),
        ];
        let contents = self.sections.iter().map(|section| (elf::SHT_PROGBITS, section.bytes));

        let mut file = vec![0; header_size];
        let mut headers = vec![0; section_header_size];
        for (name, (kind, bytes)) in
            name_offsets.into_iter().zip(tables.into_iter().chain(contents))
        {
            let (flags, link, align, entry_size) = match kind {
                elf::SHT_STRTAB => (elf::SHF_STRINGS as usize, 0, 1, 0),
                elf::SHT_SYMTAB => (0, 2, word, 8 + 2 * word),
                _ => (0, 0, 1, 0),
            };
            file.resize(file.len().next_multiple_of(align), 0);
            put(&mut headers, 4, [name, kind as usize]);
            put(&mut headers, word, [flags, 0, file.len(), bytes.len()]);
            put(&mut headers, 4, [link, 0]);
            put(&mut headers, word, [align, entry_size]);
            file.extend(bytes);
        }
        file.resize(file.len().next_multiple_of(word), 0);

        let mut header = elf::ELFMAG.to_vec();
        header.extend([word as u8 / 4, elf::ELFDATA2LSB, elf::EV_CURRENT]);
        header.resize(16, 0);
        put(&mut header, 2, [self.kind as usize, self.machine.into()]);
        put(&mut header, 4, [elf::EV_CURRENT.into()]);
        put(&mut header, word, [0, 0, file.len()]);
        put(&mut header, 4, [self.flags as usize]);
        let section_count = FIXED_SECTIONS + self.sections.len();
        put(&mut header, 2, [header_size, 8 + 6 * word, 0, section_header_size, section_count, 1]);
        file[..header_size].copy_from_slice(&header);
        file.extend(headers);
        file
    }

    /// The symbol table and its names.
    fn symbol_table(&self) -> (Vec<u8>, Vec<u8>) {
        let indices: HashMap<_, _> =
            self.sections.iter().enumerate().rev().map(|(i, section)| (section.name, i)).collect();
        let (mut table, mut names) = (vec![0; if self.is_64 { 24 } else { 16 }], vec![0]);
        for symbol in &self.symbols {
            let index = indices[symbol.section];
            let (section, size) = (self.sections[index].bytes, symbol.bytes.len());
            let offset =
                symbol.bytes.first().map_or(Some(0), |first| section.element_offset(first));
            let offset = offset.expect("a symbol is a slice of its section");
            let kind_and_section = [elf::STT_OBJECT.into(), FIXED_SECTIONS + index];
            put(&mut table, 4, [add_name(&mut names, symbol.name)]);
            if self.is_64 {
                put(&mut table, 2, kind_and_section);
                put(&mut table, 8, [offset, size]);
            } else {
                put(&mut table, 4, [offset, size]);
                put(&mut table, 2, kind_and_section);
            }
        }
        (table, names)
    }
}

fn add_name(table: &mut Vec<u8>, name: &str) -> usize {
    let offset = table.len();
    table.extend(name.bytes().chain([0]));
    offset
}

/// Appends little-endian numbers of `width` bytes.
pub(crate) fn put<const N: usize>(out: &mut Vec<u8>, width: usize, numbers: [usize; N]) {
    for number in numbers {
        out.extend(&(number as u64).to_le_bytes()[..width]);
    }
}
