//! The system: one CPU, and the GPUs that `ROCCLR_TEST_HSA_GPUS` lists.

use std::ffi::{CStr, c_char, c_void};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;

use rocclr_backend_pal::PalDevice;
use rocclr_backend_rocr::sys::*;
use rocclr_core::device::Device;
use rocclr_core::elfio::Target;

use crate::{OK, answer, violation};

const DEFAULT_GPUS: &str = "gfx1030,gfx90a:sramecc+:xnack-,gfx900:xnack-";

pub(crate) const CPU: hsa_agent_t = hsa_agent_t { handle: 1 };
pub(crate) const TICKS_PER_SECOND: u64 = 100_000_000;
/// Small, so that tests wrap the ring and fill it.
pub(crate) const MAX_QUEUE_PACKETS: u32 = 128;

pub(crate) struct Gpu {
    pub(crate) agent: hsa_agent_t,
    /// Loads code and makes descriptors.
    pub(crate) device: PalDevice,
    /// Set by a memory fault, after which nothing more runs.
    pub(crate) lost: AtomicBool,
}

impl Gpu {
    pub(crate) fn target(&self) -> Target {
        self.device.info().target
    }
}

static GPUS: OnceLock<Vec<Gpu>> = OnceLock::new();

pub(crate) fn gpus() -> &'static [Gpu] {
    GPUS.get().unwrap_or_else(|| violation(format_args!("hsa_init comes first")))
}

pub(crate) fn gpu(agent: hsa_agent_t) -> &'static Gpu {
    let gpu = gpus().iter().find(|gpu| gpu.agent.handle == agent.handle);
    gpu.unwrap_or_else(|| violation(format_args!("{:#x} is no GPU agent", agent.handle)))
}

fn open_gpus() -> Vec<Gpu> {
    let ids = std::env::var("ROCCLR_TEST_HSA_GPUS").unwrap_or(DEFAULT_GPUS.into());
    let open = |(handle, id): (u64, &str)| Gpu {
        agent: hsa_agent_t { handle },
        device: PalDevice::new(id.parse().expect("a target ID")).expect("an emulated processor"),
        lost: AtomicBool::new(false),
    };
    (CPU.handle + 1..).zip(ids.split_terminator(',')).map(open).collect()
}

pub(crate) type Visitor<T> = Option<unsafe extern "C" fn(T, *mut c_void) -> hsa_status_t>;

/// # Safety
/// `visitor` must accept `data`.
pub(crate) unsafe fn visit<T>(
    items: impl IntoIterator<Item = T>,
    visitor: Visitor<T>,
    data: *mut c_void,
) -> hsa_status_t {
    let Some(visitor) = visitor else { return HSA_STATUS_ERROR_INVALID_ARGUMENT };
    // SAFETY: the caller's promise.
    let mut statuses = items.into_iter().map(|item| unsafe { visitor(item, data) });
    statuses.find(|&status| status != OK).unwrap_or(OK)
}

/// An ISA's handle is its agent's, with this added for the generic one.
const GENERIC_ISA: u64 = 1 << 32;

fn status_text(status: hsa_status_t) -> &'static CStr {
    match status {
        HSA_STATUS_ERROR_EXCEPTION => c"HSA_STATUS_ERROR_EXCEPTION",
        _ => c"an HSA error",
    }
}

exports! {
    fn hsa_init() -> hsa_status_t {
        GPUS.get_or_init(open_gpus);
        OK
    }

    fn hsa_status_string(status: hsa_status_t, text: *mut *const c_char) -> hsa_status_t {
        answer(text.cast(), status_text(status).as_ptr())
    }

    fn hsa_system_get_info(name: hsa_system_info_t, value: *mut c_void) -> hsa_status_t {
        match name {
            HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY => answer(value, TICKS_PER_SECOND),
            _ => HSA_STATUS_ERROR_INVALID_ARGUMENT,
        }
    }

    fn hsa_iterate_agents(visitor: Visitor<hsa_agent_t>, data: *mut c_void) -> hsa_status_t {
        visit([CPU].into_iter().chain(gpus().iter().map(|gpu| gpu.agent)), visitor, data)
    }

    fn hsa_agent_get_info(agent: hsa_agent_t, name: hsa_agent_info_t, value: *mut c_void) -> hsa_status_t {
        if agent.handle == CPU.handle && name == HSA_AGENT_INFO_DEVICE {
            return answer(value, HSA_DEVICE_TYPE_CPU);
        }
        let info = gpu(agent).device.info();
        match name {
            HSA_AGENT_INFO_DEVICE => answer(value, HSA_DEVICE_TYPE_GPU),
            HSA_AGENT_INFO_QUEUE_MAX_SIZE => answer(value, MAX_QUEUE_PACKETS),
            HSA_AGENT_INFO_QUEUE_TYPE => answer(value, HSA_QUEUE_TYPE_MULTI),
            HSA_AGENT_INFO_WORKGROUP_MAX_SIZE => answer(value, info.limits.max_work_group_size),
            HSA_AGENT_INFO_EXTENSIONS => {
                let mut mask = [0u8; 128];
                mask[0] = u8::from(info.images) << HSA_EXTENSION_IMAGES;
                answer(value, mask)
            }
            HSA_AMD_AGENT_INFO_PRODUCT_NAME => {
                let mut name = [0u8; 64];
                name[..12].copy_from_slice(b"emulated GPU");
                answer(value, name)
            }
            HSA_AMD_AGENT_INFO_CACHELINE_SIZE => answer(value, info.limits.cache_line_bytes),
            HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT => answer(value, info.compute_units),
            HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU => answer(value, info.max_waves / info.compute_units),
            _ => HSA_STATUS_ERROR_INVALID_ARGUMENT,
        }
    }

    fn hsa_agent_iterate_isas(agent: hsa_agent_t, visitor: Visitor<hsa_isa_t>, data: *mut c_void) -> hsa_status_t {
        let generic = gpu(agent).target().processor.generic.map(|_| agent.handle + GENERIC_ISA);
        let handles = [agent.handle].into_iter().chain(generic);
        visit(handles.map(|handle| hsa_isa_t { handle }), visitor, data)
    }

    fn hsa_isa_get_info_alt(isa: hsa_isa_t, name: hsa_isa_info_t, value: *mut c_void) -> hsa_status_t {
        let own = gpu(hsa_agent_t { handle: isa.handle % GENERIC_ISA }).target();
        let generic = own.processor.generic.filter(|_| isa.handle >= GENERIC_ISA);
        let text = generic.and_then(|name| name.parse().ok()).unwrap_or(own).isa_name();
        match name {
            HSA_ISA_INFO_NAME_LENGTH => answer(value, text.len() as u32),
            HSA_ISA_INFO_NAME => {
                value.cast::<u8>().copy_from(text.as_ptr(), text.len());
                OK
            }
            _ => HSA_STATUS_ERROR_INVALID_ARGUMENT,
        }
    }
}
