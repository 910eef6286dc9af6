//! Checks a grid against a kernel, and chooses the work-group size where none was given.

use bytemuck::{Pod, Zeroable};

use super::{Extent, Grid, Refusal};

/// What a kernel and its device allow of a work-group's shape.
#[derive(Clone, Debug)]
pub(super) struct GroupRules {
    /// The most work-items in a group; at least 1.
    pub max_size: u32,
    pub demands: Option<Demands>,
    /// The grid must be a whole number of groups.
    pub uniform: bool,
    pub wave_size: u32,
    /// The four-byte words in a cache line; at least 1.
    pub line_words: u32,
    /// The side of the square group that suits a kernel which uses images.
    pub image_tile: Option<u32>,
}

/// The rules that few kernels have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Demands {
    pub size: Option<[u32; 3]>,
    /// The most groups along each axis.
    pub max_count: [u32; 3],
}

impl Demands {
    pub(super) const NONE: Self = Self { size: None, max_count: [u32::MAX; 3] };
}

/// A grid that has passed every check, as hidden arguments carry it. Unused dimensions have size 1
/// and offset 0. The layout is V5's only so that neighbouring arguments merge into one copy.
#[repr(C)]
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
pub(super) struct Geometry {
    /// Only full groups count: the kernel adds the partial one itself.
    pub block_count: [u32; 3],
    pub group_size: [u16; 3],
    pub remainder: [u16; 3],
    /// Always zero.
    pub gap: [u64; 2],
    pub global_offset: [u64; 3],
    pub dimensions: u64,
    pub dynamic_lds_size: u64,
}

impl GroupRules {
    /// Fills in a zeroed `geometry`, all but the LDS size.
    #[inline(always)]
    pub(super) fn resolve(&self, grid: &Grid, geometry: &mut Geometry) -> Result<(), Box<Refusal>> {
        let Extent { dimensions, sizes: global } = grid.global;
        if !(1..=3).contains(&dimensions) {
            return refuse(|| Refusal::Dimensions(dimensions));
        }
        let [x, y, z] = global;
        if (x | y | z) > u32::MAX.into() || x == 0 || y == 0 || z == 0 {
            return refuse(|| Refusal::GlobalSize(grid.global));
        }
        geometry.dimensions = dimensions as u64;
        if let Some(offset) = &grid.offset {
            geometry.global_offset = checked_offset(offset, &grid.global)?;
        }

        let settled;
        let local = match &grid.local {
            Some(given) if given.dimensions == dimensions && self.demands.is_none() => given,
            _ => {
                settled = self.settle(grid)?;
                &settled
            }
        };
        let [x, y, z] = local.sizes;
        if (x | y | z) > u16::MAX.into() || (x * y * z).wrapping_sub(1) >= self.max_size.into() {
            return refuse(|| match x.saturating_mul(y).saturating_mul(z) {
                0 => Refusal::EmptyGroup(*local),
                items => Refusal::GroupTooLarge { local: *local, items, limit: self.max_size },
            });
        }
        geometry.group_size = [x, y, z].map(|size| size as u16);
        geometry.block_count = global.map(|size| size as u32);
        let mut partial = 0;
        for axis in 0..3 {
            let (whole, size) = (geometry.block_count[axis], u32::from(geometry.group_size[axis]));
            if size > 1 {
                geometry.block_count[axis] = whole / size;
                geometry.remainder[axis] = (whole % size) as u16;
                partial |= whole % size;
            }
        }
        if partial != 0 && self.uniform {
            return refuse(|| Refusal::NotUniform { global: grid.global, local: *local });
        }
        Ok(())
    }

    /// The work-group size where the kernel has demands, or the caller gave none that fits.
    #[inline(never)]
    fn settle(&self, grid: &Grid) -> Result<Extent, Box<Refusal>> {
        let Extent { dimensions, sizes: global } = grid.global;
        let demands = self.demands.unwrap_or(Demands::NONE);
        let extent = |sizes: [u32; 3]| Extent { dimensions, sizes: sizes.map(u64::from) };
        let required = demands.size.map(extent);
        // The code takes its size for granted in the dimensions that the grid lacks too.
        if let Some(required) =
            required.filter(|it| it.sizes[dimensions..].iter().any(|&size| size != 1))
        {
            let (given, required) =
                (grid.local.unwrap_or(required), Extent { dimensions: 3, ..required });
            return refuse(|| Refusal::NotRequiredSize { given, required });
        }
        let choose = || extent(self.choose(dimensions, global.map(|size| size as u32)));
        let given = grid.local.or(required).unwrap_or_else(choose);
        same_dimensions("work-group size", &given, &grid.global)?;
        if let Some(required) = required.filter(|&required| required != given) {
            return refuse(|| Refusal::NotRequiredSize { given, required });
        }
        for (axis, limit) in demands.max_count.into_iter().enumerate() {
            let count = global[axis].div_ceil(given.sizes[axis].max(1));
            if count > limit.into() {
                return refuse(|| Refusal::TooManyGroups { axis, count, limit });
            }
        }
        Ok(given)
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

#[inline(never)]
fn checked_offset(offset: &Extent, global: &Extent) -> Result<[u64; 3], Box<Refusal>> {
    same_dimensions("offset", offset, global)?;
    let first =
        std::array::from_fn(|axis| if axis < global.dimensions { offset.sizes[axis] } else { 0 });
    match (0..3).find(|&axis| first[axis].checked_add(global.sizes[axis]).is_none()) {
        Some(axis) => refuse(|| Refusal::OffsetOverflow { axis }),
        None => Ok(first),
    }
}

fn same_dimensions(
    what: &'static str,
    given: &Extent,
    global: &Extent,
) -> Result<(), Box<Refusal>> {
    let (given, global) = (given.dimensions, global.dimensions);
    if given == global {
        Ok(())
    } else {
        refuse(|| Refusal::MixedDimensions { what, given, global })
    }
}

/// Keeps the making of a refusal off the path of a launch that is accepted.
#[inline(always)]
fn refuse<T>(reason: impl FnOnce() -> Refusal) -> Result<T, Box<Refusal>> {
    std::hint::cold_path();
    Err(Box::new(reason()))
}
