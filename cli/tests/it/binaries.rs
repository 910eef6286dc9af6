//! `inspect`, `check`, `extract` and `disasm`.

use std::fs;

use rocclr::elfio::{ClBinary, ClBinaryKind, compress_bundle, write_bundle};
use serde_json::{Value, json};

use crate::support::{Folder, replaced};

const SOURCE: &str = r#"
    kernel void scale(const global float *restrict in, global float *out, float by) { *out = *in * by; }

    __attribute__((reqd_work_group_size(64, 1, 1)))
    kernel void scale_tile(global int *out, int i) {
        volatile local int tile[8192];
        tile[i] = 1;
        *out = tile[i + 1];
    }"#;

/// Holds `a.co` for gfx1030, `b.co` for gfx90a:xnack-, and both in the compressed bundle `fat`.
fn binaries() -> Folder {
    let folder = Folder::with(&[("k.cl", SOURCE.as_bytes())]);
    let code = [("gfx1030", "a.co"), ("gfx90a:xnack-", "b.co")].map(|(target, name)| {
        folder.succeeds(&format!("build k.cl --target {target} -o {name}"));
        (target.parse().unwrap(), folder.read(name))
    });
    fs::write(folder.path("fat"), compress_bundle(&write_bundle(&code).unwrap()).unwrap()).unwrap();
    folder
}

fn code_objects(folder: &Folder, arguments: &str) -> Vec<Value> {
    let report: Value = folder.succeeds(&format!("inspect --json {arguments}")).parse().unwrap();
    report["code_objects"].as_array().unwrap().clone()
}

#[test]
fn inspect_shows_arguments_and_what_limits_occupancy() {
    let folder = binaries();
    let text = folder.succeeds("inspect b.co");
    for line in [
        "0     8  global const float* restrict in",
        "32768 bytes of LDS",
        "1 of 8 waves a SIMD (wave64, work-groups of 64), limited by LDS",
    ] {
        assert!(text.contains(line), "{text}");
    }
    let objects = code_objects(&folder, "fat");
    assert_eq!([&objects[0]["target"], &objects[1]["target"]], ["gfx1030", "gfx90a:xnack-"]);
    let by = json!({"name": "by", "type_name": "float", "value_kind": "by_value", "offset": 16, "size": 4});
    assert_eq!(objects[0]["kernels"][0]["args"][2], by);
    assert_eq!(objects[1]["kernels"][1]["occupancy"]["limited_by"], "LDS");
}

#[test]
fn only_disasm_needs_a_compiler() {
    let folder = binaries();
    let succeeds = |line| {
        let output = folder.command(line).env("ROCCLR_COMGR", "absent.so").output().unwrap();
        output.status.success()
    };
    let lines = ["inspect fat", "check fat -t gfx1030", "extract fat", "disasm fat"];
    assert_eq!(lines.map(succeeds), [true, true, true, false]);
}

#[test]
fn filters_pick_targets_and_kernels() {
    let folder = binaries();
    let names = |arguments| -> Vec<Value> {
        let objects = code_objects(&folder, arguments);
        let kernels = objects.iter().flat_map(|object| object["kernels"].as_array().unwrap());
        kernels.map(|kernel| kernel["name"].clone()).collect()
    };
    assert_eq!(names("fat --target gfx90a:sramecc+:xnack-"), ["scale", "scale_tile"]);
    assert_eq!(names("fat --kernel scale"), ["scale", "scale"]);
    assert_eq!(names("fat --kernel tile --target gfx1030"), ["scale_tile"]);
    assert_eq!(folder.succeeds("inspect --list fat").lines().count(), 2);
    folder.fails("inspect fat --kernel absent", &["no kernel has `absent`"]);
    folder.fails("inspect fat --target gfx1031", &["no code for gfx1031", "gfx1030"]);
    folder.fails("inspect k.cl", &["k.cl", "not a code object"]);
    folder.fails("inspect absent", &["cannot read absent"]);
}

#[test]
fn one_damaged_object_does_not_hide_the_others() {
    let folder = binaries();
    let damaged = replaced(&folder.read("a.co"), "by_value", "by_magic");
    let code = [("gfx1030", damaged), ("gfx90a", folder.read("b.co"))];
    let bundle = write_bundle(&code.map(|(target, code)| (target.parse().unwrap(), code)));
    fs::write(folder.path("fat"), bundle.unwrap()).unwrap();
    folder.fails("inspect fat", &["gfx1030", "kernel `scale`", "`by_magic`"]);
    let output = folder.command("inspect fat --json").output().unwrap();
    let objects = &serde_json::from_slice::<Value>(&output.stdout).unwrap()["code_objects"];
    assert!(objects[0]["error"].is_string() && objects[1]["kernels"][0]["name"] == "scale");
}

#[test]
fn check_says_why_not() {
    let folder = binaries();
    let verdict = folder.succeeds("check fat --target gfx90a:sramecc+:xnack-");
    assert!(verdict.contains("1 code object for gfx90a:xnack-"), "{verdict}");
    folder.fails("check fat --target gfx90a:xnack+", &["needs xnack-", "is for gfx1030"]);
    fs::write(folder.path("cut"), &folder.read("a.co")[..1000]).unwrap();
    folder.fails("check cut --target gfx1030", &["cut short"]);
}

