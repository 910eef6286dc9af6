//! The HSA runtime's declarations, as `ci/hsa-bindings` generates them.
#![allow(missing_docs, nonstandard_style, clippy::all)]
#![allow(clippy::missing_safety_doc, clippy::undocumented_unsafe_blocks)]
use std::ffi;

pub const HSA_STATUS_SUCCESS: hsa_status_t = 0;
pub const HSA_STATUS_INFO_BREAK: hsa_status_t = 1;
pub const HSA_STATUS_ERROR: hsa_status_t = 4096;
pub const HSA_STATUS_ERROR_INVALID_ARGUMENT: hsa_status_t = 4097;
pub const HSA_STATUS_ERROR_INVALID_QUEUE_CREATION: hsa_status_t = 4098;
pub const HSA_STATUS_ERROR_INVALID_ALLOCATION: hsa_status_t = 4099;
pub const HSA_STATUS_ERROR_INVALID_AGENT: hsa_status_t = 4100;
pub const HSA_STATUS_ERROR_INVALID_REGION: hsa_status_t = 4101;
pub const HSA_STATUS_ERROR_INVALID_SIGNAL: hsa_status_t = 4102;
pub const HSA_STATUS_ERROR_INVALID_QUEUE: hsa_status_t = 4103;
pub const HSA_STATUS_ERROR_OUT_OF_RESOURCES: hsa_status_t = 4104;
pub const HSA_STATUS_ERROR_INVALID_PACKET_FORMAT: hsa_status_t = 4105;
pub const HSA_STATUS_ERROR_RESOURCE_FREE: hsa_status_t = 4106;
pub const HSA_STATUS_ERROR_NOT_INITIALIZED: hsa_status_t = 4107;
pub const HSA_STATUS_ERROR_REFCOUNT_OVERFLOW: hsa_status_t = 4108;
pub const HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS: hsa_status_t = 4109;
pub const HSA_STATUS_ERROR_INVALID_INDEX: hsa_status_t = 4110;
pub const HSA_STATUS_ERROR_INVALID_ISA: hsa_status_t = 4111;
pub const HSA_STATUS_ERROR_INVALID_ISA_NAME: hsa_status_t = 4119;
pub const HSA_STATUS_ERROR_INVALID_CODE_OBJECT: hsa_status_t = 4112;
pub const HSA_STATUS_ERROR_INVALID_EXECUTABLE: hsa_status_t = 4113;
pub const HSA_STATUS_ERROR_FROZEN_EXECUTABLE: hsa_status_t = 4114;
pub const HSA_STATUS_ERROR_INVALID_SYMBOL_NAME: hsa_status_t = 4115;
pub const HSA_STATUS_ERROR_VARIABLE_ALREADY_DEFINED: hsa_status_t = 4116;
pub const HSA_STATUS_ERROR_VARIABLE_UNDEFINED: hsa_status_t = 4117;
pub const HSA_STATUS_ERROR_EXCEPTION: hsa_status_t = 4118;
pub const HSA_STATUS_ERROR_INVALID_CODE_SYMBOL: hsa_status_t = 4120;
pub const HSA_STATUS_ERROR_INVALID_EXECUTABLE_SYMBOL: hsa_status_t = 4121;
pub const HSA_STATUS_ERROR_INVALID_FILE: hsa_status_t = 4128;
pub const HSA_STATUS_ERROR_INVALID_CODE_OBJECT_READER: hsa_status_t = 4129;
pub const HSA_STATUS_ERROR_INVALID_CACHE: hsa_status_t = 4130;
pub const HSA_STATUS_ERROR_INVALID_WAVEFRONT: hsa_status_t = 4131;
pub const HSA_STATUS_ERROR_INVALID_SIGNAL_GROUP: hsa_status_t = 4132;
pub const HSA_STATUS_ERROR_INVALID_RUNTIME_STATE: hsa_status_t = 4133;
pub const HSA_STATUS_ERROR_FATAL: hsa_status_t = 4134;
pub type hsa_status_t = ffi::c_uint;
pub const HSA_ACCESS_PERMISSION_NONE: hsa_access_permission_t = 0;
pub const HSA_ACCESS_PERMISSION_RO: hsa_access_permission_t = 1;
pub const HSA_ACCESS_PERMISSION_WO: hsa_access_permission_t = 2;
pub const HSA_ACCESS_PERMISSION_RW: hsa_access_permission_t = 3;
pub type hsa_access_permission_t = ffi::c_uint;
pub const HSA_PROFILE_BASE: hsa_profile_t = 0;
pub const HSA_PROFILE_FULL: hsa_profile_t = 1;
pub type hsa_profile_t = ffi::c_uint;
pub const HSA_SYSTEM_INFO_VERSION_MAJOR: hsa_system_info_t = 0;
pub const HSA_SYSTEM_INFO_VERSION_MINOR: hsa_system_info_t = 1;
pub const HSA_SYSTEM_INFO_TIMESTAMP: hsa_system_info_t = 2;
pub const HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY: hsa_system_info_t = 3;
pub const HSA_SYSTEM_INFO_SIGNAL_MAX_WAIT: hsa_system_info_t = 4;
pub const HSA_SYSTEM_INFO_ENDIANNESS: hsa_system_info_t = 5;
pub const HSA_SYSTEM_INFO_MACHINE_MODEL: hsa_system_info_t = 6;
pub const HSA_SYSTEM_INFO_EXTENSIONS: hsa_system_info_t = 7;
pub const HSA_AMD_SYSTEM_INFO_BUILD_VERSION: hsa_system_info_t = 512;
pub const HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED: hsa_system_info_t = 513;
pub const HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT: hsa_system_info_t = 514;
pub const HSA_AMD_SYSTEM_INFO_MWAITX_ENABLED: hsa_system_info_t = 515;
pub const HSA_AMD_SYSTEM_INFO_DMABUF_SUPPORTED: hsa_system_info_t = 516;
pub const HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED: hsa_system_info_t = 517;
pub const HSA_AMD_SYSTEM_INFO_XNACK_ENABLED: hsa_system_info_t = 518;
pub const HSA_AMD_SYSTEM_INFO_EXT_VERSION_MAJOR: hsa_system_info_t = 519;
pub const HSA_AMD_SYSTEM_INFO_EXT_VERSION_MINOR: hsa_system_info_t = 520;
pub type hsa_system_info_t = ffi::c_uint;
pub const HSA_EXTENSION_FINALIZER: hsa_extension_t = 0;
pub const HSA_EXTENSION_IMAGES: hsa_extension_t = 1;
pub const HSA_EXTENSION_PERFORMANCE_COUNTERS: hsa_extension_t = 2;
pub const HSA_EXTENSION_PROFILING_EVENTS: hsa_extension_t = 3;
pub const HSA_EXTENSION_STD_LAST: hsa_extension_t = 3;
pub const HSA_AMD_FIRST_EXTENSION: hsa_extension_t = 512;
pub const HSA_EXTENSION_AMD_PROFILER: hsa_extension_t = 512;
pub const HSA_EXTENSION_AMD_LOADER: hsa_extension_t = 513;
pub const HSA_EXTENSION_AMD_AQLPROFILE: hsa_extension_t = 514;
pub const HSA_EXTENSION_AMD_PC_SAMPLING: hsa_extension_t = 515;
pub const HSA_AMD_LAST_EXTENSION: hsa_extension_t = 515;
pub type hsa_extension_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_agent_s {
    pub handle: u64,
}
pub type hsa_agent_t = hsa_agent_s;
pub const HSA_DEVICE_TYPE_CPU: hsa_device_type_t = 0;
pub const HSA_DEVICE_TYPE_GPU: hsa_device_type_t = 1;
pub const HSA_DEVICE_TYPE_DSP: hsa_device_type_t = 2;
pub const HSA_DEVICE_TYPE_AIE: hsa_device_type_t = 3;
pub type hsa_device_type_t = ffi::c_uint;
pub const HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT: hsa_default_float_rounding_mode_t = 0;
pub const HSA_DEFAULT_FLOAT_ROUNDING_MODE_ZERO: hsa_default_float_rounding_mode_t = 1;
pub const HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR: hsa_default_float_rounding_mode_t = 2;
pub type hsa_default_float_rounding_mode_t = ffi::c_uint;
pub const HSA_AGENT_INFO_NAME: hsa_agent_info_t = 0;
pub const HSA_AGENT_INFO_VENDOR_NAME: hsa_agent_info_t = 1;
pub const HSA_AGENT_INFO_FEATURE: hsa_agent_info_t = 2;
pub const HSA_AGENT_INFO_MACHINE_MODEL: hsa_agent_info_t = 3;
pub const HSA_AGENT_INFO_PROFILE: hsa_agent_info_t = 4;
pub const HSA_AGENT_INFO_DEFAULT_FLOAT_ROUNDING_MODE: hsa_agent_info_t = 5;
pub const HSA_AGENT_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: hsa_agent_info_t = 23;
pub const HSA_AGENT_INFO_FAST_F16_OPERATION: hsa_agent_info_t = 24;
pub const HSA_AGENT_INFO_WAVEFRONT_SIZE: hsa_agent_info_t = 6;
pub const HSA_AGENT_INFO_WORKGROUP_MAX_DIM: hsa_agent_info_t = 7;
pub const HSA_AGENT_INFO_WORKGROUP_MAX_SIZE: hsa_agent_info_t = 8;
pub const HSA_AGENT_INFO_GRID_MAX_DIM: hsa_agent_info_t = 9;
pub const HSA_AGENT_INFO_GRID_MAX_SIZE: hsa_agent_info_t = 10;
pub const HSA_AGENT_INFO_FBARRIER_MAX_SIZE: hsa_agent_info_t = 11;
pub const HSA_AGENT_INFO_QUEUES_MAX: hsa_agent_info_t = 12;
pub const HSA_AGENT_INFO_QUEUE_MIN_SIZE: hsa_agent_info_t = 13;
pub const HSA_AGENT_INFO_QUEUE_MAX_SIZE: hsa_agent_info_t = 14;
pub const HSA_AGENT_INFO_QUEUE_TYPE: hsa_agent_info_t = 15;
pub const HSA_AGENT_INFO_NODE: hsa_agent_info_t = 16;
pub const HSA_AGENT_INFO_DEVICE: hsa_agent_info_t = 17;
pub const HSA_AGENT_INFO_CACHE_SIZE: hsa_agent_info_t = 18;
pub const HSA_AGENT_INFO_ISA: hsa_agent_info_t = 19;
pub const HSA_AGENT_INFO_EXTENSIONS: hsa_agent_info_t = 20;
pub const HSA_AGENT_INFO_VERSION_MAJOR: hsa_agent_info_t = 21;
pub const HSA_AGENT_INFO_VERSION_MINOR: hsa_agent_info_t = 22;
pub const HSA_AGENT_INFO_LAST: hsa_agent_info_t = 2147483647;
pub type hsa_agent_info_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_signal_s {
    pub handle: u64,
}
pub type hsa_signal_t = hsa_signal_s;
pub type hsa_signal_value_t = i64;
pub const HSA_SIGNAL_CONDITION_EQ: hsa_signal_condition_t = 0;
pub const HSA_SIGNAL_CONDITION_NE: hsa_signal_condition_t = 1;
pub const HSA_SIGNAL_CONDITION_LT: hsa_signal_condition_t = 2;
pub const HSA_SIGNAL_CONDITION_GTE: hsa_signal_condition_t = 3;
pub type hsa_signal_condition_t = ffi::c_uint;
pub const HSA_WAIT_STATE_BLOCKED: hsa_wait_state_t = 0;
pub const HSA_WAIT_STATE_ACTIVE: hsa_wait_state_t = 1;
pub type hsa_wait_state_t = ffi::c_uint;
pub const HSA_QUEUE_TYPE_MULTI: hsa_queue_type_t = 0;
pub const HSA_QUEUE_TYPE_SINGLE: hsa_queue_type_t = 1;
pub const HSA_QUEUE_TYPE_COOPERATIVE: hsa_queue_type_t = 2;
pub type hsa_queue_type_t = ffi::c_uint;
pub type hsa_queue_type32_t = u32;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_queue_s {
    pub type_: hsa_queue_type32_t,
    pub features: u32,
    pub base_address: *mut ffi::c_void,
    pub doorbell_signal: hsa_signal_t,
    pub size: u32,
    pub reserved1: u32,
    pub id: u64,
}
impl Default for hsa_queue_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_queue_t = hsa_queue_s;
pub const HSA_PACKET_TYPE_VENDOR_SPECIFIC: hsa_packet_type_t = 0;
pub const HSA_PACKET_TYPE_INVALID: hsa_packet_type_t = 1;
pub const HSA_PACKET_TYPE_KERNEL_DISPATCH: hsa_packet_type_t = 2;
pub const HSA_PACKET_TYPE_BARRIER_AND: hsa_packet_type_t = 3;
pub const HSA_PACKET_TYPE_AGENT_DISPATCH: hsa_packet_type_t = 4;
pub const HSA_PACKET_TYPE_BARRIER_OR: hsa_packet_type_t = 5;
pub type hsa_packet_type_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_isa_s {
    pub handle: u64,
}
pub type hsa_isa_t = hsa_isa_s;
pub const HSA_ISA_INFO_NAME_LENGTH: hsa_isa_info_t = 0;
pub const HSA_ISA_INFO_NAME: hsa_isa_info_t = 1;
pub const HSA_ISA_INFO_CALL_CONVENTION_COUNT: hsa_isa_info_t = 2;
pub const HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONT_SIZE: hsa_isa_info_t = 3;
pub const HSA_ISA_INFO_CALL_CONVENTION_INFO_WAVEFRONTS_PER_COMPUTE_UNIT: hsa_isa_info_t = 4;
pub const HSA_ISA_INFO_MACHINE_MODELS: hsa_isa_info_t = 5;
pub const HSA_ISA_INFO_PROFILES: hsa_isa_info_t = 6;
pub const HSA_ISA_INFO_DEFAULT_FLOAT_ROUNDING_MODES: hsa_isa_info_t = 7;
pub const HSA_ISA_INFO_BASE_PROFILE_DEFAULT_FLOAT_ROUNDING_MODES: hsa_isa_info_t = 8;
pub const HSA_ISA_INFO_FAST_F16_OPERATION: hsa_isa_info_t = 9;
pub const HSA_ISA_INFO_WORKGROUP_MAX_DIM: hsa_isa_info_t = 12;
pub const HSA_ISA_INFO_WORKGROUP_MAX_SIZE: hsa_isa_info_t = 13;
pub const HSA_ISA_INFO_GRID_MAX_DIM: hsa_isa_info_t = 14;
pub const HSA_ISA_INFO_GRID_MAX_SIZE: hsa_isa_info_t = 16;
pub const HSA_ISA_INFO_FBARRIER_MAX_SIZE: hsa_isa_info_t = 17;
pub type hsa_isa_info_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_code_object_reader_s {
    pub handle: u64,
}
pub type hsa_code_object_reader_t = hsa_code_object_reader_s;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_executable_s {
    pub handle: u64,
}
pub type hsa_executable_t = hsa_executable_s;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_loaded_code_object_s {
    pub handle: u64,
}
pub type hsa_loaded_code_object_t = hsa_loaded_code_object_s;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_executable_symbol_s {
    pub handle: u64,
}
pub type hsa_executable_symbol_t = hsa_executable_symbol_s;
pub const HSA_SYMBOL_KIND_VARIABLE: hsa_symbol_kind_t = 0;
pub const HSA_SYMBOL_KIND_KERNEL: hsa_symbol_kind_t = 1;
pub const HSA_SYMBOL_KIND_INDIRECT_FUNCTION: hsa_symbol_kind_t = 2;
pub type hsa_symbol_kind_t = ffi::c_uint;
pub const HSA_EXECUTABLE_SYMBOL_INFO_TYPE: hsa_executable_symbol_info_t = 0;
pub const HSA_EXECUTABLE_SYMBOL_INFO_NAME_LENGTH: hsa_executable_symbol_info_t = 1;
pub const HSA_EXECUTABLE_SYMBOL_INFO_NAME: hsa_executable_symbol_info_t = 2;
pub const HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME_LENGTH: hsa_executable_symbol_info_t = 3;
pub const HSA_EXECUTABLE_SYMBOL_INFO_MODULE_NAME: hsa_executable_symbol_info_t = 4;
pub const HSA_EXECUTABLE_SYMBOL_INFO_AGENT: hsa_executable_symbol_info_t = 20;
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS: hsa_executable_symbol_info_t = 21;
pub const HSA_EXECUTABLE_SYMBOL_INFO_LINKAGE: hsa_executable_symbol_info_t = 5;
pub const HSA_EXECUTABLE_SYMBOL_INFO_IS_DEFINITION: hsa_executable_symbol_info_t = 17;
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALLOCATION: hsa_executable_symbol_info_t = 6;
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SEGMENT: hsa_executable_symbol_info_t = 7;
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ALIGNMENT: hsa_executable_symbol_info_t = 8;
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE: hsa_executable_symbol_info_t = 9;
pub const HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_IS_CONST: hsa_executable_symbol_info_t = 10;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT: hsa_executable_symbol_info_t = 22;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_SIZE: hsa_executable_symbol_info_t = 11;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_KERNARG_SEGMENT_ALIGNMENT:
    hsa_executable_symbol_info_t = 12;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE: hsa_executable_symbol_info_t = 13;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE: hsa_executable_symbol_info_t = 14;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK: hsa_executable_symbol_info_t = 15;
