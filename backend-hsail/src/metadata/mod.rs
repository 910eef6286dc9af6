//! What AMD's old compilers recorded about a function, whichever form they recorded it in.

mod binary;
mod kernel;
mod records;

use rocclr_ir::{Access, Geometry, Sign, Space, Type};
use serde::Serialize;

use crate::Error;
use crate::error::Result;

const MAX_ARGUMENTS: usize = 4096;

/// The metadata of a kernel or function.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Metadata {
    /// Its name in the source.
    pub name: String,
    /// The device that it was compiled for: `generic` in HSAIL.
    pub device: Option<String>,
    /// The number by which other functions call it.
    pub id: Option<u32>,
    /// Its arguments, hidden ones included.
    pub arguments: Vec<Argument>,
    /// The only work-group size allowed.
    pub required_size: Option<[u32; 3]>,
    /// The likely work-group size.
    pub size_hint: Option<[u32; 3]>,
    /// The type that it mostly computes with.
    pub vector_hint: Option<String>,
    /// The memory that it needs.
    pub memory: MemorySizes,
    /// Its place in the table through which kernels enqueue each other.
    pub kernel_index: Option<u32>,
    /// Whether it enqueues kernels.
    pub enqueues: bool,
    /// The formats of its calls to `printf`.
    pub printf: Vec<PrintfFormat>,
    /// The flags of the samplers that it defines itself.
    pub samplers: Vec<u32>,
    /// The numbers of the functions that it calls.
    pub calls: Vec<u32>,
    /// The numbers of the AMDIL macros that it uses.
    pub macros: Vec<u32>,
    /// Its properties, as the flags of a BIF 2 kernel header.
    pub flags: u32,
    /// What the compiler warned of.
    pub warnings: Vec<String>,
}

/// Bytes of memory: emulated in a buffer, or in the hardware's own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct MemorySizes {
    pub private: u64,
    pub local: u64,
    pub region: u64,
    pub hardware_private: u64,
    pub hardware_local: u64,
    pub hardware_region: u64,
}

/// One call of `printf`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PrintfFormat {
    /// The number that the kernel writes before the arguments.
    pub id: u32,
    /// The size of each argument.
    pub sizes: Vec<u32>,
    /// The format.
    pub text: String,
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Argument {
    /// Its name.
    pub name: String,
    /// Its type as the source spells it.
    pub type_name: String,
    /// Whether it points to `const`.
    pub constant: bool,
    /// What it is.
    #[serde(flatten)]
    pub kind: ArgumentKind,
}

/// What an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum ArgumentKind {
    /// A scalar, vector or structure.
    Value {
        /// The type of its elements.
        element: Element,
        /// How many there are; for a structure, its size.
        count: u32,
    },
    /// A buffer, a pipe or local memory.
    Pointer {
        /// What it points to.
        element: Element,
        /// Where it points.
        space: Space,
        /// The alignment of what it points to.
        align: u32,
        /// What the kernel does with it.
        access: Access,
        /// Whether it is `volatile`.
        volatile: bool,
        /// Whether it is `restrict`.
        restrict: bool,
        /// Whether it is a pipe.
        pipe: bool,
    },
    /// An image.
    Image {
        /// Its shape.
        geometry: Geometry,
        /// What the kernel does with it.
        access: Access,
    },
    /// A sampler.
    Sampler,
    /// A device-side queue.
    Queue,
    /// An atomic counter or a semaphore, which only AMDIL has.
    Counter,
}

/// A type as the records name it, such as `u32`, `float` or `struct`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Element(pub &'static str);

impl Element {
    /// In the order of their numbers in binary metadata.
    const ALL: [&str; 20] = [
        "unknown", "i1", "i8", "i16", "i32", "i64", "u8", "u16", "u32", "u64", "half", "float",
        "double", "f80", "f128", "struct", "union", "event", "opaque", "unknown",
    ];

    pub(crate) fn named(name: &str) -> Self {
        Self(Self::ALL.into_iter().find(|known| *known == name).unwrap_or("opaque"))
    }

