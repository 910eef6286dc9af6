//! The `rocclr` command, run as users run it.

mod binaries;
mod doctor;
mod run;
mod support;
