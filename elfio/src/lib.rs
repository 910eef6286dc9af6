#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod bundle;
mod clbinary;
mod code_object;
mod compression;
mod container;
mod demangle;
mod descriptor;
mod error;
mod image;
mod loadable;
mod metadata;
mod notes;
mod occupancy;
mod offloading;
mod processor;
mod symbol;
mod target;

pub use bundle::{Bundle, Entry, EntryReader, Packing, write_bundle};
pub use clbinary::{ClBinary, ClBinaryKind, ClSection, ClSymbol};
pub use code_object::{CodeObject, CodeObjectVersion};
pub use compression::{
    Compression, MAX_UNPACKED_BUNDLE_BYTES, MAX_UNPACKED_ENTRY_BYTES, compress_bundle,
};
pub use container::{Container, code_object_for};
pub use demangle::demangle;
pub use descriptor::{KernelCodeHeader, KernelDescriptor, UserSgprs};
pub use error::{Error, Result, printable, printable_lines};
pub use image::{Relocation, RelocationKind, Segment};
pub use metadata::{
    Access, AddressSpace, Argument, ArgumentKind, HiddenKind, KernelKind, KernelMetadata,
    MAX_KERNARG_BYTES, Metadata, PrintfFormat, Qualifiers,
};
pub use notes::join_metadata_notes;
pub use occupancy::{Occupancy, OccupancyLimit};
pub use processor::{AccumulationRegisters, Generation, Processor};
pub use symbol::{Symbol, SymbolKind};
pub use target::{Feature, Incompatibility, Target, TargetError};
