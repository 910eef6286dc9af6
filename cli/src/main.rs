//! The `rocclr` command.

mod binary_file;
mod build;
mod cache;
mod check;
mod devices;
mod disasm;
mod doctor;
mod exec;
mod extract;
mod generate;
mod inspect;
mod legacy;
mod options;
mod output;
mod run;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;
use rocclr::elfio::printable_lines;

/// Builds, inspects and runs kernels for AMD GPUs, real or emulated.
#[derive(Parser)]
#[command(name = "rocclr", version)]
enum Command {
    Build(build::Build),
    Compile(build::Compile),
    Link(build::Link),
    Run(Box<run::Args>),
    Exec(exec::Args),
    Options(options::Args),
    Cache(cache::Args),
    Inspect(inspect::Args),
    Check(check::Args),
    Extract(extract::Args),
    Disasm(disasm::Args),
    Devices(devices::Args),
    Doctor(doctor::Args),
    Completions(generate::Completions),
    Man(generate::Man),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Build(args) => build::build(args),
        Command::Compile(args) => build::compile(args),
        Command::Link(args) => build::link(args),
        Command::Options(args) => options::run(args),
        Command::Cache(args) => cache::run(args),
        Command::Run(args) => run::run(*args),
        Command::Exec(args) => exec::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Check(args) => check::run(args),
        Command::Extract(args) => extract::run(args),
        Command::Disasm(args) => disasm::run(args),
        Command::Devices(args) => devices::run(args),
        Command::Doctor(args) => doctor::run(args),
        Command::Completions(args) => generate::completions(args),
        Command::Man(args) => generate::man(args),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` has all that it wants.
        if error.downcast_ref::<std::io::Error>().is_some_and(|e| e.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        // The compiler's and the linker's messages quote names as they are in the input.
        let message = printable_lines(format!("error: {error:#}").trim_end());
        _ = std::io::stderr().write_all(message.as_bytes());
        ExitCode::FAILURE
    })
}
