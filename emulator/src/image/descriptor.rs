//! Writes and reads the descriptors of images, formatted buffers and samplers.

use rocclr_elfio::Processor;

use super::format::Format;
use crate::isa::Isa;

/// The shapes of images. The values are those of the descriptor's `TYPE` field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is the OpenCL image type of that name")]
pub enum Geometry {
    D1Buffer = 0,
    D1 = 8,
    D2 = 9,
    D3 = 10,
    D1Array = 12,
    D2Array = 13,
}

/// An image whose rows and slices follow each other in memory. Except over a buffer, it and each
/// of its rows must start at a multiple of 256 bytes, with no more padding than that takes, though
/// the rows of a plain 2-D image may have more.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    /// The address of the first pixel.
    pub address: u64,
    /// Its shape.
    pub geometry: Geometry,
    /// Pixels in a row, rows in a slice, and slices. Each layer of an array is a slice.
    pub extent: [u32; 3],
    /// The bytes from one row to the next.
    pub row_pitch: usize,
    /// An `hsa_ext_image_channel_order_t`.
    pub channel_order: u32,
    /// An `hsa_ext_image_channel_type_t`.
    pub channel_type: u32,
}

/// How an image is sampled.
#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    /// Coordinates run from 0 to 1 instead of counting pixels.
    pub normalized: bool,
    /// An `hsa_ext_sampler_addressing_mode_t`.
    pub addressing: u32,
    /// Neighbouring pixels are blended.
    pub linear: bool,
}

/// A field's lowest bit and its width.
#[derive(Clone, Copy)]
struct Field(usize, u32);

impl Field {
    fn get(self, words: &[u32]) -> u64 {
        let high = words.get(self.0 / 32 + 1).copied().unwrap_or(0);
        (u64::from(words[self.0 / 32]) | u64::from(high) << 32) >> (self.0 % 32)
            & ((1 << self.1) - 1)
    }

    /// `None` if the value does not fit.
    fn set(self, words: &mut [u32; 12], value: impl Into<u64>) -> Option<()> {
        let shifted = Some(value.into()).filter(|value| value >> self.1 == 0)? << (self.0 % 32);
        words[self.0 / 32] |= shifted as u32;
        words[self.0 / 32 + 1] |= (shifted >> 32) as u32;
        Some(())
    }
}

const ALIGNMENT: usize = 256;
const ADDRESS: Field = Field(0, 40);
const HEIGHT: Field = Field(78, 14);
const SELECTS: Field = Field(96, 12);
const LEVELS_AND_TILING: Field = Field(108, 13);
const TYPE: Field = Field(124, 4);
const DEPTH: Field = Field(128, 13);

const BUFFER_ADDRESS: Field = Field(0, 48);
const BUFFER_STRIDE: Field = Field(48, 14);
const BUFFER_RECORDS: Field = Field(64, 32);
const BUFFER_FORMAT: Field = Field(108, 7);

const ADDRESSING: [Field; 3] = [Field(0, 3), Field(3, 3), Field(6, 3)];
const UNNORMALIZED: Field = Field(15, 1);
const MAGNIFY_LINEAR: Field = Field(84, 1);
const MINIFY_LINEAR: Field = Field(86, 1);

/// The fields that moved between generations.
struct Layout {
    format: Field,
    width: Field,
    /// From gfx10 on, it takes the place of the depth in plain 2-D images, and others have none.
    pitch: Option<Field>,
}

impl Layout {
    fn of(generation: u8, geometry: Geometry) -> Self {
        let pitch = (geometry == Geometry::D2).then_some(Field(128, 14));
        match generation {
            9 => Self { format: Field(52, 10), width: Field(64, 14), pitch: Some(Field(141, 16)) },
            12 => Self { format: Field(49, 8), width: Field(62, 16), pitch },
            _ => Self { format: Field(52, 8), width: Field(62, 14), pitch },
        }
    }
}

