//! Turns a colour into a pixel, as a kernel's `write_image` would.

use crate::image::{ChannelOrder, ChannelType, ImageFormat};

impl ImageFormat {
    /// The bytes of a pixel. `color` holds the bits of red, green, blue and alpha: of `i32` for
    /// signed integer channels, of `u32` for unsigned ones, and of `f32` for all others.
    pub fn encode(self, color: [u32; 4]) -> Vec<u8> {
        use ChannelOrder::*;
        let stored: &[usize] = match self.order {
            R | Intensity | Luminance | Depth => &[0],
            A => &[3],
            Rg => &[0, 1],
            Ra => &[0, 3],
            Rgba | Srgba => &[0, 1, 2, 3],
            Bgra => &[2, 1, 0, 3],
            Argb => &[3, 0, 1, 2],
        };
        let size = self.pixel_size() / stored.len();
        let channel = |&index: &usize| {
            let is_gamma = self.order == Srgba && index < 3;
            let bits = if is_gamma { to_srgb(color[index]) } else { color[index] };
            narrow(self.channel, bits).to_le_bytes().into_iter().take(size)
        };
        stored.iter().flat_map(channel).collect()
    }
}

fn to_srgb(bits: u32) -> u32 {
    let linear = f32::from_bits(bits);
    let curved = 1.055 * linear.powf(1.0 / 2.4) - 0.055;
    if linear < 0.003_130_8 { 12.92 * linear } else { curved }.to_bits()
}

/// The channel's value is in the low bits.
fn narrow(channel: ChannelType, bits: u32) -> u32 {
    let float = f32::from_bits(bits);
    let scale =
        |least, steps: f32| (float.clamp(least, 1.0) * steps).round_ties_even() as i32 as u32;
    match channel {
        ChannelType::Snorm8 => scale(-1.0, 127.0),
        ChannelType::Snorm16 => scale(-1.0, 32767.0),
        ChannelType::Unorm8 => scale(0.0, 255.0),
        ChannelType::Unorm16 => scale(0.0, 65535.0),
        ChannelType::Int8 => (bits as i32).clamp(i8::MIN.into(), i8::MAX.into()) as u32,
        ChannelType::Int16 => (bits as i32).clamp(i16::MIN.into(), i16::MAX.into()) as u32,
        ChannelType::Uint8 => bits.min(u8::MAX.into()),
        ChannelType::Uint16 => bits.min(u16::MAX.into()),
        ChannelType::Half => half::f16::from_f32(float).to_bits().into(),
        ChannelType::Int32 | ChannelType::Uint32 | ChannelType::Float => bits,
    }
}

#[cfg(test)]
mod tests {
    use super::{ChannelOrder::*, ChannelType::*, *};

    #[test]
    fn channels_are_ordered_scaled_and_saturated() {
        let pixel = |order, channel, color| ImageFormat { order, channel }.encode(color);
        let floats = [0.5, 2.0, -1.0, 0.25].map(f32::to_bits);
        assert_eq!(pixel(Bgra, Unorm8, floats), [0, 255, 128, 64]);
        assert_eq!(pixel(Argb, Snorm8, floats), [32, 64, 127, 0x81]);
        assert_eq!(pixel(Srgba, Unorm8, floats), [188, 255, 0, 64]);
        assert_eq!(pixel(Ra, Half, floats), [0, 0x38, 0, 0x34]);
        assert_eq!(pixel(Rg, Int8, [-300i32 as u32, 5, 0, 0]), [0x80, 5]);
        assert_eq!(pixel(A, Uint16, [0, 0, 0, 70_000]), [255, 255]);
    }
}
