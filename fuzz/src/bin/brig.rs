//! BRIG, bare or in a BIF, read and lowered to LLVM IR.

#![no_main]

use rocclr_backend_hsail::{Hsail, Legacy};
use rocclr_core::compiler::{Input, InputKind, Request};
use rocclr_fuzz::accepted;
use rocclr_ir::Translator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    Legacy::read("input", bytes).map(accepted);
    let input = Input { name: "input".into(), kind: InputKind::Brig, bytes: bytes.into() };
    accepted(Hsail.translate(&input, (&Request::default()).into()));
});
