//! As much of LLVM's bitcode as it takes to list a module's symbols and to cut a library down.
//!
//! Clang spends 50 ms on opening AMD's device libraries, whatever a program uses of them, since it
//! sets up each of their 14,000 functions. Given only the functions that the program reaches, it
//! links the same code in under a millisecond. comgr offers no way to make such a copy.
//!
//! Every function here gives `None` for bitcode that it does not understand.

mod module;
mod references;
mod slice;

pub(crate) use module::Module;
