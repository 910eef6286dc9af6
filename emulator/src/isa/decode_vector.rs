//! Decodes vector arithmetic: VOP1, VOP2, VOPC, VOP3, VOP3P and VOPD, with SDWA and DPP.

use super::decode::{Decoded, Decoder};
use super::opcodes::Encoding;
use super::{AGPR0, Body, Extension, Operand, VCC, Vector};

const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const SDWA: u32 = 249;
const DPP16: u32 = 250;

/// Whether the destination is also the last source.
pub(crate) fn accumulates(name: &str) -> bool {
    let stems = ["mac_", "fmac_", "pk_fmac_", "dot2c_", "dot2acc_", "dot4c_", "dot8c_"];
    stems.iter().any(|stem| name.starts_with(stem))
}

fn has_carry_out(name: &str) -> bool {
    name.contains("_co_")
        || name.starts_with("div_scale_")
        || matches!(name, "mad_u64_u32" | "mad_i64_i32")
}

impl Decoder {
    /// The first source, and the DPP dword if its code calls for one.
    fn first_source(&mut self, code: u32) -> (Operand, Extension) {
        let start = 32 * self.length;
        let extension = match code {
            DPP16 => Extension::Dpp16 {
                control: self.bits(start + 8, 9) as u16,
                fetch_inactive: self.generation >= 10 && self.bit(start + 18),
                bound_control: self.bit(start + 19),
                bank_mask: self.bits(start + 24, 4) as u8,
                row_mask: self.bits(start + 28, 4) as u8,
            },
            DPP8 | DPP8_FETCH_INACTIVE if self.generation >= 10 => {
                Extension::Dpp8 { selects: self.bits(start + 8, 24), fetch_inactive: code != DPP8 }
            }
            _ => return (self.operand(code), Extension::None),
        };
        self.length += 1;
        (Operand::Vector(self.vgpr(start)), extension)
    }

    /// Fills in the third source, which a short encoding has no field for.
    fn short_form(&mut self, name: &str, dst: u16, first: Operand, second: Operand) -> Vector {
        let src = match name.split('_').next() {
            Some("madmk" | "fmamk") => [first, Operand::Literal(self.literal()), second],
            Some("madak" | "fmaak") => [first, second, Operand::Literal(self.literal())],
            _ if accumulates(name) => [first, second, Operand::Vector(dst)],
            _ => [first, second, Operand::Scalar(VCC)],
        };
        Vector { short: true, has_short_form: true, ..Vector::plain(dst, src) }
    }

    pub(super) fn short_vector(&mut self) -> Decoded {
        let is_comparison = self.bits(25, 6) == 0x3e;
        let name = match self.bits(25, 6) {
            0x3f => self.name(Encoding::Vop1, 9, 8)?,
            0x3e => self.name(Encoding::Vopc, 17, 8)?,
            _ => self.name(Encoding::Vop2, 25, 6)?,
        };
        if self.bits(0, 9) == SDWA && self.generation <= 10 {
            return Some(("v_", name, Body::Vector(self.sdwa(name, is_comparison))));
        }
        let (first, extension) = self.first_source(self.bits(0, 9));
        let mut vector = self.short_form(name, self.vgpr(17), first, Operand::Vector(self.vgpr(9)));
        vector.extension = extension;
        if let Extension::Dpp16 { .. } = extension {
            vector.neg = (self.bits(52, 1) | self.bits(54, 1) << 1) as u8;
            vector.abs = (self.bits(53, 1) | self.bits(55, 1) << 1) as u8;
        }
        Some(("v_", name, Body::Vector(name_accumulators(name, vector))))
    }

