//! The `rocclr` command, run as users run it.

mod doctor;
mod run;
mod support;
