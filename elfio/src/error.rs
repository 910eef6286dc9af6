//! What can be wrong with a binary.

use std::borrow::Cow;

use crate::{CodeObjectVersion, Target, TargetError};

/// The result of reading a binary.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a binary could not be read. Text taken from the binary has been made [`printable`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are cut short, damaged or of another format.
    #[error("invalid image: {0}")]
    Invalid(String),
    /// The metadata lacks something, or holds a value that cannot be right.
    #[error("invalid metadata: {0}")]
    Metadata(String),
    /// The code object follows a later ABI than any known.
    #[error(
        "code object V{version} is too new: {} to {} are supported",
        CodeObjectVersion::V2,
        CodeObjectVersion::NEWEST
    )]
    TooNew {
        /// The version that its header claims.
        version: u32,
    },
    /// The binary is well formed, but of a kind or size that is not handled.
    #[error("{0}")]
    Unsupported(String),
    /// The binary names a processor or feature that is not known.
    #[error(transparent)]
    Target(#[from] TargetError),
    /// Nothing in the binary runs on the target.
    #[error("no code for {wanted}{}", list_refusals(.refused))]
    NoCode {
        /// The device's target.
        wanted: Target,
        /// Each target ID that is present, and why it does not do.
        refused: Vec<(String, String)>,
    },
    /// The code is for the target, but something else keeps it from loading.
    #[error("{0}")]
    Unloadable(String),
}

fn list_refusals(refused: &[(String, String)]) -> String {
    if refused.is_empty() {
        return ": the file holds no GPU code".into();
    }
    let lines = refused.iter().map(|(id, reason)| format!("\n  {id}: {reason}"));
    format!("; the file holds:{}", lines.collect::<String>())
}

impl Error {
    pub(crate) fn invalid(reason: impl Into<String>) -> Self {
        Self::Invalid(reason.into())
    }

    /// Says where the fault is.
    pub(crate) fn within(self, place: impl std::fmt::Display) -> Self {
        match self {
            Self::Metadata(reason) => Self::Metadata(format!("{place}: {reason}")),
            Self::Invalid(reason) => Self::Invalid(format!("{place}: {reason}")),
            other => other,
        }
    }
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Invalid(format!("cut short or damaged ({error})"))
    }
}

/// Escapes the characters that could steer a terminal: control codes and direction overrides.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_plain_ascii = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain_ascii || !text.contains(steers) {
        return text.into();
    }
    let mut escaped = String::new();
    for c in text.chars() {
        if steers(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Makes each line of a log or a message [`printable`], with a space for each tab.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", printable(&line.replace('\t', " ")))).collect()
}