    fn of(ty: Type, sign: Sign) -> Self {
        match ty.is_float() {
            true => Self::named(&ty.element().to_string()),
            false => Self::named(&format!("{}{}", sign.pick('i', 'u'), ty.bits())),
        }
    }

    /// The scalar that it names, if it names one.
    pub(crate) fn number(self) -> Option<(Type, Sign)> {
        match Self::ALL.iter().position(|known| *known == self.0)? {
            1 => Some((Type::I8, Sign::Unsigned)),
            index @ 2..=5 => Some((Type::int(8 << (index - 2)), Sign::Signed)),
            index @ 6..=9 => Some((Type::int(8 << (index - 6)), Sign::Unsigned)),
            index @ 10..=12 => Some((Type::float(16 << (index - 10)), Sign::Signed)),
            _ => None,
        }
    }
}

/// What the runtime passes ahead of the user's arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hidden {
    GlobalOffset(i32),
    PrintfBuffer,
    HostcallBuffer,
    DefaultQueue,
    CompletionAction,
    Unused,
}

impl Argument {
    /// An argument whose type in the source is not recorded, so is named after its kind.
    fn new(name: &str, kind: ArgumentKind) -> Self {
        let spell = |element: Element, count: u32| match element.number() {
            Some((ty, sign)) if is_vector_length(count) => ty.times(count as u8).opencl_name(sign),
            Some((ty, sign)) => format!("{}[{count}]", ty.opencl_name(sign)),
            None if element.0 == "opaque" => "void".into(),
            None => element.0.into(),
        };
        let type_name = match kind {
            ArgumentKind::Value { element, count } => spell(element, count),
            ArgumentKind::Pointer { element, .. } => spell(element, 1) + "*",
            ArgumentKind::Image { geometry, .. } => geometry.type_name().into(),
            ArgumentKind::Sampler => "sampler_t".into(),
            ArgumentKind::Queue => "queue_t".into(),
            ArgumentKind::Counter => "counter32_t".into(),
        };
        Self { name: name.into(), type_name, constant: false, kind }
    }

    /// Whether the runtime passes it, and the user does not.
    pub fn is_hidden(&self) -> bool {
        self.hidden().is_some()
    }

    /// Drivers start these names with `_.`, and the stand-alone compiler with `__`.
    pub(crate) fn hidden(&self) -> Option<Hidden> {
        let by_driver = self.name.strip_prefix("_.");
        match by_driver.or(self.name.strip_prefix("__"))? {
            "global_offset_0" => Some(Hidden::GlobalOffset(0)),
            "global_offset_1" => Some(Hidden::GlobalOffset(1)),
            "global_offset_2" => Some(Hidden::GlobalOffset(2)),
            "printf_buffer" => Some(Hidden::PrintfBuffer),
            "hostcall_buffer" => Some(Hidden::HostcallBuffer),
            "vqueue_pointer" => Some(Hidden::DefaultQueue),
            "aqlwrap_pointer" => Some(Hidden::CompletionAction),
            _ => by_driver.map(|_| Hidden::Unused),
        }
    }
}

pub(crate) fn is_vector_length(count: u32) -> bool {
    matches!(count, 1..=4 | 8 | 16)
}

/// The source name of a kernel that AMD's OpenCL compiler made.
pub(crate) fn opencl_kernel_name(symbol: &str) -> Option<&str> {
    symbol.strip_prefix("__OpenCL_")?.strip_suffix("_kernel").filter(|name| !name.is_empty())
}

/// The name that a kernel is launched by.
pub(crate) fn launch_name(symbol: &str) -> &str {
    let bare = symbol.strip_prefix('&').unwrap_or(symbol);
    opencl_kernel_name(bare).unwrap_or(bare)
}

fn check_argument_count(count: u64) -> Result<()> {
    let limit = MAX_ARGUMENTS as u64;
    if count > limit { Err(Error::TooLarge("the number of arguments", limit)) } else { Ok(()) }
}
