//! Lowers vector arithmetic: sources and their modifiers, the operation, then the result's.

use super::operand::{Field, Modifiers, float};
use super::{Lowered, Lowering, UNKNOWN, Unmodelled, Value, writable};
use crate::isa::{EXEC, Extension, Operand, VCC, Vector};
use crate::machine::step::Step;
use crate::machine::wave::{Mode, ZERO};
use crate::meaning::float::{double, single};
use crate::meaning::rounding::{Format, Rounding};
use crate::meaning::{Exact, Meaning, Type, convert, integer};

const SDWA_SIGN_EXTEND: u8 = 1;
const SDWA_PRESERVE: u8 = 2;

pub(super) fn bit(mask: u8, index: usize) -> bool {
    mask >> index & 1 != 0
}

/// What an operation reads and writes besides its vector operands.
#[derive(Clone, Copy)]
pub(super) struct Extras {
    pub(super) mask_source: u8,
    pub(super) mask_dst: u8,
    pub(super) clamp: bool,
    pub(super) omod: u8,
}

impl Extras {
    pub(super) fn of(vector: &Vector) -> Self {
        let mask_dst = writable(vector.mask_dst);
        Self { mask_source: ZERO, mask_dst, clamp: vector.clamp, omod: vector.omod }
    }
}

