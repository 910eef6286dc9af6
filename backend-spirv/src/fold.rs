//! Works out operations on scalar constants.

use half::f16;
use rocclr_ir::Type;
use spirv::Op::{self, *};

use crate::module::Item;

/// The bits of the result, which has type `ty`.
pub(crate) fn fold(op: Op, operands: &[Item], ty: Type) -> Option<u64> {
    let (first, last) = (operands.first()?, operands.last()?);
    if first.value.ty.is_float() {
        return of_floats(op, float(first)?, float(last)?, ty);
    }
    let both_ways = |item: &Item| {
        let spare = 64 - item.value.ty.bits().clamp(1, 64);
        item.number.map(|number| (number, (number << spare) as i64 >> spare))
    };
    let ((a, signed_a), (b, signed_b)) = (both_ways(first)?, both_ways(last)?);
    Some(match op {
        UConvert => a,
        // By way of a double, a large integer would be rounded twice.
        ConvertSToF if ty == Type::F32 => (signed_a as f32).to_bits().into(),
        ConvertUToF if ty == Type::F32 => (a as f32).to_bits().into(),
        ConvertSToF => bits(signed_a as f64, ty),
        ConvertUToF => bits(a as f64, ty),
        SMod => {
            let rest = signed_a.checked_rem(signed_b)?;
            (if rest != 0 && (rest < 0) != (signed_b < 0) { rest + signed_b } else { rest }) as u64
        }
        SConvert => signed_a as u64,
        SNegate => a.wrapping_neg(),
        Not | LogicalNot => !a,
        IAdd => a.wrapping_add(b),
        ISub => a.wrapping_sub(b),
        IMul => a.wrapping_mul(b),
        UDiv => a.checked_div(b)?,
        UMod => a.checked_rem(b)?,
        SDiv => signed_a.checked_div(signed_b)? as u64,
        SRem => signed_a.checked_rem(signed_b)? as u64,
        ShiftLeftLogical => a.wrapping_shl(b as u32),
        ShiftRightLogical => a.wrapping_shr(b as u32),
        ShiftRightArithmetic => signed_a.wrapping_shr(b as u32) as u64,
        BitwiseOr | LogicalOr => a | b,
        BitwiseAnd | LogicalAnd => a & b,
        BitwiseXor | LogicalNotEqual => a ^ b,
        IEqual | LogicalEqual => (a == b).into(),
        INotEqual => (a != b).into(),
        ULessThan => (a < b).into(),
        UGreaterThan => (a > b).into(),
        ULessThanEqual => (a <= b).into(),
        UGreaterThanEqual => (a >= b).into(),
        SLessThan => (signed_a < signed_b).into(),
        SGreaterThan => (signed_a > signed_b).into(),
        SLessThanEqual => (signed_a <= signed_b).into(),
        SGreaterThanEqual => (signed_a >= signed_b).into(),
        _ => return None,
    })
}

/// A double is wide enough for a narrower result to be rounded as if only once.
fn of_floats(op: Op, a: f64, b: f64, ty: Type) -> Option<u64> {
    let result = match op {
        ConvertFToS => return Some(a as i64 as u64),
        ConvertFToU => return Some(a as u64),
        FConvert => a,
        FNegate => -a,
        FAdd => a + b,
        FSub => a - b,
        FMul => a * b,
        FDiv => a / b,
        FMod if a % b != 0.0 && (a < 0.0) != (b < 0.0) => a % b + b,
        FRem | FMod => a % b,
        _ => return None,
    };
    Some(bits(result, ty))
}

fn float(item: &Item) -> Option<f64> {
    item.number.map(|bits| match item.value.ty.bits() {
        16 => f16::from_bits(bits as u16).into(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    })
}

fn bits(number: f64, ty: Type) -> u64 {
    match ty.bits() {
        16 => {
            // The library drops the low word before it rounds, so one bit stands in for that.
            let sticky = u64::from(number.to_bits() as u32 != 0) << 32;
            f16::from_f64(f64::from_bits(number.to_bits() >> 32 << 32 | sticky)).to_bits().into()
        }
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    }
}
