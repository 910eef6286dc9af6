//! Cuts a library down to what some symbols reach.
//!
//! Function bodies are copied as they are. They name globals by number, so each global that is
//! left out has its number filled by a constant, which costs LLVM a hundredth of a function. Were
//! a needed one ever left out, LLVM would refuse the integer where it expects a pointer.

use super::module::{Definition, Item, Module, Type, block, record};
use rocclr_core::bitstream::{Entry, Reader, Writer};

const UNDEFINED_CONSTANT: u64 = 3;
const STRINGS_BLOB: u64 = 1;

/// The part of a library that a program needs.
pub(crate) struct Slice<'a> {
    pub(crate) bitcode: Vec<u8>,
    /// The symbols that this part needs in its turn.
    pub(crate) undefined: Vec<&'a [u8]>,
}

impl<B: AsRef<[u8]>> Module<B> {
    /// What the library has to give to a program that lacks `symbols`, if anything. A library
    /// that cannot be cut is given whole.
    pub(crate) fn slice(&self, symbols: &[&[u8]], all_variables: bool) -> Option<Slice<'_>> {
        let mut roots: Vec<_> =
            symbols.iter().filter_map(|name| self.definition_of(name)).collect();
        if all_variables {
            let types =
                self.outline.globals.iter().map(|global| self.outline.types.get(global.type_id));
            let variables =
                types.enumerate().filter(|(_, kind)| !matches!(kind, Some(Type::Function { .. })));
            roots.extend(variables.map(|(id, _)| id));
        }
        if roots.is_empty() {
            return None;
        }
        Some(self.cut(roots).unwrap_or_else(|| {
            log::debug!("a device library is in a form that cannot be cut down");
            Slice { bitcode: self.bytes().to_vec(), undefined: self.undefined().collect() }
        }))
    }

    fn cut(&self, mut pending: Vec<usize>) -> Option<Slice<'_>> {
        let outline = &self.outline;
        let globals = 0..outline.globals.len();
        pending.extend(globals.clone().filter(|&id| outline.globals[id].always_linked));
        let mut kept = vec![false; outline.globals.len() + outline.constants.len()];
        while let Some(id) = pending.pop() {
            if kept.get(id) == Some(&false) {
                kept[id] = true;
                self.references(id, &mut pending)?;
            }
        }

        let undefined =
            globals.filter(|&id| kept[id]).filter_map(|id| self.undefined_name(id)).collect();

        let mut writer = Writer::file();
        let mut strings = Vec::new();
        for top in &outline.top_blocks {
            match top.id {
                block::IDENTIFICATION => writer.copy_block(self.bytes(), top),
                block::MODULE => {
                    let reader = Reader::block(self.bytes(), top, &outline.module_abbreviations);
                    strings = writer.block(top.id, |out| self.write_module(reader, &kept, out))?;
                }
                _ => {}
            }
        }
        writer.block(block::STRINGS, |out| out.blob(STRINGS_BLOB, &strings));
        Some(Slice { bitcode: writer.finish(), undefined })
    }

    /// Gives the string table that the written records refer to.
    fn write_module(&self, mut reader: Reader, kept: &[bool], out: &mut Writer) -> Option<Vec<u8>> {
        let outline = &self.outline;
        let mut strings = Vec::new();
        let (mut globals_seen, mut gap) = (0, 0);
        for item in &outline.items {
            if let Item::Global(_) = item {
                globals_seen += 1;
                if !kept[globals_seen - 1] {
                    gap += 1;
                    continue;
                }
            }
            if gap > 0 {
                out.block(block::CONSTANTS, |out| {
                    (0..gap).for_each(|_| out.record(UNDEFINED_CONSTANT, &[]));
                });
                gap = 0;
            }
            match item {
                // These hold positions in the old file, or orders of uses that are now gone.
                Item::Block(old) if matches!(old.id, block::SYMBOL_TABLE | block::USE_LISTS) => {}
                Item::Block(other) => out.copy_block(self.bytes(), other),
                &Item::Record(position) | &Item::Global(position) => {
                    reader.seek(position);
                    let Entry::Record(code) = reader.next()? else { return None };
                    if matches!(item, Item::Global(_)) || code == record::COMDAT {
                        let [offset, size] = reader.operands.first_chunk_mut()?;
                        let old = &self.bytes()[outline.strings.clone()];
                        let name = old.get(*offset as usize..)?.get(..*size as usize)?;
                        *offset = strings.len() as u64;
                        strings.extend_from_slice(name);
                    }
                    if code != record::SYMBOL_TABLE_OFFSET {
                        out.record(code, &reader.operands);
                    }
                }
            }
        }
        for (global, _) in outline.globals.iter().zip(kept).filter(|(_, kept)| **kept) {
            if let Definition::Body(body) = global.definition {
                out.copy_block(self.bytes(), &outline.bodies[body]);
            }
        }
        Some(strings)
    }
}
