//! Writes LLVM IR text for AMD GPUs, in the dialect that LLVM 15 to 21 all read.
//!
//! This is what the translators from HSAIL and SPIR-V share: the writer ([`Module`],
//! [`Function`]), calls into AMD's device libraries, the metadata that gives a [`Kernel`] its
//! signature, and [`Translating`], which puts a translator in front of a compiler.
//!
//! The writer checks no types and never fails. A malformed input at worst becomes malformed IR,
//! which LLVM refuses.

mod function;
mod image;
mod kernel;
mod library;
mod memory;
mod module;
mod text;
mod tool;
mod translate;
mod types;

pub use function::{Function, Label};
pub use image::{Geometry, ImageQuery};
pub use kernel::{Access, Kernel, Parameter, ParameterKind, Qualifiers};
pub use library::{Argument, Rounding, Sign, WorkItem};
pub use memory::{Ordering, Scope};
pub use module::{Linkage, Module, Settings, Variable};
pub use text::Ir;
pub use tool::Tool;
pub use translate::{Translating, Translator};
pub use types::{Space, Type, Value};
