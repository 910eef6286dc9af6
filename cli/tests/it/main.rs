//! The `rocclr` command, run as users run it.

mod binaries;
mod build;
mod doctor;
mod exec;
mod legacy;
mod manual;
mod run;
mod support;
