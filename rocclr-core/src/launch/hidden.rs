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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueAddresses {
    /// The queue's `amd_queue_t`.
    pub queue: u64,
    /// Where scratch appears among flat addresses.
    pub private_aperture: u64,
    /// Where LDS appears among flat addresses.
    pub shared_aperture: u64,
}

/// The device addresses that hidden arguments carry. Zero says that a service is absent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Environment {
    /// The queue that the packet goes to.
    pub queue: QueueAddresses,
    /// The buffer for OpenCL `printf` records.
    pub printf_buffer: u64,
    /// The buffer for calls to the host.
    pub hostcall_buffer: u64,
    /// The state of the device's `malloc`.
    pub heap: u64,
    /// The queue for child kernels.
    pub default_queue: u64,
    /// The record that stands for this launch as a parent.
    pub completion_action: u64,
    /// The state of a cooperative launch.
    pub multigrid_sync: u64,
    /// Identifies the GPU, so that another's buffers are refused. Zero where the caller manages them.
    pub owner: u32,
}

/// Every hidden value. The order is V5's only so that neighbours merge into one copy.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Values {
    block_count: [u32; 3],
    group_size: [u16; 3],
    remainder: [u16; 3],
    global_offset: [u64; 3],
    grid_dims: u64,
    printf_buffer: u64,
    hostcall_buffer: u64,
    multigrid_sync: u64,
    heap: u64,
    default_queue: u64,
    completion_action: u64,
    dynamic_lds_size: u64,
    private_base: u32,
    shared_base: u32,
    queue: u64,
}

/// The bytes of [`Values`] that hold an argument.
fn source(kind: HiddenKind) -> Range<usize> {
    let element = |array: usize, size: usize, axis: usize| (array + axis * size, size);
    let block_count = |axis| element(offset_of!(Values, block_count), 4, axis);
    let group_size = |axis| element(offset_of!(Values, group_size), 2, axis);
    let remainder = |axis| element(offset_of!(Values, remainder), 2, axis);
    let global_offset = |axis| element(offset_of!(Values, global_offset), 8, axis);
    let (start, size) = match kind {
        HiddenKind::None => (0, 0),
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
        HiddenKind::GridDims => (offset_of!(Values, grid_dims), 8),
        HiddenKind::PrintfBuffer => (offset_of!(Values, printf_buffer), 8),
        HiddenKind::HostcallBuffer => (offset_of!(Values, hostcall_buffer), 8),
        HiddenKind::MultigridSyncArg => (offset_of!(Values, multigrid_sync), 8),
        HiddenKind::HeapV1 => (offset_of!(Values, heap), 8),
        HiddenKind::DefaultQueue => (offset_of!(Values, default_queue), 8),
        HiddenKind::CompletionAction => (offset_of!(Values, completion_action), 8),
        HiddenKind::DynamicLdsSize => (offset_of!(Values, dynamic_lds_size), 8),
        HiddenKind::PrivateBase => (offset_of!(Values, private_base), 4),
        HiddenKind::SharedBase => (offset_of!(Values, shared_base), 4),
        HiddenKind::QueuePtr => (offset_of!(Values, queue), 8),
    };
    start..start + size
}

/// The copies that put a kernel's hidden arguments in place.
#[derive(Clone, Debug)]
pub(super) struct HiddenWriter(Vec<Run>);

#[derive(Clone, Debug)]
struct Run {
    from: Range<usize>,
    to: usize,
}

impl HiddenWriter {
    pub(super) fn new(kernel: &KernelMetadata<'_>) -> Self {
        let mut runs: Vec<Run> = Vec::new();
        for argument in &kernel.arguments {
            let ArgumentKind::Hidden(kind) = argument.kind else { continue };
            // Values are little-endian, so a narrower place takes the low bytes.
            let whole = source(kind);
            let from = whole.start..whole.start + whole.len().min(argument.size as usize);
            let to = argument.offset as usize;
            match runs.last_mut() {
                _ if from.is_empty() => {}
                Some(last) if last.from.end == from.start && last.to + last.from.len() == to => {
                    last.from.end = from.end;
                }
                _ => runs.push(Run { from, to }),
            }
        }
        Self(runs)
    }

    /// `kernarg` is zeroed and holds every argument.
    #[inline]
    pub(super) fn write(
        &self,
        geometry: &Geometry,
        dynamic_lds_size: u64,
        environment: &Environment,
        kernarg: &mut [u8],
    ) {
        let Geometry { dimensions, global, local, offset } = *geometry;
        let divisor = |axis: usize| u32::from(local[axis]).max(1);
        let values = Values {
            // Only full groups count: the kernel adds the partial one itself.
            block_count: std::array::from_fn(|axis| global[axis] / divisor(axis)),
            group_size: local,
            remainder: std::array::from_fn(|axis| (global[axis] % divisor(axis)) as u16),
            global_offset: offset,
            grid_dims: dimensions.into(),
            printf_buffer: environment.printf_buffer,
            hostcall_buffer: environment.hostcall_buffer,
            multigrid_sync: environment.multigrid_sync,
            heap: environment.heap,
            default_queue: environment.default_queue,
            completion_action: environment.completion_action,
            dynamic_lds_size,
            private_base: (environment.queue.private_aperture >> 32) as u32,
            shared_base: (environment.queue.shared_aperture >> 32) as u32,
            queue: environment.queue.queue,
        };
        let bytes = bytemuck::bytes_of(&values);
        for Run { from, to } in &self.0 {
            let value = &bytes[from.clone()];
            kernarg[*to..*to + value.len()].copy_from_slice(value);
        }
    }
}
