//! Reads a dispatch packet and its kernel descriptor, and builds each wave's first registers.

use std::sync::Arc;

use rocclr_elfio::{KernelDescriptor, Processor, UserSgprs};

use super::access::SCRATCH_DESCRIPTOR;
use super::context::{Context, LDS_BYTES};
use super::program::Variant;
use super::wave::{LANES, Mode, ONES, Row, SINK, Slot, Wave};
use crate::isa::{EXEC, TTMP0};
use crate::memory::{self, Region};
use crate::{Cause, Gpu, Operation, WorkItem};

/// A kernel dispatch packet.
#[repr(C)]
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Packet {
    header: u16,
    dimensions: u16,
    group_size: [u16; 3],
    reserved0: u16,
    grid_size: [u32; 3],
    private_size: u32,
    lds_size: u32,
    kernel_object: u64,
    kernargs: u64,
    reserved1: u64,
    completion_signal: u64,
}

/// Where a packet came from.
pub(crate) struct Origin {
    pub(crate) queue: u64,
    pub(crate) packet: u64,
    pub(crate) index: u64,
    pub(crate) scratch_bytes_per_wave: u64,
}

/// The command processor has no more registers to pass values in.
const MAX_USER_SGPRS: usize = 16;
const KERNARG_ALIGNMENT: u64 = 16;

pub(crate) struct Launch {
    processor: &'static Processor,
    descriptor: KernelDescriptor,
    pub(crate) code: Arc<Region>,
    pub(crate) entry: u64,
    pub(crate) variant: Variant,
    pub(crate) lds_size: u32,
    pub(crate) private_size: u32,
    grid_size: [u32; 3],
    group_size: [u32; 3],
    pub(crate) group_counts: [u32; 3],
    user_sgprs: [u32; MAX_USER_SGPRS],
    /// Where the three work-group IDs, the work-group information and the scratch offset go.
    system_sgprs: [u8; 5],
}

fn require(condition: bool, complaint: impl FnOnce() -> String) -> Result<(), Cause> {
    if condition { Ok(()) } else { Err(Cause::InvalidPacket(complaint())) }
}

impl Launch {
    pub(crate) fn new(
        gpu: &Gpu,
        packet: &[u64; 8],
        origin: &Origin,
        context: &mut Context,
    ) -> Result<Self, Cause> {
        let (processor, packet) = (gpu.processor, bytemuck::must_cast::<_, Packet>(*packet));
        let object = packet.kernel_object;
        let mut descriptor = KernelDescriptor::default();
        let readable = context.read_widened(object, bytemuck::bytes_of_mut(&mut descriptor), 0);
        let entry = object.wrapping_add_signed(descriptor.kernel_code_entry_byte_offset);
        let code = readable.ok().and_then(|()| memory::find(entry, 4, Operation::Execute));
        let code = code.ok_or_else(|| {
            Cause::InvalidPacket(format!("{object:#x} is not the descriptor of a loaded kernel"))
        })?;
        let wave64 = descriptor.wave_size() == 64;
        let mut mode = u32::from(descriptor.float_mode());
        for (bit, is_set) in [
            (Mode::DX10_CLAMP, descriptor.dx10_clamp() || gpu.isa.generation() >= 12),
            (Mode::IEEE, descriptor.ieee_mode()),
            (Mode::FP16_OVERFLOW, descriptor.fp16_overflow_clamps()),
        ] {
            mode |= if is_set { bit } else { 0 };
        }
        let group_size = packet.group_size.map(u32::from);
        check(processor, &packet, origin, descriptor.wave_size())?;
        let mut launch = Self {
            processor,
            descriptor,
            code,
            entry,
            variant: Variant { isa: gpu.isa, wave64, mode: Mode(mode) },
            lds_size: packet.lds_size.next_multiple_of(4),
            private_size: packet.private_size.next_multiple_of(4),
            grid_size: packet.grid_size,
            group_size,
            group_counts: [0, 1, 2].map(|axis| packet.grid_size[axis].div_ceil(group_size[axis])),
            user_sgprs: [0; MAX_USER_SGPRS],
            system_sgprs: system_sgprs(&descriptor, processor),
        };
        launch.set_user_sgprs(packet.kernargs, origin, context)?;
        Ok(launch)
    }

