//! Programs, kernels and launches for AMD GPUs, apart from any compiler or device.

pub mod compiler;
pub mod store;

pub use rocclr_elfio as elfio;
pub use rocclr_options as options;
