//! Finds and opens GPUs.

use rocclr_core::Gpu;
use rocclr_core::device::{DeviceError, DeviceInfo};

/// Opens the GPU that `ROCCLR_DEVICE` names. Without that: a real GPU if there is one, else an
/// emulated gfx1100, or gfx1030 where the compiler is too old for that.
pub fn default_gpu() -> Result<Gpu, DeviceError> {
    match std::env::var_os("ROCCLR_DEVICE").filter(|id| !id.is_empty()) {
        Some(id) => open_gpu(&id.to_string_lossy())
            .map_err(|why| DeviceError::Unavailable(format!("ROCCLR_DEVICE: {why}"))),
        None => real_gpus().next().map_or_else(|| open_gpu(&default_id()), Ok),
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
        #[cfg(feature = "rocr")]
        Some(("rocr", index)) => {
            let index = index.parse().map_err(|_| unavailable(&"an index must follow `rocr:`"))?;
            let device = crate::rocr::Runtime::shared()
                .and_then(|runtime| crate::rocr::RocrDevice::open(runtime, index));
            Ok(Gpu::new(device.map_err(|why| unavailable(&why))?))
        }
        #[cfg(not(feature = "rocr"))]
        Some(("rocr", _)) => Err(unavailable(&"rocclr was built without the feature `rocr`")),
        _ => Err(unavailable(&"an ID looks like emu:gfx1100 or rocr:0")),
    }
}

/// Every GPU that can be opened, real ones first.
pub fn devices() -> Vec<DeviceInfo> {
    let ids = std::iter::empty::<String>();
    #[cfg(feature = "pal")]
    let ids = ids.chain(crate::pal::PalDevice::processors().map(|p| format!("emu:{}", p.name)));
    let emulated = ids.filter_map(|id| open_gpu(&id).ok());
    real_gpus().chain(emulated).map(|gpu| gpu.info().clone()).collect()
}

/// Without a GPU driver, the HSA runtime is not even loaded.
fn real_gpus() -> impl Iterator<Item = Gpu> {
    #[cfg(feature = "rocr")]
    let count = match crate::rocr::Runtime::may_have_gpus() {
        true => crate::rocr::Runtime::shared().and_then(|runtime| runtime.gpu_count()).unwrap_or(0),
        false => 0,
    };
    #[cfg(not(feature = "rocr"))]
    let count = 0;
    (0..count).filter_map(|index| open_gpu(&format!("rocr:{index}")).ok())
}

fn default_id() -> String {
    #[cfg(feature = "lc")]
    if crate::lightning().installation().is_ok_and(|found| !found.supports("gfx1100")) {
        return "emu:gfx1030".into();
    }
    "emu:gfx1100".into()
}
