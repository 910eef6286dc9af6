//! `inspect`, `extract` and `build` on HSAIL and AMDIL.

use crate::support::{Folder, replaced};

/// Its kernel's name tries to leave the folder and to clear the screen.
const AMDIL: &str = "il_cs_2_0\n;$$$$$$$$$$\nendmain\nfunc 1024 ; k\nret\nendfunc\n\
    ;ARGSTART:__OpenCL_../../k\x1b[2J_kernel\n;uniqueid:1024\n;memory:hwlocal:64\n\
    ;pointer:to:float:1:1:0:uav:11:4:RW:0:1\n;ARGEND:\nend\n";

#[test]
fn amdil_is_described_and_split_but_not_built() {
    let folder = Folder::with(&[("old.il", AMDIL.as_bytes())]);
    let shown = folder.succeeds("inspect old.il");
    assert!(
        shown.contains("global float* restrict to") && shown.contains("64 bytes hardware local")
    );
    let json = folder.succeeds("inspect old.il --json");
    assert!(!(shown + &json).contains('\x1b'));
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["legacy"]["kernels"][0]["arguments"][0]["space"], "global");

    let written = folder.succeeds("extract old.il -o out");
    assert_eq!(written, "out/old._.._k__2J.il\nout/old.program.bif\n");
    assert!(folder.succeeds("inspect out/old.program.bif").starts_with("BIF 2 for a GPU"));
    folder.fails("build old.il --target gfx1030", &["AMDIL, which cannot be built"]);
    folder.fails("build out/old.program.bif --target gfx1030", &["AMDIL, which cannot be built"]);
}

#[test]
fn hsail_needs_its_assembler_and_brig_does_not() {
    let text = b"module &m:1:0:$full:$large:$default; prog kernel &k() { ret; };";
    let folder =
        Folder::with(&[("k.hsail", text), ("draft.hsail", b"version 0:20140528:$full:$large;")]);
    folder.succeeds("extract k.hsail");
    let without_tools = |line| folder.command(line).env("PATH", "").output().unwrap();
    assert!(without_tools("build k.module.brig --target gfx1030 -o k.co").status.success());
    let message = without_tools("build k.hsail --target gfx1030 -o k.co").stderr;
    assert!(String::from_utf8(message).unwrap().contains("install the package hsail-tools"));
    folder.fails("inspect draft.hsail", &["older than HSAIL 1.0"]);
}

#[test]
fn names_in_brig_steer_neither_paths_nor_the_terminal() {
    let text = b"module &NAME:1:0:$full:$large:$default; extension \"NAME\";
        decl prog function &NAMEf()(); global_u32 &NAMEv;
        prog kernel &NAMEk(kernarg_u64 %NAMEp) { { call &NAMEf()(); } ret; };";
    let folder = Folder::with(&[("k.hsail", text)]);
    folder.succeeds("extract k.hsail");
    let brig = replaced(&folder.read("k.module.brig"), "NAME", "\x1b[2J");
    std::fs::write(folder.path("k.brig"), replaced(&brig, "hsa_data", "/../\x1b[2J")).unwrap();
    for command in ["inspect", "build --target gfx1030", "run --global 1"] {
        folder.shows_safely(&format!("{command} k.brig"), "[2J");
    }
    folder.shows_safely("inspect --json k.brig", "[2J");
    folder.shows_safely("extract k.brig -o out", "out/k._..___2J.bin");
}