pub const HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_CALL_CONVENTION: hsa_executable_symbol_info_t = 18;
pub const HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_OBJECT: hsa_executable_symbol_info_t = 23;
pub const HSA_EXECUTABLE_SYMBOL_INFO_INDIRECT_FUNCTION_CALL_CONVENTION:
    hsa_executable_symbol_info_t = 16;
pub type hsa_executable_symbol_info_t = ffi::c_uint;
pub type amd_queue_properties32_t = u32;
#[repr(C)]
#[repr(align(64))]
#[derive(Debug, Copy, Clone)]
pub struct amd_queue_s {
    pub hsa_queue: hsa_queue_t,
    pub caps: u32,
    pub reserved1: [u32; 3usize],
    pub write_dispatch_id: u64,
    pub group_segment_aperture_base_hi: u32,
    pub private_segment_aperture_base_hi: u32,
    pub max_cu_id: u32,
    pub max_wave_id: u32,
    pub max_legacy_doorbell_dispatch_id_plus_1: u64,
    pub legacy_doorbell_lock: u32,
    pub reserved2: [u32; 9usize],
    pub read_dispatch_id: u64,
    pub read_dispatch_id_field_base_byte_offset: u32,
    pub compute_tmpring_size: u32,
    pub scratch_resource_descriptor: [u32; 4usize],
    pub scratch_backing_memory_location: u64,
    pub scratch_backing_memory_byte_size: u64,
    pub scratch_wave64_lane_byte_size: u32,
    pub queue_properties: amd_queue_properties32_t,
    pub scratch_last_used_index: u64,
    pub queue_inactive_signal: hsa_signal_t,
    pub reserved4: [u32; 2usize],
    pub alt_scratch_last_used_index: u64,
    pub alt_scratch_backing_memory_location: u64,
    pub alt_scratch_backing_memory_byte_size: u64,
    pub alt_scratch_dispatch_limit_x: u32,
    pub alt_scratch_dispatch_limit_y: u32,
    pub alt_scratch_dispatch_limit_z: u32,
    pub alt_scratch_wave64_lane_byte_size: u32,
    pub alt_compute_tmpring_size: u32,
    pub reserved5: u32,
}
impl Default for amd_queue_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type amd_queue_t = amd_queue_s;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ext_image_s {
    pub handle: u64,
}
pub type hsa_ext_image_t = hsa_ext_image_s;
pub const HSA_EXT_IMAGE_GEOMETRY_1D: hsa_ext_image_geometry_t = 0;
pub const HSA_EXT_IMAGE_GEOMETRY_2D: hsa_ext_image_geometry_t = 1;
pub const HSA_EXT_IMAGE_GEOMETRY_3D: hsa_ext_image_geometry_t = 2;
pub const HSA_EXT_IMAGE_GEOMETRY_1DA: hsa_ext_image_geometry_t = 3;
pub const HSA_EXT_IMAGE_GEOMETRY_2DA: hsa_ext_image_geometry_t = 4;
pub const HSA_EXT_IMAGE_GEOMETRY_1DB: hsa_ext_image_geometry_t = 5;
pub const HSA_EXT_IMAGE_GEOMETRY_2DDEPTH: hsa_ext_image_geometry_t = 6;
pub const HSA_EXT_IMAGE_GEOMETRY_2DADEPTH: hsa_ext_image_geometry_t = 7;
pub type hsa_ext_image_geometry_t = ffi::c_uint;
pub type hsa_ext_image_channel_type32_t = u32;
pub type hsa_ext_image_channel_order32_t = u32;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ext_image_format_s {
    pub channel_type: hsa_ext_image_channel_type32_t,
    pub channel_order: hsa_ext_image_channel_order32_t,
}
pub type hsa_ext_image_format_t = hsa_ext_image_format_s;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_ext_image_descriptor_s {
    pub geometry: hsa_ext_image_geometry_t,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub format: hsa_ext_image_format_t,
}
impl Default for hsa_ext_image_descriptor_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_ext_image_descriptor_t = hsa_ext_image_descriptor_s;
pub const HSA_EXT_IMAGE_CAPABILITY_NOT_SUPPORTED: hsa_ext_image_capability_t = 0;
pub const HSA_EXT_IMAGE_CAPABILITY_READ_ONLY: hsa_ext_image_capability_t = 1;
pub const HSA_EXT_IMAGE_CAPABILITY_WRITE_ONLY: hsa_ext_image_capability_t = 2;
pub const HSA_EXT_IMAGE_CAPABILITY_READ_WRITE: hsa_ext_image_capability_t = 4;
pub const HSA_EXT_IMAGE_CAPABILITY_READ_MODIFY_WRITE: hsa_ext_image_capability_t = 8;
pub const HSA_EXT_IMAGE_CAPABILITY_ACCESS_INVARIANT_DATA_LAYOUT: hsa_ext_image_capability_t = 16;
pub type hsa_ext_image_capability_t = ffi::c_uint;
pub const HSA_EXT_IMAGE_DATA_LAYOUT_OPAQUE: hsa_ext_image_data_layout_t = 0;
pub const HSA_EXT_IMAGE_DATA_LAYOUT_LINEAR: hsa_ext_image_data_layout_t = 1;
pub type hsa_ext_image_data_layout_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ext_image_data_info_s {
    pub size: usize,
    pub alignment: usize,
}
pub type hsa_ext_image_data_info_t = hsa_ext_image_data_info_s;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ext_sampler_s {
    pub handle: u64,
}
pub type hsa_ext_sampler_t = hsa_ext_sampler_s;
pub type hsa_ext_sampler_addressing_mode32_t = u32;
pub type hsa_ext_sampler_coordinate_mode32_t = u32;
pub type hsa_ext_sampler_filter_mode32_t = u32;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_ext_sampler_descriptor_s {
    pub coordinate_mode: hsa_ext_sampler_coordinate_mode32_t,
    pub filter_mode: hsa_ext_sampler_filter_mode32_t,
    pub address_mode: hsa_ext_sampler_addressing_mode32_t,
}
pub type hsa_ext_sampler_descriptor_t = hsa_ext_sampler_descriptor_s;
pub const HSA_AMD_AGENT_INFO_CHIP_ID: hsa_amd_agent_info_s = 40960;
pub const HSA_AMD_AGENT_INFO_CACHELINE_SIZE: hsa_amd_agent_info_s = 40961;
pub const HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT: hsa_amd_agent_info_s = 40962;
pub const HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY: hsa_amd_agent_info_s = 40963;
pub const HSA_AMD_AGENT_INFO_DRIVER_NODE_ID: hsa_amd_agent_info_s = 40964;
pub const HSA_AMD_AGENT_INFO_MAX_ADDRESS_WATCH_POINTS: hsa_amd_agent_info_s = 40965;
pub const HSA_AMD_AGENT_INFO_BDFID: hsa_amd_agent_info_s = 40966;
pub const HSA_AMD_AGENT_INFO_MEMORY_WIDTH: hsa_amd_agent_info_s = 40967;
pub const HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY: hsa_amd_agent_info_s = 40968;
pub const HSA_AMD_AGENT_INFO_PRODUCT_NAME: hsa_amd_agent_info_s = 40969;
pub const HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU: hsa_amd_agent_info_s = 40970;
pub const HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU: hsa_amd_agent_info_s = 40971;
pub const HSA_AMD_AGENT_INFO_NUM_SHADER_ENGINES: hsa_amd_agent_info_s = 40972;
pub const HSA_AMD_AGENT_INFO_NUM_SHADER_ARRAYS_PER_SE: hsa_amd_agent_info_s = 40973;
pub const HSA_AMD_AGENT_INFO_HDP_FLUSH: hsa_amd_agent_info_s = 40974;
pub const HSA_AMD_AGENT_INFO_DOMAIN: hsa_amd_agent_info_s = 40975;
pub const HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES: hsa_amd_agent_info_s = 40976;
pub const HSA_AMD_AGENT_INFO_UUID: hsa_amd_agent_info_s = 40977;
pub const HSA_AMD_AGENT_INFO_ASIC_REVISION: hsa_amd_agent_info_s = 40978;
pub const HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS: hsa_amd_agent_info_s = 40979;
pub const HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT: hsa_amd_agent_info_s = 40980;
pub const HSA_AMD_AGENT_INFO_MEMORY_AVAIL: hsa_amd_agent_info_s = 40981;
pub const HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY: hsa_amd_agent_info_s = 40982;
pub const HSA_AMD_AGENT_INFO_ASIC_FAMILY_ID: hsa_amd_agent_info_s = 41223;
pub const HSA_AMD_AGENT_INFO_UCODE_VERSION: hsa_amd_agent_info_s = 41224;
pub const HSA_AMD_AGENT_INFO_SDMA_UCODE_VERSION: hsa_amd_agent_info_s = 41225;
pub const HSA_AMD_AGENT_INFO_NUM_SDMA_ENG: hsa_amd_agent_info_s = 41226;
pub const HSA_AMD_AGENT_INFO_NUM_SDMA_XGMI_ENG: hsa_amd_agent_info_s = 41227;
pub const HSA_AMD_AGENT_INFO_IOMMU_SUPPORT: hsa_amd_agent_info_s = 41232;
pub const HSA_AMD_AGENT_INFO_NUM_XCC: hsa_amd_agent_info_s = 41233;
pub const HSA_AMD_AGENT_INFO_DRIVER_UID: hsa_amd_agent_info_s = 41234;
pub const HSA_AMD_AGENT_INFO_NEAREST_CPU: hsa_amd_agent_info_s = 41235;
pub const HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES: hsa_amd_agent_info_s = 41236;
pub const HSA_AMD_AGENT_INFO_AQL_EXTENSIONS: hsa_amd_agent_info_s = 41237;
pub type hsa_amd_agent_info_s = ffi::c_uint;
pub use self::hsa_amd_agent_info_s as hsa_amd_agent_info_t;
pub const HSA_AMD_SEGMENT_GLOBAL: hsa_amd_segment_t = 0;
pub const HSA_AMD_SEGMENT_READONLY: hsa_amd_segment_t = 1;
pub const HSA_AMD_SEGMENT_PRIVATE: hsa_amd_segment_t = 2;
pub const HSA_AMD_SEGMENT_GROUP: hsa_amd_segment_t = 3;
pub type hsa_amd_segment_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_memory_pool_s {
    pub handle: u64,
}
pub type hsa_amd_memory_pool_t = hsa_amd_memory_pool_s;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT: hsa_amd_memory_pool_global_flag_s = 1;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED: hsa_amd_memory_pool_global_flag_s = 2;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED: hsa_amd_memory_pool_global_flag_s = 4;
pub const HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_EXTENDED_SCOPE_FINE_GRAINED:
    hsa_amd_memory_pool_global_flag_s = 8;
