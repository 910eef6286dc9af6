//! Compiles the worker program, which the library embeds so that there is nothing to install.

use std::env;
use std::path::PathBuf;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=worker");
    let variable = |name| env::var_os(name).expect("cargo sets this for build scripts");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc
        .args(["worker/main.rs", "--edition=2024", "--crate-name=rocclr_worker"])
        .args(["-Copt-level=2", "-Cpanic=abort", "-Cstrip=symbols", "--cap-lints=allow"])
        .arg("--target")
        .arg(variable("TARGET"))
        .arg("-o")
        .arg(PathBuf::from(variable("OUT_DIR")).join("worker"));
    if let Ok(linker) = env::var("RUSTC_LINKER") {
        rustc.arg(format!("-Clinker={linker}"));
    }
    assert!(rustc.status().expect("rustc can be run").success(), "the worker did not compile");
}
