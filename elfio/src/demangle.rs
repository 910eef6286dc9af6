//! C++ names as the source has them.

use std::borrow::Cow;
use std::fmt;

/// Back-references let a short name stand for an enormous one.
const MAX_DEMANGLED_BYTES: usize = 64 << 10;

struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > MAX_DEMANGLED_BYTES { Err(fmt::Error) } else { Ok(()) }
    }
}

/// Undoes C++ name mangling. Any other name is returned as it is.
pub fn demangle(name: &str) -> Cow<'_, str> {
    let demangled = || {
        let symbol = cpp_demangle::Symbol::new(name).ok()?;
        let mut text = BoundedText(String::new());
        symbol.structured_demangle(&mut text, &Default::default()).ok()?;
        Some(text.0)
    };
    name.starts_with("_Z").then(demangled).flatten().map_or(name.into(), Cow::Owned)
}
