//! Images and their formats.

use opencl_sys::*;
use rocclr::image::{ChannelOrder, ChannelType, ImageFormat, ImageLayout, ImageShape};
use rocclr::{Image, Pitched, RunError};

use crate::context::Context;
use crate::ffi::{
    Answer, Error, FromC, Host, In, Object, Out, Result, Shared, ensure, fail, unknown_query,
};
use crate::memory::{Content, Memory, check_flags, check_placement, check_properties};

const ORDERS: [(cl_channel_order, ChannelOrder); 11] = [
    (CL_R, ChannelOrder::R),
    (CL_A, ChannelOrder::A),
    (CL_RG, ChannelOrder::Rg),
    (CL_RA, ChannelOrder::Ra),
    (CL_RGBA, ChannelOrder::Rgba),
    (CL_BGRA, ChannelOrder::Bgra),
    (CL_ARGB, ChannelOrder::Argb),
    (CL_INTENSITY, ChannelOrder::Intensity),
    (CL_LUMINANCE, ChannelOrder::Luminance),
    (CL_DEPTH, ChannelOrder::Depth),
    (CL_sRGBA, ChannelOrder::Srgba),
];

const CHANNELS: [(cl_channel_type, ChannelType); 12] = [
    (CL_SNORM_INT8, ChannelType::Snorm8),
    (CL_SNORM_INT16, ChannelType::Snorm16),
    (CL_UNORM_INT8, ChannelType::Unorm8),
    (CL_UNORM_INT16, ChannelType::Unorm16),
    (CL_SIGNED_INT8, ChannelType::Int8),
    (CL_SIGNED_INT16, ChannelType::Int16),
    (CL_SIGNED_INT32, ChannelType::Int32),
    (CL_UNSIGNED_INT8, ChannelType::Uint8),
    (CL_UNSIGNED_INT16, ChannelType::Uint16),
    (CL_UNSIGNED_INT32, ChannelType::Uint32),
    (CL_HALF_FLOAT, ChannelType::Half),
    (CL_FLOAT, ChannelType::Float),
];

/// Every format, as OpenCL and as the runtime names it.
fn formats() -> impl Iterator<Item = ([cl_uint; 2], ImageFormat)> {
    let all = ORDERS.into_iter().flat_map(|(c_order, order)| {
        CHANNELS.map(|(c_channel, channel)| ([c_order, c_channel], ImageFormat { order, channel }))
    });
    all.filter(|(_, format)| format.is_valid())
}

fn suits(format: ImageFormat, kind: cl_mem_object_type, flags: cl_mem_flags) -> bool {
    match format.order {
        ChannelOrder::Depth => matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY),
        // Writing these is an extension, and buffer instructions cannot read them.
        ChannelOrder::Srgba => {
            flags & CL_MEM_READ_ONLY != 0 && kind != CL_MEM_OBJECT_IMAGE1D_BUFFER
        }
        _ => true,
    }
}

fn format_of(given: In<cl_image_format>) -> Result<ImageFormat> {
    let named = given.get().map_or([0; 2], |f| [f.image_channel_order, f.image_channel_data_type]);
    if let Some((_, format)) = formats().find(|&(known, _)| known == named) {
        return Ok(format);
    }
    let [order, channel] = named;
    let is_defined = match (order, channel) {
        (CL_RGB | CL_RGBx, CL_UNORM_SHORT_565..=CL_UNORM_INT_101010) => true,
        (CL_RGBA, CL_UNORM_INT_101010_2) => true,
        (CL_sRGB..=CL_sBGRA, CL_UNORM_INT8) => true,
        (CL_ABGR, CL_UNORM_INT8 | CL_SNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8) => true,
        (CL_Rx | CL_RGx, _) => CHANNELS.iter().any(|&(known, _)| known == channel),
        _ => false,
    };
    let code =
        if is_defined { CL_IMAGE_FORMAT_NOT_SUPPORTED } else { CL_INVALID_IMAGE_FORMAT_DESCRIPTOR };
    fail(code, format_args!("no image can have order {order:#x} and type {channel:#x}"))
}

