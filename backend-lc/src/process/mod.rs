//! The worker processes, seen from their parent.

mod image;
mod pool;
mod scratch;
#[path = "../../worker/wire.rs"]
pub(crate) mod wire;
mod worker;

pub(crate) use image::memory_file;
pub(crate) use pool::{Pool, affordable_workers};
pub(crate) use scratch::Scratch;
pub(crate) use worker::{Failure, Worker};
