//! What the hardware reads before it starts a kernel.

use bytemuck::{Pod, Zeroable};

use crate::{Error, Processor, Result};

bitflags::bitflags! {
    /// The values that a kernel wants in its first SGPRs, in the order in which they are placed.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct UserSgprs: u16 {
        /// Four registers: a buffer resource for scratch.
        const PRIVATE_SEGMENT_BUFFER = 1 << 0;
        /// Two registers: the address of the AQL packet.
        const DISPATCH_PTR = 1 << 1;
        /// Two registers: the address of the queue.
        const QUEUE_PTR = 1 << 2;
        /// Two registers: the address of the arguments.
        const KERNARG_SEGMENT_PTR = 1 << 3;
        /// Two registers: the packet's index in its queue.
        const DISPATCH_ID = 1 << 4;
        /// Two registers: the start of scratch, for flat instructions.
        const FLAT_SCRATCH_INIT = 1 << 5;
        /// One register: a work-item's scratch size.
        const PRIVATE_SEGMENT_SIZE = 1 << 6;
    }
}

/// The 64 bytes that a packet's kernel object points at, from code object V3 on.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct KernelDescriptor {
    /// Bytes of LDS, without what a launch adds.
    pub group_segment_fixed_size: u32,
    /// Bytes of scratch for each work-item, without a dynamic stack.
    pub private_segment_fixed_size: u32,
    /// Bytes of arguments, or 0 if not stated.
    pub kernarg_size: u32,
    /// Zero.
    pub reserved0: [u8; 4],
    /// From the descriptor to the first instruction.
    pub kernel_code_entry_byte_offset: i64,
    /// Zero.
    pub reserved1: [u8; 20],
    /// The `COMPUTE_PGM_RSRC3` register.
    pub compute_pgm_rsrc3: u32,
    /// The `COMPUTE_PGM_RSRC1` register.
    pub compute_pgm_rsrc1: u32,
    /// The `COMPUTE_PGM_RSRC2` register.
    pub compute_pgm_rsrc2: u32,
    /// The user SGPRs, the wave size and the dynamic stack flag.
    pub kernel_code_properties: u16,
    /// Which arguments are preloaded into SGPRs.
    pub kernarg_preload: u16,
    /// Zero.
    pub reserved2: [u8; 4],
}

const WAVE32_BIT: u32 = 10;
const DYNAMIC_STACK_BIT: u32 = 11;
const V2_DYNAMIC_STACK_BIT: u32 = 20;

fn bits(word: impl Into<u32>, lowest: u32, count: u32) -> u32 {
    (word.into() >> lowest) & ((1 << count) - 1)
}

fn bit(word: impl Into<u32>, index: u32) -> bool {
    bits(word, index, 1) != 0
}

fn read_prefix<T: Pod>(bytes: &[u8]) -> Result<T> {
    let bytes = bytes.get(..size_of::<T>());
    bytes
        .map(bytemuck::pod_read_unaligned)
        .ok_or_else(|| Error::invalid("a kernel descriptor is cut short"))
}

impl KernelDescriptor {
    /// Its size and alignment in memory.
    pub const SIZE: usize = size_of::<Self>();

