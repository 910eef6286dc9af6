//! The mnemonic of each opcode.
//!
//! The tables in `opcodes/` record what the disassemblers of LLVM 19 and 22 answer for every opcode
//! number, and a test holds them against either. A file has a section for each encoding, which
//! lists mnemonics without their prefix in the order of their opcodes. `N:` jumps to opcode N, and
//! `-` removes an opcode of the file before.

use std::sync::OnceLock;

use super::Isa;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Encoding {
    Sop2,
    Sopk,
    Sop1,
    Sopc,
    Sopp,
    Smem,
    Vop2,
    Vop1,
    Vopc,
    Vop3,
    Vop3p,
    Vopd,
    Ds,
    Flat,
    Mubuf,
    Mtbuf,
    Mimg,
}

/// In the order of [`Encoding`].
const SECTIONS: [&str; 17] = [
    "[sop2]", "[sopk]", "[sop1]", "[sopc]", "[sopp]", "[smem]", "[vop2]", "[vop1]", "[vopc]",
    "[vop3]", "[vop3p]", "[vopd]", "[ds]", "[flat]", "[mubuf]", "[mtbuf]", "[mimg]",
];

type Table = [Vec<&'static str>; SECTIONS.len()];

impl Isa {
    pub(super) fn mnemonic(self, encoding: Encoding, opcode: u32) -> Option<&'static str> {
        self.table()[encoding as usize].get(opcode as usize).copied().filter(|&name| name != "-")
    }

    fn table(self) -> &'static Table {
        static TABLES: [OnceLock<Table>; Isa::Gfx1201 as usize + 1] =
            [const { OnceLock::new() }; _];
        TABLES[self as usize].get_or_init(|| {
            let (base, text) = match self {
                Self::Gfx900 => (None, include_str!("opcodes/gfx900.txt")),
                Self::Gfx906 => (Some(Self::Gfx900), include_str!("opcodes/gfx906.txt")),
                Self::Gfx908 => (Some(Self::Gfx906), include_str!("opcodes/gfx908.txt")),
                Self::Gfx90a => (Some(Self::Gfx908), include_str!("opcodes/gfx90a.txt")),
                Self::Gfx942 => (Some(Self::Gfx90a), include_str!("opcodes/gfx942.txt")),
                Self::Gfx1030 => (None, include_str!("opcodes/gfx1030.txt")),
                Self::Gfx1100 => (None, include_str!("opcodes/gfx1100.txt")),
                Self::Gfx1150 => (Some(Self::Gfx1100), include_str!("opcodes/gfx1150.txt")),
                Self::Gfx1201 => (Some(Self::Gfx1150), include_str!("opcodes/gfx1201.txt")),
            };
            extend(base.map(|base| base.table().clone()).unwrap_or_default(), text)
        })
    }
}

fn extend(mut table: Table, text: &'static str) -> Table {
    let (mut section, mut opcode) = (0, 0);
    for mut word in text.split_ascii_whitespace() {
        if word.starts_with('[') {
            section = SECTIONS.iter().position(|&name| name == word).expect("a known section");
            continue;
        }
        if let Some((number, name)) = word.split_once(':') {
            (opcode, word) = (number.parse().expect("an opcode number"), name);
        }
        let names = &mut table[section];
        names.resize(names.len().max(opcode + 1), "-");
        names[opcode] = word;
        opcode += 1;
    }
    table
}
