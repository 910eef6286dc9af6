//! The signature of an HSAIL kernel: from its records, and from its code where it has none.

use std::collections::{HashMap, HashSet};

use super::*;
use crate::brig::{
    Brig, Executable, Handle, Id, Instruction, Opcode, Operand, Register, Segment, Statement,
    Variable,
};
use crate::error::malformed;

impl Metadata {
    /// The metadata of each kernel that a module defines. Pragmas come first; `stored` is what the
    /// module's container says, for kernels that have lost them.
    pub(crate) fn of_kernels(brig: &Brig<'_>, stored: &[Self]) -> Result<Vec<Self>> {
        let stored: HashMap<&str, &Self> = stored.iter().map(|it| (&*it.name, it)).collect();
        let mut names = HashSet::new();
        let metadata = brig.kernels().map(|kernel| {
            let name = launch_name(&kernel.name);
            if !names.insert(name) {
                return Err(malformed(format!("two kernels are named {name:?}")));
            }
            Self::of_kernel(kernel, stored.get(name).copied())
                .map_err(|error| error.inside(&kernel.name))
        });
        metadata.collect()
    }

    /// Gives one argument for each that the kernel declares.
    fn of_kernel(kernel: &Executable<'_>, stored: Option<&Self>) -> Result<Self> {
        check_argument_count(kernel.arguments.len() as u64)?;
        let declared: HashSet<&str> = kernel.arguments.iter().map(Variable::bare_name).collect();
        let records = kernel.body.iter().filter_map(|statement| match statement {
            Statement::Pragma(operands) => match operands[..] {
                [Operand::String(b"AMD RTI"), Operand::String(record)] => Some(record),
                _ => None,
            },
            _ => None,
        });
        let records: Vec<_> = records.map(String::from_utf8_lossy).collect();
        let mut metadata = match stored {
            Some(stored) if records.is_empty() => stored.clone(),
            _ => Self::from_records(records.iter().map(AsRef::as_ref), |name| {
                declared.contains(name)
            })?,
        };
        let recorded = std::mem::take(&mut metadata.arguments);
        let recorded: HashMap<&str, &Argument> =
            recorded.iter().map(|it| (&*it.name, it)).collect();
        let uses = Uses::of(kernel);
        let argument = |variable: &Variable<'_>| match recorded.get(variable.bare_name()) {
            Some(&argument) => argument.clone(),
            None => Argument::new(variable.bare_name(), uses.kind_of(variable)),
        };
        metadata.arguments = kernel.arguments.iter().map(argument).collect();
        metadata.name = launch_name(&kernel.name).into();
        // HSAIL calls by name, and its records hold a placeholder.
        metadata.calls.clear();
        Ok(metadata)
    }
}

/// What a kernel does with its arguments, found by following their values through the registers
/// in program order. HSAIL declares a buffer and a 64-bit integer alike, but callers pass them
/// differently.
#[derive(Default)]
struct Uses {
    /// The argument that each register's value was derived from.
    origins: HashMap<Register, Id>,
    addresses: HashSet<Id>,
    geometries: HashMap<Id, Geometry>,
}

impl Uses {
    fn of(kernel: &Executable<'_>) -> Self {
        let mut uses = Self::default();
        kernel.instructions().for_each(|instruction| uses.follow(instruction));
        uses
    }

    fn origin(&self, operand: &Operand<'_>) -> Option<Id> {
        match operand {
            Operand::Register(register) | Operand::Address { register: Some(register), .. } => {
                self.origins.get(register).copied()
            }
            _ => None,
        }
    }

    fn follow(&mut self, instruction: &Instruction<'_>) {
        use Opcode::*;
        let Instruction { opcode, segment, operands, .. } = instruction;
        let source = |index: usize| operands.get(index).and_then(|operand| self.origin(operand));
        let derived = match (opcode, operands.get(1)) {
            (Ld, Some(Operand::Address { symbol, .. })) if *segment == Segment::Kernarg => *symbol,
            (Add, _) => source(1).or(source(2)),
            (Mov | Sub | Lda, _) => source(1),
            (Cmov, _) => source(2).or(source(3)),
            (Mad, _) => source(3),
            _ => None,
        };
        // A value that goes to a function, or is spilled, is most likely an address too.
        let passed = (*opcode == St && *segment == Segment::Private).then(|| source(0)).flatten();
        let image = matches!(opcode, RdImage | LdImage | StImage | QueryImage).then(|| source(1));
        let accessed = operands.iter().filter(|operand| {
            matches!(operand, Operand::Address { symbol: None, .. }) && segment.space().bits() == 64
        });
        let accessed: Vec<Id> = accessed.filter_map(|address| self.origin(address)).collect();
        self.addresses.extend(accessed.into_iter().chain(passed));
        self.geometries.extend(image.flatten().map(|id| (id, instruction.geometry)));
        if matches!(opcode, St | StImage | SignalNoRet) {
            return;
        }
        for result in operands.first().map_or(&[][..], Operand::elements) {
            match (result, derived) {
                (Operand::Register(register), Some(id)) => _ = self.origins.insert(*register, id),
                (Operand::Register(register), None) => _ = self.origins.remove(register),
                _ => {}
            }
        }
    }

    fn kind_of(&self, variable: &Variable<'_>) -> ArgumentKind {
        let (ty, id) = (variable.element, variable.id);
        match ty.handle {
            Some(Handle::Sampler) if !variable.is_array => ArgumentKind::Sampler,
            Some(Handle::Image(access)) if !variable.is_array => {
                let geometry = self.geometries.get(&id).copied().unwrap_or(Geometry::D2);
                ArgumentKind::Image { geometry, access }
            }
            None if ty.ir == Type::I64 && !variable.is_array && self.addresses.contains(&id) => {
                ArgumentKind::Pointer {
                    element: Element("opaque"),
                    space: Space::Global,
                    align: 1,
                    access: Access::ReadWrite,
                    volatile: false,
                    restrict: false,
                    pipe: false,
                }
            }
            _ => {
                let element = if ty.ir.bits() > 64 { Type::I64 } else { ty.ir.element() };
                let count = variable.size / element.size() as u32;
                ArgumentKind::Value { element: Element::of(element, ty.sign), count }
            }
        }
    }
}
