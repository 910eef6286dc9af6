//! Lowers packed and mixed-precision arithmetic to the plain operations that it is made of.

use super::operand::{Field, Modifiers};
use super::vector::{Extras, bit};
use super::{Lowered, Lowering, UNKNOWN, Unmodelled, Value};
use crate::isa::{Operand, Vector};
use crate::meaning::{Denormals, Meaning, Type, convert, integer};

impl Lowering<'_> {
    /// `None` if the instruction is not one of these.
    pub(super) fn packed(&mut self, name: &str, vector: &Vector) -> Option<Lowered> {
        if let Some(name) = name.strip_prefix("pk_") {
            return Some(self.pairwise(name, vector));
        }
        if let Some((operation, part)) = name.split_once("_mix") {
            return Some(self.mixed(operation, part, vector));
        }
        let is_vop3p = !vector.has_short_form && !matches!(name, "dot2_f16_f16" | "dot2_bf16_bf16");
        (name.starts_with("dot") && is_vop3p).then(|| self.dot_product(name, vector))
    }

    fn pairwise(&mut self, name: &str, vector: &Vector) -> Lowered {
        let meaning = Meaning::of(name).ok_or(UNKNOWN)?;
        let op_sel_hi = if vector.has_short_form { 0b111 } else { vector.op_sel_hi };
        let is_wide = meaning.dst.is_some_and(|of| of.bits() == 32);
        let mut results = [Value::Constant(0); 2];
        for (half, (selects, negations)) in
            [(vector.op_sel, vector.neg), (op_sel_hi, vector.abs)].into_iter().enumerate()
        {
            let mut sources = Vec::with_capacity(3);
            for (index, of) in meaning.sources().enumerate() {
                // A packed move takes one word from each source.
                let (index, selects) =
                    if name == "mov_b32" { (half, vector.op_sel) } else { (index, selects) };
                let is_high = bit(selects, index);
                let operand = match vector.src[index] {
                    operand if !(is_wide && is_high) => operand,
                    Operand::Vector(register) => Operand::Vector(register + 1),
                    Operand::Scalar(register) => Operand::Scalar(register + 1),
                    Operand::Integer(value) => Operand::Integer(value >> 7),
                    _ => Operand::Integer(0),
                };
                let value = self.fetch(operand, of)?;
                let modifiers = Modifiers { is_high, abs: false, neg: bit(negations, index) };
                sources.push(self.prepare(value, of, modifiers, meaning.denormals));
            }
            results[half] = self.operate(&meaning, &mut sources, Extras::of(vector))?;
        }
        if is_wide {
            self.redirect(vector.dst + 1);
            self.compute(integer::copy(), &results[..1]);
        } else {
            self.compute(integer::pack(), &results);
        }
        self.redirect(vector.dst);
        Ok(())
    }

    /// Each source is a single or either half, and so is the result.
    fn mixed(&mut self, operation: &str, part: &str, vector: &Vector) -> Lowered {
        let meaning =
            Meaning::of(if operation == "mad" { "mad_f32" } else { "fma_f32" }).ok_or(UNKNOWN)?;
        let mut sources = [Value::Constant(0); 3];
        for (index, source) in sources.iter_mut().enumerate() {
            let of = if bit(vector.op_sel_hi, index) { Type::F16 } else { Type::F32 };
            let [is_high, abs, neg] =
                [vector.op_sel, vector.abs, vector.neg].map(|mask| bit(mask, index));
            let value = self.fetch(vector.src[index], of)?;
            let denormals = if of == Type::F16 { Denormals::ByMode } else { meaning.denormals };
            *source = self.prepare(value, of, Modifiers { is_high, abs, neg }, denormals);
        }
        let result = self.operate(&meaning, &mut sources, Extras::of(vector))?;
        if part != "_f32" {
            let half = self.compute(convert::single_to_half(), &[result]);
            self.insert(half, Field::half(part == "hi_f16"), Value::Row(vector.dst));
        }
        self.redirect(vector.dst);
        Ok(())
    }

    fn dot_product(&mut self, name: &str, vector: &Vector) -> Lowered {
        let mut plain = Vector { op_sel: 0, abs: 0, neg: 0, ..vector.clone() };
        if let Some((stem, width)) = name.split_once("_iu") {
            let [a, b] = [0, 1].map(|index| if bit(vector.neg, index) { 'i' } else { 'u' });
            return self.arithmetic(&format!("{stem}_{a}{b}{width}"), &plain);
        }
        if !name.starts_with("dot2") {
            return self.arithmetic(name, &plain);
        }
        if vector.op_sel & 4 != 0 {
            return Err(Unmodelled("op_sel on its addend"));
        }
        let of = if name.ends_with("_f16") { Type::RawF16 } else { Type::B16 };
        for index in 0..2 {
            let value = self.fetch(vector.src[index], of)?;
            let halves = [(vector.op_sel, vector.neg), (vector.op_sel_hi, vector.abs)].map(
                |(selects, negations)| {
                    let modifiers = Modifiers {
                        is_high: bit(selects, index),
                        abs: false,
                        neg: bit(negations, index),
                    };
                    self.prepare(value, of, modifiers, Denormals::Kept)
                },
            );
            if let Value::Row(row) = self.compute(integer::pack(), &halves) {
                plain.src[index] = Operand::Vector(row);
            }
        }
        plain.neg = vector.neg & 4;
        self.arithmetic(name, &plain)
    }
}
