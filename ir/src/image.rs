//! Images and samplers. Each is the address of its descriptor, in constant memory.

use serde::Serialize;

use crate::{Function, Sign, Space, Type, Value};

/// The shape of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(into = "&'static str")]
pub enum Geometry {
    /// A row.
    D1,
    /// A plane.
    D2,
    /// A volume.
    D3,
    /// Layers of rows.
    D1Array,
    /// Layers of planes.
    D2Array,
    /// A row held in a buffer.
    D1Buffer,
    /// A plane of depths.
    D2Depth,
    /// Layers of planes of depths.
    D2ArrayDepth,
}

/// What can be asked of an image.
#[derive(Clone, Copy, Debug)]
pub enum ImageQuery {
    /// Its first size.
    Width,
    /// Its second size.
    Height,
    /// Its third size.
    Depth,
    /// Its number of layers.
    Layers,
    /// Its channel order, in HSA's numbering.
    ChannelOrder,
    /// Its channel type, in HSA's numbering.
    ChannelType,
}

impl Geometry {
    /// The OpenCL C type, the device library's suffix and the number of coordinates.
    fn facts(self) -> (&'static str, &'static str, u8) {
        match self {
            Self::D1 => ("image1d_t", "1D", 1),
            Self::D2 => ("image2d_t", "2D", 2),
            Self::D3 => ("image3d_t", "3D", 4),
            Self::D1Array => ("image1d_array_t", "1Da", 2),
            Self::D2Array => ("image2d_array_t", "2Da", 4),
            Self::D1Buffer => ("image1d_buffer_t", "1Db", 1),
            Self::D2Depth => ("image2d_depth_t", "2Dd", 2),
            Self::D2ArrayDepth => ("image2d_array_depth_t", "2Dad", 4),
        }
    }

    /// The OpenCL C type.
    pub fn type_name(self) -> &'static str {
        self.facts().0
    }

    fn is_depth(self) -> bool {
        matches!(self, Self::D2Depth | Self::D2ArrayDepth)
    }
}

impl From<Geometry> for &'static str {
    fn from(geometry: Geometry) -> Self {
        geometry.type_name()
    }
}

impl Function<'_> {
    /// The descriptor of a constant sampler, from OpenCL's `CLK_` flags.
    pub fn sampler(&self, flags: &Value) -> Value {
        self.call("__translate_sampler_initializer", Type::Pointer(Space::Constant), &[flags])
    }

    /// Reads a texel whose channels have type `channel`: four of them, or one depth.
    pub fn read_image(
        &self,
        (image, geometry): (&Value, Geometry),
        sampler: Option<&Value>,
        coordinates: &[Value],
        channel: Type,
    ) -> Value {
        let (texel, half) = texel_type(geometry, channel);
        let (_, suffix, count) = geometry.facts();
        let read = match sampler {
            Some(sampler) => {
                let to_float = |at: &Value| self.cast("sitofp", at, Type::F32);
                let at: Vec<Value> = coordinates.iter().map(to_float).collect();
                let at = self.vector(Type::F32.times(count), &at);
                self.call(
                    &format!("__ockl_image_sample{half}_{suffix}"),
                    texel,
                    &[image, sampler, &at],
                )
            }
            None => {
                let at = self.vector(Type::I32.times(count), coordinates);
                self.call(&format!("__ockl_image_load{half}_{suffix}"), texel, &[image, &at])
            }
        };
        match channel.is_float() {
            true => self.resize(&read, channel.times(texel.lanes()), Sign::Signed),
            false => self.reinterpret(&read, texel.as_int()),
        }
    }

    /// Writes a texel.
    pub fn write_image(
        &self,
        (image, geometry): (&Value, Geometry),
        coordinates: &[Value],
        texel: &Value,
    ) {
        let (ty, half) = texel_type(geometry, texel.ty.element());
        let (_, suffix, count) = geometry.facts();
        let at = self.vector(Type::I32.times(count), coordinates);
        let texel = match texel.ty.is_float() {
            true => self.resize(texel, ty, Sign::Signed),
            false => self.reinterpret(texel, ty),
        };
        self.call(&format!("__ockl_image_store{half}_{suffix}"), Type::Void, &[image, &at, &texel]);
    }

    /// Answers a question about an image, as an `i32`.
    pub fn query_image(&self, (image, geometry): (&Value, Geometry), query: ImageQuery) -> Value {
        let names =
            ["width", "height", "depth", "array_size", "channel_order", "channel_data_type"];
        let name = format!("__ockl_image_{}_{}", names[query as usize], geometry.facts().1);
        self.call(&name, Type::I32, &[image])
    }
}

/// The library's type for a texel, and the letter that names its half-precision functions.
fn texel_type(geometry: Geometry, channel: Type) -> (Type, &'static str) {
    match channel {
        _ if geometry.is_depth() => (Type::F32, ""),
        Type::F16 => (Type::F16.times(4), "h"),
        _ => (Type::F32.times(4), ""),
    }
}
