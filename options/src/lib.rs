//! Parses the OpenCL build, compile and link options of AMD's runtime.
//!
//! ```
//! use rocclr_options::{Call, Math, Options, Standard};
//!
//! let options = Options::parse(Call::Build, "-cl-std=CL2.0 -cl-fast-relaxed-math -I \"my dir\"")?;
//! assert_eq!(options.standard(), Standard::Cl2_0);
//! assert!(options.math().contains(Math::FINITE_ONLY));
//! assert_eq!(options.include_folders().collect::<Vec<_>>(), ["my dir"]);
//! # Ok::<(), rocclr_options::Error>(())
//! ```

mod environment;
mod error;
mod flags;
mod help;
mod link;
mod options;
mod parse;
mod scan;
mod setting;
mod table;
mod values;

pub use environment::Environment;
pub use error::{Error, Problem};
pub use help::{Topic, help};
pub use link::{LinkInput, Merged, merge};
pub use options::Options;
pub use parse::{Call, Unparsed};
pub use setting::{Setting, Value};
pub use table::{Spec, specs};
pub use values::{Dumps, Language, Math, Standard};
