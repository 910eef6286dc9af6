//! The machine that runs kernels: waves, the steps that instructions become, and their scheduling.

pub(crate) mod access;
pub(crate) mod atomic;
pub(crate) mod context;
pub(crate) mod dispatch;
pub(crate) mod lanes;
mod launch;
pub(crate) mod program;
pub(crate) mod simd;
pub(crate) mod step;
pub(crate) mod wave;
mod work_group;
