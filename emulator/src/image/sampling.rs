//! Finds and blends an image's pixels.

use super::descriptor::{Filter, Geometry, View, Wrap};
use super::format::Pixel;

/// Hardware rounds a coordinate to this fraction of a pixel, which AMD's device library relies on.
const STEPS_IN_PIXEL: i64 = 256;

impl Wrap {
    /// The border lies at every index that is out of range.
    #[inline(always)]
    fn index(self, at: i64, size: u32) -> u32 {
        let size = i64::from(size);
        match self {
            _ if (0..size).contains(&at) => at as u32,
            Self::Edge => at.clamp(0, size - 1) as u32,
            Self::Border => u32::MAX,
            Self::Repeat => at.rem_euclid(size) as u32,
            Self::Mirror => {
                let folded = at.rem_euclid(2 * size);
                folded.min(2 * size - 1 - folded) as u32
            }
        }
    }
}

impl View {
    /// The bytes from the start of the first pixel to the end of the last.
    pub(crate) fn size(&self) -> u64 {
        let last = self.offset(self.extent.map(|size| size - 1)).unwrap_or(0);
        (last + self.format.pixel_bytes()) as u64
    }

    /// An instruction's coordinates as column, row and slice.
    #[inline(always)]
    pub(crate) fn axes(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        match self.geometry {
            Geometry::D1 | Geometry::D1Buffer => [x, 0, 0],
            Geometry::D1Array => [x, 0, y],
            Geometry::D2 => [x, y, 0],
            Geometry::D3 | Geometry::D2Array => [x, y, z],
        }
    }

    #[inline(always)]
    pub(crate) fn offset(&self, [x, y, z]: [u32; 3]) -> Option<usize> {
        let [width, height, depth] = self.extent;
        (x < width && y < height && z < depth).then(|| {
            let row = z as usize * height as usize + y as usize;
            row * self.row_pitch + x as usize * self.format.pixel_bytes()
        })
    }

    /// `fetch` gives the pixel at an offset, or the border.
    #[inline(always)]
    pub(crate) fn sample(
        &self,
        filter: &Filter,
        at: [f32; 3],
        fetch: impl Fn(Option<usize>) -> Pixel,
    ) -> Pixel {
        let filtered_axes = match self.geometry {
            Geometry::D3 => 3,
            Geometry::D2 | Geometry::D2Array => 2,
            _ => 1,
        };
        let linear = filter.linear && !self.format.is_integer();
        // On each axis, two neighbouring pixels and the weight of the second.
        let (mut near, mut far, mut weights) = ([0; 3], [0; 3], [0.0; 3]);
        for axis in 0..3 {
            let (size, wrap) = (self.extent[axis], filter.wraps[axis]);
            if axis >= filtered_axes {
                near[axis] = ((at[axis] + 0.5) as u32).min(size - 1);
                continue;
            }
            let scale = if filter.normalized { size.into() } else { 1.0 } * STEPS_IN_PIXEL as f64;
            let exact = (f64::from(at[axis]) * scale).clamp(-1e18, 1e18);
            let steps =
                (exact + 0.5_f64.copysign(exact)) as i64 - i64::from(linear) * STEPS_IN_PIXEL / 2;
            let pixel = steps.div_euclid(STEPS_IN_PIXEL);
            near[axis] = wrap.index(pixel, size);
            if linear {
                far[axis] = wrap.index(pixel + 1, size);
                weights[axis] = steps.rem_euclid(STEPS_IN_PIXEL) as f32 / STEPS_IN_PIXEL as f32;
            }
        }
        if !linear {
            return fetch(self.offset(near));
        }
        let mut sum = [-0.0; 4];
        for corner in 0..1 << filtered_axes {
            let (mut at, mut weight) = (near, 1.0);
            for axis in 0..filtered_axes {
                let is_far = corner >> axis & 1 != 0;
                at[axis] = if is_far { far[axis] } else { near[axis] };
                weight *= if is_far { weights[axis] } else { 1.0 - weights[axis] };
            }
            if weight != 0.0 {
                for (sum, value) in sum.iter_mut().zip(fetch(self.offset(at))) {
                    *sum += weight * f32::from_bits(value);
                }
            }
        }
        sum.map(f32::to_bits)
    }
}
