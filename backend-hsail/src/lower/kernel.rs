//! A kernel's entry. Its IR takes the user's arguments as any OpenCL kernel does, and copies them
//! and the hidden ones to where HSAIL expects them. LLVM then removes the copy.

use std::collections::HashSet;

use rocclr_ir::{
    Access, Kernel, Parameter, ParameterKind, Qualifiers, Space, Type, Value, WorkItem,
};

use super::Layout;
use super::body::Body;
use crate::brig::{Control, Executable, Id, Opcode, Operand, Statement, Variable};
use crate::error::{Result, malformed, unsupported};
use crate::metadata::{Hidden, is_vector_length};
use crate::{Argument, ArgumentKind, Metadata};

/// AMD's OpenCL compilers assumed this limit, and HSA's runtime the larger one.
const OPENCL_WORK_GROUP: u32 = 256;
const HSA_WORK_GROUP: u32 = 1024;
/// Enough for any load that the kernel may make from a structure.
const STRUCTURE_ALIGN: u32 = 16;

impl Body<'_> {
    pub(super) fn kernel(mut self, code: &Executable<'_>, metadata: &Metadata) -> Result<()> {
        if metadata.enqueues {
            return Err(unsupported("enqueuing kernels from HSAIL"));
        }
        let kernel = self.interface(code, metadata)?;
        let mut layout = Layout { size: 0, align: 16 };
        let offsets: Vec<u32> =
            code.arguments.iter().map(|it| layout.add(it)).collect::<Result<_>>()?;
        self.kernel_arguments = self.bytes(layout.size, layout.align);
        self.module_privates = self.bytes(self.scope.privates.size, self.scope.privates.align);
        let used = used_variables(code);
        let mut passed = self.f.kernel_parameters(&kernel).into_iter().zip(&kernel.parameters);
        for ((variable, argument), offset) in
            code.arguments.iter().zip(&metadata.arguments).zip(offsets)
        {
            let slot = self.f.offset(&self.kernel_arguments, &Value::i32(offset as i32));
            if let Some(hidden) = argument.hidden() {
                // Asking for a service that the kernel never uses could get its launch refused.
                if used.as_ref().is_none_or(|used| used.contains(&variable.id)) {
                    self.put(&self.hidden(hidden), variable, &slot)?;
                }
            } else if let Some((value, parameter)) = passed.next() {
                match parameter.kind {
                    ParameterKind::Bytes { size, .. } if variable.is_array => {
                        self.f.copy(
                            &slot,
                            &value,
                            &Value::i64(size.min(variable.size.into()) as i64),
                        );
                    }
                    _ => self.put(&value, variable, &slot)?,
                }
            }
            self.variables.insert(variable.id, slot);
        }
        self.code(code)?;
        self.f.finish_kernel(&kernel);
        Ok(())
    }

    fn interface(&self, code: &Executable<'_>, metadata: &Metadata) -> Result<Kernel> {
        let passed =
            code.arguments.iter().zip(&metadata.arguments).filter(|(_, it)| !it.is_hidden());
        let mut kernel = Kernel {
            name: metadata.name.clone(),
            parameters: passed
                .map(|(variable, it)| parameter(variable, it))
                .collect::<Result<_>>()?,
            max_work_group_size: metadata
                .device
                .as_ref()
                .map_or(HSA_WORK_GROUP, |_| OPENCL_WORK_GROUP),
            required_size: metadata.required_size,
            size_hint: metadata.size_hint,
            vector_hint: metadata.vector_hint.as_deref().and_then(Type::from_opencl_name),
        };
        for statement in &code.body {
            let Statement::Control(control, operands) = statement else { continue };
            let numbers = operands.iter().map(|operand| Ok(self.constant(operand)? as u32));
            match (control, &numbers.collect::<Result<Vec<_>>>()?[..]) {
                (Control::RequiredWorkGroupSize, &[x, y, z]) => {
                    kernel.required_size = Some([x, y, z])
                }
                (Control::MaxWorkGroupSize, &[most]) => {
                    kernel.max_work_group_size = most.clamp(1, HSA_WORK_GROUP);
                }
                _ => {}
            }
        }
        Ok(kernel)
    }

    /// Stores an argument. A local pointer may be declared with 64 bits, and a `char` with 32.
    fn put(&self, value: &Value, variable: &Variable<'_>, slot: &Value) -> Result<()> {
        let (f, room) = (&self.f, u64::from(variable.size) * 8);
        let mut bits = f.reinterpret(value, value.ty.as_bits());
        if u64::from(bits.ty.bits()) > room {
            return Err(malformed(format!("{:?} is smaller than its record says", variable.name)));
        }
        if !variable.is_array {
            bits = f.resize(&bits, Type::int(room as u16), variable.element.sign);
        }
        f.store(&bits, slot, variable.align);
        Ok(())
    }

    fn hidden(&self, hidden: Hidden) -> Value {
        let f = &self.f;
        let (from_v5, before) = match hidden {
            Hidden::GlobalOffset(axis) => {
                return f.work_item(WorkItem::GlobalOffset, &Value::i32(axis));
            }
            Hidden::Unused => return Value::i32(0),
            Hidden::PrintfBuffer => (72, 24),
            Hidden::HostcallBuffer => (80, 24),
            Hidden::DefaultQueue => (104, 32),
            Hidden::CompletionAction => (112, 40),
        };
        let offset = if f.module.settings.code_object_version >= 5 { from_v5 } else { before };
        let all = f.call("llvm.amdgcn.implicitarg.ptr", Type::Pointer(Space::Constant), &[]);
        f.load(Type::I64, &f.offset(&all, &Value::i64(offset)), 8)
    }
}

/// The variables that code names, or `None` if it may reach any argument without naming it.
fn used_variables(code: &Executable<'_>) -> Option<HashSet<Id>> {
    let mut used = HashSet::new();
    for instruction in code.instructions() {
        if matches!(instruction.opcode, Opcode::KernargBasePtr | Opcode::Call | Opcode::SCall) {
            return None;
        }
        used.extend(instruction.operands.iter().filter_map(|operand| match operand {
            Operand::Address { symbol, .. } => *symbol,
            _ => None,
        }));
    }
    Some(used)
}

fn parameter(variable: &Variable<'_>, argument: &Argument) -> Result<Parameter> {
    let kind = match argument.kind {
        ArgumentKind::Value { element, count } => match element.number() {
            Some((ty, _)) if is_vector_length(count) => {
                ParameterKind::Number(ty.times(count as u8))
            }
            Some(_) => ParameterKind::Bytes { size: variable.size.into(), align: variable.align },
            None => ParameterKind::Bytes { size: count.into(), align: STRUCTURE_ALIGN },
        },
        ArgumentKind::Pointer { pipe: true, .. } => ParameterKind::Pipe(Access::ReadWrite),
        ArgumentKind::Pointer { space, align, volatile, restrict, .. } => ParameterKind::Pointer {
            space,
            // A structure's record holds its size.
            align: 1 << align.max(1).trailing_zeros().min(8),
            qualifiers: Qualifiers { constant: argument.constant, restrict, volatile },
        },
        ArgumentKind::Image { geometry, access } => ParameterKind::Image(geometry, access),
        ArgumentKind::Sampler => ParameterKind::Sampler,
        ArgumentKind::Queue => ParameterKind::Queue,
        ArgumentKind::Counter => return Err(unsupported("an atomic counter as an argument")),
    };
    Ok(Parameter { name: argument.name.clone(), type_name: argument.type_name.clone(), kind })
}