    fn set_user_sgprs(
        &mut self,
        kernargs: u64,
        origin: &Origin,
        context: &mut Context,
    ) -> Result<(), Cause> {
        let pair = |value: u64| [value as u32, (value >> 32) as u32];
        let values: [(UserSgprs, &[u32]); _] = [
            (UserSgprs::PRIVATE_SEGMENT_BUFFER, &SCRATCH_DESCRIPTOR),
            (UserSgprs::DISPATCH_PTR, &pair(origin.packet)),
            (UserSgprs::QUEUE_PTR, &pair(origin.queue)),
            (UserSgprs::KERNARG_SEGMENT_PTR, &pair(kernargs)),
            (UserSgprs::DISPATCH_ID, &pair(origin.index)),
            (UserSgprs::FLAT_SCRATCH_INIT, &[0, 0]),
            (UserSgprs::PRIVATE_SEGMENT_SIZE, &[self.private_size]),
        ];
        let mut count = 0;
        for (_, words) in values.iter().filter(|(it, _)| self.descriptor.user_sgprs().contains(*it))
        {
            self.user_sgprs[count..][..words.len()].copy_from_slice(words);
            count += words.len();
        }
        let preloaded = self.descriptor.kernarg_preload_dwords();
        let preloaded = if self.processor.kernarg_preload { preloaded } else { 0..0 };
        let wanted = count + preloaded.len();
        let room = MAX_USER_SGPRS.min(self.descriptor.user_sgpr_count(self.processor) as usize);
        require(wanted <= room, || format!("the kernel wants {wanted} user SGPRs and has {room}"))?;
        if !preloaded.is_empty() {
            let registers = &mut self.user_sgprs[count..wanted];
            let address = kernargs.wrapping_add(4 * u64::from(preloaded.start));
            context.read_widened(address, bytemuck::cast_slice_mut(registers), 3)?;
            // The first 256 bytes are for firmware that cannot preload.
            self.entry += 256;
        }
        Ok(())
    }

    pub(crate) fn wave_lanes(&self) -> usize {
        if self.variant.wave64 { 64 } else { 32 }
    }

    pub(crate) fn waves(&self, items: usize) -> usize {
        items.div_ceil(LANES).div_ceil(if self.variant.wave64 { 2 } else { 1 })
    }

