//! Memory pools, allocations and copies.

use std::ptr::{null, null_mut};

use bytemuck::Pod;
use parking_lot::Mutex;
use rocclr_core::device::{self, DeviceError, MemoryKind};

use crate::agent::Agent;
use crate::runtime::{Refusal, Runtime, attribute, call, collect, log_failure, pointer};
use crate::sys::*;

/// The alignment that [`device::Device::allocate`] promises.
pub(crate) const PAGE_BYTES: usize = 4096;
const STAGING_BYTES: usize = 4 << 20;

#[derive(Clone, Copy)]
struct Pool {
    runtime: &'static Runtime,
    raw: hsa_amd_memory_pool_t,
}

impl Pool {
    fn of(agent: Agent, segment: hsa_amd_segment_t) -> Result<Vec<Self>, Refusal> {
        let runtime = agent.runtime;
        // SAFETY: `collect` pairs the visitor with its data.
        let all = collect(|visit, data| unsafe {
            call!(runtime, hsa_amd_agent_iterate_memory_pools(agent.raw, visit, data))
        })?;
        let mut pools = Vec::new();
        for pool in all.into_iter().map(|raw| Self { runtime, raw }) {
            if pool.get::<hsa_amd_segment_t>(HSA_AMD_MEMORY_POOL_INFO_SEGMENT)? == segment {
                pools.push(pool);
            }
        }
        Ok(pools)
    }

    /// The first global pool of these agents that can be allocated from and has `flag`.
    fn with_flag(agents: &[Agent], flag: u32) -> Result<Option<Self>, Refusal> {
        for &agent in agents {
            for pool in Self::of(agent, HSA_AMD_SEGMENT_GLOBAL)? {
                if pool.get::<u8>(HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED)? != 0
                    && pool.get::<u32>(HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS)? & flag != 0
                {
                    return Ok(Some(pool));
                }
            }
        }
        Ok(None)
    }

    fn get<T: Pod>(self, name: hsa_amd_memory_pool_info_t) -> Result<T, Refusal> {
        // SAFETY: `attribute` gives room for the value.
        attribute(|value| unsafe {
            call!(self.runtime, hsa_amd_memory_pool_get_info(self.raw, name, value))
        })
    }
}

/// Where each kind of memory comes from, for one GPU.
pub(crate) struct Pools {
    gpu: Agent,
    /// Absent on an APU that has only the host's memory.
    device: Option<Pool>,
    shared: Pool,
    kernarg: Pool,
    pub(crate) lds_bytes: Option<u32>,
}

impl Pools {
    pub(crate) fn find(gpu: Agent) -> Result<Self, DeviceError> {
        let cpus = Agent::all(gpu.runtime, HSA_DEVICE_TYPE_CPU)?;
        let host_pool = |flag, kind| {
            Pool::with_flag(&cpus, flag)?.ok_or_else(|| {
                DeviceError::Unavailable(format!("the HSA runtime offers no {kind} memory"))
            })
        };
        let lds = Pool::of(gpu, HSA_AMD_SEGMENT_GROUP)?.pop();
        let lds_bytes =
            lds.map(|pool| pool.get::<usize>(HSA_AMD_MEMORY_POOL_INFO_SIZE)).transpose()?;
        Ok(Self {
            gpu,
            device: Pool::with_flag(&[gpu], HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)?,
            shared: host_pool(HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, "fine-grained")?,
            kernarg: host_pool(HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT, "kernarg")?,
            lds_bytes: lds_bytes.map(|bytes| bytes as u32),
        })
    }

    pub(crate) fn device_bytes(&self) -> Result<u64, Refusal> {
        Ok(self.device.unwrap_or(self.shared).get::<usize>(HSA_AMD_MEMORY_POOL_INFO_SIZE)? as u64)
    }

    /// Whether every link between the GPU and the host's memory carries 64-bit atomics.
    pub(crate) fn has_host_atomics(&self) -> Result<bool, Refusal> {
        let (runtime, gpu, pool) = (self.gpu.runtime, self.gpu.raw, self.shared.raw);
        // SAFETY: each use below gives room for the value.
        let get = |name, value| unsafe {
            call!(runtime, hsa_amd_agent_memory_pool_get_info(gpu, pool, name, value))
        };
        let hops: u32 =
            attribute(|value| get(HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, value))?;
        let mut links = vec![hsa_amd_memory_pool_link_info_t::default(); hops as usize];
        if hops > 0 {
            get(HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, links.as_mut_ptr().cast())?;
        }
        Ok(links.iter().all(|link| link.atomic_support_64bit))
    }
}

pub(crate) struct Memory {
    runtime: &'static Runtime,
    address: u64,
    host_visible: bool,
}

