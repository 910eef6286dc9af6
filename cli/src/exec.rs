//! `rocclr exec`.

use std::ffi::OsString;
use std::fs::File;
use std::io::{ErrorKind, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

use anyhow::Context;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{FdFlags, fcntl_dupfd_cloexec, fcntl_setfd};

static DRIVER: Option<&[u8]> = rocclr_cli_embed::shared_library!(rocclr_opencl);

/// Runs an OpenCL program on rocclr's driver, which need not be installed
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The GPU, such as emu:gfx90a or rocr:0 [default: ROCCLR_DEVICE, or see `rocclr devices`]
    #[arg(long)]
    device: Option<String>,
    /// Print the reason for each OpenCL call that fails
    #[arg(long)]
    explain: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    command: Vec<OsString>,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let gpu = args.device.as_deref().map_or_else(rocclr::default_gpu, rocclr::open_gpu)?;
    let device = gpu.info().id.clone();
    drop(gpu);
    let driver = driver_in_memory().context("cannot unpack the OpenCL driver")?;
    // The program takes over this process, so its children can use the path too.
    let process = std::fs::canonicalize("/proc/self").context("cannot find /proc/self")?;
    let path = process.join(format!("fd/{}", driver.as_raw_fd()));

    let mut command = Command::new(&args.command[0]);
    command.args(&args.command[1..]).env("ROCCLR_DEVICE", device);
    // The first is for the ocl-icd loader, and the second for Khronos's.
    command.env("OCL_ICD_VENDORS", &path).env("OCL_ICD_FILENAMES", &path);
    command.envs(args.explain.then_some(("ROCCLR_CL_EXPLAIN", "1")));
    let error = command.exec();
    _ = writeln!(std::io::stderr(), "error: cannot run {:?}: {error}", args.command[0]);
    // As a shell does, to tell this from the program's own failure.
    Ok(ExitCode::from(if error.kind() == ErrorKind::NotFound { 127 } else { 126 }))
}

/// A file that leaves nothing behind, and that the next program inherits.
fn driver_in_memory() -> anyhow::Result<OwnedFd> {
    /// Above the numbers that scripts redirect.
    const DESCRIPTOR: i32 = 211;
    let mut file = File::from(memfd_create("librocclr_opencl.so", MemfdFlags::CLOEXEC)?);
    file.write_all(DRIVER.context("this program was built without it")?)?;
    let inherited = fcntl_dupfd_cloexec(&file, DESCRIPTOR)?;
    fcntl_setfd(&inherited, FdFlags::empty())?;
    Ok(inherited)
}
