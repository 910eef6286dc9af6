//! The functions, variables and kernel descriptors of a code object.

use std::collections::HashMap;

use object::read::elf::{SectionHeader, Sym, SymbolTable};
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
        let table = self.exports()?;
        let is_wanted = |entry: &&elf::Sym64<LE>| {
            !entry.is_undefined(LE) && table.symbol_name(LE, entry) == Ok(name.as_bytes())
        };
        let found = match self.sections.iter().find(|s| s.sh_type(LE) == elf::SHT_GNU_HASH) {
            Some(hash_table) => hash_bucket(hash_table.data(LE, self.bytes)?, name, &table)
                .ok_or_else(|| Error::invalid("the symbol hash table is damaged"))?
                .iter()
                .find(is_wanted),
            None => table.iter().find(is_wanted),
        };
        found.map(|entry| self.read_symbol(&table, entry)).transpose()
    }

    /// All that [`symbol`](Self::symbol) can find, for many look-ups.
    pub(crate) fn symbols_by_name(&self) -> Result<HashMap<&'a str, Symbol<'a>>> {
        let defined = self.list(&self.exports()?)?.into_iter().filter(|symbol| symbol.defined);
        Ok(defined.map(|symbol| (symbol.name, symbol)).collect())
    }

    fn exports(&self) -> Result<Table<'a>> {
        self.table(if self.is_relocatable() { elf::SHT_SYMTAB } else { elf::SHT_DYNSYM })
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

/// The symbols that a GNU hash table files together with `name`.
fn hash_bucket<'a>(hashes: &[u8], name: &str, table: &Table<'a>) -> Option<&'a [elf::Sym64<LE>]> {
    let ([bucket_count, first_symbol, filter_size, _], rest) =
        hashes.as_chunks().0.split_first_chunk()?;
    let number = |word: &[u8; 4]| u32::from_le_bytes(*word) as usize;
    let rest = rest.get(number(filter_size).checked_mul(2)?..)?;
    let (buckets, chains) = rest.split_at_checked(number(bucket_count))?;
    let bucket = (elf::gnu_hash(name.as_bytes()) as usize).checked_rem(buckets.len())?;
    let start = number(&buckets[bucket]);
    if start == 0 {
        return Some(&[]);
    }
    let chain = chains.get(start.checked_sub(number(first_symbol))?..)?;
    let last = chain.iter().position(|hash| hash[0] & 1 == 1)?;
    table.symbols().get(start..=start + last)
}
