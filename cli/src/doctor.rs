//! `rocclr doctor`.

use std::io::Write;
use std::process::ExitCode;

/// Says which compiler and devices were found, or how to get them
#[derive(clap::Args)]
pub(crate) struct Args {}

pub(crate) fn run(_: Args) -> anyhow::Result<ExitCode> {
    let mut out = std::io::stdout().lock();
    let compiler = report_compiler(&mut out)?;
    let device = report_devices(&mut out)?;
    Ok(if compiler && device { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn report_compiler(out: &mut impl Write) -> anyhow::Result<bool> {
    let found = match rocclr::lightning().installation() {
        Ok(found) => found,
        Err(why) => {
            writeln!(out, "compiler  none: {why}")?;
            writeln!(out, "          Code objects can still be inspected and run.")?;
            return Ok(false);
        }
    };
    let (major, minor) = found.version;
    writeln!(out, "compiler  comgr {major}.{minor} with LLVM {}", found.llvm_version)?;
    writeln!(out, "          {}", found.path.display())?;
    writeln!(out, "targets   {}", found.processors.join(" "))?;
    match &found.clang_headers {
        Some(folder) => writeln!(out, "OpenCL    clang's headers in {folder}")?,
        None => writeln!(
            out,
            "OpenCL    comgr's own headers, which some builds of it have broken; install the \
             matching clang (conda-forge: clang-N, Debian: libclang-common-N-dev)"
        )?,
    }
    match &found.hip_library {
        Some(library) => writeln!(out, "HIP       the header in {}", library.display())?,
        None => writeln!(
            out,
            "HIP       no header; install libhiprtc-builtins (conda-forge: hip-runtime-amd, \
             Debian: libhiprtc-builtins5)"
        )?,
    }
    Ok(true)
}

fn report_devices(out: &mut impl Write) -> anyhow::Result<bool> {
    let (emulated, real): (Vec<_>, Vec<_>) =
        rocclr::devices().into_iter().partition(|d| d.emulated);
    for device in &real {
        writeln!(out, "GPU       {device}")?;
    }
    if real.is_empty() {
        let why = rocclr::open_gpu("rocr:0").err().map(|why| format!(": {why}"));
        writeln!(out, "GPU       none{}", why.unwrap_or_default())?;
    }
    let names: Vec<_> = emulated.iter().map(|device| device.target.processor.name).collect();
    writeln!(out, "emulated  {}", names.join(" "))?;
    let default = rocclr::default_gpu();
    match &default {
        Ok(gpu) => writeln!(out, "default   {}", gpu.info())?,
        Err(why) => writeln!(out, "default   none: {why}")?,
    }
    Ok(default.is_ok())
}
