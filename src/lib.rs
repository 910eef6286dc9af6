//! Builds, loads and launches kernels on AMD GPUs, real or emulated.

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
