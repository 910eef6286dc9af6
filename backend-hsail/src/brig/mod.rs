//! BRIG 1.0, the binary form of an HSAIL module, as checked values.

mod opcode;
mod read;

use std::borrow::Cow;

pub(crate) use opcode::Opcode;
pub(crate) use read::MAGIC;
use rocclr_ir::{Geometry, Rounding, Sign, Space, Type};

use crate::error::{Result, malformed};

/// The offset of a directive in the code section, by which operands refer to it.
pub(crate) type Id = u32;

/// One module.
pub(crate) struct Brig<'a> {
    pub(crate) name: Cow<'a, str>,
    /// The name and content of each section.
    pub(crate) sections: Vec<(Cow<'a, str>, &'a [u8])>,
    pub(crate) large_model: bool,
    pub(crate) extensions: Vec<Cow<'a, str>>,
    pub(crate) variables: Vec<Variable<'a>>,
    pub(crate) executables: Vec<Executable<'a>>,
}

/// A kernel or function.
pub(crate) struct Executable<'a> {
    pub(crate) id: Id,
    pub(crate) name: Cow<'a, str>,
    pub(crate) is_kernel: bool,
    /// Whether it is only the type of an indirect call.
    pub(crate) is_signature: bool,
    pub(crate) is_definition: bool,
    pub(crate) program_linkage: bool,
    /// The result, if there is one, and then the inputs.
    pub(crate) arguments: Vec<Variable<'a>>,
    pub(crate) body: Vec<Statement<'a>>,
}

pub(crate) struct Variable<'a> {
    pub(crate) id: Id,
    /// With its sigil, `&` or `%`.
    pub(crate) name: Cow<'a, str>,
    pub(crate) segment: Segment,
    pub(crate) element: DataType,
    pub(crate) is_array: bool,
    /// In bytes, or `u32::MAX` if there are more.
    pub(crate) size: u32,
    pub(crate) align: u32,
    pub(crate) is_definition: bool,
    pub(crate) program_linkage: bool,
    pub(crate) initializer: Option<Operand<'a>>,
}

pub(crate) enum Statement<'a> {
    Label(Id),
    Variable(Variable<'a>),
    Pragma(Vec<Operand<'a>>),
    Control(Control, Vec<Operand<'a>>),
    Instruction(Instruction<'a>),
}

/// The control directives that a finalizer may not ignore.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Control {
    Exceptions,
    MaxWorkGroupSize,
    RequiredWorkGroupSize,
}

/// An instruction. Modifiers that its format lacks have their default values.
pub(crate) struct Instruction<'a> {
    pub(crate) opcode: Opcode,
    pub(crate) ty: DataType,
    /// The second type: that of the sources, or of an image's coordinates.
    pub(crate) source: DataType,
    pub(crate) operands: Vec<Operand<'a>>,
    pub(crate) segment: Segment,
    pub(crate) align: u32,
    pub(crate) flush_to_zero: bool,
    pub(crate) rounding: Rounding,
    pub(crate) packing: Packing,
    pub(crate) geometry: Geometry,
    /// The number of the comparison, atomic operation or query.
    pub(crate) operation: u8,
    pub(crate) memory_order: u8,
    pub(crate) memory_scope: u8,
}

/// How an instruction treats packed operands.
#[derive(Clone, Copy, Default)]
pub(crate) struct Packing {
    /// For each source, whether its lowest element stands for all.
    pub(crate) scalar: [bool; 2],
    pub(crate) saturate: bool,
}

pub(crate) enum Operand<'a> {
    Register(Register),
    Constant(&'a [u8]),
    WaveSize,
    Address {
        symbol: Option<Id>,
        register: Option<Register>,
        offset: u64,
    },
    /// A vector operand, or the parts of an initializer.
    List(Vec<Operand<'a>>),
    Directive(Id),
    Directives(Vec<Id>),
    String(&'a [u8]),
    Align(u32),
    /// A sampler's properties, as OpenCL's flags.
    Sampler(u8),
    Image,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Register {
    pub(crate) bits: u16,
    pub(crate) number: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Segment {
    Flat,
    Global,
    ReadOnly,
    Kernarg,
    Group,
    /// Also the spill and arg segments.
    Private,
}

impl Segment {
    /// Kernel arguments are copied to private memory, where they have HSAIL's layout.
    pub(crate) fn space(self) -> Space {
        match self {
            Self::Flat => Space::Flat,
            Self::Global => Space::Global,
            Self::ReadOnly => Space::Constant,
            Self::Group => Space::Local,
            Self::Kernarg | Self::Private => Space::Private,
        }
    }
}

/// The type of an instruction or of a variable's elements.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct DataType {
    pub(crate) ir: Type,
    pub(crate) sign: Sign,
    pub(crate) handle: Option<Handle>,
}

/// What an opaque 64-bit value stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Handle {
    Sampler,
    Image(rocclr_ir::Access),
    Signal,
}

impl DataType {
    fn decode(code: u16) -> Result<Self> {
        use rocclr_ir::Access::*;
        let (base, packed_bits) = (code & 31, 16 << (code >> 5 & 3));
        let (element, handle) = match base {
            0 => (Type::I32, None),
            1..=8 => (Type::int(8 << ((base - 1) % 4)), None),
            9..=11 => (Type::float(16 << (base - 9)), None),
            12 => (Type::BOOL, None),
            13..=17 => (Type::int(8 << (base - 13)), None),
            18 => (Type::I64, Some(Handle::Sampler)),
            19..=21 => {
                let access = [ReadOnly, WriteOnly, ReadWrite][usize::from(base - 19)];
                (Type::I64, Some(Handle::Image(access)))
            }
            22 | 23 => (Type::I64, Some(Handle::Signal)),
            _ => return Err(malformed(format!("unknown type {code}"))),
        };
        let lanes = match packed_bits {
            16 => 1,
            _ if (1..=11).contains(&base) && packed_bits > element.bits() => {
                packed_bits / element.bits()
            }
            _ => return Err(malformed(format!("unknown type {code}"))),
        };
        let sign = if (5..=8).contains(&base) { Sign::Signed } else { Sign::Unsigned };
        Ok(Self { ir: element.times(lanes as u8), sign, handle })
    }
}

impl<'a> Brig<'a> {
    /// The kernels that it defines.
    pub(crate) fn kernels(&self) -> impl Iterator<Item = &Executable<'a>> {
        self.executables.iter().filter(|it| it.is_kernel && it.is_definition)
    }
}

impl Variable<'_> {
    pub(crate) fn bare_name(&self) -> &str {
        self.name.strip_prefix(['&', '%']).unwrap_or(&self.name)
    }
}

impl<'a> Executable<'a> {
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &Instruction<'a>> {
        self.body.iter().filter_map(|statement| match statement {
            Statement::Instruction(instruction) => Some(instruction),
            _ => None,
        })
    }
}

impl<'a> Instruction<'a> {
    pub(crate) fn operand(&self, index: usize) -> Result<&Operand<'a>> {
        self.operands
            .get(index)
            .ok_or_else(|| malformed(format!("{} lacks an operand", self.opcode)))
    }
}

impl Operand<'_> {
    /// The elements of a vector operand; any other is its own.
    pub(crate) fn elements(&self) -> &[Self] {
        if let Self::List(elements) = self { elements } else { std::slice::from_ref(self) }
    }
}
