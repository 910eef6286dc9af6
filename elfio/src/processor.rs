//! The table of processors and their limits.
//!
//! The facts are those of LLVM 22's AMDGPU back end, plus gfx940 and gfx941, which LLVM 19 has.

use std::fmt;
use std::hash::{Hash, Hasher};

/// A family of processors that share their instruction encodings, in order of age.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Generation {
    /// GCN 2: gfx700 to gfx705.
    Gfx7,
    /// GCN 3 and 4: gfx801 to gfx810.
    Gfx8,
    /// GCN 5 and CDNA: gfx900 to gfx950.
    Gfx9,
    /// RDNA 1 and 2: gfx1010 to gfx1036.
    Gfx10,
    /// RDNA 3 and 3.5: gfx1100 to gfx1153.
    Gfx11,
    /// RDNA 4 and later: gfx1200 to gfx1251.
    Gfx12,
}

/// Where a processor keeps its accumulation registers (AGPRs).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccumulationRegisters {
    /// It has none.
    None,
    /// In a second file of 256.
    Separate,
    /// After the VGPRs, in one file of 512.
    Unified,
}

/// One row of the processor table.
#[non_exhaustive]
pub struct Processor {
    /// LLVM's name, such as `gfx90a` or `gfx11-generic`.
    pub name: &'static str,
    /// The `EF_AMDGPU_MACH` value: the low byte of `e_flags`.
    pub mach: u8,
    /// Major, minor and stepping: `[9, 0, 10]` for gfx90a. A generic has its first member's.
    pub version: [u8; 3],
    /// The family of encodings.
    pub generation: Generation,
    /// The name of the generic processor whose code also runs here.
    pub generic: Option<&'static str>,
    /// Whether `xnack` can appear in its target ID.
    pub supports_xnack: bool,
    /// Whether `sramecc` can appear in its target ID.
    pub supports_sramecc: bool,
    /// Whether it can run waves of 32 lanes.
    pub supports_wave32: bool,
    /// Whether it can run waves of 64 lanes.
    pub supports_wave64: bool,
    /// The scalar registers that a wave can name.
    pub addressable_sgprs: u32,
    /// Scalar registers are given out in multiples of this.
    pub sgpr_granule: u32,
    /// The vector registers that a work-item can have, with the AGPRs if they are unified.
    pub addressable_vgprs: u32,
    /// Its accumulation registers.
    pub agprs: AccumulationRegisters,
    /// The most LDS that one work-group can have.
    pub lds_bytes: u32,
    /// LDS is given out in multiples of this.
    pub lds_granule_bytes: u32,
    /// The most scratch that one wave can have.
    pub max_scratch_bytes_per_wave: u32,
    /// A wave's scratch is given out in multiples of this.
    pub scratch_granule_bytes: u32,
    /// The most waves that one SIMD holds.
    pub max_waves_per_simd: u32,
    /// SIMDs in a compute unit. A work-group processor is two compute units.
    pub simds_per_cu: u32,
    /// The most work-items in a work-group.
    pub max_work_group_size: u32,
    /// The line size of the level 2 cache.
    pub cache_line_bytes: u32,
    /// Whether it has image instructions.
    pub images: bool,
    /// Whether all three work-item IDs arrive in `v0`, ten bits each.
    pub packed_work_item_ids: bool,
    /// Whether the hardware, and not the kernel's prologue, sets up flat scratch.
    pub architected_flat_scratch: bool,
    /// Whether work-group IDs arrive in `ttmp9` and `ttmp7`.
    pub work_group_ids_in_ttmps: bool,
    /// Whether the hardware can put the first kernel arguments into SGPRs.
    pub kernarg_preload: bool,
    /// A SIMD's vector registers, at the default wave size.
    vgpr_file: u32,
    /// Their allocation granule, at the default wave size.
    vgpr_granule: u32,
}

