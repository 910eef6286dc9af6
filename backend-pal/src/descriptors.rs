//! Image and sampler descriptors.

use rocclr_core::device::{Descriptor, DeviceError};
use rocclr_core::elfio::Processor;
use rocclr_core::image::{ImageLayout, ImageShape, SamplerState};
use rocclr_emulator::{Access, Allocation, Geometry, Image, Sampler};

use crate::failure;

pub(crate) fn image(
    processor: &Processor,
    address: u64,
    layout: &ImageLayout,
) -> Result<Descriptor, DeviceError> {
    let image = Image {
        address,
        geometry: match layout.shape {
            ImageShape::D1 { .. } => Geometry::D1,
            ImageShape::D1Buffer { .. } => Geometry::D1Buffer,
            ImageShape::D1Array { .. } => Geometry::D1Array,
            ImageShape::D2 { .. } => Geometry::D2,
            ImageShape::D2Array { .. } => Geometry::D2Array,
            ImageShape::D3 { .. } => Geometry::D3,
        },
        extent: layout.shape.extent(),
        row_pitch: layout.row_pitch,
        channel_order: layout.format.order as u32,
        channel_type: layout.format.channel as u32,
    };
    upload(image.descriptor(processor), layout)
}

pub(crate) fn sampler(_: &Processor, state: &SamplerState) -> Result<Descriptor, DeviceError> {
    let SamplerState { normalized, addressing, linear } = *state;
    upload(Sampler { normalized, addressing: addressing as u32, linear }.descriptor(), state)
}

fn upload<const N: usize>(
    words: Option<[u32; N]>,
    what: &dyn std::fmt::Debug,
) -> Result<Descriptor, DeviceError> {
    let words =
        words.ok_or_else(|| DeviceError::Driver(format!("no descriptor can express {what:?}")))?;
    let memory = Allocation::new(4 * N, Access::Read, "a descriptor").map_err(failure)?;
    // SAFETY: the allocation is new, aligned and of this size.
    unsafe { memory.as_ptr().cast::<[u32; N]>().write(words) };
    Ok(Descriptor { address: memory.address(), owner: Box::new(memory) })
}
