//! Reads AMD GPU code objects, offload bundles and program binaries, without LLVM.
