//! Untiled images with one level, and samplers: their hardware descriptors and their pixels.

mod descriptor;
mod format;
mod sampling;

pub(crate) use descriptor::{Filter, View, buffer_format};
pub use descriptor::{Geometry, Image, Sampler};
pub(crate) use format::{Format, Pixel};
