//! An OpenCL 3.0 driver over the `rocclr` crate, for an ICD loader to open.
//!
//! Each call is an ordinary function that has the call's name, takes checked arguments and returns
//! a `Result`. `dispatch` turns those into the table of C functions.

#![allow(non_snake_case, non_upper_case_globals, reason = "the names are OpenCL's")]
#![allow(clippy::too_many_arguments, reason = "so are the signatures")]

mod arguments;
mod build;
mod context;
mod device;
mod dispatch;
mod engine;
mod event;
mod ffi;
mod image;
mod kernel;
mod launch;
mod map;
mod memory;
mod platform;
mod program;
mod queue;
mod sampler;
mod svm;
mod transfer;
