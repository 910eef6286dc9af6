//! `rocclr devices`.

use std::io::Write;
use std::process::ExitCode;

/// Lists the GPUs that kernels can run on, real and emulated
#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> anyhow::Result<ExitCode> {
    let default = rocclr::default_gpu()?.info().id.clone();
    let devices = rocclr::devices();
    let mut out = std::io::stdout().lock();
    if args.json {
        let describe = |device: &rocclr::device::DeviceInfo| {
            serde_json::json!({
                "id": device.id,
                "name": device.name,
                "target": device.target.to_string(),
                "emulated": device.emulated,
                "default": device.id == default,
                "wave_size": device.target.processor.default_wave_size(),
                "compute_units": device.compute_units,
                "memory_bytes": device.memory_bytes,
                "lds_bytes": device.limits.lds_bytes,
                "images": device.images,
            })
        };
        writeln!(out, "{:#}", serde_json::Value::from_iter(devices.iter().map(describe)))?;
        return Ok(ExitCode::SUCCESS);
    }
    for device in devices {
        let wave = device.target.processor.default_wave_size();
        let images = if device.images { ", images" } else { "" };
        let mark = if device.id == default { " (default)" } else { "" };
        writeln!(out, "{:<14} {}, wave{wave}{images}{mark}", device.id, device.name)?;
    }
    Ok(ExitCode::SUCCESS)
}