fn shape_of(description: &cl_image_desc) -> Result<ImageShape> {
    let &cl_image_desc { image_width, image_height, image_depth, image_array_size, .. } =
        description;
    let [width, height, depth, layers] = [image_width, image_height, image_depth, image_array_size]
        .map(|side| side.try_into().unwrap_or(u32::MAX));
    Ok(match description.image_type {
        CL_MEM_OBJECT_IMAGE1D => ImageShape::D1 { width },
        CL_MEM_OBJECT_IMAGE1D_BUFFER => ImageShape::D1Buffer { width },
        CL_MEM_OBJECT_IMAGE1D_ARRAY => ImageShape::D1Array { width, layers },
        CL_MEM_OBJECT_IMAGE2D => ImageShape::D2 { width, height },
        CL_MEM_OBJECT_IMAGE2D_ARRAY => ImageShape::D2Array { width, height, layers },
        CL_MEM_OBJECT_IMAGE3D => ImageShape::D3 { width, height, depth },
        _ => return fail(CL_INVALID_IMAGE_DESCRIPTOR, "the image type is unknown"),
    })
}

pub(crate) fn type_of(shape: ImageShape) -> cl_mem_object_type {
    match shape {
        ImageShape::D1 { .. } => CL_MEM_OBJECT_IMAGE1D,
        ImageShape::D1Buffer { .. } => CL_MEM_OBJECT_IMAGE1D_BUFFER,
        ImageShape::D1Array { .. } => CL_MEM_OBJECT_IMAGE1D_ARRAY,
        ImageShape::D2 { .. } => CL_MEM_OBJECT_IMAGE2D,
        ImageShape::D2Array { .. } => CL_MEM_OBJECT_IMAGE2D_ARRAY,
        ImageShape::D3 { .. } => CL_MEM_OBJECT_IMAGE3D,
    }
}

/// How OpenCL C spells an image's type.
pub(crate) fn type_name(image: &Image) -> &'static str {
    let is_depth = image.layout().format.order == ChannelOrder::Depth;
    match image.layout().shape {
        ImageShape::D1 { .. } => "image1d_t",
        ImageShape::D1Buffer { .. } => "image1d_buffer_t",
        ImageShape::D1Array { .. } => "image1d_array_t",
        ImageShape::D2 { .. } if is_depth => "image2d_depth_t",
        ImageShape::D2 { .. } => "image2d_t",
        ImageShape::D2Array { .. } if is_depth => "image2d_array_depth_t",
        ImageShape::D2Array { .. } => "image2d_array_t",
        ImageShape::D3 { .. } => "image3d_t",
    }
}

pub(crate) fn has_slices(shape: ImageShape) -> bool {
    matches!(shape, ImageShape::D1Array { .. } | ImageShape::D2Array { .. } | ImageShape::D3 { .. })
}

/// Where a box of `extent` lies in the application's memory. A pitch of zero means no gaps.
pub(crate) fn host_layout(
    shape: ImageShape,
    extent: [usize; 3],
    [row_pitch, slice_pitch]: [usize; 2],
) -> Result<Pitched> {
    let slice_pitch = if has_slices(shape) { slice_pitch } else { 0 };
    crate::transfer::pitched([0; 3], extent, [row_pitch, slice_pitch])
}

pub(crate) fn clCreateImageWithProperties(
    context: Shared<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Host,
) -> Result<Shared<Memory>> {
    create(context, check_properties(properties)?, flags, format, description.get(), host)
}

