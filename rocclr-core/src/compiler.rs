//! The seam between a program and whatever compiles it.
//!
//! A [`Request`] is plain data: it says all that a build depends on, so it can be hashed for the
//! cache and sent to another process. Caching and translation from other intermediate languages
//! are compilers that wrap another compiler.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// Turns sources and intermediate forms into later forms. Safe to call from many threads.
pub trait Compiler: Send + Sync {
    /// Says which toolchain this is, without starting it.
    fn identity(&self) -> Result<Identity, CompileError>;

    /// Says that so many requests will soon come at once, so that it can start up meanwhile.
    fn prepare(&self, _requests: usize) {}

    /// Carries out one request.
    fn run(&self, request: &Request) -> Result<Response, CompileError>;
}

/// Names a toolchain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    /// For people: what it is and where it was found.
    pub description: String,
    /// For the cache: changes whenever the same request could give other output.
    pub fingerprint: Vec<u8>,
}

/// One job for a compiler: every input is brought to the goal, and all are linked together.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The whole target ID, such as `gfx90a:xnack-`.
    pub target: String,
    /// What to make.
    pub goal: Goal,
    /// What to make it from.
    pub inputs: Vec<Input>,
    /// Files that sources can include by name.
    pub headers: Vec<Header>,
    /// The folder against which relative paths in the flags are resolved.
    pub directory: PathBuf,
    /// Clang's arguments for turning source into bitcode.
    pub compile_flags: Vec<String>,
    /// Clang's arguments for turning bitcode or assembly into machine code.
    pub codegen_flags: Vec<String>,
    /// Which variant of the device libraries to link.
    pub libraries: DeviceLibraries,
    /// C++ expressions, such as `scale<float>`, whose symbol names are wanted.
    pub name_expressions: Vec<String>,
    /// The symbols whose code [`Goal::Disassembly`] should list. If there are none, it lists all.
    pub only_symbols: Vec<String>,
    /// Forms passed on the way that should be returned too.
    pub keep: Vec<Intermediate>,
}

/// The form that a request asks for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Goal {
    /// One LLVM module: a compiled object or a library.
    Bitcode,
    /// A code object that still has to be linked, from sources and bitcode or from one assembly.
    Relocatable,
    /// A loadable code object.
    #[default]
    Executable,
    /// The assembly text of a code object.
    Disassembly,
}

/// A source or binary to build.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Input {
    /// The name that messages use, usually the user's path.
    pub name: String,
    /// What the bytes are.
    pub kind: InputKind,
    /// The content.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// The languages and binary forms that can be built.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum InputKind {
    /// OpenCL C. The version is the `-cl-std` among the compile flags.
    OpenCl,
    /// HIP, with hiprtc's built-in header.
    Hip,
    /// AMDGPU assembly text.
    Assembly,
    /// LLVM IR for AMDGPU, as bitcode or text.
    LlvmIr,
    /// A relocatable code object.
    Relocatable,
    /// A loadable code object.
    Executable,
    /// An OpenCL-flavoured SPIR-V module.
    SpirV,
    /// SPIR bitcode.
    Spir,
    /// An HSAIL module in binary form.
    Brig,
    /// An HSAIL module as text.
    Hsail,
    /// AMDIL text.
    Amdil,
}

/// An include file held in memory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Header {
    /// The name in the `#include` line.
    pub name: String,
    /// The content.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
}

/// The settings that select among the variants of AMD's device libraries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceLibraries {
    /// Single-precision division and square root are correctly rounded.
    pub correctly_rounded_sqrt: bool,
    /// No value is infinite or NaN.
    pub finite_only: bool,
    /// Accuracy may be traded for speed.
    pub unsafe_math: bool,
    /// Single-precision subnormals count as zero.
    pub flush_subnormals: bool,
    /// Waves have 64 lanes.
    pub wave64: bool,
    /// The code object version, which fixes where hidden arguments are.
    pub code_object_version: u8,
}

/// A form that a build passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Intermediate {
    /// The preprocessed source.
    Preprocessed,
    /// The bitcode that compiling gave.
    CompiledBitcode,
    /// The bitcode after linking.
    LinkedBitcode,
    /// The generated assembly text.
    Assembly,
}

/// What a successful request made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Response {
    /// The goal.
    #[serde(with = "serde_bytes")]
    pub output: Vec<u8>,
    /// Warnings and remarks.
    pub log: String,
    /// The forms that [`Request::keep`] asked for, where the build passed through them.
    pub intermediates: Vec<(Intermediate, Vec<u8>)>,
    /// The symbol of each of [`Request::name_expressions`], in the same order.
    pub lowered_names: Vec<String>,
    /// The files on disk that the sources included, apart from the toolchain's own.
    pub dependencies: Vec<PathBuf>,
}

/// Why a request made nothing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum CompileError {
    /// No toolchain could be found or started. The text says how to get one.
    #[error("{0}")]
    Unavailable(String),
    /// The toolchain cannot handle this target or kind of input.
    #[error("{0}")]
    Unsupported(String),
    /// The compiler refused the program.
    #[error("the build failed:\n{log}")]
    Rejected {
        /// The compiler's messages.
        log: String,
    },
    /// The compiler crashed, exited or ran out of time.
    #[error("the compiler {cause}:\n{log}")]
    Died {
        /// What happened to it, such as "was killed by SIGSEGV".
        cause: String,
        /// What it wrote before that.
        log: String,
    },
}
