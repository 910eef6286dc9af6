//! The options that a user adds from outside an application.

use crate::error::Error;
use crate::options::Options;
use crate::parse::{Call, Unparsed, parse};

const BUILD: [&str; 2] = ["AMD_OCL_BUILD_OPTIONS", "AMD_OCL_BUILD_OPTIONS_APPEND"];
const LINK: [&str; 2] = ["AMD_OCL_LINK_OPTIONS", "AMD_OCL_LINK_OPTIONS_APPEND"];

/// The values of the `AMD_OCL_*_OPTIONS` variables. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    variables: Vec<(&'static str, String)>,
}

impl Environment {
    /// Takes each variable from `lookup`, such as `|name| std::env::var(name).ok()`.
    pub fn from_lookup(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let names = BUILD.into_iter().chain(LINK);
        Self { variables: names.filter_map(|name| Some((name, lookup(name)?))).collect() }
    }

    /// Parses the caller's options followed by the environment's.
    pub fn parse(&self, call: Call, options: impl Into<Unparsed>) -> Result<Options, Error> {
        let names = if call == Call::Link { LINK } else { BUILD };
        let appended = self.variables.iter().filter(|(name, _)| names.contains(name));
        parse(call, &options.into(), appended.map(|(name, text)| (*name, text.as_str())))
    }
}
