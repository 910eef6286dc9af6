//! Builds on whichever comgr is found. `ROCCLR_COMGR` picks another.

mod hip;
mod isolation;
mod linking;
mod opencl;
mod toolchain;

use std::sync::LazyLock;

use rocclr_backend_lc::Lightning;
use rocclr_core::compiler::{CompileError, Compiler, Goal, Input, InputKind, Request, Response};
use rocclr_core::elfio::CodeObject;

/// The newest target that every supported comgr has.
const TARGET: &str = "gfx1030";

const SAXPY: &str = "kernel void saxpy(global float *y, global const float *x, float a) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}";

static LIGHTNING: LazyLock<Lightning> = LazyLock::new(Lightning::new);

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

fn input(name: &str, kind: InputKind, bytes: impl AsRef<[u8]>) -> Input {
    Input { name: name.into(), kind, bytes: bytes.as_ref().into() }
}

fn request(inputs: impl Into<Vec<Input>>) -> Request {
    let codegen_flags = words("-O3 -mllvm -amdgpu-internalize-symbols");
    Request { target: TARGET.into(), inputs: inputs.into(), codegen_flags, ..Request::default() }
}

fn opencl(source: impl AsRef<[u8]>, flags: &str) -> Request {
    Request {
        compile_flags: words(flags),
        ..request([input("my kernel.cl", InputKind::OpenCl, source)])
    }
}

fn build(request: &Request) -> Response {
    LIGHTNING.run(request).unwrap_or_else(|error| panic!("{error}"))
}

fn listing(request: Request) -> String {
    String::from_utf8(build(&Request { goal: Goal::Disassembly, ..request }).output).unwrap()
}

fn rejection(request: &Request) -> String {
    match LIGHTNING.run(request) {
        Err(CompileError::Rejected { log }) => log,
        other => panic!("not rejected: {:?}", other.map(|response| response.log)),
    }
}

fn kernels(code: &[u8]) -> Vec<String> {
    let metadata = CodeObject::parse(code).unwrap().metadata().unwrap();
    metadata.kernels.iter().map(|kernel| kernel.name.to_string()).collect()
}

#[track_caller]
fn assert_holds(text: impl std::fmt::Display, part: &str) {
    assert!(text.to_string().contains(part), "no {part:?} in:\n{text}");
}
