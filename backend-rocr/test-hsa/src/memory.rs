//! Memory pools. New memory is dirty, a GPU cannot reach the host's until it is allowed to, and
//! the host faults on a GPU's whenever no kernel or copy is running.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rocclr_backend_rocr::sys::*;
use rocclr_core::device::Device;
use rocclr_emulator::{Access, Allocation};

use crate::agent::{CPU, Visitor, gpu, visit};
use crate::{OK, Table, answer};

const POOL_BYTES: usize = 4 << 30;
const COARSE: u32 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED;
const FINE: u32 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
const KERNARG: u32 = HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT | FINE;
const LDS: u32 = 0;

/// A pool's handle is its agent's, followed by a byte of its flags.
fn pool_parts(pool: hsa_amd_memory_pool_t) -> (hsa_agent_t, u32) {
    (hsa_agent_t { handle: pool.handle >> 8 }, pool.handle as u32 & 0xff)
}

pub(crate) struct Block {
    memory: Allocation,
    owner: hsa_agent_t,
    pub(crate) gpu_may_access: AtomicBool,
}

impl Block {
    fn set_exposed(&self, exposed: bool) {
        if self.owner.handle != CPU.handle {
            let protection =
                if exposed { libc::PROT_READ | libc::PROT_WRITE } else { libc::PROT_NONE };
            // SAFETY: an allocation starts on a page, and its guard covers the rest of its last.
            let status = unsafe {
                libc::mprotect(self.memory.as_ptr().cast(), self.memory.size(), protection)
            };
            assert_eq!(status, 0, "mprotect failed");
        }
    }
}

static BLOCKS: Table<Block> = Table::new("memory block");

/// The block in which a range starts. The range must end in it too.
pub(crate) fn block_at(address: u64, size: usize) -> Option<Arc<Block>> {
    let blocks = BLOCKS.objects.lock();
    let (start, block) = blocks.range(..=address).next_back()?;
    let room =
        block.memory.size().checked_sub((address - start) as usize).filter(|&room| room > 0)?;
    require!(size <= room, "{size} bytes at {address:#x} run past the end of their block");
    Some(block.clone())
}

static EXPOSURES: Mutex<usize> = Mutex::new(0);

/// While one of these lives, the GPUs' memory can be touched.
pub(crate) struct Exposure(());

impl Exposure {
    pub(crate) fn new() -> Self {
        Self::count(|count| count + 1);
        Self(())
    }

    fn count(change: fn(usize) -> usize) {
        let mut count = EXPOSURES.lock();
        let was_exposed = *count > 0;
        *count = change(*count);
        if was_exposed != (*count > 0) {
            BLOCKS.objects.lock().values().for_each(|block| block.set_exposed(!was_exposed));
        }
    }
}

impl Drop for Exposure {
    fn drop(&mut self) {
        Self::count(|count| count - 1);
    }
}

