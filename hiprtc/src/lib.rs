//! hiprtc's C interface. Link with `librocclr_hiprtc.so`, or preload it.
//!
//! The functions are declared in `include/hip/hiprtc.h`. Each checks for null, in the order in
//! which AMD's library does, and leaves the rest to the `rocclr` crate.
#![allow(non_snake_case)]

mod device;
mod ffi;
mod link;
mod program;
mod status;
