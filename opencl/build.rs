//! Keeps the library mapped after `dlclose`, since its threads outlive the loader's interest in it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
}
