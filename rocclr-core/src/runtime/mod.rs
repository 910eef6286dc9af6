//! Owned handles over a [`Device`](crate::device::Device): memory, loaded programs and streams.
//!
//! Every handle is cheap to clone, can be used from any thread, and keeps what it needs alive.
//! Dropping one while a kernel may still use it is safe: the release waits for that kernel.

mod buffer;
mod children;
mod error;
mod gpu;
mod hostcall;
mod kernarg_pool;
mod module;
mod objects;
mod services;
mod shared;
mod stream;
mod timeline;
mod transfer;

pub use buffer::Buffer;
pub use error::RunError;
pub use gpu::Gpu;
pub use module::{Kernel, Module};
pub use objects::{Image, Pipe, Sampler};
pub use stream::{Checkpoint, Prepared, Stream};
pub use transfer::Pitched;