impl Processor {
    /// Every processor, oldest first, then the generic ones.
    pub fn all() -> &'static [Self] {
        PROCESSORS
    }

    /// Finds a processor by its exact name.
    pub fn named(name: &str) -> Option<&'static Self> {
        PROCESSORS.iter().find(|processor| processor.name == name)
    }

    /// Finds a processor by its `EF_AMDGPU_MACH` value.
    pub fn with_mach(mach: u8) -> Option<&'static Self> {
        PROCESSORS.iter().find(|processor| processor.mach == mach)
    }

    /// Whether this stands for several processors and is not a chip itself.
    pub fn is_generic(&self) -> bool {
        self.name.ends_with("-generic")
    }

    /// The wave size that the compiler uses unless told otherwise.
    pub fn default_wave_size(&self) -> u32 {
        if self.supports_wave32 { 32 } else { 64 }
    }

    /// Whether it can run waves of this many lanes.
    pub fn supports_wave_size(&self, lanes: u32) -> bool {
        (lanes == 32 && self.supports_wave32) || (lanes == 64 && self.supports_wave64)
    }

    /// The vector registers that the waves of one SIMD share.
    pub fn vgprs_per_simd(&self, wave_size: u32) -> u32 {
        self.at_wave_size(self.vgpr_file, wave_size)
    }

    /// Vector registers are given out in multiples of this.
    pub fn vgpr_granule(&self, wave_size: u32) -> u32 {
        self.at_wave_size(self.vgpr_granule, wave_size)
    }

    /// The unit of the VGPR count in a kernel descriptor.
    pub fn vgpr_encoding_granule(&self, wave_size: u32) -> u32 {
        match self.addressable_vgprs {
            1024 => self.at_wave_size(16, wave_size),
            512 => 8,
            _ if wave_size == 32 => 8,
            _ => 4,
        }
    }

    /// The most scratch that one work-item can have.
    pub fn max_scratch_bytes_per_lane(&self, wave_size: u32) -> u32 {
        self.max_scratch_bytes_per_wave / if wave_size == 32 { 32 } else { 64 }
    }

    /// A 64-lane register takes two of a wave32 processor's.
    fn at_wave_size(&self, registers: u32, wave_size: u32) -> u32 {
        if self.supports_wave32 && wave_size == 64 { registers / 2 } else { registers }
    }

    const fn is(self, name: &'static str, mach: u8, version: [u8; 3]) -> Self {
        Self { name, mach, version, ..self }
    }

    const fn with_xnack(self) -> Self {
        Self { supports_xnack: true, ..self }
    }

    const fn with_sramecc(self) -> Self {
        Self { supports_sramecc: true, ..self }
    }

    const fn with_larger_vgpr_file(self) -> Self {
        Self { vgpr_file: 1536, vgpr_granule: 24, ..self }
    }

    const fn without_generic(self) -> Self {
        Self { generic: None, ..self }
    }
}

impl PartialEq for Processor {
    fn eq(&self, other: &Self) -> bool {
        self.mach == other.mach
    }
}

impl Eq for Processor {}

impl Hash for Processor {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.mach.hash(state);
    }
}

impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl fmt::Debug for Processor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

const GFX7: Processor = Processor {
    name: "",
    mach: 0,
    version: [0; 3],
    generation: Generation::Gfx7,
    generic: None,
    supports_xnack: false,
    supports_sramecc: false,
    supports_wave32: false,
    supports_wave64: true,
    addressable_sgprs: 104,
    sgpr_granule: 8,
    addressable_vgprs: 256,
    agprs: AccumulationRegisters::None,
    lds_bytes: 64 << 10,
    lds_granule_bytes: 512,
    max_scratch_bytes_per_wave: 1024 * ((1 << 13) - 1),
    scratch_granule_bytes: 1024,
    max_waves_per_simd: 10,
    simds_per_cu: 4,
    max_work_group_size: 1024,
    cache_line_bytes: 64,
    images: true,
    packed_work_item_ids: false,
    architected_flat_scratch: false,
    work_group_ids_in_ttmps: false,
    kernarg_preload: false,
    vgpr_file: 256,
    vgpr_granule: 4,
};

const GFX8: Processor =
    Processor { generation: Generation::Gfx8, addressable_sgprs: 102, sgpr_granule: 16, ..GFX7 };

/// A hardware fault fixes the SGPR count on Iceland and Tonga.
const TONGA: Processor = Processor { addressable_sgprs: 96, ..GFX8 };

const GFX9: Processor =
    Processor { generation: Generation::Gfx9, generic: Some("gfx9-generic"), ..GFX8.with_xnack() };

const CDNA1: Processor =
    Processor { agprs: AccumulationRegisters::Separate, ..GFX9.with_sramecc().without_generic() };

const CDNA2: Processor = Processor {
    addressable_vgprs: 512,
    agprs: AccumulationRegisters::Unified,
    max_waves_per_simd: 8,
    cache_line_bytes: 128,
    packed_work_item_ids: true,
    kernarg_preload: true,
    vgpr_file: 512,
    vgpr_granule: 8,
    ..CDNA1
};

const CDNA3: Processor = Processor {
    generic: Some("gfx9-4-generic"),
    images: false,
    architected_flat_scratch: true,
    ..CDNA2
};

const CDNA4: Processor = Processor { lds_bytes: 160 << 10, lds_granule_bytes: 1280, ..CDNA3 };

const RDNA1: Processor = Processor {
    generation: Generation::Gfx10,
    generic: Some("gfx10-1-generic"),
    supports_wave32: true,
    addressable_sgprs: 106,
    sgpr_granule: 106,
    max_waves_per_simd: 20,
    simds_per_cu: 2,
    cache_line_bytes: 128,
    vgpr_file: 1024,
    vgpr_granule: 8,
    ..GFX9
};

const RDNA2: Processor = Processor {
    generic: Some("gfx10-3-generic"),
    supports_xnack: false,
    max_waves_per_simd: 16,
    vgpr_granule: 16,
    ..RDNA1
};

const RDNA3: Processor = Processor {
    generation: Generation::Gfx11,
    generic: Some("gfx11-generic"),
    max_scratch_bytes_per_wave: 256 * ((1 << 15) - 1),
    scratch_granule_bytes: 256,
    packed_work_item_ids: true,
    architected_flat_scratch: true,
    ..RDNA2
};

