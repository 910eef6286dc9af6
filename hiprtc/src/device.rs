//! The target to build for when the caller names none.

use std::ffi::{CStr, c_int};

use libloading::os::unix::Library;
use rocclr::elfio::Target;

/// The size of HIP 6 and 7's `hipDeviceProp_t`, and the place of `gcnArchName` in it.
const PROPERTIES_BYTES: usize = 1472;
const ARCH_NAME_OFFSET: usize = 1160;

/// The device that `ROCCLR_DEVICE` names, else the application's current HIP device, else the
/// first real GPU. An emulated one is never chosen unasked, as the code might be for another GPU.
pub(crate) fn current_target() -> Result<Target, String> {
    let chosen = std::env::var_os("ROCCLR_DEVICE").is_some_and(|id| !id.is_empty());
    if !chosen && let Some(name) = hip_device() {
        return name.parse().map_err(|why| format!("the current HIP device: {why}"));
    }
    match rocclr::default_gpu() {
        Ok(gpu) if chosen || !gpu.info().emulated => Ok(gpu.info().target),
        Err(why) if chosen => Err(why.to_string()),
        _ => Err("there is no GPU, so the architecture must be given: compile with \
                  --offload-arch=gfx1100, say, or set ROCCLR_DEVICE=emu:gfx1100"
            .into()),
    }
}

/// Asks the HIP runtime, if the application has loaded it.
fn hip_device() -> Option<String> {
    let names = ["libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6"];
    let mut device = 0;
    let mut properties = Properties([0; PROPERTIES_BYTES]);
    // SAFETY: nothing new is loaded, and the two functions have these types in HIP's header.
    let answered = unsafe {
        let open = |name| Library::open(Some(name), libc::RTLD_NOLOAD | libc::RTLD_LAZY).ok();
        let runtime = names.into_iter().find_map(open)?;
        let current = runtime.get::<unsafe extern "C" fn(&mut c_int) -> c_int>(b"hipGetDevice\0");
        let describe = runtime.get::<unsafe extern "C" fn(&mut Properties, c_int) -> c_int>(
            b"hipGetDevicePropertiesR0600\0",
        );
        current.ok()?(&mut device) == 0 && describe.ok()?(&mut properties, device) == 0
    };
    let name = CStr::from_bytes_until_nul(&properties.0[ARCH_NAME_OFFSET..]).ok()?;
    answered.then(|| name.to_string_lossy().into_owned())
}

#[repr(C, align(8))]
struct Properties([u8; PROPERTIES_BYTES]);
