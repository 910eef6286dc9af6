//! Reads AMD GPU code objects, offload bundles and program binaries, without LLVM.

#![forbid(unsafe_code)]

mod code_object;
mod descriptor;
mod error;
mod image;
mod metadata;
mod processor;
mod symbol;
mod target;

pub use code_object::{CodeObject, CodeObjectVersion};
pub use descriptor::{KernelCodeHeader, KernelDescriptor, UserSgprs};
pub use error::{Error, Result, printable};
pub use image::{Relocation, RelocationKind, Segment};
pub use metadata::{
    Access, AddressSpace, Argument, ArgumentKind, HiddenKind, KernelKind, KernelMetadata,
    MAX_KERNARG_BYTES, Metadata, PrintfFormat, Qualifiers,
};
pub use processor::{AccumulationRegisters, Generation, Processor};
pub use symbol::{Symbol, SymbolKind};
pub use target::{Feature, Incompatibility, Target, TargetError};
