//! Brings operands into the form that operations take, and results back into registers.

use half::f16;

use super::{Lowered, Lowering, Unmodelled, Value, readable};
use crate::isa::{INLINE_FLOATS, Operand};
use crate::machine::simd::multiversion;
use crate::machine::step::{Handler, Step};
use crate::machine::wave::{Mode, Row, SCALAR_TEMPORARY, SCC, Slot, ZERO};
use crate::meaning::float::{double, single};
use crate::meaning::{Denormals, Type, convert, integer, scalar};
use crate::{LOCAL_APERTURE, PRIVATE_APERTURE};

/// Some of a register's bits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Field {
    pub(super) start: u32,
    pub(super) width: u32,
}

impl Field {
    pub(super) fn half(is_high: bool) -> Self {
        Self { start: 16 * u32::from(is_high), width: 16 }
    }

    pub(super) fn of_sdwa(select: u8) -> Self {
        match select {
            0..4 => Self { start: 8 * u32::from(select), width: 8 },
            4 | 5 => Self::half(select == 5),
            _ => Self { start: 0, width: 32 },
        }
    }

    fn mask(self) -> u64 {
        ((1 << self.width) - 1) << self.start
    }
}

/// What happens to a source on its way in.
#[derive(Clone, Copy)]
pub(super) struct Modifiers {
    pub(super) is_high: bool,
    pub(super) abs: bool,
    pub(super) neg: bool,
}

fn constant(bits: impl Into<u64>) -> Value {
    Value::Constant(bits.into())
}

/// A float in the precision that operations on `of` compute in.
pub(super) fn float(value: f64, of: Type) -> Value {
    if of == Type::F64 { constant(value.to_bits()) } else { constant((value as f32).to_bits()) }
}

fn broadcast(wide: bool) -> Handler {
    macro_rules! words {
        ($count:literal) => {
            multiversion!(<_S> |wave, _, step| {
                for index in 0..$count {
                    let word = wave.sgprs[step.scalars[0] as usize + index];
                    wave.rows_mut(step.dst)[index] = Row::splat(word);
                }
                Flow::Next
            })
        };
    }
    if wide { words!(2) } else { words!(1) }
}

