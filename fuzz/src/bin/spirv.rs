//! SPIR-V, specialised and translated to LLVM IR.

#![no_main]

use rocclr_backend_spirv::{Spirv, specialize};
use rocclr_core::compiler::{Input, InputKind, Request};
use rocclr_fuzz::accepted;
use rocclr_ir::Translator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepted(specialize(bytes, 1, &[0; 4]));
    let input = Input { name: "input".into(), kind: InputKind::SpirV, bytes: bytes.into() };
    accepted(Spirv.translate(&input, (&Request::default()).into()));
});
