//! Pointers, memory, atomics and barriers.

use rocclr_ir::{Ordering, Scope, Space, Type, Value};
use spirv::{MemoryAccess, MemorySemantics, Op, Op::*};

use super::Body;
use crate::error::Result;
use crate::module::Item;
use crate::types::stored;
use crate::words::Instruction;

fn atomic_operation(op: Op) -> Option<&'static str> {
    Some(match op {
        AtomicExchange | AtomicFlagTestAndSet => "xchg",
        AtomicIAdd | AtomicIIncrement => "add",
        AtomicISub | AtomicIDecrement => "sub",
        AtomicSMin => "min",
        AtomicUMin => "umin",
        AtomicSMax => "max",
        AtomicUMax => "umax",
        AtomicAnd => "and",
        AtomicOr => "or",
        AtomicXor => "xor",
        AtomicFAddEXT => "fadd",
        AtomicFMinEXT => "fmin",
        AtomicFMaxEXT => "fmax",
        _ => return None,
    })
}

/// LLVM's word for a volatile access, and the alignment, from a memory operand.
fn access(operands: &[u32], ty: Type) -> (&'static str, u32) {
    let flags = MemoryAccess::from_bits_truncate(operands.first().copied().unwrap_or(0));
    let stated =
        operands.get(1).filter(|it| flags.contains(MemoryAccess::ALIGNED) && it.is_power_of_two());
    (
        if flags.contains(MemoryAccess::VOLATILE) { "volatile " } else { "" },
        stated.copied().unwrap_or(ty.align()),
    )
}