#[test]
fn a_compiled_object_shows_its_target_and_options() {
    let folder = Folder::with(&[("k.cl", SOURCE.as_bytes())]);
    folder.succeeds("compile k.cl --target gfx90a --options=-DBIAS=3 -o k.o");
    let text = folder.succeeds("inspect k.o");
    assert!(["compiled object", "gfx90a", "BIAS=3"].iter().all(|s| text.contains(s)), "{text}");
    folder.succeeds("extract k.o");
    assert!(folder.read("k.llvmir.bc").starts_with(b"BC"));
    folder.fails("check k.o --target gfx90a", &["rocclr build"]);
}

#[test]
fn extract_gives_back_the_inputs_or_changes_nothing() {
    let folder = binaries();
    assert_eq!(
        folder.succeeds("extract fat -o out"),
        "out/fat.gfx1030.co\nout/fat.gfx90a_xnack-.co\n"
    );
    assert_eq!(folder.read("out/fat.gfx1030.co"), folder.read("a.co"));
    assert_eq!(folder.read("out/fat.gfx90a_xnack-.co"), folder.read("b.co"));

    fs::write(folder.path("out/fat.gfx1030.co"), "old").unwrap();
    fs::remove_file(folder.path("out/fat.gfx90a_xnack-.co")).unwrap();
    fs::create_dir(folder.path("out/fat.gfx90a_xnack-.co")).unwrap();
    folder.fails("extract fat -o out", &["cannot write"]);
    assert_eq!(folder.read("out/fat.gfx1030.co"), b"old");
    assert_eq!(fs::read_dir(folder.path("out")).unwrap().count(), 2);
}

#[test]
fn names_in_a_binary_steer_neither_paths_nor_the_terminal() {
    let folder = binaries();
    let long = "x".repeat(300);
    let names = ["../../up", "/root", "\x1b[2J\u{9b}", "same", "SAME", "same", &long];
    let program = (names.iter())
        .fold(ClBinary::new(ClBinaryKind::Object), |binary, name| binary.with_section(name, b"x"));
    fs::write(folder.path("program"), program.to_bytes()).unwrap();
    let bundle = write_bundle(&[("gfx1030".parse().unwrap(), folder.read("a.co"))]).unwrap();
    let bundle = replaced(&replaced(&bundle, "--gfx1030", "--/../\x1b[m"), "tile", "\x1b\u{9b}m");
    fs::write(folder.path("bundle"), bundle).unwrap();
    for (line, word) in [
        ("inspect program", "[2J"),
        ("inspect program --json", "same"),
        ("inspect bundle", "kernel scale_"),
        ("inspect bundle --json", "scale_"),
        ("disasm bundle", "scale_"),
        ("check bundle --target gfx900", "/../"),
        ("build bundle --target gfx900", "/../"),
        ("extract program -o deep/out", "2J"),
        ("extract bundle -o deep/out", "deep/out/bundle."),
    ] {
        folder.shows_safely(line, word);
    }
    assert_eq!(fs::read_dir(folder.path("deep/out")).unwrap().count(), names.len() + 1);
}

#[test]
fn extract_replaces_a_link_that_has_a_name_from_the_binary() {
    let program = ClBinary::new(ClBinaryKind::Object).with_section("part", b"new").to_bytes();
    let folder = Folder::with(&[("in/program", &program), ("outside", b"old")]);
    std::os::unix::fs::symlink("../outside", folder.path("in/program.part.txt")).unwrap();
    folder.succeeds("extract in/program -o in");
    assert_eq!([folder.read("outside"), folder.read("in/program.part.txt")], [b"old", b"new"]);
}

#[test]
fn an_endless_input_is_refused() {
    let folder = Folder::with(&[]);
    folder.fails("inspect /dev/zero", &["256 MiB"]);
    folder.fails("build /dev/zero --target gfx1030", &["256 MiB"]);
}

#[test]
fn names_in_a_program_that_is_built_or_run_do_not_steer_the_terminal() {
    let module = |body| {
        format!(
            r#"target triple = "amdgcn-amd-amdhsa"
            declare hidden void @"absent\1B[2J"()
            define amdgpu_kernel void @"k\1B[2J"(ptr addrspace(1) %"p\1B[2J") {{
                {body}
                ret void
            }}"#
        )
    };
    let stores = module(r#"store i32 1, ptr addrspace(1) %"p\1B[2J""#);
    let calls = module(r#"call void @"absent\1B[2J"()"#);
    let warns = module(r#"call void asm sideeffect ".warning \22note\1B[2J\22", ""()"#);
    let files = [("stores.ll", &stores), ("calls.ll", &calls), ("warns.ll", &warns)];
    let folder = Folder::with(&files.map(|(name, text)| (name, text.as_bytes())));
    for line in [
        "run stores.ll -g 1 int:zeros:1",
        "run stores.ll -g 1 int:zeros:1 --dry-run",
        "run stores.ll -g 1",
        "run stores.ll -g 1 null",
        "run stores.ll -g 1 --kernel other",
        "run stores.ll -g 1 other=1",
        "run calls.ll -g 1 null",
        "build calls.ll --target gfx1030 --options=-buildlog=stdout",
        "link calls.ll --target gfx1030",
    ] {
        folder.shows_safely(line, "[2J");
    }
    folder.shows_safely("run warns.ll -g 1 null", "note");
}

#[test]
fn disasm_lists_the_chosen_kernel() {
    let listing = binaries().succeeds("disasm fat --target gfx1030 --kernel scale");
    assert!(listing.starts_with("// gfx1030\n\nscale:\n"), "{listing}");
    assert!(listing.contains("v_mul_f32") && listing.matches("s_endpgm").count() == 1, "{listing}");
}
