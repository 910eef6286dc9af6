//! A build from a container in each stage that AMD's older runtimes could leave one in.

use rocclr::elfio::{ClBinary, ClBinaryKind, ClSymbol};
use rocclr::program::Binary;
use rocclr::{Source, args};

use super::{host, row_kernel};
use crate::spirv::{to_spir, to_spirv};
use crate::support::Bench;

const SOURCE: &str = "kernel void test(global int *out) { *out = 42; }";
const HSAIL_64: u16 = 0xaf5b;

/// Each section may be covered by a symbol.
fn container(kind: ClBinaryKind, sections: &[(&str, Option<&str>, &[u8])]) -> Binary {
    let mut container = ClBinary { machine: HSAIL_64, ..ClBinary::new(kind) };
    for &(section, symbol, bytes) in sections {
        container = container.with_section(section, bytes);
        container.symbols.extend(symbol.map(|name| ClSymbol { name, section, bytes }));
    }
    Binary::new("program.bin", container.to_bytes()).unwrap()
}

#[track_caller]
fn gives_42(binary: Binary) {
    let bench = Bench::new(rocclr::default_gpu().unwrap(), binary, "");
    let out = bench.zeros::<i32>(1);
    bench.run("test", 1, args![out]);
    assert_eq!(bench.read(&out), [42]);
}

fn refusal(binary: Binary) -> String {
    let target = rocclr::default_gpu().unwrap().target();
    rocclr::toolchain().build(binary, &target, "").unwrap_err().to_string()
}

fn text() -> String {
    row_kernel(4, "st_global_u32 42, [$d9];")
}

#[test]
fn from_spirv() {
    gives_42(container(ClBinaryKind::Object, &[(".spirv", None, &to_spirv(SOURCE, ""))]));
}

#[test]
fn from_spir() {
    gives_42(container(ClBinaryKind::Object, &[(".spir", None, &to_spir(SOURCE, ""))]));
}

#[test]
fn from_llvm_ir() {
    let target = rocclr::default_gpu().unwrap().target();
    let object =
        rocclr::toolchain().compile(Source::opencl("test.cl", SOURCE), &target, "").unwrap();
    gives_42(container(ClBinaryKind::Object, &[(".llvmir", None, object.bitcode().unwrap())]));
}

#[test]
fn from_hsail_text() {
    gives_42(container(
        ClBinaryKind::Object,
        &[(".cg", Some("__HSAIL_test_text"), text().as_bytes())],
    ));
}

#[test]
fn from_brig_with_or_without_a_loader_map_and_old_machine_code() {
    let brig = host::assemble(&text());
    gives_42(Binary::new("bare", brig.clone()).unwrap());
    let all = [
        (".brig", Some("__BRIG__"), &brig[..]),
        (".cg", Some("__Loader_Map"), b"a map"),
        (".text", Some("__ISA_&test_binary"), b"code for another GPU"),
    ];
    gives_42(container(ClBinaryKind::Object, &all[..1]));
    gives_42(container(ClBinaryKind::Object, &all[..2]));
    gives_42(container(ClBinaryKind::Executable, &all));
    assert!(refusal(container(ClBinaryKind::Executable, &all[2..])).contains("retired compilers"));
}

#[test]
fn amdil_is_refused_with_the_reason() {
    let binary = container(ClBinaryKind::Executable, &[(".amdil", None, b"il_cs_2_0\nend\n")]);
    assert!(refusal(binary).contains("AMDIL, which cannot be built"));
}
