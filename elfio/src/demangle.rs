//! C++ names as the source has them.

use std::borrow::Cow;
use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// The parser backtracks, so on a malformed name its time is exponential in this.
const MAX_GRAMMAR_DEPTH: u32 = 48;

/// Back-references let a short name stand for an enormous one.
const MAX_DEMANGLED_BYTES: usize = 64 << 10;

struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Undoes C++ name mangling. Any other name, and one nested very deeply, is returned as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    let demangled = || {
        let limit = ParseOptions::default().recursion_limit(MAX_GRAMMAR_DEPTH);
        let symbol = Symbol::new_with_options(name, &limit).ok()?;
        let mut text = BoundedText(String::new());
        symbol
            .structured_demangle(&mut text, &DemangleOptions::new().hide_expression_literal_types())
            .ok()?;
        Some(text.0)
    };
    name.starts_with("_Z").then(demangled).flatten().map_or(name.into(), Cow::Owned)
}
