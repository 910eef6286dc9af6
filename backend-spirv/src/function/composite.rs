//! Vectors, arrays and structures as values.

use rocclr_ir::{Type, Value};
use spirv::Op::*;

use super::Body;
use crate::error::Result;
use crate::module::Item;
use crate::types::stored;
use crate::words::Instruction;

impl Body<'_> {
    pub(super) fn composite(&self, it: Instruction<'_>) -> Result<Option<Value>> {
        let f = &self.f;
        Ok(Some(match it.op {
            VectorExtractDynamic => f.lane(&self.value(it, 2)?, &self.value(it, 3)?),
            VectorInsertDynamic => {
                f.with_lane(&self.value(it, 2)?, &self.value(it, 4)?, &self.value(it, 3)?)
            }
            VectorShuffle => {
                let (ty, sources) =
                    (self.result_type(it)?, [self.value(it, 2)?, self.value(it, 3)?]);
                let split = u32::from(sources[0].ty.lanes());
                let pick = |&index: &u32| match index {
                    u32::MAX => Value::undefined(ty.element()),
                    _ if index < split => f.lane(&sources[0], &Value::i32(index as i32)),
                    _ => f.lane(&sources[1], &Value::i32((index - split) as i32)),
                };
                f.vector(ty, &it.rest(4).iter().map(pick).collect::<Vec<_>>())
            }
            CompositeConstruct => match (self.result_type(it)?, self.values(it, 2)?) {
                (ty @ Type::Number { .. }, parts) => {
                    f.vector(ty, &parts.iter().flat_map(|part| f.lanes(part)).collect::<Vec<_>>())
                }
                (ty, members) => self.aggregate(ty, &members),
            },
            CompositeExtract => {
                let whole = self.operand(it, 2)?;
                let member = it
                    .rest(3)
                    .iter()
                    .try_fold(whole, |outer, index| self.member(&outer, *index))?;
                f.reinterpret(&member.value, self.result_type(it)?)
            }
            CompositeInsert => {
                let mut path = vec![self.operand(it, 3)?];
                for &index in it.rest(4) {
                    path.push(self.member(&path[path.len() - 1], index)?);
                }
                let outwards = path.iter().zip(it.rest(4)).rev();
                outwards.fold(self.value(it, 2)?, |inner, (outer, index)| {
                    self.with_member(&outer.value, *index, &inner)
                })
            }
            _ => return Ok(None),
        }))
    }

    pub(super) fn aggregate(&self, ty: Type, members: &[Value]) -> Value {
        let add = |whole, (index, member)| self.with_member(&whole, index, member);
        (0..).zip(members).fold(Value::undefined(ty), add)
    }

    fn member(&self, whole: &Item, index: u32) -> Result<Item> {
        let id = self.context.member(whole.ty, Some(index.into()))?;
        let value = match &whole.value {
            vector @ Value { ty: Type::Number { .. }, .. } => {
                self.f.lane(vector, &Value::i32(index as i32))
            }
            other => self.f.instruction(
                stored(self.context.ty(id)?),
                format_args!("extractvalue {other}, {index}"),
            ),
        };
        Ok(Item::new(value, id))
    }

    fn with_member(&self, whole: &Value, index: u32, member: &Value) -> Value {
        if let Type::Number { .. } = whole.ty {
            return self.f.with_lane(whole, &Value::i32(index as i32), member);
        }
        let member = self.f.reinterpret(member, stored(member.ty));
        self.f.instruction(whole.ty, format_args!("insertvalue {whole}, {member}, {index}"))
    }
}
