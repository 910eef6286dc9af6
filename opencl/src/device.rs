//! A device, and all that can be asked about it.

use std::sync::OnceLock;

use opencl_sys::*;
use rocclr::device::DeviceInfo;
use rocclr::elfio::Target;
use rocclr::image::ImageShape;
use rocclr::program::{DeviceProfile, Toolchain};
use rocclr::{Gpu, Stream};

use crate::event::now;
use crate::ffi::{Answer, In, Kind, Object, Out, Result, Shared, ensure, fail, unknown_query};
use crate::platform::{NUMERIC_VERSION, PLATFORM, VERSION};

/// What a sub-buffer's origin must be a multiple of: the size of `long16`.
pub(crate) const ALIGNMENT: usize = 128;
pub(crate) const DEVICE_QUEUE_BYTES: cl_uint = 256 << 10;
pub(crate) const MAX_PIPE_PACKET_BYTES: cl_uint = 1 << 20;
const IL_VERSIONS: [(cl_uint, cl_uint); 5] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4)];

const EXTENSIONS: &str = "cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_fp64 \
    cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics \
    cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_subgroups \
    cl_amd_media_ops cl_amd_media_ops2";
const API_EXTENSIONS: &str = "cl_khr_il_program";
const IMAGE_EXTENSIONS: &str = "cl_khr_3d_image_writes cl_khr_depth_images";
/// The compiler would claim these for every AMD GPU.
const ABSENT_EXTENSIONS: &str = "-cl_khr_mipmap_image -cl_khr_mipmap_image_writes";

/// The extensions that every device has.
pub(crate) fn common_extensions() -> impl Iterator<Item = &'static str> {
    EXTENSIONS.split(' ').chain(API_EXTENSIONS.split(' '))
}

pub(crate) struct Device {
    pub info: DeviceInfo,
    /// `None` for an offline device, which can only be built for.
    pub gpu: Option<Gpu>,
    toolchain: OnceLock<Toolchain>,
    uploads: OnceLock<Stream>,
}

impl Kind for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
    const NAME: &str = "a device";
}

impl Device {
    pub(crate) fn open(gpu: Gpu) -> Shared<Self> {
        Self::new(gpu.info().clone(), Some(gpu))
    }

    pub(crate) fn offline(target: Target) -> Shared<Self> {
        Self::new(rocclr::pal::offline_info(target), None)
    }

    fn new(info: DeviceInfo, gpu: Option<Gpu>) -> Shared<Self> {
        Object::new(Self { info, gpu, toolchain: OnceLock::new(), uploads: OnceLock::new() })
    }

    /// Tells programs of just those extensions that the device reports.
    pub(crate) fn toolchain(&self) -> &Toolchain {
        self.toolchain.get_or_init(|| {
            let names = [EXTENSIONS, IMAGE_EXTENSIONS, ABSENT_EXTENSIONS];
            let extensions = names.iter().flat_map(|list| list.split(' ')).map(String::from);
            rocclr::toolchain().with_settings(|settings| {
                settings.profile.extensions = extensions.collect();
                // The toolchain knows which processors have no images at all.
                settings.profile.images = self.info.images || !self.info.target.processor.images;
            })
        })
    }

    /// The stream that gives new memory objects their first content.
    pub(crate) fn uploads(&self, gpu: &Gpu) -> Result<&Stream> {
        if let Some(stream) = self.uploads.get() {
            return Ok(stream);
        }
        let stream = gpu.stream()?;
        Ok(self.uploads.get_or_init(|| stream))
    }

    pub(crate) fn check_allocation(&self, size: usize) -> Result {
        let fits = (1..=self.max_allocation()).contains(&(size as u64));
        ensure(fits, CL_INVALID_BUFFER_SIZE, "the size is zero or above the device's limit")
    }

    fn max_allocation(&self) -> u64 {
        (self.info.memory_bytes / 8 * 7).max(128 << 20)
    }

    fn svm_capabilities(&self) -> cl_device_svm_capabilities {
        let atomics = if self.info.host_atomics { CL_DEVICE_SVM_ATOMICS } else { 0 };
        CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER | atomics
    }

    /// AMD's runtime names a device by its target, and programs rely on that.
    fn name(&self) -> String {
        let emulated = if self.info.emulated { " (emulated)" } else { "" };
        format!("{}{emulated}", self.info.target)
    }

    fn profile(&self) -> &DeviceProfile {
        &self.toolchain().settings().profile
    }

    fn extensions(&self) -> Vec<&'static str> {
        let images = IMAGE_EXTENSIONS.split(' ').filter(|_| self.info.images);
        common_extensions().chain(images).collect()
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        let all = self.profile().features.iter().map(String::as_str).chain(["__opencl_c_int64"]);
        all.filter(|name| self.info.images || !name.contains("image"))
    }

    fn wave_size(&self) -> u32 {
        let processor = self.info.target.processor;
        let wave64 = self.toolchain().settings().wave64 && processor.supports_wave64;
        if wave64 { 64 } else { processor.default_wave_size() }
    }
}

