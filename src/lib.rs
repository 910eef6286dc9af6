//! Builds, loads and launches kernels on AMD GPUs, real or emulated.

pub use rocclr_core::*;
