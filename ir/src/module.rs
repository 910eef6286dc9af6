//! A whole module: its types, variables, declarations and metadata.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt::Display;

use rocclr_core::compiler::Request;

use crate::text::{Definition, Role};
use crate::types::{Commas, Quoted};
use crate::{Ir, Space, Type, Value};

/// LLVM 15's layout. Later versions add their newer address spaces to it as they read it.
const DATA_LAYOUT: &str = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-\
    v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-\
    S32-A5-G1-ni:7";

/// What the IR depends on besides its input.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The lanes in a wave: 32 or 64.
    pub wave_size: u8,
    /// Whether the hardware moves data between lanes only within each half of a wave.
    pub split_waves: bool,
    /// The code object version, which fixes where hidden arguments are.
    pub code_object_version: u8,
    /// Whether OpenCL's single-precision division must be correctly rounded.
    pub correctly_rounded: bool,
    /// Whether single-precision subnormals count as zero.
    pub flush_subnormals: bool,
}

impl From<&Request> for Settings {
    fn from(request: &Request) -> Self {
        let libraries = &request.libraries;
        Self {
            wave_size: if libraries.wave64 { 64 } else { 32 },
            split_waves: libraries.wave64 && request.target.starts_with("gfx1"),
            code_object_version: libraries.code_object_version,
            correctly_rounded: libraries.correctly_rounded_sqrt,
            flush_subnormals: libraries.flush_subnormals,
        }
    }
}

/// Who can refer to a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Only this module.
    Internal,
    /// Every module of the program.
    Program,
    /// Every module, and several may define it alike.
    Shared,
}

impl Linkage {
    pub(crate) fn keywords(self, visibility: &str) -> String {
        match self {
            Self::Internal => "internal".into(),
            Self::Program => visibility.into(),
            Self::Shared => format!("linkonce_odr {visibility}"),
        }
    }
}

/// A variable outside any function.
#[derive(Debug)]
pub struct Variable<'a> {
    /// Its symbol.
    pub name: &'a str,
    /// Where it lives.
    pub space: Space,
    /// What it holds.
    pub ty: Type,
    /// Its alignment in bytes.
    pub align: u32,
    /// Its linkage, or `None` if another module defines it.
    pub linkage: Option<Linkage>,
    /// Its first value. Without one, device memory starts as zeros.
    pub initializer: Option<Value>,
}

/// A module being written.
#[derive(Debug)]
pub struct Module {
    /// What it is written for.
    pub settings: Settings,
    parts: RefCell<Parts>,
}

#[derive(Debug, Default)]
struct Parts {
    types: String,
    type_ids: HashMap<String, u32>,
    ir: Ir,
    declarations: BTreeMap<String, String>,
    printf_formats: Vec<String>,
    /// The kernels that others enqueue.
    children: BTreeSet<String>,
}

impl Module {
    /// Starts an empty module.
    pub fn new(settings: Settings) -> Self {
        Self { settings, parts: RefCell::default() }
    }

    fn aggregate(&self, body: String, size: u64, align: u32) -> Type {
        let Parts { types, type_ids, .. } = &mut *self.parts.borrow_mut();
        let next = type_ids.len() as u32;
        let id = *type_ids.entry(body).or_insert_with_key(|body| {
            *types += &format!("%t{next} = type {body}\n");
            next
        });
        Type::Aggregate { id, size, align }
    }

    /// An array type. A size that overflows is given as `u64::MAX`.
    pub fn array(&self, element: Type, length: u64) -> Type {
        let size = element.size().saturating_mul(length);
        self.aggregate(format!("[{length} x {element}]"), size, element.align())
    }

    /// A structure type. A size that overflows is given as `u64::MAX`.
    pub fn structure(&self, fields: &[Type], packed: bool) -> Type {
        let align_of = |field: &Type| if packed { 1 } else { field.align() };
        let pad = |size: u64, to: u32| size.checked_next_multiple_of(to.into()).unwrap_or(u64::MAX);
        let end = fields.iter().fold(0, |end, f| pad(end, align_of(f)).saturating_add(f.size()));
        let align = fields.iter().map(align_of).max().unwrap_or(1);
        let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
        self.aggregate(format!("{open}{}{close}", Commas(fields)), pad(end, align), align)
    }

    /// A constant array of bytes.
    pub fn bytes(&self, bytes: &[u8]) -> Value {
        Value::new(self.array(Type::I8, bytes.len() as u64), format_args!("c{}", Quoted(bytes)))
    }

    /// Defines or declares a variable and gives its address.
    pub fn variable(&self, variable: Variable<'_>) -> Value {
        let Variable { name, space, ty, align, linkage, initializer } = variable;
        let address = Value::new(Type::Pointer(space), symbol(name));
        let kind = if space == Space::Constant { "constant" } else { "global" };
        let (start, middle) = (&address.text, format!("addrspace({}) {kind} {ty}", space as u8));
        match linkage {
            None => self.declare(name, || {
                format!("{start} = external protected {middle}, align {align}\n")
            }),
            Some(linkage) => {
                let blank = if space == Space::Local { Value::undefined } else { Value::zero };
                // Only the host can give such a constant a value, so its zeros are not folded.
                let by_host = space == Space::Constant && initializer.is_none();
                let middle = match by_host {
                    true => middle.replacen(' ', " externally_initialized ", 1),
                    false => middle,
                };
                let first = initializer.unwrap_or_else(|| blank(ty)).text;
                let head = |keywords| format!("{start} = {keywords}");
                let role = match (linkage, space) {
                    (Linkage::Internal, Space::Local) => Role::Copied(head("internal".into())),
                    // The linker gives all the copies one address.
                    (Linkage::Internal, Space::Constant) if !by_host => {
                        Role::Copied(head(Linkage::Shared.keywords("hidden")))
                    }
                    _ => Role::Unique,
                };
                let tail = format!(" {middle} {first}, align {align}\n");
                self.define(
                    name,
                    Definition { role, head: head(linkage.keywords("protected")), tail },
                );
            }
        }
        address
    }

