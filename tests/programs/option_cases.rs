//! Replays the recorded option strings: the verdict, the compiler's arguments, the log and the files.

use std::collections::BTreeSet;

use rocclr::compiler::{Goal, Request};
use rocclr::program::{BuildError, DeviceProfile, Settings, Source, Toolchain};
use serde_json::{Value, json};

use crate::{Spy, file_names, gfx1030, recording, strings};

/// The fields of each case that are meant to differ. `docs/differences.md` gives the reasons.
fn difference(number: &str) -> Option<Value> {
    let builds_with = |flags: &[&str]| json!({"rc": 0, "log": [], "set": {"compile_user": flags, "codegen_user": flags}});
    let builds_as = |standard: &str, flags: &[&str]| {
        let mut case = builds_with(flags);
        case["standard"] = standard.into();
        case["set"]["device_defines"] = json!(["-DCL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE=0"]);
        case
    };
    Some(match number {
        "023" => {
            json!({"standard": "CL1.0", "set": {"device_defines": ["-D__ROUNDING_MODE__=rte"]}})
        }
        "024" | "225" | "226" => json!({"standard": "CL1.1"}),
        "027" | "239" => builds_as("CL3.0", &[]),
        "234" => builds_as("CL3.0", &["-cl-mad-enable", "-DN=4"]),
        "029" | "178" => builds_as("CLC++", &[]),
        "231" => builds_as("CLC++", &["-DN=4"]),
        "035" => builds_as("CL2.0", &[]),
        "028" | "031" | "032" | "188" | "189" => json!({"rc": -66}),
        "022" | "157" | "213" | "259" => builds_with(&[]),
        "037" => builds_with(&["-cl-uniform-work-group-size"]),
        "057" => builds_with(&["-g", "-g", "-w"]),
        "264" => builds_with(&["-g"]),
        "061" => builds_with(&["-DA=x -g y"]),
        "066" => {
            json!({"set": {"compile_user": ["-DB=2", "-DA=3"], "codegen_user": ["-DA=1", "-DB=2", "-DA=3"]}})
        }
        "074" => builds_with(&["-DA=\"x y\""]),
        "077" | "085" | "141" => builds_with(&["-DA=x y"]),
        "090" | "136" => builds_with(&["-DA=1", "-DB=2"]),
        "101" | "102" => builds_with(&["-Imy dir"]),
        "215" => builds_with(&["-DX=-ignore-envY", "-w"]),
        "108" => json!({"log": []}),
        "138" => json!({"set": {
            "compile_user": ["-mwavefrontsize64"],
            "codegen_user": ["-mwavefrontsize64"],
            "link_bc": ["wavefrontsize64", "code_object_v5"],
        }}),
        "145" => {
            let flags = ["-mllvm", "-unroll-threshold=100", "-mllvm", "-inline-threshold=50"];
            json!({"rc": 0, "log": [], "set": {"compile_user": flags, "codegen_llvm": flags}})
        }
        "147" => json!({"rc": -11}),
        "154" => {
            json!({"rc": 0, "log": null, "set": {"version": ["-mcode-object-version=6"], "link_bc": ["code_object_v6"]}})
        }
        "179" | "181" => json!({"rc": -11, "actions": []}),
        "200" | "201" | "202" => json!({"log": ["help"]}),
        "295" => json!({"files": ["_code_object0000.o"]}),
        _ => return None,
    })
}

/// Cases that LLVM 15 cannot build.
const NEED_NEW_COMGR: [&str; 1] = ["opt-154"];

#[test]
fn agree() {
    assert_eq!(replay(|id| !NEED_NEW_COMGR.contains(&id)), 236);
}

#[test]
fn agree_on_new_comgr() {
    assert_eq!(replay(|id| NEED_NEW_COMGR.contains(&id)), NEED_NEW_COMGR.len());
}

