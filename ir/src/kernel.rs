//! Kernels: the parameters and metadata from which LLVM writes a code object's signature.

use serde::Serialize;

use crate::module::metadata;
use crate::text::Role;
use crate::types::Quoted;
use crate::{Function, Geometry, Sign, Space, Type, Value};

/// What a kernel may do with an image or a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Read it.
    ReadOnly,
    /// Write it.
    WriteOnly,
    /// Both.
    ReadWrite,
}

/// The qualifiers of a pointer parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Qualifiers {
    /// `const`.
    pub constant: bool,
    /// `restrict`.
    pub restrict: bool,
    /// `volatile`.
    pub volatile: bool,
}

/// What a kernel parameter is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterKind {
    /// A scalar or vector.
    Number(Type),
    /// Any other value. The kernel is given its address, in constant memory.
    Bytes {
        /// Its size.
        size: u64,
        /// Its alignment.
        align: u32,
    },
    /// A buffer, or local memory sized at launch.
    Pointer {
        /// Where it points.
        space: Space,
        /// The alignment of what it points to.
        align: u32,
        /// Its qualifiers.
        qualifiers: Qualifiers,
    },
    /// An image.
    Image(Geometry, Access),
    /// A sampler.
    Sampler,
    /// A device-side queue.
    Queue,
    /// A pipe.
    Pipe(Access),
}

/// One parameter of a kernel.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// Its type as the source spells it.
    pub type_name: String,
    /// What it is.
    pub kind: ParameterKind,
}

/// The interface of a kernel.
#[derive(Clone, Debug, Default)]
pub struct Kernel {
    /// The name that it is launched by.
    pub name: String,
    /// What the caller passes.
    pub parameters: Vec<Parameter>,
    /// The most work-items in a group, unless a size is required.
    pub max_work_group_size: u32,
    /// The only work-group size allowed.
    pub required_size: Option<[u32; 3]>,
    /// The likely work-group size.
    pub size_hint: Option<[u32; 3]>,
    /// The type that the kernel mostly computes with.
    pub vector_hint: Option<(Type, Sign)>,
}

impl ParameterKind {
    fn ir_type(self) -> Type {
        match self {
            Self::Number(ty) => ty,
            Self::Pointer { space, .. } => Type::Pointer(space),
            Self::Bytes { .. } | Self::Image(..) | Self::Sampler => Type::Pointer(Space::Constant),
            Self::Queue | Self::Pipe(_) => Type::Pointer(Space::Global),
        }
    }

    /// LLVM recognises images, samplers and queues by this name.
    fn base_type(self) -> &'static str {
        match self {
            Self::Image(geometry, _) => geometry.type_name(),
            Self::Sampler => "sampler_t",
            Self::Queue => "queue_t",
            _ => "",
        }
    }

    fn access(self) -> &'static str {
        match self {
            Self::Image(_, access) | Self::Pipe(access) => {
                ["read_only", "write_only", "read_write"][access as usize]
            }
            _ => "none",
        }
    }

    fn qualifiers(self) -> String {
        match self {
            Self::Pipe(_) => "pipe".into(),
            Self::Pointer {
                space,
                qualifiers: Qualifiers { constant, restrict, volatile },
                ..
            } => {
                let constant = constant || space == Space::Constant;
                let all = [(restrict, "restrict"), (constant, "const"), (volatile, "volatile")];
                all.iter()
                    .filter(|(set, _)| *set)
                    .map(|(_, word)| *word)
                    .collect::<Vec<_>>()
                    .join(" ")
            }
            _ => String::new(),
        }
    }
}

impl Function<'_> {
    /// Adds the parameters of a kernel.
    pub fn kernel_parameters(&self, kernel: &Kernel) -> Vec<Value> {
        let add = |parameter: &Parameter| {
            let attributes = match parameter.kind {
                ParameterKind::Bytes { size, align } => {
                    format!("byref([{size} x i8]) align {align}")
                }
                ParameterKind::Pointer { space: Space::Local, align, .. } => {
                    format!("align {align}")
                }
                _ => String::new(),
            };
            let value = self.fresh(parameter.kind.ir_type());
            self.parameters.borrow_mut().push(format!("{} {attributes} {}", value.ty, value.text));
            value
        };
        kernel.parameters.iter().map(add).collect()
    }

    /// Adds the function to its module as a kernel.
    pub fn finish_kernel(self, kernel: &Kernel) {
        let required =
            kernel.required_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        let (least, most) = required.map_or((1, kernel.max_work_group_size), |all| (all, all));
        let (attributes, association) = self.module.enqueuing(&kernel.name);
        let mut end = format!(
            "\"amdgpu-flat-work-group-size\"=\"{least},{most}\" \"uniform-work-group-size\"=\"false\" \
             {attributes} {association}"
        );
        let mut column = |key: &str, text: fn(&Parameter) -> String| {
            let quote = |parameter| format!("!{}", Quoted(text(parameter).as_bytes()));
            let items: Vec<String> = kernel.parameters.iter().map(quote).collect();
            end += &format!(" !kernel_arg_{key} {}", metadata(&items));
        };
        column("name", |parameter| parameter.name.clone());
        column("type", |parameter| parameter.type_name.clone());
        column("base_type", |parameter| parameter.kind.base_type().into());
        column("access_qual", |parameter| parameter.kind.access().into());
        column("type_qual", |parameter| parameter.kind.qualifiers());
        let sizes = [
            ("reqd_work_group_size", kernel.required_size),
            ("work_group_size_hint", kernel.size_hint),
        ];
        for (key, size) in sizes {
            if let Some(size) = size {
                end += &format!(" !{key} {}", metadata(&size.map(|n| Value::i32(n as i32))));
            }
        }
        if let Some((ty, sign)) = kernel.vector_hint {
            let hint =
                [Value::undefined(ty), Value::i32((sign == Sign::Signed && !ty.is_float()).into())];
            end += &format!(" !vec_type_hint {}", metadata(&hint));
        }
        self.define(&kernel.name, Role::Kernel, "protected amdgpu_kernel", Type::Void, &end);
    }
}
