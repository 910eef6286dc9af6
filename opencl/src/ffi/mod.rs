//! The border with C: handles, pointers, error codes and answers to queries.

mod answer;
mod argument;
pub(crate) mod entry;
mod error;
mod object;

pub(crate) use answer::Answer;
pub(crate) use argument::{FromC, Host, In, Notify, Out};
pub(crate) use error::{Error, Result, ensure, fail, unknown_query};
pub(crate) use object::{Destructors, Kind, Object, Shared, release, retain};
