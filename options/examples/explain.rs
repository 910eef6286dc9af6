//! Says what an option string means: `cargo run --example explain -- '-O2 -DN=4'`.

use std::env;
use std::process::ExitCode;

use rocclr_options::{Call, Environment};

fn main() -> ExitCode {
    let environment = Environment::from_lookup(|name| env::var(name).ok());
    match environment.parse(Call::Build, env::args().nth(1).unwrap_or_default()) {
        Ok(options) => {
            println!("{} at -O{}", options.standard(), options.opt_level());
            println!("clang: {:?}", options.clang_args());
            println!("LLVM:  {:?}", options.llvm_args());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
