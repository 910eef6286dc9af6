//! Instructions as text, in LLVM's syntax but without most modifiers.

use crate::isa::{self, AGPR0, Address, Body, EXEC, INLINE_FLOATS, Isa, M0, Memory, NULL, Operand};
use crate::isa::{Image, Scalar, ScalarForm, ScalarLoad, TTMP0, VCC, Vector};
use crate::lower::float_as_vector;
use crate::meaning::memory::{Kind, Transfer};
use crate::meaning::{Meaning, Type, scalar};

/// The text and size of the instruction at the start of `code`.
pub(crate) fn disassemble(isa: Isa, wave64: bool, code: &[u8]) -> (String, usize) {
    let Some(instruction) = isa::decode(isa, code) else {
        let word = code.iter().take(4).rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
        return (format!(".long {word:#010x}"), code.len().min(4));
    };
    let printer = Printer { isa, mask_words: 1 + u16::from(wave64) };
    let line = |name: &str, operands: Option<Vec<String>>| {
        let operands = operands.unwrap_or_default().join(", ");
        format!("{}{name} {operands}", instruction.prefix).trim_end().to_owned()
    };
    let name = instruction.name;
    let text = match &instruction.body {
        Body::Scalar(scalar) => line(name, printer.scalar(name, scalar)),
        Body::ScalarLoad(load) => line(name, printer.scalar_load(name, load)),
        Body::Vector(vector) => line(name, printer.vector(name, vector, false)),
        Body::Dual(first, second_name, second) => {
            let halves = [(name, first), (second_name, second)];
            halves.map(|(name, vector)| line(name, printer.vector(name, vector, true))).join(" :: ")
        }
        Body::Memory(memory) => line(name, printer.memory(name, memory)),
        Body::Image(image) => line(name, Some(printer.image(name, image))),
    };
    (text, instruction.size as usize)
}

/// Its methods list operands, which they can only for instructions that are modelled.
struct Printer {
    isa: Isa,
    mask_words: u16,
}

fn range(file: &str, first: u16, count: u16) -> String {
    match count {
        0 | 1 => format!("{file}{first}"),
        _ => format!("{file}[{first}:{}]", first + count - 1),
    }
}

fn vgprs(first: u16, count: u16) -> String {
    if first < AGPR0 { range("v", first, count) } else { range("a", first - AGPR0, count) }
}

fn words(of: Type) -> u16 {
    of.bits().div_ceil(32) as u16
}

