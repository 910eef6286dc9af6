//! Finds and starts the HSA runtime, and turns its statuses into errors.

use std::ffi::{CStr, c_void};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use bytemuck::Pod;
use rocclr_core::device::DeviceError;

use crate::agent::Agent;
use crate::fault::{self, Watch};
use crate::sys::{self, hsa_status_t};

const LIBRARY_NAME: &str = "libhsa-runtime64.so.1";
const LIBRARY_VARIABLE: &str = "ROCCLR_HSA";

/// Linux's interface to AMD GPUs, and WSL's.
const DRIVER_FILES: [&str; 2] = ["/dev/kfd", "/dev/dxg"];

/// Calls a function of the runtime, and checks its status.
macro_rules! call {
    ($runtime:expr, $function:ident($($argument:expr),* $(,)?)) => {
        $runtime.check(stringify!($function), $runtime.hsa.$function($($argument),*))
    };
}
pub(crate) use call;

/// A call that the runtime refused.
#[derive(Debug, thiserror::Error)]
#[error("{function} failed: {description}")]
pub(crate) struct Refusal {
    function: &'static str,
    pub(crate) status: hsa_status_t,
    description: String,
}

impl From<Refusal> for DeviceError {
    fn from(refusal: Refusal) -> Self {
        Self::Driver(refusal.to_string())
    }
}

/// A running HSA runtime. It is never shut down, because its fault handler cannot be taken back.
pub struct Runtime {
    pub(crate) hsa: sys::Hsa,
    pub(crate) watch: Watch,
    ticks_per_second: u64,
}

impl Runtime {
    /// The process's runtime: the library that `ROCCLR_HSA` names, or else the installed one.
    pub fn shared() -> Result<&'static Self, DeviceError> {
        static SHARED: LazyLock<Result<&'static Runtime, String>> =
            LazyLock::new(|| Runtime::load(&Runtime::library()).map_err(|why| why.to_string()));
        SHARED.clone().map_err(DeviceError::Unavailable)
    }

    /// Whether [`shared`](Self::shared) could find a GPU. Nothing is loaded to answer this.
    pub fn may_have_gpus() -> bool {
        chosen_library().is_some() || has_driver()
    }

    /// The library that [`shared`](Self::shared) loads.
    pub fn library() -> PathBuf {
        let mut candidates =
            rocclr_core::locate::library_folders().into_iter().map(|f| f.join(LIBRARY_NAME));
        (chosen_library())
            .or_else(|| candidates.find(|path| path.is_file()))
            .unwrap_or_else(|| LIBRARY_NAME.into())
    }

    /// Loads and starts the runtime in this library, for the rest of the process.
    pub fn load(library: &Path) -> Result<&'static Self, DeviceError> {
        // SAFETY: the library is the HSA runtime, whose initialisers ask nothing of the caller.
        let hsa = unsafe { sys::Hsa::new(library) }.map_err(|why| {
            DeviceError::Unavailable(format!(
                "no device: cannot load the HSA runtime ({why}). Install ROCm, or name the \
                 library in {LIBRARY_VARIABLE}"
            ))
        })?;
        // Even a failed start may leave threads behind, so the library must stay.
        let runtime =
            Box::leak(Box::new(Self { hsa, watch: Watch::default(), ticks_per_second: 0 }));
        // SAFETY: it takes no arguments.
        unsafe { call!(runtime, hsa_init()) }.map_err(|why| {
            DeviceError::Unavailable(if has_driver() {
                format!("no device: {why} Is this user in the group that owns {}?", DRIVER_FILES[0])
            } else {
                format!("no device: there is no AMD GPU driver ({} is absent)", DRIVER_FILES[0])
            })
        })?;
        // SAFETY: `attribute` gives room for the value.
        runtime.ticks_per_second = attribute(|value| unsafe {
            call!(runtime, hsa_system_get_info(sys::HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, value))
        })?;
        fault::watch_gpus(runtime);
        Ok(runtime)
    }

    /// How many GPUs it has.
    pub fn gpu_count(&'static self) -> Result<usize, DeviceError> {
        Ok(Agent::all(self, sys::HSA_DEVICE_TYPE_GPU)?.len())
    }

    pub(crate) fn check(
        &self,
        function: &'static str,
        status: hsa_status_t,
    ) -> Result<(), Refusal> {
        if status == sys::HSA_STATUS_SUCCESS {
            return Ok(());
        }
        Err(Refusal { function, status, description: self.describe(status) })
    }

    pub(crate) fn describe(&self, status: hsa_status_t) -> String {
        let mut text = std::ptr::null();
        // SAFETY: on success the runtime points at a C string of its own.
        unsafe {
            if self.hsa.hsa_status_string(status, &mut text) == sys::HSA_STATUS_SUCCESS {
                return CStr::from_ptr(text).to_string_lossy().into_owned();
            }
        }
        format!("status {status:#x}")
    }

    /// A timeout in the runtime's unit, rounded up.
    pub(crate) fn ticks(&self, timeout: Option<Duration>) -> u64 {
        let ticks = |time: Duration| (time.as_secs_f64() * self.ticks_per_second as f64).ceil();
        timeout.map_or(u64::MAX, |time| ticks(time) as u64)
    }
}

fn chosen_library() -> Option<PathBuf> {
    rocclr_core::locate::path_variable(LIBRARY_VARIABLE)
}

fn has_driver() -> bool {
    DRIVER_FILES.iter().any(|file| Path::new(file).exists())
}

/// The room that [`attribute`] gives: more than any attribute of fixed size takes.
pub(crate) const ATTRIBUTE_BYTES: usize = 256;

/// Reads the value that `query` writes.
pub(crate) fn attribute<T: Pod>(
    query: impl FnOnce(*mut c_void) -> Result<(), Refusal>,
) -> Result<T, Refusal> {
    let mut room = [0u64; ATTRIBUTE_BYTES / 8];
    query(room.as_mut_ptr().cast())?;
    Ok(bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&room)[..size_of::<T>()]))
}

type Visitor<T> = Option<unsafe extern "C" fn(T, *mut c_void) -> hsa_status_t>;

/// Collects what one of the runtime's iteration functions visits.
pub(crate) fn collect<T>(
    iterate: impl FnOnce(Visitor<T>, *mut c_void) -> Result<(), Refusal>,
) -> Result<Vec<T>, Refusal> {
    unsafe extern "C" fn push<T>(item: T, items: *mut c_void) -> hsa_status_t {
        // SAFETY: the runtime passes back the pointer below, during the iteration.
        unsafe { &mut *items.cast::<Vec<T>>() }.push(item);
        sys::HSA_STATUS_SUCCESS
    }
    let mut items = Vec::new();
    iterate(Some(push::<T>), (&raw mut items).cast())?;
    Ok(items)
}

/// Reports a failure in a destructor, which can do no more about it.
pub(crate) fn log_failure(result: Result<(), Refusal>) {
    if let Err(refusal) = result {
        log::error!("{refusal}");
    }
}

pub(crate) fn pointer(address: u64) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(address as usize)
}
