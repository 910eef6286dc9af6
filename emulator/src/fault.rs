//! Why a packet failed, and where.

use std::fmt;

/// What ended a packet early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The packet's index in its queue.
    pub packet: u64,
    /// What went wrong.
    pub cause: Cause,
    /// The kernel, if its code allocation has symbols.
    pub kernel: Option<String>,
    /// The work-item at fault, or the first active one of the wave at fault.
    pub work_item: Option<WorkItem>,
    /// The instruction at fault.
    pub instruction: Option<Instruction>,
}

/// A work-item's place in the grid. The packet carries no global offset, so none is included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkItem {
    /// Its ID in the grid.
    pub global: [u32; 3],
    /// Its work-group's ID.
    pub group: [u32; 3],
    /// Its ID in that work-group.
    pub local: [u32; 3],
}

/// An instruction in loaded code.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Its device address.
    pub address: u64,
    /// Its mnemonic and operands.
    pub text: String,
    /// The function that holds it, and its offset there.
    pub function: Option<(String, u64)>,
}

/// What a kernel tried to do with memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A load.
    Read,
    /// A store or an atomic.
    Write,
    /// An instruction fetch.
    Execute,
}

/// The allocation nearest to a faulting address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Neighbour {
    /// Its label.
    pub label: String,
    /// Its address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
}

/// The kinds of fault.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are described with their variant")]
pub enum Cause {
    /// `size` bytes at `address` are outside every allocation, or their allocation forbids this.
    Memory { operation: Operation, address: u64, size: u32, nearest: Option<Neighbour> },
    /// `size` bytes at `offset` are outside the work-group's `limit` bytes of LDS.
    Local { operation: Operation, offset: u32, size: u32, limit: u32 },
    /// `size` bytes at `offset` are outside the work-item's `limit` bytes of private memory.
    Private { operation: Operation, offset: u32, size: u32, limit: u32 },
    /// An atomic's address is not a multiple of its `size`.
    MisalignedAtomic { size: u32 },
    /// The kernel ran `s_trap` with this ID, as `abort` and a failed `assert` do.
    Trap(u16),
    /// The emulator does not model what is named.
    Unmodelled(String),
    /// The packet, or the kernel descriptor that it points to, is wrong in the way described.
    InvalidPacket(String),
    /// The emulator itself panicked.
    Internal,
    /// The host stopped the queue.
    Stopped,
}

impl std::error::Error for Fault {}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(kernel) = &self.kernel {
            write!(f, "kernel `{}`: ", kernel.escape_debug())?;
        }
        write!(f, "{}", self.cause)?;
        if let Some(WorkItem { global, group, local }) = self.work_item {
            let id = |[x, y, z]: [u32; 3]| format!("({x}, {y}, {z})");
            let (global, group, local) = (id(global), id(group), id(local));
            write!(f, "\n  work-item {global}: local ID {local} in work-group {group}")?;
        }
        if let Some(Instruction { address, text, function }) = &self.instruction {
            write!(f, "\n  instruction `{text}` at ")?;
            match function {
                Some((name, offset)) => write!(f, "{}+{offset:#x}", name.escape_debug())?,
                None => write!(f, "{address:#x}")?,
            }
        }
        Ok(())
    }
}

impl fmt::Display for Operation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Execute => "instruction fetch",
        })
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Memory { operation, address, size, nearest } => {
                let inside = nearest.as_ref().is_some_and(|n| n.holds(*address, *size));
                let kind = if inside { "forbidden" } else { "out-of-bounds" };
                write!(f, "{kind} {operation} of {size} bytes at {address:#x}")?;
                if *address < 1 << 16 {
                    return write!(f, ", probably through a null pointer");
                }
                nearest.as_ref().map_or(Ok(()), |nearest| nearest.place(f, *address))
            }
            Self::Local { operation, offset, size, limit } => write!(
                f,
                "out-of-bounds {operation} of {size} bytes at offset {} of local memory (LDS), \
                 of which the work-group has {limit} bytes",
                *offset as i32
            ),
            Self::Private { operation, offset, size, limit } => write!(
                f,
                "out-of-bounds {operation} of {size} bytes at offset {} of private memory, of \
                 which the work-item has {limit} bytes: a bad index or a stack overflow",
                *offset as i32
            ),
            Self::MisalignedAtomic { size } => write!(f, "misaligned atomic of {size} bytes"),
            Self::Trap(id) => write!(f, "aborted by a trap (s_trap {id}), as by a failed assert"),
            Self::Unmodelled(what) => write!(f, "the emulator does not model {what}"),
            Self::InvalidPacket(why) => write!(f, "invalid packet: {why}"),
            Self::Internal => write!(f, "the emulator failed, which is a bug in it"),
            Self::Stopped => write!(f, "stopped by the host"),
        }
    }
}

impl Neighbour {
    fn holds(&self, address: u64, size: u32) -> bool {
        address >= self.address && address.saturating_add(size.into()) <= self.address + self.size
    }

    fn place(&self, f: &mut fmt::Formatter<'_>, address: u64) -> fmt::Result {
        let end = self.address + self.size;
        if address < self.address {
            write!(f, ", {} bytes before", self.address - address)?;
        } else if address >= end {
            write!(f, ", {} bytes past the end of", address - end)?;
        } else {
            write!(f, ", at offset {} of", address - self.address)?;
        }
        let label = self.label.replace(char::is_control, "\u{fffd}");
        write!(f, " {label} ({} bytes at {:#x})", self.size, self.address)
    }
}

impl From<Cause> for Box<Fault> {
    fn from(cause: Cause) -> Self {
        Box::new(Fault { packet: 0, cause, kernel: None, work_item: None, instruction: None })
    }
}
