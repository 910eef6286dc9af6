//! The one platform, and its devices.

use std::ffi::c_char;
use std::io::Write;
use std::sync::LazyLock;

use opencl_sys::*;
use rocclr::elfio::Target;

use crate::device::{Device, common_extensions};
use crate::dispatch::TABLE;
use crate::ffi::{Answer, Host, In, Kind, Object, Out, Result, Shared, ensure, unknown_query};

pub(crate) const VERSION: &str = concat!("OpenCL 3.0 rocclr ", env!("CARGO_PKG_VERSION"));
pub(crate) const NUMERIC_VERSION: cl_version = make_version(3, 0, 0);
const EXTENSIONS: [&str; 2] = ["cl_khr_icd", "cl_amd_offline_devices"];

pub(crate) struct Platform;

impl Kind for Platform {
    const INVALID: cl_int = CL_INVALID_PLATFORM;
    const NAME: &str = "this platform";
}

pub(crate) static PLATFORM: LazyLock<Shared<Platform>> = LazyLock::new(|| Object::new(Platform));

/// The GPU that `ROCCLR_DEVICE` names, or the default one.
static GPU: LazyLock<Option<Shared<Device>>> = LazyLock::new(|| {
    // No error code could say what was wrong with the variable.
    let complain = |why: &_| _ = writeln!(std::io::stderr(), "rocclr: {why}");
    rocclr::default_gpu().inspect_err(complain).ok().map(Device::open)
});

static OFFLINE: LazyLock<Vec<Shared<Device>>> =
    LazyLock::new(|| Target::offline_devices().map(Device::offline).collect());

/// The devices of a type, of which there is at least one.
pub(crate) fn devices(types: cl_device_type, offline: bool) -> Result<Vec<Shared<Device>>> {
    const KNOWN: cl_device_type = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    let is_valid = types == CL_DEVICE_TYPE_ALL || types != 0 && types & !KNOWN == 0;
    ensure(is_valid, CL_INVALID_DEVICE_TYPE, "the device type is unknown")?;
    let mut devices = Vec::new();
    if types & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT) != 0 {
        devices.extend(GPU.clone());
    }
    if offline && types & CL_DEVICE_TYPE_GPU != 0 {
        devices.extend_from_slice(&OFFLINE);
    }
    ensure(!devices.is_empty(), CL_DEVICE_NOT_FOUND, "there is no device of that type")?;
    Ok(devices)
}

fn list_handles<T: Kind>(
    objects: &[Shared<T>],
    room: cl_uint,
    list: Out<*mut std::ffi::c_void>,
    count: Out<cl_uint>,
) -> Result {
    ensure(!list.is_null() || !count.is_null(), CL_INVALID_VALUE, "nothing is asked for")?;
    list.list(room, &count, objects.iter().map(|object| object.handle()).collect())
}

pub(crate) fn clGetPlatformIDs(
    room: cl_uint,
    list: Out<cl_platform_id>,
    count: Out<cl_uint>,
) -> Result {
    list_handles(std::slice::from_ref(&*PLATFORM), room, list, count)
}

pub(crate) fn clGetDeviceIDs(
    _: Option<&Object<Platform>>,
    types: cl_device_type,
    room: cl_uint,
    list: Out<cl_device_id>,
    count: Out<cl_uint>,
) -> Result {
    let devices = devices(types, false).inspect_err(|_| count.set(0))?;
    list_handles(&devices, room, list, count)
}

pub(crate) fn clGetPlatformInfo(
    _: Option<&Object<Platform>>,
    name: cl_platform_info,
) -> Result<Answer> {
    let extensions = || EXTENSIONS.into_iter().chain(common_extensions()).collect::<Vec<_>>();
    Ok(match name {
        CL_PLATFORM_PROFILE => "FULL_PROFILE".into(),
        CL_PLATFORM_VERSION => VERSION.into(),
        CL_PLATFORM_NUMERIC_VERSION => NUMERIC_VERSION.into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "rocclr".into(),
        CL_PLATFORM_EXTENSIONS => extensions().join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Answer::extensions(extensions()),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "ROCCLR".into(),
        _ => return unknown_query(name),
    })
}

/// The compiler is in other processes, so there is nothing to unload.
pub(crate) fn clUnloadCompiler() -> Result {
    Ok(())
}

pub(crate) fn clUnloadPlatformCompiler(_: &Object<Platform>) -> Result {
    clUnloadCompiler()
}

pub(crate) fn clGetExtensionFunctionAddress(name: In<c_char>) -> Result<Host> {
    let address = match name.text().as_deref() {
        Some("clIcdGetPlatformIDsKHR") => TABLE.clGetPlatformIDs.map(|f| f as usize),
        Some("clGetPlatformInfo") => TABLE.clGetPlatformInfo.map(|f| f as usize),
        Some("clGetKernelSubGroupInfoKHR") => TABLE.clGetKernelSubGroupInfo.map(|f| f as usize),
        Some("clCreateProgramWithILKHR") => TABLE.clCreateProgramWithIL.map(|f| f as usize),
        _ => None,
    };
    Ok(Host(address.unwrap_or(0)))
}

pub(crate) fn clGetExtensionFunctionAddressForPlatform(
    _: &Object<Platform>,
    name: In<c_char>,
) -> Result<Host> {
    clGetExtensionFunctionAddress(name)
}
