//! AMD's older intermediate languages: HSAIL, its binary form BRIG, AMDIL, and the BIF containers
//! that hold them.
//!
//! [`HsailCompiler`] makes any compiler of LLVM IR take HSAIL and BRIG. [`Legacy`] describes a file
//! in any of these formats and takes it apart, with no compiler.
//!
//! ```
//! use rocclr_backend_hsail::Legacy;
//!
//! let text = "il_cs_2_0\n;$$$$$$$$$$\nendmain\nfunc 1024 ; __OpenCL_add_kernel\nret\nendfunc\n\
//!             ;ARGSTART:__OpenCL_add_kernel\n;uniqueid:1024\n;value:n:i32:1:1:0\n;ARGEND:\nend\n";
//! let program = Legacy::read("add.il", text.as_bytes()).expect("it is AMDIL")?;
//! assert_eq!(program.kernels[0].name, "add");
//! assert_eq!(program.kernels[0].arguments[0].type_name, "int");
//! # Ok::<(), rocclr_backend_hsail::Error>(())
//! ```

mod amdil;
mod bif;
mod brig;
mod bytes;
mod compiler;
mod error;
mod legacy;
mod lower;
mod metadata;

pub use compiler::{Hsail, HsailCompiler};
pub use error::Error;
pub use legacy::{DataBlock, Format, Legacy, Part};
pub use metadata::{Argument, ArgumentKind, Element, MemorySizes, Metadata, PrintfFormat};
pub use rocclr_ir::{Access, Geometry, Space};
