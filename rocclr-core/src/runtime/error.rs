//! What can go wrong between a built program and its results.

use std::time::Duration;

use crate::device::DeviceError;
use crate::image::ImageError;
use crate::launch::LaunchError;
use crate::printf::PrintfError;

/// Why loading, copying or launching failed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
#[non_exhaustive]
pub enum RunError {
    #[error(transparent)]
    Launch(#[from] Box<LaunchError>),
    #[error(transparent)]
    Device(#[from] DeviceError),
    #[error(transparent)]
    Image(#[from] ImageError),
    #[error(transparent)]
    Printf(#[from] PrintfError),
    #[error("cannot load the program on {device}: {why}")]
    Load { device: String, why: String },
    #[error("the program has no {kind} named {name:?}; it has {known}")]
    Unknown { kind: &'static str, name: String, known: String },
    #[error("{0}")]
    Bounds(String),
    #[error("the buffer belongs to another GPU")]
    ForeignBuffer,
    #[error("a kernel was still running after {0:?}, and was stopped")]
    Timeout(Duration),
    #[error("device-side enqueue failed: {0}")]
    Children(&'static str),
    #[error("a kernel's call to the host failed: {0}")]
    Hostcall(String),
}
