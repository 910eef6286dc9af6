//! Programs, kernels and launches for AMD GPUs, apart from any compiler or device.

#[doc(hidden)]
pub mod bitstream;
pub mod cache;
pub mod compiler;
pub mod device;
pub mod image;
pub mod launch;
pub mod locate;
mod pixel;
pub mod printf;
pub mod program;
mod runtime;
pub mod store;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod threads;

pub use launch::{Argument, AsArgument, Grid};
pub use program::{BuildError, Executable, Program, Source, Toolchain};
pub use rocclr_elfio as elfio;
pub use rocclr_options as options;
pub use runtime::{
    Buffer, Checkpoint, Gpu, Image, Kernel, Module, Pipe, Pitched, Prepared, RunError, Sampler,
    Stream,
};
