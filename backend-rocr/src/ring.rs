//! One of the runtime's AQL queues. After a fault or a stop it takes no more packets.

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rocclr_core::device::DeviceError;
use rocclr_core::launch::{DispatchPacket, QueueAddresses};

use crate::Fault;
use crate::agent::Agent;
use crate::runtime::{Runtime, call, log_failure};
use crate::signal::Signal;
use crate::sys::*;

const PACKETS: u32 = 4096;

/// Where the countdown of packets starts.
const START: i64 = 1 << 62;

/// Why packets did not run.
#[derive(Clone)]
pub(crate) enum Cause {
    Stopped,
    Fault(Fault),
}

impl From<Cause> for DeviceError {
    fn from(cause: Cause) -> Self {
        match cause {
            Cause::Stopped => Self::Stopped,
            Cause::Fault(fault) => fault.into(),
        }
    }
}

/// How far a ring has got.
///
/// A ring's read index moves when a packet starts, so it cannot say. Instead every packet names
/// the same completion signal, and takes one from it as it ends.
pub(crate) struct Progress {
    runtime: &'static Runtime,
    countdown: Signal,
    /// The cause, and the packets that had ended by then.
    failure: OnceLock<(Cause, u64)>,
}

impl Progress {
    /// The packets that have ended well.
    pub(crate) fn completed(&self) -> u64 {
        // Read first: a failure is recorded before the countdown is spoilt.
        let left = self.countdown.load();
        self.failure.get().map_or_else(|| START.abs_diff(left), |&(_, completed)| completed)
    }

    pub(crate) fn failure(&self) -> Option<&Cause> {
        self.failure.get().map(|(cause, _)| cause)
    }

    /// Records the first failure, and wakes every waiter.
    pub(crate) fn fail(&self, cause: Cause) {
        _ = self.failure.set((cause, self.completed()));
        self.countdown.store(-1);
    }

    /// Blocks until `count` packets have ended or the ring has failed. It may return early.
    pub(crate) fn wait(&self, count: u64, timeout: Option<Duration>) {
        self.countdown.wait(HSA_SIGNAL_CONDITION_LT, START - count as i64 + 1, timeout);
    }
}

unsafe extern "C" fn on_error(status: hsa_status_t, _: *mut hsa_queue_t, progress: *mut c_void) {
    // SAFETY: the ring keeps its progress until the queue is destroyed, which ends these calls.
    let progress = unsafe { &*progress.cast::<Progress>() };
    progress.fail(Cause::Fault(Fault::Queue(progress.runtime.describe(status))));
}

pub(crate) struct Ring {
    raw: NonNull<hsa_queue_t>,
    /// A copy of the queue's fixed fields.
    shape: hsa_queue_t,
    pub(crate) progress: Arc<Progress>,
}

// SAFETY: the runtime's queue functions may be called from any thread.
unsafe impl Send for Ring {}
// SAFETY: likewise, and `push` leaves it to its caller to keep writers apart.
unsafe impl Sync for Ring {}

impl Ring {
    pub(crate) fn new(gpu: Agent) -> Result<Self, DeviceError> {
        let runtime = gpu.runtime;
        let countdown = Signal::new(runtime, START)?;
        let progress = Arc::new(Progress { runtime, countdown, failure: OnceLock::new() });
        runtime.watch.add(gpu.raw, &progress)?;
        let size = PACKETS.min(gpu.get(HSA_AGENT_INFO_QUEUE_MAX_SIZE)?);
        let kind = gpu.get(HSA_AGENT_INFO_QUEUE_TYPE)?;
        let (data, no_hint) = (Arc::as_ptr(&progress).cast_mut().cast(), u32::MAX);
        let mut raw = std::ptr::null_mut();
        // SAFETY: the size is a power of two, and the callback's data outlives the queue.
        unsafe {
            call!(
                runtime,
                hsa_queue_create(
                    gpu.raw,
                    size,
                    kind,
                    Some(on_error),
                    data,
                    no_hint,
                    no_hint,
                    &mut raw
                )
            )
        }?;
        let raw =
            NonNull::new(raw).ok_or(DeviceError::Driver("the runtime gave no queue".into()))?;
        // SAFETY: the queue is live, and these fields never change.
        Ok(Self { raw, shape: unsafe { raw.read() }, progress })
    }

    pub(crate) fn addresses(&self) -> QueueAddresses {
        let queue = self.raw.cast::<amd_queue_t>().as_ptr();
        // SAFETY: AMD's ABI says that a GPU's queue is an `amd_queue_t`, with fixed apertures.
        let [private, shared] = unsafe {
            [(*queue).private_segment_aperture_base_hi, (*queue).group_segment_aperture_base_hi]
        };
        QueueAddresses {
            queue: queue.expose_provenance() as u64,
            private_aperture: u64::from(private) << 32,
            shared_aperture: u64::from(shared) << 32,
        }
    }

    /// One slot is left empty, as AMD's own runtimes leave it.
    #[inline]
    pub(crate) fn has_room_for(&self, index: u64) -> bool {
        // SAFETY: the queue is live.
        let read = unsafe { self.hsa().hsa_queue_load_read_index_scacquire(self.raw.as_ptr()) };
        index.saturating_sub(read) < u64::from(self.shape.size.max(2)) - 1
    }

    /// # Safety
    /// `index` must be the next one and have room, calls must not overlap, and all that the packet
    /// refers to must stay alive until it has ended.
    #[inline]
    pub(crate) unsafe fn push(&self, index: u64, packet: &DispatchPacket) {
        let completion_signal = self.progress.countdown.raw.handle;
        let packet = DispatchPacket { completion_signal, ..*packet };
        let [a, b, c, d, body @ ..] = *packet.as_bytes();
        let position = index as usize & (self.shape.size as usize - 1);
        // SAFETY: the slot is inside the ring and free. The GPU leaves it alone until the header,
        // which is written last, says that it holds a packet.
        unsafe {
            self.hsa().hsa_queue_store_write_index_screlease(self.raw.as_ptr(), index + 1);
            let slot = self.shape.base_address.cast::<DispatchPacket>().add(position).cast::<u32>();
            slot.add(1).cast::<[u8; 60]>().write(body);
            AtomicU32::from_ptr(slot).store(u32::from_ne_bytes([a, b, c, d]), Ordering::Release);
            self.hsa().hsa_signal_store_screlease(self.shape.doorbell_signal, index as i64);
        }
    }

    /// Aborts what is running. When this returns, no packet uses any memory.
    pub(crate) fn halt(&self) {
        // SAFETY: the queue is live.
        log_failure(unsafe {
            call!(self.progress.runtime, hsa_queue_inactivate(self.raw.as_ptr()))
        });
    }

    fn hsa(&self) -> &Hsa {
        &self.progress.runtime.hsa
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        // SAFETY: the queue is live, and nothing uses it after this.
        log_failure(unsafe { call!(self.progress.runtime, hsa_queue_destroy(self.raw.as_ptr())) });
    }
}
