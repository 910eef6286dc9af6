//! All of a module that lies outside its functions.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use rocclr_ir::{Ir, Linkage, Module, Settings, Value};
use spirv::{AddressingModel, BuiltIn, Decoration, FunctionParameterAttribute, MemoryModel, Op};

use crate::children::Child;
use crate::error::{Error, Result, invalid, refused};
use crate::function;
use crate::types::TypeInfo;
use crate::words::{self, Id, Instruction, string};

/// Constants are written out wherever they are used, and may be built from other constants.
const MAX_CONSTANT_TEXT: usize = 256 << 20;
const MAX_NAME: usize = 4096;
const MAX_GROUPS_OF_ONE_ID: usize = 64;

/// A constant, variable or result.
#[derive(Clone)]
pub(crate) struct Item {
    pub(crate) value: Value,
    pub(crate) ty: Id,
    /// The bits of a scalar constant.
    pub(crate) number: Option<u64>,
    /// The constant bytes that it is, or points to.
    pub(crate) text: Option<Rc<[u8]>>,
    /// What a constant composite was made of.
    pub(crate) members: Option<Rc<[Item]>>,
}

impl Item {
    pub(crate) fn new(value: Value, ty: Id) -> Self {
        Self { value, ty, number: None, text: None, members: None }
    }
}

/// Something defined outside functions whose value each function has to compute.
#[derive(Clone, Copy)]
pub(crate) enum Computed {
    BuiltIn(BuiltIn),
    /// With OpenCL's flags.
    Sampler(i32),
}

#[derive(Default)]
pub(crate) struct Context<'a> {
    pub(crate) types: HashMap<Id, TypeInfo<'a>>,
    pub(crate) items: HashMap<Id, Item>,
    /// With the type of each.
    pub(crate) computed: HashMap<Id, (Computed, Id)>,
    pub(crate) names: HashMap<Id, String>,
    /// What `llvm-spirv` keeps of kernels' source types, by key.
    pub(crate) source_types: HashMap<String, String>,
    pub(crate) instruction_sets: HashMap<Id, String>,
    pub(crate) execution_modes: HashMap<Id, Vec<Instruction<'a>>>,
    /// Each function's instructions, from `OpFunction` on.
    pub(crate) functions: HashMap<Id, &'a [Instruction<'a>]>,
    pub(crate) printf_ids: RefCell<HashSet<u32>>,
    /// The name of each kernel that the functions enqueue.
    pub(crate) children: RefCell<BTreeMap<Child, String>>,
    /// Starts those names, so that they differ from those of another module in the same program.
    pub(crate) stem: String,
    kernel_names: HashSet<String>,
    /// Keyed by target, decoration and, since it can repeat, a parameter's attribute.
    decorations: HashMap<(Id, u32, u32), &'a [u32]>,
    groups: HashMap<Id, Vec<Id>>,
    constant_text: Cell<usize>,
}

