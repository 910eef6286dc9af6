//! Pixel formats: their codes in descriptors, and conversion between memory and registers.

use half::f16;

/// Red, green, blue and alpha as registers hold them: singles, or integers for integer formats.
pub(crate) type Pixel = [u32; 4];

/// The values are those of gfx9's `NUM_FORMAT`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    Unorm = 0,
    Snorm = 1,
    Unsigned = 4,
    Signed = 5,
    Float = 7,
    Srgb = 9,
}

const SELECT_ONE: u8 = 1;
const SELECT_FIRST_CHANNEL: u8 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Format {
    channels: u8,
    channel_bytes: u8,
    number: Number,
    /// Where each of red, green, blue and alpha comes from.
    selects: [u8; 4],
}

/// Channels, bytes in each, `DATA_FORMAT` on gfx9, and the first `FORMAT` on gfx10 and after it.
const LAYOUTS: [(u8, u8, u32, [u32; 2]); 9] = [
    (1, 1, 1, [1, 1]),
    (1, 2, 2, [7, 7]),
    (2, 1, 3, [14, 14]),
    (1, 4, 4, [20, 20]),
    (2, 2, 5, [23, 23]),
    (4, 1, 10, [56, 42]),
    (2, 4, 11, [62, 48]),
    (4, 2, 12, [65, 51]),
    (4, 4, 14, [75, 61]),
];

impl Format {
    /// From `hsa_ext_image_channel_order_t` and `hsa_ext_image_channel_type_t`.
    pub(super) fn of_hsa(order: u32, channel_type: u32) -> Option<Self> {
        let swizzle = match order {
            0 => "000x",
            1 | 18 => "x001",
            3 => "xy01",
            5 => "x00y",
            8 | 14 => "xyzw",
            9 | 15 => "zyxw",
            10 => "yzwx",
            11 => "wzyx",
            16 => "xxxx",
            17 => "xxx1",
            _ => return None,
        };
        let (number, channel_bytes) = match channel_type {
            2 if matches!(order, 14 | 15) => (Number::Srgb, 1),
            0 | 1 => (Number::Snorm, 1 << channel_type),
            2 | 3 => (Number::Unorm, 1 << (channel_type - 2)),
            8..=10 => (Number::Signed, 1 << (channel_type - 8)),
            11..=13 => (Number::Unsigned, 1 << (channel_type - 11)),
            14 | 15 => (Number::Float, 2 << (channel_type - 14)),
            _ => return None,
        };
        let select = |index: usize| "01  xyzw".find(&swizzle[index..=index]).unwrap_or(0) as u8;
        let selects = [0, 1, 2, 3].map(select);
        let channels = selects.into_iter().max()? + 1 - SELECT_FIRST_CHANNEL;
        Some(Self { channels, channel_bytes, number, selects })
    }

    /// From [`code`](Self::code) and [`select_bits`](Self::select_bits).
    pub(super) fn of_code(generation: u8, code: u32, select_bits: u32) -> Option<Self> {
        use Number::*;
        let selects = [0, 3, 6, 9].map(|start| (select_bits >> start & 7) as u8);
        let could_match = |it: &&(u8, u8, u32, [u32; 2])| match generation {
            9 => it.2 == code & 63,
            _ => it.3[usize::from(generation > 10)] <= code,
        };
        LAYOUTS.iter().rev().filter(could_match).find_map(|&(channels, channel_bytes, ..)| {
            let formats = [Float, Unorm, Snorm, Unsigned, Signed, Srgb].map(|number| Self {
                channels,
                channel_bytes,
                number,
                selects,
            });
            formats.into_iter().find(|format| format.code(generation) == Some(code))
        })
    }

    /// On gfx9, `DATA_FORMAT` with `NUM_FORMAT` six bits above it.
    #[inline(always)]
    pub(super) fn code(&self, generation: u8) -> Option<u32> {
        let shape = (self.channels, self.channel_bytes);
        let &(.., data_format, firsts) = LAYOUTS.iter().find(|it| (it.0, it.1) == shape)?;
        let newer = usize::from(generation > 10);
        let unified = match (self.number, self.channel_bytes) {
            (Number::Srgb, 1) if self.channels == 4 => [130, 66][newer],
            (Number::Srgb, _) | (Number::Float, 1) | (Number::Unorm | Number::Snorm, 4) => {
                return None;
            }
            // 32-bit channels lack the first four number formats.
            (number, bytes) => {
                firsts[newer] + (number as u32).min(6) - if bytes == 4 { 4 } else { 0 }
            }
        };
        Some(if generation == 9 { data_format | (self.number as u32) << 6 } else { unified })
    }

