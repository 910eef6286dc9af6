#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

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
