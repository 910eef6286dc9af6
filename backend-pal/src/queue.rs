//! Feeds packets to the emulator's ring.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use rocclr_core::device::{self, DeviceError};
use rocclr_core::elfio::KernelDescriptor;
use rocclr_core::launch::{DispatchPacket, QueueAddresses};
use rocclr_emulator::{self as emulator, Cause, WaitError};

use crate::scratch::scratch_bytes_per_lane;

const RING_PACKETS: u32 = 4096;

pub(crate) struct Queue(emulator::Queue);

impl Queue {
    pub(crate) fn new(gpu: &emulator::Gpu) -> Result<Self, DeviceError> {
        let queue = gpu.create_queue(RING_PACKETS).map_err(crate::failure)?;
        queue.scratch_bytes_per_wave().store(0, SeqCst);
        Ok(Self(queue))
    }

    /// Scratch grows to the largest need so far, and never shrinks.
    ///
    /// # Safety
    /// The packet's kernel must be loaded.
    #[inline(never)]
    unsafe fn grow_scratch(&self, packet: &DispatchPacket) {
        let descriptor = std::ptr::with_exposed_provenance(packet.kernel_object as usize);
        // SAFETY: the emulator's addresses are the host's, and the caller vouches for this one.
        let descriptor: KernelDescriptor = unsafe { std::ptr::read_unaligned(descriptor) };
        let lanes = descriptor.wave_size();
        let needed = scratch_bytes_per_lane(packet.private_segment_size, lanes) * u64::from(lanes);
        self.0.scratch_bytes_per_wave().fetch_max(needed, SeqCst);
    }
}

impl device::Queue for Queue {
    fn addresses(&self) -> QueueAddresses {
        QueueAddresses {
            queue: self.0.address(),
            private_aperture: emulator::PRIVATE_APERTURE,
            shared_aperture: emulator::LOCAL_APERTURE,
        }
    }

    unsafe fn submit(&self, packet: &DispatchPacket) -> Result<(), DeviceError> {
        // SAFETY: the caller keeps alive all that the packet refers to.
        unsafe {
            if packet.private_segment_size != 0 {
                self.grow_scratch(packet);
            }
            self.0.submit(packet.as_bytes());
        }
        Ok(())
    }

    fn completed(&self) -> u64 {
        self.0.read_index()
    }

    fn wait(&self, count: u64, timeout: Option<Duration>) -> Result<bool, DeviceError> {
        match count.checked_sub(1).map(|last| self.0.wait(last, timeout)) {
            None | Some(Ok(())) => Ok(true),
            Some(Err(WaitError::Timeout)) => Ok(false),
            Some(Err(WaitError::Fault(fault))) if fault.cause == Cause::Stopped => {
                Err(DeviceError::Stopped)
            }
            Some(Err(WaitError::Fault(fault))) => {
                Err(DeviceError::Fault(Box::new(emulator::Fault::clone(&fault))))
            }
        }
    }

    fn stop(&self) {
        self.0.stop();
    }
}
