//! The `rocclr` command, run as users run it.

mod binaries;
mod build;
mod doctor;
mod exec;
mod manual;
mod run;
mod support;
