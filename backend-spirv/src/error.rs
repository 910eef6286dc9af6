//! Why a module cannot be translated.

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("invalid SPIR-V: {0}")]
    Invalid(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("{0} exceeds the limit of {1}")]
    TooLarge(&'static str, u64),
    #[error("in {function:?}: {cause}")]
    InFunction { function: String, cause: Box<Error> },
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

macro_rules! invalid {
    ($($text:tt)*) => { $crate::error::Error::Invalid(format!($($text)*)) };
}

macro_rules! refused {
    ($($text:tt)*) => { $crate::error::Error::Unsupported(format!($($text)*)) };
}

pub(crate) use {invalid, refused};