    /// Reads the descriptor at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        read_prefix(bytes)
    }

    /// Lanes in a wave: 32 or 64.
    pub fn wave_size(&self) -> u32 {
        if bit(self.kernel_code_properties, WAVE32_BIT) { 32 } else { 64 }
    }

    /// Whether the stack can grow past the fixed private size.
    pub fn uses_dynamic_stack(&self) -> bool {
        bit(self.kernel_code_properties, DYNAMIC_STACK_BIT)
    }

    /// The user SGPRs that are asked for.
    pub fn user_sgprs(&self) -> UserSgprs {
        UserSgprs::from_bits_truncate(self.kernel_code_properties)
    }

    /// The number of user SGPRs, which is the index of the first system SGPR.
    pub fn user_sgpr_count(&self, processor: &Processor) -> u32 {
        bits(self.compute_pgm_rsrc2, 1, if processor.version >= [12, 5, 0] { 6 } else { 5 })
    }

    /// The dwords of the kernarg segment that are preloaded into user SGPRs.
    pub fn kernarg_preload_dwords(&self) -> std::ops::Range<u32> {
        let first = bits(self.kernarg_preload, 7, 9);
        first..first + bits(self.kernarg_preload, 0, 7)
    }

    /// The vector registers of each work-item, unified AGPRs included.
    pub fn vgpr_count(&self, processor: &Processor) -> u32 {
        (bits(self.compute_pgm_rsrc1, 0, 6) + 1) * processor.vgpr_encoding_granule(self.wave_size())
    }

    /// The index of the first AGPR in a unified register file.
    pub fn accum_offset(&self) -> u32 {
        (bits(self.compute_pgm_rsrc3, 0, 6) + 1) * 4
    }

    /// The low byte of the `MODE` register, two bits each: rounding of 32-bit values, rounding of
    /// 16- and 64-bit values, and their two denormal modes.
    pub fn float_mode(&self) -> u8 {
        bits(self.compute_pgm_rsrc1, 12, 8) as u8
    }

    /// Whether clamping turns NaN into zero. Up to gfx11.
    pub fn dx10_clamp(&self) -> bool {
        bit(self.compute_pgm_rsrc1, 21)
    }

    /// Whether signalling NaNs are quieted and passed on. Up to gfx11.
    pub fn ieee_mode(&self) -> bool {
        bit(self.compute_pgm_rsrc1, 23)
    }

    /// Whether half-precision overflow gives the largest finite value.
    pub fn fp16_overflow_clamps(&self) -> bool {
        bit(self.compute_pgm_rsrc1, 26)
    }

    /// Whether a work-group spreads over both compute units of a work-group processor.
    pub fn wgp_mode(&self) -> bool {
        bit(self.compute_pgm_rsrc1, 29)
    }

    /// Whether scratch is set up: the wave's offset in an SGPR, or architected flat scratch.
    pub fn enables_private_segment(&self) -> bool {
        bit(self.compute_pgm_rsrc2, 0)
    }

    /// Whether the work-group IDs in x, y and z are wanted.
    pub fn enables_work_group_id(&self) -> [bool; 3] {
        [7, 8, 9].map(|index| bit(self.compute_pgm_rsrc2, index))
    }

    /// Whether the work-group information SGPR is wanted.
    pub fn enables_work_group_info(&self) -> bool {
        bit(self.compute_pgm_rsrc2, 10)
    }

    /// How many work-item IDs are wanted: 1 for x, 2 for x and y, 3 for all.
    pub fn work_item_id_dimensions(&self) -> u32 {
        (bits(self.compute_pgm_rsrc2, 11, 2) + 1).min(3)
    }
}

/// The 256 bytes before a kernel's code in code object V2 (`amd_kernel_code_t`).
///
/// The entry offset, the two registers and the user SGPR bits lie where a [`KernelDescriptor`]
/// has them, so hardware reads both alike.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[allow(missing_docs, reason = "the fields have the names that amd_hsa_kernel_code.h gives them")]
pub struct KernelCodeHeader {
    pub amd_kernel_code_version: [u32; 2],
    pub amd_machine_kind: u16,
    pub amd_machine_version: [u16; 3],
    pub kernel_code_entry_byte_offset: i64,
    pub kernel_code_prefetch_byte_offset: i64,
    pub kernel_code_prefetch_byte_size: u64,
    pub max_scratch_backing_memory_byte_size: u64,
    pub compute_pgm_rsrc1: u32,
    pub compute_pgm_rsrc2: u32,
    pub kernel_code_properties: u32,
    pub workitem_private_segment_byte_size: u32,
    pub workgroup_group_segment_byte_size: u32,
    pub gds_segment_byte_size: u32,
    pub kernarg_segment_byte_size: u64,
    pub workgroup_fbarrier_count: u32,
    pub wavefront_sgpr_count: u16,
    pub workitem_vgpr_count: u16,
    pub reserved_and_debug_registers: [u16; 6],
    pub kernarg_segment_alignment: u8,
    pub group_segment_alignment: u8,
    pub private_segment_alignment: u8,
    pub wavefront_size: u8,
    pub call_convention: i32,
    pub reserved: [u8; 12],
    pub runtime_loader_kernel_symbol: u64,
    pub control_directives: [u64; 16],
}

impl KernelCodeHeader {
    /// Its size and alignment in memory.
    pub const SIZE: usize = size_of::<Self>();

    /// Reads the header at the start of `bytes`.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        read_prefix(bytes)
    }

    /// The same settings in the later form.
    pub fn descriptor(&self) -> KernelDescriptor {
        let shared = UserSgprs::all().bits() | 1 << WAVE32_BIT;
        let dynamic_stack = u16::from(bit(self.kernel_code_properties, V2_DYNAMIC_STACK_BIT));
        KernelDescriptor {
            group_segment_fixed_size: self.workgroup_group_segment_byte_size,
            private_segment_fixed_size: self.workitem_private_segment_byte_size,
            kernarg_size: self.kernarg_segment_byte_size.try_into().unwrap_or(0),
            kernel_code_entry_byte_offset: self.kernel_code_entry_byte_offset,
            compute_pgm_rsrc1: self.compute_pgm_rsrc1,
            compute_pgm_rsrc2: self.compute_pgm_rsrc2,
            kernel_code_properties: (self.kernel_code_properties as u16 & shared)
                | dynamic_stack << DYNAMIC_STACK_BIT,
            ..KernelDescriptor::default()
        }
    }
}

const _: () = assert!(KernelDescriptor::SIZE == 64 && KernelCodeHeader::SIZE == 256);
