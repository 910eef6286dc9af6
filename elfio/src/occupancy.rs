//! How many of a kernel's waves fit on a SIMD, and what keeps the number down.

use crate::{Generation, KernelMetadata, Processor};

/// Work-groups of several waves need one of a compute unit's barriers each.
const BARRIERS_PER_CU: u32 = 16;

/// The resource that runs out first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OccupancyLimit {
    /// None: every wave slot can be filled.
    WaveSlots,
    /// Vector registers.
    Vgprs,
    /// Scalar registers.
    Sgprs,
    /// LDS.
    Lds,
    /// The work-group size: whole groups leave slots empty, or use up the barriers.
    WorkGroupSize,
}

impl OccupancyLimit {
    /// A short name for people.
    pub fn name(self) -> &'static str {
        match self {
            Self::WaveSlots => "wave slots",
            Self::Vgprs => "VGPRs",
            Self::Sgprs => "SGPRs",
            Self::Lds => "LDS",
            Self::WorkGroupSize => "work-group size",
        }
    }
}

/// The most waves of one kernel that a SIMD can hold, worked out as LLVM does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occupancy {
    /// The waves that fit.
    pub waves_per_simd: u32,
    /// The waves that the processor has slots for.
    pub max_waves_per_simd: u32,
    /// What keeps the first from the second.
    pub limited_by: OccupancyLimit,
    /// The work-group size that this holds for.
    pub work_group_size: u32,
}

impl Occupancy {
    /// For the kernel's required work-group size, or else its largest, and no dynamic LDS.
    pub fn of(kernel: &KernelMetadata<'_>, processor: &Processor) -> Self {
        let required =
            kernel.reqd_workgroup_size.map(|size| size.into_iter().fold(1, u32::saturating_mul));
        Self::of_launch(kernel, processor, required.unwrap_or(kernel.max_flat_workgroup_size), 0)
    }

    /// For a launch with this many work-items in a group and this many bytes of dynamic LDS.
    pub fn of_launch(
        kernel: &KernelMetadata<'_>,
        processor: &Processor,
        work_group_size: u32,
        dynamic_lds_bytes: u32,
    ) -> Self {
        let slots = processor.max_waves_per_simd;
        let wave_size = kernel.wavefront_size.max(32);
        let granule = processor.vgpr_granule(wave_size);
        let vgprs = kernel.vgpr_count.max(kernel.agpr_count).max(1);
        let by_vgprs = processor.vgprs_per_simd(wave_size) / granule / vgprs.div_ceil(granule);

        let cus =
            if kernel.workgroup_processor_mode && processor.simds_per_cu == 2 { 2 } else { 1 };
        let simds = cus * processor.simds_per_cu;
        let waves_per_group = work_group_size.max(1).div_ceil(wave_size);
        let waves_of = |groups: u32| groups.saturating_mul(waves_per_group).div_ceil(simds);
        let barriers = if waves_per_group > 1 { cus * BARRIERS_PER_CU } else { u32::MAX };
        let by_group_size = waves_of((slots * simds / waves_per_group).min(barriers));

        let lds = kernel.group_segment_fixed_size.saturating_add(dynamic_lds_bytes);
        let granule = processor.lds_granule_bytes;
        let by_lds = match lds.div_ceil(granule) {
            0 => slots,
            _ if lds > processor.lds_bytes => 0,
            granules => waves_of(cus * processor.lds_bytes / granule / granules),
        };

        let mut tightest = (slots, OccupancyLimit::WaveSlots);
        for limit in [
            (by_vgprs, OccupancyLimit::Vgprs),
            (waves_by_sgprs(processor, kernel.sgpr_count), OccupancyLimit::Sgprs),
            (by_lds, OccupancyLimit::Lds),
            (by_group_size, OccupancyLimit::WorkGroupSize),
        ] {
            tightest = std::cmp::min_by_key(tightest, limit, |&(waves, _)| waves);
        }
        let (waves_per_simd, limited_by) = tightest;
        Self { waves_per_simd, max_waves_per_simd: slots, limited_by, work_group_size }
    }
}

/// From gfx10 on, every wave slot has its own scalar registers.
fn waves_by_sgprs(processor: &Processor, sgprs: u32) -> u32 {
    let steps: &[u32] = match processor.generation {
        Generation::Gfx7 => &[48, 56, 64, 72, 80],
        Generation::Gfx8 | Generation::Gfx9 => &[80, 88, 100],
        _ => return processor.max_waves_per_simd,
    };
    10 - steps.partition_point(|&step| step < sgprs) as u32
}
