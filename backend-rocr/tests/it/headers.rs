//! Compiles our idea of each layout and number against every set of HSA headers installed.

use std::fmt::Write;
use std::mem::offset_of;

use rocclr_backend_rocr::sys::*;
use rocclr_core::elfio::KernelCodeHeader;
use rocclr_core::image::{Addressing, ChannelOrder, ChannelType};
use rocclr_core::launch::DispatchPacket;

/// C expressions, each with the value that Rust has for it.
type Facts = Vec<(String, usize)>;

fn size_of_field<T, F>(_: fn(&T) -> &F) -> usize {
    size_of::<F>()
}

macro_rules! fields {
    ($facts:ident, $c:ident = $rust:ty: $($field:ident)*) => {$(
        let (c, field) = (stringify!($c), stringify!($field).trim_end_matches('_'));
        $facts.push((format!("offsetof({c}, {field})"), offset_of!($rust, $field)));
        $facts.push((format!("sizeof((({c} *)0)->{field})"), size_of_field(|it: &$rust| &it.$field)));
    )*};
    ($facts:ident, $c:ident: $($field:ident)*) => { fields!($facts, $c = $c: $($field)*) };
}

macro_rules! sizes {
    ($facts:ident, $($c:ident)*) => {$(
        $facts.push((format!("sizeof({})", stringify!($c)), size_of::<$c>()));
        $facts.push((format!("_Alignof({})", stringify!($c)), align_of::<$c>()));
    )*};
}

macro_rules! values {
    ($facts:ident, $prefix:literal: $($c:ident = $rust:expr),*) => {
        $facts.extend([$((concat!($prefix, stringify!($c)).into(), $rust as usize)),*]);
    };
}

fn layouts() -> Facts {
    let mut facts = Facts::new();
    sizes!(facts, hsa_agent_t hsa_isa_t hsa_signal_t hsa_executable_t hsa_executable_symbol_t
        hsa_code_object_reader_t hsa_amd_memory_pool_t hsa_ext_image_t hsa_ext_sampler_t hsa_queue_t
        hsa_signal_value_t hsa_status_t hsa_ext_image_format_t hsa_ext_image_descriptor_t
        hsa_ext_image_data_info_t hsa_ext_sampler_descriptor_t hsa_amd_memory_pool_link_info_t
        hsa_amd_gpu_memory_fault_info_t);
    fields!(facts, hsa_queue_t: type_ features base_address doorbell_signal size id);
    fields!(facts, hsa_ext_image_format_t: channel_type channel_order);
    fields!(facts, hsa_ext_image_descriptor_t: geometry width height depth array_size format);
    fields!(facts, hsa_ext_sampler_descriptor_t: coordinate_mode filter_mode address_mode);
    fields!(facts, hsa_amd_memory_pool_link_info_t: atomic_support_32bit atomic_support_64bit);
    fields!(facts, hsa_amd_gpu_memory_fault_info_t: agent virtual_address fault_reason_mask);
    // These three grow at the end from release to release.
    fields!(facts, hsa_amd_pointer_info_t: size type_ agentBaseAddress sizeInBytes agentOwner);
    fields!(facts, amd_queue_t: hsa_queue write_dispatch_id read_dispatch_id
        group_segment_aperture_base_hi private_segment_aperture_base_hi);
    fields!(facts, hsa_amd_event_t: event_type);
    let details = offset_of!(hsa_amd_event_t, __bindgen_anon_1);
    facts.push(("offsetof(hsa_amd_event_t, memory_fault)".into(), details));

    facts.push(("sizeof(hsa_kernel_dispatch_packet_t)".into(), size_of::<DispatchPacket>()));
    fields!(facts, hsa_kernel_dispatch_packet_t = DispatchPacket: header setup reserved0
        private_segment_size group_segment_size kernel_object kernarg_address reserved2
        completion_signal);
    for (field, offset) in [
        ("workgroup_size_x", offset_of!(DispatchPacket, workgroup_size)),
        ("grid_size_x", offset_of!(DispatchPacket, grid_size)),
    ] {
        facts.push((format!("offsetof(hsa_kernel_dispatch_packet_t, {field})"), offset));
    }
    facts.push(("sizeof(amd_kernel_code_t)".into(), KernelCodeHeader::SIZE));
    fields!(facts, amd_kernel_code_t = KernelCodeHeader: kernel_code_entry_byte_offset
        compute_pgm_rsrc1 compute_pgm_rsrc2 kernel_code_properties kernarg_segment_byte_size
        workitem_private_segment_byte_size workgroup_group_segment_byte_size wavefront_sgpr_count
        workitem_vgpr_count kernarg_segment_alignment wavefront_size call_convention
        runtime_loader_kernel_symbol);
    facts
}