impl Lowering<'_> {
    /// A register and an immediate, one of which is zero.
    pub(super) fn scalar_operand(&self, operand: Operand, of: Type) -> Lowered<(u8, u64)> {
        let bits = match operand {
            Operand::Scalar(register) => return Ok((readable(register), 0)),
            Operand::Scc => return Ok((SCC, 0)),
            Operand::Integer(value) => i64::from(value) as u64,
            Operand::Float(index) => match (INLINE_FLOATS[index as usize], of) {
                (value, Type::F16 | Type::RawF16) => f16::from_f64(value).to_bits().into(),
                (value, _) if of.bits() == 64 => value.to_bits(),
                (value, _) => (value as f32).to_bits().into(),
            },
            Operand::Literal(bits) if of == Type::F64 => u64::from(bits) << 32,
            Operand::Literal(bits) if of == Type::I64 => bits as i32 as u64,
            Operand::Literal(bits) => bits.into(),
            Operand::Aperture { private, limit } => {
                let base = if private { PRIVATE_APERTURE } else { LOCAL_APERTURE };
                base | if limit { 0xffff_ffff } else { 0 }
            }
            Operand::Vector(_) | Operand::Other(_) => return Err(Unmodelled("such an operand")),
        };
        Ok((ZERO, bits))
    }

    pub(super) fn copy_scalar(&mut self, dst: u8, (register, immediate): (u8, u64), wide: bool) {
        let (scalars, immediates) = ([register, ZERO], [immediate, 0]);
        self.steps.push(Step {
            scalars,
            immediates,
            scalar_dst: dst,
            ..Step::new(scalar::copy(wide))
        });
    }

    /// The register that holds a lane mask.
    pub(super) fn mask_operand(&mut self, operand: Operand) -> Lowered<u8> {
        match self.scalar_operand(operand, Type::B64)? {
            (register, 0) => Ok(register),
            value => {
                self.copy_scalar(SCALAR_TEMPORARY, value, true);
                Ok(SCALAR_TEMPORARY)
            }
        }
    }

    /// An operand's bits in every lane.
    pub(super) fn fetch(&mut self, operand: Operand, of: Type) -> Lowered<Value> {
        if let Operand::Vector(register) = operand {
            return Ok(Value::Row(register));
        }
        let (register, bits) = self.scalar_operand(operand, of)?;
        if register == ZERO {
            return Ok(Value::Constant(bits));
        }
        let row = self.next_shared;
        self.next_shared += 2;
        let step = Step::new(broadcast(of.bits() == 64));
        self.steps.push(Step { scalars: [register, ZERO], dst: Slot::new(row, 0), ..step });
        Ok(Value::Row(row))
    }

    pub(super) fn extract(&mut self, value: Value, field: Field, signed: bool) -> Value {
        match value {
            _ if field.width == 32 => value,
            Value::Constant(bits) if !signed => constant((bits & field.mask()) >> field.start),
            _ => {
                let sources = [value, constant(field.start), constant(field.width)];
                self.compute(integer::extract(signed), &sources)
            }
        }
    }

    /// Widens a source to what operations on `of` take, and applies its modifiers.
    pub(super) fn prepare(
        &mut self,
        value: Value,
        of: Type,
        Modifiers { is_high, abs, neg }: Modifiers,
        denormals: Denormals,
    ) -> Value {
        let half = Field::half(is_high);
        let mut value = match (of, value) {
            (Type::F16, Value::Constant(bits)) => {
                constant(f16::from_bits((bits >> half.start) as u16).to_f32().to_bits())
            }
            (Type::F16, _) => {
                self.compute(convert::half_to_single(), &[value, constant(half.start)])
            }
            (Type::U16 | Type::I16, _) => self.extract(value, half, of == Type::I16),
            (Type::B16 | Type::RawF16, _) if is_high => self.extract(value, half, false),
            _ => value,
        };
        if abs || neg {
            let sign = 1_u64 << (if of == Type::F16 { 32 } else { of.bits() } - 1);
            let (keep, flip) = (!(sign * u64::from(abs)), sign * u64::from(neg));
            let run = if of.bits() == 64 { double::change_sign() } else { single::change_sign() };
            value = match value {
                Value::Constant(bits) => constant(bits & keep ^ flip),
                _ => self.compute(run, &[value, constant(keep), constant(flip)]),
            };
        }
        self.flush(value, of, denormals, Mode::flushes_inputs)
    }

    pub(super) fn flush(
        &mut self,
        value: Value,
        of: Type,
        denormals: Denormals,
        flushes: fn(Mode, bool) -> bool,
    ) -> Value {
        let by_mode = denormals == Denormals::ByMode && flushes(self.variant.mode, of == Type::F32);
        let (run, least) = match of {
            _ if !by_mode && denormals != Denormals::Flushed => return value,
            Type::F16 => (single::flush(), f16::MIN_POSITIVE.to_f64()),
            Type::F32 => (single::flush(), f32::MIN_POSITIVE.into()),
            Type::F64 => (double::flush(), f64::MIN_POSITIVE),
            _ => return value,
        };
        self.compute(run, &[value, float(least, of)])
    }

    /// Puts the low bits of `value` into a field of `around`.
    pub(super) fn insert(&mut self, value: Value, field: Field, around: Value) -> Value {
        let shifted = match field.start {
            0 => value,
            start => {
                self.compute(integer::shift_left_or(), &[value, constant(start), constant(0_u32)])
            }
        };
        self.compute(integer::select_bits(), &[constant(field.mask()), shifted, around])
    }
}