impl Memory {
    pub(crate) fn zeroed(
        pools: &Pools,
        size: usize,
        kind: MemoryKind,
    ) -> Result<Self, DeviceError> {
        let (gpu, runtime) = (pools.gpu, pools.gpu.runtime);
        gpu.check_alive()?;
        let (pool, host_visible) = match (kind, pools.device) {
            (MemoryKind::Device, Some(pool)) => (pool, false),
            (MemoryKind::Device | MemoryKind::Shared, _) => (pools.shared, true),
            (MemoryKind::Kernarg, _) => (pools.kernarg, true),
        };
        // A fill writes whole words.
        let padded = size.checked_next_multiple_of(4).ok_or(DeviceError::OutOfMemory(size))?;
        let mut start = null_mut();
        // SAFETY: the pool allows allocation, and `start` can be written.
        unsafe { call!(runtime, hsa_amd_memory_pool_allocate(pool.raw, padded, 0, &mut start)) }
            .map_err(|refusal| match refusal.status {
                HSA_STATUS_ERROR_OUT_OF_RESOURCES | HSA_STATUS_ERROR_INVALID_ALLOCATION => {
                    DeviceError::OutOfMemory(size)
                }
                _ => refusal.into(),
            })?;
        let memory = Self { runtime, address: start.expose_provenance() as u64, host_visible };
        if !start.addr().is_multiple_of(PAGE_BYTES) {
            return Err(DeviceError::Driver(format!(
                "memory at {start:p} is not aligned to a page"
            )));
        }
        // SAFETY: the block is new and has `padded` bytes; the host touches only its own pools.
        unsafe {
            if host_visible {
                start.write_bytes(0, padded);
                call!(runtime, hsa_amd_agents_allow_access(1, &gpu.raw, null(), start))?;
            } else {
                call!(runtime, hsa_amd_memory_fill(start, 0, padded / 4))?;
            }
        }
        Ok(memory)
    }
}

impl device::Memory for Memory {
    fn address(&self) -> u64 {
        self.address
    }

    fn host_visible(&self) -> bool {
        self.host_visible
    }

    /// The driver reports a fault by its address alone.
    fn set_label(&self, _: rocclr_core::device::Label) {}
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: the block came from a pool, and the core holds it until no packet can use it.
        log_failure(unsafe {
            call!(self.runtime, hsa_amd_memory_pool_free(pointer(self.address)))
        });
    }
}

/// Whose memory an address is in.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// The program's: the runtime does not know it.
    Program,
    Gpu,
    /// The host's, from one of the runtime's pools.
    HostPool,
}

fn owner(gpu: Agent, address: u64) -> Result<Owner, Refusal> {
    let size = size_of::<hsa_amd_pointer_info_t>() as u32;
    let mut info = hsa_amd_pointer_info_t { size, ..Default::default() };
    // SAFETY: `info` states its size, and no list of agents is asked for.
    unsafe {
        call!(
            gpu.runtime,
            hsa_amd_pointer_info(pointer(address), &mut info, None, null_mut(), null_mut())
        )
    }?;
    Ok(match info.type_ {
        HSA_EXT_POINTER_TYPE_UNKNOWN => Owner::Program,
        _ if info.agentOwner.handle == gpu.raw.handle => Owner::Gpu,
        _ => Owner::HostPool,
    })
}

/// Carries the program's own memory to and from the GPU's.
///
/// Left to itself, the runtime pins the program's pages for each copy. That is slow for small
/// copies, and asks for write access even to a source that is a constant.
#[derive(Default)]
pub(crate) struct Staging(Mutex<Option<Memory>>);

impl Staging {
    /// # Safety
    /// As for [`device::Device::copy`].
    pub(crate) unsafe fn copy(
        &self,
        pools: &Pools,
        to: u64,
        from: u64,
        size: usize,
    ) -> Result<(), DeviceError> {
        // SAFETY: the ranges are the caller's, parts of them, or within the staging block.
        let copy = |to, from, size| unsafe {
            call!(pools.gpu.runtime, hsa_memory_copy(pointer(to), pointer(from), size))
        };
        let owners = [owner(pools.gpu, to)?, owner(pools.gpu, from)?];
        if !(owners.contains(&Owner::Program) && owners.contains(&Owner::Gpu)) {
            return Ok(copy(to, from, size)?);
        }
        let block = &mut *self.0.lock();
        let block = match block {
            Some(block) => block,
            None => block.insert(Memory::zeroed(pools, STAGING_BYTES, MemoryKind::Shared)?),
        };
        for done in (0..size).step_by(STAGING_BYTES) {
            let count = STAGING_BYTES.min(size - done);
            copy(block.address, from + done as u64, count)?;
            copy(to + done as u64, block.address, count)?;
        }
        Ok(())
    }
}
