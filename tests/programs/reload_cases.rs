//! Replays the recorded loads, builds and links of ROCclr's own binaries.

use std::collections::HashMap;
use std::fs;
use std::sync::Arc;

use rocclr::compiler::Compiler;
use rocclr::elfio::ClBinary;
use rocclr::program::{
    Binary, BinaryType, BuildError, Executable, Linked, Program, Settings, Toolchain,
};
use serde_json::{Value, json};

use crate::{
    Spy, file_names, kernel_names, recorded, recorded_source, recording, strings, target, toolchain,
};

/// What the last step of a case is meant to give instead. `docs/differences.md` has the reasons.
fn difference(id: &str) -> Option<Value> {
    let plain = |device: &str| {
        let mode: &[&str] =
            if device == "gfx90a" { &["-mcumode", "-mwavefrontsize64"] } else { &[] };
        let flags = ["-O3", "-cl-kernel-arg-info", "-mllvm", "-amdgpu-internalize-symbols"];
        json!({"codegen": ([&flags, mode, &["-mcode-object-version=5"]].concat())})
    };
    let (name, device) = id.split_once('.').unwrap_or((id, ""));
    Some(match name {
        "build-object-solo-noir-0" => return None,
        _ if name.starts_with("build-object-") || name.starts_with("build-library-") => {
            json!({"rc": 0, "binary_type": 4, "kernel_names": "solo", "actions": null})
        }
        "link-exe-solo" => json!({"rc": -59}),
        "other-target-exe" | "other-target-object" => json!({"rc": -42}),
        "link-main-with-library-util-cl-finite-math-only"
        | "link-main-with-library-util-linkopts-cl-finite-math-only"
        | "link-kept-library-plain-second"
        | "link-kept-library-plain-only" => plain(device),
        "exe-with-x86-machine" => {
            json!({"steps": [{"call": "create_with_binary", "slot": 0, "file": "exe-solo.gfx1100.bin", "rc": -42}]})
        }
        "exe-with-e_type-rel" => json!({"rc": -11, "actions": null}),
        "object-with-e_type-exec" => json!({"rc": 0, "kernel_names": "solo", "actions": null}),
        "no-kernel-list"
        | "no-version"
        | "no-max-flat-size"
        | "unknown-hidden-kind"
        | "unknown-user-kind"
        | "metadata-version-2-0"
        | "metadata-version-10-2" => json!({"rc": -42}),
        "metadata-version-1-3-with-logging" => json!({"rc": 0}),
        _ => return None,
    })
}

#[test]
fn agree() {
    assert_eq!(replay(false), 49);
}

#[test]
fn agree_on_new_comgr() {
    assert_eq!(replay(true), 73);
}

/// LLVM cannot read a later version's bitcode. Under an older one, each recorded module is swapped,
/// on its way into the compiler, for one made here by the same calls.
fn spy(wanted: impl Fn(&str) -> bool) -> Arc<Spy> {
    let llvm = rocclr::lightning().installation().unwrap().llvm_version.clone();
    let is_older = llvm.split('.').next().unwrap().parse::<u32>().unwrap() < 21;
    let mut remade = HashMap::new();
    for file in recording("index.jsonl").1 {
        let bytes = fs::read(recorded(file["file"].as_str().unwrap())).unwrap();
        let (device, call) = (file["device"].as_str().unwrap(), &file["made_by"][0]);
        if let Some(bitcode) =
            ClBinary::parse(&bytes).ok().and_then(|container| container.section(".llvmir"))
            && is_older
            && wanted(device)
        {
            let source = recorded_source(call["source"].as_str().unwrap());
            let object = toolchain()
                .compile(source, &target(device), call["options"].as_str().unwrap())
                .unwrap();
            remade.insert(bitcode.to_vec(), object.bitcode().unwrap().to_vec());
        }
    }
    Spy::answering(move |request| {
        let mut request = request.clone();
        for input in &mut request.inputs {
            input.bytes = remade.get(&input.bytes).unwrap_or(&input.bytes).clone();
        }
        rocclr::lightning().run(&request)
    })
}

fn replay(new_comgr: bool) -> usize {
    let spy = spy(|device| new_comgr || device != "gfx1100");
    let mut cases = recording("reload-cases.jsonl").1;
    // LLVM 15 has no gfx1100 libraries, and its bitcode does not state a code object version.
    cases.retain(|case| {
        new_comgr == (case["device"] == "gfx1100" || case["id"] == "link-v4-with-v5.gfx90a")
    });
    for case in &mut cases {
        let changes = difference(case["id"].as_str().unwrap()).unwrap_or(json!({}));
        for (field, value) in changes.as_object().unwrap() {
            match field.as_str() {
                "kernel_names" | "steps" => case[field] = value.clone(),
                _ => {
                    case["steps"].as_array_mut().unwrap().last_mut().unwrap()[field] = value.clone()
                }
            }
        }
        run(case, &spy);
    }
    cases.len()
}

