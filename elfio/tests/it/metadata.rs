//! Metadata that is odd, damaged or from the future.

use rocclr_elfio::{
    ArgumentKind, CodeObject, HiddenKind, KernelKind, Metadata, PrintfFormat, Result, demangle,
};
use serde_json::{Value, json};

use crate::support::{Folder, assert_fails, data};

fn decode_with(change: impl FnOnce(&mut Value)) -> Result<Metadata<'static>> {
    let mut note = json!({"amdhsa.version": [1, 2], "amdhsa.kernels": [{
        ".name": "k", ".symbol": "k.kd", ".kernarg_segment_size": 16, ".kernarg_segment_align": 8,
        ".group_segment_fixed_size": 0, ".private_segment_fixed_size": 70_000, ".sgpr_count": 8,
        ".vgpr_count": 200, ".wavefront_size": 32, ".max_flat_workgroup_size": 1024,
        ".args": [
            {".offset": 0, ".size": 8, ".value_kind": "global_buffer"},
            {".offset": 8, ".size": 8, ".value_kind": "hidden_heap_v1"},
        ],
    }]});
    change(&mut note);
    Metadata::from_msgpack(&rmp_serde::to_vec(&note).unwrap()).map(Metadata::into_owned)
}

fn decode_kernel_with(key: &str, value: Value) -> Result<Metadata<'static>> {
    decode_with(|note| note["amdhsa.kernels"][0][key] = value)
}

#[test]
fn unknown_keys_are_skipped() {
    let extra =
        json!({"a": [1.5, null, -70_000, u64::MAX, {"b": "x".repeat(70_000)}], "c": vec![0; 20]});
    let extended = decode_with(|note| {
        note["vendor.extra"] = extra.clone();
        note["amdhsa.kernels"][0][".future"] = extra.clone();
        note["amdhsa.kernels"][0][".args"][0][".future"] = extra.clone();
    });
    assert_eq!(extended.unwrap(), decode_with(|_| ()).unwrap());
}

#[test]
fn rarer_keys_are_read() {
    let metadata = decode_with(|note| {
        let kernel = note["amdhsa.kernels"][0].as_object_mut().unwrap();
        let more = json!({".kind": "fini", ".device_enqueue_symbol": "k.handle",
            ".uses_dynamic_stack": true, ".uniform_work_group_size": 1, ".cluster_dims": [2, 1, 1],
            ".reqd_workgroup_size": [0, 0, 0]});
        kernel.extend(more.as_object().unwrap().clone());
    });
    let kernel = &metadata.unwrap().kernels[0];
    assert_eq!(
        (kernel.kind, kernel.runtime_handle.as_deref()),
        (KernelKind::Fini, Some("k.handle"))
    );
    assert!(kernel.uses_dynamic_stack && kernel.requires_uniform_work_groups());
    assert_eq!((kernel.cluster_dims, kernel.reqd_workgroup_size), (Some([2, 1, 1]), None));
    assert_eq!((kernel.private_segment_fixed_size, kernel.vgpr_count), (70_000, 200));
    assert_eq!(kernel.arguments[1].kind, ArgumentKind::Hidden(HiddenKind::HeapV1));
    assert_eq!(kernel.attributes(), "");
}

#[test]
fn a_fault_names_its_kernel_and_key() {
    let argument = |kind, size| json!([{".offset": 8, ".size": size, ".value_kind": kind}]);
    for (key, value, words) in [
        (".args", argument("hidden_future", 8), &["argument 0", "`hidden_future`"][..]),
        (".args", argument("by_value", 9), &["argument 0 ends at byte 17"]),
        (".args", json!([{".size": 1, ".value_kind": "by_value"}]), &["`.offset` is missing"]),
        (".sgpr_count", json!(-1), &["`.sgpr_count`", "whole number"]),
        (".sgpr_count", json!("8"), &["`.sgpr_count`"]),
        (".vgpr_count", json!(1u64 << 32), &["`.vgpr_count`"]),
        (".reqd_workgroup_size", json!([1, 2]), &["3 numbers"]),
        (".reqd_workgroup_size", json!([1, 0, 1]), &["empty dimension"]),
        (".wavefront_size", json!(0), &["wave size is 0"]),
        (".max_flat_workgroup_size", json!(0), &["work-group size is 0"]),
        (".kernarg_segment_size", json!(u32::MAX), &["limit"]),
    ] {
        assert_fails(decode_kernel_with(key, value), &[words, &["kernel `k`"]].concat());
    }
    let without = decode_with(|note| {
        note["amdhsa.kernels"][0].as_object_mut().unwrap().remove(".max_flat_workgroup_size");
    });
    assert_fails(without, &["kernel `k`", "`.max_flat_workgroup_size` is missing"]);
    for key in ["amdhsa.kernels", "amdhsa.version"] {
        assert_fails(decode_with(|note| drop(note.as_object_mut().unwrap().remove(key))), &[key]);
    }
}

