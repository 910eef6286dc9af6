//! Memory: private variables, loads and stores, atomics and barriers.

use std::fmt::{self, Display};

use crate::{Function, Space, Type, Value};

/// How an atomic operation orders the accesses around it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ordering {
    /// Not at all.
    Relaxed,
    /// Later accesses stay later.
    Acquire,
    /// Earlier accesses stay earlier.
    Release,
    /// Both, and all such operations happen in one order.
    Sequential,
}

impl Ordering {
    /// The nearest ordering that an operation which only reads, or only writes, may have.
    fn without(self, meaningless: Self) -> Self {
        if self == meaningless { Self::Relaxed } else { self }
    }
}

impl Display for Ordering {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["monotonic", "acquire", "release", "seq_cst"][*self as usize])
    }
}

/// Who an atomic operation synchronises with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The work-item itself.
    WorkItem,
    /// Its wave.
    Wave,
    /// Its work-group.
    WorkGroup,
    /// Its GPU.
    Agent,
    /// Everyone.
    System,
}

impl Display for Scope {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = ["singlethread", "wavefront", "workgroup", "agent", ""][*self as usize];
        write!(out, "syncscope(\"{name}\")")
    }
}

impl Function<'_> {
    /// Private memory that lasts for the call.
    pub fn allocate(&self, ty: Type, align: u32) -> Value {
        let text = format_args!("alloca {ty}, align {align}, addrspace(5)");
        self.at_entry(|| self.instruction(Type::Pointer(Space::Private), text))
    }

    /// An address some bytes further on.
    pub fn offset(&self, base: &Value, bytes: &Value) -> Value {
        match &*bytes.text {
            "0" => base.clone(),
            _ => self.instruction(base.ty, format_args!("getelementptr i8, {base}, {bytes}")),
        }
    }

    /// Reads memory.
    pub fn load(&self, ty: Type, address: &Value, align: u32) -> Value {
        self.instruction(ty, format_args!("load {ty}, {address}, align {align}"))
    }

    /// Writes memory.
    pub fn store(&self, value: &Value, address: &Value, align: u32) {
        self.statement(format_args!("store {value}, {address}, align {align}"));
    }

    /// Copies bytes between places that are the same or do not overlap.
    pub fn copy(&self, to: &Value, from: &Value, bytes: &Value) {
        let name =
            format!("llvm.memcpy.{}.{}.{}", to.ty.suffix(), from.ty.suffix(), bytes.ty.suffix());
        self.call(&name, Type::Void, &[to, from, bytes, &Value::zero(Type::BOOL)]);
    }

    /// Reads memory atomically.
    pub fn atomic_load(&self, ty: Type, address: &Value, scope: Scope, order: Ordering) -> Value {
        let (order, align) = (order.without(Ordering::Release), ty.align());
        self.instruction(
            ty,
            format_args!("load atomic {ty}, {address} {scope} {order}, align {align}"),
        )
    }

    /// Writes memory atomically.
    pub fn atomic_store(&self, value: &Value, address: &Value, scope: Scope, order: Ordering) {
        let (order, align) = (order.without(Ordering::Acquire), value.ty.align());
        self.statement(format_args!(
            "store atomic {value}, {address} {scope} {order}, align {align}"
        ));
    }

    /// Applies one of `atomicrmw`'s operations and gives the old value.
    pub fn atomic(
        &self,
        operation: &str,
        address: &Value,
        operand: &Value,
        scope: Scope,
        order: Ordering,
    ) -> Value {
        let text = format_args!("atomicrmw {operation} {address}, {operand} {scope} {order}");
        self.instruction(operand.ty, text)
    }

    /// Writes `new` where memory holds `expected`, and gives the old value.
    pub fn compare_exchange(
        &self,
        address: &Value,
        [expected, new]: [&Value; 2],
        scope: Scope,
        order: Ordering,
    ) -> Value {
        let (ty, failure) = (new.ty, order.without(Ordering::Release));
        let text = format_args!("cmpxchg {address}, {expected}, {new} {scope} {order} {failure}");
        let pair = self.instruction(ty, text).text;
        self.instruction(ty, format_args!("extractvalue {{{ty}, i1}} {pair}, 0"))
    }

    /// Replaces a value in memory by a function of it, atomically, and gives the old value.
    pub fn atomic_update(
        &self,
        ty: Type,
        address: &Value,
        scope: Scope,
        order: Ordering,
        update: impl FnOnce(&Value) -> Value,
    ) -> Value {
        let name = self.fresh(Type::Void).text;
        let bare = &name[1..];
        self.statement(format_args!("br label {name}.try\n{bare}.try:"));
        let old = self.atomic_load(ty, address, scope, Ordering::Relaxed);
        let found = self.compare_exchange(address, [&old, &update(&old)], scope, order);
        let same = self.compare("eq", &found, &old);
        self.statement(format_args!("br {same}, label {name}.end, label {name}.try\n{bare}.end:"));
        old
    }

    /// Orders memory accesses.
    pub fn fence(&self, scope: Scope, order: Ordering) {
        if order != Ordering::Relaxed {
            self.statement(format_args!("fence {scope} {order}"));
        }
    }

    /// Waits for the rest of the wave or work-group. Earlier writes become visible in `memory`.
    pub fn barrier(&self, execution: Scope, memory: Scope) {
        let name = match execution {
            Scope::WorkItem | Scope::Wave => "llvm.amdgcn.wave.barrier",
            _ => "llvm.amdgcn.s.barrier",
        };
        self.fence(memory, Ordering::Release);
        self.call(name, Type::Void, &[]);
        self.fence(memory, Ordering::Acquire);
    }
}
