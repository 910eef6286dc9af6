//! From machine code to [`Instruction`]s: what the bits say, not yet what they do.

mod decode;
mod decode_memory;
mod decode_vector;
mod instruction;
mod opcodes;

use rocclr_elfio::Processor;

pub(crate) use decode::decode;
pub(crate) use decode_vector::accumulates;
pub(crate) use instruction::*;

/// An instruction set, named after one of its processors. Later variants are later designs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Isa {
    Gfx900,
    Gfx906,
    Gfx908,
    Gfx90a,
    Gfx942,
    Gfx1030,
    Gfx1100,
    Gfx1150,
    Gfx1201,
}

impl Isa {
    pub(crate) fn of(processor: &Processor) -> Option<Self> {
        Some(match processor.version {
            _ if processor.is_generic() => return None,
            [9, 0, 4 | 6] => Self::Gfx906,
            [9, 0, 8] => Self::Gfx908,
            [9, 0, 10] => Self::Gfx90a,
            [9, 0, _] => Self::Gfx900,
            [9, 4, _] => Self::Gfx942,
            [10, 3, _] => Self::Gfx1030,
            [11, 0, _] => Self::Gfx1100,
            [11, 5, _] => Self::Gfx1150,
            [12, 0, _] => Self::Gfx1201,
            _ => return None,
        })
    }

    pub(crate) fn generation(self) -> u8 {
        match self {
            Self::Gfx900 | Self::Gfx906 | Self::Gfx908 | Self::Gfx90a | Self::Gfx942 => 9,
            Self::Gfx1030 => 10,
            Self::Gfx1100 | Self::Gfx1150 => 11,
            Self::Gfx1201 => 12,
        }
    }

    /// The scalar register that an instruction's field names.
    pub(crate) fn scalar_register(self, field: u32) -> u8 {
        match (field & 0x7f) as u8 {
            M0 if self.generation() >= 11 => NULL,
            NULL if self.generation() >= 11 => M0,
            other => other,
        }
    }

    /// Whether memory instructions can name accumulation registers.
    fn has_unified_registers(self) -> bool {
        matches!(self, Self::Gfx90a | Self::Gfx942)
    }
}
