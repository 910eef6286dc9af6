//! Stage detection, from binaries of each stage. No compiler runs.

use std::fs;

use rocclr::compiler::{CompileError, InputKind};
use rocclr::elfio::{ClBinary, ClBinaryKind, ClSymbol, compress_bundle, write_bundle};
use rocclr::options::{Call, Options};
use rocclr::program::{
    Binary, BinaryType, BuildError, Executable, Plan, Settings, Stage, Toolchain,
};

use crate::{Spy, kernel_names, recorded, target};

fn read(name: &str) -> Vec<u8> {
    fs::read(recorded(name)).unwrap()
}

/// An executable container with these sections, and the options that it claims to be built with.
fn container(sections: &[&str], stored: Option<&str>) -> Binary {
    let (object, code) = (read("object-solo.gfx1100.bin"), read("exe-solo.gfx1100.bin"));
    let bitcode = ClBinary::parse(&object).unwrap().section(".llvmir").unwrap();
    let mut container = ClBinary::new(ClBinaryKind::Executable);
    for &name in sections {
        let (section, bytes): (_, &[u8]) = match name {
            ".llvmir" => (name, bitcode),
            ".text" => (name, &code),
            "old .text" => (".text", b"code for a retired GPU"),
            "loader map" => (".cg", b"map"),
            _ => (name, b"content"),
        };
        container = container.with_section(section, bytes);
        container.symbols.extend((name == "loader map").then_some(ClSymbol {
            name: "__Loader_Map",
            section,
            bytes,
        }));
    }
    if let Some(bytes) = stored.map(str::as_bytes) {
        container = container.with_section(".comment", bytes);
        container.symbols.push(ClSymbol {
            name: "__OpenCL_compiler_options",
            section: ".comment",
            bytes,
        });
    }
    Binary::new("program", container.to_bytes()).unwrap()
}

fn stage(binary: &Binary, device: &str, options: &str) -> Result<Stage, BuildError> {
    Ok(Plan::new(binary, &target(device), &Options::parse(Call::Build, options).unwrap())?.stage)
}

#[test]
fn the_latest_stage_is_taken_unless_options_differ() {
    use Stage::*;
    // Sections, then the stage with the stored options, then the stage with others.
    let table: [(&[&str], _, _); 14] = [
        (&[".spirv"], SpirV, SpirV),
        (&[".spirv", ".spir"], Spir, Spir),
        (&[".spir", ".llvmir"], LlvmIr, LlvmIr),
        (&[".amdil", "old .text"], Amdil, Amdil),
        (&[".llvmir", ".cg"], HsailText, HsailText),
        (&[".cg", ".brig"], Brig, Brig),
        (&[".llvmir", ".brig"], Brig, LlvmIr),
        (&[".spirv", ".brig"], Brig, SpirV),
        (&[".brig", "loader map"], Finalizable, Finalizable),
        (&[".llvmir", ".brig", "loader map"], Finalizable, LlvmIr),
        (&[".brig", "old .text"], Brig, Brig),
        (&[".text"], MachineCode, MachineCode),
        (&[".brig", ".text"], MachineCode, MachineCode),
        (&[".spir", ".llvmir", ".brig", ".text"], MachineCode, LlvmIr),
    ];
    for (sections, same, different) in table {
        let binary = container(sections, Some("-O1 -DA=1"));
        assert_eq!(stage(&binary, "gfx1100", "-D A=1  -O1 -licm=1").unwrap(), same, "{sections:?}");
        assert_eq!(stage(&binary, "gfx1100", "-O1 -DA=2").unwrap(), different, "{sections:?}");
        for unknown in [None, Some("-flag-of-an-old-driver")] {
            assert_eq!(
                stage(&container(sections, unknown), "gfx1100", "-O2").unwrap(),
                same,
                "{sections:?}"
            );
        }
    }
}

#[test]
fn code_for_another_gpu_is_passed_over() {
    assert_eq!(
        stage(&container(&[".llvmir", ".brig", ".text"], None), "gfx90a", "").unwrap(),
        Stage::Brig
    );
    let refusal =
        stage(&container(&[".llvmir", ".text"], None), "gfx90a", "").unwrap_err().to_string();
    assert!(
        refusal.contains("bitcode is for gfx1100")
            && refusal.contains("machine code is for gfx1100"),
        "{refusal}"
    );
    let incomplete = stage(&container(&[".source"], None), "gfx90a", "");
    assert!(matches!(incomplete, Err(BuildError::Incomplete { .. })));
}

