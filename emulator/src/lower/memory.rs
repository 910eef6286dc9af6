//! Lowers loads, stores and atomics.

use std::sync::atomic::Ordering;

use super::operand::Field;
use super::{Lowered, Lowering, UNKNOWN, Unmodelled, Value, readable, writable};
use crate::isa::{Address, Memory, Operand, ScalarLoad};
use crate::machine::access;
use crate::machine::step::{Space, Step};
use crate::machine::wave::ZERO;
use crate::meaning::memory::{Kind, Transfer};
use crate::meaning::{Type, atomic};

/// The part of a step that says where each lane's access goes.
#[derive(Clone, Copy)]
struct Target {
    space: Space,
    rows: [Value; 2],
    scalars: [u8; 2],
    immediates: [u64; 2],
}

impl Lowering<'_> {
    /// Consecutive instructions get different hints.
    pub(super) fn hint(&self) -> u8 {
        (self.next / 8 + self.next / 256) as u8
    }

    fn target(&self, memory: &Memory) -> Lowered<Target> {
        let row = |register: Option<u16>| register.map_or(Value::Constant(0), Value::Row);
        let mut second = (ZERO, 0);
        let (space, offset, index, base) = match memory.address {
            Address::Local(vector) => (Space::Local, Some(vector), None, None),
            Address::Flat { vector, base: None } => (Space::Flat, Some(vector), None, None),
            Address::Flat { vector, base } => (Space::Global, Some(vector), None, base),
            Address::Scratch { vector, scalar } => (Space::Private, vector, None, scalar),
            Address::Buffer { resource, index, vector, scalar } => {
                second = self.scalar_operand(scalar, Type::B32)?;
                (Space::Buffer, vector, index, Some(resource))
            }
        };
        Ok(Target {
            space,
            rows: [row(offset), row(index)],
            scalars: [base.unwrap_or(ZERO), second.0],
            immediates: [memory.offset as u64, second.1],
        })
    }

    fn access(&mut self, step: Step, target: Target, bytes: u8, dst: u16, data: Value) {
        let Target { space, rows, scalars, immediates } = target;
        let step = Step { space, scalars, immediates, parameter: bytes, hint: self.hint(), ..step };
        self.for_halves(step, dst, &[rows[0], rows[1], data], false);
    }

    pub(super) fn memory(&mut self, name: &'static str, memory: &Memory) -> Lowered {
        if let Some(what) = memory.unmodelled {
            return Err(Unmodelled(what));
        }
        let Some(transfer) = Transfer::of(name) else {
            let Address::Local(address) = memory.address else { return Err(UNKNOWN) };
            return self.crossbar(name, memory, address);
        };
        let mut target = self.target(memory)?;
        // Hosts let a load overtake earlier stores, which sequential consistency forbids.
        if memory.is_coherent && transfer.kind == Kind::Load {
            self.fence(Ordering::SeqCst);
        }
        match transfer.kind {
            Kind::Hint => {}
            Kind::Fence => self.order_accesses(),
            _ if let Some(count) = transfer.channels => {
                let step = self.formatted(&transfer, count)?;
                self.access(step, target, 1, memory.dst, Value::Constant(0));
            }
            Kind::Atomic { stem, number } => {
                let step = atomic::meaning(stem, number, transfer.bytes).ok_or(UNKNOWN)?;
                let [mut first, mut second] = memory.data;
                if name.starts_with("cmpst_") {
                    (first, second) = (second, first);
                }
                if target.space == Space::Local {
                    target.rows[1] = Value::Row(second);
                }
                let dst = if memory.returns { memory.dst } else { self.temporary() };
                self.access(step, target, transfer.bytes, dst, Value::Row(first));
            }
            _ => match transfer.pair_stride {
                Some(stride) => self.pair(&transfer, target, memory, stride),
                None => self.single(&transfer, target, memory.data[0], memory.dst),
            },
        }
        Ok(())
    }

    fn single(&mut self, transfer: &Transfer, target: Target, data: u16, dst: u16) {
        let (bytes, unused) = (transfer.bytes, Value::Constant(0));
        if transfer.kind == Kind::Store {
            let high = (transfer.half == Some(1))
                .then(|| self.extract(Value::Row(data), Field::half(true), false));
            let data = if let Some(Value::Row(high)) = high { high } else { data };
            return self.access(Step::new(access::store()), target, bytes, data, unused);
        }
        let loaded = self.temporary();
        self.access(Step::new(access::load()), target, bytes, loaded, unused);
        let mut value = Value::Row(loaded);
        if transfer.signed {
            value = self.extract(value, Field { start: 0, width: 8 * u32::from(bytes) }, true);
        }
        if let Some(half) = transfer.half {
            self.insert(value, Field::half(half == 1), Value::Row(dst));
        }
        self.redirect(dst);
    }

    /// The LDS instructions with two offsets.
    fn pair(&mut self, transfer: &Transfer, mut target: Target, memory: &Memory, stride: u32) {
        let registers = transfer.registers();
        let overwritten = |register| target.rows[0] == Value::Row(register);
        let reversed =
            transfer.kind == Kind::Load && (memory.dst..memory.dst + registers).any(overwritten);
        for index in if reversed { [1, 0] } else { [0, 1] } {
            let offset =
                (memory.offset as u32 >> (8 * index) & 0xff) * stride * u32::from(transfer.bytes);
            target.immediates[0] = offset.into();
            self.single(
                transfer,
                target,
                memory.data[index as usize],
                memory.dst + index * registers,
            );
        }
    }

    pub(super) fn scalar_load(&mut self, name: &'static str, load: &ScalarLoad) -> Lowered {
        let dst = writable(load.dst);
        if let "memtime" | "memrealtime" = name {
            self.read_clock(dst, name == "memrealtime", true);
            return Ok(());
        }
        let transfer = Transfer::of(name).ok_or(UNKNOWN)?;
        match transfer.kind {
            Kind::Hint => {}
            Kind::Fence => self.order_accesses(),
            Kind::Load => self.steps.push(Step {
                scalars: [load.base, readable(load.register_offset)],
                immediates: [load.offset as u64, 0],
                scalar_dst: dst,
                parameter: transfer.bytes,
                hint: self.hint(),
                ..Step::new(access::scalar_load)
            }),
            _ => return Err(UNKNOWN),
        }
        if transfer.signed {
            let name = if transfer.bytes == 1 { "sext_i32_i8" } else { "sext_i32_i16" };
            self.scalar_arithmetic(name, load.dst, [Operand::Scalar(load.dst); 2])?;
        }
        Ok(())
    }
}
