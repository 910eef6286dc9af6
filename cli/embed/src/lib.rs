//! Puts a dependency's shared library inside a program, since `cargo install` installs only programs.
//!
//! Cargo builds the library, but tells only the compiler where it is: beside the rlib that an
//! `--extern` argument names. A build script runs too early to look, and a macro does not.

use std::path::Path;

use proc_macro::TokenStream;

/// Gives the bytes of the shared library of a dependency that is both a `cdylib` and an `rlib`, as
/// an `Option<&[u8]>`. That is `None` when the code is only being checked.
#[proc_macro]
pub fn shared_library(dependency: TokenStream) -> TokenStream {
    let prefix = format!("{dependency}=");
    let library = std::env::args().find_map(|argument| {
        let rlib = argument.strip_prefix(&prefix).filter(|path| path.ends_with(".rlib"))?;
        std::path::absolute(Path::new(rlib).with_extension("so")).ok()
    });
    let bytes = library.map_or("None".into(), |path| format!("Some(include_bytes!({path:?}))"));
    bytes.parse().expect("a path's debug form is a string literal")
}
