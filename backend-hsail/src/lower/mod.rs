//! Lowers a BRIG module to LLVM IR.
//!
//! A function takes the address of the kernel's arguments, the address of the module's private
//! variables, and the addresses of its own result and arguments.

mod arithmetic;
mod bits;
mod body;
mod control;
mod dispatch;
mod float;
mod image;
mod kernel;
mod memory;
mod registers;

use std::collections::HashMap;

use rocclr_ir::{Ir, Linkage, Module, Settings, Space, Type, Value};

use crate::brig::{Brig, Executable, Id, Operand, Segment, Variable};
use crate::error::{Result, malformed, unsupported};
use crate::{Error, Metadata};
use body::Body;

const MAX_SIZE: u32 = 1 << 30;

/// Lowers a module. `stored` is the metadata that its container holds.
pub(crate) fn lower(brig: &Brig<'_>, stored: &[Metadata], settings: Settings) -> Result<Ir> {
    if !brig.large_model {
        return Err(unsupported("the small machine model, with its 32-bit addresses,"));
    }
    // In HSAIL each instruction says whether it flushes.
    let module = Module::new(Settings { flush_subnormals: false, ..settings });
    let scope = ModuleScope::new(&module, brig)?;
    for function in brig.executables.iter().filter(|it| it.is_definition && !it.is_kernel) {
        Body::new(&scope).function(function).map_err(|error| error.inside(&function.name))?;
    }
    let mut formats = HashMap::new();
    for (kernel, metadata) in brig.kernels().zip(Metadata::of_kernels(brig, stored)?) {
        Body::new(&scope).kernel(kernel, &metadata).map_err(|error| error.inside(&kernel.name))?;
        for format in metadata.printf {
            match formats.insert(format.id, format.clone()) {
                None => module.printf_format(format.id, &format.sizes, format.text.as_bytes()),
                Some(earlier) if earlier == format => {}
                Some(_) => return Err(malformed(format!("two formats have number {}", format.id))),
            }
        }
    }
    Ok(module.finish())
}

/// Where a variable is.
#[derive(Clone)]
enum Place {
    At(Value),
    /// At this offset among the module's private variables.
    Private(u32),
}

/// What all of a module's code can refer to.
struct ModuleScope<'a> {
    module: &'a Module,
    variables: HashMap<Id, Place>,
    functions: HashMap<Id, &'a Executable<'a>>,
    privates: Layout,
}

impl<'a> ModuleScope<'a> {
    fn new(module: &'a Module, brig: &'a Brig<'a>) -> Result<Self> {
        let mut privates = Layout::default();
        let mut by_name = HashMap::new();
        for variable in brig.variables.iter().filter(|variable| variable.is_definition) {
            let place = match variable.segment {
                Segment::Private => Place::Private(privates.add(variable)?),
                _ => Place::At(global(module, variable, variable.bare_name())?),
            };
            by_name.insert(&variable.name, place);
        }
        let mut variables = HashMap::new();
        for variable in &brig.variables {
            let place = match by_name.get(&variable.name) {
                Some(place) => place.clone(),
                None if variable.segment == Segment::Private => continue,
                None => Place::At(global(module, variable, variable.bare_name())?),
            };
            variables.insert(variable.id, place);
        }
        let functions = brig.executables.iter().filter(|executable| !executable.is_kernel);
        let functions = functions.map(|function| (function.id, function)).collect();
        Ok(Self { module, variables, functions, privates })
    }
}

/// Variables laid out one after another.
#[derive(Default)]
struct Layout {
    size: u32,
    align: u32,
}

impl Layout {
    fn add(&mut self, variable: &Variable<'_>) -> Result<u32> {
        let offset = self.size.checked_next_multiple_of(variable.align);
        let end = offset.and_then(|offset| offset.checked_add(variable.size));
        self.size = within_limit(end.unwrap_or(u32::MAX))?;
        self.align = self.align.max(variable.align);
        Ok(self.size - variable.size)
    }
}

fn within_limit(size: u32) -> Result<u32> {
    let error = Error::TooLarge("the size of a variable or segment", MAX_SIZE.into());
    if size > MAX_SIZE { Err(error) } else { Ok(size) }
}

/// Defines or declares a variable of the global, readonly or group segment.
fn global(module: &Module, variable: &Variable<'_>, name: &str) -> Result<Value> {
    let space = variable.segment.space();
    if !matches!(space, Space::Global | Space::Constant | Space::Local) {
        return Err(malformed(format!("{:?} is in the wrong segment", variable.name)));
    }
    let mut initializer = None;
    if let Some(operand) = &variable.initializer {
        let mut bytes = Vec::new();
        flatten(operand, &mut bytes)?;
        if bytes.len() != variable.size as usize {
            return Err(malformed(format!("{:?} and its value differ in size", variable.name)));
        }
        initializer = Some(module.bytes(&bytes));
    }
    let linkage = if variable.program_linkage { Linkage::Program } else { Linkage::Internal };
    Ok(module.variable(rocclr_ir::Variable {
        name,
        space,
        ty: module.array(Type::I8, within_limit(variable.size)?.into()),
        align: variable.align,
        linkage: variable.is_definition.then_some(linkage),
        initializer,
    }))
}

fn flatten(initializer: &Operand<'_>, bytes: &mut Vec<u8>) -> Result<()> {
    match initializer {
        Operand::Constant(constant) => bytes.extend(*constant),
        Operand::Align(align) => bytes.resize(bytes.len().next_multiple_of(*align as usize), 0),
        Operand::Sampler(flags) => bytes.extend(u64::from(*flags).to_le_bytes()),
        Operand::List(parts) => parts.iter().try_for_each(|part| flatten(part, bytes))?,
        Operand::Image => return Err(unsupported("an image that the module itself creates")),
        _ => return Err(malformed("an initializer is not constant")),
    }
    Ok(())
}
