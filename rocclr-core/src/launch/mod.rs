//! From a kernel's metadata, a grid and arguments to kernarg bytes and an AQL packet.
//!
//! Nothing here needs a device or a compiler, so a runtime of your own can use it alone:
//!
//! ```
//! use rocclr_core::elfio::{KernelMetadata, Target};
//! use rocclr_core::launch::{Environment, Grid, Limits, Placement, Signature};
//!
//! let target: Target = "gfx90a".parse()?;
//! let signature = Signature::new(KernelMetadata::default(), &Limits::of(target.processor));
//! let mut kernarg = vec![0; signature.kernarg_size()];
//! let place = Placement { kernel_object: 0x7000, kernarg_address: 0x9000 };
//! let grid = Grid::new(1000);
//! let packet = signature.prepare(&grid, &[], &Environment::default(), place, &mut kernarg)?;
//! assert_eq!(packet.workgroup_size, [256, 1, 1]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod argument;
mod geometry;
mod grid;
mod hidden;
mod limits;
mod packet;
mod parameter;
mod refusal;
mod signature;

pub use argument::{Argument, AsArgument, Object, ObjectKind, ValueKind};
pub use grid::{Extent, Grid};
pub use hidden::{Environment, QueueAddresses};
pub use limits::Limits;
pub use packet::DispatchPacket;
pub use refusal::{LaunchError, Refusal};
pub use signature::{Placement, Signature, WorkGroupInfo};
