//! Checks a grid against a kernel, and chooses the work-group size where none was given.

use super::{Extent, Grid, Refusal};

/// What a kernel and its device allow of a work-group's shape.
#[derive(Clone, Debug)]
pub(super) struct GroupRules {
    /// The most work-items in a group; at least 1.
    pub max_size: u32,
    pub required: Option<[u32; 3]>,
    /// The grid must be a whole number of groups.
    pub uniform: bool,
    pub wave_size: u32,
    /// The four-byte words in a cache line; at least 1.
    pub line_words: u32,
    /// The side of the square group that suits a kernel which uses images.
    pub image_tile: Option<u32>,
}

/// A grid that has passed every check. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Geometry {
    pub dimensions: u16,
    pub global: [u32; 3],
    pub local: [u16; 3],
    pub offset: [u64; 3],
}

impl GroupRules {
    #[inline]
    pub(super) fn resolve(&self, grid: &Grid) -> Result<Geometry, Refusal> {
        let Extent { dimensions, sizes } = grid.global;
        if !(1..=3).contains(&dimensions) {
            return Err(Refusal::Dimensions(dimensions));
        }
        if sizes.iter().any(|&size| size == 0 || size > u32::MAX.into()) {
            return Err(Refusal::GlobalSize(grid.global));
        }
        let global = sizes.map(|size| size as u32);
        let same_dimensions = |what, given: &Extent| {
            if given.dimensions == dimensions {
                return Ok(());
            }
            Err(Refusal::MixedDimensions { what, given: given.dimensions, global: dimensions })
        };

        let mut offset = [0; 3];
        if let Some(given) = &grid.offset {
            same_dimensions("offset", given)?;
            for axis in 0..dimensions {
                offset[axis] = given.sizes[axis];
                if offset[axis].checked_add(sizes[axis]).is_none() {
                    return Err(Refusal::OffsetOverflow { axis });
                }
            }
        }

        let required = self.required.map(|sizes| Extent {
            dimensions,
            sizes: std::array::from_fn(|axis| {
                if axis < dimensions { sizes[axis] } else { 1 }.into()
            }),
        });
        let local = match (grid.local, required) {
            (Some(given), required) => {
                same_dimensions("work-group size", &given)?;
                if let Some(required) = required.filter(|required| *required != given) {
                    return Err(Refusal::NotRequiredSize { given, required });
                }
                given
            }
            (None, Some(required)) => required,
            (None, None) => {
                Extent { dimensions, sizes: self.choose(dimensions, global).map(u64::from) }
            }
        };

        let items = local.sizes.iter().fold(1u64, |items, &size| items.saturating_mul(size));
        if items == 0 {
            return Err(Refusal::EmptyGroup(local));
        }
        if items > self.max_size.into() {
            return Err(Refusal::GroupTooLarge { local, items, limit: self.max_size });
        }
        let group = local.sizes.map(|size| size as u16);
        if self.uniform && (0..3).any(|axis| !global[axis].is_multiple_of(group[axis].into())) {
            return Err(Refusal::NotUniform { global: grid.global, local });
        }
        Ok(Geometry { dimensions: dimensions as u16, global, local: group, offset })
    }

    /// The size that AMD's runtime picks, kept within the kernel's limit.
    fn choose(&self, dimensions: usize, global: [u32; 3]) -> [u32; 3] {
        if let Some(side) = self.image_tile
            && dimensions > 1
            && global[..2].iter().all(|size| size.is_multiple_of(16))
        {
            return [side, side, 1];
        }

        let mut room = self.max_size;
        let dividing = global.map(|size| {
            let divisor = (1..=room.min(size)).rfind(|&n| size.is_multiple_of(n)).unwrap_or(1);
            room /= divisor;
            divisor
        });
        let fills_waves = dividing.iter().product::<u32>().is_multiple_of(self.wave_size);
        if self.uniform || fills_waves && dividing[0] >= self.line_words {
            return dividing;
        }

        // Partial groups are allowed, so prefer full waves and whole cache lines along x.
        let longest = (0..3).rev().max_by_key(|&axis| global[axis]).unwrap_or(0);
        let mut local = [1; 3];
        if longest != 0 && global[0] >= self.line_words / 2 {
            local[0] = self.line_words.min(self.max_size);
            local[longest] = self.max_size / local[0];
        } else {
            local[longest] = self.max_size.min(global[longest]);
        }
        local
    }
}