fn replay(wanted: impl Fn(&str) -> bool) -> usize {
    let (header, mut cases) = recording("option-cases.jsonl");
    cases.retain(|case| wanted(case["id"].as_str().unwrap()));
    let mut faults = Vec::new();
    for case in &mut cases {
        let changes =
            difference(&case["id"].as_str().unwrap()["opt-".len()..]).unwrap_or(json!({}));
        for (field, value) in changes.as_object().unwrap() {
            case[field] = value.clone();
        }
        faults.extend(
            run(&header, case)
                .err()
                .map(|fault| format!("{} {}: {fault}", case["id"], case["options"])),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    cases.len()
}

fn same<T: PartialEq + std::fmt::Debug>(what: &str, ours: T, recorded: T) -> Result<(), String> {
    if ours == recorded { Ok(()) } else { Err(format!("{what}: {ours:?}, not {recorded:?}")) }
}

fn run(header: &Value, case: &Value) -> Result<(), String> {
    let folder = tempfile::tempdir().unwrap();
    let from_variables = Settings::from_lookup(|name| case["env"][name].as_str().map(String::from));
    let settings = Settings {
        directory: Some(folder.path().into()),
        stub_name: from_variables.stub_name.as_ref().map(|_| "APP".into()),
        profile: DeviceProfile {
            opencl_version: 210,
            images: false,
            correctly_rounded_divide_sqrt: false,
            max_global_variable_bytes: 0,
            ..DeviceProfile::default()
        },
        ..from_variables
    };
    let spy = Spy::new();
    let (toolchain, target) = (Toolchain::new(spy.clone(), settings), gfx1030());
    let source = |index: usize| Source::opencl("k.cl", header["sources"][index].as_str().unwrap());
    let (call, options) = (case["call"].as_str().unwrap(), case["options"].as_str().unwrap_or(""));

    let log = match call {
        "build" => toolchain.build(source(0), &target, options).map(|made| made.log().to_owned()),
        "compile" => {
            toolchain.compile(source(0), &target, options).map(|made| made.log().to_owned())
        }
        _ => {
            let compile =
                |(index, options)| toolchain.compile(source(index), &target, options).unwrap();
            let objects: Vec<_> =
                strings(&case["inputs"]).into_iter().enumerate().map(compile).collect();
            spy.take();
            toolchain.link(objects, &target, options).map(|made| made.report().log.clone())
        }
    };
    let code = match (&log, call) {
        (Ok(_), _) => 0,
        (Err(BuildError::Options(_)), "link") => -67,
        (Err(BuildError::Options(_)), _) => -66,
        (Err(_), "build") => -11,
        (Err(_), _) => -15,
    };
    same("code", json!(code), case["rc"].clone()).map_err(|fault| format!("{fault}: {log:?}"))?;
    match spy.take().first() {
        Some(request) if case["actions"] != json!([]) || code == 0 => {
            check_request(header, case, request)?
        }
        Some(_) => {}
        None => same("success without the compiler", code == 0, false)?,
    }
    if let Ok(log) = log
        && case.get("log") != Some(&Value::Null)
    {
        let tags = [
            ("compiler-warning", "warning:"),
            ("build-time", "Total Build Time"),
            ("help", "-cl-std="),
        ];
        let ours: Vec<_> = tags
            .iter()
            .filter(|(_, text)| log.contains(text))
            .map(|(tag, _)| tag.to_string())
            .collect();
        // `-I` no longer reaches code generation, which warned of it.
        let recorded: Vec<_> =
            strings(&case["log"]).into_iter().filter(|tag| tag != "unused-argument").collect();
        same(&format!("log {log:?}"), (log.is_empty(), ours), (recorded.is_empty(), recorded))?;
    }
    same("files", unnumbered(file_names(folder.path())), unnumbered(strings(&case["files"])))
}

/// The recording had a process for each case, so its counters were all 0, and another target.
fn unnumbered(names: Vec<String>) -> BTreeSet<String> {
    names.iter().map(|name| name.replace(|c: char| c.is_ascii_digit(), "")).collect()
}

fn check_request(header: &Value, case: &Value, request: &Request) -> Result<(), String> {
    let expand = |template: &str| -> Vec<String> {
        let words = strings(&header["templates"][template]).into_iter();
        let expanded = words.flat_map(|word| match word.strip_prefix('$') {
            Some(name) => strings(case["set"].get(name).unwrap_or(&header["defaults"][name])),
            None => vec![word],
        });
        expanded.collect()
    };
    if case["call"] != "link" {
        let recorded = if case["language"] == "OPENCL_2_0" { "CL2.0" } else { "CL1.2" };
        let standard = case["standard"].as_str().unwrap_or(recorded);
        let mut flags = request.compile_flags.clone();
        same("standard", flags.pop(), Some(format!("-cl-std={standard}")))?;
        flags.retain(|flag| standard != "CL3.0" || !flag.starts_with("-D__opencl_c_"));
        for flag in &mut flags {
            flag.truncate(
                flag.find(",+__opencl_c_").filter(|_| standard == "CL3.0").unwrap_or(flag.len()),
            );
        }
        same("compile flags", flags, expand("compile"))?;
    }
    if request.goal == Goal::Executable && case["rc"] == 0 {
        let mut recorded = expand("codegen");
        recorded.retain(|flag| !flag.starts_with("-I"));
        same("codegen flags", &request.codegen_flags, &recorded)?;
        let libraries = request.libraries;
        let version = format!("code_object_v{}", libraries.code_object_version);
        let words = [
            (libraries.correctly_rounded_sqrt, "correctly_rounded_sqrt"),
            (libraries.finite_only, "finite_only"),
            (libraries.unsafe_math, "unsafe_math"),
            (libraries.wave64, "wavefrontsize64"),
            (true, &version),
        ];
        let words = words.iter().filter(|(on, _)| *on).map(|(_, word)| word.to_string());
        same("libraries", words.collect(), expand("link_bc"))?;
    }
    Ok(())
}