pub(crate) fn clGetDeviceInfo(device: &Object<Device>, name: cl_device_info) -> Result<Answer> {
    const IEEE: cl_device_fp_config = CL_FP_DENORM
        | CL_FP_INF_NAN
        | CL_FP_ROUND_TO_NEAREST
        | CL_FP_ROUND_TO_ZERO
        | CL_FP_ROUND_TO_INF
        | CL_FP_FMA;
    const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
        | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    let (info, limits) = (&device.info, &device.info.limits);
    let with_images = |value: u32| if info.images { value } else { 0 };
    // A kernel that states no size is compiled for groups up to this.
    let group_size = limits.preferred_work_group_size as usize;
    Ok(match name {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.into(),
        CL_DEVICE_NAME => device.name().into(),
        CL_DEVICE_VENDOR => "Advanced Micro Devices, Inc.".into(),
        CL_DEVICE_VENDOR_ID => 0x1002u32.into(),
        CL_DEVICE_PLATFORM => (&**PLATFORM).into(),
        CL_DEVICE_PROFILE => "FULL_PROFILE".into(),
        CL_DEVICE_VERSION => VERSION.into(),
        CL_DEVICE_NUMERIC_VERSION => NUMERIC_VERSION.into(),
        CL_DRIVER_VERSION => env!("CARGO_PKG_VERSION").into(),
        // The form that the specification gives for a driver that has not been certified.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE => device.gpu.is_some().into(),
        CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
        CL_DEVICE_EXTENSIONS => device.extensions().join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Answer::extensions(device.extensions()),

        CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => {
            device.toolchain().compiler().identity().is_ok().into()
        }
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 2.0 rocclr".into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Answer::versions(
            [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0)]
                .map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            Answer::versions(device.features().map(|name| (name, NUMERIC_VERSION)))
        }
        CL_DEVICE_IL_VERSION => {
            IL_VERSIONS.map(|(major, minor)| format!("SPIR-V_{major}.{minor}")).join(" ").into()
        }
        CL_DEVICE_ILS_WITH_VERSION => Answer::versions(
            IL_VERSIONS.map(|(major, minor)| ("SPIR-V", make_version(major, minor, 0))),
        ),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::EMPTY,

        CL_DEVICE_MAX_COMPUTE_UNITS => info.compute_units.max(1).into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => 0u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => group_size.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::list(&[group_size; 3]),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (device.wave_size() as usize).into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => (limits.max_work_group_size / device.wave_size()).into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => 4096usize.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => (4usize << 20).into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),

        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => 4u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => 2u32.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_INT..=CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => 1u32.into(),
        CL_DEVICE_HALF_FP_CONFIG | CL_DEVICE_DOUBLE_FP_CONFIG => IEEE.into(),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            // Older processors are too slow with denormals, so the compiler flushes them.
            let flushed = if info.target.processor.version[0] < 9 { CL_FP_DENORM } else { 0 };
            (IEEE & !flushed | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into()
        }

        CL_DEVICE_ADDRESS_BITS => 64u32.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => info.memory_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            device.max_allocation().into()
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => 512u32.into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * ALIGNMENT as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (ALIGNMENT as u32).into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => limits.cache_line_bytes.into(),
        // The first level of every processor has at least this.
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => (16u64 << 10).into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => u64::from(limits.lds_bytes).into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => info.emulated.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            (device.profile().max_global_variable_bytes as usize).into()
        }
        CL_DEVICE_SVM_CAPABILITIES => device.svm_capabilities().into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ATOMICS.into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => (ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into(),
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),

        CL_DEVICE_IMAGE_SUPPORT => info.images.into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => with_images(128).into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => {
            (with_images(ImageShape::MAX_SIDE) as usize).into()
        }
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => (with_images(ImageShape::MAX_DEPTH) as usize).into(),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => {
            (with_images(ImageShape::MAX_BUFFER_PIXELS) as usize).into()
        }
        // Zero says that a 2-D image cannot be made from a buffer.
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 0u32.into(),

        CL_DEVICE_MAX_PIPE_ARGS | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS => 16u32.into(),
        CL_DEVICE_PIPE_MAX_PACKET_SIZE => MAX_PIPE_PACKET_BYTES.into(),

        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => CL_QUEUE_PROFILING_ENABLE.into(),
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => {
            (CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE).into()
        }
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE => {
            DEVICE_QUEUE_BYTES.into()
        }
        CL_DEVICE_MAX_ON_DEVICE_QUEUES => 1u32.into(),
        CL_DEVICE_MAX_ON_DEVICE_EVENTS => 1024u32.into(),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            (CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT).into()
        }

        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => 0usize.into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES => 0u32.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0u64.into(),
        CL_DEVICE_PARTITION_TYPE => Answer::EMPTY,

        CL_DEVICE_ERROR_CORRECTION_SUPPORT => false.into(),
        CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_PIPE_SUPPORT => true.into(),
        _ => return unknown_query(name),
    })
}

pub(crate) fn clCreateSubDevices(
    _: &Object<Device>,
    _: In<cl_device_partition_property>,
    _: cl_uint,
    _: Out<cl_device_id>,
    _: Out<cl_uint>,
) -> Result {
    fail(CL_INVALID_VALUE, "the device cannot be partitioned")
}

/// Devices live as long as the process.
pub(crate) fn clRetainDevice(_: &Object<Device>) -> Result {
    Ok(())
}

pub(crate) fn clGetHostTimer(_: &Object<Device>, host: Out<cl_ulong>) -> Result {
    ensure(!host.is_null(), CL_INVALID_VALUE, "there is no room for the time")?;
    host.set(now());
    Ok(())
}

/// Commands are timed by the host's clock.
pub(crate) fn clGetDeviceAndHostTimer(
    _: &Object<Device>,
    device: Out<cl_ulong>,
    host: Out<cl_ulong>,
) -> Result {
    ensure(!host.is_null() && !device.is_null(), CL_INVALID_VALUE, "there is no room for a time")?;
    let time = now();
    device.set(time);
    host.set(time);
    Ok(())
}