pub(crate) fn translate(words: &[u32], settings: Settings) -> Result<Ir> {
    let instructions = words::instructions(words)?;
    check_model(&instructions)?;
    let module = Module::new(settings);
    let (mut context, mut functions, mut kernels) = (Context::default(), Vec::new(), Vec::new());
    let mut rest = &instructions[..];
    while let Some(&it) = rest.first() {
        let mut length = 1;
        match it.op {
            Op::Function => {
                let end = rest.iter().position(|it| it.op == Op::FunctionEnd);
                length += end.ok_or_else(|| invalid!("a function has no end"))?;
                if context.functions.insert(it.word(1)?, &rest[..length - 1]).is_some() {
                    return Err(invalid!("function %{} is defined twice", it.word(1)?));
                }
                functions.push(it.word(1)?);
            }
            Op::EntryPoint => {
                let name = short(string(it.rest(2)).0)?;
                if !context.kernel_names.insert(name.clone()) {
                    return Err(invalid!("two kernels are named {name:?}"));
                }
                kernels.push((it.word(1)?, name));
            }
            _ => context.read(&module, it)?,
        }
        rest = &rest[length..];
    }
    if instructions.iter().any(|it| matches!(it.op, Op::EnqueueKernel | Op::EnqueueMarker)) {
        context.stem =
            format!("spirv.{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(words));
        // `llvm-spirv` makes each block an entry point too, which no host could launch.
        kernels.retain(|&(id, _)| !context.takes_block(id));
    }
    let entries: HashSet<Id> = kernels.iter().map(|(id, _)| *id).collect();
    let inside = |function, error| Error::InFunction { function, cause: Box::new(error) };
    for &id in &functions {
        let name = || context.names.get(&id).cloned().unwrap_or_else(|| format!("%{id}"));
        function::define(&context, &module, id, entries.contains(&id))
            .map_err(|error| inside(name(), error))?;
    }
    for (id, name) in kernels {
        context.define_kernel(&module, id, &name).map_err(|error| inside(name, error))?;
    }
    context.define_children(&module)?;
    if functions.is_empty() && !context.decorations.keys().any(|key| key.1 == LINKAGE) {
        return Err(invalid!("it defines nothing"));
    }
    Ok(module.finish())
}

const LINKAGE: u32 = Decoration::LinkageAttributes as u32;

fn check_model(instructions: &[Instruction<'_>]) -> Result<()> {
    let model = instructions.iter().find(|it| it.op == Op::MemoryModel);
    let model = model.ok_or_else(|| invalid!("it has no memory model"))?;
    match (AddressingModel::from_u32(model.word(0)?), MemoryModel::from_u32(model.word(1)?)) {
        (Some(AddressingModel::Physical64), Some(MemoryModel::OpenCL)) => Ok(()),
        (_, Some(MemoryModel::OpenCL)) => {
            Err(refused!("a module for 32-bit addresses (use spir64)"))
        }
        _ => Err(refused!("SPIR-V for Vulkan or OpenGL, rather than OpenCL,")),
    }
}

fn short(name: String) -> Result<String> {
    if name.len() > MAX_NAME {
        return Err(Error::TooLarge("a name's length", MAX_NAME as u64));
    }
    Ok(name)
}

impl<'a> Context<'a> {
    fn read(&mut self, module: &Module, it: Instruction<'a>) -> Result<()> {
        use Op::*;
        match it.op {
            // What a capability or extension allows is refused, by name, only where it is used.
            Nop | Capability | Extension | MemoryModel | Source | SourceContinued
            | SourceExtension | MemberName | MemberDecorate | GroupMemberDecorate
            | DecorationGroup | DecorateString | MemberDecorateString | DecorateId
            | ModuleProcessed | Line | NoLine | ExtInst => {}
            Name => _ = self.names.insert(it.word(0)?, short(string(it.rest(1)).0)?),
            String => {
                let text = string(it.rest(1)).0;
                if let Some((key, types)) =
                    text.rsplit_once('.').filter(|_| text.starts_with("kernel_arg_"))
                {
                    self.source_types.insert(key.into(), types.into());
                }
            }
            ExtInstImport => _ = self.instruction_sets.insert(it.word(0)?, string(it.rest(1)).0),
            ExecutionMode | ExecutionModeId => {
                self.execution_modes.entry(it.word(0)?).or_default().push(it)
            }
            Decorate => {
                let repeats = it.word(1)? == Decoration::FuncParamAttr as u32;
                let key = (it.word(0)?, it.word(1)?, if repeats { it.word(2)? } else { 0 });
                if key.1 == LINKAGE {
                    short(string(it.rest(2)).0)?;
                }
                self.decorations.insert(key, it.rest(2));
            }
            GroupDecorate => {
                for &target in it.rest(1) {
                    let groups = self.groups.entry(target).or_default();
                    if groups.len() == MAX_GROUPS_OF_ONE_ID {
                        return Err(Error::TooLarge(
                            "an ID's number of groups",
                            groups.len() as u64,
                        ));
                    }
                    groups.push(it.word(0)?);
                }
            }
            Variable => self.define_variable(module, it)?,
            op if op.is_type() || op == TypeForwardPointer => self.define_type(module, it)?,
            _ => self.define_constant(it)?,
        }
        Ok(())
    }

    fn decorated(&self, id: Id, decoration: Decoration, detail: u32) -> Option<&'a [u32]> {
        let mut holders = [&id].into_iter().chain(self.groups.get(&id).into_iter().flatten());
        holders
            .find_map(|holder| self.decorations.get(&(*holder, decoration as u32, detail)).copied())
    }

    pub(crate) fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.decorated(id, decoration, 0).is_some()
    }

    /// The first operand of a decoration.
    pub(crate) fn decoration(&self, id: Id, decoration: Decoration) -> Option<u32> {
        self.decorated(id, decoration, 0)?.first().copied()
    }

    pub(crate) fn has_attribute(&self, id: Id, attribute: FunctionParameterAttribute) -> bool {
        self.decorated(id, Decoration::FuncParamAttr, attribute as u32).is_some()
    }

    /// The alignment of a variable, or of what a parameter points to.
    pub(crate) fn alignment(&self, id: Id, natural: u32) -> u32 {
        let stated = self.decoration(id, Decoration::Alignment).filter(|it| it.is_power_of_two());
        stated.map_or(natural, |stated| stated.max(natural))
    }

    /// The symbol of a function or variable and, unless it is imported, its linkage.
    pub(crate) fn symbol(&self, id: Id) -> (String, Option<Linkage>) {
        match self.decorated(id, Decoration::LinkageAttributes, 0).map(string) {
            Some((name, [1])) => (name, None),
            // A kernel's name goes to the wrapper around its function.
            Some((name, [kind])) if !self.kernel_names.contains(&name) => {
                (name, Some(if *kind == 0 { Linkage::Program } else { Linkage::Shared }))
            }
            _ => {
                let name = self.names.get(&id).map_or("", String::as_str);
                (format!("spirv.{id}.{name}"), Some(Linkage::Internal))
            }
        }
    }

    pub(crate) fn item(&self, id: Id) -> Result<Item> {
        let item = self
            .items
            .get(&id)
            .ok_or_else(|| invalid!("%{id} is not a value defined before its use"))?;
        self.spend(item.value.text.len()).map(|()| item.clone())
    }

    /// Counts the bytes of a constant that is written out once more.
    pub(crate) fn spend(&self, bytes: usize) -> Result<()> {
        self.constant_text.update(|so_far| so_far + bytes);
        if self.constant_text.get() > MAX_CONSTANT_TEXT {
            return Err(Error::TooLarge("the text of the constants", MAX_CONSTANT_TEXT as u64));
        }
        Ok(())
    }

    /// The value of an integer constant.
    pub(crate) fn number(&self, id: Id) -> Option<u64> {
        self.items.get(&id)?.number
    }
}
