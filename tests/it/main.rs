//! Kernels built, loaded and run through the `rocclr` crate, on every GPU of [`support::gpus`].

mod allocations;
mod device_library;
mod enqueue;
mod examples;
mod failures;
mod hip;
mod hsail;
mod images;
mod lifetimes;
mod memory;
mod services;
mod spirv;
mod support;