fn create(
    context: Shared<Context>,
    has_properties: bool,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<cl_image_desc>,
    host: Host,
) -> Result<Shared<Memory>> {
    let (device, gpu) = context.gpu()?;
    ensure(device.info.images, CL_INVALID_OPERATION, "the device has no images")?;
    check_placement(flags, host)?;
    let format = format_of(format)?;
    let description = description.ok_or_else(|| refuse("the description is null"))?;
    let shape = shape_of(&description)?;
    if description.num_mip_levels != 0 || description.num_samples != 0 {
        return Err(refuse("there are no mipmaps or multisampled images"));
    }
    // SAFETY: the application says that this is a handle, or null.
    let parent = unsafe { Option::<&Object<Memory>>::from_c(description.buffer) };
    let parent = parent.map_err(|error| refuse(error.why()))?;
    let flags = parent.map_or(Ok(flags), |parent| parent.inherit(flags))?;
    let why = "the format does not suit the image's type or flags";
    ensure(suits(format, type_of(shape), flags), CL_IMAGE_FORMAT_NOT_SUPPORTED, why)?;
    let layout = ImageLayout::new(shape, format).map_err(RunError::from)?;
    let given = [description.image_row_pitch, description.image_slice_pitch];

    let mut memory = if let Some(parent) = parent {
        context.check_same(&parent.context)?;
        let pitches = pitches_within(parent, &layout, given)?;
        let image = gpu.image_over(parent.bytes()?, shape, format)?;
        let mut memory = Memory::within(parent.share(), 0, flags, Content::Image(image));
        memory.pitches = pitches;
        memory
    } else if let ImageShape::D1Buffer { .. } = shape {
        return Err(refuse("a 1-D image buffer needs a buffer"));
    } else {
        let pitches = own_pitches(&layout, given, host)?;
        let (image, extent) = (gpu.image(shape, format)?, extent_in_bytes(&layout));
        if !host.is_null() {
            // SAFETY: the application lent that much.
            let pixels = unsafe { host.bytes(pitches.end(extent)) };
            let place = image.place([0; 3]);
            device.uploads(gpu)?.write_box(image.pixels(), place, pixels, pitches, extent)?;
        }
        let mut memory = Memory::new(context, flags, Content::Image(image));
        (memory.host, memory.pitches) =
            ((flags & CL_MEM_USE_HOST_PTR != 0).then_some(host), pitches);
        memory
    };
    memory.has_properties = has_properties;
    Ok(Object::new(memory))
}

fn refuse(why: &str) -> Error {
    Error::new(CL_INVALID_IMAGE_DESCRIPTOR, why)
}

fn extent_in_bytes(layout: &ImageLayout) -> [usize; 3] {
    let [width, height, depth] = layout.shape.extent().map(|side| side as usize);
    [width * layout.format.pixel_size(), height, depth]
}

/// Checks and completes the pitches that a description gives for the pixels at `host`.
fn own_pitches(layout: &ImageLayout, given: [usize; 2], host: Host) -> Result<Pitched> {
    let pitches = host_layout(layout.shape, extent_in_bytes(layout), given);
    let pitches = pitches.map_err(|error| refuse(error.why()))?;
    if host.is_null() && given != [0; 2] {
        Err(refuse("a pitch is given with no host pointer"))
    } else if !pitches.row_pitch.is_multiple_of(layout.format.pixel_size()) {
        Err(refuse("the row pitch is not a whole number of pixels"))
    } else if !pitches.slice_pitch.is_multiple_of(pitches.row_pitch) {
        Err(refuse("the slice pitch is not a whole number of rows"))
    } else {
        Ok(pitches)
    }
}

/// Checks that an image can be made from the bytes of `parent`, and gives its pitches.
fn pitches_within(parent: &Memory, layout: &ImageLayout, given: [usize; 2]) -> Result<Pitched> {
    use ChannelOrder::{Depth, R, Rgba, Srgba};
    match (layout.shape, &parent.content) {
        (ImageShape::D1Buffer { .. }, Content::Buffer(buffer)) if layout.size() > buffer.size() => {
            Err(refuse("the image is larger than its buffer"))
        }
        (ImageShape::D1Buffer { .. }, Content::Buffer(_)) => {
            own_pitches(layout, given, Host::default())
        }
        (ImageShape::D2 { .. }, Content::Buffer(_)) => {
            fail(CL_INVALID_OPERATION, "a 2-D image cannot be made from a buffer")
        }
        (ImageShape::D2 { .. }, Content::Image(image)) => {
            let (old, new) = (image.layout().format, layout.format);
            let is_view = old.channel == new.channel
                && matches!((old.order, new.order), (Rgba, Srgba) | (Srgba, Rgba) | (R, Depth));
            let why = "the format is not another view of the image's";
            ensure(is_view, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, why)?;
            let is_alike = image.layout().shape == layout.shape
                && [[0, 0], [parent.pitches.row_pitch, 0]].contains(&given);
            is_alike.then_some(parent.pitches).ok_or_else(|| refuse("the two images differ"))
        }
        _ => Err(refuse("no image of this type is made from such a memory object")),
    }
}

