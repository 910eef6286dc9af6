//! The values that a caller passes to a kernel.

use std::fmt;

use bytemuck::Pod;

/// One argument of a launch. [`args!`](crate::args) makes a list of them.
#[derive(Clone, Copy, Debug)]
// A tag of its own is quicker to read than one packed into a field's spare values.
#[repr(u8)]
pub enum Argument<'a> {
    /// A number, vector or struct, as it lies in memory.
    Value(ValueKind, &'a [u8]),
    /// The size in bytes of the area behind a `__local` pointer.
    Local(usize),
    /// Something that lives on a device.
    Object(Object),
    /// For a `queue_t` parameter: the queue on which the launch's child kernels run.
    DeviceQueue,
}

/// What the bytes of an [`Argument::Value`] hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// A struct or anything else. Only the number of bytes is checked.
    Any,
    /// An integer or a vector of integers.
    Integer,
    /// A floating-point number or a vector of them.
    Float,
}

impl<'a> Argument<'a> {
    /// Any value, given as its bytes.
    #[inline]
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self::Value(ValueKind::Any, bytes)
    }

    /// A struct, or any other plain value, as it lies in memory.
    pub fn value<T: Pod>(value: &'a T) -> Self {
        Self::bytes(bytemuck::bytes_of(value))
    }

    /// A device address for a pointer parameter. Zero is the null pointer.
    pub fn pointer(address: u64) -> Self {
        Self::Object(Object::new(ObjectKind::Buffer, address))
    }

    /// A `__local` area with room for `count` values of `T`.
    pub fn local<T>(count: usize) -> Self {
        Self::Local(count.saturating_mul(size_of::<T>()))
    }
}

impl fmt::Display for Argument<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(kind, bytes) => write!(f, "{kind} of {} bytes", bytes.len()),
            Self::Local(_) => f.write_str("the size of a __local area"),
            Self::Object(object) => object.kind().fmt(f),
            Self::DeviceQueue => f.write_str("a device queue"),
        }
    }
}

impl fmt::Display for ValueKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Any => "a value",
            Self::Integer => "an integer",
            Self::Float => "a floating-point value",
        })
    }
}

/// The address by which a kernel reaches a buffer, image, sampler or pipe.
#[derive(Clone, Copy, Debug)]
pub struct Object {
    pub(crate) address: u64,
    /// The kind in the low two bits, and the owner above, so that one comparison checks both.
    pub(super) stamp: u64,
}

impl Object {
    /// An object that the caller manages.
    pub fn new(kind: ObjectKind, address: u64) -> Self {
        Self::owned(kind, address, 0)
    }

    /// `owner` is the [`Environment::owner`](super::Environment::owner) that made it.
    #[inline]
    pub(crate) fn owned(kind: ObjectKind, address: u64, owner: u64) -> Self {
        Self { address, stamp: owner << 2 | kind as u64 }
    }

    pub(super) fn kind(self) -> ObjectKind {
        use ObjectKind::*;
        [Buffer, Image, Sampler, Pipe][self.stamp as usize & 3]
    }

    pub(crate) fn owner(self) -> u64 {
        self.stamp >> 2
    }
}

/// What an [`Object`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObjectKind {
    /// Global or constant memory.
    Buffer,
    /// An image descriptor.
    Image,
    /// A sampler descriptor.
    Sampler,
    /// A pipe's header and packets.
    Pipe,
}

impl fmt::Display for ObjectKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer => "a buffer",
            Self::Image => "an image",
            Self::Sampler => "a sampler",
            Self::Pipe => "a pipe",
        })
    }
}

/// A value that can be passed to a kernel.
pub trait AsArgument {
    /// Borrows the value as an argument.
    fn as_argument(&self) -> Argument<'_>;
}

impl AsArgument for Argument<'_> {
    #[inline]
    fn as_argument(&self) -> Argument<'_> {
        *self
    }
}

impl<T: AsArgument + ?Sized> AsArgument for &T {
    fn as_argument(&self) -> Argument<'_> {
        T::as_argument(self)
    }
}

macro_rules! numbers {
    ($kind:ident: $($number:ty),*) => {$(
        impl AsArgument for $number {
            #[inline]
            fn as_argument(&self) -> Argument<'_> {
                Argument::Value(ValueKind::$kind, bytemuck::bytes_of(self))
            }
        }

        impl<const N: usize> AsArgument for [$number; N] {
            fn as_argument(&self) -> Argument<'_> {
                Argument::Value(ValueKind::$kind, bytemuck::cast_slice(self))
            }
        }
    )*};
}
numbers!(Integer: i8, u8, i16, u16, i32, u32, i64, u64, isize, usize);
numbers!(Float: half::f16, f32, f64);

/// Lists a launch's arguments: numbers, arrays for vectors, buffers, images, samplers, pipes, and
/// any [`Argument`].
///
/// ```
/// # use rocclr_core::{args, Argument};
/// # fn takes(_: &[Argument]) {}
/// takes(args![2.5f32, [1i32, 2, 3, 4], Argument::local::<f32>(256)]);
/// ```
#[macro_export]
macro_rules! args {
    ($($argument:expr),* $(,)?) => {
        &[$($crate::AsArgument::as_argument(&$argument)),*]
    };
}
