//! Feeds packets to the emulator's ring.

use std::time::Duration;

use rocclr_core::device::{self, DeviceError};
use rocclr_core::launch::{DispatchPacket, QueueAddresses};
use rocclr_emulator::{self as emulator, Cause, WaitError};

const RING_PACKETS: u32 = 4096;

pub(crate) struct Queue(emulator::Queue);

impl Queue {
    pub(crate) fn new(gpu: &emulator::Gpu) -> Result<Self, DeviceError> {
        gpu.create_queue(RING_PACKETS).map(Self).map_err(crate::failure)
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
        unsafe { self.0.submit(packet.as_bytes()) };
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
