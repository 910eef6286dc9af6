//! Integer arithmetic, comparisons and conversions, and the treatment of packed operands.

use rocclr_ir::{Sign, Type, Value};

use super::body::Body;
use crate::Error;
use crate::brig::{Instruction, Opcode::*};
use crate::error::{Result, malformed, meaning};

/// By the number of the comparison. Those from the fifteenth on differ only in their exceptions.
const FLOAT_PREDICATES: [&str; 28] = [
    "oeq", "one", "olt", "ole", "ogt", "oge", "ueq", "une", "ult", "ule", "ugt", "uge", "ord",
    "uno", "oeq", "one", "olt", "ole", "ogt", "oge", "uge", "ueq", "une", "ult", "ule", "ord",
    "uno", "ugt",
];

pub(super) fn wrong_form(it: &Instruction<'_>) -> Error {
    malformed(format!("{} has the wrong type or number of operands", it.opcode))
}

impl Body<'_> {
    /// Applies an operation to each element of its sources.
    pub(super) fn arithmetic(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, ty, scalar) = (&self.f, it.ty.ir, it.packing.scalar);
        let sources = (1..it.operands.len().min(5)).map(|index| self.source(it, index, ty));
        let sources = sources.collect::<Result<Vec<_>>>()?;
        let (mut result, lanes) = match scalar {
            [true, true] => (self.source(it, 0, ty)?, 1),
            _ => (Value::undefined(ty), ty.lanes()),
        };
        for lane in 0..i32::from(lanes) {
            let element = |(index, source): (usize, &Value)| {
                f.lane(source, &Value::i32(if scalar.get(index) == Some(&true) { 0 } else { lane }))
            };
            let elements: Vec<Value> = sources.iter().enumerate().map(element).collect();
            let value = match ty.is_float() {
                true => self.float(it, &elements),
                false => self.integer(it, &elements),
            };
            result = f.with_lane(&result, &Value::i32(lane), &value.ok_or_else(|| wrong_form(it))?);
        }
        Ok(result)
    }

    fn integer(&self, it: &Instruction<'_>, sources: &[Value]) -> Option<Value> {
        let (f, sign, ty) = (&self.f, it.ty.sign, it.ty.ir.element());
        let signed = |name: &str| format!("{}{name}", sign.pick('s', 'u'));
        let add_or_sub = |name: &str, a: &Value, b: &Value| match it.packing.saturate {
            true => f.intrinsic(&signed(&format!("{name}.sat")), &[a, b]),
            false => f.binary(name, a, b),
        };
        Some(match (it.opcode, sources) {
            (Add, [a, b]) => add_or_sub("add", a, b),
            (Sub, [a, b]) => add_or_sub("sub", a, b),
            (Neg, [a]) => add_or_sub("sub", &a.like(0), a),
            (Abs, [a]) => f.select(&f.test("slt", a, 0), &add_or_sub("sub", &a.like(0), a), a),
            (Mul, [a, b]) if it.packing.saturate => {
                let [a, b] = [a, b].map(|x| f.resize(x, Type::int(2 * ty.bits()), sign));
                let most = (1 << (ty.bits() - sign.pick(1, 0))) - 1;
                let low = f.intrinsic(&signed("min"), &[&f.binary("mul", &a, &b), &a.like(most)]);
                f.resize(&f.intrinsic("smax", &[&low, &a.like(sign.pick(!most, 0))]), ty, sign)
            }
            (Mul, [a, b]) => f.binary("mul", a, b),
            (MulHi, [a, b]) => f.multiply_high(a, b, sign),
            (Mad, [a, b, c]) => f.binary("add", &f.binary("mul", a, b), c),
            (Max, [a, b]) => f.intrinsic(&signed("max"), &[a, b]),
            (Min, [a, b]) => f.intrinsic(&signed("min"), &[a, b]),
            (Carry, [a, b]) => f.cast("zext", &f.compare("ult", &f.binary("add", a, b), a), ty),
            (Borrow, [a, b]) => f.cast("zext", &f.compare("ult", a, b), ty),
            (Div | Rem, [a, b]) => {
                // In HSAIL only the result of these cases is undefined; in LLVM, the whole program.
                let mut undefined = f.test("eq", b, 0);
                if sign == Sign::Signed {
                    let least = f.test("eq", a, 1 << (ty.bits() - 1));
                    undefined =
                        f.binary("or", &undefined, &f.binary("and", &least, &f.test("eq", b, -1)));
                }
                let divisor = f.select(&undefined, &b.like(1), b);
                f.binary(&signed(if it.opcode == Div { "div" } else { "rem" }), a, &divisor)
            }
            (Mul24 | Mul24Hi | Mad24 | Mad24Hi, [a, b, addend @ ..]) => {
                let [a, b] =
                    [a, b].map(|x| f.resize(&f.resize(x, Type::int(24), sign), Type::I64, sign));
                let shift = if matches!(it.opcode, Mul24Hi | Mad24Hi) { 32 } else { 0 };
                let product = f.resize(&f.with("lshr", &f.binary("mul", &a, &b), shift), ty, sign);
                addend.iter().fold(product, |sum, addend| f.binary("add", &sum, addend))
            }
            _ => return None,
        })
    }

    /// A source of a comparison or conversion.
    fn flushed_source(&self, it: &Instruction<'_>, index: usize) -> Result<Value> {
        Ok(self.flush(it, &self.source(it, index, it.source.ir)?))
    }

    pub(super) fn compare(&self, it: &Instruction<'_>) -> Result<Value> {
        let predicates: &[&str] = match it.source.sign {
            _ if it.source.ir.is_float() => &FLOAT_PREDICATES,
            Sign::Signed => &["eq", "ne", "slt", "sle", "sgt", "sge"],
            Sign::Unsigned => &["eq", "ne", "ult", "ule", "ugt", "uge"],
        };
        let predicate = meaning(predicates, it.operation, "comparison")?;
        let truth =
            self.f.compare(predicate, &self.flushed_source(it, 1)?, &self.flushed_source(it, 2)?);
        Ok(self.f.cast(if it.ty.ir.is_float() { "uitofp" } else { "sext" }, &truth, it.ty.ir))
    }

    pub(super) fn convert(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, to, value) = (&self.f, it.ty.ir, self.flushed_source(it, 1)?);
        if to == Type::BOOL {
            return Ok(f.test(if value.ty.is_float() { "une" } else { "ne" }, &value, 0));
        }
        let sign = match value.ty {
            Type::BOOL if to.bits() >= 32 => it.ty.sign,
            _ => it.source.sign,
        };
        Ok(self.flush(
            it,
            &f.convert((&value, sign), (to, it.ty.sign), it.rounding, value.ty.is_float()),
        ))
    }
}