impl Body<'_> {
    /// An instruction whose result may still point to its operand's text.
    pub(super) fn derive(&self, it: Instruction<'_>) -> Result<Item> {
        let (source, ty) = (self.operand(it, 2)?, self.result_type(it)?);
        let value = match (it.op, ty) {
            // A built-in variable is not where its type says, so these keep the actual space.
            (CopyObject | CopyLogical | ExpectKHR, _) => source.value,
            (Bitcast, Type::Pointer(_)) if matches!(source.value.ty, Type::Pointer(_)) => {
                source.value
            }
            (Bitcast | PtrCastToGeneric | GenericCastToPtr | ConvertPtrToU | ConvertUToPtr, _) => {
                self.f.reinterpret(&source.value, ty)
            }
            _ => {
                let operands: Vec<Item> =
                    it.rest(2).iter().map(|id| self.item(*id)).collect::<Result<_>>()?;
                let (text, base) = self.context.access_chain(it.op, &operands)?;
                let bounds =
                    if matches!(it.op, AccessChain | PtrAccessChain) { "" } else { "inbounds " };
                let value =
                    self.f.instruction(base.value.ty, format_args!("getelementptr {bounds}{text}"));
                return Ok(Item { value, ..base });
            }
        };
        Ok(Item { value, ..source })
    }

    fn write(&self, value: &Value, address: &Value, operands: &[u32]) {
        let value = self.f.reinterpret(value, stored(value.ty));
        let (volatile, align) = access(operands, value.ty);
        self.f.statement(format_args!("store {volatile}{value}, {address}, align {align}"));
    }

    /// A scope that is not constant is taken to be the widest.
    pub(super) fn scope(&self, it: Instruction<'_>, index: usize) -> Result<Scope> {
        Ok(match self.context.number(it.word(index)?) {
            Some(1) => Scope::Agent,
            Some(2) => Scope::WorkGroup,
            Some(3) => Scope::Wave,
            Some(4) => Scope::WorkItem,
            _ => Scope::System,
        })
    }

    fn ordering(&self, it: Instruction<'_>, index: usize) -> Result<Ordering> {
        use MemorySemantics as Is;
        let bits = self.context.number(it.word(index)?).map_or(u32::MAX, |bits| bits as u32);
        let all = Is::ACQUIRE | Is::RELEASE | Is::ACQUIRE_RELEASE | Is::SEQUENTIALLY_CONSISTENT;
        Ok(match Is::from_bits_truncate(bits) & all {
            order if order.is_empty() => Ordering::Relaxed,
            Is::ACQUIRE => Ordering::Acquire,
            Is::RELEASE => Ordering::Release,
            _ => Ordering::Sequential,
        })
    }

    /// The pointer, scope and ordering that an atomic instruction's operands start with.
    fn atomic_place(&self, it: Instruction<'_>, index: usize) -> Result<(Value, Scope, Ordering)> {
        let scope = match self.scope(it, index + 1)? {
            // `llvm-spirv` gives this scope to OpenCL 1.2's atomics, which span the whole device.
            Scope::WorkGroup => Scope::Agent,
            other => other,
        };
        Ok((self.value(it, index)?, scope, self.ordering(it, index + 2)?))
    }

    /// An instruction that has no result.
    pub(super) fn effect(&self, it: Instruction<'_>) -> Result<()> {
        let f = &self.f;
        match it.op {
            Store => self.write(&self.value(it, 1)?, &self.value(it, 0)?, it.rest(2)),
            CopyMemory | CopyMemorySized => {
                let to = self.operand(it, 0)?;
                let size = match it.op {
                    CopyMemory => Value::i64(self.context.memory_type(to.ty)?.size() as i64),
                    _ => self.value(it, 2)?,
                };
                f.copy(&to.value, &self.value(it, 1)?, &size);
            }
            AtomicStore | AtomicFlagClear => {
                let (address, scope, order) = self.atomic_place(it, 0)?;
                let value = if it.op == AtomicStore { self.value(it, 3)? } else { Value::i32(0) };
                f.atomic_store(&value, &address, scope, order);
            }
            ControlBarrier => f.barrier(self.scope(it, 0)?, self.scope(it, 1)?),
            // The copies are done by the time they return, but only each work-item's own share.
            GroupWaitEvents => f.barrier(Scope::WorkGroup, Scope::WorkGroup),
            // OpenCL 1.2's fences come with no ordering, yet order everything.
            _ => match self.ordering(it, 1)? {
                Ordering::Relaxed => f.fence(self.scope(it, 0)?, Ordering::Sequential),
                order => f.fence(self.scope(it, 0)?, order),
            },
        }
        Ok(())
    }

    pub(super) fn memory(&self, it: Instruction<'_>) -> Result<Option<Value>> {
        let f = &self.f;
        if let Some(operation) = atomic_operation(it.op) {
            let (address, scope, order) = self.atomic_place(it, 2)?;
            let operand = match it.op {
                AtomicFlagTestAndSet => Value::i32(1),
                AtomicIIncrement | AtomicIDecrement => Value::bits(self.result_type(it)?, 1),
                _ => self.value(it, 5)?,
            };
            let old = f.atomic(operation, &address, &operand, scope, order);
            return Ok(Some(if it.op == AtomicFlagTestAndSet {
                f.test("ne", &old, 0)
            } else {
                old
            }));
        }
        Ok(Some(match it.op {
            Variable => {
                let ty = self.context.memory_type(it.word(0)?)?;
                let address = f.allocate(ty, self.context.alignment(it.word(1)?, ty.align()));
                self.values(it, 3)?.iter().for_each(|first| self.write(first, &address, &[]));
                address
            }
            Load => {
                let (ty, address) = (self.result_type(it)?, self.value(it, 2)?);
                let (held, (volatile, align)) = (stored(ty), access(it.rest(3), stored(ty)));
                let value = f.instruction(
                    held,
                    format_args!("load {volatile}{held}, {address}, align {align}"),
                );
                f.reinterpret(&value, ty)
            }
            AtomicLoad => {
                let (address, scope, order) = self.atomic_place(it, 2)?;
                f.atomic_load(self.result_type(it)?, &address, scope, order)
            }
            AtomicCompareExchange | AtomicCompareExchangeWeak => {
                let (address, scope, order) = self.atomic_place(it, 2)?;
                f.compare_exchange(
                    &address,
                    [&self.value(it, 7)?, &self.value(it, 6)?],
                    scope,
                    order,
                )
            }
            GenericCastToPtrExplicit => {
                let (address, ty @ Type::Pointer(space)) =
                    (self.value(it, 2)?, self.result_type(it)?)
                else {
                    return Err(it.wrong());
                };
                f.select(
                    &f.points_into(&address, space),
                    &f.reinterpret(&address, ty),
                    &Value::null(space),
                )
            }
            GenericPtrMemSemantics => {
                let [local, global] =
                    [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY]
                        .map(|class| Value::i32(class.bits() as i32));
                f.select(&f.points_into(&self.value(it, 2)?, Space::Local), &local, &global)
            }
            PtrDiff => {
                let (a, ty) = (self.operand(it, 2)?, self.result_type(it)?);
                let bytes = f.binary(
                    "sub",
                    &f.reinterpret(&a.value, ty),
                    &f.reinterpret(&self.value(it, 3)?, ty),
                );
                f.with("sdiv", &bytes, self.context.memory_type(a.ty)?.size().max(1).into())
            }
            SizeOf => {
                let size = self.context.memory_type(self.operand(it, 2)?.ty)?.size();
                Value::bits(self.result_type(it)?, size.into())
            }
            _ => return Ok(None),
        }))
    }
}
