//! Images in the linear layout, and samplers.

use std::ffi::c_void;
use std::sync::Arc;

use rocclr_backend_rocr::sys::*;
use rocclr_core::device::{Descriptor, Device};
use rocclr_core::image::{
    Addressing, ChannelOrder, ChannelType, ImageFormat, ImageLayout, ImageShape, SamplerState,
};

use crate::agent::gpu;
use crate::memory::{Block, block_at};
use crate::{OK, Table, answer, violation};

static IMAGES: Table<(Descriptor, Option<Arc<Block>>)> = Table::new("image");
static SAMPLERS: Table<Descriptor> = Table::new("sampler");

fn format(raw: hsa_ext_image_format_t, geometry: hsa_ext_image_geometry_t) -> Option<ImageFormat> {
    use {ChannelOrder::*, ChannelType::*};
    let orders = [A, R, Rg, Ra, Rgba, Bgra, Argb, Srgba, Intensity, Luminance, Depth];
    let channels =
        [Snorm8, Snorm16, Unorm8, Unorm16, Int8, Int16, Int32, Uint8, Uint16, Uint32, Half, Float];
    let order = orders.into_iter().find(|&order| order as u32 == raw.channel_order)?;
    let channel = channels.into_iter().find(|&channel| channel as u32 == raw.channel_type)?;
    let is_depth = geometry >= HSA_EXT_IMAGE_GEOMETRY_2DDEPTH;
    Some(ImageFormat { order, channel })
        .filter(|format| format.is_valid() && is_depth == (order == Depth))
}

fn is_writable(format: ImageFormat) -> bool {
    format.order != ChannelOrder::Srgba
}

fn shape(raw: &hsa_ext_image_descriptor_t) -> ImageShape {
    let width = raw.width as u32;
    match (raw.geometry, [raw.height, raw.depth, raw.array_size].map(|size| size as u32)) {
        (HSA_EXT_IMAGE_GEOMETRY_1D, [0, 0, 0]) => ImageShape::D1 { width },
        (HSA_EXT_IMAGE_GEOMETRY_1DB, [0, 0, 0]) => ImageShape::D1Buffer { width },
        (HSA_EXT_IMAGE_GEOMETRY_1DA, [0, 0, layers]) => ImageShape::D1Array { width, layers },
        (HSA_EXT_IMAGE_GEOMETRY_2D | HSA_EXT_IMAGE_GEOMETRY_2DDEPTH, [height, 0, 0]) => {
            ImageShape::D2 { width, height }
        }
        (HSA_EXT_IMAGE_GEOMETRY_2DA | HSA_EXT_IMAGE_GEOMETRY_2DADEPTH, [height, 0, layers]) => {
            ImageShape::D2Array { width, height, layers }
        }
        (HSA_EXT_IMAGE_GEOMETRY_3D, [height, depth, 0]) => ImageShape::D3 { width, height, depth },
        _ => violation(format_args!("a dimension that an image's geometry lacks must be zero")),
    }
}

fn layout(
    raw: &hsa_ext_image_descriptor_t,
    access: hsa_access_permission_t,
) -> Option<ImageLayout> {
    let allows_access = |format: &_| access == HSA_ACCESS_PERMISSION_RO || is_writable(*format);
    ImageLayout::new(shape(raw), format(raw.format, raw.geometry).filter(allows_access)?).ok()
}

exports! {
    fn hsa_ext_image_get_capability_with_layout(
        _agent: hsa_agent_t,
        geometry: hsa_ext_image_geometry_t,
        raw: *const hsa_ext_image_format_t,
        _layout: hsa_ext_image_data_layout_t,
        capability: *mut u32,
    ) -> hsa_status_t {
        let writing = HSA_EXT_IMAGE_CAPABILITY_WRITE_ONLY | HSA_EXT_IMAGE_CAPABILITY_READ_WRITE;
        let of = |format| HSA_EXT_IMAGE_CAPABILITY_READ_ONLY | if is_writable(format) { writing } else { 0 };
        answer(capability.cast(), format(*raw, geometry).map_or(0, of))
    }

    fn hsa_ext_image_data_get_info_with_layout(
        _agent: hsa_agent_t,
        raw: *const hsa_ext_image_descriptor_t,
        access: hsa_access_permission_t,
        _data_layout: hsa_ext_image_data_layout_t,
        _row_pitch: usize,
        _slice_pitch: usize,
        result: *mut hsa_ext_image_data_info_t,
    ) -> hsa_status_t {
        let Some(layout) = layout(&*raw, access) else { return HSA_STATUS_ERROR_INVALID_ARGUMENT };
        let alignment = ImageLayout::ALIGNMENT;
        *result = hsa_ext_image_data_info_t { size: layout.size().next_multiple_of(alignment), alignment };
        OK
    }

    fn hsa_ext_image_create_with_layout(
        agent: hsa_agent_t,
        raw: *const hsa_ext_image_descriptor_t,
        pixels: *const c_void,
        access: hsa_access_permission_t,
        data_layout: hsa_ext_image_data_layout_t,
        row_pitch: usize,
        slice_pitch: usize,
        result: *mut hsa_ext_image_t,
    ) -> hsa_status_t {
        require!(data_layout == HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR, "the layout must be explicit");
        require!(pixels.addr().is_multiple_of(ImageLayout::ALIGNMENT), "pixels must be aligned");
        let Some(layout) = layout(&*raw, access) else { return HSA_STATUS_ERROR_INVALID_ARGUMENT };
        let has_slices = (*raw).depth + (*raw).array_size > 0;
        let has_rows = (*raw).height + (*raw).array_size > 0;
        require!(!has_rows || row_pitch == layout.row_pitch, "a row pitch must be aligned");
        require!(slice_pitch == if has_slices { layout.slice_pitch() } else { 0 }, "a slice is whole rows");
        let address = pixels.addr() as u64;
        let Ok(descriptor) = gpu(agent).device.create_image(address, &layout) else {
            return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        };
        (*result).handle = IMAGES.add_as(descriptor.address, (descriptor, block_at(address, layout.size())));
        OK
    }

    fn hsa_ext_image_destroy(_agent: hsa_agent_t, image: hsa_ext_image_t) -> hsa_status_t {
        IMAGES.destroy(image.handle)
    }

    fn hsa_ext_sampler_create(
        agent: hsa_agent_t, raw: *const hsa_ext_sampler_descriptor_t, result: *mut hsa_ext_sampler_t
    ) -> hsa_status_t {
        use Addressing::{ClampToBorder, ClampToEdge, MirroredRepeat, Repeat};
        let modes = [Addressing::None, ClampToEdge, ClampToBorder, Repeat, MirroredRepeat];
        let (normalized, linear) = ((*raw).coordinate_mode == 1, (*raw).filter_mode == 1);
        let state = SamplerState { normalized, linear, addressing: modes[(*raw).address_mode as usize] };
        let Ok(descriptor) = gpu(agent).device.create_sampler(&state) else {
            return HSA_STATUS_ERROR_INVALID_ARGUMENT;
        };
        (*result).handle = SAMPLERS.add_as(descriptor.address, descriptor);
        OK
    }

    fn hsa_ext_sampler_destroy(_agent: hsa_agent_t, sampler: hsa_ext_sampler_t) -> hsa_status_t {
        SAMPLERS.destroy(sampler.handle)
    }
}
