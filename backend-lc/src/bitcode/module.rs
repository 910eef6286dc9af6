//! The outline of a module: its globals, types and constants, and where each function body lies.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use rocclr_core::bitstream::{Abbreviation, Block, Entry, Reader};

pub(super) mod block {
    pub(in crate::bitcode) const INFO: u64 = 0;
    pub(in crate::bitcode) const MODULE: u64 = 8;
    pub(in crate::bitcode) const CONSTANTS: u64 = 11;
    pub(in crate::bitcode) const FUNCTION: u64 = 12;
    pub(in crate::bitcode) const IDENTIFICATION: u64 = 13;
    pub(in crate::bitcode) const SYMBOL_TABLE: u64 = 14;
    pub(in crate::bitcode) const TYPES: u64 = 17;
    pub(in crate::bitcode) const USE_LISTS: u64 = 18;
    pub(in crate::bitcode) const STRINGS: u64 = 23;
}

/// The records of the module block.
pub(super) mod record {
    pub(in crate::bitcode) const VERSION: u64 = 1;
    pub(in crate::bitcode) const VARIABLE: u64 = 7;
    pub(in crate::bitcode) const FUNCTION: u64 = 8;
    pub(in crate::bitcode) const COMDAT: u64 = 12;
    pub(in crate::bitcode) const SYMBOL_TABLE_OFFSET: u64 = 13;
    pub(in crate::bitcode) const ALIAS: u64 = 14;
    pub(in crate::bitcode) const INDIRECT_FUNCTION: u64 = 15;
}

const APPENDING_LINKAGE: u64 = 2;

/// A variable, function or alias. Its index among the globals is its value number.
pub(super) struct Global {
    pub(super) name: Range<usize>,
    pub(super) type_id: usize,
    pub(super) definition: Definition,
    /// Lists such as `llvm.used` are linked whether or not anything refers to them.
    pub(super) always_linked: bool,
}

pub(super) enum Definition {
    Elsewhere,
    /// The initialiser or the aliased global.
    Value(usize),
    /// The index among the function bodies.
    Body(usize),
}

/// What the module block holds, in order.
pub(super) enum Item {
    /// A record's position in the stream.
    Record(usize),
    Global(usize),
    Block(Block),
}

#[derive(Clone, Copy)]
pub(super) enum Type {
    Void,
    Function { parameters: usize, returns: usize },
    Other,
}

/// A module of LLVM 5 or later.
pub(crate) struct Module<B> {
    pub(super) bytes: B,
    pub(super) outline: Outline,
}

#[derive(Default)]
pub(super) struct Outline {
    pub(super) top_blocks: Vec<Block>,
    pub(super) strings: Range<usize>,
    pub(super) items: Vec<Item>,
    pub(super) module_abbreviations: Vec<Abbreviation>,
    abbreviations_by_block: HashMap<u64, Vec<Abbreviation>>,
    pub(super) globals: Vec<Global>,
    pub(super) bodies: Vec<Block>,
    pub(super) types: Vec<Type>,
    /// For each constant, numbered after the globals, the values that it may be made of.
    pub(super) constants: Vec<Vec<usize>>,
    /// The definitions in order of a hash of their [`stem`].
    by_stem: Vec<(u32, u32)>,
}

impl<B: AsRef<[u8]>> Module<B> {
    pub(crate) fn parse(bytes: B) -> Option<Self> {
        let mut module = Self { outline: Outline::read(bytes.as_ref())?, bytes };
        let defined = module.outline.globals.iter().enumerate();
        let defined =
            defined.filter(|(_, global)| !matches!(global.definition, Definition::Elsewhere));
        let mut by_stem: Vec<_> =
            defined.map(|(id, _)| (hash(stem(module.name(id))), id as u32)).collect();
        by_stem.sort_unstable();
        module.outline.by_stem = by_stem;
        Some(module)
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        self.bytes.as_ref()
    }

