//! Lowers scalar arithmetic.

use super::{Lowered, Lowering, UNKNOWN, writable};
use crate::isa::{M0, Operand, Scalar, ScalarForm, Vector};
use crate::machine::context::Context;
use crate::machine::step::{Flow, Step};
use crate::machine::wave::{ONES, SCALAR_TEMPORARY, SCC, Slot, Wave, ZERO};
use crate::meaning::{Meaning, Type, scalar};

/// A scalar float instruction as the vector one that computes the same.
pub(crate) fn float_as_vector(name: &str, scalar: &Scalar) -> Option<Vector> {
    if !name.split('_').any(|word| matches!(word, "f16" | "f32")) {
        return None;
    }
    let ([a, b], literal) = (scalar.src, Operand::Literal(scalar.literal));
    let src = match name {
        "fmaak_f32" => [a, b, literal],
        "fmamk_f32" => [a, literal, b],
        _ => [a, b, Operand::Scalar(scalar.dst)],
    };
    Some(Vector { op_sel: u8::from(name == "cvt_hi_f32_f16"), ..Vector::plain(0, src) })
}

impl Lowering<'_> {
    pub(super) fn scalar(&mut self, name: &str, scalar: &Scalar) -> Lowered {
        if let Some(outcome) = self.control(name, scalar) {
            return outcome;
        }
        if let Some(vector) = float_as_vector(name, scalar) {
            return self.in_scalar_registers(name, &vector, scalar.dst);
        }
        if name.starts_with("movrel") {
            return self.indexed_scalar_move(name, scalar);
        }
        if scalar.form != ScalarForm::RegisterAndImmediate {
            return self.scalar_arithmetic(name, scalar.dst, scalar.src);
        }
        let immediate = Operand::Literal(match name.ends_with("u32") {
            true => scalar.immediate.into(),
            false => scalar.immediate as i16 as u32,
        });
        match name {
            "movk_i32" => self.scalar_arithmetic("mov_b32", scalar.dst, [immediate; 2]),
            "cmovk_i32" => self.scalar_arithmetic("cmov_b32", scalar.dst, [immediate; 2]),
            _ => {
                let sources = [Operand::Scalar(scalar.dst), immediate];
                self.scalar_arithmetic(&name.replace("k_", "_"), scalar.dst, sources)
            }
        }
    }

    pub(super) fn scalar_arithmetic(
        &mut self,
        name: &str,
        dst: u8,
        sources: [Operand; 2],
    ) -> Lowered {
        let meaning = scalar::meaning(name).ok_or(UNKNOWN)?;
        let mut operands = [(ZERO, 0); 2];
        for ((operand, source), of) in operands.iter_mut().zip(sources).zip(meaning.sources) {
            if let Some(of) = of {
                *operand = self.scalar_operand(source, of)?;
            }
        }
        if meaning.reads_dst {
            operands[1] = (writable(dst), 0);
        }
        self.steps.push(Step {
            scalars: operands.map(|(register, _)| register),
            immediates: operands.map(|(_, immediate)| immediate),
            scalar_dst: writable(dst),
            parameter: meaning.parameter,
            ..Step::new(meaning.run)
        });
        Ok(())
    }

    /// Computes a vector operation on scalars, whatever lanes are active, and keeps one result.
    pub(super) fn in_scalar_registers(&mut self, name: &str, vector: &Vector, dst: u8) -> Lowered {
        fn first_lane(wave: &mut Wave, _: &mut Context, step: &Step) -> Flow {
            let value = wave.rows(step.dst)[0].0[0];
            wave.set_sgpr(step.scalar_dst, value & step.immediates[0] as u32);
            Flow::Next
        }
        (self.exec, self.halves) = (ONES, 1);
        let row = self.temporary();
        self.arithmetic(name, &Vector { dst: row, mask_dst: SCALAR_TEMPORARY, ..vector.clone() })?;
        let step = match Meaning::of(name).and_then(|meaning| meaning.dst) {
            Some(of) => Step {
                dst: Slot::new(row, 0),
                immediates: [u64::MAX >> (64 - of.bits()), 0],
                scalar_dst: writable(dst),
                ..Step::new(first_lane)
            },
            None => Step::with_action(|wave, _, _| {
                wave.set_sgpr(SCC, wave.sgpr(SCALAR_TEMPORARY) & 1);
                Flow::Next
            }),
        };
        self.steps.push(step);
        Ok(())
    }

    /// Out of range, a source is `s0` and a destination is not written.
    fn indexed_scalar_move(&mut self, name: &str, scalar: &Scalar) -> Lowered {
        let (by_source, wide) = match name {
            "movrels_b32" | "movrels_b64" => (true, name.ends_with("64")),
            "movreld_b32" | "movreld_b64" => (false, name.ends_with("64")),
            _ => return Err(UNKNOWN),
        };
        let (from, immediate) =
            self.scalar_operand(scalar.src[0], if wide { Type::B64 } else { Type::B32 })?;
        let dst = writable(scalar.dst);
        self.steps.push(Step::with_action(move |wave, _, _| {
            let index = wave.sgpr(M0);
            let offset = |base: u8| {
                Some(index.wrapping_add(base.into())).filter(|&it| it < 128).map(|it| it as u8)
            };
            let value = wave.sgpr_pair(if by_source { offset(from).unwrap_or(0) } else { from })
                | immediate;
            match if by_source { Some(dst) } else { offset(dst) } {
                Some(dst) if wide => wave.set_sgpr_pair(dst, value),
                Some(dst) => wave.set_sgpr(dst, value as u32),
                None => {}
            }
            Flow::Next
        }));
        Ok(())
    }
}
