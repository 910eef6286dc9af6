//! Tells the encodings apart, and decodes the scalar ones.

use super::opcodes::Encoding;
use super::{Body, Instruction, Isa, NULL, Operand, Scalar, ScalarForm, ScalarLoad};

/// An instruction's dwords.
pub(super) struct Decoder {
    pub(super) isa: Isa,
    pub(super) generation: u8,
    words: [u32; 6],
    /// Dwords before the literal, if there is one.
    pub(super) length: u32,
    has_literal: bool,
}

/// Decodes the instruction at the start of `code`, unless it is unknown or cut short.
pub(crate) fn decode(isa: Isa, code: &[u8]) -> Option<Instruction> {
    let mut words = [0; 6];
    for (word, bytes) in words.iter_mut().zip(code.as_chunks().0) {
        *word = u32::from_le_bytes(*bytes);
    }
    let generation = isa.generation();
    let mut decoder = Decoder { isa, generation, words, length: 1, has_literal: false };
    let (prefix, name, body) = decoder.any()?;
    let size = 4 * (decoder.length + u32::from(decoder.has_literal));
    (size as usize <= code.len()).then_some(Instruction { prefix, name, size, body })
}

pub(super) type Decoded = Option<(&'static str, &'static str, Body)>;

impl Decoder {
    /// `count` bits from bit `lowest` of the instruction. No field crosses a dword.
    pub(super) fn bits(&self, lowest: u32, count: u32) -> u32 {
        (self.words[lowest as usize / 32] >> (lowest % 32)) & (u32::MAX >> (32 - count))
    }

    pub(super) fn signed_bits(&self, lowest: u32, count: u32) -> i32 {
        (self.bits(lowest, count) << (32 - count)) as i32 >> (32 - count)
    }

    pub(super) fn bit(&self, index: u32) -> bool {
        self.bits(index, 1) != 0
    }

    pub(super) fn vgpr(&self, lowest: u32) -> u16 {
        self.bits(lowest, 8) as u16
    }

    pub(super) fn sgpr(&self, number: u32) -> u8 {
        self.isa.scalar_register(number)
    }

    pub(super) fn name(&self, encoding: Encoding, lowest: u32, count: u32) -> Option<&'static str> {
        self.isa.mnemonic(encoding, self.bits(lowest, count))
    }

    /// `length` must be final by now.
    pub(super) fn literal(&mut self) -> u32 {
        self.has_literal = true;
        self.words[self.length as usize]
    }

    pub(super) fn operand(&mut self, code: u32) -> Operand {
        match code {
            0..128 => Operand::Scalar(self.sgpr(code)),
            128..=192 => Operand::Integer((code - 128) as i8),
            193..=208 => Operand::Integer((192 - code as i32) as i8),
            235..=238 => Operand::Aperture { private: code >= 237, limit: code.is_multiple_of(2) },
            240..=248 => Operand::Float((code - 240) as u8),
            253 => Operand::Scc,
            255 => Operand::Literal(self.literal()),
            256.. => Operand::Vector(code as u16 - 256),
            _ => Operand::Other(code as u16),
        }
    }

    fn any(&mut self) -> Decoded {
        let family = self.bits(26, 6);
        if family < 0b11_0000 {
            return if self.bit(31) { self.scalar() } else { self.short_vector() };
        }
        self.length = 2;
        match (family, self.generation) {
            (0b11_0000, 9) | (0b11_1101, 10..) => self.scalar_load(),
            (0b11_0100, 9) if self.bits(23, 3) == 0b111 => self.packed_vector(),
            (0b11_0011, 10..) if self.bits(24, 2) == 0 => self.packed_vector(),
            (0b11_0100, 9) | (0b11_0101, 10..) => self.long_vector(),
            (0b11_0010, 11..) => self.dual_vector(),
            (0b11_0110, _) => self.local(),
            (0b11_0111, ..12) | (0b11_1011, 12) => self.flat(),
            (0b11_1000 | 0b11_1010, ..12) | (0b11_0001, 12) => self.buffer(),
            (0b11_1100, ..12) => self.image(),
            (0b11_0100 | 0b11_1001, 12) => self.image_gfx12(),
            _ => None,
        }
    }

    fn scalar(&mut self) -> Decoded {
        use ScalarForm::{Immediate, Operands, RegisterAndImmediate};
        let (name, form, sources) = match self.bits(23, 7) {
            0x7f => (self.name(Encoding::Sopp, 16, 7)?, Immediate, 0),
            0x7e => (self.name(Encoding::Sopc, 16, 7)?, Operands, 2),
            0x7d => (self.name(Encoding::Sop1, 8, 8)?, Operands, 1),
            0x60.. => (self.name(Encoding::Sopk, 23, 5)?, RegisterAndImmediate, 0),
            _ => (self.name(Encoding::Sop2, 23, 7)?, Operands, 2),
        };
        let mut src = [Operand::Integer(0); 2];
        for (index, operand) in (0..sources).zip(&mut src) {
            *operand = self.operand(self.bits(8 * index, 8));
        }
        let has_literal = matches!(name, "setreg_imm32_b32" | "fmaak_f32" | "fmamk_f32");
        let literal = if has_literal { self.literal() } else { 0 };
        let (dst, immediate) = (self.sgpr(self.bits(16, 7)), self.bits(0, 16) as u16);
        Some(("s_", name, Body::Scalar(Scalar { form, dst, src, immediate, literal })))
    }

    fn scalar_load(&mut self) -> Decoded {
        let name = match self.generation {
            12 => self.name(Encoding::Smem, 13, 6)?,
            _ => self.name(Encoding::Smem, 18, 8)?,
        };
        let register = self.sgpr(self.bits(57, 7));
        let (register_offset, offset) = match self.generation {
            9 => match (self.bit(17), self.bit(14)) {
                (true, true) => (register, self.signed_bits(32, 21)),
                (true, false) => (NULL, self.signed_bits(32, 21)),
                (false, true) => (register, 0),
                (false, false) => (self.sgpr(self.bits(32, 7)), 0),
            },
            12 => (register, self.signed_bits(32, 24)),
            _ => (register, self.signed_bits(32, 21)),
        };
        let (dst, base) = (self.sgpr(self.bits(6, 7)), self.sgpr(2 * self.bits(0, 6)));
        Some(("s_", name, Body::ScalarLoad(ScalarLoad { dst, base, register_offset, offset })))
    }
}