pub(crate) fn clCreateImage(
    context: Shared<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Host,
) -> Result<Shared<Memory>> {
    create(context, false, flags, format, description.get(), host)
}

/// The calls of OpenCL 1.1 have no description, and so blame the size.
fn create_the_old_way(
    context: Shared<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth, image_row_pitch, image_slice_pitch]: [usize; 5],
    host: Host,
) -> Result<Shared<Memory>> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    create(context, false, flags, format, Some(description), host).map_err(|error| {
        let is_size = error.code() == CL_INVALID_IMAGE_DESCRIPTOR;
        if is_size { Error::new(CL_INVALID_IMAGE_SIZE, error.why()) } else { error }
    })
}

pub(crate) fn clCreateImage2D(
    context: Shared<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: Host,
) -> Result<Shared<Memory>> {
    let sizes = [width, height, 1, row_pitch, 0];
    create_the_old_way(context, flags, format, CL_MEM_OBJECT_IMAGE2D, sizes, host)
}

pub(crate) fn clCreateImage3D(
    context: Shared<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: Host,
) -> Result<Shared<Memory>> {
    ensure(depth > 1, CL_INVALID_IMAGE_SIZE, "the depth must be more than 1")?;
    let sizes = [width, height, depth, row_pitch, slice_pitch];
    create_the_old_way(context, flags, format, CL_MEM_OBJECT_IMAGE3D, sizes, host)
}

pub(crate) fn clGetSupportedImageFormats(
    context: &Object<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: cl_uint,
    list: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind);
    ensure(is_image, CL_INVALID_VALUE, "the image type is unknown")?;
    let has_images = context.devices.iter().any(|device| device.info.images);
    let supported = formats().filter(|&(_, format)| has_images && suits(format, kind, flags));
    let named = supported.map(|([image_channel_order, image_channel_data_type], _)| {
        cl_image_format { image_channel_order, image_channel_data_type }
    });
    list.list(room, &count, named.collect())
}

pub(crate) fn clGetImageInfo(memory: &Object<Memory>, name: cl_image_info) -> Result<Answer> {
    use ImageShape::*;
    let &ImageLayout { shape, format, .. } = memory.image()?.layout();
    let size = |size: u32| Answer::from(size as usize);
    Ok(match (name, shape) {
        (CL_IMAGE_FORMAT, _) => {
            Answer::list(formats().find(|f| f.1 == format).map(|(named, _)| named).as_slice())
        }
        (CL_IMAGE_ELEMENT_SIZE, _) => format.pixel_size().into(),
        (CL_IMAGE_ROW_PITCH, _) => memory.pitches.row_pitch.into(),
        (CL_IMAGE_SLICE_PITCH, _) if has_slices(shape) => memory.pitches.slice_pitch.into(),
        (CL_IMAGE_WIDTH, _) => size(shape.extent()[0]),
        (CL_IMAGE_HEIGHT, D2 { height, .. } | D2Array { height, .. } | D3 { height, .. }) => {
            size(height)
        }
        (CL_IMAGE_DEPTH, D3 { depth, .. }) => size(depth),
        (CL_IMAGE_ARRAY_SIZE, D1Array { layers, .. } | D2Array { layers, .. }) => size(layers),
        (CL_IMAGE_SLICE_PITCH | CL_IMAGE_HEIGHT | CL_IMAGE_DEPTH | CL_IMAGE_ARRAY_SIZE, _) => {
            size(0)
        }
        (CL_IMAGE_BUFFER, _) => memory.parent.as_deref().filter(|p| p.buffer().is_ok()).into(),
        (CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES, _) => 0u32.into(),
        _ => return unknown_query(name),
    })
}
