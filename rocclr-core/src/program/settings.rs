//! What a toolchain is told besides each call's options.

use std::env;
use std::path::PathBuf;

use crate::options::Environment;

/// A toolchain's configuration. The default depends on no environment variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    /// Options added to those of every OpenCL call.
    pub environment: Environment,
    /// Use waves of 64 lanes where 32 is the default: gfx10 and later.
    pub wave64: bool,
    /// Keep each work-group on one compute unit, on gfx10 and later.
    pub cu_mode: bool,
    /// The code object version where the options name none. Without this it is 5 for OpenCL, the
    /// compiler's own for HIP, and 6 for a generic target.
    pub code_object_version: Option<u8>,
    /// What OpenCL source is told about the device.
    pub profile: DeviceProfile,
    /// Where relative paths in options start from. Without this, the working folder at each call.
    pub directory: Option<PathBuf>,
    /// Write each executable to `_code_objectNNNN.o`.
    pub dump_code_objects: bool,
    /// Write each source to `NAME_program_N.cl`, or build that file instead if it exists.
    pub stub_name: Option<String>,
    /// A file that lists binaries to use in place of sources, by hash.
    pub substitutions: Option<PathBuf>,
}

impl Settings {
    /// Reads the variables that AMD's runtime reads: `AMD_OCL_BUILD_OPTIONS` and its kin,
    /// `GPU_ENABLE_WAVE32_MODE`, `GPU_ENABLE_WGP_MODE`, `GPU_DUMP_CODE_OBJECT`, `OCL_STUB_PROGRAMS`
    /// and `AMD_OCL_SUBST_OBJFILE`.
    pub fn from_env() -> Self {
        Self::from_lookup(|name| Some(env::var_os(name)?.to_string_lossy().into_owned()))
    }

    /// Like [`Self::from_env`], with the variables taken from `lookup`.
    pub fn from_lookup(lookup: impl Fn(&str) -> Option<String>) -> Self {
        let lookup = |name: &str| lookup(name).filter(|value| !value.is_empty());
        let switch = |name| lookup(name).map(|value| !matches!(value.as_str(), "0" | "false"));
        let application =
            || Some(env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned());
        Self {
            environment: Environment::from_lookup(lookup),
            wave64: switch("GPU_ENABLE_WAVE32_MODE") == Some(false),
            cu_mode: switch("GPU_ENABLE_WGP_MODE") == Some(false),
            dump_code_objects: switch("GPU_DUMP_CODE_OBJECT") == Some(true),
            stub_name: (switch("OCL_STUB_PROGRAMS") == Some(true)).then(application).flatten(),
            substitutions: lookup("AMD_OCL_SUBST_OBJFILE").map(PathBuf::from),
            ..Self::default()
        }
    }
}

/// The facts about a device that reach OpenCL source as macros.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeviceProfile {
    /// `__OPENCL_VERSION__`.
    pub opencl_version: u32,
    /// The extensions, in addition to those that clang gives every AMD GPU. A leading `-` takes
    /// one of those away.
    pub extensions: Vec<String>,
    /// The optional features of OpenCL C 3.0, in the same manner.
    pub features: Vec<String>,
    /// Whether there are images, on the processors that have the instructions for them.
    pub images: bool,
    /// Whether `-cl-fp32-correctly-rounded-divide-sqrt` may be used.
    pub correctly_rounded_divide_sqrt: bool,
    /// `CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE`.
    pub max_global_variable_bytes: u64,
}

const EXTENSIONS: &str = "cl_khr_fp64 cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics \
    cl_khr_local_int32_extended_atomics cl_khr_int64_base_atomics cl_khr_int64_extended_atomics \
    cl_khr_3d_image_writes cl_khr_byte_addressable_store cl_khr_fp16 cl_khr_gl_sharing \
    cl_amd_device_attribute_query cl_amd_media_ops cl_amd_media_ops2 cl_khr_image2d_from_buffer \
    cl_khr_subgroups cl_amd_copy_buffer_p2p cl_amd_assembly_program";

const FEATURES: &str = "__opencl_c_fp64 __opencl_c_generic_address_space \
    __opencl_c_program_scope_global_variables __opencl_c_atomic_order_acq_rel \
    __opencl_c_atomic_order_seq_cst __opencl_c_atomic_scope_device \
    __opencl_c_atomic_scope_all_devices __opencl_c_subgroups __opencl_c_images \
    __opencl_c_read_write_images __opencl_c_3d_image_writes __opencl_c_pipes \
    __opencl_c_device_enqueue __opencl_c_work_group_collective_functions";

impl Default for DeviceProfile {
    fn default() -> Self {
        let words = |list: &str| list.split(' ').map(String::from).collect();
        Self {
            opencl_version: 300,
            extensions: words(EXTENSIONS),
            features: words(FEATURES),
            images: true,
            correctly_rounded_divide_sqrt: true,
            max_global_variable_bytes: 1 << 30,
        }
    }
}
