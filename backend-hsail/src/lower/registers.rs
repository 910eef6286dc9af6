//! HSAIL's registers. Between two labels each is simply its last value. Across a branch it lives
//! in a private variable, which LLVM turns back into values.

use std::cell::RefCell;
use std::collections::HashMap;

use rocclr_ir::{Function, Type, Value};

use crate::brig::Register;

const ALIGN: u32 = 16;

#[derive(Default)]
pub(super) struct Registers {
    variables: RefCell<HashMap<Register, Value>>,
    /// The values known since the last label, and whether each is in its variable too.
    values: RefCell<HashMap<Register, (Value, bool)>>,
    /// In order, so that the same code gives the same IR.
    written: RefCell<Vec<Register>>,
}

impl Registers {
    pub(super) fn read(&self, f: &Function<'_>, register: Register) -> Value {
        let load = || (f.load(Type::int(register.bits), &self.variable(f, register), ALIGN), true);
        self.values.borrow_mut().entry(register).or_insert_with(load).0.clone()
    }

    pub(super) fn write(&self, register: Register, value: Value) {
        self.values.borrow_mut().insert(register, (value, false));
        self.written.borrow_mut().push(register);
    }

    /// Must come before control can reach a label.
    pub(super) fn store(&self, f: &Function<'_>) {
        for register in self.written.take() {
            if let Some((value, is_stored @ false)) = self.values.borrow_mut().get_mut(&register) {
                f.store(value, &self.variable(f, register), ALIGN);
                *is_stored = true;
            }
        }
    }

    /// Must come at each label.
    pub(super) fn forget(&self) {
        self.values.take();
    }

    fn variable(&self, f: &Function<'_>, register: Register) -> Value {
        let allocate = || f.allocate(Type::int(register.bits), ALIGN);
        self.variables.borrow_mut().entry(register).or_insert_with(allocate).clone()
    }
}
