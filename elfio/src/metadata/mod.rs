//! What the compiler says about each kernel, in one form for every code object version.

mod argument;
mod kernel;
pub(crate) mod msgpack;
mod printf;
mod reader;
pub(crate) mod yaml;

pub use argument::{Access, AddressSpace, Argument, ArgumentKind, HiddenKind, Qualifiers};
pub use kernel::{KernelKind, KernelMetadata, MAX_KERNARG_BYTES};
pub use printf::PrintfFormat;

use crate::{Error, Result, printable};

/// A code object's metadata. Names borrow from the file until [`into_owned`](Self::into_owned).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata<'a> {
    /// The major and minor version of the metadata's own format.
    pub version: [u32; 2],
    /// The kernels, in the file's order.
    pub kernels: Vec<KernelMetadata<'a>>,
    /// The formats of the program's `printf` calls.
    pub printf: Vec<PrintfFormat>,
}

impl<'a> Metadata<'a> {
    /// Decodes the content of an `NT_AMDGPU_METADATA` note: V3 and later.
    pub fn from_msgpack(bytes: &'a [u8]) -> Result<Self> {
        msgpack::decode(bytes)
    }

    /// Decodes the content of an `NT_AMD_HSA_METADATA` note: V2.
    pub fn from_yaml(bytes: &[u8]) -> Result<Self> {
        yaml::decode(bytes)
    }

    /// Copies the names, so that the file can go.
    pub fn into_owned(self) -> Metadata<'static> {
        Metadata {
            version: self.version,
            kernels: self.kernels.into_iter().map(KernelMetadata::into_owned).collect(),
            printf: self.printf,
        }
    }
}

/// A later minor version only adds keys; a later major one may change their meaning.
fn check_version(version: [u32; 2]) -> Result<[u32; 2]> {
    match version {
        [1, _] => Ok(version),
        [major, minor] => {
            Err(Error::Metadata(format!("version {major}.{minor} is not known: 1.x is supported")))
        }
    }
}

#[cold]
fn missing(key: &str) -> Error {
    Error::Metadata(format!("`{key}` is missing"))
}

#[cold]
fn expected(what: &str) -> Error {
    Error::Metadata(format!("expected {what}"))
}

#[cold]
fn unknown(value: &[u8]) -> Error {
    Error::Metadata(format!("unknown value {}", quoted(value)))
}

fn quoted(text: &[u8]) -> String {
    format!("`{}`", printable(&String::from_utf8_lossy(text)))
}

/// Names a kernel in an error: by its name if that is known, else by its place.
fn kernel_label(name: Option<&[u8]>, index: usize) -> String {
    format!("kernel {}", name.map_or_else(|| index.to_string(), quoted))
}
