//! The AQL kernel dispatch packet.

use bytemuck::{Pod, Zeroable};

/// The 64 bytes that start a kernel, as `hsa_kernel_dispatch_packet_t` lays them out.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
pub struct DispatchPacket {
    /// Packet type, barrier bit and fence scopes. A queue must see this field last.
    pub header: u16,
    /// The number of dimensions.
    pub setup: u16,
    /// Work-items in a work-group.
    pub workgroup_size: [u16; 3],
    /// Zero.
    pub reserved0: u16,
    /// Work-items in the grid.
    pub grid_size: [u32; 3],
    /// Bytes of scratch for each work-item.
    pub private_segment_size: u32,
    /// Bytes of LDS for each work-group.
    pub group_segment_size: u32,
    /// The device address of the kernel descriptor.
    pub kernel_object: u64,
    /// The device address of the arguments.
    pub kernarg_address: u64,
    /// Zero.
    pub reserved2: u64,
    /// A signal to decrement when the kernel ends, or zero.
    pub completion_signal: u64,
}

impl DispatchPacket {
    /// A kernel dispatch that waits for the packets before it, with system-scope fences on both
    /// sides, so that the host and the kernel always see each other's writes.
    pub const HEADER: u16 = {
        const KERNEL_DISPATCH: u16 = 2;
        const BARRIER: u16 = 1 << 8;
        const SYSTEM_SCOPE: u16 = 2;
        KERNEL_DISPATCH | BARRIER | SYSTEM_SCOPE << 9 | SYSTEM_SCOPE << 11
    };

    /// The packet as it goes into a ring.
    #[inline]
    pub fn as_bytes(&self) -> &[u8; 64] {
        bytemuck::cast_ref(self)
    }
}
