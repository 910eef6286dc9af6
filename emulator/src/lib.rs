//! An AMD GPU in software, driven by AQL packets.
//!
//! It sees only packets and memory. Load a code object into an [`Allocation`] with
//! [`Access::Code`], then submit dispatch packets to a [`Queue`]. Each work-item gets the packet's
//! `private_segment_size` bytes of private memory, and each work-group its `group_segment_size`
//! bytes of LDS. Every access is checked, and a bad one ends the packet with a [`Fault`].

mod command;
mod event;
mod fault;
mod image;
mod isa;
mod lower;
mod machine;
mod meaning;
mod memory;
mod queue;
mod signal;
mod text;

use std::num::NonZeroUsize;

use isa::Isa;
use rocclr_elfio::Processor;

pub use fault::{Cause, Fault, Instruction, Neighbour, Operation, WorkItem};
pub use image::{Geometry, Image, Sampler};
pub use memory::{Access, Allocation, Symbol};
pub use queue::{PACKET_SIZE, Queue, WaitError};
pub use signal::{Signal, now};

/// Where LDS appears among flat addresses. No host address is this high.
pub const LOCAL_APERTURE: u64 = 0x1000_0000_0000_0000;
/// Where private memory appears among flat addresses.
pub const PRIVATE_APERTURE: u64 = 0x2000_0000_0000_0000;

/// Why a GPU, a queue or an allocation could not be made.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The processor is not among [`Gpu::processors`].
    #[error("the emulator does not model {0}; it models {all}", all = Gpu::processors().collect::<Vec<_>>().join(", "))]
    Processor(String),
    /// The host has no room for an allocation.
    #[error("out of memory: cannot allocate {size} bytes")]
    OutOfMemory {
        /// The size asked for.
        size: usize,
    },
    /// A queue's size is not a power of two.
    #[error("a queue's size must be a power of two, not {0}")]
    QueueSize(u32),
    /// The queue's thread did not start.
    #[error("cannot start the emulated queue's thread: {0}")]
    Thread(std::io::Error),
}

/// An instruction as the emulator understands it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Disassembly {
    /// What fault reports show: a `.long` if it is unknown. If it is not modelled, it may lack operands.
    pub text: String,
    /// Its size in bytes.
    pub size: usize,
    /// Whether the emulator can run it.
    pub is_modelled: bool,
}

/// An emulated GPU.
#[derive(Clone, Debug)]
pub struct Gpu {
    processor: &'static Processor,
    isa: Isa,
    threads: NonZeroUsize,
}

impl Gpu {
    /// Makes a GPU from a processor's name, such as `gfx1100`. It uses all of the host's cores.
    pub fn new(processor: &str) -> Result<Self, Error> {
        let (processor, isa) = Processor::named(processor)
            .and_then(|processor| Some((processor, Isa::of(processor)?)))
            .ok_or_else(|| Error::Processor(processor.into()))?;
        let threads = std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN);
        Ok(Self { processor, isa, threads })
    }

    /// The names of the processors that are modelled.
    pub fn processors() -> impl Iterator<Item = &'static str> {
        Processor::all().iter().filter(|it| Isa::of(it).is_some()).map(|it| it.name)
    }

    /// Sets how many threads may share a dispatch's work-groups.
    pub fn with_threads(self, threads: NonZeroUsize) -> Self {
        Self { threads, ..self }
    }

    /// How many threads may share a dispatch's work-groups.
    pub fn threads(&self) -> NonZeroUsize {
        self.threads
    }

    /// The processor's name.
    pub fn processor(&self) -> &'static str {
        self.processor.name
    }

    /// Decodes the instruction at the start of `code`, for a wave of `wave_size` lanes.
    pub fn disassemble(&self, code: &[u8], wave_size: u32) -> Disassembly {
        let (text, size) = text::disassemble(self.isa, wave_size == 64, code);
        Disassembly { text, size, is_modelled: lower::is_modelled(self.isa, wave_size == 64, code) }
    }

    /// Starts a queue whose ring holds `packets` packets, a power of two.
    pub fn create_queue(&self, packets: u32) -> Result<Queue, Error> {
        Queue::new(self.clone(), packets)
    }
}
