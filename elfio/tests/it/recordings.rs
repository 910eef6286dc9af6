//! The real runtime's answers to OpenCL's kernel queries.

use rocclr_elfio::{CodeObject, CodeObjectVersion, KernelMetadata, Qualifiers};
use serde_json::{Value, json};

use crate::support::{Folder, data, target};

fn cases() -> Vec<Value> {
    let text = String::from_utf8(data("kernel-info.jsonl")).unwrap();
    let cases: Vec<Value> = text.lines().skip(1).map(|line| line.parse().unwrap()).collect();
    assert_eq!(cases.len(), 28);
    cases
}

fn assert_answers(kernel: &KernelMetadata<'_>, recorded: &Value) {
    let arguments = kernel.explicit_arguments().map(|argument| {
        let qualifiers = argument.qualifiers.iter_names().map(|(name, _)| name.to_lowercase());
        json!({
            "name": argument.name,
            "type_name": argument.type_name,
            "address": argument.opencl_address_space().name(),
            "access": argument.opencl_access().map_or("none", |access| access.name()),
            "type_qualifier": qualifiers.collect::<Vec<_>>(),
        })
    });
    assert_eq!(arguments.collect::<Value>(), recorded["args"], "{}", kernel.name);
    // ROCclr starts the string with a space when there is no required size.
    assert_eq!(kernel.attributes(), recorded["attributes"].as_str().unwrap().trim_start());
    assert_eq!(kernel.max_flat_workgroup_size, recorded["work_group_size"]);
    let required = kernel.reqd_workgroup_size.unwrap_or_default();
    assert_eq!(json!(required), recorded["compile_work_group_size"]);
}

#[test]
fn every_kernel_query_agrees() {
    for case in cases() {
        for (device, recorded) in case["devices"].as_object().unwrap() {
            let bytes = data(recorded["code_object"].as_str().unwrap());
            let object = CodeObject::parse(&bytes).unwrap();
            assert_eq!(object.target(), target(device));
            object.check_loadable(&target(device)).unwrap();
            let kernels = object.metadata().unwrap().kernels;
            assert_eq!(kernels.len(), case["kernels"].as_array().unwrap().len());
            for answers in case["kernels"].as_array().unwrap() {
                let name = answers["name"].as_str().unwrap();
                let kernel = object.kernel(name).unwrap().unwrap();
                assert!(kernels.contains(&kernel) && object.exports_kernel(name).unwrap());
                assert_answers(&kernel, answers);
                let descriptor = object.descriptor(&kernel).unwrap();
                let sizes = |group: u32, private: u32, kernarg: u32, wave: u32| {
                    json!({"group_segment_fixed_size": group, "private_segment_fixed_size": private,
                           "kernarg_segment_size": kernarg, "wavefront_size": wave})
                };
                let of_metadata = sizes(
                    kernel.group_segment_fixed_size,
                    kernel.private_segment_fixed_size,
                    kernel.kernarg_segment_size,
                    kernel.wavefront_size,
                );
                let of_descriptor = sizes(
                    descriptor.group_segment_fixed_size,
                    descriptor.private_segment_fixed_size,
                    descriptor.kernarg_size,
                    descriptor.wave_size(),
                );
                assert_eq!([&of_metadata, &of_descriptor], [&recorded["metadata"][name]; 2]);
            }
            assert_eq!(object.kernel("absent"), Ok(None));
            assert_eq!(object.exports_kernel("absent"), Ok(false));
        }
    }
}

/// V2 has no offsets and other words, so the same source as V4 says what they should be.
#[test]
fn v2_reads_like_v4() {
    let folder = Folder::new();
    let mut qualifiers = Qualifiers::empty();
    for case in cases() {
        folder.write("a.cl", data(case["source"].as_str().unwrap()));
        let [v2, v4] = [2, 4].map(|version| {
            folder.run(&format!(
                "/usr/bin/clang-15 -target amdgcn-amd-amdhsa -mcpu=gfx900:xnack- -nogpulib -O1 -c \
                 -cl-std=CL2.0 -cl-kernel-arg-info -mcode-object-version={version} a.cl -o a.o"
            ));
            folder.read("a.o")
        });
        let [v2, v4] = [&v2, &v4].map(|bytes| CodeObject::parse(bytes).unwrap());
        assert_eq!((v2.version(), v2.target()), (CodeObjectVersion::V2, v4.target()));
        let (old, new) = (v2.metadata().unwrap(), v4.metadata().unwrap());
        assert_eq!((&old.printf, old.kernels.len()), (&new.printf, new.kernels.len()));
        for (old, new) in old.kernels.iter().zip(&new.kernels) {
            let mut expected = KernelMetadata { symbol: new.name.clone(), ..new.clone() };
            // LLVM says more about access from V3 on.
            for (expected, old) in expected.arguments.iter_mut().zip(&old.arguments) {
                expected.actual_access = old.actual_access;
                qualifiers |= old.qualifiers;
            }
            assert_eq!(*old, expected);
            let (old, new) = (v2.descriptor(old).unwrap(), v4.descriptor(new).unwrap());
            assert_eq!(old.kernel_code_entry_byte_offset, 256);
            assert_eq!(old.compute_pgm_rsrc2, new.compute_pgm_rsrc2);
            assert_eq!(old.kernel_code_properties, new.kernel_code_properties);
            assert_eq!(old.group_segment_fixed_size, new.group_segment_fixed_size);
            assert_eq!(old.private_segment_fixed_size, new.private_segment_fixed_size);
        }
    }
    assert_eq!(qualifiers, Qualifiers::all());
}

#[test]
fn every_version_is_told_apart() {
    for (file, version, id) in [
        ("exe-solo-v2.gfx900", 2, "gfx900:xnack+"),
        ("exe-solo-v3.gfx900", 3, "gfx900:xnack+"),
        ("exe-solo-v4.gfx90a", 4, "gfx90a"),
        ("exe-solo.gfx1100", 5, "gfx1100"),
        ("exe-solo-v6.gfx900", 6, "gfx900"),
    ] {
        let bytes = data(&format!("binaries/{file}.bin"));
        let object = CodeObject::parse(&bytes).unwrap();
        assert_eq!((object.version().number(), object.target()), (version, target(id)));
        object.check_loadable(&target(id)).unwrap();
        let kernel = object.kernel("solo").unwrap().unwrap().into_owned();
        let places: Vec<_> = kernel.explicit_arguments().map(|a| (a.offset, a.size)).collect();
        assert_eq!(places, [(0, 8), (8, 4)]);
        assert!(kernel.requires_uniform_work_groups());
    }
}

#[test]
fn printf_table_is_unescaped_and_gains_nothing() {
    let bytes = data("kernels/printing.gfx1100.co");
    let table = CodeObject::parse(&bytes).unwrap().metadata().unwrap().printf;
    let entries: Vec<_> =
        table.iter().map(|e| (e.id, &e.argument_sizes[..], &e.format[..])).collect();
    assert_eq!(entries[1..], [(2, &[][..], &b"no newline"[..]), (3, &[4, 4], b"n:%d\tx=%f\n")]);
}
