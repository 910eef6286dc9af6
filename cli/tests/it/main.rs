//! The `rocclr` command, run as users run it.

mod binaries;
mod build;
mod doctor;
mod exec;
mod run;
mod support;