pub type hsa_amd_memory_pool_global_flag_s = ffi::c_uint;
pub use self::hsa_amd_memory_pool_global_flag_s as hsa_amd_memory_pool_global_flag_t;
pub const HSA_AMD_MEMORY_POOL_INFO_SEGMENT: hsa_amd_memory_pool_info_t = 0;
pub const HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS: hsa_amd_memory_pool_info_t = 1;
pub const HSA_AMD_MEMORY_POOL_INFO_SIZE: hsa_amd_memory_pool_info_t = 2;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED: hsa_amd_memory_pool_info_t = 5;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE: hsa_amd_memory_pool_info_t = 6;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALIGNMENT: hsa_amd_memory_pool_info_t = 7;
pub const HSA_AMD_MEMORY_POOL_INFO_ACCESSIBLE_BY_ALL: hsa_amd_memory_pool_info_t = 15;
pub const HSA_AMD_MEMORY_POOL_INFO_ALLOC_MAX_SIZE: hsa_amd_memory_pool_info_t = 16;
pub const HSA_AMD_MEMORY_POOL_INFO_LOCATION: hsa_amd_memory_pool_info_t = 17;
pub const HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_REC_GRANULE: hsa_amd_memory_pool_info_t = 18;
pub type hsa_amd_memory_pool_info_t = ffi::c_uint;
pub const HSA_AMD_LINK_INFO_TYPE_HYPERTRANSPORT: hsa_amd_link_info_type_t = 0;
pub const HSA_AMD_LINK_INFO_TYPE_QPI: hsa_amd_link_info_type_t = 1;
pub const HSA_AMD_LINK_INFO_TYPE_PCIE: hsa_amd_link_info_type_t = 2;
pub const HSA_AMD_LINK_INFO_TYPE_INFINBAND: hsa_amd_link_info_type_t = 3;
pub const HSA_AMD_LINK_INFO_TYPE_XGMI: hsa_amd_link_info_type_t = 4;
pub type hsa_amd_link_info_type_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_memory_pool_link_info_s {
    pub min_latency: u32,
    pub max_latency: u32,
    pub min_bandwidth: u32,
    pub max_bandwidth: u32,
    pub atomic_support_32bit: bool,
    pub atomic_support_64bit: bool,
    pub coherent_support: bool,
    pub link_type: hsa_amd_link_info_type_t,
    pub numa_distance: u32,
}
impl Default for hsa_amd_memory_pool_link_info_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_memory_pool_link_info_t = hsa_amd_memory_pool_link_info_s;
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS: hsa_amd_agent_memory_pool_info_t = 0;
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS: hsa_amd_agent_memory_pool_info_t = 1;
pub const HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO: hsa_amd_agent_memory_pool_info_t = 2;
pub type hsa_amd_agent_memory_pool_info_t = ffi::c_uint;
pub const HSA_EXT_POINTER_TYPE_UNKNOWN: hsa_amd_pointer_type_t = 0;
pub const HSA_EXT_POINTER_TYPE_HSA: hsa_amd_pointer_type_t = 1;
pub const HSA_EXT_POINTER_TYPE_LOCKED: hsa_amd_pointer_type_t = 2;
pub const HSA_EXT_POINTER_TYPE_GRAPHICS: hsa_amd_pointer_type_t = 3;
pub const HSA_EXT_POINTER_TYPE_IPC: hsa_amd_pointer_type_t = 4;
pub type hsa_amd_pointer_type_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_pointer_info_s {
    pub size: u32,
    pub type_: hsa_amd_pointer_type_t,
    pub agentBaseAddress: *mut ffi::c_void,
    pub hostBaseAddress: *mut ffi::c_void,
    pub sizeInBytes: usize,
    pub userData: *mut ffi::c_void,
    pub agentOwner: hsa_agent_t,
    pub global_flags: u32,
}
impl Default for hsa_amd_pointer_info_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_pointer_info_t = hsa_amd_pointer_info_s;
pub const HSA_AMD_GPU_MEMORY_FAULT_EVENT: hsa_amd_event_type_s = 0;
pub const HSA_AMD_GPU_HW_EXCEPTION_EVENT: hsa_amd_event_type_s = 1;
pub const HSA_AMD_GPU_MEMORY_ERROR_EVENT: hsa_amd_event_type_s = 2;
pub type hsa_amd_event_type_s = ffi::c_uint;
pub use self::hsa_amd_event_type_s as hsa_amd_event_type_t;
pub const HSA_AMD_MEMORY_FAULT_PAGE_NOT_PRESENT: hsa_amd_memory_fault_reason_t = 1;
pub const HSA_AMD_MEMORY_FAULT_READ_ONLY: hsa_amd_memory_fault_reason_t = 2;
pub const HSA_AMD_MEMORY_FAULT_NX: hsa_amd_memory_fault_reason_t = 4;
pub const HSA_AMD_MEMORY_FAULT_HOST_ONLY: hsa_amd_memory_fault_reason_t = 8;
pub const HSA_AMD_MEMORY_FAULT_DRAMECC: hsa_amd_memory_fault_reason_t = 16;
pub const HSA_AMD_MEMORY_FAULT_IMPRECISE: hsa_amd_memory_fault_reason_t = 32;
pub const HSA_AMD_MEMORY_FAULT_SRAMECC: hsa_amd_memory_fault_reason_t = 64;
pub const HSA_AMD_MEMORY_FAULT_HANG: hsa_amd_memory_fault_reason_t = 2147483648;
pub type hsa_amd_memory_fault_reason_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_gpu_memory_fault_info_s {
    pub agent: hsa_agent_t,
    pub virtual_address: u64,
    pub fault_reason_mask: u32,
}
pub type hsa_amd_gpu_memory_fault_info_t = hsa_amd_gpu_memory_fault_info_s;
#[repr(C)]
#[derive(Debug, Default, Copy, Clone)]
pub struct hsa_amd_gpu_memory_error_info_s {
    pub agent: hsa_agent_t,
    pub virtual_address: u64,
    pub error_reason_mask: u32,
}
pub type hsa_amd_gpu_memory_error_info_t = hsa_amd_gpu_memory_error_info_s;
pub const HSA_AMD_HW_EXCEPTION_RESET_TYPE_OTHER: hsa_amd_hw_exception_reset_type_t = 1;
pub type hsa_amd_hw_exception_reset_type_t = ffi::c_uint;
pub const HSA_AMD_HW_EXCEPTION_CAUSE_GPU_HANG: hsa_amd_hw_exception_reset_cause_t = 1;
pub const HSA_AMD_HW_EXCEPTION_CAUSE_ECC: hsa_amd_hw_exception_reset_cause_t = 2;
pub type hsa_amd_hw_exception_reset_cause_t = ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct hsa_amd_gpu_hw_exception_info_s {
    pub agent: hsa_agent_t,
    pub reset_type: hsa_amd_hw_exception_reset_type_t,
    pub reset_cause: hsa_amd_hw_exception_reset_cause_t,
}
impl Default for hsa_amd_gpu_hw_exception_info_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_gpu_hw_exception_info_t = hsa_amd_gpu_hw_exception_info_s;
#[repr(C)]
#[derive(Copy, Clone)]
pub struct hsa_amd_event_s {
    pub event_type: hsa_amd_event_type_t,
    pub __bindgen_anon_1: hsa_amd_event_s__bindgen_ty_1,
}
#[repr(C)]
#[derive(Copy, Clone)]
pub union hsa_amd_event_s__bindgen_ty_1 {
    pub memory_fault: hsa_amd_gpu_memory_fault_info_t,
    pub hw_exception: hsa_amd_gpu_hw_exception_info_t,
    pub memory_error: hsa_amd_gpu_memory_error_info_t,
}
impl Default for hsa_amd_event_s__bindgen_ty_1 {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
impl Default for hsa_amd_event_s {
    fn default() -> Self {
        let mut s = ::std::mem::MaybeUninit::<Self>::uninit();
        unsafe {
            ::std::ptr::write_bytes(s.as_mut_ptr(), 0, 1);
            s.assume_init()
        }
    }
}
pub type hsa_amd_event_t = hsa_amd_event_s;
pub type hsa_amd_system_event_callback_t = ::std::option::Option<
    unsafe extern "C" fn(event: *const hsa_amd_event_t, data: *mut ffi::c_void) -> hsa_status_t,
>;
pub struct Hsa {
    __library: ::libloading::Library,
    pub hsa_status_string: unsafe extern "C" fn(
        status: hsa_status_t,
        status_string: *mut *const ffi::c_char,
    ) -> hsa_status_t,
    pub hsa_init: unsafe extern "C" fn() -> hsa_status_t,
    pub hsa_system_get_info:
        unsafe extern "C" fn(attribute: hsa_system_info_t, value: *mut ffi::c_void) -> hsa_status_t,
    pub hsa_agent_get_info: unsafe extern "C" fn(
        agent: hsa_agent_t,
        attribute: hsa_agent_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_iterate_agents: unsafe extern "C" fn(
        callback: ::std::option::Option<
            unsafe extern "C" fn(agent: hsa_agent_t, data: *mut ffi::c_void) -> hsa_status_t,
        >,
        data: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_signal_create: unsafe extern "C" fn(
        initial_value: hsa_signal_value_t,
        num_consumers: u32,
        consumers: *const hsa_agent_t,
        signal: *mut hsa_signal_t,
    ) -> hsa_status_t,
    pub hsa_signal_destroy: unsafe extern "C" fn(signal: hsa_signal_t) -> hsa_status_t,
    pub hsa_signal_load_scacquire: unsafe extern "C" fn(signal: hsa_signal_t) -> hsa_signal_value_t,
    pub hsa_signal_store_screlease:
        unsafe extern "C" fn(signal: hsa_signal_t, value: hsa_signal_value_t),
    pub hsa_signal_add_screlease:
        unsafe extern "C" fn(signal: hsa_signal_t, value: hsa_signal_value_t),
    pub hsa_signal_wait_scacquire: unsafe extern "C" fn(
        signal: hsa_signal_t,
        condition: hsa_signal_condition_t,
        compare_value: hsa_signal_value_t,
        timeout_hint: u64,
        wait_state_hint: hsa_wait_state_t,
    ) -> hsa_signal_value_t,
    pub hsa_queue_create: unsafe extern "C" fn(
        agent: hsa_agent_t,
        size: u32,
        type_: hsa_queue_type32_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(
                status: hsa_status_t,
                source: *mut hsa_queue_t,
                data: *mut ffi::c_void,
            ),
        >,
        data: *mut ffi::c_void,
        private_segment_size: u32,
        group_segment_size: u32,
        queue: *mut *mut hsa_queue_t,
    ) -> hsa_status_t,
    pub hsa_queue_destroy: unsafe extern "C" fn(queue: *mut hsa_queue_t) -> hsa_status_t,
    pub hsa_queue_inactivate: unsafe extern "C" fn(queue: *mut hsa_queue_t) -> hsa_status_t,
    pub hsa_queue_load_read_index_scacquire: unsafe extern "C" fn(queue: *const hsa_queue_t) -> u64,
    pub hsa_queue_store_write_index_screlease:
        unsafe extern "C" fn(queue: *const hsa_queue_t, value: u64),
    pub hsa_memory_copy: unsafe extern "C" fn(
        dst: *mut ffi::c_void,
        src: *const ffi::c_void,
        size: usize,
    ) -> hsa_status_t,
    pub hsa_agent_iterate_isas: unsafe extern "C" fn(
        agent: hsa_agent_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(isa: hsa_isa_t, data: *mut ffi::c_void) -> hsa_status_t,
        >,
        data: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_isa_get_info_alt: unsafe extern "C" fn(
        isa: hsa_isa_t,
        attribute: hsa_isa_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_code_object_reader_create_from_memory: unsafe extern "C" fn(
        code_object: *const ffi::c_void,
        size: usize,
        code_object_reader: *mut hsa_code_object_reader_t,
    ) -> hsa_status_t,
    pub hsa_code_object_reader_destroy:
        unsafe extern "C" fn(code_object_reader: hsa_code_object_reader_t) -> hsa_status_t,
    pub hsa_executable_create_alt: unsafe extern "C" fn(
        profile: hsa_profile_t,
        default_float_rounding_mode: hsa_default_float_rounding_mode_t,
        options: *const ffi::c_char,
        executable: *mut hsa_executable_t,
    ) -> hsa_status_t,
    pub hsa_executable_destroy: unsafe extern "C" fn(executable: hsa_executable_t) -> hsa_status_t,
    pub hsa_executable_load_agent_code_object: unsafe extern "C" fn(
        executable: hsa_executable_t,
        agent: hsa_agent_t,
        code_object_reader: hsa_code_object_reader_t,
        options: *const ffi::c_char,
        loaded_code_object: *mut hsa_loaded_code_object_t,
    ) -> hsa_status_t,
    pub hsa_executable_freeze: unsafe extern "C" fn(
        executable: hsa_executable_t,
        options: *const ffi::c_char,
    ) -> hsa_status_t,
    pub hsa_executable_get_symbol_by_name: unsafe extern "C" fn(
        executable: hsa_executable_t,
        symbol_name: *const ffi::c_char,
        agent: *const hsa_agent_t,
        symbol: *mut hsa_executable_symbol_t,
    ) -> hsa_status_t,
    pub hsa_executable_symbol_get_info: unsafe extern "C" fn(
        executable_symbol: hsa_executable_symbol_t,
        attribute: hsa_executable_symbol_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_ext_image_get_capability_with_layout: unsafe extern "C" fn(
        agent: hsa_agent_t,
        geometry: hsa_ext_image_geometry_t,
        image_format: *const hsa_ext_image_format_t,
        image_data_layout: hsa_ext_image_data_layout_t,
        capability_mask: *mut u32,
    ) -> hsa_status_t,
    pub hsa_ext_image_data_get_info_with_layout: unsafe extern "C" fn(
        agent: hsa_agent_t,
        image_descriptor: *const hsa_ext_image_descriptor_t,
        access_permission: hsa_access_permission_t,
        image_data_layout: hsa_ext_image_data_layout_t,
        image_data_row_pitch: usize,
        image_data_slice_pitch: usize,
        image_data_info: *mut hsa_ext_image_data_info_t,
    ) -> hsa_status_t,
    pub hsa_ext_image_create_with_layout: unsafe extern "C" fn(
        agent: hsa_agent_t,
        image_descriptor: *const hsa_ext_image_descriptor_t,
        image_data: *const ffi::c_void,
        access_permission: hsa_access_permission_t,
        image_data_layout: hsa_ext_image_data_layout_t,
        image_data_row_pitch: usize,
        image_data_slice_pitch: usize,
        image: *mut hsa_ext_image_t,
    ) -> hsa_status_t,
    pub hsa_ext_image_destroy:
        unsafe extern "C" fn(agent: hsa_agent_t, image: hsa_ext_image_t) -> hsa_status_t,
    pub hsa_ext_sampler_create: unsafe extern "C" fn(
        agent: hsa_agent_t,
        sampler_descriptor: *const hsa_ext_sampler_descriptor_t,
        sampler: *mut hsa_ext_sampler_t,
    ) -> hsa_status_t,
    pub hsa_ext_sampler_destroy:
        unsafe extern "C" fn(agent: hsa_agent_t, sampler: hsa_ext_sampler_t) -> hsa_status_t,
    pub hsa_amd_memory_pool_get_info: unsafe extern "C" fn(
        memory_pool: hsa_amd_memory_pool_t,
        attribute: hsa_amd_memory_pool_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_amd_agent_iterate_memory_pools: unsafe extern "C" fn(
        agent: hsa_agent_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(
                memory_pool: hsa_amd_memory_pool_t,
                data: *mut ffi::c_void,
            ) -> hsa_status_t,
        >,
        data: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_amd_memory_pool_allocate: unsafe extern "C" fn(
        memory_pool: hsa_amd_memory_pool_t,
        size: usize,
        flags: u32,
        ptr: *mut *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_amd_memory_pool_free: unsafe extern "C" fn(ptr: *mut ffi::c_void) -> hsa_status_t,
    pub hsa_amd_agent_memory_pool_get_info: unsafe extern "C" fn(
        agent: hsa_agent_t,
        memory_pool: hsa_amd_memory_pool_t,
        attribute: hsa_amd_agent_memory_pool_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_amd_agents_allow_access: unsafe extern "C" fn(
        num_agents: u32,
        agents: *const hsa_agent_t,
        flags: *const u32,
        ptr: *const ffi::c_void,
    ) -> hsa_status_t,
    pub hsa_amd_memory_fill:
        unsafe extern "C" fn(ptr: *mut ffi::c_void, value: u32, count: usize) -> hsa_status_t,
    pub hsa_amd_pointer_info: unsafe extern "C" fn(
        ptr: *const ffi::c_void,
        info: *mut hsa_amd_pointer_info_t,
        alloc: ::std::option::Option<unsafe extern "C" fn(arg1: usize) -> *mut ffi::c_void>,
        num_agents_accessible: *mut u32,
        accessible: *mut *mut hsa_agent_t,
    ) -> hsa_status_t,
    pub hsa_amd_register_system_event_handler: unsafe extern "C" fn(
        callback: hsa_amd_system_event_callback_t,
        data: *mut ffi::c_void,
    ) -> hsa_status_t,
}
impl Hsa {
    pub unsafe fn new<P>(path: P) -> Result<Self, ::libloading::Error>
    where
        P: AsRef<::std::ffi::OsStr>,
    {
        let library = unsafe { ::libloading::Library::new(path) }?;
        unsafe { Self::from_library(library) }
    }
    pub unsafe fn from_library<L>(library: L) -> Result<Self, ::libloading::Error>
    where
        L: Into<::libloading::Library>,
    {
        let __library = library.into();
        let hsa_status_string = unsafe { __library.get(b"hsa_status_string\0") }.map(|sym| *sym)?;
        let hsa_init = unsafe { __library.get(b"hsa_init\0") }.map(|sym| *sym)?;
        let hsa_system_get_info =
            unsafe { __library.get(b"hsa_system_get_info\0") }.map(|sym| *sym)?;
        let hsa_agent_get_info =
            unsafe { __library.get(b"hsa_agent_get_info\0") }.map(|sym| *sym)?;
        let hsa_iterate_agents =
            unsafe { __library.get(b"hsa_iterate_agents\0") }.map(|sym| *sym)?;
        let hsa_signal_create = unsafe { __library.get(b"hsa_signal_create\0") }.map(|sym| *sym)?;
        let hsa_signal_destroy =
            unsafe { __library.get(b"hsa_signal_destroy\0") }.map(|sym| *sym)?;
        let hsa_signal_load_scacquire =
            unsafe { __library.get(b"hsa_signal_load_scacquire\0") }.map(|sym| *sym)?;
        let hsa_signal_store_screlease =
            unsafe { __library.get(b"hsa_signal_store_screlease\0") }.map(|sym| *sym)?;
        let hsa_signal_add_screlease =
            unsafe { __library.get(b"hsa_signal_add_screlease\0") }.map(|sym| *sym)?;
        let hsa_signal_wait_scacquire =
            unsafe { __library.get(b"hsa_signal_wait_scacquire\0") }.map(|sym| *sym)?;
        let hsa_queue_create = unsafe { __library.get(b"hsa_queue_create\0") }.map(|sym| *sym)?;
        let hsa_queue_destroy = unsafe { __library.get(b"hsa_queue_destroy\0") }.map(|sym| *sym)?;
        let hsa_queue_inactivate =
            unsafe { __library.get(b"hsa_queue_inactivate\0") }.map(|sym| *sym)?;
        let hsa_queue_load_read_index_scacquire =
            unsafe { __library.get(b"hsa_queue_load_read_index_scacquire\0") }.map(|sym| *sym)?;
        let hsa_queue_store_write_index_screlease =
            unsafe { __library.get(b"hsa_queue_store_write_index_screlease\0") }.map(|sym| *sym)?;
        let hsa_memory_copy = unsafe { __library.get(b"hsa_memory_copy\0") }.map(|sym| *sym)?;
        let hsa_agent_iterate_isas =
            unsafe { __library.get(b"hsa_agent_iterate_isas\0") }.map(|sym| *sym)?;
        let hsa_isa_get_info_alt =
            unsafe { __library.get(b"hsa_isa_get_info_alt\0") }.map(|sym| *sym)?;
        let hsa_code_object_reader_create_from_memory =
            unsafe { __library.get(b"hsa_code_object_reader_create_from_memory\0") }
                .map(|sym| *sym)?;
        let hsa_code_object_reader_destroy =
            unsafe { __library.get(b"hsa_code_object_reader_destroy\0") }.map(|sym| *sym)?;
        let hsa_executable_create_alt =
            unsafe { __library.get(b"hsa_executable_create_alt\0") }.map(|sym| *sym)?;
        let hsa_executable_destroy =
            unsafe { __library.get(b"hsa_executable_destroy\0") }.map(|sym| *sym)?;
        let hsa_executable_load_agent_code_object =
            unsafe { __library.get(b"hsa_executable_load_agent_code_object\0") }.map(|sym| *sym)?;
        let hsa_executable_freeze =
            unsafe { __library.get(b"hsa_executable_freeze\0") }.map(|sym| *sym)?;
        let hsa_executable_get_symbol_by_name =
            unsafe { __library.get(b"hsa_executable_get_symbol_by_name\0") }.map(|sym| *sym)?;
        let hsa_executable_symbol_get_info =
            unsafe { __library.get(b"hsa_executable_symbol_get_info\0") }.map(|sym| *sym)?;
        let hsa_ext_image_get_capability_with_layout =
            unsafe { __library.get(b"hsa_ext_image_get_capability_with_layout\0") }
                .map(|sym| *sym)?;
        let hsa_ext_image_data_get_info_with_layout =
            unsafe { __library.get(b"hsa_ext_image_data_get_info_with_layout\0") }
                .map(|sym| *sym)?;
        let hsa_ext_image_create_with_layout =
            unsafe { __library.get(b"hsa_ext_image_create_with_layout\0") }.map(|sym| *sym)?;
        let hsa_ext_image_destroy =
            unsafe { __library.get(b"hsa_ext_image_destroy\0") }.map(|sym| *sym)?;
        let hsa_ext_sampler_create =
            unsafe { __library.get(b"hsa_ext_sampler_create\0") }.map(|sym| *sym)?;
        let hsa_ext_sampler_destroy =
            unsafe { __library.get(b"hsa_ext_sampler_destroy\0") }.map(|sym| *sym)?;
        let hsa_amd_memory_pool_get_info =
            unsafe { __library.get(b"hsa_amd_memory_pool_get_info\0") }.map(|sym| *sym)?;
        let hsa_amd_agent_iterate_memory_pools =
            unsafe { __library.get(b"hsa_amd_agent_iterate_memory_pools\0") }.map(|sym| *sym)?;
        let hsa_amd_memory_pool_allocate =
            unsafe { __library.get(b"hsa_amd_memory_pool_allocate\0") }.map(|sym| *sym)?;
        let hsa_amd_memory_pool_free =
            unsafe { __library.get(b"hsa_amd_memory_pool_free\0") }.map(|sym| *sym)?;
        let hsa_amd_agent_memory_pool_get_info =
            unsafe { __library.get(b"hsa_amd_agent_memory_pool_get_info\0") }.map(|sym| *sym)?;
        let hsa_amd_agents_allow_access =
            unsafe { __library.get(b"hsa_amd_agents_allow_access\0") }.map(|sym| *sym)?;
        let hsa_amd_memory_fill =
            unsafe { __library.get(b"hsa_amd_memory_fill\0") }.map(|sym| *sym)?;
        let hsa_amd_pointer_info =
            unsafe { __library.get(b"hsa_amd_pointer_info\0") }.map(|sym| *sym)?;
        let hsa_amd_register_system_event_handler =
            unsafe { __library.get(b"hsa_amd_register_system_event_handler\0") }.map(|sym| *sym)?;
        Ok(Hsa {
            __library,
            hsa_status_string,
            hsa_init,
            hsa_system_get_info,
            hsa_agent_get_info,
            hsa_iterate_agents,
            hsa_signal_create,
            hsa_signal_destroy,
            hsa_signal_load_scacquire,
            hsa_signal_store_screlease,
            hsa_signal_add_screlease,
            hsa_signal_wait_scacquire,
            hsa_queue_create,
            hsa_queue_destroy,
            hsa_queue_inactivate,
            hsa_queue_load_read_index_scacquire,
            hsa_queue_store_write_index_screlease,
            hsa_memory_copy,
            hsa_agent_iterate_isas,
            hsa_isa_get_info_alt,
            hsa_code_object_reader_create_from_memory,
            hsa_code_object_reader_destroy,
            hsa_executable_create_alt,
            hsa_executable_destroy,
            hsa_executable_load_agent_code_object,
            hsa_executable_freeze,
            hsa_executable_get_symbol_by_name,
            hsa_executable_symbol_get_info,
            hsa_ext_image_get_capability_with_layout,
            hsa_ext_image_data_get_info_with_layout,
            hsa_ext_image_create_with_layout,
            hsa_ext_image_destroy,
            hsa_ext_sampler_create,
            hsa_ext_sampler_destroy,
            hsa_amd_memory_pool_get_info,
            hsa_amd_agent_iterate_memory_pools,
            hsa_amd_memory_pool_allocate,
            hsa_amd_memory_pool_free,
            hsa_amd_agent_memory_pool_get_info,
            hsa_amd_agents_allow_access,
            hsa_amd_memory_fill,
            hsa_amd_pointer_info,
            hsa_amd_register_system_event_handler,
        })
    }
    pub unsafe fn hsa_status_string(
        &self,
        status: hsa_status_t,
        status_string: *mut *const ffi::c_char,
    ) -> hsa_status_t {
        unsafe { (self.hsa_status_string)(status, status_string) }
    }
    pub unsafe fn hsa_init(&self) -> hsa_status_t {
        unsafe { (self.hsa_init)() }
    }
    pub unsafe fn hsa_system_get_info(
        &self,
        attribute: hsa_system_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_system_get_info)(attribute, value) }
    }
    pub unsafe fn hsa_agent_get_info(
        &self,
        agent: hsa_agent_t,
        attribute: hsa_agent_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_agent_get_info)(agent, attribute, value) }
    }
    pub unsafe fn hsa_iterate_agents(
        &self,
        callback: ::std::option::Option<
            unsafe extern "C" fn(agent: hsa_agent_t, data: *mut ffi::c_void) -> hsa_status_t,
        >,
        data: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_iterate_agents)(callback, data) }
    }
    pub unsafe fn hsa_signal_create(
        &self,
        initial_value: hsa_signal_value_t,
        num_consumers: u32,
        consumers: *const hsa_agent_t,
        signal: *mut hsa_signal_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_signal_create)(initial_value, num_consumers, consumers, signal) }
    }
    pub unsafe fn hsa_signal_destroy(&self, signal: hsa_signal_t) -> hsa_status_t {
        unsafe { (self.hsa_signal_destroy)(signal) }
    }
    pub unsafe fn hsa_signal_load_scacquire(&self, signal: hsa_signal_t) -> hsa_signal_value_t {
        unsafe { (self.hsa_signal_load_scacquire)(signal) }
    }
    pub unsafe fn hsa_signal_store_screlease(
        &self,
        signal: hsa_signal_t,
        value: hsa_signal_value_t,
    ) {
        unsafe { (self.hsa_signal_store_screlease)(signal, value) }
    }
    pub unsafe fn hsa_signal_add_screlease(&self, signal: hsa_signal_t, value: hsa_signal_value_t) {
        unsafe { (self.hsa_signal_add_screlease)(signal, value) }
    }
    pub unsafe fn hsa_signal_wait_scacquire(
        &self,
        signal: hsa_signal_t,
        condition: hsa_signal_condition_t,
        compare_value: hsa_signal_value_t,
        timeout_hint: u64,
        wait_state_hint: hsa_wait_state_t,
    ) -> hsa_signal_value_t {
        unsafe {
            (self.hsa_signal_wait_scacquire)(
                signal,
                condition,
                compare_value,
                timeout_hint,
                wait_state_hint,
            )
        }
    }
    pub unsafe fn hsa_queue_create(
        &self,
        agent: hsa_agent_t,
        size: u32,
        type_: hsa_queue_type32_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(
                status: hsa_status_t,
                source: *mut hsa_queue_t,
                data: *mut ffi::c_void,
            ),
        >,
        data: *mut ffi::c_void,
        private_segment_size: u32,
        group_segment_size: u32,
        queue: *mut *mut hsa_queue_t,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_queue_create)(
                agent,
                size,
                type_,
                callback,
                data,
                private_segment_size,
                group_segment_size,
                queue,
            )
        }
    }
    pub unsafe fn hsa_queue_destroy(&self, queue: *mut hsa_queue_t) -> hsa_status_t {
        unsafe { (self.hsa_queue_destroy)(queue) }
    }
    pub unsafe fn hsa_queue_inactivate(&self, queue: *mut hsa_queue_t) -> hsa_status_t {
        unsafe { (self.hsa_queue_inactivate)(queue) }
    }
    pub unsafe fn hsa_queue_load_read_index_scacquire(&self, queue: *const hsa_queue_t) -> u64 {
        unsafe { (self.hsa_queue_load_read_index_scacquire)(queue) }
    }
    pub unsafe fn hsa_queue_store_write_index_screlease(
        &self,
        queue: *const hsa_queue_t,
        value: u64,
    ) {
        unsafe { (self.hsa_queue_store_write_index_screlease)(queue, value) }
    }
    pub unsafe fn hsa_memory_copy(
        &self,
        dst: *mut ffi::c_void,
        src: *const ffi::c_void,
        size: usize,
    ) -> hsa_status_t {
        unsafe { (self.hsa_memory_copy)(dst, src, size) }
    }
    pub unsafe fn hsa_agent_iterate_isas(
        &self,
        agent: hsa_agent_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(isa: hsa_isa_t, data: *mut ffi::c_void) -> hsa_status_t,
        >,
        data: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_agent_iterate_isas)(agent, callback, data) }
    }
    pub unsafe fn hsa_isa_get_info_alt(
        &self,
        isa: hsa_isa_t,
        attribute: hsa_isa_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_isa_get_info_alt)(isa, attribute, value) }
    }
    pub unsafe fn hsa_code_object_reader_create_from_memory(
        &self,
        code_object: *const ffi::c_void,
        size: usize,
        code_object_reader: *mut hsa_code_object_reader_t,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_code_object_reader_create_from_memory)(code_object, size, code_object_reader)
        }
    }
    pub unsafe fn hsa_code_object_reader_destroy(
        &self,
        code_object_reader: hsa_code_object_reader_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_code_object_reader_destroy)(code_object_reader) }
    }
    pub unsafe fn hsa_executable_create_alt(
        &self,
        profile: hsa_profile_t,
        default_float_rounding_mode: hsa_default_float_rounding_mode_t,
        options: *const ffi::c_char,
        executable: *mut hsa_executable_t,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_executable_create_alt)(
                profile,
                default_float_rounding_mode,
                options,
                executable,
            )
        }
    }
    pub unsafe fn hsa_executable_destroy(&self, executable: hsa_executable_t) -> hsa_status_t {
        unsafe { (self.hsa_executable_destroy)(executable) }
    }
    pub unsafe fn hsa_executable_load_agent_code_object(
        &self,
        executable: hsa_executable_t,
        agent: hsa_agent_t,
        code_object_reader: hsa_code_object_reader_t,
        options: *const ffi::c_char,
        loaded_code_object: *mut hsa_loaded_code_object_t,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_executable_load_agent_code_object)(
                executable,
                agent,
                code_object_reader,
                options,
                loaded_code_object,
            )
        }
    }
    pub unsafe fn hsa_executable_freeze(
        &self,
        executable: hsa_executable_t,
        options: *const ffi::c_char,
    ) -> hsa_status_t {
        unsafe { (self.hsa_executable_freeze)(executable, options) }
    }
    pub unsafe fn hsa_executable_get_symbol_by_name(
        &self,
        executable: hsa_executable_t,
        symbol_name: *const ffi::c_char,
        agent: *const hsa_agent_t,
        symbol: *mut hsa_executable_symbol_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_executable_get_symbol_by_name)(executable, symbol_name, agent, symbol) }
    }
    pub unsafe fn hsa_executable_symbol_get_info(
        &self,
        executable_symbol: hsa_executable_symbol_t,
        attribute: hsa_executable_symbol_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_executable_symbol_get_info)(executable_symbol, attribute, value) }
    }
    pub unsafe fn hsa_ext_image_get_capability_with_layout(
        &self,
        agent: hsa_agent_t,
        geometry: hsa_ext_image_geometry_t,
        image_format: *const hsa_ext_image_format_t,
        image_data_layout: hsa_ext_image_data_layout_t,
        capability_mask: *mut u32,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_ext_image_get_capability_with_layout)(
                agent,
                geometry,
                image_format,
                image_data_layout,
                capability_mask,
            )
        }
    }
    pub unsafe fn hsa_ext_image_data_get_info_with_layout(
        &self,
        agent: hsa_agent_t,
        image_descriptor: *const hsa_ext_image_descriptor_t,
        access_permission: hsa_access_permission_t,
        image_data_layout: hsa_ext_image_data_layout_t,
        image_data_row_pitch: usize,
        image_data_slice_pitch: usize,
        image_data_info: *mut hsa_ext_image_data_info_t,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_ext_image_data_get_info_with_layout)(
                agent,
                image_descriptor,
                access_permission,
                image_data_layout,
                image_data_row_pitch,
                image_data_slice_pitch,
                image_data_info,
            )
        }
    }
    pub unsafe fn hsa_ext_image_create_with_layout(
        &self,
        agent: hsa_agent_t,
        image_descriptor: *const hsa_ext_image_descriptor_t,
        image_data: *const ffi::c_void,
        access_permission: hsa_access_permission_t,
        image_data_layout: hsa_ext_image_data_layout_t,
        image_data_row_pitch: usize,
        image_data_slice_pitch: usize,
        image: *mut hsa_ext_image_t,
    ) -> hsa_status_t {
        unsafe {
            (self.hsa_ext_image_create_with_layout)(
                agent,
                image_descriptor,
                image_data,
                access_permission,
                image_data_layout,
                image_data_row_pitch,
                image_data_slice_pitch,
                image,
            )
        }
    }
    pub unsafe fn hsa_ext_image_destroy(
        &self,
        agent: hsa_agent_t,
        image: hsa_ext_image_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_ext_image_destroy)(agent, image) }
    }
    pub unsafe fn hsa_ext_sampler_create(
        &self,
        agent: hsa_agent_t,
        sampler_descriptor: *const hsa_ext_sampler_descriptor_t,
        sampler: *mut hsa_ext_sampler_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_ext_sampler_create)(agent, sampler_descriptor, sampler) }
    }
    pub unsafe fn hsa_ext_sampler_destroy(
        &self,
        agent: hsa_agent_t,
        sampler: hsa_ext_sampler_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_ext_sampler_destroy)(agent, sampler) }
    }
    pub unsafe fn hsa_amd_memory_pool_get_info(
        &self,
        memory_pool: hsa_amd_memory_pool_t,
        attribute: hsa_amd_memory_pool_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_memory_pool_get_info)(memory_pool, attribute, value) }
    }
    pub unsafe fn hsa_amd_agent_iterate_memory_pools(
        &self,
        agent: hsa_agent_t,
        callback: ::std::option::Option<
            unsafe extern "C" fn(
                memory_pool: hsa_amd_memory_pool_t,
                data: *mut ffi::c_void,
            ) -> hsa_status_t,
        >,
        data: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_agent_iterate_memory_pools)(agent, callback, data) }
    }
    pub unsafe fn hsa_amd_memory_pool_allocate(
        &self,
        memory_pool: hsa_amd_memory_pool_t,
        size: usize,
        flags: u32,
        ptr: *mut *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_memory_pool_allocate)(memory_pool, size, flags, ptr) }
    }
    pub unsafe fn hsa_amd_memory_pool_free(&self, ptr: *mut ffi::c_void) -> hsa_status_t {
        unsafe { (self.hsa_amd_memory_pool_free)(ptr) }
    }
    pub unsafe fn hsa_amd_agent_memory_pool_get_info(
        &self,
        agent: hsa_agent_t,
        memory_pool: hsa_amd_memory_pool_t,
        attribute: hsa_amd_agent_memory_pool_info_t,
        value: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_agent_memory_pool_get_info)(agent, memory_pool, attribute, value) }
    }
    pub unsafe fn hsa_amd_agents_allow_access(
        &self,
        num_agents: u32,
        agents: *const hsa_agent_t,
        flags: *const u32,
        ptr: *const ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_agents_allow_access)(num_agents, agents, flags, ptr) }
    }
    pub unsafe fn hsa_amd_memory_fill(
        &self,
        ptr: *mut ffi::c_void,
        value: u32,
        count: usize,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_memory_fill)(ptr, value, count) }
    }
    pub unsafe fn hsa_amd_pointer_info(
        &self,
        ptr: *const ffi::c_void,
        info: *mut hsa_amd_pointer_info_t,
        alloc: ::std::option::Option<unsafe extern "C" fn(arg1: usize) -> *mut ffi::c_void>,
        num_agents_accessible: *mut u32,
        accessible: *mut *mut hsa_agent_t,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_pointer_info)(ptr, info, alloc, num_agents_accessible, accessible) }
    }
    pub unsafe fn hsa_amd_register_system_event_handler(
        &self,
        callback: hsa_amd_system_event_callback_t,
        data: *mut ffi::c_void,
    ) -> hsa_status_t {
        unsafe { (self.hsa_amd_register_system_event_handler)(callback, data) }
    }
}
