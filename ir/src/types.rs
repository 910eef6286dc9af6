//! Types and values.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use serde::Serialize;

/// An AMDGPU address space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Space {
    /// Reaches global, local and private memory.
    Flat = 0,
    /// Device memory.
    Global = 1,
    /// A work-group's memory.
    Local = 3,
    /// Device memory that no kernel writes.
    Constant = 4,
    /// A work-item's memory.
    Private = 5,
}

impl Space {
    /// The width of an address.
    pub fn bits(self) -> u16 {
        if matches!(self, Self::Local | Self::Private) { 32 } else { 64 }
    }
}

/// An LLVM type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    /// No value.
    Void,
    /// A number, or a vector of numbers.
    Number {
        /// Whether the elements are IEEE floats or integers.
        float: bool,
        /// The width of an element.
        bits: u16,
        /// The number of elements: 1 for a scalar.
        lanes: u8,
    },
    /// An address.
    Pointer(Space),
    /// An array or structure that a [`Module`](crate::Module) has defined.
    Aggregate {
        /// Its number in the module.
        id: u32,
        /// Its size in bytes.
        size: u64,
        /// Its alignment in bytes.
        align: u32,
    },
}

impl Type {
    /// `i1`.
    pub const BOOL: Self = Self::int(1);
    /// `i8`.
    pub const I8: Self = Self::int(8);
    /// `i32`.
    pub const I32: Self = Self::int(32);
    /// `i64`.
    pub const I64: Self = Self::int(64);
    /// `half`.
    pub const F16: Self = Self::float(16);
    /// `float`.
    pub const F32: Self = Self::float(32);
    /// `double`.
    pub const F64: Self = Self::float(64);

    /// A scalar integer.
    pub const fn int(bits: u16) -> Self {
        Self::Number { float: false, bits, lanes: 1 }
    }

    /// A scalar float.
    pub const fn float(bits: u16) -> Self {
        Self::Number { float: true, bits, lanes: 1 }
    }

    /// The same element type, `lanes` times.
    pub fn times(self, lanes: u8) -> Self {
        match self {
            Self::Number { float, bits, .. } => Self::Number { float, bits, lanes },
            other => other,
        }
    }

    /// The type of one element.
    pub fn element(self) -> Self {
        self.times(1)
    }

    /// The number of elements of a vector; 1 for all else.
    pub fn lanes(self) -> u8 {
        if let Self::Number { lanes, .. } = self { lanes } else { 1 }
    }

    /// The width of an element or an address.
    pub fn bits(self) -> u16 {
        match self {
            Self::Number { bits, .. } => bits,
            Self::Pointer(space) => space.bits(),
            Self::Void | Self::Aggregate { .. } => 0,
        }
    }

    /// Whether the elements are floats.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Number { float: true, .. })
    }

    /// Integers of the same width and number.
    pub fn as_int(self) -> Self {
        Self::int(self.bits()).times(self.lanes())
    }

    /// One integer as wide as all the elements together.
    pub fn as_bits(self) -> Self {
        Self::int(self.bits().saturating_mul(self.lanes().into()))
    }

    /// The bytes that it takes in memory, where three elements take the room of four.
    pub fn size(self) -> u64 {
        match self {
            Self::Aggregate { size, .. } => size,
            _ => u64::from(self.bits().div_ceil(8)) * u64::from(self.lanes()).next_power_of_two(),
        }
    }

    /// Its natural alignment in bytes.
    pub fn align(self) -> u32 {
        match self {
            Self::Aggregate { align, .. } => align,
            _ => (self.size() as u32).next_power_of_two(),
        }
    }

    /// How the name of an overloaded intrinsic spells it.
    pub fn suffix(self) -> String {
        match self {
            Self::Pointer(space) => format!("p{}", space as u8),
            _ if self.lanes() > 1 => format!("v{}{}", self.lanes(), self.element().suffix()),
            _ => format!("{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits()),
        }
    }
}

