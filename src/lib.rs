//! Builds, loads and launches kernels on AMD GPUs, real or emulated.
//!
//! Open a [`Gpu`] with [`default_gpu`], build a [`Source`] with the default [`Toolchain`],
//! [load](Gpu::load) the result, and [launch](Stream::launch) its kernels on a [`Stream`].

mod devices;
#[cfg(feature = "lc")]
mod toolchain;

pub use devices::{default_gpu, devices, open_gpu};
#[cfg(feature = "hsail")]
pub use rocclr_backend_hsail as hsail;
#[cfg(feature = "lc")]
pub use rocclr_backend_lc as lc;
#[cfg(feature = "pal")]
pub use rocclr_backend_pal as pal;
#[cfg(feature = "rocr")]
pub use rocclr_backend_rocr as rocr;
#[cfg(feature = "spirv")]
pub use rocclr_backend_spirv as spirv;
pub use rocclr_core::*;
#[cfg(feature = "lc")]
pub use toolchain::{compiler, lightning, toolchain};

/// Runs the examples in the README and the manual as tests.
#[cfg(all(doctest, feature = "lc", feature = "pal"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/rust.md")]
#[doc = include_str!("../docs/building.md")]
struct Manual;
