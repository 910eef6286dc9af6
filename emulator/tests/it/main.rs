//! The emulator's tests. They need `clang-19`, `llvm-mc-19`, `llvm-objdump-19` and `ld.lld-19`.

mod arithmetic;
mod decoder;
mod faults;
mod instructions;
mod queues;
mod robustness;
mod support;
mod waves;
