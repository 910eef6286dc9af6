//! Addresses, loads and stores, atomics, signals, queues and fences.

use rocclr_ir::{Ordering, Scope, Sign, Space, Type, Value};

use super::arithmetic::wrong_form;
use super::body::{Body, PRIVATE};
use crate::brig::{Instruction, Opcode::*};
use crate::error::{Result, meaning};

/// Offsets in AMD's layouts of a signal and a queue.
const SIGNAL_VALUE: i64 = 8;
const QUEUE_WRITE_INDEX: i64 = 56;
const QUEUE_READ_INDEX: i64 = 128;
/// The device library's numbers for memory orders.
const LIBRARY_RELAXED: i32 = 0;
const LIBRARY_SEQUENTIAL: i32 = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Operation {
    Load,
    Store,
    CompareExchange,
    /// One of LLVM's, by its signed and its unsigned name.
    Modify(&'static str, &'static str),
    WrapIncrement,
    WrapDecrement,
}

impl Operation {
    const ADD: Self = Self::Modify("add", "add");

    fn of(it: &Instruction<'_>) -> Result<Self> {
        use Operation::*;
        let same = |name| Modify(name, name);
        let all = [
            Self::ADD,
            same("and"),
            CompareExchange,
            same("xchg"),
            Load,
            Modify("max", "umax"),
            Modify("min", "umin"),
            same("or"),
            Store,
            same("sub"),
            WrapDecrement,
            WrapIncrement,
            same("xor"),
        ];
        match it.operation {
            // A wait may return before its condition holds, so its caller has to loop anyway.
            13..=20 => Ok(Load),
            code => meaning(&all, code, "atomic operation"),
        }
    }
}

fn scope(it: &Instruction<'_>) -> Result<Scope> {
    use Scope::*;
    meaning(&[System, WorkItem, Wave, WorkGroup, Agent, System], it.memory_scope, "memory scope")
}

/// HSAIL's acquires and releases are all sequentially consistent.
fn ordering(it: &Instruction<'_>) -> Ordering {
    if it.memory_order > 1 { Ordering::Sequential } else { Ordering::Relaxed }
}

