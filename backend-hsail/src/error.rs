//! Why an input cannot be read or lowered.

use std::fmt::Display;

use rocclr_core::compiler::CompileError;

/// Why an input cannot be read or lowered.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It breaks the rules of its format.
    #[error("malformed input: {0}")]
    Malformed(String),
    /// It is from the drafts of HSAIL, which later tools cannot read.
    #[error("this is older than HSAIL 1.0, and only 1.0 can be read; compile its source again")]
    TooOld,
    /// It is valid, but needs something that is not provided.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// It is larger than a stated limit.
    #[error("{0} exceeds the limit of {1}")]
    TooLarge(&'static str, u64),
    /// The compiler that wrote it recorded a failure.
    #[error("its compiler reported {0:?}")]
    Reported(String),
    /// The assembler of HSAIL text is missing, or refused the text.
    #[error(transparent)]
    Assembler(CompileError),
    /// A fault inside a function.
    #[error("in {function:?}: {cause}")]
    Inside {
        /// The function's name.
        function: String,
        /// The fault.
        cause: Box<Error>,
    },
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

pub(crate) fn malformed(what: impl Display) -> Error {
    Error::Malformed(what.to_string())
}

pub(crate) fn unsupported(what: impl Display) -> Error {
    Error::Unsupported(what.to_string())
}

/// Looks a field's value up in the table of its meanings.
pub(crate) fn meaning<T: Copy>(table: &[T], code: impl Into<u64>, field: &str) -> Result<T> {
    let code = code.into();
    let found = usize::try_from(code).ok().and_then(|index| table.get(index));
    found.copied().ok_or_else(|| malformed(format!("unknown {field} {code}")))
}

impl Error {
    pub(crate) fn inside(self, function: &str) -> Self {
        Self::Inside { function: function.into(), cause: self.into() }
    }
}
