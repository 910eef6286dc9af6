//! The `OpenCL.std` instructions. Most are functions of the same name in the device library.

use rocclr_ir::{Argument, Rounding, Sign, Type, Value};
use spirv::OpenclStd100Op as Std;

use super::Body;
use super::arithmetic::rounding;
use crate::error::{Result, refused};
use crate::words::Instruction;

/// An extended instruction's own operands follow its type, result, set and number.
pub(super) const FIRST: usize = 4;

impl Body<'_> {
    pub(super) fn extended(&self, it: Instruction<'_>) -> Result<Value> {
        let (f, ty, number) = (&self.f, self.result_type(it)?, it.word(3)?);
        let set = self.context.instruction_sets.get(&it.word(2)?).ok_or_else(|| it.wrong())?;
        let op = match set.as_str() {
            "OpenCL.std" => Std::from_u32(number)
                .ok_or_else(|| refused!("OpenCL.std's instruction {number}"))?,
            "OpenCL.DebugInfo.100" | "SPIRV.debug" | "DebugInfo" => {
                return Ok(Value::undefined(ty));
            }
            _ if set.starts_with("NonSemantic.") => return Ok(Value::undefined(ty)),
            _ => return Err(refused!("the instruction set {set:?}")),
        };
        let value = |index| self.value(it, FIRST + index);
        Ok(match op {
            Std::printf => self.printf(it)?,
            Std::prefetch => Value::undefined(ty),
            Std::mad => f.intrinsic("fmuladd", &[&value(0)?, &value(1)?, &value(2)?]),
            Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn => {
                let held = if op == Std::vloadn { ty } else { Type::F16.times(ty.lanes()) };
                let address = self.nth(&value(1)?, &value(0)?, held, op == Std::vloada_halfn);
                f.resize(&f.load(held, &address, held.element().align()), ty, Sign::Signed)
            }
            Std::vstoren
            | Std::vstore_half
            | Std::vstore_half_r
            | Std::vstore_halfn
            | Std::vstore_halfn_r
            | Std::vstorea_halfn
            | Std::vstorea_halfn_r => {
                let mut data = value(0)?;
                if op != Std::vstoren {
                    let half = (Type::F16.times(data.ty.lanes()), Sign::Signed);
                    let mode = it.word(FIRST + 3).map_or(Rounding::Nearest, rounding);
                    data = f.convert((&data, Sign::Signed), half, mode, false);
                }
                let padded = matches!(op, Std::vstorea_halfn | Std::vstorea_halfn_r);
                f.store(
                    &data,
                    &self.nth(&value(2)?, &value(1)?, data.ty, padded),
                    data.ty.element().align(),
                );
                Value::undefined(ty)
            }
            _ => self.library_call(it, op)?,
        })
    }

    /// The address of the `index`th vector in an array. `padded` gives three elements four places.
    fn nth(&self, array: &Value, index: &Value, vector: Type, padded: bool) -> Value {
        let stride = if padded {
            vector.size()
        } else {
            vector.element().size() * u64::from(vector.lanes())
        };
        self.f.offset(array, &self.f.with("mul", index, stride.into()))
    }

    fn library_call(&self, it: Instruction<'_>, op: Std) -> Result<Value> {
        let (f, spelt) = (&self.f, format!("{op:?}"));
        let (name, sign) = match (op, spelt.split_at_checked(2)) {
            (Std::fclamp, _) => ("clamp", Sign::Signed),
            (Std::fmax_common, _) => ("max", Sign::Signed),
            (Std::fmin_common, _) => ("min", Sign::Signed),
            (_, Some(("u_", name))) => (name, Sign::Unsigned),
            (_, Some(("s_", name))) => (name, Sign::Signed),
            _ => (&spelt[..], Sign::Signed),
        };
        let values = self.values(it, FIRST)?;
        let (last, others) = values.split_last().ok_or_else(|| it.wrong())?;
        let mut arguments: Vec<_> =
            others.iter().map(|value| Argument::Number(value, sign)).collect();
        if !matches!(last.ty, Type::Pointer(_)) {
            let unsigned = matches!(op, Std::nan | Std::shuffle | Std::shuffle2 | Std::s_upsample);
            arguments.push(Argument::Number(last, if unsigned { Sign::Unsigned } else { sign }));
            return Ok(f.builtin(name, self.result_type(it)?, &arguments));
        }
        // Libraries differ over how they spell a generic pointer, so a second result goes through
        // a private variable.
        let second = self.context.memory_type(self.operand(it, FIRST + others.len())?.ty)?;
        let slot = f.allocate(second, second.align());
        arguments.push(Argument::Pointer(&slot, second));
        let first = f.builtin(name, self.result_type(it)?, &arguments);
        f.store(&f.load(second, &slot, second.align()), last, second.element().align());
        Ok(first)
    }
}