    /// The symbols that the module declares and does not define, apart from LLVM's intrinsics.
    pub(crate) fn undefined(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.outline.globals.len()).filter_map(|id| self.undefined_name(id))
    }

    pub(super) fn undefined_name(&self, id: usize) -> Option<&[u8]> {
        let declared = matches!(self.outline.globals[id].definition, Definition::Elsewhere);
        Some(self.name(id)).filter(|name| declared && !name.starts_with(b"llvm."))
    }

    pub(crate) fn defines(&self, name: &[u8]) -> bool {
        self.definition_of(name).is_some()
    }

    pub(super) fn definition_of(&self, name: &[u8]) -> Option<usize> {
        self.with_stem(stem(name)).find(|&id| self.name(id) == name)
    }

    /// The symbols of all the functions that source code calls `name`.
    pub(crate) fn overloads<'a>(&'a self, name: &[u8]) -> impl Iterator<Item = &'a [u8]> {
        self.with_stem(name).map(|id| self.name(id)).filter(move |symbol| stem(symbol) == name)
    }

    fn with_stem(&self, stem: &[u8]) -> impl Iterator<Item = usize> {
        let (index, wanted) = (&self.outline.by_stem, hash(stem));
        let from_first = &index[index.partition_point(|&(hash, _)| hash < wanted)..];
        from_first.iter().take_while(move |&&(hash, _)| hash == wanted).map(|&(_, id)| id as usize)
    }

    /// The global that the last element of an array points to. The array's name passes `wanted`.
    pub(crate) fn last_pointee(&self, wanted: impl Fn(&[u8]) -> bool) -> Option<&[u8]> {
        let Outline { globals, constants, .. } = &self.outline;
        let array = (0..globals.len()).find(|&id| wanted(self.name(id)))?;
        let Definition::Value(mut value) = globals[array].definition else { return None };
        for _ in 0..=constants.len() {
            match value.checked_sub(globals.len()) {
                Some(constant) => value = *constants.get(constant)?.last()?,
                None => return Some(self.name(value)),
            }
        }
        None
    }

    pub(super) fn name(&self, id: usize) -> &[u8] {
        &self.bytes()[self.outline.strings.clone()][self.outline.globals[id].name.clone()]
    }
}

/// A symbol without its mangling: `sin` for `_Z3sinDv4_f`.
fn stem(symbol: &[u8]) -> &[u8] {
    let unmangled = || {
        let rest = symbol.strip_prefix(b"_Z")?;
        let (length, name) = rest.split_at(rest.iter().position(|byte| !byte.is_ascii_digit())?);
        name.get(..str::from_utf8(length).ok()?.parse().ok()?)
    };
    unmangled().unwrap_or(symbol)
}

fn hash(name: &[u8]) -> u32 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(name) as u32
}

impl Outline {
    fn read(bytes: &[u8]) -> Option<Self> {
        let mut outline = Self::default();
        let mut file = Reader::file(bytes)?;
        while let Entry::Block(found) = file.next()? {
            match found.id {
                block::MODULE if outline.items.is_empty() => outline.read_module(bytes, &found)?,
                block::MODULE => return None,
                block::STRINGS => {
                    let mut strings = Reader::block(bytes, &found, &[]);
                    while !matches!(strings.next()?, Entry::End) {}
                    outline.strings = strings.blob;
                }
                _ => {}
            }
            outline.top_blocks.push(found);
        }
        let named = outline.globals.iter().all(|global| global.name.end <= outline.strings.len());
        named.then_some(outline)
    }

    pub(super) fn reader<'a>(&'a self, bytes: &'a [u8], block: &Block) -> Reader<'a> {
        let inherited = self.abbreviations_by_block.get(&block.id);
        Reader::block(bytes, block, inherited.map_or(&[], Vec::as_slice))
    }

