//! The runtime's CPUs and GPUs, and what they say of themselves.

use bytemuck::Pod;
use rocclr_core::device::{DeviceError, DeviceInfo};
use rocclr_core::elfio::Target;
use rocclr_core::launch::Limits;

use crate::memory::Pools;
use crate::runtime::{ATTRIBUTE_BYTES, Refusal, Runtime, attribute, call, collect};
use crate::sys::*;

#[derive(Clone, Copy)]
pub(crate) struct Agent {
    pub(crate) runtime: &'static Runtime,
    pub(crate) raw: hsa_agent_t,
}

impl Agent {
    pub(crate) fn all(
        runtime: &'static Runtime,
        kind: hsa_device_type_t,
    ) -> Result<Vec<Self>, Refusal> {
        let mut agents = Vec::new();
        // SAFETY: `collect` pairs the visitor with its data.
        let all = collect(|visit, data| unsafe { call!(runtime, hsa_iterate_agents(visit, data)) });
        for raw in all? {
            let agent = Self { runtime, raw };
            if agent.get::<hsa_device_type_t>(HSA_AGENT_INFO_DEVICE)? == kind {
                agents.push(agent);
            }
        }
        Ok(agents)
    }

    pub(crate) fn get<T: Pod>(self, name: hsa_agent_info_t) -> Result<T, Refusal> {
        // SAFETY: `attribute` gives room for the value.
        attribute(|value| unsafe { call!(self.runtime, hsa_agent_get_info(self.raw, name, value)) })
    }

    /// Fails once the driver has stopped this GPU for the process.
    pub(crate) fn check_alive(self) -> Result<(), DeviceError> {
        self.runtime.watch.check_alive(self.raw)
    }

    pub(crate) fn describe(self, index: usize, pools: &Pools) -> Result<DeviceInfo, DeviceError> {
        let target = self.target()?;
        let product = text(&self.get::<[u8; 64]>(HSA_AMD_AGENT_INFO_PRODUCT_NAME)?);
        let compute_units: u32 = self.get(HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT)?;
        let extensions: u8 = self.get(HSA_AGENT_INFO_EXTENSIONS)?;
        let table = Limits::of(target.processor);
        let limits = Limits {
            max_work_group_size: self.get(HSA_AGENT_INFO_WORKGROUP_MAX_SIZE)?,
            lds_bytes: pools.lds_bytes.unwrap_or(table.lds_bytes),
            cache_line_bytes: match self.get(HSA_AMD_AGENT_INFO_CACHELINE_SIZE)? {
                0 => table.cache_line_bytes,
                bytes => bytes,
            },
            ..table
        };
        Ok(DeviceInfo {
            id: format!("rocr:{index}"),
            name: if product.is_empty() {
                target.to_string()
            } else {
                format!("{product}, {target}")
            },
            target,
            emulated: false,
            compute_units,
            max_waves: compute_units * self.get::<u32>(HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU)?,
            memory_bytes: pools.device_bytes()?,
            limits,
            images: target.processor.images && extensions & 1 << HSA_EXTENSION_IMAGES != 0,
            host_atomics: pools.has_host_atomics()?,
        })
    }

    /// The first ISA is the chip's own, and any others are generic. A chip too new for the table
    /// is driven through one of those.
    fn target(self) -> Result<Target, DeviceError> {
        let runtime = self.runtime;
        // SAFETY: `collect` pairs the visitor with its data.
        let isas = collect(|visit, data| unsafe {
            call!(runtime, hsa_agent_iterate_isas(self.raw, visit, data))
        })?;
        let mut first_fault = None;
        for isa in isas {
            // SAFETY: `attribute` gives room for a length, and for a name of a length below that.
            let get =
                |name, value| unsafe { call!(runtime, hsa_isa_get_info_alt(isa, name, value)) };
            if attribute::<u32>(|value| get(HSA_ISA_INFO_NAME_LENGTH, value))?
                >= ATTRIBUTE_BYTES as u32
            {
                continue;
            }
            match text(&attribute::<[u8; ATTRIBUTE_BYTES]>(|value| get(HSA_ISA_INFO_NAME, value))?)
                .parse()
            {
                Ok(target) => return Ok(target),
                Err(why) => first_fault = first_fault.or(Some(why)),
            }
        }
        let why = first_fault.map_or("it names no instruction set".into(), |why| why.to_string());
        Err(DeviceError::Unavailable(format!("the GPU is not supported: {why}")))
    }
}

fn text(padded: &[u8]) -> String {
    let end = padded.iter().position(|&byte| byte == 0).unwrap_or(padded.len());
    String::from_utf8_lossy(&padded[..end]).trim().to_owned()
}