impl Image {
    /// The 12 dwords that a kernel's image argument points to: the hardware's descriptor, then
    /// what AMD's device library adds. `None` if the processor cannot have this image.
    pub fn descriptor(&self, processor: &Processor) -> Option<[u32; 12]> {
        let generation = Isa::of(processor).filter(|_| processor.images)?.generation();
        let format = Format::of_hsa(self.channel_order, self.channel_type)?;
        let (code, [width, height, depth]) = (format.code(generation)?, self.extent);
        let mut words = [0; 12];
        words[8..11].copy_from_slice(&[self.channel_type, self.channel_order, width]);
        SELECTS.set(&mut words, format.select_bits())?;
        if self.geometry == Geometry::D1Buffer {
            BUFFER_ADDRESS.set(&mut words, self.address)?;
            BUFFER_STRIDE.set(&mut words, format.pixel_bytes() as u64)?;
            BUFFER_RECORDS.set(&mut words, width)?;
            let code = if generation == 9 {
                Some(code >> 6).filter(|&it| it < 8)? | (code & 63) << 3
            } else {
                code
            };
            BUFFER_FORMAT.set(&mut words, code)?;
            return (code < 64 || generation < 11).then_some(words);
        }
        let layout = Layout::of(generation, self.geometry);
        ADDRESS.set(&mut words, self.address / ALIGNMENT as u64)?;
        TYPE.set(&mut words, self.geometry as u8)?;
        layout.format.set(&mut words, code)?;
        layout.width.set(&mut words, width.checked_sub(1)?)?;
        HEIGHT.set(&mut words, height.checked_sub(1)?)?;
        DEPTH.set(&mut words, depth.checked_sub(1)?)?;
        if let Some(pitch) = layout.pitch {
            pitch
                .set(&mut words, (self.row_pitch / format.pixel_bytes()).checked_sub(1)? as u64)?;
        }
        let view = View::of(generation, &words)?;
        let kept = (view.address, view.extent, view.row_pitch);
        (kept == (self.address, self.extent, self.row_pitch)).then_some(words)
    }
}

impl Sampler {
    /// The 4 dwords that a kernel's sampler argument points to, the same for all processors.
    /// `None` for an unknown addressing mode.
    pub fn descriptor(&self) -> Option<[u32; 4]> {
        let wrap = *[Wrap::Edge, Wrap::Edge, Wrap::Border, Wrap::Repeat, Wrap::Mirror]
            .get(self.addressing as usize)?;
        let mut words = [0; 12];
        ADDRESSING.iter().try_for_each(|field| field.set(&mut words, wrap as u8))?;
        UNNORMALIZED.set(&mut words, !self.normalized)?;
        MAGNIFY_LINEAR.set(&mut words, self.linear)?;
        MINIFY_LINEAR.set(&mut words, self.linear)?;
        words.first_chunk().copied()
    }
}

/// An image as an instruction finds it.
pub(crate) struct View {
    pub(crate) address: u64,
    pub(crate) format: Format,
    pub(crate) geometry: Geometry,
    pub(crate) extent: [u32; 3],
    pub(super) row_pitch: usize,
}

impl View {
    /// `None` unless it is untiled, with one level, in a format that is modelled.
    pub(crate) fn of(generation: u8, words: &[u32]) -> Option<Self> {
        use Geometry::*;
        let geometry =
            [D2, D1, D3, D1Array, D2Array].into_iter().find(|&it| it as u64 == TYPE.get(words))?;
        let layout = Layout::of(generation, geometry);
        let format = Format::of_code(
            generation,
            layout.format.get(words) as u32,
            SELECTS.get(words) as u32,
        )?;
        let size =
            |field: Field, exists: bool| if exists { field.get(words) as u32 + 1 } else { 1 };
        let width = size(layout.width, true);
        let height = size(HEIGHT, !matches!(geometry, D1 | D1Array));
        let depth = size(DEPTH, !matches!(geometry, D1 | D2));
        let pitch = layout.pitch.map_or(0, |field| size(field, true)).max(width);
        let row_pitch = (pitch as usize * format.pixel_bytes()).next_multiple_of(ALIGNMENT);
        let address = ADDRESS.get(words) * ALIGNMENT as u64;
        let view = Self { address, format, geometry, extent: [width, height, depth], row_pitch };
        (LEVELS_AND_TILING.get(words) == 0).then_some(view)
    }
}

/// The format in a buffer's descriptor.
pub(crate) fn buffer_format(generation: u8, words: &[u32; 4]) -> Option<Format> {
    let code = BUFFER_FORMAT.get(words) as u32;
    let code = if generation == 9 { code >> 3 | (code & 7) << 6 } else { code };
    Format::of_code(generation, code, SELECTS.get(words) as u32)
}

/// What lies outside an image. The values are those of the sampler's `CLAMP` fields.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wrap {
    Repeat = 0,
    Mirror = 1,
    Edge = 2,
    Border = 6,
}

/// A sampler as an instruction finds it.
pub(crate) struct Filter {
    pub(super) wraps: [Wrap; 3],
    pub(crate) normalized: bool,
    pub(super) linear: bool,
}

impl Filter {
    pub(crate) fn of(words: &[u32; 4]) -> Option<Self> {
        let all = [Wrap::Edge, Wrap::Border, Wrap::Repeat, Wrap::Mirror];
        let [x, y, z] =
            ADDRESSING.map(|field| all.into_iter().find(|&it| it as u64 == field.get(words)));
        let (normalized, linear) = (UNNORMALIZED.get(words) == 0, MAGNIFY_LINEAR.get(words) != 0);
        Some(Self { wraps: [x?, y?, z?], normalized, linear })
    }
}
