//! Decodes the vector memory encodings: DS, FLAT, MUBUF, MIMG and their successors in gfx12.

use super::decode::{Decoded, Decoder};
use super::opcodes::Encoding;
use super::{AGPR0, Address, Body, Image, Isa, Memory, NULL};

impl Decoder {
    /// What to add to data registers, given where the bit that picks accumulators would be.
    fn register_file(&self, bit: u32) -> u16 {
        if self.isa.has_unified_registers() && self.bit(bit) { AGPR0 } else { 0 }
    }

    fn first_set(&self, bits: &[(u32, &'static str)]) -> Option<&'static str> {
        bits.iter().find(|(bit, _)| self.bit(*bit)).map(|(_, name)| *name)
    }

    pub(super) fn local(&mut self) -> Decoded {
        let opcode = if self.generation == 9 { 17 } else { 18 };
        let name = self.name(Encoding::Ds, opcode, 8)?;
        let file = self.register_file(25);
        let memory = Memory {
            address: Address::Local(self.vgpr(32)),
            offset: self.bits(0, 16) as i32,
            data: [self.vgpr(40) + file, self.vgpr(48) + file],
            dst: self.vgpr(56) + file,
            returns: name.contains("_rtn"),
            is_coherent: false,
            unmodelled: self.first_set(&[(opcode - 1, "gds")]),
        };
        Some(("ds_", name, Body::Memory(memory)))
    }

    pub(super) fn flat(&mut self) -> Decoded {
        let generation = self.generation;
        let (opcode, segment, returns, base, [vector, data, dst]) = match generation {
            12 => (self.bits(14, 8), self.bits(24, 2), 52, self.bits(0, 7), [64, 55, 32]),
            11 => (self.bits(18, 7), self.bits(16, 2), 14, self.bits(48, 7), [32, 40, 56]),
            _ => (self.bits(18, 7), self.bits(14, 2), 16, self.bits(48, 7), [32, 40, 56]),
        };
        let name = self.isa.mnemonic(Encoding::Flat, opcode)?;
        let prefix = *["flat_", "scratch_", "global_"].get(segment as usize)?;
        let offset = match (generation, prefix) {
            (12, _) => self.signed_bits(72, 24),
            (10, "flat_") => self.bits(0, 11) as i32,
            (_, "flat_") => self.bits(0, 12) as i32,
            (10, _) => self.signed_bits(0, 12),
            _ => self.signed_bits(0, 13),
        };
        self.length += u32::from(generation == 12);
        let scalar = Some(self.sgpr(base)).filter(|&register| register != NULL && base != 0x7f);
        let vector = self.vgpr(vector);
        let address = if prefix == "scratch_" {
            let has_vector = match generation {
                12 => self.bit(49),
                11 => self.bit(55),
                10 => base == NULL.into(),
                _ if self.isa == Isa::Gfx942 => self.bit(13),
                _ => scalar.is_none(),
            };
            Address::Scratch { vector: has_vector.then_some(vector), scalar }
        } else {
            Address::Flat { vector, base: scalar.filter(|_| prefix == "global_") }
        };
        let has_lds_bit = generation <= 10 && self.isa != Isa::Gfx942;
        let file = self.register_file(55);
        let memory = Memory {
            address,
            offset,
            data: [self.vgpr(data) + file, 0],
            dst: self.vgpr(dst) + file,
            returns: self.bit(returns),
            is_coherent: prefix != "scratch_"
                && self.bit(match self.isa {
                    Isa::Gfx942 => 25,
                    Isa::Gfx1201 => 51,
                    _ => returns,
                }),
            unmodelled: (has_lds_bit && self.bit(13)).then_some("lds"),
        };
        Some((prefix, name, Body::Memory(memory)))
    }

    pub(super) fn buffer(&mut self) -> Decoded {
        let generation = self.generation;
        let typed = match generation {
            12 => self.bit(21).then(|| self.bits(14, 7)),
            10 => self.bit(27).then(|| self.bits(16, 3) | self.bits(53, 1) << 3),
            _ => self.bit(27).then(|| self.bits(15, 4)),
        };
        let (prefix, name) = match (typed, generation) {
            (Some(opcode), _) => ("tbuffer_", self.isa.mnemonic(Encoding::Mtbuf, opcode)?),
            (None, 12) => ("buffer_", self.name(Encoding::Mubuf, 14, 7)?),
            (None, 9) => ("buffer_", self.name(Encoding::Mubuf, 18, 7)?),
            (None, _) => ("buffer_", self.name(Encoding::Mubuf, 18, 8)?),
        };
        let ([has_offset, has_index], unmodelled) = match generation {
            _ if self.isa.has_unified_registers() => ([12, 13], self.first_set(&[(16, "lds")])),
            12 => ([62, 63], self.first_set(&[(22, "tfe")])),
            11 => ([54, 55], self.first_set(&[(53, "tfe")])),
            _ => ([12, 13], self.first_set(&[(16, "lds"), (55, "tfe")])),
        };
        let (vector, data, resource, scalar, offset, returns) = match generation {
            12 => (64, 32, self.bits(41, 7), self.bits(0, 7), self.bits(72, 24), 52),
            _ => (32, 40, 4 * self.bits(48, 5), self.bits(56, 8), self.bits(0, 12), 14),
        };
        self.length += u32::from(generation == 12);
        let (vector, has_index) = (self.vgpr(vector), self.bit(has_index));
        let data = self.vgpr(data) + self.register_file(55);
        let memory = Memory {
            address: Address::Buffer {
                resource: resource as u8,
                index: has_index.then_some(vector),
                vector: self.bit(has_offset).then_some(vector + u16::from(has_index)),
                scalar: self.operand(scalar),
            },
            offset: offset as i32,
            data: [data, 0],
            dst: data,
            returns: self.bit(returns),
            is_coherent: false,
            unmodelled: typed.map(|_| "a format").or(unmodelled),
        };
        Some((prefix, name, Body::Memory(memory)))
    }

    pub(super) fn image(&mut self) -> Decoded {
        let (opcode, extra_words, unnormalized, half_data, sampler) = match self.generation {
            9 => (self.bits(18, 7), 0, 12, 63, 53),
            10 => (self.bits(18, 7) | self.bits(0, 1) << 7, self.bits(1, 2), 12, 63, 53),
            _ => (self.bits(18, 8), self.bits(0, 1), 7, 17, 58),
        };
        let unmodelled = self.first_set(match self.generation {
            9 => &[(16, "tfe"), (17, "lwe")],
            10 => &[(15, "r128"), (16, "tfe"), (17, "lwe")],
            _ => &[(15, "r128"), (53, "tfe"), (54, "lwe")],
        });
        self.length += extra_words;
        let coordinates = [0, 1, 2].map(|index: u16| match index {
            1.. if extra_words > 0 => self.vgpr(56 + 8 * u32::from(index)),
            _ => self.vgpr(32) + index,
        });
        let image = Image {
            data: self.vgpr(40),
            coordinates,
            resource: 4 * self.bits(48, 5) as u8,
            sampler: 4 * self.bits(sampler, 5) as u8,
            channel_mask: self.bits(8, 4) as u8,
            half_coordinates: self.bit([15, 62, 16][self.generation as usize - 9]),
            half_data: self.bit(half_data),
            unnormalized: self.bit(unnormalized),
            unmodelled,
        };
        Some(("image_", self.isa.mnemonic(Encoding::Mimg, opcode)?, Body::Image(image)))
    }

    pub(super) fn image_gfx12(&mut self) -> Decoded {
        self.length = 3;
        let samples = self.bit(29);
        let image = Image {
            data: self.vgpr(32),
            coordinates: [self.vgpr(64), self.vgpr(72), self.vgpr(80)],
            resource: self.bits(41, 7) as u8,
            sampler: self.bits(55, 7) as u8,
            channel_mask: self.bits(22, 4) as u8,
            half_coordinates: self.bit(6),
            half_data: self.bit(5),
            unnormalized: samples && self.bit(13),
            unmodelled: self.first_set(match samples {
                true => &[(4, "r128"), (3, "tfe"), (40, "lwe")],
                false => &[(4, "r128"), (55, "tfe")],
            }),
        };
        Some(("image_", self.name(Encoding::Mimg, 14, 8)?, Body::Image(image)))
    }
}