impl Lowering<'_> {
    pub(super) fn vector(&mut self, name: &'static str, vector: &Vector) -> Lowered {
        if self.variant.mode.indexed_operands() != 0 {
            return self.indexed_by_mode(name, vector);
        }
        if matches!(name, "nop" | "pipeflush" | "clrexcp") {
            return Ok(());
        }
        if let Some(name) = name.strip_prefix("s_") {
            return self.in_scalar_registers(name, vector, vector.mask_dst);
        }
        if let Some(outcome) = self.cross_lane(name, vector) {
            return outcome;
        }
        let vector = &self.shuffle_source(name, vector)?;
        self.packed(name, vector).unwrap_or_else(|| self.arithmetic(name, vector))
    }

    /// Both operations read their sources before either writes.
    pub(super) fn dual(&mut self, first: (&str, &Vector), second: (&str, &Vector)) -> Lowered {
        let reads_result_of = |(_, reader): (&str, &Vector), (_, writer): (&str, &Vector)| {
            reader.src.contains(&Operand::Vector(writer.dst))
        };
        let (first, second) =
            if reads_result_of(second, first) { (second, first) } else { (first, second) };
        self.arithmetic(first.0, first.1)?;
        let held = reads_result_of(second, first).then(|| self.temporary());
        held.inspect(|&held| self.redirect(held));
        self.arithmetic(second.0, second.1)?;
        if let Some(held) = held {
            self.compute(integer::copy(), &[Value::Row(held)]);
            self.redirect(first.1.dst);
        }
        Ok(())
    }

    fn source(
        &mut self,
        vector: &Vector,
        index: usize,
        of: Type,
        meaning: &Meaning,
    ) -> Lowered<Value> {
        let (mut operand, mut is_high) = (vector.src[index], bit(vector.op_sel, index));
        if let Operand::Vector(register) = &mut operand {
            let (whole, names_high) = vector.split_half(self.variant.isa, *register, of.bits());
            (*register, is_high) = (whole, is_high || names_high);
        }
        let mut value = self.fetch(operand, of)?;
        if let (Extension::Sdwa { src_select, sign_extend, .. }, 0 | 1) = (vector.extension, index)
        {
            value = self.extract(value, Field::of_sdwa(src_select[index]), sign_extend[index]);
        }
        let modifiers =
            Modifiers { is_high, abs: bit(vector.abs, index), neg: bit(vector.neg, index) };
        Ok(self.prepare(value, of, modifiers, meaning.denormals))
    }

    pub(super) fn arithmetic(&mut self, name: &str, vector: &Vector) -> Lowered {
        let meaning = Meaning::of(name).ok_or(UNKNOWN)?;
        let mut vector = vector.clone();
        if name.contains("mac_") {
            vector.op_sel = vector.op_sel & 0b1011 | vector.op_sel >> 1 & 0b100;
        }
        let vector = &vector;
        let mut extras = Extras::of(vector);
        let mut sources = Vec::with_capacity(3);
        for (index, of) in meaning.sources().enumerate() {
            if of == Type::Mask {
                let operand = vector.src.get(index).copied().unwrap_or(Operand::Scalar(VCC));
                extras.mask_source = self.mask_operand(operand)?;
            } else {
                sources.push(self.source(vector, index, of, &meaning)?);
            }
        }
        let sets_exec = name.starts_with("cmpx");
        if sets_exec && self.generation() >= 10 {
            extras.mask_dst = EXEC;
        }
        let result = self.operate(&meaning, &mut sources, extras)?;
        if sets_exec && self.generation() == 9 {
            self.copy_scalar(EXEC, (extras.mask_dst, 0), true);
        }
        if let Some(of) = meaning.dst {
            self.write_result(name, vector, result, of);
        }
        Ok(())
    }

    /// Computes a result in its own type's bits. The last step added is the one that gives it.
    pub(super) fn operate(
        &mut self,
        meaning: &Meaning,
        sources: &mut [Value],
        extras: Extras,
    ) -> Lowered<Value> {
        if meaning.swaps_sources {
            sources.swap(0, 1);
        }
        let of = meaning.dst.unwrap_or(Type::Mask);
        let mode = self.variant.mode;
        let rounding = Rounding::from_bits(mode.rounding(of == Type::F32));
        if of == Type::F16 && mode.0 & Mode::FP16_OVERFLOW != 0 {
            return Err(Unmodelled("saturating overflow"));
        }
        let saturates = extras.clamp && !of.is_float() && of != Type::Mask;
        let mut value = match meaning.exact {
            Some(exact) if rounding != Rounding::Nearest => {
                self.directed(meaning, exact, sources, rounding)
            }
            _ => {
                // Conversions to integers saturate anyway.
                let converts = meaning.sources().any(Type::is_float);
                let run = match meaning.saturating {
                    Some(run) if saturates => run,
                    None if saturates && !converts => return Err(Unmodelled("clamp")),
                    _ => meaning.run,
                };
                let step = Step {
                    scalars: [extras.mask_source, ZERO],
                    scalar_dst: extras.mask_dst,
                    immediates: [if meaning.inverts_flag { u64::MAX } else { 0 }, 0],
                    ..Step::new(run)
                };
                let dst = self.temporary();
                self.for_halves(step, dst, sources, true);
                Value::Row(dst)
            }
        };
        if saturates && of.bits() == 16 {
            let (least, most) = if of == Type::I16 { (0xffff_8000, 0x7fff) } else { (0, 0xffff) };
            let sources = [value, Value::Constant(least), Value::Constant(most)];
            value = self.compute(integer::signed_median(), &sources);
        }
        if !of.is_float() {
            return Ok(value);
        }
        let (multiply, clamp) = match of {
            Type::F64 => (double::multiply(), double::clamp()),
            _ => (single::multiply(), single::clamp()),
        };
        if extras.omod != 0 {
            value = self
                .compute(multiply, &[value, float([2.0, 4.0, 0.5][extras.omod as usize - 1], of)]);
        }
        value = self.flush(value, of, meaning.denormals, Mode::flushes_outputs);
        if extras.clamp {
            let nan = if mode.0 & Mode::DX10_CLAMP != 0 { 0.0 } else { f64::NAN };
            value = self.compute(clamp, &[value, float(nan, of)]);
        }
        Ok(if of == Type::F16 { self.compute(convert::single_to_half(), &[value]) } else { value })
    }

    /// Computes an operation as an exact multiply-add, and rounds that.
    fn directed(
        &mut self,
        meaning: &Meaning,
        exact: Exact,
        sources: &[Value],
        rounding: Rounding,
    ) -> Value {
        let mut wide = [Value::Constant(0); 3];
        for ((wide, &source), of) in wide.iter_mut().zip(sources).zip(meaning.sources()) {
            *wide = if of == Type::F64 {
                source
            } else {
                self.compute(convert::to_double(exact), &[source])
            };
        }
        let [a, b, c] = wide;
        let [one, minus_one] = [1.0, -1.0].map(|value| float(value, Type::F64));
        // The zero that changes no sum, not even that of a zero.
        let nothing = float(if rounding == Rounding::Down { 0.0 } else { -0.0 }, Type::F64);
        let operands = match exact {
            Exact::Sum => [a, one, b],
            Exact::Difference => [b, minus_one, a],
            Exact::Product => [a, b, nothing],
            Exact::Fused => [a, b, c],
            Exact::Float | Exact::Signed | Exact::Unsigned => [a, one, nothing],
        };
        let format = match meaning.dst {
            Some(Type::F16) => Format::Half,
            Some(Type::F32) => Format::Single,
            _ => Format::Double,
        };
        let (step, dst) = (Step::new(convert::rounded(format)), self.temporary());
        self.for_halves(Step { parameter: rounding as u8, ..step }, dst, &operands, false);
        match format {
            Format::Half => {
                self.compute(convert::half_to_single(), &[Value::Row(dst), Value::Constant(0)])
            }
            _ => Value::Row(dst),
        }
    }

    fn write_result(&mut self, name: &str, vector: &Vector, mut value: Value, of: Type) {
        let (dst, names_high) = vector.split_half(self.variant.isa, vector.dst, of.bits());
        let (old, zero) = (Value::Row(dst), Value::Constant(0));
        if let Extension::Sdwa { dst_select, dst_unused, .. } = vector.extension {
            let field = Field::of_sdwa(dst_select);
            if field.width == 32 && of.bits() == 16 {
                self.insert(value, Field::half(false), zero);
            } else if field.width < 32 && dst_unused == SDWA_SIGN_EXTEND {
                value = self.extract(value, Field { start: 0, ..field }, true);
                self.insert(value, Field { width: 32 - field.start, ..field }, zero);
            } else if field.width < 32 {
                self.insert(value, field, if dst_unused == SDWA_PRESERVE { old } else { zero });
            }
        } else if of.bits() == 16 {
            // The operations that gfx9 inherited clear the other half.
            let inherited =
                vector.has_short_form && !name.contains("mac") || name.contains("legacy");
            let around = if inherited && self.generation() == 9 { zero } else { old };
            self.insert(value, Field::half(names_high || bit(vector.op_sel, 3)), around);
        }
        self.redirect(dst);
    }
}
