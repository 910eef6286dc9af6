//! Holds the crate against recordings of ROCclr and against LLVM's tools.

mod clbinary;
mod containers;
mod damage;
mod exercise;
mod loading;
mod metadata;
mod recordings;
mod support;
mod targets;
