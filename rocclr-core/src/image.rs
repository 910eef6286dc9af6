//! Image formats, shapes and sampler states, apart from any device.

/// The shapes that an image can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the OpenCL image type of that name")]
pub enum ImageShape {
    D1 { width: u32 },
    D1Buffer { width: u32 },
    D1Array { width: u32, layers: u32 },
    D2 { width: u32, height: u32 },
    D2Array { width: u32, height: u32, layers: u32 },
    D3 { width: u32, height: u32, depth: u32 },
}

impl ImageShape {
    /// The most pixels in a row or column.
    pub const MAX_SIDE: u32 = 16384;
    /// The most layers in an array, and the most pixels along any side of a 3-D image.
    pub const MAX_DEPTH: u32 = 2048;
    /// The most pixels in an image over a buffer.
    pub const MAX_BUFFER_PIXELS: u32 = 1 << 27;

    /// Pixels in a row, rows in a slice, and slices. Each layer of an array is a slice.
    pub fn extent(self) -> [u32; 3] {
        match self {
            Self::D1 { width } | Self::D1Buffer { width } => [width, 1, 1],
            Self::D1Array { width, layers } => [width, 1, layers],
            Self::D2 { width, height } => [width, height, 1],
            Self::D2Array { width, height, layers: depth } | Self::D3 { width, height, depth } => {
                [width, height, depth]
            }
        }
    }

    fn limits(self) -> [u32; 3] {
        match self {
            Self::D1Buffer { .. } => [Self::MAX_BUFFER_PIXELS, 1, 1],
            Self::D3 { .. } => [Self::MAX_DEPTH; 3],
            _ => [Self::MAX_SIDE, Self::MAX_SIDE, Self::MAX_DEPTH],
        }
    }
}

/// Which channels a pixel has, in memory order. The values are HSA's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the OpenCL channel order of that name")]
pub enum ChannelOrder {
    A = 0,
    R = 1,
    Rg = 3,
    Ra = 5,
    Rgba = 8,
    Bgra = 9,
    Argb = 10,
    Srgba = 14,
    Intensity = 16,
    Luminance = 17,
    Depth = 18,
}

/// How each channel is stored. The values are HSA's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the OpenCL channel type of that name")]
pub enum ChannelType {
    Snorm8 = 0,
    Snorm16 = 1,
    Unorm8 = 2,
    Unorm16 = 3,
    Int8 = 8,
    Int16 = 9,
    Int32 = 10,
    Uint8 = 11,
    Uint16 = 12,
    Uint32 = 13,
    Half = 14,
    Float = 15,
}

/// What a pixel holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    /// Its channels.
    pub order: ChannelOrder,
    /// Their type.
    pub channel: ChannelType,
}

impl ImageFormat {
    /// The size of a pixel in bytes.
    pub fn pixel_size(self) -> usize {
        use {ChannelOrder::*, ChannelType::*};
        let channels = match self.order {
            A | R | Intensity | Luminance | Depth => 1,
            Rg | Ra => 2,
            Rgba | Bgra | Argb | Srgba => 4,
        };
        channels
            * match self.channel {
                Snorm8 | Unorm8 | Int8 | Uint8 => 1,
                Snorm16 | Unorm16 | Int16 | Uint16 | Half => 2,
                Int32 | Uint32 | Float => 4,
            }
    }

    /// Whether OpenCL allows this order with this type.
    pub fn is_valid(self) -> bool {
        use {ChannelOrder::*, ChannelType::*};
        match self.order {
            A | R | Rg | Ra | Rgba => true,
            Bgra | Argb => matches!(self.channel, Snorm8 | Unorm8 | Int8 | Uint8),
            Srgba => self.channel == Unorm8,
            Intensity | Luminance => {
                matches!(self.channel, Snorm8 | Snorm16 | Unorm8 | Unorm16 | Half | Float)
            }
            Depth => matches!(self.channel, Unorm16 | Float),
        }
    }
}

/// Where an image's pixels lie in memory: row after row, and slice after slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageLayout {
    /// Its dimensions.
    pub shape: ImageShape,
    /// Its pixels' format.
    pub format: ImageFormat,
    /// The bytes from one row to the next.
    pub row_pitch: usize,
}

impl ImageLayout {
    /// What the texture units need of an untiled image's address and row pitch, in bytes.
    pub const ALIGNMENT: usize = 256;

    /// The tightest layout that a GPU can use.
    pub fn new(shape: ImageShape, format: ImageFormat) -> Result<Self, ImageError> {
        if !format.is_valid() {
            return Err(ImageError::Format(format));
        }
        let (extent, limits) = (shape.extent(), shape.limits());
        if (0..3).any(|axis| !(1..=limits[axis]).contains(&extent[axis])) {
            return Err(ImageError::Size { extent, limits });
        }
        let alignment = if let ImageShape::D1Buffer { .. } = shape { 1 } else { Self::ALIGNMENT };
        let row_pitch = (extent[0] as usize * format.pixel_size()).next_multiple_of(alignment);
        Ok(Self { shape, format, row_pitch })
    }

    /// The bytes from one slice to the next.
    pub fn slice_pitch(&self) -> usize {
        self.row_pitch * self.shape.extent()[1] as usize
    }

    /// The bytes that the whole image takes.
    pub fn size(&self) -> usize {
        self.slice_pitch() * self.shape.extent()[2] as usize
    }
}

/// An image that no device can have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum ImageError {
    #[error("an image cannot have {:?} channels of type {:?}", .0.order, .0.channel)]
    Format(ImageFormat),
    #[error("an image's size is {extent:?}, but each side must be from 1 to {limits:?}")]
    Size { extent: [u32; 3], limits: [u32; 3] },
    #[error("an image must start at a multiple of {0} bytes in its buffer")]
    Misaligned(usize),
    #[error("{0} has no image instructions")]
    Unsupported(String),
}

/// How a kernel samples an image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SamplerState {
    /// Coordinates run from 0 to 1 instead of counting pixels.
    pub normalized: bool,
    /// What coordinates outside the image give.
    pub addressing: Addressing,
    /// Neighbouring pixels are blended, instead of the nearest being taken.
    pub linear: bool,
}

/// What coordinates outside an image give. The values are HSA's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Addressing {
    /// Anything: the kernel promises to stay inside.
    None = 0,
    /// The nearest pixel of the edge.
    #[default]
    ClampToEdge = 1,
    /// The border colour.
    ClampToBorder = 2,
    /// The image again.
    Repeat = 3,
    /// The image again, mirrored each time.
    MirroredRepeat = 4,
}