fn hex(value: i32) -> String {
    format!("{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

fn with_offset(mut operands: Vec<String>, offset: &str) -> Vec<String> {
    operands.last_mut().into_iter().for_each(|last| *last += offset);
    operands
}

impl Printer {
    fn sgprs(&self, first: u8, count: u16) -> String {
        let (name, base) = match first {
            NULL => return "null".into(),
            M0 => return "m0".into(),
            102 | 103 if self.isa.generation() == 9 => ("flat_scratch", 102),
            104 | 105 if self.isa.generation() == 9 => ("xnack_mask", 104),
            0..VCC => return range("s", first.into(), count),
            VCC..TTMP0 => ("vcc", VCC),
            TTMP0..M0 => return range("ttmp", (first - TTMP0).into(), count),
            _ => ("exec", EXEC),
        };
        let part = if count > 1 {
            ""
        } else if first == base {
            "_lo"
        } else {
            "_hi"
        };
        format!("{name}{part}")
    }

    fn operand(&self, operand: Operand, count: u16) -> String {
        match operand {
            Operand::Scalar(register) => self.sgprs(register, count),
            Operand::Vector(register) => vgprs(register, count),
            Operand::Integer(value) => value.to_string(),
            Operand::Float(index) => format!("{:?}", INLINE_FLOATS[index as usize] as f32),
            Operand::Literal(bits) => format!("{bits:#x}"),
            Operand::Scc => "src_scc".into(),
            Operand::Aperture { private, limit } => {
                let space = if private { "private" } else { "shared" };
                format!("src_{space}_{}", if limit { "limit" } else { "base" })
            }
            Operand::Other(code) => format!("operand{code}"),
        }
    }

    fn scalar(&self, name: &str, scalar: &Scalar) -> Option<Vec<String>> {
        let immediate = format!("{:#x}", scalar.immediate);
        let (dst, sources, operands) = match (scalar.form, name) {
            (ScalarForm::Immediate, _) if scalar.immediate == 0 => return None,
            (ScalarForm::Immediate, _) => return Some(vec![immediate]),
            (_, "setreg_imm32_b32") => {
                return Some(vec![immediate, format!("{:#x}", scalar.literal)]);
            }
            (_, "setreg_b32") => return Some(vec![immediate, self.sgprs(scalar.dst, 1)]),
            (ScalarForm::RegisterAndImmediate, _) => {
                return Some(vec![
                    self.sgprs(scalar.dst, 1 + u16::from(name == "call_b64")),
                    immediate,
                ]);
            }
            (_, "getpc_b64") => (Some(Type::B64), vec![], scalar.src.to_vec()),
            (_, "setpc_b64") => (None, vec![Type::B64], scalar.src.to_vec()),
            (_, "swappc_b64") => (Some(Type::B64), vec![Type::B64], scalar.src.to_vec()),
            _ => match float_as_vector(name, scalar) {
                Some(vector) => {
                    let meaning = Meaning::of(name)?;
                    let shown = if name.starts_with("fmac") { 2 } else { 3 };
                    (meaning.dst, meaning.sources().take(shown).collect(), vector.src.to_vec())
                }
                None => {
                    let meaning = scalar::meaning(name)?;
                    (
                        meaning.dst,
                        meaning.sources.into_iter().flatten().collect(),
                        scalar.src.to_vec(),
                    )
                }
            },
        };
        let sources = sources.into_iter().zip(operands).map(|(of, it)| self.operand(it, words(of)));
        Some(dst.map(|of| self.sgprs(scalar.dst, words(of))).into_iter().chain(sources).collect())
    }

    fn scalar_load(&self, name: &'static str, load: &ScalarLoad) -> Option<Vec<String>> {
        let transfer = Transfer::of(name).filter(|transfer| transfer.kind == Kind::Load)?;
        let offset = match (load.register_offset, load.offset) {
            (NULL, offset) => hex(offset),
            (register, 0) => self.sgprs(register, 1),
            (register, offset) => format!("{} offset:{}", self.sgprs(register, 1), hex(offset)),
        };
        Some(vec![self.sgprs(load.dst, transfer.registers()), self.sgprs(load.base, 2), offset])
    }

    fn vector(&self, name: &str, vector: &Vector, is_dual: bool) -> Option<Vec<String>> {
        let plain = |count| vector.src[..count].iter().map(|&operand| self.operand(operand, 1));
        let scalar_dst = self.sgprs(self.isa.scalar_register(vector.dst.into()), 1);
        let (dst, count) = match name {
            "readfirstlane_b32" => (scalar_dst, 1),
            "readlane_b32" => (scalar_dst, 2),
            "writelane_b32" | "mbcnt_lo_u32_b32" | "mbcnt_hi_u32_b32" => (vgprs(vector.dst, 1), 2),
            _ => return self.arithmetic(name, vector, is_dual),
        };
        Some([dst].into_iter().chain(plain(count)).collect())
    }

    fn arithmetic(&self, name: &str, vector: &Vector, is_dual: bool) -> Option<Vec<String>> {
        let is_packed = name.starts_with("pk_");
        let stem = name.trim_start_matches("pk_").trim_start_matches("s_");
        let meaning = Meaning::of(if name.contains("_mix") { "fma_f32" } else { stem })?;
        let words = |of: Type| if is_packed { of.bits() as u16 / 16 } else { words(of) };
        let named = |operand: Operand, of: Type| match operand {
            _ if of == Type::Mask => self.operand(operand, self.mask_words),
            Operand::Vector(register)
                if let (whole, true) = vector.split_half(self.isa, register, of.bits()) =>
            {
                format!("v{whole}.h")
            }
            _ => self.operand(operand, words(of)),
        };
        let mut operands = Vec::from_iter(meaning.dst.map(|of| match name.starts_with("s_") {
            true => self.sgprs(vector.mask_dst, 1),
            false => named(Operand::Vector(vector.dst), of),
        }));
        if meaning.has_flag && !(name.starts_with("cmpx") && self.isa.generation() >= 10) {
            operands.push(self.sgprs(vector.mask_dst, self.mask_words));
        }
        let mut types: Vec<_> = meaning.sources().collect();
        if name == "pk_mov_b32" {
            types.push(Type::B32);
        } else if isa::accumulates(name) || is_dual && name.starts_with("cndmask") {
            types.truncate(2);
        }
        let shows_signs = !is_packed && (vector.has_short_form || !name.starts_with("dot"));
        for (index, (of, operand)) in types.into_iter().zip(vector.src).enumerate() {
            let text = named(operand, of);
            let mark =
                |mask: u8, mark| if shows_signs && mask >> index & 1 != 0 { mark } else { "" };
            operands.push(format!(
                "{}{bar}{text}{bar}",
                mark(vector.neg, "-"),
                bar = mark(vector.abs, "|")
            ));
        }
        Some(operands)
    }

    fn memory(&self, name: &'static str, memory: &Memory) -> Option<Vec<String>> {
        let transfer = Transfer::of(name)?;
        let (registers, is_local) =
            (transfer.registers(), matches!(memory.address, Address::Local(_)));
        let addresses = 1 + u16::from(transfer.pair_stride.is_some());
        let (dst, data) = match transfer.kind {
            Kind::Fence | Kind::Hint => return None,
            Kind::Load => (Some(vgprs(memory.dst, registers * addresses)), 0),
            Kind::Store => (None, addresses),
            Kind::Atomic { .. } => (
                memory.returns.then(|| vgprs(memory.dst, registers)),
                1 + u16::from(transfer.has_second_operand()),
            ),
        };
        let data: Vec<_> = match is_local {
            true => {
                memory.data[..data.into()].iter().map(|&first| vgprs(first, registers)).collect()
            }
            false => {
                (data > 0).then(|| vgprs(memory.data[0], data * registers)).into_iter().collect()
            }
        };
        let or_off = |operand: Option<String>| operand.unwrap_or("off".into());
        let (address, base) = match memory.address {
            Address::Local(vector) => (vgprs(vector, 1), None),
            Address::Flat { vector, base } => {
                (vgprs(vector, 1 + u16::from(base.is_none())), base.map(|base| self.sgprs(base, 2)))
            }
            Address::Scratch { vector, scalar } => {
                (or_off(vector.map(|it| vgprs(it, 1))), scalar.map(|it| self.sgprs(it, 1)))
            }
            Address::Buffer { resource, index, vector, scalar } => {
                let count = u16::from(index.is_some()) + u16::from(vector.is_some());
                let address = or_off(index.or(vector).map(|first| vgprs(first, count)));
                let data = data.into_iter().next().or(dst)?;
                let operands =
                    vec![data, address, self.sgprs(resource, 4), self.operand(scalar, 1)];
                return Some(with_offset(operands, &offset_text(&transfer, memory.offset)));
            }
        };
        let operands = dst.into_iter().chain([address]).chain(data).chain(base).collect();
        Some(with_offset(operands, &offset_text(&transfer, memory.offset)))
    }

    /// Only the first register of the data and of the address is shown.
    fn image(&self, name: &str, image: &Image) -> Vec<String> {
        let sampler = name.starts_with("sample").then(|| self.sgprs(image.sampler, 4));
        let operands =
            [vgprs(image.data, 1), vgprs(image.coordinates[0], 1), self.sgprs(image.resource, 8)];
        with_offset(
            operands.into_iter().chain(sampler).collect(),
            &format!(" dmask:{:#x}", image.channel_mask),
        )
    }
}

fn offset_text(transfer: &Transfer, offset: i32) -> String {
    let field = |name, value| if value == 0 { String::new() } else { format!(" {name}:{value}") };
    match transfer.pair_stride {
        Some(_) => field("offset0", offset & 0xff) + &field("offset1", offset >> 8),
        None => field("offset", offset),
    }
}
