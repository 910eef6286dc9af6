//! Arithmetic, comparisons and conversions.

use rocclr_ir::{Argument, Rounding, Sign, Type, Value};
use spirv::{Decoration, Op, Op::*};

use super::Body;
use crate::error::Result;
use crate::words::Instruction;

/// The error that OpenCL allows a single-precision division, in units of the last place.
const DIVISION_ERROR: &str = "!{float 2.5}";

fn binary_operation(op: Op) -> Option<&'static str> {
    Some(match op {
        IAdd => "add",
        ISub => "sub",
        IMul => "mul",
        UDiv => "udiv",
        SDiv => "sdiv",
        UMod => "urem",
        SRem => "srem",
        FAdd => "fadd",
        FSub => "fsub",
        FMul | VectorTimesScalar => "fmul",
        ShiftLeftLogical => "shl",
        ShiftRightLogical => "lshr",
        ShiftRightArithmetic => "ashr",
        BitwiseOr | LogicalOr => "or",
        BitwiseAnd | LogicalAnd => "and",
        BitwiseXor => "xor",
        _ => return None,
    })
}

fn predicate(op: Op) -> Option<&'static str> {
    Some(match op {
        IEqual | LogicalEqual | PtrEqual => "eq",
        INotEqual | LogicalNotEqual | PtrNotEqual => "ne",
        UGreaterThan | FUnordGreaterThan => "ugt",
        UGreaterThanEqual | FUnordGreaterThanEqual => "uge",
        ULessThan | FUnordLessThan => "ult",
        ULessThanEqual | FUnordLessThanEqual => "ule",
        SGreaterThan => "sgt",
        SGreaterThanEqual => "sge",
        SLessThan => "slt",
        SLessThanEqual => "sle",
        FOrdEqual => "oeq",
        FOrdNotEqual | LessOrGreater => "one",
        FOrdLessThan => "olt",
        FOrdLessThanEqual => "ole",
        FOrdGreaterThan => "ogt",
        FOrdGreaterThanEqual => "oge",
        FUnordEqual => "ueq",
        FUnordNotEqual => "une",
        Ordered => "ord",
        Unordered => "uno",
        _ => return None,
    })
}

/// The signedness of a conversion's source and result.
fn conversion_signs(op: Op) -> Option<(Sign, Sign)> {
    Some(match op {
        ConvertFToS | ConvertSToF | SConvert | FConvert => (Sign::Signed, Sign::Signed),
        ConvertFToU | ConvertUToF | UConvert => (Sign::Unsigned, Sign::Unsigned),
        SatConvertSToU => (Sign::Signed, Sign::Unsigned),
        SatConvertUToS => (Sign::Unsigned, Sign::Signed),
        _ => return None,
    })
}

pub(super) fn rounding(mode: u32) -> Rounding {
    [Rounding::Nearest, Rounding::Zero, Rounding::Up, Rounding::Down][mode as usize % 4]
}