    fn sdwa(&mut self, name: &str, is_comparison: bool) -> Vector {
        self.length = 2;
        let [first, second] = [(32, 55), (9, 63)].map(|(field, is_scalar)| {
            self.operand(self.bits(field, 8) + if self.bit(is_scalar) { 0 } else { 256 })
        });
        let mut vector = self.short_form(name, self.vgpr(17), first, second);
        vector.neg = (self.bits(52, 1) | self.bits(60, 1) << 1) as u8;
        vector.abs = (self.bits(53, 1) | self.bits(61, 1) << 1) as u8;
        if !is_comparison {
            (vector.clamp, vector.omod) = (self.bit(45), self.bits(46, 2) as u8);
        } else if self.bit(47) {
            vector.mask_dst = self.sgpr(self.bits(40, 7));
        }
        vector.extension = Extension::Sdwa {
            src_select: [self.bits(48, 3) as u8, self.bits(56, 3) as u8],
            sign_extend: [self.bit(51), self.bit(59)],
            dst_select: self.bits(40, 3) as u8,
            dst_unused: self.bits(43, 2) as u8,
        };
        vector
    }

    /// The fields that VOP3 and VOP3P share.
    fn long_form(&mut self, name: &str) -> Vector {
        let (first, extension) = self.first_source(self.bits(32, 9));
        let (dst, second) = (self.vgpr(0), self.operand(self.bits(41, 9)));
        let third =
            if accumulates(name) { Operand::Vector(dst) } else { self.operand(self.bits(50, 9)) };
        Vector {
            abs: self.bits(8, 3) as u8,
            neg: self.bits(61, 3) as u8,
            clamp: self.bit(15),
            extension,
            ..Vector::plain(dst, [first, second, third])
        }
    }

    pub(super) fn long_vector(&mut self) -> Decoded {
        let opcode = self.bits(16, 10);
        let vop1 = if self.generation == 9 { 320 } else { 384 };
        let own = self.isa.mnemonic(Encoding::Vop3, opcode);
        let name = own.or_else(|| match opcode {
            0..256 => self.isa.mnemonic(Encoding::Vopc, opcode),
            256..320 => self.isa.mnemonic(Encoding::Vop2, opcode - 256),
            _ => self.isa.mnemonic(Encoding::Vop1, opcode.checked_sub(vop1)?),
        })?;
        let mut vector = self.long_form(name);
        vector.has_short_form = own.is_none();
        vector.omod = self.bits(59, 2) as u8;
        if has_carry_out(name) {
            (vector.mask_dst, vector.abs) = (self.sgpr(self.bits(8, 7)), 0);
        } else {
            (vector.mask_dst, vector.op_sel) = (self.sgpr(self.bits(0, 7)), self.bits(11, 4) as u8);
        }
        Some(("v_", name, Body::Vector(name_accumulators(name, vector))))
    }

    pub(super) fn packed_vector(&mut self) -> Decoded {
        let name = self.name(Encoding::Vop3p, 16, 7)?;
        let mut vector = self.long_form(name);
        vector.op_sel = self.bits(11, 3) as u8;
        vector.op_sel_hi = (self.bits(59, 2) | self.bits(14, 1) << 2) as u8;
        Some(("v_", name, Body::Vector(name_accumulators(name, vector))))
    }

    pub(super) fn dual_vector(&mut self) -> Decoded {
        let names = [self.name(Encoding::Vopd, 22, 4)?, self.name(Encoding::Vopd, 17, 5)?];
        let x_dst = self.vgpr(56);
        // The two destinations differ in their lowest bit, which is left out of the second.
        let y_dst = (self.bits(49, 7) as u16) << 1 | !x_dst & 1;
        let [x, y] = [(names[0], x_dst, 0), (names[1], y_dst, 32)].map(|(name, dst, start)| {
            let first = self.operand(self.bits(start, 9));
            self.short_form(name, dst, first, Operand::Vector(self.vgpr(start + 9)))
        });
        Some(("v_dual_", names[0], Body::Dual(x, names[1], y)))
    }
}

/// Moves to and from accumulation registers encode them like ordinary ones.
fn name_accumulators(name: &str, mut vector: Vector) -> Vector {
    if matches!(name, "accvgpr_write_b32" | "accvgpr_mov_b32") {
        vector.dst += AGPR0;
    }
    if let ("accvgpr_read_b32" | "accvgpr_mov_b32", Operand::Vector(register)) =
        (name, &mut vector.src[0])
    {
        *register += AGPR0;
    }
    vector
}