#[test]
fn bare_files_reach_the_compiler_as_their_kind() {
    let spy = Spy::answering(|_| Err(CompileError::Unsupported("not today".into())));
    let toolchain = Toolchain::new(spy.clone(), Settings::default());
    let table: [(_, &[u8], _); 7] = [
        ("a", b"\x03\x02\x23\x07", InputKind::SpirV),
        ("a", b"\x07\x23\x02\x03", InputKind::SpirV),
        ("a", b"HSA BRIG", InputKind::Brig),
        ("a.hsail", b"module &m", InputKind::Hsail),
        ("a.il", b"il_cs_2_0", InputKind::Amdil),
        ("a.ll", b"target triple = \"spir64-unknown-unknown\"", InputKind::Spir),
        ("a.ll", b"target triple = \"amdgcn-amd-amdhsa\"", InputKind::LlvmIr),
    ];
    for (name, bytes, kind) in table {
        let binary = Binary::new(name, bytes).unwrap();
        assert_eq!(binary.binary_type() == BinaryType::Intermediate, kind != InputKind::LlvmIr);
        toolchain.build(binary, &target("gfx90a"), "").unwrap_err();
        assert_eq!(spy.take()[0].inputs[0].kind, kind);
    }
    let old_brig = ClBinary::new(ClBinaryKind::None).with_section("hsa_code", b"code").to_bytes();
    assert_eq!(stage(&Binary::new("a", old_brig).unwrap(), "gfx90a", "").unwrap(), Stage::Brig);
    let host = Binary::new("a.ll", b"target triple = \"x86_64-pc-linux-gnu\"").unwrap();
    assert!(stage(&host, "gfx90a", "").unwrap_err().to_string().contains("x86_64"));
}

#[test]
fn executables_come_from_bundles_without_a_compiler() {
    let entries = ["gfx90a", "gfx1100"].map(|id| (target(id), read(&format!("exe-solo.{id}.bin"))));
    let bundle = write_bundle(&entries).unwrap();
    for file in [compress_bundle(&bundle).unwrap(), bundle] {
        for (target, code) in &entries {
            let executable = Executable::from_bytes(file.clone(), target).unwrap();
            assert_eq!((executable.bytes(), kernel_names(&executable)), (&code[..], vec!["solo"]));
        }
        let refusal = Executable::from_bytes(file, &target("gfx1101")).unwrap_err();
        assert!(
            matches!(refusal, BuildError::WrongTarget { .. })
                && refusal.to_string().contains("gfx90a")
        );
    }
    let unbuilt = Executable::from_bytes(read("object-solo.gfx90a.bin"), &target("gfx90a"));
    assert!(unbuilt.unwrap_err().to_string().contains("must be built"));
}

#[test]
fn eight_devices_share_one_copy_and_decode_it_on_demand() {
    let mut code = read("exe-solo.gfx90a.bin");
    let key = code.windows(14).position(|window| window == b"amdhsa.kernels").unwrap();
    code[key] = b'x';
    let binary = Binary::new("large", code).unwrap();
    for _ in 0..8 {
        let executable = Executable::from_binary(&binary, &target("gfx90a")).unwrap();
        assert!(std::ptr::eq(executable.bytes(), binary.bytes()));
        assert!(executable.metadata().is_err());
    }
}

#[test]
fn cut_or_mutated_binaries_never_panic() {
    let ours = crate::toolchain()
        .compile(crate::recorded_source("util.cl"), &target("gfx90a"), "-O1")
        .unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    for file in [ours.bytes(), ours.bitcode().unwrap(), &read("exe-solo.gfx90a.bin")] {
        let plan = |bytes: Vec<u8>| stage(&Binary::new("input", bytes)?, "gfx90a", "");
        assert!(plan(file.into()).is_ok());
        for round in 0..1000 {
            let cut = plan(file[..file.len() * round / 1000].into());
            assert!(cut.is_err() || !file.starts_with(b"\x7fELF"));
            let mut mutated = file.to_vec();
            for _ in 0..4 {
                mutated[random.usize(..file.len())] = random.u8(..);
            }
            _ = plan(mutated);
        }
    }
}