/// The core's enums, which go to the runtime as they are.
fn numbers() -> Facts {
    use {ChannelOrder::*, ChannelType::*};
    let mut facts = Facts::new();
    values!(facts, "HSA_EXT_IMAGE_CHANNEL_ORDER_": A = A, R = R, RG = Rg, RA = Ra, RGBA = Rgba,
        BGRA = Bgra, ARGB = Argb, SRGBA = Srgba, INTENSITY = Intensity, LUMINANCE = Luminance,
        DEPTH = Depth);
    values!(facts, "HSA_EXT_IMAGE_CHANNEL_TYPE_": SNORM_INT8 = Snorm8, SNORM_INT16 = Snorm16,
        UNORM_INT8 = Unorm8, UNORM_INT16 = Unorm16, SIGNED_INT8 = Int8, SIGNED_INT16 = Int16,
        SIGNED_INT32 = Int32, UNSIGNED_INT8 = Uint8, UNSIGNED_INT16 = Uint16,
        UNSIGNED_INT32 = Uint32, HALF_FLOAT = Half, FLOAT = Float);
    values!(facts, "HSA_EXT_SAMPLER_ADDRESSING_MODE_": UNDEFINED = Addressing::None,
        CLAMP_TO_EDGE = Addressing::ClampToEdge, CLAMP_TO_BORDER = Addressing::ClampToBorder,
        REPEAT = Addressing::Repeat, MIRRORED_REPEAT = Addressing::MirroredRepeat);
    values!(facts, "HSA_EXT_SAMPLER_": COORDINATE_MODE_NORMALIZED = true, FILTER_MODE_LINEAR = true);
    let header = "(HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER \
                  | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE \
                  | HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE)";
    facts.push((header.into(), DispatchPacket::HEADER.into()));
    facts
}

#[test]
fn layouts_and_numbers_are_the_headers() {
    let mut source = String::from("#include <stddef.h>\n");
    for header in ["hsa_ext_amd", "amd_hsa_queue", "amd_hsa_kernel_code"] {
        writeln!(source, "#include <hsa/{header}.h>").unwrap();
    }
    for (expression, value) in layouts().into_iter().chain(numbers()) {
        writeln!(source, "_Static_assert({expression} == {value}, \"Rust has {value}\");").unwrap();
    }
    let folder = tempfile::tempdir().unwrap();
    let probe = folder.path().join("probe.c");
    std::fs::write(&probe, source).unwrap();

    let includes = rocclr_core::locate::library_folders().into_iter().map(|f| f.join("../include"));
    let includes: Vec<_> = includes.filter(|folder| folder.join("hsa/hsa.h").is_file()).collect();
    assert!(!includes.is_empty(), "the HSA headers are not installed");
    let triple = format!("{}-unknown-linux-gnu", std::env::consts::ARCH);
    for include in includes {
        let mut build = cc::Build::new();
        build.target(&triple).host(&triple).opt_level(0).cargo_metadata(false);
        let mut compiler = build.warnings_into_errors(true).get_compiler().to_command();
        let output =
            compiler.arg("-fsyntax-only").arg("-isystem").arg(&include).arg(&probe).output();
        let output = output.unwrap();
        assert!(
            output.status.success(),
            "{include:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
}
