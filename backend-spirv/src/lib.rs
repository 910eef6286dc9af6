//! OpenCL-flavoured SPIR-V, and its forerunner SPIR, as inputs of any compiler of LLVM IR.
//!
//! SPIR-V is translated here, with no outside program. SPIR is LLVM bitcode of an old version for
//! an imaginary machine, which Khronos's `llvm-spirv` first turns into SPIR-V.

mod children;
mod constants;
mod error;
mod fold;
mod function;
mod kernel;
mod module;
mod specialize;
mod types;
mod words;

use rocclr_core::compiler::{CompileError, Input, InputKind};
use rocclr_core::elfio::printable;
use rocclr_ir::{Ir, Settings, Tool, Translating, Translator};
pub use specialize::{SpecializeError, specialize};

const SPIR_TRANSLATOR: Tool = Tool {
    variable: "ROCCLR_LLVM_SPIRV",
    names: &[
        "llvm-spirv",
        "llvm-spirv-22",
        "llvm-spirv-21",
        "llvm-spirv-20",
        "llvm-spirv-19",
        "llvm-spirv-18",
        "llvm-spirv-17",
        "llvm-spirv-16",
        "llvm-spirv-15",
        "llvm-spirv-14",
    ],
    arguments: &["--preserve-ocl-kernel-arg-type-metadata-through-string", "-", "-o", "-"],
    advice: "SPIR bitcode needs it; install a package such as llvm-spirv-15",
};

/// A compiler that also takes SPIR-V and SPIR.
pub type SpirvCompiler = Translating<Spirv>;

/// Translates SPIR-V and SPIR to LLVM IR.
#[derive(Debug, Default)]
pub struct Spirv;

impl Translator for Spirv {
    const KINDS: &[InputKind] = &[InputKind::SpirV, InputKind::Spir];

    fn fingerprint(&self) -> String {
        format!("spirv {} {}", env!("CARGO_PKG_VERSION"), SPIR_TRANSLATOR.fingerprint())
    }

    fn translate(&self, input: &Input, settings: Settings) -> Result<Ir, CompileError> {
        let words = match input.kind {
            InputKind::Spir => words::from_bytes(&SPIR_TRANSLATOR.filter(&input.bytes)?),
            _ => words::from_bytes(&input.bytes),
        };
        words.and_then(|words| module::translate(&words, settings)).map_err(|error| {
            CompileError::Rejected { log: format!("{}: error: {error}\n", printable(&input.name)) }
        })
    }
}
