//! Reading the older formats, and lowering without a compiler.

mod amdil;
mod bif;
mod brig;
mod damage;

use rocclr_backend_hsail::{Error, Hsail, Legacy};
use rocclr_core::compiler::{CompileError, Input, InputKind, Request};
use rocclr_ir::Translator;

const AMDIL: &str = include_str!("program.il");

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Legacy, Error> {
    Legacy::read(name, bytes.as_ref()).expect("the format is known")
}

fn part<'a>(legacy: &'a Legacy, label: &str) -> &'a [u8] {
    &legacy.parts.iter().find(|part| part.label == label).expect(label).bytes
}

fn lower(kind: InputKind, bytes: impl AsRef<[u8]>) -> Result<String, CompileError> {
    let input = Input { name: "input".into(), kind, bytes: bytes.as_ref().into() };
    Hsail.translate(&input, (&Request::default()).into()).map(|ir| ir.text())
}
