//! The functions, variables and kernel descriptors of a code object.

use object::read::elf::{SectionHeader, Sym, SymbolTable, VersionTable};
use object::{LittleEndian as LE, SectionIndex, elf};

use crate::code_object::Header;
use crate::{CodeObject, Error, Result, printable};

/// The symbol type of a V2 kernel.
const STT_AMDGPU_HSA_KERNEL: u8 = 10;

/// How many times over the names of a table may cover the file. Names can share their bytes.
const MAX_NAME_SHARING: usize = 16;

pub(crate) type Table<'a> = SymbolTable<'a, Header>;

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Code: a function, or from V3 on a kernel's entry point.
    Function,
    /// Data.
    Variable,
    /// A kernel descriptor, or a V2 kernel with its header.
    Kernel,
    /// A label, a constant, a section or a file.
    Other,
}

/// An entry of a symbol table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol<'a> {
    /// The name as stored, so mangled for C++.
    pub name: &'a str,
    /// What it stands for.
    pub kind: SymbolKind,
    /// Its place in the loaded image; in a relocatable object, in its section.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// Whether it is visible outside the object.
    pub global: bool,
    /// Whether it may stay undefined.
    pub weak: bool,
    /// Whether the object defines it.
    pub defined: bool,
    /// Whether `address` is a plain number, which does not move with the image.
    pub absolute: bool,
    /// Whether it lies in a writable section.
    pub writable: bool,
    section: u16,
}

/// Bounds the total length of the names read from one table.
pub(crate) struct NameBudget(usize);

impl NameBudget {
    pub(crate) fn new(file: &[u8]) -> Self {
        Self(file.len().saturating_mul(MAX_NAME_SHARING))
    }

    pub(crate) fn spend<'a>(&mut self, symbol: Symbol<'a>) -> Result<Symbol<'a>> {
        let left = self.0.checked_sub(symbol.name.len());
        self.0 = left.ok_or_else(|| Error::invalid("symbol names overlap far too much"))?;
        Ok(symbol)
    }
}

impl<'a> CodeObject<'a> {
    /// Every named symbol: the full table, or the dynamic one if the object is stripped.
    pub fn symbols(&self) -> Result<Vec<Symbol<'a>>> {
        let full = self.table(elf::SHT_SYMTAB)?;
        self.list(&if full.is_empty() { self.table(elf::SHT_DYNSYM)? } else { full })
    }

    /// The symbols that a loader sees: those exported, and those needed from elsewhere.
    pub fn dynamic_symbols(&self) -> Result<Vec<Symbol<'a>>> {
        self.list(&self.table(elf::SHT_DYNSYM)?)
    }

    /// Finds an exported symbol, through the hash table where there is one.
    ///
    /// In a relocatable object, finds any symbol that is defined.
    pub fn symbol(&self, name: &str) -> Result<Option<Symbol<'a>>> {
        let name = name.as_bytes();
        let table =
            self.table(if self.is_relocatable() { elf::SHT_SYMTAB } else { elf::SHT_DYNSYM })?;
        let found = match self.sections.gnu_hash(LE, self.bytes)? {
            Some((hash, _)) => hash
                .find(LE, name, elf::gnu_hash(name), None, &table, &VersionTable::default())
                .map(|(_, entry)| entry),
            None => table.iter().find(|entry| table.symbol_name(LE, entry) == Ok(name)),
        };
        let symbol = found.map(|entry| self.read_symbol(&table, entry)).transpose()?;
        Ok(symbol.filter(|symbol| symbol.defined))
    }

    /// The file's bytes from a symbol to the end of its section.
    pub(crate) fn bytes_from(&self, symbol: &Symbol<'_>) -> Result<&'a [u8]> {
        let section = self.sections.section(SectionIndex(symbol.section.into()))?;
        let content = section.data(LE, self.bytes)?;
        let start = symbol.address.wrapping_sub(section.sh_addr(LE));
        usize::try_from(start).ok().and_then(|start| content.get(start..)).ok_or_else(|| {
            Error::Invalid(format!("symbol `{}` lies outside its section", printable(symbol.name)))
        })
    }

    fn table(&self, section_type: u32) -> Result<Table<'a>> {
        Ok(self.sections.symbols(LE, self.bytes, section_type)?)
    }

    fn list(&self, table: &Table<'a>) -> Result<Vec<Symbol<'a>>> {
        let mut budget = NameBudget::new(self.bytes);
        let named = table.iter().filter(|entry| entry.st_name(LE) != 0);
        named.map(|entry| budget.spend(self.read_symbol(table, entry)?)).collect()
    }

    pub(crate) fn read_symbol(
        &self,
        table: &Table<'a>,
        entry: &elf::Sym64<LE>,
    ) -> Result<Symbol<'a>> {
        let name = str::from_utf8(table.symbol_name(LE, entry)?)
            .map_err(|_| Error::invalid("a symbol's name is not UTF-8"))?;
        let section = entry.st_shndx(LE);
        let flags = self.sections.section(SectionIndex(section.into())).map(|s| s.sh_flags(LE));
        Ok(Symbol {
            name,
            kind: match entry.st_type() {
                STT_AMDGPU_HSA_KERNEL => SymbolKind::Kernel,
                elf::STT_OBJECT if name.ends_with(".kd") => SymbolKind::Kernel,
                elf::STT_OBJECT | elf::STT_COMMON => SymbolKind::Variable,
                elf::STT_FUNC => SymbolKind::Function,
                _ => SymbolKind::Other,
            },
            address: entry.st_value(LE),
            size: entry.st_size(LE),
            global: !entry.is_local(),
            weak: entry.is_weak(),
            defined: section != elf::SHN_UNDEF,
            absolute: section == elf::SHN_ABS,
            writable: flags.is_ok_and(|flags| flags & u64::from(elf::SHF_WRITE) != 0),
            section,
        })
    }
}
