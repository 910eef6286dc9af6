//! Refusals, which point at the offending token.

use std::fmt;
use std::ops::Range;

use crate::table::specs;

/// Why options were refused, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Error {
    /// What is wrong.
    pub problem: Problem,
    /// The string that was parsed. For a list, its arguments joined by spaces.
    pub text: String,
    /// The bytes of `text` that are at fault.
    pub span: Range<usize>,
    /// The environment variable that `text` came from, if the caller did not give it.
    pub variable: Option<&'static str>,
}

/// The ways in which an option can be wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Problem {
    /// No option has this name.
    #[error("is not an option")]
    Unknown,
    /// A word that does not start with a dash.
    #[error("is not an option; a value that holds spaces needs quotes")]
    StrayWord,
    /// The value is missing, unwanted or out of range. Holds the right spelling.
    #[error("has the wrong form; write {0}")]
    BadValue(String),
    /// A double quote opens a value and nothing closes it.
    #[error("has no closing quote")]
    UnclosedQuote,
    /// A quoted value runs on after its closing quote.
    #[error("goes on after its closing quote")]
    TextAfterQuote,
    /// No compiler argument can hold a zero byte.
    #[error("holds a zero byte")]
    ZeroByte,
    /// An option for compiling was given to a link.
    #[error("is not a link option; give it when compiling")]
    NotForLinking,
    /// Options for a library and for an executable were given to one link.
    #[error("mixes the options of a library with those of an executable")]
    MixedLink,
    /// `-enable-link-options` came alone.
    #[error("needs -create-library")]
    NeedsCreateLibrary,
}

/// How many characters of a long string or token a message shows.
const SHOWN: usize = 60;

impl Error {
    /// The offending token.
    pub fn token(&self) -> &str {
        &self.text[self.span.clone()]
    }

    /// What was probably meant by an unknown option.
    pub fn suggestion(&self) -> Option<String> {
        let token = self.token();
        if self.problem != Problem::Unknown || token.len() > SHOWN {
            return None;
        }
        let (name, value) = token.split_at(token.find('=').unwrap_or(token.len()));
        let name = name.to_lowercase();
        let spellings = specs().iter().flat_map(|spec| {
            let negated = || format!("{}no-{}", &spec.name[..2], &spec.name[2..]);
            [Some(spec.name.into()), spec.long.map(Into::into), spec.negatable().then(negated)]
        });
        let nearest = spellings
            .flatten()
            .map(|known| (strsim::osa_distance(&name, &known.to_lowercase()), known))
            .min_by_key(|(distance, _)| *distance)
            .filter(|(distance, _)| *distance <= name.len() / 4);
        match nearest {
            Some((_, known)) => Some(known + value),
            None if token == "-mllvm" => Some("-Wb,FLAG".into()),
            None => ["-W", "-U", "-X", "-f", "-g", "-i", "-m"]
                .iter()
                .any(|clangs| token.len() > 2 && token.starts_with(clangs))
                .then(|| format!("-Wf,{token}")),
        }
    }
}

fn printable(characters: impl Iterator<Item = char>) -> String {
    characters.take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(variable) = self.variable {
            write!(f, "in {variable}: ")?;
        }
        let token = printable(self.token().chars());
        write!(f, "`{token}` {}", self.problem)?;
        if let Some(suggestion) = self.suggestion() {
            write!(f, "; did you mean `{}`?", printable(suggestion.chars()))?;
        }
        let before = &self.text[..self.span.start];
        let before = printable(before.chars().skip(before.chars().count().saturating_sub(SHOWN)));
        let line = printable(self.text[self.span.start..].chars());
        let (indent, carets) = (before.chars().count(), token.chars().count());
        write!(f, "\n  {before}{line}\n  {:indent$}{:^<carets$}", "", "")
    }
}