#[test]
fn only_an_unknown_major_version_is_refused() {
    let with = |version: [u32; 2]| decode_with(|note| note["amdhsa.version"] = json!(version));
    assert_eq!(with([1, 10]).unwrap().version, [1, 10]);
    assert_fails(with([2, 0]), &["version 2.0"]);
    assert_fails(with([10, 2]), &["version 10.2"]);
}

#[test]
fn a_newer_abi_is_called_too_new() {
    let mut bytes = data("binaries/exe-solo.gfx1100.bin");
    bytes[8] = 5;
    assert_fails(CodeObject::parse(&bytes), &["V7 is too new", "V2 to V6"]);
}

#[test]
fn v2_needs_no_symbol_name_and_takes_any_kernel_name() {
    let yaml = "Version: [ 1, 0 ]\nKernels:\n- Name: null\n  CodeProps: { KernargSegmentSize: 0, \
                GroupSegmentFixedSize: 0, PrivateSegmentFixedSize: 0, KernargSegmentAlign: 4, \
                WavefrontSize: 64, MaxFlatWorkGroupSize: 256, IsDynamicCallStack: true }\n\0";
    let kernel = &Metadata::from_yaml(yaml.as_bytes()).unwrap().kernels[0];
    assert_eq!((&*kernel.symbol, kernel.uses_dynamic_stack), ("null", true));
    let damaged = yaml.replace("WavefrontSize", "Other");
    assert_fails(Metadata::from_yaml(damaged.as_bytes()), &["kernel `null`", "`WavefrontSize`"]);
}

#[test]
fn nesting_and_aliases_cannot_exhaust_the_reader() {
    assert_fails(Metadata::from_yaml("- ".repeat(100_000).as_bytes()), &["nested"]);
    assert_fails(Metadata::from_yaml(b"a: &a [x, x]\nb: [*a, *a]"), &["alias"]);
    let deep = [&b"\x81\xa1x"[..], &[0x91; 1_000_000]].concat();
    assert_fails(Metadata::from_msgpack(&deep), &["ends too soon"]);
}

#[test]
fn printf_entries_are_checked() {
    let entry = PrintfFormat::parse(b"4000000000:1:8:a:b\\72\\t\xe9\\").unwrap();
    assert_eq!((entry.id, &entry.format[..]), (4_000_000_000, &b"a:b:\\t\xe9\\"[..]));
    assert_eq!(PrintfFormat::parse(b"1:4000000000:4:f").unwrap().argument_sizes, [4]);
    for bad in ["", "1", "x:0:f", "1:-1:f"] {
        assert_fails(PrintfFormat::parse(bad.as_bytes()), &["no printf entry"]);
    }
}

#[test]
fn the_notes_of_linked_objects_are_joined() {
    let folder = Folder::new();
    folder.build("kernel void first() {}", "-mcpu=gfx1030");
    folder.write("first.o", folder.read("a.o"));
    folder.build("kernel void second(char c, global int *p, int i) {}", "-mcpu=gfx1030");
    folder.run("ld.lld -shared first.o a.o -o both.co");
    let bytes = folder.read("both.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let kernels = object.metadata().unwrap().kernels;
    assert_eq!(kernels.iter().map(|k| &k.name).collect::<Vec<_>>(), ["first", "second"]);
    let second = object.kernel("second").unwrap().unwrap();
    assert_eq!(second.explicit_arguments().map(|a| a.offset).collect::<Vec<_>>(), [0, 8, 16]);
}

#[test]
fn only_cpp_names_are_demangled() {
    assert_eq!(demangle("_Z5scaleIfEvPT_i"), "void scale<float>(float*, int)");
    assert_eq!([demangle("f"), demangle("_Zebra")], ["f", "_Zebra"]);
    assert_eq!(demangle("_Z4tileILj256EEvv"), "void tile<256>()");
    let never_closed = format!("_Z{}", "L1kILj8EjL1kILj8Ej".repeat(40));
    assert_eq!(demangle(&never_closed), never_closed);
}