impl Body<'_> {
    pub(super) fn arithmetic(&self, it: Instruction<'_>) -> Result<Option<Value>> {
        let f = &self.f;
        let (a, b) = (|| self.value(it, 2), || self.value(it, 3));
        if let Some(operation) = binary_operation(it.op) {
            // A shift's count may have another width.
            let a = a()?;
            let b = f.resize(&f.splat(&b()?, a.ty.lanes()), a.ty, Sign::Unsigned);
            return Ok(Some(f.binary(operation, &a, &b)));
        }
        if let Some(predicate) = predicate(it.op) {
            return Ok(Some(f.compare(predicate, &a()?, &b()?)));
        }
        if let Some((from, to)) = conversion_signs(it.op) {
            let (ty, id) = (self.result_type(it)?, it.word(1)?);
            let default = if ty.is_float() { Rounding::Nearest } else { Rounding::Zero };
            let mode =
                self.context.decoration(id, Decoration::FPRoundingMode).map_or(default, rounding);
            let saturate = from != to || self.context.has(id, Decoration::SaturatedConversion);
            return Ok(Some(f.convert((&a()?, from), (ty, to), mode, saturate)));
        }
        Ok(Some(match it.op {
            SNegate => f.with("mul", &a()?, -1),
            FNegate => f.negate(&a()?),
            Not | LogicalNot => f.with("xor", &a()?, -1),
            FDiv => self.divide(&a()?, &b()?),
            FRem | FMod | SMod => self.remainder(it.op, &a()?, &b()?),
            Select => f.select(&a()?, &b()?, &self.value(it, 4)?),
            Dot => {
                let products = f.lanes(&f.binary("fmul", &a()?, &b()?)).into_iter();
                products
                    .reduce(|sum, next| f.binary("fadd", &sum, &next))
                    .ok_or_else(|| it.wrong())?
            }
            Any | All => {
                let lanes = a()?;
                let bits = f.reinterpret(&lanes, lanes.ty.as_bits());
                if it.op == Any { f.test("ne", &bits, 0) } else { f.test("eq", &bits, -1) }
            }
            IsNan => f.is_in_class(&a()?, &Value::i32(0x003)),
            IsInf => f.is_in_class(&a()?, &Value::i32(0x204)),
            IsFinite => f.is_in_class(&a()?, &Value::i32(0x1f8)),
            IsNormal => f.is_in_class(&a()?, &Value::i32(0x108)),
            SignBitSet => a().map(|a| f.test("slt", &f.reinterpret(&a, a.ty.as_int()), 0))?,
            BitCount => {
                f.resize(&f.intrinsic("ctpop", &[&a()?]), self.result_type(it)?, Sign::Unsigned)
            }
            BitReverse => f.intrinsic("bitreverse", &[&a()?]),
            IAddCarry | ISubBorrow | UMulExtended | SMulExtended => {
                self.aggregate(self.result_type(it)?, &self.in_two_parts(it.op, &a()?, &b()?))
            }
            _ => return Ok(None),
        }))
    }

    fn divide(&self, a: &Value, b: &Value) -> Value {
        if a.ty.element() != Type::F32 || self.f.module.settings.correctly_rounded {
            return self.f.binary("fdiv", a, b);
        }
        self.f.instruction(a.ty, format_args!("fdiv {a}, {}, !fpmath {DIVISION_ERROR}", b.text))
    }

    /// A `Mod` has the sign of its divisor.
    fn remainder(&self, op: Op, a: &Value, b: &Value) -> Value {
        let f = &self.f;
        let (remainder, [add, less, differs]) = match op {
            SMod => (f.binary("srem", a, b), ["add", "slt", "ne"]),
            _ => {
                let arguments = [a, b].map(|value| Argument::Number(value, Sign::Signed));
                (f.builtin("fmod", a.ty, &arguments), ["fadd", "olt", "one"])
            }
        };
        if op == FRem {
            return remainder;
        }
        let opposite = f.binary("xor", &f.test(less, &remainder, 0), &f.test(less, b, 0));
        let wrong = f.binary("and", &opposite, &f.test(differs, &remainder, 0));
        f.select(&wrong, &f.binary(add, &remainder, b), &remainder)
    }

    fn in_two_parts(&self, op: Op, a: &Value, b: &Value) -> [Value; 2] {
        let f = &self.f;
        let below = |x, y| f.cast("zext", &f.compare("ult", x, y), a.ty);
        match op {
            IAddCarry => {
                let sum = f.binary("add", a, b);
                [sum.clone(), below(&sum, a)]
            }
            ISubBorrow => [f.binary("sub", a, b), below(a, b)],
            UMulExtended => [f.binary("mul", a, b), f.multiply_high(a, b, Sign::Unsigned)],
            _ => [f.binary("mul", a, b), f.multiply_high(a, b, Sign::Signed)],
        }
    }
}