exports! {
    fn hsa_amd_agent_iterate_memory_pools(
        agent: hsa_agent_t, visitor: Visitor<hsa_amd_memory_pool_t>, data: *mut c_void
    ) -> hsa_status_t {
        let flags = if agent.handle == CPU.handle { [COARSE, FINE, KERNARG] } else { [FINE, LDS, COARSE] };
        let pool = |flags| hsa_amd_memory_pool_t { handle: agent.handle << 8 | u64::from(flags) };
        visit(flags.map(pool), visitor, data)
    }

    fn hsa_amd_memory_pool_get_info(
        pool: hsa_amd_memory_pool_t, name: hsa_amd_memory_pool_info_t, value: *mut c_void
    ) -> hsa_status_t {
        match (name, pool_parts(pool)) {
            (HSA_AMD_MEMORY_POOL_INFO_SEGMENT, (_, LDS)) => answer(value, HSA_AMD_SEGMENT_GROUP),
            (HSA_AMD_MEMORY_POOL_INFO_SEGMENT, _) => answer(value, HSA_AMD_SEGMENT_GLOBAL),
            (HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, (_, flags)) => answer(value, flags),
            (HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, (_, flags)) => answer(value, flags != LDS),
            (HSA_AMD_MEMORY_POOL_INFO_SIZE, (agent, LDS)) => {
                answer(value, gpu(agent).device.info().limits.lds_bytes as usize)
            }
            (HSA_AMD_MEMORY_POOL_INFO_SIZE, _) => answer(value, POOL_BYTES),
            _ => HSA_STATUS_ERROR_INVALID_ARGUMENT,
        }
    }

    fn hsa_amd_agent_memory_pool_get_info(
        agent: hsa_agent_t, _pool: hsa_amd_memory_pool_t, name: hsa_amd_agent_memory_pool_info_t, value: *mut c_void
    ) -> hsa_status_t {
        // gfx900 stands for a GPU whose second link lacks atomics.
        let atomics = [true, gpu(agent).target().processor.name != "gfx900"];
        let link = |atomic_support_64bit| hsa_amd_memory_pool_link_info_t { atomic_support_64bit, ..Default::default() };
        match name {
            HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS => answer(value, atomics.len() as u32),
            HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO => answer(value, atomics.map(link)),
            _ => HSA_STATUS_ERROR_INVALID_ARGUMENT,
        }
    }

    fn hsa_amd_memory_pool_allocate(
        pool: hsa_amd_memory_pool_t, size: usize, flags: u32, start: *mut *mut c_void
    ) -> hsa_status_t {
        let (owner, pool_flags) = pool_parts(pool);
        require!(size > 0 && flags == 0, "an allocation has a size and no flags");
        if pool_flags == LDS || size > POOL_BYTES {
            return HSA_STATUS_ERROR_INVALID_ALLOCATION;
        }
        let on_gpu = owner.handle != CPU.handle;
        let access = if on_gpu { Access::ReadWrite } else { Access::None };
        let Ok(memory) = Allocation::new(size, access, "a block") else {
            return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
        };
        memory.as_ptr().write_bytes(0xcd, size.min(1 << 20));
        start.write(memory.as_ptr().cast());
        let _exposure = Exposure::new();
        BLOCKS.add_as(memory.address(), Block { memory, owner, gpu_may_access: on_gpu.into() });
        OK
    }

    fn hsa_amd_memory_pool_free(start: *mut c_void) -> hsa_status_t {
        let _exposure = Exposure::new();
        BLOCKS.destroy(start.addr() as u64)
    }

    fn hsa_amd_agents_allow_access(
        count: u32, agents: *const hsa_agent_t, flags: *const u32, start: *const c_void
    ) -> hsa_status_t {
        require!(count > 0 && flags.is_null(), "access needs agents and takes no flags");
        std::slice::from_raw_parts(agents, count as usize).iter().for_each(|&agent| _ = gpu(agent));
        let block = BLOCKS.get(start.addr() as u64);
        block.memory.set_access(Access::ReadWrite);
        block.gpu_may_access.store(true, Relaxed);
        OK
    }

    fn hsa_amd_memory_fill(start: *mut c_void, value: u32, count: usize) -> hsa_status_t {
        require!(start.cast::<u32>().is_aligned(), "a fill starts on a word");
        if block_at(start.addr() as u64, count * 4).is_none() {
            return HSA_STATUS_ERROR_INVALID_ALLOCATION;
        }
        let _exposure = Exposure::new();
        std::slice::from_raw_parts_mut(start.cast::<u32>(), count).fill(value);
        OK
    }

    fn hsa_memory_copy(to: *mut c_void, from: *const c_void, size: usize) -> hsa_status_t {
        require!(to.addr().abs_diff(from.addr()) >= size, "the ranges of a copy must not overlap");
        let _blocks = [to.addr(), from.addr()].map(|address| block_at(address as u64, size));
        let _exposure = Exposure::new();
        to.copy_from_nonoverlapping(from, size);
        OK
    }

    fn hsa_amd_pointer_info(
        pointer: *const c_void,
        info: *mut hsa_amd_pointer_info_t,
        _allocate: Option<unsafe extern "C" fn(usize) -> *mut c_void>,
        _agent_count: *mut u32,
        _agents: *mut *mut hsa_agent_t,
    ) -> hsa_status_t {
        require!((*info).size > 0, "a pointer query states its structure's size");
        let block = block_at(pointer.addr() as u64, 0);
        (*info).type_ = if block.is_some() { HSA_EXT_POINTER_TYPE_HSA } else { HSA_EXT_POINTER_TYPE_UNKNOWN };
        (*info).agentOwner = block.map(|block| block.owner).unwrap_or_default();
        OK
    }
}
