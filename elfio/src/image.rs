//! What a loader needs: the segments of a code object, and the places to patch.

use object::read::elf::{ProgramHeader, Rela, SectionHeader};
use object::{LittleEndian as LE, elf};

use crate::symbol::NameBudget;
use crate::{CodeObject, Error, Result, Symbol};

/// GPU addresses have 48 bits.
const MAX_IMAGE_BYTES: u64 = 1 << 48;

/// A part of the loaded image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment<'a> {
    /// Where it starts, from the image's base.
    pub address: u64,
    /// Its size in memory. What `bytes` does not cover is zero.
    pub size: u64,
    /// The alignment that it needs: a power of two.
    pub align: u64,
    /// Its first bytes.
    pub bytes: &'a [u8],
    /// Whether kernels may write to it.
    pub writable: bool,
    /// Whether it holds code.
    pub executable: bool,
}

/// How a dynamic relocation's value is made and stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The low 32 bits of the symbol's address plus the addend.
    Absolute32Low,
    /// The high 32 bits of that sum.
    Absolute32High,
    /// That sum, in 32 bits.
    Absolute32,
    /// That sum, in 64 bits.
    Absolute64,
    /// The image's base plus the addend, in 64 bits.
    Relative64,
}

impl RelocationKind {
    /// The bytes that it writes.
    pub fn width(self) -> usize {
        match self {
            Self::Absolute32Low | Self::Absolute32High | Self::Absolute32 => 4,
            Self::Absolute64 | Self::Relative64 => 8,
        }
    }

    fn from_elf(number: u32) -> Result<Option<Self>> {
        Ok(Some(match number {
            0 => return Ok(None),
            1 => Self::Absolute32Low,
            2 => Self::Absolute32High,
            3 => Self::Absolute64,
            6 => Self::Absolute32,
            13 => Self::Relative64,
            _ => return Err(Error::Invalid(format!("relocation type {number} is not dynamic"))),
        }))
    }
}

/// A place in the loaded image that holds an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation<'a> {
    /// The place, from the image's base. It lies within a segment.
    pub address: u64,
    /// How the value is made.
    pub kind: RelocationKind,
    /// The symbol whose address is wanted.
    pub symbol: Option<Symbol<'a>>,
    /// What is added to the address.
    pub addend: i64,
}

impl Relocation<'_> {
    /// The number whose low [`width`](RelocationKind::width) bytes are stored, for an image at
    /// `base`. `None` if it needs a symbol that the object does not define.
    pub fn value(&self, base: u64) -> Option<u64> {
        let origin = match self.symbol {
            _ if self.kind == RelocationKind::Relative64 => base,
            None => 0,
            Some(symbol) if symbol.absolute => symbol.address,
            Some(symbol) if symbol.defined => base.wrapping_add(symbol.address),
            Some(symbol) if symbol.weak => 0,
            Some(_) => return None,
        };
        let sum = origin.wrapping_add_signed(self.addend);
        Some(if self.kind == RelocationKind::Absolute32High { sum >> 32 } else { sum })
    }
}

impl<'a> CodeObject<'a> {
    /// The loadable segments, in rising order and without overlap.
    pub fn segments(&self) -> Result<Vec<Segment<'a>>> {
        let mut segments = Vec::new();
        let mut previous_end = 0;
        for header in self.program_headers.iter().filter(|h| h.p_type(LE) == elf::PT_LOAD) {
            let fault = |what| Error::Invalid(format!("segment {} {what}", segments.len()));
            let segment = Segment {
                address: header.p_vaddr(LE),
                size: header.p_memsz(LE),
                align: header.p_align(LE).max(1),
                bytes: header.data(LE, self.bytes).map_err(|()| fault("lies outside the file"))?,
                writable: header.p_flags(LE) & elf::PF_W != 0,
                executable: header.p_flags(LE) & elf::PF_X != 0,
            };
            let end = segment.address.saturating_add(segment.size);
            if end > MAX_IMAGE_BYTES || segment.align > MAX_IMAGE_BYTES {
                return Err(fault("lies outside the address space"));
            } else if segment.bytes.len() as u64 > segment.size {
                return Err(fault("is larger in the file than in memory"));
            } else if !segment.align.is_power_of_two() {
                return Err(fault("has an alignment that is not a power of two"));
            } else if segment.address < previous_end {
                return Err(fault("starts before the previous one ends"));
            }
            previous_end = end;
            segments.push(segment);
        }
        Ok(segments)
    }

    /// The relocations that a loader applies.
    pub fn relocations(&self) -> Result<Vec<Relocation<'a>>> {
        let segments = self.segments()?;
        let mut relocations = Vec::new();
        let mut budget = NameBudget::new(self.bytes);
        let table = self.sections.symbols(LE, self.bytes, elf::SHT_DYNSYM)?;
        let is_loaded = |flags: u64| flags & u64::from(elf::SHF_ALLOC) != 0;
        for section in self.sections.iter().filter(|section| is_loaded(section.sh_flags(LE))) {
            let Some((entries, _)) = section.rela(LE, self.bytes)? else { continue };
            if (relocations.len() + entries.len()) * size_of::<elf::Rela64<LE>>() > self.bytes.len()
            {
                return Err(Error::invalid("relocation sections overlap"));
            }
            for entry in entries {
                let Some(kind) = RelocationKind::from_elf(entry.r_type(LE, false))? else {
                    continue;
                };
                let address = entry.r_offset(LE);
                if segment_holding(&segments, address, kind.width() as u64).is_none() {
                    return Err(Error::Invalid(format!(
                        "the relocation at {address:#x} lies outside the segments"
                    )));
                }
                let symbol = entry
                    .symbol(LE, false)
                    .map(|index| budget.spend(self.read_symbol(&table, table.symbol(index)?)?))
                    .transpose()?;
                relocations.push(Relocation { address, kind, symbol, addend: entry.r_addend(LE) });
            }
        }
        Ok(relocations)
    }
}

pub(crate) fn segment_holding<'s, 'a>(
    segments: &'s [Segment<'a>],
    address: u64,
    size: u64,
) -> Option<&'s Segment<'a>> {
    let segment = segments[..segments.partition_point(|s| s.address <= address)].last()?;
    (address.checked_add(size)? <= segment.address + segment.size).then_some(segment)
}
