//! What a work-item can learn of its launch, and exchange with the other lanes of its wave.

use rocclr_ir::{Sign, Space, Type, Value, WorkItem};

use super::body::Body;
use crate::brig::{Instruction, Opcode::*};
use crate::error::Result;

/// Its offset in a dispatch packet.
const COMPLETION_SIGNAL: i64 = 56;

impl Body<'_> {
    pub(super) fn dispatch(&self, it: &Instruction<'_>) -> Result<Value> {
        let f = &self.f;
        let along_operand = |question| Ok(f.work_item(question, &self.source(it, 1, Type::I32)?));
        let local_id = |axis: &Value| f.work_item(WorkItem::LocalId, axis);
        // Unlike OpenCL's global ID, this leaves out the offset.
        let absolute_id = |axis: &Value| {
            let [group, size] = [WorkItem::GroupId, WorkItem::EnqueuedLocalSize]
                .map(|what| f.work_item(what, axis));
            f.binary("add", &f.binary("mul", &group, &size), &local_id(axis))
        };
        let flattened = |id: &dyn Fn(&Value) -> Value, size| {
            [1, 0].map(Value::i32).iter().fold(id(&Value::i32(2)), |outer, axis| {
                f.binary("add", &f.binary("mul", &outer, &f.work_item(size, axis)), &id(axis))
            })
        };
        Ok(match it.opcode {
            CurrentWorkGroupSize => return along_operand(WorkItem::LocalSize),
            WorkGroupSize => return along_operand(WorkItem::EnqueuedLocalSize),
            GridGroups => return along_operand(WorkItem::Groups),
            GridSize => return along_operand(WorkItem::GlobalSize),
            WorkGroupId => return along_operand(WorkItem::GroupId),
            WorkItemId => return along_operand(WorkItem::LocalId),
            WorkItemAbsId => absolute_id(&self.source(it, 1, Type::I32)?),
            WorkItemFlatAbsId => flattened(&absolute_id, WorkItem::GlobalSize),
            WorkItemFlatId => flattened(&local_id, WorkItem::EnqueuedLocalSize),
            CurrentWorkItemFlatId => flattened(&local_id, WorkItem::LocalSize),
            Dim => f.call("__ockl_get_work_dim", Type::I32, &[]),
            PacketId => f.call("llvm.amdgcn.dispatch.id", Type::I64, &[]),
            Clock => f.call("__ockl_steadyctr_u64", Type::I64, &[]),
            _ => {
                let packet =
                    f.call("llvm.amdgcn.dispatch.ptr", Type::Pointer(Space::Constant), &[]);
                f.load(Type::I64, &f.offset(&packet, &Value::i64(COMPLETION_SIGNAL)), 8)
            }
        })
    }

    /// The active lanes in which `condition` holds, as 64 bits.
    fn ballot(&self, condition: &Value) -> Value {
        let mask = Type::int(self.f.module.settings.wave_size.into());
        let lanes = self.f.call(&format!("llvm.amdgcn.ballot.{mask}"), mask, &[condition]);
        self.f.resize(&lanes, Type::I64, Sign::Unsigned)
    }

    fn active_lanes(&self) -> Value {
        self.ballot(&Value::bits(Type::BOOL, 1))
    }

    /// How many lanes of a mask come before this one.
    fn rank_in(&self, mask: &Value) -> Value {
        let halves = self.f.lanes(&self.f.reinterpret(mask, Type::I32.times(2)));
        halves.iter().zip(["lo", "hi"]).fold(Value::i32(0), |count, (half, name)| {
            self.f.call(&format!("llvm.amdgcn.mbcnt.{name}"), Type::I32, &[half, &count])
        })
    }

    pub(super) fn cross_lane(&self, it: &Instruction<'_>) -> Result<Value> {
        let f = &self.f;
        let voters = || self.source(it, 1, Type::BOOL).map(|condition| self.ballot(&condition));
        Ok(match it.opcode {
            LaneId => self.rank_in(&Value::i64(-1)),
            ActiveLaneId => self.rank_in(&self.active_lanes()),
            ActiveLaneCount => f.intrinsic("ctpop", &[&voters()?]),
            ActiveLaneMask => f.vector(Type::I64.times(4), &[voters()?]),
            _ => self.permute(it)?,
        })
    }

    fn permute(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, ty) = (&self.f, it.ty.ir.as_bits());
        let settings = f.module.settings;
        let from =
            f.with("and", &self.source(it, 2, Type::I32)?, i128::from(settings.wave_size) - 1);
        let fetch = |word: &Value| match settings.split_waves {
            true => {
                f.module.define_once("hsail.gather", include_str!("gather.ll"));
                f.call("hsail.gather", Type::I32, &[&from, word])
            }
            false => {
                f.call("llvm.amdgcn.ds.bpermute", Type::I32, &[&f.with("shl", &from, 2), word])
            }
        };
        let words = Type::I32.times(ty.bits().div_ceil(32) as u8);
        let sent = f.lanes(&self.source(it, 1, words)?);
        let received = f.vector(words, &sent.iter().map(fetch).collect::<Vec<_>>());
        let received = f.resize(&f.reinterpret(&received, words.as_bits()), ty, Sign::Unsigned);
        let sender = f.binary("lshr", &self.active_lanes(), &f.cast("zext", &from, Type::I64));
        let inactive = f.test("eq", &f.with("and", &sender, 1), 0);
        let use_identity = f.binary("or", &inactive, &self.source(it, 4, Type::BOOL)?);
        Ok(f.select(&use_identity, &self.source(it, 3, ty)?, &received))
    }
}
