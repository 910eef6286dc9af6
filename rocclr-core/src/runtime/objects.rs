//! Images, samplers and pipes.

use std::sync::Arc;

use bytemuck::Pod;

use super::timeline::Retiring;
use super::transfer::same_length;
use super::{Buffer, Gpu, Pitched, RunError, Stream};
use crate::device::Descriptor;
use crate::image::{ImageError, ImageFormat, ImageLayout, ImageShape, SamplerState};
use crate::launch::{Argument, AsArgument, Object, ObjectKind};

/// Pixels that kernels reach through `read_image` and `write_image`.
#[derive(Clone)]
pub struct Image {
    pixels: Buffer,
    layout: ImageLayout,
    /// It holds the pixels too, since a device may need them to outlive it.
    descriptor: Arc<Retiring<(Descriptor, Buffer)>>,
}

/// A way of sampling images.
#[derive(Clone)]
pub struct Sampler(Arc<Retiring<Descriptor>>);

/// A queue of packets between kernels.
#[derive(Clone, Debug)]
pub struct Pipe(Buffer);

impl Gpu {
    /// Makes an image of zeroed pixels.
    pub fn image(&self, shape: ImageShape, format: ImageFormat) -> Result<Image, RunError> {
        self.require_images()?;
        let layout = ImageLayout::new(shape, format)?;
        let pixels = self.alloc(layout.size())?;
        pixels.set_label("an image");
        self.image_over(&pixels, shape, format)
    }

    /// Makes an image of the bytes in a buffer, which are laid out as [`ImageLayout::new`] says.
    pub fn image_over(
        &self,
        buffer: &Buffer,
        shape: ImageShape,
        format: ImageFormat,
    ) -> Result<Image, RunError> {
        self.require_images()?;
        buffer.check_owner(self)?;
        let layout = ImageLayout::new(shape, format)?;
        let alignment = match shape {
            ImageShape::D1Buffer { .. } => format.pixel_size(),
            _ => ImageLayout::ALIGNMENT,
        };
        if !buffer.address().is_multiple_of(alignment as u64) {
            return Err(ImageError::Misaligned(alignment).into());
        }
        let pixels = buffer.slice(0..layout.size())?;
        let descriptor = self.device().create_image(pixels.address(), &layout)?;
        let descriptor = Arc::new(Retiring::new(self, (descriptor, pixels.clone())));
        Ok(Image { pixels, layout, descriptor })
    }

    /// Makes a sampler.
    pub fn sampler(&self, state: SamplerState) -> Result<Sampler, RunError> {
        self.require_images()?;
        Ok(Sampler(Arc::new(Retiring::new(self, self.device().create_sampler(&state)?))))
    }

    /// Makes an empty pipe with room for `packets` packets of `packet_size` bytes.
    pub fn pipe(&self, packet_size: usize, packets: usize) -> Result<Pipe, RunError> {
        /// The read index, the write index and the capacity, padded.
        const HEADER_BYTES: usize = 128;
        if packet_size == 0 || packets == 0 {
            let why = format!("a pipe cannot have {packets} packets of {packet_size} bytes");
            return Err(RunError::Bounds(why));
        }
        let size = packet_size.saturating_mul(packets).saturating_add(HEADER_BYTES);
        let memory = self.alloc::<u8>(size)?;
        memory.set_label("a pipe");
        self.poke(memory.address(), &[0, 0, packets as u64])?;
        Ok(Pipe(memory))
    }

    /// Writes to memory that the runtime has just allocated or loaded.
    pub(super) fn poke(&self, address: u64, words: &[u64]) -> Result<(), RunError> {
        // SAFETY: every caller knows that the words fit at `address`.
        Ok(unsafe {
            self.device().copy(address, super::shared::address_of(words), size_of_val(words))
        }?)
    }

    fn require_images(&self) -> Result<(), ImageError> {
        let info = self.info();
        if info.images { Ok(()) } else { Err(ImageError::Unsupported(info.to_string())) }
    }
}

impl Image {
    /// Its shape, format and pitch.
    pub fn layout(&self) -> &ImageLayout {
        &self.layout
    }

    /// The memory that holds its pixels.
    pub fn pixels(&self) -> &Buffer {
        &self.pixels
    }

    /// Where a box that starts at a pixel, row and slice lies in [`pixels`](Self::pixels).
    pub fn place(&self, [x, y, z]: [u32; 3]) -> Pitched {
        let (row_pitch, slice_pitch) = (self.layout.row_pitch, self.layout.slice_pitch());
        let offset = (x as usize * self.layout.format.pixel_size())
            .saturating_add(row_pitch.saturating_mul(y as usize))
            .saturating_add(slice_pitch.saturating_mul(z as usize));
        Pitched { offset, row_pitch, slice_pitch }
    }

    /// The whole image as a box of bytes, which `len` values of `T` must fill.
    fn extent_for<T>(&self, len: usize) -> Result<[usize; 3], RunError> {
        let [width, height, depth] = self.layout.shape.extent().map(|side| side as usize);
        let extent = [width * self.layout.format.pixel_size(), height, depth];
        same_length(len * size_of::<T>(), extent.iter().product())?;
        Ok(extent)
    }
}

impl Stream {
    /// Copies all of an image's pixels into `values`, with no gaps between rows.
    pub fn read_image<T: Pod>(&self, image: &Image, values: &mut [T]) -> Result<(), RunError> {
        let extent = image.extent_for::<T>(values.len())?;
        let host = bytemuck::cast_slice_mut(values);
        self.read_box(&image.pixels, image.place([0; 3]), host, Pitched::dense(extent), extent)
    }

    /// Replaces all of an image's pixels with `values`, which have no gaps between rows.
    pub fn write_image<T: Pod>(&self, image: &Image, values: &[T]) -> Result<(), RunError> {
        let extent = image.extent_for::<T>(values.len())?;
        let host = bytemuck::cast_slice(values);
        self.write_box(&image.pixels, image.place([0; 3]), host, Pitched::dense(extent), extent)
    }
}

impl AsArgument for Image {
    fn as_argument(&self) -> Argument<'_> {
        self.pixels.object(ObjectKind::Image, self.descriptor.0.address)
    }
}

impl AsArgument for Sampler {
    fn as_argument(&self) -> Argument<'_> {
        let (address, owner) = (self.0.address, self.0.gpu.id());
        Argument::Object(Object::owned(ObjectKind::Sampler, address, owner))
    }
}

impl AsArgument for Pipe {
    fn as_argument(&self) -> Argument<'_> {
        self.0.object(ObjectKind::Pipe, self.0.address())
    }
}
