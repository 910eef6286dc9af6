//! The Lightning compiler: AMD's comgr, loaded at run time in worker processes.
//!
//! ```no_run
//! use rocclr_backend_lc::Lightning;
//! use rocclr_core::compiler::{Compiler, Input, InputKind, Request};
//!
//! let source = b"kernel void fill(global int *out) { out[get_global_id(0)] = 1; }";
//! let response = Lightning::new().run(&Request {
//!     target: "gfx1100".into(),
//!     inputs: vec![Input { name: "fill.cl".into(), kind: InputKind::OpenCl, bytes: source.into() }],
//!     ..Request::default()
//! })?;
//! assert!(response.output.starts_with(b"\x7fELF"));
//! # Ok::<(), rocclr_core::compiler::CompileError>(())
//! ```

mod bitcode;
mod build;
mod comgr;
mod discovery;
mod elf;
mod libraries;
mod process;
#[cfg(test)]
mod tests;
mod toolchain;

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Duration;

use rocclr_core::compiler::{CompileError, Compiler, Identity, Request, Response};

pub use toolchain::Installation;
use toolchain::Toolchain;

/// Long enough for the largest real programs, and still an end to a compiler that hangs.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30 * 60);

/// Which comgr to use and how to run it. The default reads the environment.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The library or its folder, in place of searching (`ROCCLR_COMGR`).
    pub comgr: Option<PathBuf>,
    /// Work done once for each toolchain is kept in `toolchains` under this (`ROCCLR_CACHE_DIR`).
    pub cache_folder: Option<PathBuf>,
    /// Where a build's files go, in preference to `/dev/shm` and `/tmp` (`TMPDIR`).
    pub temporary_folder: Option<PathBuf>,
    /// How long one build may take (`ROCCLR_BUILD_TIMEOUT`, in seconds).
    pub timeout: Duration,
    /// How many builds may run at once, in place of what cores and memory allow
    /// (`ROCCLR_WORKERS`).
    pub workers: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        let number = |name| {
            let parsed = std::env::var(name).ok()?.parse::<NonZero<usize>>();
            parsed.inspect_err(|why| log::warn!("{name} is ignored: {why}")).ok().map(NonZero::get)
        };
        let seconds = number("ROCCLR_BUILD_TIMEOUT").map(|n| Duration::from_secs(n as u64));
        Self {
            comgr: discovery::path_variable("ROCCLR_COMGR"),
            cache_folder: rocclr_core::store::default_root(),
            temporary_folder: discovery::path_variable("TMPDIR"),
            timeout: seconds.unwrap_or(DEFAULT_TIMEOUT),
            workers: number("ROCCLR_WORKERS"),
        }
    }
}

/// Builds OpenCL C, HIP, assembly and LLVM IR. Share one among threads: it owns the pool of
/// workers, and starts none until it is asked to build.
#[derive(Default)]
pub struct Lightning {
    settings: Settings,
    toolchain: OnceLock<Result<Toolchain, CompileError>>,
}

impl Lightning {
    /// A compiler with the environment's settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// A compiler with the given settings.
    pub fn with_settings(settings: Settings) -> Self {
        Self { settings, toolchain: OnceLock::new() }
    }

    /// The path, version and targets of the comgr in use. This starts a worker only the first time
    /// that the cache folder meets this comgr.
    pub fn installation(&self) -> Result<&Installation, CompileError> {
        self.toolchain()?.installation()
    }

    fn toolchain(&self) -> Result<&Toolchain, CompileError> {
        self.toolchain
            .get_or_init(|| Toolchain::find(&self.settings))
            .as_ref()
            .map_err(Clone::clone)
    }
}

impl Compiler for Lightning {
    fn identity(&self) -> Result<Identity, CompileError> {
        Ok(self.toolchain()?.identity())
    }

    fn prepare(&self, requests: usize) {
        if let Ok(toolchain) = self.toolchain() {
            toolchain.start_workers(requests);
        }
    }

    fn run(&self, request: &Request) -> Result<Response, CompileError> {
        build::run(self.toolchain()?, request)
    }
}