const RDNA4: Processor = Processor {
    generation: Generation::Gfx12,
    generic: Some("gfx12-generic"),
    max_scratch_bytes_per_wave: 256 * ((1 << 18) - 1),
    work_group_ids_in_ttmps: true,
    ..RDNA3.with_larger_vgpr_file()
};

const GFX125: Processor = Processor {
    supports_wave64: false,
    addressable_vgprs: 1024,
    lds_bytes: 320 << 10,
    lds_granule_bytes: 2048,
    simds_per_cu: 4,
    images: false,
    kernarg_preload: true,
    vgpr_file: 1024,
    vgpr_granule: 16,
    ..RDNA4.with_xnack().with_sramecc().without_generic()
};

static PROCESSORS: &[Processor] = &[
    GFX7.is("gfx700", 0x22, [7, 0, 0]),
    GFX7.is("gfx701", 0x23, [7, 0, 1]),
    GFX7.is("gfx702", 0x24, [7, 0, 2]),
    GFX7.is("gfx703", 0x25, [7, 0, 3]),
    GFX7.is("gfx704", 0x26, [7, 0, 4]),
    GFX7.is("gfx705", 0x3b, [7, 0, 5]),
    GFX8.is("gfx801", 0x28, [8, 0, 1]).with_xnack(),
    TONGA.is("gfx802", 0x29, [8, 0, 2]),
    GFX8.is("gfx803", 0x2a, [8, 0, 3]),
    TONGA.is("gfx805", 0x3c, [8, 0, 5]),
    GFX8.is("gfx810", 0x2b, [8, 1, 0]).with_xnack(),
    GFX9.is("gfx900", 0x2c, [9, 0, 0]),
    GFX9.is("gfx902", 0x2d, [9, 0, 2]),
    GFX9.is("gfx904", 0x2e, [9, 0, 4]),
    GFX9.is("gfx906", 0x2f, [9, 0, 6]).with_sramecc(),
    CDNA1.is("gfx908", 0x30, [9, 0, 8]),
    GFX9.is("gfx909", 0x31, [9, 0, 9]),
    CDNA2.is("gfx90a", 0x3f, [9, 0, 10]),
    GFX9.is("gfx90c", 0x32, [9, 0, 12]),
    CDNA3.is("gfx940", 0x40, [9, 4, 0]).without_generic(),
    CDNA3.is("gfx941", 0x4b, [9, 4, 1]).without_generic(),
    CDNA3.is("gfx942", 0x4c, [9, 4, 2]),
    CDNA4.is("gfx950", 0x4f, [9, 5, 0]),
    RDNA1.is("gfx1010", 0x33, [10, 1, 0]),
    RDNA1.is("gfx1011", 0x34, [10, 1, 1]),
    RDNA1.is("gfx1012", 0x35, [10, 1, 2]),
    RDNA1.is("gfx1013", 0x42, [10, 1, 3]),
    RDNA2.is("gfx1030", 0x36, [10, 3, 0]),
    RDNA2.is("gfx1031", 0x37, [10, 3, 1]),
    RDNA2.is("gfx1032", 0x38, [10, 3, 2]),
    RDNA2.is("gfx1033", 0x39, [10, 3, 3]),
    RDNA2.is("gfx1034", 0x3e, [10, 3, 4]),
    RDNA2.is("gfx1035", 0x3d, [10, 3, 5]),
    RDNA2.is("gfx1036", 0x45, [10, 3, 6]),
    RDNA3.is("gfx1100", 0x41, [11, 0, 0]).with_larger_vgpr_file(),
    RDNA3.is("gfx1101", 0x46, [11, 0, 1]).with_larger_vgpr_file(),
    RDNA3.is("gfx1102", 0x47, [11, 0, 2]),
    RDNA3.is("gfx1103", 0x44, [11, 0, 3]),
    RDNA3.is("gfx1150", 0x43, [11, 5, 0]),
    RDNA3.is("gfx1151", 0x4a, [11, 5, 1]).with_larger_vgpr_file(),
    RDNA3.is("gfx1152", 0x55, [11, 5, 2]),
    RDNA3.is("gfx1153", 0x58, [11, 5, 3]),
    RDNA4.is("gfx1200", 0x48, [12, 0, 0]),
    RDNA4.is("gfx1201", 0x4e, [12, 0, 1]),
    GFX125.is("gfx1250", 0x49, [12, 5, 0]),
    GFX125.is("gfx1251", 0x5a, [12, 5, 1]),
    GFX9.is("gfx9-generic", 0x51, [9, 0, 0]).without_generic(),
    CDNA3.is("gfx9-4-generic", 0x5f, [9, 4, 2]).without_generic(),
    RDNA1.is("gfx10-1-generic", 0x52, [10, 1, 0]).without_generic(),
    RDNA2.is("gfx10-3-generic", 0x53, [10, 3, 0]).without_generic(),
    RDNA3.is("gfx11-generic", 0x54, [11, 0, 0]).without_generic(),
    RDNA4.is("gfx12-generic", 0x59, [12, 0, 0]).without_generic(),
];
