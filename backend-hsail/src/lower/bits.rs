//! Instructions that move bits and packed elements about.

use rocclr_ir::{Rounding, Sign, Type, Value};

use super::arithmetic::wrong_form;
use super::body::Body;
use crate::brig::{Instruction, Opcode::*};
use crate::error::Result;

impl Body<'_> {
    pub(super) fn bits(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, ty) = (&self.f, it.ty.ir);
        let source = |index| self.source(it, index, ty);
        let top = i128::from(ty.bits()) - 1;
        // A shift count, offset or width: a u32 of which only the low bits count.
        let amount = |index| -> Result<Value> {
            let low = f.with("and", &self.source(it, index, Type::I32)?, top);
            Ok(f.splat(&f.resize(&low, ty.element().as_int(), Sign::Unsigned), ty.lanes()))
        };
        let mask = |offset: &Value, width: &Value| {
            f.binary("shl", &f.with("sub", &f.binary("shl", &width.like(1), width), 1), offset)
        };
        let blend = |mask: &Value, set: &Value, clear: &Value| {
            f.binary("xor", clear, &f.binary("and", mask, &f.binary("xor", set, clear)))
        };
        let shift_right = it.ty.sign.pick("ashr", "lshr");
        Ok(match it.opcode {
            Mov => source(1)?,
            And | Or | Xor => f.binary(&it.opcode.to_string(), &source(1)?, &source(2)?),
            Not => f.with("xor", &source(1)?, -1),
            Shl => f.binary("shl", &source(1)?, &amount(2)?),
            Shr => f.binary(shift_right, &source(1)?, &amount(2)?),
            BitRev => f.intrinsic("bitreverse", &[&source(1)?]),
            BitSelect => blend(&source(1)?, &source(2)?, &source(3)?),
            BitMask => mask(&amount(1)?, &amount(2)?),
            BitInsert => {
                let offset = amount(3)?;
                blend(
                    &mask(&offset, &amount(4)?),
                    &f.binary("shl", &source(2)?, &offset),
                    &source(1)?,
                )
            }
            BitExtract => {
                let (low, width) = (f.binary(shift_right, &source(1)?, &amount(2)?), amount(3)?);
                let spare = f.with("and", &f.binary("sub", &width.like(0), &width), top);
                let field = f.binary(shift_right, &f.binary("shl", &low, &spare), &spare);
                f.select(&f.test("eq", &width, 0), &width, &field)
            }
            BitAlign | ByteAlign => {
                let shift = f.with("mul", &source(3)?, if it.opcode == BitAlign { 1 } else { 8 });
                f.intrinsic("fshr", &[&source(2)?, &source(1)?, &shift])
            }
            Cmov => {
                let condition = if ty.lanes() > 1 { ty.as_int() } else { Type::BOOL };
                f.select(
                    &f.test("ne", &self.source(it, 1, condition)?, 0),
                    &source(2)?,
                    &source(3)?,
                )
            }
            _ => self.count_bits(it)?,
        })
    }

    fn count_bits(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, mut value) = (&self.f, self.source(it, 1, it.source.ir)?);
        if it.opcode == PopCount {
            return Ok(f.intrinsic("ctpop", &[&value]));
        }
        if it.opcode == FirstBit && it.source.sign == Sign::Signed {
            value = f.select(&f.test("slt", &value, 0), &f.with("xor", &value, -1), &value);
        }
        let name = if it.opcode == FirstBit { "ctlz" } else { "cttz" };
        let place = f.intrinsic(name, &[&value, &Value::zero(Type::BOOL)]);
        Ok(f.select(&f.test("eq", &value, 0), &value.like(-1), &place))
    }

    pub(super) fn elements(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, ty, from) = (&self.f, it.ty.ir, it.source.ir);
        let source = |index, ty| self.source(it, index, ty);
        let lane_of = |index, vector: Type| -> Result<Value> {
            Ok(f.with("and", &source(index, Type::I32)?, i128::from(vector.lanes()) - 1))
        };
        let widened = |index, ty: Type| -> Result<Value> {
            Ok(f.resize(&source(index, ty)?, Type::I32.times(ty.lanes()), Sign::Unsigned))
        };
        let half = i32::from(ty.lanes() / 2);
        Ok(match it.opcode {
            Combine => {
                let parts = self.sources(it, 1, from)?;
                f.vector(from.times(parts.len() as u8), &parts)
            }
            Expand => match it.operand(0)?.elements().len() {
                count @ (2 | 4) => source(1, ty.times(count as u8))?,
                _ => return Err(wrong_form(it)),
            },
            Pack => f.with_lane(&source(1, ty)?, &lane_of(3, ty)?, &source(2, ty.element())?),
            Unpack => f.lane(&source(1, from)?, &lane_of(2, from)?),
            UnpackLo | UnpackHi => {
                let (both, start) = (
                    [source(1, ty)?, source(2, ty)?],
                    if it.opcode == UnpackHi { half } else { 0 },
                );
                let pair = |lane| both.each_ref().map(|source| f.lane(source, &Value::i32(lane)));
                f.vector(ty, &(start..start + half).flat_map(pair).collect::<Vec<_>>())
            }
            Shuffle => {
                let (both, selectors) = ([source(1, ty)?, source(2, ty)?], source(3, Type::I32)?);
                let pick = |lane: i32| {
                    let selector =
                        f.with("lshr", &selectors, (lane * ty.lanes().ilog2() as i32).into());
                    f.lane(
                        &both[usize::from(lane >= half)],
                        &f.with("and", &selector, (2 * half - 1).into()),
                    )
                };
                f.vector(ty, &(0..2 * half).map(pick).collect::<Vec<_>>())
            }
            PackCvt => {
                let floats =
                    (1..=4).map(|index| source(index, from)).collect::<Result<Vec<_>>>()?;
                let floats = f.vector(from.times(4), &floats);
                f.convert((&floats, Sign::Signed), (ty, Sign::Unsigned), Rounding::Nearest, true)
            }
            UnpackCvt => f.cast("uitofp", &f.lane(&source(1, from)?, &lane_of(2, from)?), ty),
            Lerp => {
                let sum = f.binary("add", &widened(1, ty)?, &widened(2, ty)?);
                let sum = f.binary("add", &sum, &f.with("and", &widened(3, ty)?, 1));
                f.resize(&f.with("lshr", &sum, 1), ty, Sign::Unsigned)
            }
            _ => {
                let (a, b) = (widened(1, from)?, widened(2, from)?);
                let [most, least] = ["umax", "umin"].map(|name| f.intrinsic(name, &[&a, &b]));
                let shift = if it.opcode == SadHi { 16 } else { 0 };
                let differences = f.lanes(&f.with("shl", &f.binary("sub", &most, &least), shift));
                differences
                    .iter()
                    .fold(source(3, Type::I32)?, |sum, one| f.binary("add", &sum, one))
            }
        })
    }
}
