//! Decoded instructions, in one form for all generations.

use super::Isa;

/// Scalar register numbers. gfx11 swapped `M0` and `NULL`, which decoding undoes.
pub(crate) const VCC: u8 = 106;
pub(crate) const TTMP0: u8 = 108;
pub(crate) const M0: u8 = 124;
pub(crate) const NULL: u8 = 125;
pub(crate) const EXEC: u8 = 126;
/// Vector register numbers from here on are accumulation registers.
pub(crate) const AGPR0: u16 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    Scalar(u8),
    Vector(u16),
    Integer(i8),
    /// An index into [`INLINE_FLOATS`].
    Float(u8),
    Literal(u32),
    Scc,
    /// The base or limit of LDS or private memory among flat addresses.
    Aperture {
        private: bool,
        limit: bool,
    },
    /// An encoding that is reserved or not modelled.
    Other(u16),
}

/// The last is 1/2π as the hardware has it, one step below the nearest double.
pub(crate) const INLINE_FLOATS: [f64; 9] =
    [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, f64::from_bits(0x3fc4_5f30_6dc9_c882)];

#[derive(Clone, Debug)]
pub(crate) struct Instruction {
    /// `s_`, `v_`, `global_` and so on.
    pub(crate) prefix: &'static str,
    /// The rest of the mnemonic.
    pub(crate) name: &'static str,
    pub(crate) size: u32,
    pub(crate) body: Body,
}

#[derive(Clone, Debug)]
pub(crate) enum Body {
    Scalar(Scalar),
    ScalarLoad(ScalarLoad),
    Vector(Vector),
    /// Two operations issued together, and the second one's name.
    Dual(Vector, &'static str, Vector),
    Memory(Memory),
    Image(Image),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ScalarForm {
    /// Sources and perhaps a destination.
    Operands,
    /// A register, in `dst`, and 16 bits.
    RegisterAndImmediate,
    Immediate,
}

#[derive(Clone, Debug)]
pub(crate) struct Scalar {
    pub(crate) form: ScalarForm,
    pub(crate) dst: u8,
    pub(crate) src: [Operand; 2],
    pub(crate) immediate: u16,
    pub(crate) literal: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct ScalarLoad {
    pub(crate) dst: u8,
    pub(crate) base: u8,
    pub(crate) register_offset: u8,
    pub(crate) offset: i32,
}

/// Modifiers have one bit for each source; `op_sel` has a fourth for the destination.
#[derive(Clone, Debug)]
pub(crate) struct Vector {
    pub(crate) dst: u16,
    /// Where a comparison's result or a carry goes.
    pub(crate) mask_dst: u8,
    pub(crate) src: [Operand; 3],
    /// For packed operations, the negation of the high halves.
    pub(crate) abs: u8,
    pub(crate) neg: u8,
    pub(crate) op_sel: u8,
    pub(crate) op_sel_hi: u8,
    pub(crate) clamp: bool,
    pub(crate) omod: u8,
    /// The encoding is VOP1, VOP2 or VOPC.
    pub(crate) short: bool,
    /// The operation has such an encoding, though it may be written in VOP3 here.
    pub(crate) has_short_form: bool,
    pub(crate) extension: Extension,
}

impl Vector {
    /// The register that an operand of `bits` lies in, and whether it is the high half. From gfx11
    /// on, the short encodings name that half by adding 128.
    pub(crate) fn split_half(&self, isa: Isa, register: u16, bits: u32) -> (u16, bool) {
        let is_high =
            self.short && isa.generation() >= 11 && bits == 16 && (128..256).contains(&register);
        (register - 128 * u16::from(is_high), is_high)
    }

    /// An operation with no modifiers.
    pub(crate) fn plain(dst: u16, src: [Operand; 3]) -> Self {
        Self {
            dst,
            mask_dst: VCC,
            src,
            abs: 0,
            neg: 0,
            op_sel: 0,
            op_sel_hi: 0,
            clamp: false,
            omod: 0,
            short: false,
            has_short_form: false,
            extension: Extension::None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extension {
    None,
    Sdwa { src_select: [u8; 2], sign_extend: [bool; 2], dst_select: u8, dst_unused: u8 },
    Dpp16 { control: u16, row_mask: u8, bank_mask: u8, bound_control: bool, fetch_inactive: bool },
    Dpp8 { selects: u32, fetch_inactive: bool },
}

#[derive(Clone, Debug)]
pub(crate) struct Memory {
    pub(crate) address: Address,
    pub(crate) offset: i32,
    pub(crate) data: [u16; 2],
    pub(crate) dst: u16,
    /// An atomic returns the old value. LDS instructions say so in their name.
    pub(crate) returns: bool,
    /// A load must see other work-groups' stores, as an atomic one does.
    pub(crate) is_coherent: bool,
    /// A set bit whose effect is not modelled.
    pub(crate) unmodelled: Option<&'static str>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Address {
    Local(u16),
    /// A 64-bit address in vector registers, or a scalar one and a 32-bit vector offset.
    Flat {
        vector: u16,
        base: Option<u8>,
    },
    Scratch {
        vector: Option<u16>,
        scalar: Option<u8>,
    },
    Buffer {
        resource: u8,
        index: Option<u16>,
        vector: Option<u16>,
        scalar: Operand,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Image {
    pub(crate) data: u16,
    /// The registers of the first three coordinates, of which the image uses some.
    pub(crate) coordinates: [u16; 3],
    pub(crate) resource: u8,
    pub(crate) sampler: u8,
    pub(crate) channel_mask: u8,
    /// Coordinates have 16 bits, two to a register.
    pub(crate) half_coordinates: bool,
    /// Data has 16 bits a channel.
    pub(crate) half_data: bool,
    pub(crate) unnormalized: bool,
    pub(crate) unmodelled: Option<&'static str>,
}