    fn read_module(&mut self, bytes: &[u8], module: &Block) -> Option<()> {
        let mut reader = Reader::block(bytes, module, &[]);
        let mut promised_bodies = 0;
        loop {
            let position = reader.position();
            match reader.next()? {
                Entry::End => break,
                Entry::Abbreviation => {}
                Entry::Record(code @ (record::VARIABLE | record::FUNCTION | record::ALIAS)) => {
                    if !self.constants.is_empty() {
                        return None;
                    }
                    self.globals.push(global(code, &reader.operands, &mut promised_bodies)?);
                    self.items.push(Item::Global(position));
                }
                Entry::Record(record::VERSION) if reader.operands != [2] => return None,
                Entry::Record(record::INDIRECT_FUNCTION) => return None,
                Entry::Record(_) => self.items.push(Item::Record(position)),
                Entry::Block(body) if body.id == block::FUNCTION => self.bodies.push(body),
                Entry::Block(inner) => {
                    match inner.id {
                        block::INFO => self.read_abbreviations(bytes, &inner)?,
                        block::TYPES => self.types = read_types(self.reader(bytes, &inner))?,
                        block::CONSTANTS => {
                            let constants = read_constants(self.reader(bytes, &inner))?;
                            self.constants.extend(constants);
                        }
                        _ => {}
                    }
                    self.items.push(Item::Block(inner));
                }
            }
        }
        self.module_abbreviations = reader.defined;
        (promised_bodies == self.bodies.len()).then_some(())
    }

    fn read_abbreviations(&mut self, bytes: &[u8], info: &Block) -> Option<()> {
        const SET_BLOCK: u64 = 1;
        let mut reader = Reader::block(bytes, info, &[]);
        let mut subject = None;
        loop {
            match reader.next()? {
                Entry::End => return Some(()),
                Entry::Record(SET_BLOCK) => subject = reader.operands.first().copied(),
                Entry::Abbreviation => {
                    let known = self.abbreviations_by_block.entry(subject?).or_default();
                    known.extend(reader.defined.pop());
                }
                Entry::Record(_) | Entry::Block(_) => {}
            }
        }
    }
}

fn global(code: u64, operands: &[u64], bodies: &mut usize) -> Option<Global> {
    let &[offset, size, type_id, _, detail, linkage] = operands.first_chunk()?;
    let definition = match (code, detail as usize) {
        (record::ALIAS, aliased) => Definition::Value(aliased),
        (record::VARIABLE, initialiser @ 1..) => Definition::Value(initialiser - 1),
        (record::FUNCTION, 0) => {
            *bodies += 1;
            Definition::Body(*bodies - 1)
        }
        _ => Definition::Elsewhere,
    };
    Some(Global {
        name: offset as usize..offset.checked_add(size)? as usize,
        type_id: type_id as usize,
        definition,
        always_linked: linkage == APPENDING_LINKAGE,
    })
}

fn read_types(mut reader: Reader) -> Option<Vec<Type>> {
    const COUNT: u64 = 1;
    const VOID: u64 = 2;
    const STRUCT_NAME: u64 = 19;
    const FUNCTION: u64 = 21;
    let mut types = Vec::new();
    loop {
        types.push(match reader.next()? {
            Entry::End => return Some(types),
            Entry::Record(COUNT | STRUCT_NAME) | Entry::Abbreviation | Entry::Block(_) => continue,
            Entry::Record(VOID) => Type::Void,
            Entry::Record(FUNCTION) => {
                let (&[_, returns], parameters) = reader.operands.split_first_chunk()?;
                Type::Function { parameters: parameters.len(), returns: returns as usize }
            }
            Entry::Record(_) => Type::Other,
        });
    }
}

/// For each constant of a block, the values that it may be made of. Any operand of an expression
/// is taken for a value: one too many only keeps a function that the linker will pass over.
pub(super) fn read_constants(mut reader: Reader) -> Option<Vec<Vec<usize>>> {
    const SET_TYPE: u64 = 1;
    /// Null, undefined, integers, floats, strings, data, poison and inline assembly.
    const LEAVES: [u64; 11] = [2, 3, 4, 5, 6, 8, 9, 22, 26, 28, 30];
    let mut constants = Vec::new();
    loop {
        constants.push(match reader.next()? {
            Entry::End => return Some(constants),
            Entry::Record(SET_TYPE) | Entry::Abbreviation | Entry::Block(_) => continue,
            Entry::Record(code) if LEAVES.contains(&code) => Vec::new(),
            Entry::Record(_) => reader.operands.iter().map(|&value| value as usize).collect(),
        });
    }
}
