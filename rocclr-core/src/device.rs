//! The seam between the runtime and a GPU.
//!
//! A device moves bytes, loads code and runs packets. It checks nothing that the core can foresee:
//! geometry, arguments and limits are validated once, above it.

use std::error::Error;
use std::fmt;
use std::time::Duration;

use rocclr_elfio::Target;

use crate::image::{ImageLayout, SamplerState};
use crate::launch::{DispatchPacket, Limits, QueueAddresses};

/// A GPU, real or emulated. What it hands out may outlive it.
pub trait Device: Send + Sync {
    /// What this device is and what it can do.
    fn info(&self) -> &DeviceInfo;

    /// Allocates `size` bytes, at least one, aligned to 4096 and zeroed.
    fn allocate(&self, size: usize, kind: MemoryKind) -> Result<Box<dyn Memory>, DeviceError>;

    /// Copies between host and device memory, in any direction, and returns when it is done.
    ///
    /// # Safety
    /// Each range must lie within host memory or within one live allocation of this device, the
    /// first writable, and they must not overlap.
    unsafe fn copy(&self, to: u64, from: u64, size: usize) -> Result<(), DeviceError>;

    /// Loads a code object that was built for a compatible target.
    fn load(&self, code_object: &[u8]) -> Result<Box<dyn LoadedCode>, DeviceError>;

    /// Starts a queue.
    fn create_queue(&self) -> Result<Box<dyn Queue>, DeviceError>;

    /// Makes a signal that holds zero.
    fn create_signal(&self) -> Result<Box<dyn Signal>, DeviceError>;

    /// Describes the pixels at `address` to kernels. Called only if [`DeviceInfo::images`].
    fn create_image(&self, address: u64, layout: &ImageLayout) -> Result<Descriptor, DeviceError>;

    /// Describes a sampler to kernels. Called only if [`DeviceInfo::images`].
    fn create_sampler(&self, state: &SamplerState) -> Result<Descriptor, DeviceError>;
}

/// Facts about a device.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// The name that selects it, such as `emu:gfx1100` or `rocr:0`.
    pub id: String,
    /// The name for people.
    pub name: String,
    /// What to build for.
    pub target: Target,
    /// Whether software stands in for the GPU.
    pub emulated: bool,
    /// The number of compute units.
    pub compute_units: u32,
    /// The most waves that one queue can have running at once.
    pub max_waves: u32,
    /// The size of its memory in bytes.
    pub memory_bytes: u64,
    /// What a launch may use.
    pub limits: Limits,
    /// Whether kernels can use images and samplers.
    pub images: bool,
    /// Whether atomics on shared memory work between kernels and the host, as hostcall needs.
    pub host_atomics: bool,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.id, self.name)
    }
}

/// Where an allocation lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    /// Where kernels reach it fastest. The host may need [`Device::copy`].
    Device,
    /// Coherent between the host and running kernels, at one address for both.
    Shared,
    /// Written by the host, at its device address, and only read by kernels.
    Kernarg,
}

/// A name that is spelt out only if a fault report needs it.
pub type Label = Box<dyn std::fmt::Display + Send>;

/// An allocation, freed when dropped.
pub trait Memory: Send + Sync {
    /// The device address of its first byte.
    fn address(&self) -> u64;

    /// Whether the host can use that address too. Only [`MemoryKind::Device`] may say no.
    fn host_visible(&self) -> bool;

    /// Sets what fault reports call it.
    fn set_label(&self, label: Label);
}

/// A code object in device memory, unloaded when dropped.
pub trait LoadedCode: Send + Sync {
    /// The device address of a kernel descriptor or a variable.
    fn symbol(&self, name: &str) -> Option<u64>;
}

/// A ring of AQL packets that run in order.
pub trait Queue: Send + Sync {
    /// The addresses that hidden arguments carry.
    fn addresses(&self) -> QueueAddresses;

    /// Appends a packet, waiting for room if need be.
    ///
    /// # Safety
    /// All that the packet refers to must stay alive until it has ended, and calls must not overlap.
    unsafe fn submit(&self, packet: &DispatchPacket) -> Result<(), DeviceError>;

    /// How many of the submitted packets are known to have ended. It may lag until a wait.
    fn completed(&self) -> u64;

    /// Waits until the first `count` packets have ended, and says whether they did in time.
    ///
    /// A fault ends its packet and all that were submitted before a wait returned it.
    fn wait(&self, count: u64, timeout: Option<Duration>) -> Result<bool, DeviceError>;

    /// Ends the packets submitted so far with [`DeviceError::Stopped`], without waiting.
    fn stop(&self);
}

/// An HSA signal, which kernels change to wake the host.
pub trait Signal: Send + Sync {
    /// Its `hsa_signal_t` handle.
    fn handle(&self) -> u64;

    /// Adds one to its value.
    fn ring(&self);

    /// Blocks while its value is `seen`, and returns the value. It may return early.
    fn wait_for_change(&self, seen: i64) -> i64;
}

/// An image or sampler descriptor in memory that kernels can read.
pub struct Descriptor {
    /// What a kernel gets as its argument.
    pub address: u64,
    /// Keeps the descriptor alive.
    pub owner: Box<dyn Send + Sync>,
}

/// What only a device can find wrong.
#[derive(Debug, thiserror::Error)]
pub enum DeviceError {
    /// There is no such device, or it cannot be opened.
    #[error("{0}")]
    Unavailable(String),
    /// An allocation of this many bytes failed.
    #[error("out of device memory: cannot allocate {0} bytes")]
    OutOfMemory(usize),
    /// The loader refused a code object.
    #[error("cannot load the code object: {0}")]
    Load(String),
    /// A kernel failed as it ran.
    #[error("{0}")]
    Fault(Box<dyn Error + Send + Sync>),
    /// The host stopped a kernel.
    #[error("the kernel was stopped")]
    Stopped,
    /// The driver refused a call.
    #[error("{0}")]
    Driver(String),
}
