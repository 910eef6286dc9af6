//! Image and sampler descriptors.

use rocclr_core::device::{Descriptor, DeviceError};
use rocclr_core::elfio::Processor;
use rocclr_core::image::{ImageLayout, SamplerState};

pub(crate) fn image(_: &Processor, _: u64, _: &ImageLayout) -> Result<Descriptor, DeviceError> {
    Err(DeviceError::Driver("the emulator does not model images".into()))
}

pub(crate) fn sampler(_: &Processor, _: &SamplerState) -> Result<Descriptor, DeviceError> {
    Err(DeviceError::Driver("the emulator does not model samplers".into()))
}