fn patched(case: &Value, file: &str) -> Vec<u8> {
    let mut bytes = fs::read(recorded(file)).unwrap();
    for write in case["patch"]["write"].as_array().into_iter().flatten() {
        let new = hex::decode(write["hex"].as_str().unwrap()).unwrap();
        bytes[write["offset"].as_u64().unwrap() as usize..][..new.len()].copy_from_slice(&new);
    }
    bytes.truncate(case["patch"]["truncate_to"].as_u64().map_or(usize::MAX, |size| size as usize));
    bytes
}

fn run(case: &Value, spy: &Arc<Spy>) {
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings::from_lookup(|name| case["env"][name].as_str().map(String::from));
    let toolchain =
        Toolchain::new(spy.clone(), Settings { directory: Some(folder.path().into()), ..settings });
    let (id, target) = (&case["id"], target(case["device"].as_str().unwrap()));
    let mut slots: HashMap<u64, Program> = HashMap::new();
    let mut executable = None;

    for step in case["steps"].as_array().unwrap() {
        let (call, slot) = (step["call"].as_str().unwrap(), step["slot"].as_u64().unwrap());
        let (file, options) =
            (step["file"].as_str().unwrap_or(""), step["options"].as_str().unwrap_or(""));
        let mut log = String::new();
        let mut keep = |made: Executable| Program::from(&*executable.insert(made));
        let outcome = match call {
            "create_with_source" => Ok(recorded_source(file).into()),
            "create_with_binary" => Binary::new(file, patched(case, file)).map(Program::from),
            "compile" => toolchain.compile(&slots[&slot], &target, options).map(Program::from),
            "build" => toolchain.build(&slots[&slot], &target, options).map(keep),
            _ => {
                let inputs = step["inputs"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|slot| &slots[&slot.as_u64().unwrap()]);
                toolchain.link(inputs, &target, options).map(|linked| {
                    log.clone_from(&linked.report().log);
                    match linked {
                        Linked::Library(library) => library.into(),
                        Linked::Executable(made) => keep(made),
                    }
                })
            }
        };
        let code = match &outcome {
            Ok(_) => 0,
            Err(BuildError::Options(_)) => -66,
            Err(BuildError::InvalidBinary { .. } | BuildError::WrongTarget { .. }) => -42,
            Err(BuildError::InvalidOperation(_)) => -59,
            Err(_) => {
                if call == "link" {
                    -17
                } else {
                    -11
                }
            }
        };
        assert_eq!(step["rc"], code, "{id}: {outcome:?}");
        let requests = spy.take();
        let Ok(program) = outcome else { return };

        if let Program::Binary(binary) = &program {
            let number = match binary.binary_type() {
                BinaryType::None | BinaryType::Intermediate => 0,
                BinaryType::Object => 1,
                BinaryType::Library => 2,
                BinaryType::Executable => 4,
            };
            assert!(
                step.get("binary_type").is_none_or(|recorded| *recorded == number),
                "{id}: type {number}"
            );
        }
        if let Some(actions) = step["actions"].as_array() {
            assert_eq!(requests.is_empty(), actions.is_empty(), "{id}");
        }
        if let Some(flags) = step.get("codegen") {
            assert_eq!(requests[0].codegen_flags, strings(flags), "{id}");
            assert_eq!(
                log.contains("different options"),
                step["log"] == json!(["mixed-options-warning"]),
                "{id}"
            );
        }
        slots.insert(slot, program);
    }

    assert_eq!(file_names(folder.path()).len(), strings(&case["files"]).len(), "{id}");
    let Some(executable) = executable else { return };
    if let Some(names) = case["kernel_names"].as_str() {
        assert_eq!(kernel_names(&executable).join(";"), names, "{id}");
    }
    for (recorded, kernel) in case["kernels"]
        .as_array()
        .into_iter()
        .flatten()
        .zip(&executable.metadata().unwrap().kernels)
    {
        let names = kernel.explicit_arguments().map(|argument| &*argument.name);
        assert_eq!(Vec::from_iter(names), strings(&recorded["args"]), "{id}");
        assert_eq!(recorded["work_group_size"], kernel.max_flat_workgroup_size, "{id}");
    }
    if case["final_binary_same_as_first_file"] == true {
        assert_eq!(
            executable.bytes(),
            patched(case, case["steps"][0]["file"].as_str().unwrap()),
            "{id}"
        );
    }
}
