//! A device that does the driver's work itself, as ROCclr does over PAL: it has its own loader,
//! scratch sizing and queue. It drives the emulator, and links no PAL library.

mod descriptors;
mod loader;
mod queue;
mod scratch;

use std::num::NonZeroUsize;

use rocclr_core::device::{self, Descriptor, Device, DeviceError, DeviceInfo, MemoryKind};
use rocclr_core::elfio::{Processor, Target};
use rocclr_core::image::{ImageLayout, SamplerState};
use rocclr_core::launch::Limits;
use rocclr_emulator::{self as emulator, Access, Allocation};

/// An emulated GPU.
#[derive(Debug)]
pub struct PalDevice {
    info: DeviceInfo,
    gpu: emulator::Gpu,
}

impl PalDevice {
    /// Opens an emulated GPU that uses all of the host's cores.
    pub fn new(target: Target) -> Result<Self, DeviceError> {
        Self::with_threads(target, None)
    }

    /// Opens an emulated GPU that spreads work-groups over so many threads.
    pub fn with_threads(
        target: Target,
        threads: Option<NonZeroUsize>,
    ) -> Result<Self, DeviceError> {
        let mut gpu = emulator::Gpu::new(target.processor.name).map_err(failure)?;
        if let Some(threads) = threads {
            gpu = gpu.with_threads(threads);
        }
        let compute_units = gpu.threads().get() as u32;
        let offline = offline_info(target);
        let info = DeviceInfo {
            id: format!("emu:{target}"),
            name: format!("emulated {target}"),
            emulated: true,
            compute_units,
            // Each thread runs one work-group at a time.
            max_waves: compute_units * offline.limits.max_work_group_size / 32,
            memory_bytes: host_memory_bytes(),
            ..offline
        };
        Ok(Self { info, gpu })
    }

    /// Stands in for a GPU on a bus without atomics, where hostcall cannot work.
    #[must_use]
    pub fn without_host_atomics(mut self) -> Self {
        self.info.host_atomics = false;
        self
    }

    /// The processors that can be emulated.
    pub fn processors() -> impl Iterator<Item = &'static Processor> {
        emulator::Gpu::processors().filter_map(Processor::named)
    }
}

/// Describes a GPU that is not present, so that programs can be built for it and queried.
pub fn offline_info(target: Target) -> DeviceInfo {
    DeviceInfo {
        id: format!("offline:{target}"),
        name: format!("offline {target}"),
        target,
        emulated: false,
        compute_units: 0,
        max_waves: 0,
        memory_bytes: 0,
        limits: Limits::of(target.processor),
        images: target.processor.images,
        host_atomics: true,
    }
}

impl Device for PalDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(
        &self,
        size: usize,
        kind: MemoryKind,
    ) -> Result<Box<dyn device::Memory>, DeviceError> {
        let access = if kind == MemoryKind::Kernarg { Access::Read } else { Access::ReadWrite };
        Ok(Box::new(Memory(Allocation::new(size, access, "a buffer").map_err(failure)?)))
    }

    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), DeviceError> {
        let to = std::ptr::with_exposed_provenance_mut::<u8>(to as usize);
        // SAFETY: the emulator's addresses are the host's, and the caller vouches for the ranges.
        unsafe {
            to.copy_from_nonoverlapping(std::ptr::with_exposed_provenance(from as usize), size)
        };
        Ok(())
    }

    fn load(&self, code_object: &[u8]) -> Result<Box<dyn device::LoadedCode>, DeviceError> {
        Ok(Box::new(loader::load(code_object)?))
    }

    fn create_queue(&self) -> Result<Box<dyn device::Queue>, DeviceError> {
        Ok(Box::new(queue::Queue::new(&self.gpu)?))
    }

    fn create_signal(&self) -> Result<Box<dyn device::Signal>, DeviceError> {
        Ok(Box::new(Signal(emulator::Signal::new(0).map_err(failure)?)))
    }

    fn create_image(&self, address: u64, layout: &ImageLayout) -> Result<Descriptor, DeviceError> {
        descriptors::image(self.info.target.processor, address, layout)
    }

    fn create_sampler(&self, state: &SamplerState) -> Result<Descriptor, DeviceError> {
        descriptors::sampler(self.info.target.processor, state)
    }
}

struct Memory(Allocation);

impl device::Memory for Memory {
    fn address(&self) -> u64 {
        self.0.address()
    }

    fn host_visible(&self) -> bool {
        true
    }

    fn set_label(&self, label: device::Label) {
        self.0.set_label(label);
    }
}

struct Signal(emulator::Signal);

impl device::Signal for Signal {
    fn handle(&self) -> u64 {
        self.0.handle()
    }

    fn ring(&self) {
        self.0.update(|value| value.wrapping_add(1));
    }

    fn wait_for_change(&self, seen: i64) -> i64 {
        self.0.wait(None, |value| value != seen)
    }
}

fn failure(error: emulator::Error) -> DeviceError {
    match error {
        emulator::Error::OutOfMemory { size } => DeviceError::OutOfMemory(size),
        emulator::Error::Processor(_) => DeviceError::Unavailable(error.to_string()),
        _ => DeviceError::Driver(error.to_string()),
    }
}

fn host_memory_bytes() -> u64 {
    // SAFETY: `sysconf` only reads system settings.
    let [pages, page_size] =
        [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
    (pages as u64).saturating_mul(page_size as u64)
}
