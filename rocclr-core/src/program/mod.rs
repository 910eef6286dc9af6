//! Programs from source to executable. Everything here needs a target and no device.
//!
//! A [`Toolchain`] takes a [`Program`], which is a [`Source`] or a [`Binary`] of any stage, to an
//! [`Object`], a [`Library`] or an [`Executable`]. Each of those owns what was made and a
//! [`Report`] of how.

mod binary;
mod bitcode;
mod error;
mod executable;
mod flags;
mod job;
mod module;
mod plan;
mod record;
mod settings;
mod source;
mod substitute;
mod toolchain;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use binary::{Binary, BinaryType};
pub use error::BuildError;
pub use executable::Executable;
pub use module::{Library, Linked, Object};
pub use plan::{Plan, Stage};
pub use settings::{DeviceProfile, Settings};
pub use source::{MAX_SOURCE_BYTES, Source, SourceLanguage};
pub use toolchain::Toolchain;

use crate::elfio::Target;
use crate::options::Options;

/// Anything that can be built. Cheap to clone.
#[derive(Clone, Debug)]
pub enum Program {
    /// Text in a kernel language.
    Source(Source),
    /// An intermediate language, a compiled object, a library or machine code.
    Binary(Binary),
}

impl Program {
    /// Reads a file. A binary is known by its content, and text by its extension: `.hip`, `.cu`,
    /// `.cpp`, `.cc` and `.cxx` are HIP, `.s` and `.asm` assembly, `.ll` LLVM IR, `.hsail` HSAIL, `.il`
    /// AMDIL, and any other OpenCL C.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self, BuildError> {
        let path = path.as_ref();
        let bytes = source::read(path)?;
        let name = path.to_string_lossy();
        if Binary::detect(&name, &bytes) {
            Binary::new(name, bytes).map(Self::Binary)
        } else {
            Ok(Self::Source(Source::from_file_content(path, bytes)))
        }
    }

    fn for_target(self, target: &Target) -> Result<Self, BuildError> {
        match self {
            Self::Binary(binary) => binary.for_target(target).map(Self::Binary),
            source => Ok(source),
        }
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        match self {
            Self::Source(source) => source.name(),
            Self::Binary(binary) => binary.name(),
        }
    }
}

macro_rules! program_from {
    ($($state:ty => $convert:expr),*) => {$(
        impl From<&$state> for Program {
            fn from(state: &$state) -> Self {
                let convert: fn(&$state) -> Self = $convert;
                convert(state)
            }
        }

        impl From<$state> for Program {
            fn from(state: $state) -> Self {
                Self::from(&state)
            }
        }
    )*};
}

program_from! {
    Source => |source| Self::Source(source.clone()),
    Binary => |binary| Self::Binary(binary.clone()),
    Object => |object| Self::Binary(object.binary().clone()),
    Library => |library| Self::Binary(library.binary().clone()),
    Executable => |executable| Self::Binary(executable.binary()),
    Linked => |linked| match linked {
        Linked::Library(library) => library.into(),
        Linked::Executable(executable) => executable.into(),
    }
}

impl From<&Self> for Program {
    fn from(program: &Self) -> Self {
        program.clone()
    }
}

/// How a build, a compile or a link went.
#[derive(Clone, Debug)]
pub struct Report {
    /// The target that was asked for.
    pub target: Target,
    /// The options that were used, with the environment's and, after a link, the inputs'.
    pub options: Options,
    /// Warnings and remarks.
    pub log: String,
    /// The wall time taken.
    pub elapsed: Duration,
    /// The files that the source included.
    pub dependencies: Vec<PathBuf>,
    /// Each name expression, such as `scale<float>`, with its symbol.
    pub lowered_names: Vec<(String, String)>,
}

impl Report {
    fn new(target: Target, options: Options) -> Self {
        Self {
            target,
            options,
            log: String::new(),
            elapsed: Duration::ZERO,
            dependencies: Vec::new(),
            lowered_names: Vec::new(),
        }
    }

    /// The symbol of a name expression that the source asked for.
    pub fn lowered_name(&self, expression: &str) -> Option<&str> {
        let (_, symbol) = self.lowered_names.iter().find(|(known, _)| known == expression)?;
        Some(symbol)
    }
}
