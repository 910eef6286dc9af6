//! Built-in variables, the collective functions of work-groups and sub-groups, and pipes.

use rocclr_ir::{Argument, Scope, Sign, Space, Type, Value, WorkItem};
use spirv::{BuiltIn, Op::*};

use super::Body;
use crate::error::{Result, refused};
use crate::words::Instruction;

impl Body<'_> {
    /// The address of a private copy of a built-in variable.
    pub(super) fn built_in(&self, which: BuiltIn, ty: Type) -> Result<Value> {
        let f = &self.f;
        let per_axis = |question| {
            f.vector(
                Type::I64.times(3),
                &[0, 1, 2].map(|axis| f.work_item(question, &Value::i32(axis))),
            )
        };
        let value = match which {
            BuiltIn::GlobalInvocationId => per_axis(WorkItem::GlobalId),
            BuiltIn::GlobalOffset => per_axis(WorkItem::GlobalOffset),
            BuiltIn::GlobalSize => per_axis(WorkItem::GlobalSize),
            BuiltIn::WorkgroupId => per_axis(WorkItem::GroupId),
            BuiltIn::NumWorkgroups => per_axis(WorkItem::Groups),
            BuiltIn::LocalInvocationId => per_axis(WorkItem::LocalId),
            BuiltIn::WorkgroupSize => per_axis(WorkItem::LocalSize),
            BuiltIn::EnqueuedWorkgroupSize => per_axis(WorkItem::EnqueuedLocalSize),
            BuiltIn::GlobalLinearId => f.builtin("get_global_linear_id", Type::I64, &[]),
            BuiltIn::LocalInvocationIndex => f.builtin("get_local_linear_id", Type::I64, &[]),
            BuiltIn::WorkDim => f.builtin("get_work_dim", Type::I32, &[]),
            BuiltIn::SubgroupSize => f.builtin("get_sub_group_size", Type::I32, &[]),
            BuiltIn::SubgroupMaxSize => f.builtin("get_max_sub_group_size", Type::I32, &[]),
            BuiltIn::NumSubgroups => f.builtin("get_num_sub_groups", Type::I32, &[]),
            BuiltIn::NumEnqueuedSubgroups => {
                f.builtin("get_enqueued_num_sub_groups", Type::I32, &[])
            }
            BuiltIn::SubgroupId => f.builtin("get_sub_group_id", Type::I32, &[]),
            BuiltIn::SubgroupLocalInvocationId => {
                f.builtin("get_sub_group_local_id", Type::I32, &[])
            }
            _ => return Err(refused!("the built-in variable {which:?}")),
        };
        let copy = f.allocate(ty, ty.align());
        f.store(&f.resize(&value, ty, Sign::Unsigned), &copy, ty.align());
        Ok(copy)
    }

    fn group_name(&self, it: Instruction<'_>, index: usize) -> Result<&'static str> {
        Ok(if self.scope(it, index)? == Scope::Wave { "sub_group" } else { "work_group" })
    }

    pub(super) fn group(&self, it: Instruction<'_>) -> Result<Option<Value>> {
        let f = &self.f;
        let collective = |name: &str, arguments: &[Argument<'_>], ty| -> Result<Value> {
            Ok(f.builtin(&format!("{}_{name}", self.group_name(it, 2)?), ty, arguments))
        };
        Ok(Some(match it.op {
            GroupAll | GroupAny => {
                let vote = f.cast("zext", &self.value(it, 3)?, Type::I32);
                let name = if it.op == GroupAll { "all" } else { "any" };
                f.test(
                    "ne",
                    &collective(name, &[Argument::Number(&vote, Sign::Signed)], Type::I32)?,
                    0,
                )
            }
            GroupBroadcast => {
                let (value, place) = (self.value(it, 3)?, self.value(it, 4)?);
                let axis = if self.scope(it, 2)? == Scope::Wave { Type::I32 } else { Type::I64 };
                let place =
                    f.lanes(&f.resize(&place, axis.times(place.ty.lanes()), Sign::Unsigned));
                let all = [&value]
                    .into_iter()
                    .chain(&place)
                    .map(|it| Argument::Number(it, Sign::Unsigned));
                collective("broadcast", &all.collect::<Vec<_>>(), value.ty)?
            }
            GroupIAdd | GroupFAdd | GroupFMin | GroupUMin | GroupSMin | GroupFMax | GroupUMax
            | GroupSMax => {
                let kinds = ["reduce", "scan_inclusive", "scan_exclusive"];
                let kind = kinds.get(it.word(3)? as usize).ok_or_else(|| it.wrong())?;
                let operation = format!("{:?}", it.op)["GroupI".len()..].to_lowercase();
                let sign = if matches!(it.op, GroupUMin | GroupUMax) {
                    Sign::Unsigned
                } else {
                    Sign::Signed
                };
                let value = self.value(it, 4)?;
                collective(
                    &format!("{kind}_{operation}"),
                    &[Argument::Number(&value, sign)],
                    value.ty,
                )?
            }
            GroupAsyncCopy => {
                let (to, from) = (self.operand(it, 3)?, self.value(it, 4)?);
                let (ty, event) = (self.context.memory_type(to.ty)?, Value::null(Space::Private));
                let (count, stride) = (self.value(it, 5)?, self.value(it, 6)?);
                let arguments = [
                    Argument::Pointer(&to.value, ty),
                    Argument::ConstPointer(&from, ty),
                    Argument::Number(&count, Sign::Unsigned),
                    Argument::Number(&stride, Sign::Unsigned),
                    Argument::Opaque(&event, "ocl_event"),
                ];
                f.builtin("async_work_group_strided_copy", event.ty, &arguments);
                self.value(it, 7)?
            }
            IsValidReserveId => f.test("ne", &f.reinterpret(&self.value(it, 2)?, Type::I64), -1),
            ReadPipe
            | WritePipe
            | ReservedReadPipe
            | ReservedWritePipe
            | ReserveReadPipePackets
            | ReserveWritePipePackets
            | GroupReserveReadPipePackets
            | GroupReserveWritePipePackets
            | GetNumPipePackets
            | GetMaxPipePackets => self.pipe(it, self.result_type(it)?, 2)?,
            _ => return Ok(None),
        }))
    }

    /// The library's functions take these instructions' operands, from `first` on.
    pub(super) fn pipe(&self, it: Instruction<'_>, result: Type, first: usize) -> Result<Value> {
        let spelt = format!("{:?}", it.op);
        let (group, first) = match spelt.starts_with("Group") {
            true => (format!("{}_", self.group_name(it, first)?), first + 1),
            false => ("".into(), first),
        };
        let mut operands = self.values(it, first)?;
        if let (Type::Void, Some(reservation)) = (result, operands.get_mut(1)) {
            *reservation = self.f.reinterpret(reservation, Type::I64);
        }
        let way = if spelt.contains("Read") { "read" } else { "write" };
        let name = match it.op {
            ReadPipe | WritePipe => format!("__{way}_pipe_2"),
            ReservedReadPipe | ReservedWritePipe => format!("__{way}_pipe_4"),
            GetNumPipePackets => "__get_pipe_num_packets_ro".into(),
            GetMaxPipePackets => "__get_pipe_max_packets_ro".into(),
            _ if result == Type::Void => format!("__{group}commit_{way}_pipe"),
            _ => format!("__{group}reserve_{way}_pipe"),
        };
        Ok(self.f.call(&name, result, &operands.iter().collect::<Vec<_>>()))
    }
}
