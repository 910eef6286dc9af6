//! The shape of a launch, as the caller asks for it.

use std::fmt;

/// A size in one to three dimensions, made from a number, an array or a slice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub(super) dimensions: usize,
    /// 1 in the dimensions not given.
    pub(super) sizes: [u64; 3],
}

impl From<&[usize]> for Extent {
    #[inline]
    fn from(given: &[usize]) -> Self {
        let sizes = std::array::from_fn(|axis| given.get(axis).map_or(1, |&size| size as u64));
        Self { dimensions: given.len(), sizes }
    }
}

impl<const N: usize> From<[usize; N]> for Extent {
    fn from(given: [usize; N]) -> Self {
        given.as_slice().into()
    }
}

impl From<usize> for Extent {
    #[inline]
    fn from(size: usize) -> Self {
        [size].into()
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sizes: Vec<_> = self.sizes.iter().take(self.dimensions).map(u64::to_string).collect();
        f.write_str(&sizes.join("x"))
    }
}

/// How many work-items to run, and how to group them.
///
/// ```
/// # use rocclr_core::Grid;
/// let opencl_style = Grid::new([1920, 1080]).local([16, 8]).offset([0, 540]);
/// let hip_style = Grid::blocks(40, 256).dynamic_lds(1024);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub(super) global: Extent,
    pub(super) local: Option<Extent>,
    pub(super) offset: Option<Extent>,
    pub(super) dynamic_lds: u64,
}

impl Grid {
    /// A grid of `global` work-items. The work-group size is chosen to suit the kernel.
    pub fn new(global: impl Into<Extent>) -> Self {
        Self { global: global.into(), local: None, offset: None, dynamic_lds: 0 }
    }

    /// A grid of `count` work-groups with `size` work-items each.
    pub fn blocks(count: impl Into<Extent>, size: impl Into<Extent>) -> Self {
        let (count, size) = (count.into(), size.into());
        let dimensions = count.dimensions.max(size.dimensions);
        let sizes = std::array::from_fn(|axis| count.sizes[axis].saturating_mul(size.sizes[axis]));
        Self::new(Extent { dimensions, sizes }).local(Extent { dimensions, ..size })
    }

    /// Sets the work-group size.
    #[must_use]
    pub fn local(self, size: impl Into<Extent>) -> Self {
        Self { local: Some(size.into()), ..self }
    }

    /// Sets the global ID of the first work-item.
    #[must_use]
    pub fn offset(self, first: impl Into<Extent>) -> Self {
        Self { offset: Some(first.into()), ..self }
    }

    /// Sets the bytes behind HIP's `extern __shared__` arrays.
    #[must_use]
    pub fn dynamic_lds(self, bytes: usize) -> Self {
        Self { dynamic_lds: bytes as u64, ..self }
    }
}

impl<E: Into<Extent>> From<E> for Grid {
    fn from(global: E) -> Self {
        Self::new(global)
    }
}
