//! Finds and opens GPUs.

use rocclr_core::Gpu;
use rocclr_core::device::{DeviceError, DeviceInfo};

/// Opens the GPU that `ROCCLR_DEVICE` names. Without that: a real GPU if there is one, else an
/// emulated gfx1100, or gfx1030 where the compiler is too old for that.
pub fn default_gpu() -> Result<Gpu, DeviceError> {
    match std::env::var_os("ROCCLR_DEVICE").filter(|id| !id.is_empty()) {
        Some(id) => open_gpu(&id.to_string_lossy())
            .map_err(|why| DeviceError::Unavailable(format!("ROCCLR_DEVICE: {why}"))),
        None => open_gpu(&default_id()),
    }
}

/// Opens a GPU by its ID: `emu:` and a target, such as `emu:gfx90a`, or `rocr:` and an index.
pub fn open_gpu(id: &str) -> Result<Gpu, DeviceError> {
    let unavailable = |why: &dyn std::fmt::Display| {
        DeviceError::Unavailable(format!("cannot open the device {id:?}: {why}"))
    };
    match id.split_once(':') {
        #[cfg(feature = "pal")]
        Some(("emu", target)) => {
            let target = target.parse().map_err(|why| unavailable(&why))?;
            let threads = std::env::var_os("ROCCLR_EMU_THREADS")
                .map(|count| count.to_string_lossy().parse())
                .transpose()
                .map_err(|why| unavailable(&format!("ROCCLR_EMU_THREADS: {why}")))?;
            let device = crate::pal::PalDevice::with_threads(target, threads);
            Ok(Gpu::new(device.map_err(|why| unavailable(&why))?))
        }
        #[cfg(not(feature = "pal"))]
        Some(("emu", _)) => Err(unavailable(&"rocclr was built without the feature `pal`")),
        _ => Err(unavailable(&"an ID looks like emu:gfx1100 or rocr:0")),
    }
}

/// Every GPU that can be opened, real ones first.
pub fn devices() -> Vec<DeviceInfo> {
    let ids = std::iter::empty::<String>();
    #[cfg(feature = "pal")]
    let ids = ids.chain(crate::pal::PalDevice::processors().map(|p| format!("emu:{}", p.name)));
    ids.filter_map(|id| Some(open_gpu(&id).ok()?.info().clone())).collect()
}

fn default_id() -> String {
    #[cfg(feature = "lc")]
    if crate::lightning().installation().is_ok_and(|found| !found.supports("gfx1100")) {
        return "emu:gfx1030".into();
    }
    "emu:gfx1100".into()
}
