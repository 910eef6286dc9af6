//! The one writer of hidden arguments.
//!
//! A launch works out every value once. Where each goes, and how wide it is, comes from the
//! kernel's metadata, which is turned into a few copies when the signature is made.

use std::mem::offset_of;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rocclr_elfio::{ArgumentKind, HiddenKind, KernelMetadata};

use super::geometry::Geometry;

/// What a kernel can learn about its queue.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct QueueAddresses {
    /// The queue's `amd_queue_t`.
    pub queue: u64,
    /// Where scratch appears among flat addresses.
    pub private_aperture: u64,
    /// Where LDS appears among flat addresses.
    pub shared_aperture: u64,
}

/// The device addresses that hidden arguments carry. Zero says that a service is absent.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct Environment {
    /// The queue that the packet goes to.
    pub queue: QueueAddresses,
    /// The buffer for OpenCL `printf` records.
    pub printf_buffer: u64,
    /// The buffer for calls to the host.
    pub hostcall_buffer: u64,
    /// The state of a cooperative launch.
    pub multigrid_sync: u64,
    /// The state of the device's `malloc`.
    pub heap: u64,
    /// The queue for child kernels.
    pub default_queue: u64,
    /// The record that stands for this launch as a parent.
    pub completion_action: u64,
    /// Identifies the GPU, so that another's buffers are refused. Zero where the caller manages them.
    pub owner: u64,
}

/// Where a hidden argument's value is found.
enum Source {
    Nowhere,
    Geometry(Range<usize>),
    Environment(Range<usize>),
}

fn source(kind: HiddenKind) -> Source {
    let geometry = |array: usize, size: usize, axis: usize| {
        Source::Geometry(array + axis * size..array + (axis + 1) * size)
    };
    let block_count = |axis| geometry(offset_of!(Geometry, block_count), 4, axis);
    let group_size = |axis| geometry(offset_of!(Geometry, group_size), 2, axis);
    let remainder = |axis| geometry(offset_of!(Geometry, remainder), 2, axis);
    let global_offset = |axis| geometry(offset_of!(Geometry, global_offset), 8, axis);
    let address = |at: usize| Source::Environment(at..at + 8);
    let high_half = |at: usize| Source::Environment(at + 4..at + 8);
    match kind {
        HiddenKind::None => Source::Nowhere,
        HiddenKind::BlockCountX => block_count(0),
        HiddenKind::BlockCountY => block_count(1),
        HiddenKind::BlockCountZ => block_count(2),
        HiddenKind::GroupSizeX => group_size(0),
        HiddenKind::GroupSizeY => group_size(1),
        HiddenKind::GroupSizeZ => group_size(2),
        HiddenKind::RemainderX => remainder(0),
        HiddenKind::RemainderY => remainder(1),
        HiddenKind::RemainderZ => remainder(2),
        HiddenKind::GlobalOffsetX => global_offset(0),
        HiddenKind::GlobalOffsetY => global_offset(1),
        HiddenKind::GlobalOffsetZ => global_offset(2),
        HiddenKind::GridDims => geometry(offset_of!(Geometry, dimensions), 8, 0),
        HiddenKind::DynamicLdsSize => geometry(offset_of!(Geometry, dynamic_lds_size), 8, 0),
        HiddenKind::PrintfBuffer => address(offset_of!(Environment, printf_buffer)),
        HiddenKind::HostcallBuffer => address(offset_of!(Environment, hostcall_buffer)),
        HiddenKind::MultigridSyncArg => address(offset_of!(Environment, multigrid_sync)),
        HiddenKind::HeapV1 => address(offset_of!(Environment, heap)),
        HiddenKind::DefaultQueue => address(offset_of!(Environment, default_queue)),
        HiddenKind::CompletionAction => address(offset_of!(Environment, completion_action)),
        HiddenKind::PrivateBase => high_half(offset_of!(Environment, queue.private_aperture)),
        HiddenKind::SharedBase => high_half(offset_of!(Environment, queue.shared_aperture)),
        HiddenKind::QueuePtr => address(offset_of!(Environment, queue.queue)),
    }
}

/// The copies that put a kernel's hidden arguments in place.
#[derive(Clone, Debug, Default)]
pub(super) struct HiddenWriter {
    from_geometry: Vec<Run>,
    from_environment: Vec<Run>,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    from: u32,
    to: u32,
    size: u32,
}

impl HiddenWriter {
    pub(super) fn new(kernel: &KernelMetadata<'_>) -> Self {
        let mut writer = Self::default();
        let mut offsets: Vec<_> = kernel.arguments.iter().map(|argument| argument.offset).collect();
        offsets.sort_unstable();
        for argument in &kernel.arguments {
            let ArgumentKind::Hidden(kind) = argument.kind else { continue };
            let (runs, from, zeros) = match source(kind) {
                Source::Nowhere => continue,
                Source::Geometry(from) => {
                    let gap = offset_of!(Geometry, gap)..offset_of!(Geometry, global_offset);
                    (&mut writer.from_geometry, from, gap)
                }
                Source::Environment(from) => (&mut writer.from_environment, from, 0..0),
            };
            // Values are little-endian, so a narrower place takes the low bytes.
            let size = argument.size.min(from.len() as u32);
            let run = Run { from: from.start as u32, to: argument.offset, size };
            match runs.last_mut() {
                Some(last)
                    if last.continues_to(run, &zeros) && !holds_argument(&offsets, last, run) =>
                {
                    last.size = run.from + size - last.from
                }
                _ => runs.push(run),
            }
        }
        writer
    }

    /// `kernarg` has room for every argument, and is zero wherever the hidden ones go.
    #[inline(always)]
    pub(super) fn write(&self, geometry: &Geometry, environment: &Environment, kernarg: &mut [u8]) {
        let mut copy = |runs: &[Run], values: &[u8]| {
            for run in runs {
                let [from, to, size] = [run.from, run.to, run.size].map(|n| n as usize);
                kernarg[to..to + size].copy_from_slice(&values[from..from + size]);
            }
        };
        copy(&self.from_geometry, bytemuck::bytes_of(geometry));
        copy(&self.from_environment, bytemuck::bytes_of(environment));
    }
}

/// Whether any of the arguments' sorted `offsets` lies between two runs.
fn holds_argument(offsets: &[u32], first: &Run, second: Run) -> bool {
    let below = |limit| offsets.partition_point(|&offset| offset < limit);
    below(first.to.saturating_add(first.size)) < below(second.to)
}

impl Run {
    /// Whether one copy can serve both: `next` lies equally far on at both ends, and only `zeros`
    /// come between.
    fn continues_to(self, next: Self, zeros: &Range<usize>) -> bool {
        let between = (self.from + self.size) as usize..next.from as usize;
        next.from.wrapping_sub(self.from) == next.to.wrapping_sub(self.to)
            && (between.start == between.end || between == *zeros)
    }
}