    /// The size of a work-group, which is smaller at the far edges of a non-uniform grid.
    pub(crate) fn shape(&self, group: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            self.group_size[axis].min(self.grid_size[axis] - group[axis] * self.group_size[axis])
        })
    }

    pub(crate) fn work_item(&self, group: [u32; 3], flat_id: u32) -> WorkItem {
        let [width, height, _] = self.shape(group);
        let local = [flat_id % width, flat_id / width % height, flat_id / width / height];
        let global =
            [0, 1, 2].map(|axis| (group[axis] * self.group_size[axis]).wrapping_add(local[axis]));
        WorkItem { global, group, local }
    }

    /// Fills `rows` with the first three VGPRs of each 32 work-items of a work-group.
    pub(crate) fn work_item_ids(&self, [width, height, depth]: [u32; 3], rows: &mut Vec<[Row; 3]>) {
        let items = (width * height * depth) as usize;
        rows.clear();
        rows.resize(items.next_multiple_of(self.wave_lanes()) / LANES, [Row::splat(0); 3]);
        let wanted = self.descriptor.work_item_id_dimensions();
        let [mut x, mut y, mut z] = [0; 3];
        for item in 0..items {
            let mut ids = [x, if wanted > 1 { y } else { 0 }, if wanted > 2 { z } else { 0 }];
            if self.processor.packed_work_item_ids {
                ids[0] |= ids[1] << 10 | ids[2] << 20;
            }
            for (row, id) in rows[item / LANES].iter_mut().zip(ids) {
                row.0[item % LANES] = id;
            }
            (x, y) = if x + 1 == width { (0, y + 1) } else { (x + 1, y) };
            (y, z) = if y == height { (0, z + 1) } else { (y, z) };
        }
    }

    /// Readies wave `index` of a work-group of `items` work-items.
    pub(crate) fn start(
        &self,
        wave: &mut Wave,
        group: [u32; 3],
        index: usize,
        items: usize,
        ids: &[[Row; 3]],
    ) {
        let lanes = self.wave_lanes();
        (wave.pc, wave.mode, wave.index) = (self.entry, self.variant.mode, index as u32);
        wave.sgprs[..MAX_USER_SGPRS].copy_from_slice(&self.user_sgprs);
        // Before gfx10.3 there is no field for the wave's index, but the ordered append term holds it.
        let index_bit = if self.processor.version < [10, 3, 0] { 6 } else { 20 };
        let info = u32::from(index == 0) << 31 | (index << index_bit | self.waves(items)) as u32;
        // Each wave's scratch has a base of its own, so its offset is 0.
        let values = [group[0], group[1], group[2], info, 0];
        for (register, value) in self.system_sgprs.into_iter().zip(values) {
            wave.set_sgpr(register, value);
        }
        if self.processor.work_group_ids_in_ttmps {
            wave.set_sgpr(TTMP0 + 7, group[1] & 0xffff | group[2] << 16);
            wave.set_sgpr(TTMP0 + 8, (index as u32) << 25);
            wave.set_sgpr(TTMP0 + 9, group[0]);
        }
        wave.set_sgpr_pair(EXEC, u64::MAX >> (64 - lanes.min(items - index * lanes)));
        wave.set_sgpr_pair(ONES, u64::MAX);
        let halves = lanes / LANES;
        for (half, ids) in (0..).zip(&ids[index * halves..][..halves]) {
            let rows = wave.rows_mut(Slot::new(0, half));
            rows[0] = ids[0];
            if !self.processor.packed_work_item_ids {
                (rows[1], rows[2]) = (ids[1], ids[2]);
            }
        }
    }
}

fn system_sgprs(descriptor: &KernelDescriptor, processor: &Processor) -> [u8; 5] {
    let mut free = descriptor.user_sgpr_count(processor) as u8..;
    let [x, y, z] = descriptor.enables_work_group_id();
    [x, y, z, descriptor.enables_work_group_info(), descriptor.enables_private_segment()]
        .map(|is_wanted| if is_wanted { free.next().unwrap_or(SINK) } else { SINK })
}

fn check(
    processor: &Processor,
    packet: &Packet,
    origin: &Origin,
    wave_size: u32,
) -> Result<(), Cause> {
    let Packet { group_size, lds_size, private_size, .. } = *packet;
    let name = processor.name;
    require(processor.supports_wave_size(wave_size), || format!("{name} has no wave{wave_size}"))?;
    require(packet.dimensions & 3 != 0, || "the grid has no dimensions".into())?;
    for (what, address, alignment) in [
        ("kernel descriptor", packet.kernel_object, KernelDescriptor::SIZE as u64),
        ("kernarg segment", packet.kernargs, KERNARG_ALIGNMENT),
    ] {
        require(address.is_multiple_of(alignment), || {
            format!("the {what} at {address:#x} is not aligned to {alignment} bytes")
        })?;
    }
    let items: u64 = group_size.iter().map(|&size| u64::from(size)).product();
    let most = processor.max_work_group_size;
    require((1..=most.into()).contains(&items), || {
        format!("a work-group of {group_size:?} has {items} work-items, not 1 to {most}")
    })?;
    require(lds_size as usize <= LDS_BYTES, || {
        format!("{lds_size} bytes of LDS are more than the {LDS_BYTES} of {name}")
    })?;
    let (needed, set_aside) =
        (u64::from(private_size) * u64::from(wave_size), origin.scratch_bytes_per_wave);
    require(needed <= set_aside, || {
        format!("a wave needs {needed} bytes of scratch, and the queue has {set_aside} for each")
    })?;
    let most = processor.max_scratch_bytes_per_lane(wave_size);
    require(private_size <= most, || {
        format!("{private_size} bytes of private memory are more than the {most} of {name}")
    })
}
