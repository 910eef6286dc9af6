//! Image and sampler descriptors, which the runtime makes in memory that kernels can read.

use rocclr_core::device::{Descriptor, DeviceError};
use rocclr_core::image::{ChannelOrder, ImageLayout, ImageShape, SamplerState};

use crate::agent::Agent;
use crate::memory::PAGE_BYTES;
use crate::runtime::{call, log_failure, pointer};
use crate::sys::*;

enum Handle {
    Image(Agent, hsa_ext_image_t),
    Sampler(Agent, hsa_ext_sampler_t),
}

impl Drop for Handle {
    fn drop(&mut self) {
        // SAFETY: the core holds the descriptor until no packet can use it.
        log_failure(unsafe {
            match *self {
                Self::Image(gpu, raw) => call!(gpu.runtime, hsa_ext_image_destroy(gpu.raw, raw)),
                Self::Sampler(gpu, raw) => {
                    call!(gpu.runtime, hsa_ext_sampler_destroy(gpu.raw, raw))
                }
            }
        });
    }
}

pub(crate) fn image(
    gpu: Agent,
    address: u64,
    layout: &ImageLayout,
) -> Result<Descriptor, DeviceError> {
    let is_depth = layout.format.order == ChannelOrder::Depth;
    // A dimension that the geometry lacks must be zero.
    let (geometry, sizes) = match layout.shape {
        ImageShape::D1 { width } => (HSA_EXT_IMAGE_GEOMETRY_1D, [width, 0, 0, 0]),
        ImageShape::D1Buffer { width } => (HSA_EXT_IMAGE_GEOMETRY_1DB, [width, 0, 0, 0]),
        ImageShape::D1Array { width, layers } => {
            (HSA_EXT_IMAGE_GEOMETRY_1DA, [width, 0, 0, layers])
        }
        ImageShape::D2 { width, height } => {
            let geometry =
                if is_depth { HSA_EXT_IMAGE_GEOMETRY_2DDEPTH } else { HSA_EXT_IMAGE_GEOMETRY_2D };
            (geometry, [width, height, 0, 0])
        }
        ImageShape::D2Array { width, height, layers } => {
            let geometry =
                if is_depth { HSA_EXT_IMAGE_GEOMETRY_2DADEPTH } else { HSA_EXT_IMAGE_GEOMETRY_2DA };
            (geometry, [width, height, 0, layers])
        }
        ImageShape::D3 { width, height, depth } => {
            (HSA_EXT_IMAGE_GEOMETRY_3D, [width, height, depth, 0])
        }
    };
    let [width, height, depth, array_size] = sizes.map(|size| size as usize);
    let format = hsa_ext_image_format_t {
        channel_type: layout.format.channel as u32,
        channel_order: layout.format.order as u32,
    };
    let description =
        hsa_ext_image_descriptor_t { geometry, width, height, depth, array_size, format };
    let slice_pitch = if depth + array_size > 0 { layout.slice_pitch() } else { 0 };
    let row_pitch = if height + array_size > 0 { layout.row_pitch } else { 0 };

    let (runtime, linear) = (gpu.runtime, HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR);
    let mut capability = 0;
    // SAFETY: the pointers are to live values.
    unsafe {
        call!(
            runtime,
            hsa_ext_image_get_capability_with_layout(
                gpu.raw,
                geometry,
                &format,
                linear,
                &mut capability
            )
        )
    }?;
    let writable = HSA_EXT_IMAGE_CAPABILITY_WRITE_ONLY | HSA_EXT_IMAGE_CAPABILITY_READ_WRITE;
    let access = if capability & writable != 0 {
        HSA_ACCESS_PERMISSION_RW
    } else {
        HSA_ACCESS_PERMISSION_RO
    };
    let mut needs = Default::default();
    // SAFETY: the pointers are to live values.
    unsafe {
        call!(
            runtime,
            hsa_ext_image_data_get_info_with_layout(
                gpu.raw,
                &description,
                access,
                linear,
                row_pitch,
                slice_pitch,
                &mut needs
            )
        )
    }?;
    check_room(address as usize, layout.size(), needs)?;
    let mut raw = Default::default();
    // SAFETY: the core keeps the pixels, laid out as described, for as long as the descriptor.
    unsafe {
        call!(
            runtime,
            hsa_ext_image_create_with_layout(
                gpu.raw,
                &description,
                pointer(address),
                access,
                linear,
                row_pitch,
                slice_pitch,
                &mut raw
            )
        )
    }?;
    Ok(Descriptor { address: raw.handle, owner: Box::new(Handle::Image(gpu, raw)) })
}

/// The runtime pads an image. Nothing is stored in the padding, so it need only be mapped.
fn check_room(
    start: usize,
    size: usize,
    needs: hsa_ext_image_data_info_t,
) -> Result<(), DeviceError> {
    let room = (start + size).next_multiple_of(PAGE_BYTES) - start;
    if start.is_multiple_of(needs.alignment) && needs.size <= room {
        return Ok(());
    }
    Err(DeviceError::Driver(format!(
        "on this GPU the image needs {} bytes at a multiple of {}, and it has {size} at {start:#x}",
        needs.size, needs.alignment
    )))
}

pub(crate) fn sampler(gpu: Agent, state: &SamplerState) -> Result<Descriptor, DeviceError> {
    let description = hsa_ext_sampler_descriptor_t {
        coordinate_mode: state.normalized.into(),
        filter_mode: state.linear.into(),
        address_mode: state.addressing as u32,
    };
    let mut raw = Default::default();
    // SAFETY: the pointers are to live values.
    unsafe { call!(gpu.runtime, hsa_ext_sampler_create(gpu.raw, &description, &mut raw)) }?;
    Ok(Descriptor { address: raw.handle, owner: Box::new(Handle::Sampler(gpu, raw)) })
}
