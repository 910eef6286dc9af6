//! A device for real AMD GPUs. AMD's HSA runtime, ROCr, loads the code and owns scratch.
//!
//! The runtime is found when a GPU is first asked for, so nothing of ROCm is needed to build this.
//! No hardware has run it: `docs/rocr.md` says what has.

mod agent;
mod executable;
mod fault;
mod image;
mod memory;
mod queue;
mod ring;
mod runtime;
mod signal;
#[doc(hidden)]
pub mod sys;

use rocclr_core::device::{self, Descriptor, Device, DeviceError, DeviceInfo, MemoryKind};
use rocclr_core::image::{ImageLayout, SamplerState};

use agent::Agent;
pub use fault::Fault;
use memory::{Memory, Pools, Staging};
pub use runtime::Runtime;

/// A GPU of the HSA runtime.
pub struct RocrDevice {
    info: DeviceInfo,
    agent: Agent,
    pools: Pools,
    staging: Staging,
}

impl RocrDevice {
    /// Opens the runtime's GPU of this index.
    pub fn open(runtime: &'static Runtime, index: usize) -> Result<Self, DeviceError> {
        let gpus = Agent::all(runtime, sys::HSA_DEVICE_TYPE_GPU)?;
        let agent = *gpus.get(index).ok_or_else(|| {
            DeviceError::Unavailable(match gpus.len() {
                0 => "no device: the HSA runtime finds no AMD GPU".into(),
                count => format!("no device: the last GPU is rocr:{}", count - 1),
            })
        })?;
        let pools = Pools::find(agent)?;
        let info = agent.describe(index, &pools)?;
        Ok(Self { info, agent, pools, staging: Staging::default() })
    }
}

impl Device for RocrDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(
        &self,
        size: usize,
        kind: MemoryKind,
    ) -> Result<Box<dyn device::Memory>, DeviceError> {
        Ok(Box::new(Memory::zeroed(&self.pools, size, kind)?))
    }

    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), DeviceError> {
        // The copy engines stop with everything else, and would never answer.
        self.agent.check_alive()?;
        // SAFETY: the caller's promise is the same.
        unsafe { self.staging.copy(&self.pools, to, from, size) }
    }

    fn load(&self, code_object: &[u8]) -> Result<Box<dyn device::LoadedCode>, DeviceError> {
        self.agent.check_alive()?;
        Ok(Box::new(executable::Executable::load(self.agent, &self.info.target, code_object)?))
    }

    fn create_queue(&self) -> Result<Box<dyn device::Queue>, DeviceError> {
        Ok(Box::new(queue::Queue::new(self.agent)?))
    }

    fn create_signal(&self) -> Result<Box<dyn device::Signal>, DeviceError> {
        Ok(Box::new(signal::Signal::new(self.agent.runtime, 0)?))
    }

    fn create_image(&self, address: u64, layout: &ImageLayout) -> Result<Descriptor, DeviceError> {
        image::image(self.agent, address, layout)
    }

    fn create_sampler(&self, state: &SamplerState) -> Result<Descriptor, DeviceError> {
        image::sampler(self.agent, state)
    }
}
