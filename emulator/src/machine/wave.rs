//! A wave's registers.
//!
//! Vector registers are held in rows of 32 lanes. A wave64 has two halves, each with its own rows
//! and its own word of every lane mask, so all vector code is written for 32 lanes.

use bytemuck::{Pod, Zeroable};

use crate::isa::EXEC;

pub(crate) const LANES: usize = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Row(pub(crate) [u32; LANES]);

impl Row {
    #[inline(always)]
    pub(crate) fn splat(value: u32) -> Self {
        Self([value; LANES])
    }
}

/// A half's rows are its VGPRs and AGPRs, then temporaries that live within one instruction.
pub(crate) const FIRST_TEMPORARY: u16 = 512;
const ROWS_IN_HALF: u16 = FIRST_TEMPORARY + 74;
/// After both halves come rows that hold a scalar in every lane, which the halves share.
pub(crate) const FIRST_SHARED: u16 = 2 * ROWS_IN_HALF;
const ROWS: u16 = FIRST_SHARED + 24;

/// The place of a row that has at least three more behind it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Slot {
    byte_offset: u32,
}

impl Slot {
    pub(crate) fn new(row: u16, half: u8) -> Self {
        let index = if row < FIRST_SHARED { row + ROWS_IN_HALF * u16::from(half) } else { row };
        assert!(index + 4 <= ROWS);
        Self { byte_offset: u32::from(index) * size_of::<Row>() as u32 }
    }
}

/// Scalar registers of the emulator's own, far enough above the real ones that no load reaches
/// them. Each is followed by a second word, so it can be read as 64 bits.
pub(crate) const SCC: u8 = 160;
pub(crate) const ZERO: u8 = 162;
pub(crate) const ONES: u8 = 164;
pub(crate) const SCALAR_TEMPORARY: u8 = 166;
/// The lanes that DPP lets write.
pub(crate) const DPP_EXEC: u8 = 168;
/// Takes what is written to `null`.
pub(crate) const SINK: u8 = 170;

/// The `MODE` register.
#[derive(Clone, Copy, Default, PartialEq, Eq, Zeroable)]
pub(crate) struct Mode(pub(crate) u32);

impl Mode {
    pub(crate) const DX10_CLAMP: u32 = 1 << 8;
    pub(crate) const IEEE: u32 = 1 << 9;
    pub(crate) const FP16_OVERFLOW: u32 = 1 << 23;
    /// Four bits that say which operands gfx9 indexes by `M0`. Hardware keeps them in `M0`.
    pub(crate) const INDEXED_SHIFT: u32 = 28;

    /// `single` picks the field for 32-bit values over that for 16- and 64-bit ones.
    pub(crate) fn rounding(self, single: bool) -> u32 {
        self.0 >> if single { 0 } else { 2 } & 3
    }

    pub(crate) fn flushes_inputs(self, single: bool) -> bool {
        self.0 >> if single { 4 } else { 6 } & 1 == 0
    }

    pub(crate) fn flushes_outputs(self, single: bool) -> bool {
        self.0 >> if single { 5 } else { 7 } & 1 == 0
    }

    pub(crate) fn indexed_operands(self) -> u32 {
        self.0 >> Self::INDEXED_SHIFT
    }
}

#[derive(Zeroable)]
#[repr(C)]
pub(crate) struct Wave {
    rows: [Row; ROWS as usize],
    /// Long enough for any `u8` to start a run of 16.
    pub(crate) sgprs: [u32; 256 + 16],
    pub(crate) pc: u64,
    pub(crate) mode: Mode,
    /// Its place in its work-group.
    pub(crate) index: u32,
    /// The address of its private memory: for each half, a row for each dword.
    pub(crate) private: u64,
}

impl Wave {
    #[inline(always)]
    pub(crate) fn rows(&self, slot: Slot) -> &[Row; 4] {
        // SAFETY: `Slot::new` checked that these four rows exist.
        unsafe { &*self.rows.as_ptr().byte_add(slot.byte_offset as usize).cast() }
    }

    #[inline(always)]
    pub(crate) fn rows_mut(&mut self, slot: Slot) -> &mut [Row; 4] {
        // SAFETY: as above.
        unsafe { &mut *self.rows.as_mut_ptr().byte_add(slot.byte_offset as usize).cast() }
    }

    #[inline(always)]
    pub(crate) fn sgpr(&self, register: u8) -> u32 {
        self.sgprs[register as usize]
    }

    #[inline(always)]
    pub(crate) fn sgpr_pair(&self, register: u8) -> u64 {
        u64::from(self.sgpr(register)) | u64::from(self.sgprs[register as usize + 1]) << 32
    }

    #[inline(always)]
    pub(crate) fn set_sgpr(&mut self, register: u8, value: u32) {
        self.sgprs[register as usize] = value;
    }

    #[inline(always)]
    pub(crate) fn set_sgpr_pair(&mut self, register: u8, value: u64) {
        self.sgprs[register as usize] = value as u32;
        self.sgprs[register as usize + 1] = (value >> 32) as u32;
    }

    /// A descriptor held in consecutive registers.
    pub(crate) fn descriptor<const N: usize>(&self, register: u8) -> [u32; N] {
        std::array::from_fn(|index| self.sgprs[register as usize + index])
    }

    /// The active lanes of a wave of `lanes`.
    pub(crate) fn exec(&self, lanes: usize) -> u64 {
        self.sgpr_pair(EXEC) & u64::MAX >> (64 - lanes)
    }
}

/// The indices of a mask's set bits.
#[inline(always)]
pub(crate) fn active(mask: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut mask = mask.into();
    std::iter::from_fn(move || {
        let lane = (mask != 0).then_some(mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