impl Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Void => out.write_str("void"),
            Self::Number { lanes: lanes @ 2.., .. } => {
                write!(out, "<{lanes} x {}>", self.element())
            }
            Self::Number { float: false, bits, .. } => write!(out, "i{bits}"),
            Self::Number { bits: 16, .. } => out.write_str("half"),
            Self::Number { bits: 32, .. } => out.write_str("float"),
            Self::Number { .. } => out.write_str("double"),
            Self::Pointer(Space::Flat) => out.write_str("ptr"),
            Self::Pointer(space) => write!(out, "ptr addrspace({})", space as u8),
            Self::Aggregate { id, .. } => write!(out, "%t{id}"),
        }
    }
}

/// A constant or the result of an instruction. It displays as an operand, with its type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Value {
    /// Its type.
    pub ty: Type,
    /// How it is written, without the type.
    pub text: Rc<str>,
}

impl Value {
    /// A value from its spelling.
    pub fn new(ty: Type, text: impl Display) -> Self {
        Self { ty, text: text.to_string().into() }
    }

    /// The number with this bit pattern, in every lane. Bits beyond its width are dropped.
    pub fn bits(ty: Type, pattern: i128) -> Self {
        let spare = 128 - ty.bits().clamp(1, 128);
        let integer = pattern << spare >> spare;
        let element = match ty.element() {
            Type::BOOL => Self::new(Type::BOOL, integer != 0),
            float if float.is_float() => {
                Self::new(float, format_args!("bitcast (i{} {integer} to {float})", ty.bits()))
            }
            other => Self::new(other, integer),
        };
        match ty.lanes() {
            1 => element,
            lanes => Self::list(ty, "<", ">", &vec![element; lanes.into()]),
        }
    }

    /// An `i32`.
    pub fn i32(number: i32) -> Self {
        Self::new(Type::I32, number)
    }

    /// An `i64`.
    pub fn i64(number: i64) -> Self {
        Self::new(Type::I64, number)
    }

    /// All bits clear.
    pub fn zero(ty: Type) -> Self {
        Self::new(ty, "zeroinitializer")
    }

    /// Any value.
    pub fn undefined(ty: Type) -> Self {
        Self::new(ty, "undef")
    }

    /// The pointer to nothing. In local and private memory, address 0 is not that.
    pub fn null(space: Space) -> Self {
        let ty = Type::Pointer(space);
        match space.bits() {
            32 => Self::new(ty, format_args!("inttoptr (i32 -1 to {ty})")),
            _ => Self::new(ty, "null"),
        }
    }

    /// A constant vector, array or structure, between its kind of brackets.
    pub fn list(ty: Type, open: &str, close: &str, elements: &[Self]) -> Self {
        Self::new(ty, format_args!("{open}{}{close}", Commas(elements)))
    }

    /// A constant of the same type with this bit pattern.
    pub fn like(&self, pattern: i128) -> Self {
        Self::bits(self.ty, pattern)
    }
}

impl Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.text)
    }
}

/// Displays items with commas between them.
pub(crate) struct Commas<'a, T>(pub(crate) &'a [T]);

impl<T: Display> Display for Commas<'_, T> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        self.0
            .iter()
            .try_for_each(|item| write!(out, "{}{item}", std::mem::replace(&mut separator, ", ")))
    }
}

/// Displays any bytes as a string literal, so that a user's text can never be read as IR.
pub(crate) struct Quoted<'a>(pub(crate) &'a [u8]);

impl Display for Quoted<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_char('"')?;
        for &byte in self.0 {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_char('"')
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_are_cut_to_their_width() {
        assert_eq!(Value::bits(Type::I8, 0x1ff).to_string(), "i8 -1");
        assert_eq!(Value::bits(Type::BOOL.times(2), 1).to_string(), "<2 x i1> <i1 true, i1 true>");
    }

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(Quoted(b"a\"\n\\").to_string(), r#""a\22\0A\5C""#);
    }
}