    /// The handle by which other kernels enqueue one. Ask for all before finishing any kernel.
    pub fn runtime_handle(&self, kernel: &str) -> Value {
        let name = handle_name(kernel);
        let handle = Value::new(Type::Pointer(Space::Global), symbol(&name));
        if self.parts.borrow_mut().children.insert(kernel.into()) {
            let head = format!("{} = protected", handle.text);
            let tail = " addrspace(1) externally_initialized global [2 x i64] zeroinitializer, \
                section \".amdgpu.kernel.runtime.handle\", align 8\n";
            self.define(&name, Definition { role: Role::Unique, head, tail: tail.into() });
        }
        handle
    }

    /// The attributes and metadata that tell LLVM of a kernel's part in enqueuing. LLVM 15 needs the
    /// first attribute, 21 the metadata, and the releases before that the second attribute.
    pub(crate) fn enqueuing(&self, kernel: &str) -> (String, String) {
        let (children, name) = (&self.parts.borrow().children, handle_name(kernel));
        let calls = if children.is_empty() { "" } else { "\"calls-enqueue-kernel\"" };
        if !children.contains(kernel) {
            return (calls.into(), String::new());
        }
        (
            format!("{calls} \"runtime-handle\"={}", Quoted(name.as_bytes())),
            format!("!associated !{{ptr addrspace(1) {}}}", symbol(&name)),
        )
    }

    /// Adds an internal function, given as IR text, unless the module has it already. The text may
    /// refer only to what it holds itself and to intrinsics.
    pub fn define_once(&self, name: &str, text: &str) {
        if !self.parts.borrow().ir.places.contains_key(&symbol(name)) {
            let role = Role::Copied(String::new());
            self.define(name, Definition { role, head: String::new(), tail: text.into() });
        }
    }

    pub(crate) fn define(&self, name: &str, definition: Definition) {
        let ir = &mut self.parts.borrow_mut().ir;
        ir.places.insert(symbol(name), ir.definitions.len());
        ir.definitions.push(definition);
    }

    /// Declares a function, unless the module defines it.
    pub fn declare_function(&self, name: &str, result: Type, parameters: &[Type]) {
        self.declare(name, || {
            let head = format!("{result} {}({})", symbol(name), Commas(parameters));
            match name.starts_with("llvm.") {
                true => format!("declare {head}\n"),
                false => format!("declare hidden {head} convergent\n"),
            }
        });
    }

    /// Notes a declaration, which is left out if the module comes to define the name.
    fn declare(&self, name: &str, text: impl FnOnce() -> String) {
        let declarations = &mut self.parts.borrow_mut().declarations;
        if !declarations.contains_key(name) {
            declarations.insert(name.to_owned(), text());
        }
    }

    /// Adds a format to the table from which the host decodes the printf buffer.
    pub fn printf_format(&self, id: u32, argument_sizes: &[u32], format: &[u8]) {
        let sizes: String = argument_sizes.iter().map(|size| format!("{size}:")).collect();
        let mut record = format!("{id}:{}:{sizes}", argument_sizes.len()).into_bytes();
        for &byte in format {
            match byte {
                b':' => record.extend(b"\\72"),
                b'\n' => record.extend(b"\\n"),
                b'\r' => record.extend(b"\\r"),
                _ => record.push(byte),
            }
        }
        let node = metadata(&[format!("!{}", Quoted(&record))]);
        self.parts.borrow_mut().printf_formats.push(node);
    }

    /// The loader needs each handle, even if the call that used it is optimised away.
    fn keep_handles(&self) {
        let children = std::mem::take(&mut self.parts.borrow_mut().children);
        let flat = |kernel: &String| {
            format!("ptr addrspacecast (ptr addrspace(1) {} to ptr)", symbol(&handle_name(kernel)))
        };
        if let all @ [_, ..] = &children.iter().map(flat).collect::<Vec<_>>()[..] {
            let head = "@llvm.used = appending addrspace(1) global".into();
            let tail =
                format!(" [{} x ptr] [{}], section \"llvm.metadata\"\n", all.len(), Commas(all));
            self.define("llvm.used", Definition { role: Role::Unique, head, tail });
        }
    }

    /// Ends the module.
    pub fn finish(self) -> Ir {
        self.keep_handles();
        let Parts { types, ir, declarations, printf_formats, .. } = self.parts.into_inner();
        let version = u32::from(self.settings.code_object_version) * 100;
        let mut common = format!(
            "target datalayout = \"{DATA_LAYOUT}\"\ntarget triple = \"amdgcn-amd-amdhsa\"\n{types}\
             !llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}\n\
             !opencl.ocl.version = !{{!1}}\n!1 = !{{i32 2, i32 0}}\n"
        );
        let needed = declarations.iter().filter(|(name, _)| !ir.places.contains_key(&symbol(name)));
        common.extend(needed.map(|(_, declaration)| declaration.as_str()));
        for (id, node) in (2..).zip(printf_formats) {
            common += &format!("!llvm.printf.fmts = !{{!{id}}}\n!{id} = {node}\n");
        }
        Ir { common, ..ir }
    }
}

fn handle_name(kernel: &str) -> String {
    format!("{kernel}.runtime.handle")
}

/// A metadata node.
pub(crate) fn metadata(items: &[impl Display]) -> String {
    format!("!{{{}}}", Commas(items))
}

pub(crate) fn symbol(name: &str) -> String {
    format!("@{}", Quoted(name.as_bytes()))
}
