//! Turns the driver's fault reports into errors, where the runtime would abort the process.

use std::collections::HashMap;
use std::ffi::c_void;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rocclr_core::device::DeviceError;

use crate::ring::{Cause, Progress};
use crate::runtime::{Runtime, call};
use crate::sys::*;

/// What went wrong on a real GPU: the content of [`DeviceError::Fault`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A packet failed: by a trap, an illegal instruction or a lack of scratch, say. The stream
    /// can be used again.
    #[error("the GPU stopped its queue: {0}")]
    Queue(String),
    /// A kernel touched memory that it may not. The driver stops all of the process's queues.
    #[error("memory fault on the GPU at {address:#x}: {reason}; this process cannot use it again")]
    Memory {
        /// The page that was touched.
        address: u64,
        /// What was wrong with that.
        reason: &'static str,
    },
    /// The driver reset the GPU, after a hang or a hardware error.
    #[error("the GPU was reset; this process cannot use it again")]
    Reset,
}

impl From<Fault> for DeviceError {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

#[derive(Default)]
struct Watched {
    queues: Vec<Weak<Progress>>,
    fatal: Option<Fault>,
}

/// The queues on each GPU, since a memory fault is reported for the GPU and not for a queue.
#[derive(Default)]
pub(crate) struct Watch(Mutex<HashMap<u64, Watched>>);

impl Watch {
    pub(crate) fn check_alive(&self, gpu: hsa_agent_t) -> Result<(), DeviceError> {
        let fatal = self.0.lock().get(&gpu.handle).and_then(|watched| watched.fatal.clone());
        fatal.map_or(Ok(()), |fault| Err(fault.into()))
    }

    pub(crate) fn add(&self, gpu: hsa_agent_t, queue: &Arc<Progress>) -> Result<(), DeviceError> {
        let mut gpus = self.0.lock();
        let watched = gpus.entry(gpu.handle).or_default();
        watched.queues.retain(|queue| queue.strong_count() > 0);
        watched.queues.push(Arc::downgrade(queue));
        watched.fatal.clone().map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// Returns whether any queue was there to be told.
    fn report(&self, gpu: hsa_agent_t, fault: Fault) -> bool {
        let mut gpus = self.0.lock();
        let watched = gpus.entry(gpu.handle).or_default();
        watched.fatal.get_or_insert_with(|| fault.clone());
        let queues: Vec<_> = watched.queues.iter().filter_map(Weak::upgrade).collect();
        drop(gpus);
        queues.iter().for_each(|queue| queue.fail(Cause::Fault(fault.clone())));
        !queues.is_empty()
    }
}

pub(crate) fn watch_gpus(runtime: &'static Runtime) {
    let watch = (&raw const runtime.watch).cast_mut().cast();
    // SAFETY: the watch lives as long as the process.
    let result =
        unsafe { call!(runtime, hsa_amd_register_system_event_handler(Some(on_event), watch)) };
    if let Err(refusal) = result {
        log::warn!("another library will hear of memory faults on the GPU: {refusal}");
    }
}

/// Any status but success leaves the event to the runtime, as it should be if it is not ours.
unsafe extern "C" fn on_event(event: *const hsa_amd_event_t, watch: *mut c_void) -> hsa_status_t {
    // SAFETY: the runtime passes a live event, whose type says which member of its union is set,
    // and the pointer that `watch_gpus` gave it.
    let is_handled = unsafe {
        let (watch, details) = (&*watch.cast::<Watch>(), &raw const (*event).__bindgen_anon_1);
        match (*event).event_type {
            HSA_AMD_GPU_MEMORY_FAULT_EVENT => {
                let fault = (*details).memory_fault;
                let (address, reason) = (fault.virtual_address, reason(fault.fault_reason_mask));
                watch.report(fault.agent, Fault::Memory { address, reason })
            }
            HSA_AMD_GPU_HW_EXCEPTION_EVENT => {
                watch.report((*details).hw_exception.agent, Fault::Reset)
            }
            _ => false,
        }
    };
    if is_handled { HSA_STATUS_SUCCESS } else { HSA_STATUS_ERROR }
}

fn reason(mask: u32) -> &'static str {
    let reasons = [
        (HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT, "no page is mapped there"),
        (HSA_AMD_MEMORY_FAULT_READ_ONLY, "the page is read-only"),
        (HSA_AMD_MEMORY_FAULT_NX, "the page holds no code"),
        (HSA_AMD_MEMORY_FAULT_HOST_ONLY, "only the host may use the page"),
        (HSA_AMD_MEMORY_FAULT_DRAMECC | HSA_AMD_MEMORY_FAULT_SRAMECC, "an ECC error"),
        (HSA_AMD_MEMORY_FAULT_HANG, "the GPU hung"),
    ];
    let known = reasons.into_iter().find(|(bits, _)| mask & bits != 0);
    known.map_or("the driver gave no reason", |(_, reason)| reason)
}
