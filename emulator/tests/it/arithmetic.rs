//! The same OpenCL C, compiled for the host and for each GPU, must give the same bits.

use std::process::Command;
use std::sync::LazyLock;

use crate::decoder::assert_agrees_with_objdump;
use crate::support::{self, Program, TARGETS, Target, download, upload, zeros};

const SOURCE: &str = include_str!("kernels/arithmetic.cl");
const FUNCTIONS: &str =
    "chars,shorts,ints,longs,char_vectors,short_vectors,halves,singles,doubles,control";
const RESULTS: usize = 48;
const CASES: usize = 4096;

/// Random bits, with edges, small numbers and floats of every range made likely.
fn pattern(random: &mut fastrand::Rng) -> u64 {
    let bits = random.u64(..);
    let mut edge = || [0, 1, 2, 0x7f, 0x80, 0xff, 0x7c, 0xf0, 0x3f, 0x40][random.usize(..10)];
    let edges =
        u64::from_le_bytes([edge(), edge(), edge(), edge(), edge(), edge(), edge(), edge()]);
    match random.u8(..10) {
        0 => edges,
        1 => bits >> random.u32(..64),
        2 => (bits as i64 >> random.u32(..64)) as u64,
        3 => edges << random.u32(32..64),
        4 => bits & 1 << 63 | [0, 0x7c << 56, 0x7f8 << 52, 0x7ff << 52][random.usize(..4)],
        5 | 6 => bits & !(0x7e << 56) | (0x3c + 2 * random.u64(..4)) << 56,
        _ => bits,
    }
}

static INPUTS: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let mut random = fastrand::Rng::with_seed(7);
    (0..3 * CASES).map(|_| pattern(&mut random)).collect()
});

static EXPECTED: LazyLock<Vec<u64>> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    let (object, program) = (folder.path().join("kernels.o"), folder.path().join("host"));
    let mut clang = support::llvm("clang");
    clang.args(["-x", "cl", "-cl-std=CL2.0", "-O1", "-w", "-fwrapv", "-c", "-", "-o"]).arg(&object);
    support::output(&mut clang, SOURCE.as_bytes());
    let mut clang = support::llvm("clang");
    clang.args(["-Wall", "-Wextra", "-Werror", &format!("-DFUNCTIONS={FUNCTIONS}")]).arg(&object);
    clang.args(["-x", "c", "-", "-lm", "-o"]).arg(&program);
    support::output(&mut clang, include_bytes!("kernels/host.c"));
    bytemuck::pod_collect_to_vec(&support::output(
        &mut Command::new(program),
        bytemuck::cast_slice(&INPUTS),
    ))
});

fn compare(target: Target, level: &str) {
    let options = format!("-cl-std=CL2.0 -fwrapv -cl-fp32-correctly-rounded-divide-sqrt {level}");
    let object = support::build(target, "cl", SOURCE, &options);
    assert_agrees_with_objdump(target, &object);
    let (program, inputs) = (Program::load(target, object), upload(&INPUTS, "the inputs"));
    let mut mismatches = Vec::new();
    for (function, expected) in FUNCTIONS.split(',').zip(EXPECTED.chunks(CASES * RESULTS)) {
        for (kernel, cases, group) in
            [(function.into(), CASES, 64), (format!("{function}_uniform"), 512, 1)]
        {
            let out = zeros(2 * cases * RESULTS);
            program.run(&kernel, cases as u32, group, &[inputs.address(), out.address()]);
            let results = download::<u64>(&out);
            for result in 0..RESULTS {
                let wrong = (result..results.len())
                    .step_by(RESULTS)
                    .find(|&at| results[at] != expected[at]);
                mismatches.extend(wrong.map(|at| {
                    let inputs = &INPUTS[at / RESULTS * 3..][..3];
                    format!(
                        "{kernel}[{result}] of {inputs:x?} is {:x}, not {:x}",
                        results[at], expected[at]
                    )
                }));
            }
        }
    }
    assert!(mismatches.is_empty(), "on {target:?} at {level}:\n{}", mismatches.join("\n"));
}

#[test]
fn optimised_code_agrees_with_the_host() {
    TARGETS.into_iter().for_each(|target| compare(target, "-O3"));
}

#[test]
fn unoptimised_code_agrees_with_the_host() {
    [support::GFX900, support::GFX1100].into_iter().for_each(|target| compare(target, "-O0"));
}

#[test]
#[ignore = "takes minutes"]
fn every_level_agrees_with_the_host_on_every_instruction_set() {
    for name in support::INSTRUCTION_SETS {
        for lanes in if name.starts_with("gfx9") { &[64][..] } else { &[32, 64] } {
            for level in ["-O0", "-O1", "-O2", "-O3"] {
                compare(support::target(name, *lanes), level);
            }
        }
    }
}
