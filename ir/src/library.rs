//! Calls into AMD's device libraries: OpenCL's built-ins, conversions and work-item functions.

use crate::{Function, Type, Value};

/// How to read an integer, which LLVM's types do not say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    /// Two's complement.
    Signed,
    /// Never negative.
    Unsigned,
}

impl Sign {
    /// Chooses by signedness.
    pub fn pick<T>(self, signed: T, unsigned: T) -> T {
        if self == Self::Signed { signed } else { unsigned }
    }
}

/// An IEEE rounding direction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rounding {
    /// To the nearest, and to even on a tie.
    Nearest,
    /// Towards zero.
    Zero,
    /// Towards positive infinity.
    Up,
    /// Towards negative infinity.
    Down,
}

/// An argument of an overloaded OpenCL function, with what its mangled name says of it.
#[derive(Clone, Copy, Debug)]
pub enum Argument<'a> {
    /// A scalar or vector.
    Number(&'a Value, Sign),
    /// A pointer to scalars or vectors of this type.
    Pointer(&'a Value, Type),
    /// The same, to `const`.
    ConstPointer(&'a Value, Type),
    /// An object of an opaque type, such as `ocl_event`.
    Opaque(&'a Value, &'a str),
}

/// What a work-item can ask about each dimension of its launch.
#[derive(Clone, Copy, Debug)]
pub enum WorkItem {
    /// Its place in the grid, offset included.
    GlobalId,
    /// The grid's offset.
    GlobalOffset,
    /// The grid's size.
    GlobalSize,
    /// Its work-group's place in the grid.
    GroupId,
    /// The number of work-groups.
    Groups,
    /// Its place in its work-group.
    LocalId,
    /// The size of its work-group, which may be a partial one.
    LocalSize,
    /// The size of a full work-group.
    EnqueuedLocalSize,
}

impl Type {
    /// The OpenCL C name of a scalar or vector.
    pub fn opencl_name(self, sign: Sign) -> String {
        let lanes = if self.lanes() > 1 { self.lanes().to_string() } else { String::new() };
        format!("{}{lanes}", self.spellings(sign).0)
    }

    /// The scalar or vector that OpenCL C calls `name`.
    pub fn from_opencl_name(name: &str) -> Option<(Self, Sign)> {
        let elements =
            [8, 16, 32, 64].map(Self::int).into_iter().chain([16, 32, 64].map(Self::float));
        let all =
            elements.flat_map(|element| [1, 2, 3, 4, 8, 16].map(|lanes| element.times(lanes)));
        let mut all = all.flat_map(|ty| [(ty, Sign::Signed), (ty, Sign::Unsigned)]);
        all.find(|(ty, sign)| ty.opencl_name(*sign) == name)
    }

    /// The element's name in OpenCL C and in mangled names.
    fn spellings(self, sign: Sign) -> (&'static str, &'static str) {
        match (self.is_float(), self.bits()) {
            (true, 16) => ("half", "Dh"),
            (true, 32) => ("float", "f"),
            (true, _) => ("double", "d"),
            (false, 1) => ("bool", "b"),
            (false, 8) => sign.pick(("char", "c"), ("uchar", "h")),
            (false, 16) => sign.pick(("short", "s"), ("ushort", "t")),
            (false, 32) => sign.pick(("int", "i"), ("uint", "j")),
            (false, _) => sign.pick(("long", "l"), ("ulong", "m")),
        }
    }
}

/// The Itanium name of an overload. No built-in repeats a pointer or opaque type, or has a new
/// vector type after one, so only vectors are candidates for substitution.
fn mangle(name: &str, arguments: &[Argument<'_>]) -> String {
    let mut vectors: Vec<String> = Vec::new();
    let mut number = |ty: Type, sign| {
        let element = ty.spellings(sign).1;
        if ty.lanes() == 1 {
            return element.to_owned();
        }
        let vector = format!("Dv{}_{element}", ty.lanes());
        match vectors.iter().position(|seen| *seen == vector) {
            Some(0) => "S_".to_owned(),
            Some(index) => format!("S{}_", index - 1),
            None => {
                vectors.push(vector.clone());
                vector
            }
        }
    };
    let space =
        |pointer: &Value| if let Type::Pointer(space) = pointer.ty { space as u8 } else { 0 };
    let mut mangled = format!("_Z{}{name}", name.len());
    for argument in arguments {
        mangled += &match *argument {
            Argument::Number(value, sign) => number(value.ty, sign),
            Argument::Pointer(value, to) => {
                format!("PU3AS{}{}", space(value), number(to, Sign::Signed))
            }
            Argument::ConstPointer(value, to) => {
                format!("PU3AS{}K{}", space(value), number(to, Sign::Signed))
            }
            Argument::Opaque(_, name) => format!("{}{name}", name.len()),
        };
    }
    if arguments.is_empty() { mangled + "v" } else { mangled }
}

impl Function<'_> {
    /// Calls an overloaded function of OpenCL C.
    pub fn builtin(&self, name: &str, result: Type, arguments: &[Argument<'_>]) -> Value {
        use Argument::*;
        let values = arguments.iter().map(|argument| match *argument {
            Number(value, _) | Pointer(value, _) | ConstPointer(value, _) | Opaque(value, _) => {
                value
            }
        });
        self.call(&mangle(name, arguments), result, &values.collect::<Vec<_>>())
    }

    /// Answers a work-item's question, as an `i64`, for the `i32` dimension.
    pub fn work_item(&self, question: WorkItem, dimension: &Value) -> Value {
        let name = match question {
            WorkItem::GlobalId => "__ockl_get_global_id",
            WorkItem::GlobalOffset => "__ockl_get_global_offset",
            WorkItem::GlobalSize => "__ockl_get_global_size",
            WorkItem::GroupId => "__ockl_get_group_id",
            WorkItem::Groups => "__ockl_get_num_groups",
            WorkItem::LocalId => "__ockl_get_local_id",
            WorkItem::LocalSize => "__ockl_get_local_size",
            WorkItem::EnqueuedLocalSize => "__ockl_get_enqueued_local_size",
        };
        self.call(name, Type::I64, &[dimension])
    }

    /// Converts between numbers. Without `saturate`, a float that is out of range gives poison.
    pub fn convert(
        &self,
        (value, from_sign): (&Value, Sign),
        (to, to_sign): (Type, Sign),
        rounding: Rounding,
        saturate: bool,
    ) -> Value {
        let library = |modifier: &str| {
            let name = format!("convert_{}_{modifier}", to.opencl_name(to_sign));
            self.builtin(&name, to, &[Argument::Number(value, from_sign)])
        };
        let from = value.ty;
        let exact = from.bits() < to.bits();
        match (from.is_float(), to.is_float()) {
            (false, false) if saturate => library("sat"),
            (false, false) => self.resize(value, to, from_sign),
            (true, false) => {
                let whole = ["rint", "trunc", "ceil", "floor"][rounding as usize];
                let cast = to_sign.pick("fptosi", "fptoui");
                let rounded = || self.intrinsic(whole, &[value]);
                let value = if rounding == Rounding::Zero { value.clone() } else { rounded() };
                if !saturate {
                    return self.cast(cast, &value, to);
                }
                let name = format!("llvm.{cast}.sat.{}.{}", to.suffix(), from.suffix());
                self.call(&name, to, &[&value])
            }
            // The library gets large integers wrong on their way to a half.
            (false, true) if rounding != Rounding::Nearest && to.bits() == 16 => {
                let single = (Type::F32.times(to.lanes()), to_sign);
                let value = self.convert((value, from_sign), single, rounding, false);
                self.convert((&value, to_sign), (to, to_sign), rounding, false)
            }
            (_, true) if rounding != Rounding::Nearest && !exact => {
                library(["rte", "rtz", "rtp", "rtn"][rounding as usize])
            }
            (true, true) => self.resize(value, to, from_sign),
            (false, true) => self.cast(from_sign.pick("sitofp", "uitofp"), value, to),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Argument::*, Sign::*, *};
    use crate::Space;

    #[test]
    fn names_are_mangled_as_clang_does() {
        let [floats, ints] = [Type::F32, Type::I32].map(|ty| Value::zero(ty.times(2)));
        let (float2, int2) = (Number(&floats, Signed), Number(&ints, Unsigned));
        assert_eq!(mangle("select", &[float2, float2, int2]), "_Z6selectDv2_fS_Dv2_j");
        let out = Value::null(Space::Private);
        assert_eq!(mangle("sincos", &[float2, Pointer(&out, floats.ty)]), "_Z6sincosDv2_fPU3AS5S_");
        assert_eq!(mangle("get_work_dim", &[]), "_Z12get_work_dimv");
    }
}