impl Body<'_> {
    pub(super) fn pointer(&self, it: &Instruction<'_>) -> Result<Value> {
        let (f, space) = (&self.f, it.segment.space());
        let (flat, in_segment) = (Type::Pointer(Space::Flat), Type::Pointer(space));
        Ok(match it.opcode {
            Lda => self.address(it, 1)?,
            NullPtr => Value::null(space),
            GroupBasePtr => Value::i32(0),
            KernargBasePtr => self.kernel_arguments.clone(),
            StoF => f.reinterpret(&self.source(it, 1, in_segment)?, flat),
            FtoS => f.reinterpret(&self.source(it, 1, flat)?, in_segment),
            SegmentP => {
                let address = self.source(it, 1, flat)?;
                let null = f.compare("eq", &address, &Value::null(Space::Flat));
                f.binary("or", &null, &f.points_into(&address, space))
            }
            _ => {
                let (size, align) = (self.source(it, 1, Type::I32)?, it.align);
                f.instruction(
                    PRIVATE,
                    format_args!("alloca i8, {size}, align {align}, addrspace(5)"),
                )
            }
        })
    }

    pub(super) fn load_or_store(&self, it: &Instruction<'_>) -> Result<()> {
        let (f, ty, start) = (&self.f, it.ty.ir, self.address(it, 1)?);
        for (index, operand) in (0..).zip(it.operand(0)?.elements()) {
            let offset = index * ty.size();
            let address = f.offset(&start, &Value::bits(start.ty.as_bits(), offset.into()));
            let align = 1 << (offset | u64::from(it.align)).trailing_zeros();
            match it.opcode {
                Ld => self.write(operand, &f.load(ty, &address, align), it.ty.sign)?,
                _ => f.store(&self.read(operand, ty)?, &address, align),
            }
        }
        Ok(())
    }

    pub(super) fn atomic_or_signal(&self, it: &Instruction<'_>) -> Result<()> {
        let (f, operation) = (&self.f, Operation::of(it)?);
        let target = usize::from(matches!(it.opcode, Atomic | Signal));
        if matches!(it.opcode, Atomic | AtomicNoRet) {
            return self.atomic(it, operation, target, &self.address(it, target)?);
        }
        // The library knows how to ring a doorbell, and how to wake the host.
        let handle = self.source(it, target, Type::I64)?;
        let library = |name, value: &Value| {
            let relaxed = ordering(it) == Ordering::Relaxed;
            let order = Value::i32(if relaxed { LIBRARY_RELAXED } else { LIBRARY_SEQUENTIAL });
            f.call(name, Type::Void, &[&handle, value, &order]);
        };
        if operation == Operation::Store {
            library("__ockl_hsa_signal_store", &self.source(it, target + 1, Type::I64)?);
            return Ok(());
        }
        let signal = f.reinterpret(&handle, Type::Pointer(Space::Global));
        self.atomic(it, operation, target, &f.offset(&signal, &Value::i64(SIGNAL_VALUE)))?;
        if operation != Operation::Load {
            library("__ockl_hsa_signal_add", &Value::i64(0));
        }
        Ok(())
    }

    pub(super) fn queue(&self, it: &Instruction<'_>) -> Result<()> {
        let (operation, target, offset) = match it.opcode {
            AddQueueWriteIndex => (Operation::ADD, 1, QUEUE_WRITE_INDEX),
            CasQueueWriteIndex => (Operation::CompareExchange, 1, QUEUE_WRITE_INDEX),
            LdQueueReadIndex => (Operation::Load, 1, QUEUE_READ_INDEX),
            LdQueueWriteIndex => (Operation::Load, 1, QUEUE_WRITE_INDEX),
            StQueueReadIndex => (Operation::Store, 0, QUEUE_READ_INDEX),
            _ => (Operation::Store, 0, QUEUE_WRITE_INDEX),
        };
        let index = self.f.offset(&self.address(it, target)?, &Value::i64(offset));
        self.atomic(it, operation, target, &index)
    }

    /// `target` is the index of the operand that gave `address`. A destination may come before
    /// it, and the sources follow it.
    fn atomic(
        &self,
        it: &Instruction<'_>,
        operation: Operation,
        target: usize,
        address: &Value,
    ) -> Result<()> {
        let (f, ty, scope, order) = (&self.f, it.ty.ir, scope(it)?, ordering(it));
        if ty != Type::I32 && ty != Type::I64 {
            return Err(wrong_form(it));
        }
        let source = |index| self.source(it, target + index, ty);
        let old = match operation {
            Operation::Load => f.atomic_load(ty, address, scope, order),
            Operation::Store => {
                f.atomic_store(&source(1)?, address, scope, order);
                return Ok(());
            }
            Operation::CompareExchange => {
                f.compare_exchange(address, [&source(1)?, &source(2)?], scope, order)
            }
            Operation::Modify(signed, unsigned) => {
                f.atomic(it.ty.sign.pick(signed, unsigned), address, &source(1)?, scope, order)
            }
            // LLVM 15 and 17 have no spelling of these in common.
            Operation::WrapIncrement | Operation::WrapDecrement => {
                let limit = source(1)?;
                f.atomic_update(ty, address, scope, order, |old| {
                    if operation == Operation::WrapDecrement {
                        return f.intrinsic("umin", &[&f.with("sub", old, 1), &limit]);
                    }
                    f.select(&f.compare("uge", old, &limit), &old.like(0), &f.with("add", old, 1))
                })
            }
        };
        it.operands.iter().take(target).try_for_each(|to| self.write(to, &old, Sign::Unsigned))
    }

    pub(super) fn synchronize(&self, it: &Instruction<'_>) -> Result<()> {
        use Ordering::*;
        match it.opcode {
            Barrier => self.f.barrier(Scope::WorkGroup, Scope::WorkGroup),
            WaveBarrier => self.f.barrier(Scope::Wave, Scope::Wave),
            ImageFence => self.f.fence(Scope::Agent, Sequential),
            _ => {
                let orders = [Relaxed, Relaxed, Acquire, Release, Sequential];
                self.f.fence(scope(it)?, meaning(&orders, it.memory_order, "memory order")?);
            }
        }
        Ok(())
    }
}
