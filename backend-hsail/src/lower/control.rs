//! Branches and calls.

use rocclr_ir::{Label, Type, Value};

use super::arithmetic::wrong_form;
use super::body::Body;
use crate::brig::{Id, Instruction, Opcode::*, Operand};
use crate::error::{Result, malformed};

/// The labels, functions or arguments that an operand names.
fn directives<'i>(it: &'i Instruction<'_>, index: usize) -> Result<&'i [Id]> {
    match it.operand(index)? {
        Operand::Directive(id) => Ok(std::slice::from_ref(id)),
        Operand::Directives(ids) => Ok(ids),
        _ => Err(wrong_form(it)),
    }
}

impl Body<'_> {
    pub(super) fn control(&self, it: &Instruction<'_>) -> Result<()> {
        let f = &self.f;
        let first = |index| directives(it, index)?.first().copied().ok_or_else(|| wrong_form(it));
        if matches!(it.opcode, Br | Cbr | Sbr) {
            self.registers.store(f);
        }
        match it.opcode {
            Br => f.jump(Label(first(0)?)),
            Cbr => {
                let label = Label(first(1)?);
                f.when(&self.source(it, 0, Type::BOOL)?, || f.jump(label));
            }
            Sbr => {
                let cases: Vec<_> =
                    (0..).zip(directives(it, 1)?.iter().map(|id| Label(*id))).collect();
                f.switch(&self.source(it, 0, it.ty.ir)?, Label(first(1)?), &cases);
            }
            Call => self.call(it, first(1)?)?,
            SCall => {
                let selector = self.source(it, 1, it.ty.ir)?;
                for (index, function) in (0..).zip(directives(it, 3)?) {
                    f.when(&f.test("eq", &selector, index), || self.call(it, *function))?;
                }
            }
            Ret => f.ret(None),
            DebugTrap => _ = f.call("llvm.trap", Type::Void, &[]),
            _ => {}
        }
        Ok(())
    }

    fn call(&self, it: &Instruction<'_>, function: Id) -> Result<()> {
        let callee = self.scope.functions.get(&function).ok_or_else(|| wrong_form(it))?;
        let passed = directives(it, 0)?.iter().chain(directives(it, 2)?);
        let passed: Vec<Value> = passed.map(|id| self.variable(*id)).collect::<Result<_>>()?;
        if passed.len() != callee.arguments.len() {
            return Err(malformed(format!("a call of {:?} has the wrong arguments", callee.name)));
        }
        let context = [&self.kernel_arguments, &self.module_privates];
        self.f.call(
            &callee.name,
            Type::Void,
            &context.into_iter().chain(&passed).collect::<Vec<_>>(),
        );
        Ok(())
    }
}