    pub(super) fn select_bits(&self) -> u32 {
        self.selects.iter().rev().fold(0, |bits, &select| bits << 3 | u32::from(select))
    }

    pub(crate) fn pixel_bytes(&self) -> usize {
        usize::from(self.channels * self.channel_bytes)
    }

    pub(crate) fn is_integer(&self) -> bool {
        matches!(self.number, Number::Signed | Number::Unsigned)
    }

    /// A value of a pixel as 16 bits, for the instructions that pack them.
    pub(crate) fn narrow(&self, value: u32) -> u32 {
        if self.is_integer() {
            value & 0xffff
        } else {
            f16::from_f32(f32::from_bits(value)).to_bits().into()
        }
    }

    pub(crate) fn widen(&self, value: u16) -> u32 {
        match self.number {
            Number::Unsigned => value.into(),
            Number::Signed => value as i16 as u32,
            _ => f16::from_bits(value).to_f32().to_bits(),
        }
    }

    /// `bytes` starts with the pixel as memory holds it. All zeros give the border colour.
    #[inline]
    pub(crate) fn unpack(&self, bytes: [u8; 16]) -> Pixel {
        let mut choices = [0; 8];
        choices[SELECT_ONE as usize] = if self.is_integer() { 1 } else { 1_f32.to_bits() };
        let channels: [u32; 4] = match self.channel_bytes {
            4 => bytemuck::must_cast(bytes),
            2 => [0, 1, 2, 3]
                .map(|at| self.decode(bytemuck::must_cast::<_, [u16; 8]>(bytes)[at].into(), at)),
            _ => [0, 1, 2, 3].map(|at| self.decode(bytes[at].into(), at)),
        };
        choices[SELECT_FIRST_CHANNEL as usize..].copy_from_slice(&channels);
        self.selects.map(|select| choices[select as usize % 8])
    }

    /// For channels of 8 or 16 bits.
    #[inline(always)]
    fn decode(&self, raw: u32, channel: usize) -> u32 {
        let spare = 32 - 8 * u32::from(self.channel_bytes);
        let (signed, most) = ((raw << spare) as i32 >> spare, u32::MAX >> spare);
        let value = match self.number {
            Number::Unsigned => return raw,
            Number::Signed => return signed as u32,
            Number::Float => f16::from_bits(raw as u16).to_f32(),
            Number::Snorm => (signed as f32 / (most / 2) as f32).max(-1.0),
            Number::Srgb if channel < 3 => match raw as f32 / 255.0 {
                dark @ ..=0.04045 => dark / 12.92,
                light => ((light + 0.055) / 1.055).powf(2.4),
            },
            Number::Unorm | Number::Srgb => raw as f32 / most as f32,
        };
        value.to_bits()
    }

    /// The result starts with the pixel as memory holds it.
    #[inline]
    pub(crate) fn pack(&self, pixel: Pixel) -> [u8; 16] {
        let mut choices = [0; 8];
        for (select, value) in self.selects.into_iter().zip(pixel).rev() {
            choices[select as usize % 8] = value;
        }
        let [_, _, _, _, channels @ ..] = choices;
        if self.channel_bytes == 4 {
            return bytemuck::must_cast(channels);
        }
        let bits = 8 * usize::from(self.channel_bytes);
        let fields = (0..4).map(|at| u128::from(self.encode(channels[at], at)) << (at * bits));
        fields.sum::<u128>().to_le_bytes()
    }

    /// For channels of 8 or 16 bits.
    #[inline(always)]
    fn encode(&self, value: u32, channel: usize) -> u32 {
        let most = u32::MAX >> (32 - 8 * u32::from(self.channel_bytes));
        let (float, most_signed) = (f32::from_bits(value), (most / 2) as i32);
        let normalize = |x: f32| (x.clamp(0.0, 1.0) * most as f32).round_ties_even() as u32;
        most & match self.number {
            Number::Unsigned => value.min(most),
            Number::Signed => (value as i32).clamp(!most_signed, most_signed) as u32,
            Number::Float => f16::from_f32(float).to_bits().into(),
            Number::Snorm => {
                (float.clamp(-1.0, 1.0) * most_signed as f32).round_ties_even() as i32 as u32
            }
            Number::Srgb if channel < 3 => normalize(match float {
                ..=0.003_130_8 => float * 12.92,
                _ => 1.055 * float.powf(1.0 / 2.4) - 0.055,
            }),
            Number::Unorm | Number::Srgb => normalize(float),
        }
    }
}
