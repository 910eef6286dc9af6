//! Why a program was not made.

use std::io;
use std::path::PathBuf;

use crate::compiler::CompileError;
use crate::{elfio, options};

/// Why a build, a compile or a link made nothing.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BuildError {
    /// The options were refused, and nothing else was tried.
    #[error("invalid options: {0}")]
    Options(options::Error),
    /// The compiler is missing, refused the program or died.
    #[error(transparent)]
    Compiler(#[from] CompileError),
    /// A binary is damaged, or of no known format.
    #[error("{name}: {cause}")]
    InvalidBinary {
        /// The binary's name.
        name: String,
        /// What is wrong with it.
        cause: elfio::Error,
    },
    /// A binary was made for another GPU.
    #[error("{name}: {reason}")]
    WrongTarget {
        /// The binary's name.
        name: String,
        /// What was wanted, what is there, and why that does not do.
        reason: String,
    },
    /// A binary holds nothing from which code can be made.
    #[error(
        "{name}: the binary is incomplete: it holds no bitcode, intermediate language or machine code"
    )]
    Incomplete {
        /// The binary's name.
        name: String,
    },
    /// The step does not apply to such an input, as with linking an executable.
    #[error("{0}")]
    InvalidOperation(String),
    /// The source, the options and the device do not go together.
    #[error("{0}")]
    Unsupported(String),
    /// A file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        cause: io::Error,
    },
}

impl From<options::Error> for BuildError {
    fn from(error: options::Error) -> Self {
        Self::Options(error)
    }
}

impl BuildError {
    /// The build log: the compiler's own messages where it refused the program, else this error.
    pub fn log(&self) -> String {
        match self {
            Self::Compiler(CompileError::Rejected { log }) => log.clone(),
            other => format!("error: {}\n", other.to_string().trim_end()),
        }
    }

    pub(super) fn invalid(name: &str) -> impl Fn(elfio::Error) -> Self {
        move |cause| Self::InvalidBinary { name: name.into(), cause }
    }
}
