//! HSAIL and BRIG as inputs of a compiler.

use rocclr_core::compiler::{CompileError, Input, InputKind};
use rocclr_core::elfio::printable;
use rocclr_core::text::without_byte_order_mark;
use rocclr_ir::{Ir, Settings, Tool, Translating, Translator};

use crate::Error;
use crate::bif::Bif;
use crate::brig::{self, Brig};
use crate::error::{Result, malformed};
use crate::lower::lower;

const ASSEMBLER: Tool = Tool {
    variable: "ROCCLR_HSAILASM",
    names: &["HSAILasm"],
    // It takes only files, and would delete `/dev/stdout` after an error if it could.
    arguments: &["/proc/self/fd/0", "-o", "/proc/self/fd/1"],
    advice: "HSAIL text needs it; install the package hsail-tools",
};

/// A compiler that also takes HSAIL and BRIG.
pub type HsailCompiler = Translating<Hsail>;

/// Translates HSAIL and BRIG to LLVM IR, and explains why it cannot do that for AMDIL.
#[derive(Debug, Default)]
pub struct Hsail;

impl Translator for Hsail {
    const KINDS: &[InputKind] = &[InputKind::Brig, InputKind::Hsail, InputKind::Amdil];

    fn fingerprint(&self) -> String {
        format!("hsail {} {}", env!("CARGO_PKG_VERSION"), ASSEMBLER.fingerprint())
    }

    fn translate(
        &self,
        input: &Input,
        settings: Settings,
    ) -> std::result::Result<Ir, CompileError> {
        let name = printable(&input.name);
        let lowered = match input.kind {
            InputKind::Amdil => {
                return Err(CompileError::Unsupported(format!(
                    "{name} is AMDIL, which cannot be built: it addresses memory through numbered \
                     resources that only AMD's retired compiler and runtime provided; build its \
                     OpenCL source instead"
                )));
            }
            InputKind::Hsail => {
                assemble(&name, &input.bytes).and_then(|brig| finalize(&brig, settings))
            }
            _ => finalize(&input.bytes, settings),
        };
        lowered.map_err(|error| match error {
            Error::Assembler(error) => error,
            error => CompileError::Rejected { log: format!("{name}: error: {error}\n") },
        })
    }
}

/// Lowers a BRIG module, bare or in a BIF.
fn finalize(bytes: &[u8], settings: Settings) -> Result<Ir> {
    if bytes.starts_with(brig::MAGIC) {
        return lower(&Brig::parse(bytes)?, &[], settings);
    }
    let bif = Bif::parse(bytes)?;
    let brig = Brig::parse(bif.brig().ok_or_else(|| malformed("it holds no BRIG"))?)?;
    // The pragmas say the same, so records in a layout that is not known do not stop a build.
    let stored = match bif.kernels() {
        Err(Error::Unsupported(_)) => Vec::new(),
        other => other?,
    };
    lower(&brig, &stored, settings)
}

/// Turns HSAIL text into BRIG.
pub(crate) fn assemble(name: &str, text: &[u8]) -> Result<Vec<u8>> {
    let text = without_byte_order_mark(text);
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
    if lines.any(|line| line.starts_with(b"version 0:")) {
        return Err(Error::TooOld);
    }
    // A container pads text with zeros. The assembler would silently stop at the first.
    let (text, padding) = text.split_at(text.iter().take_while(|&&byte| byte != 0).count());
    if padding.iter().any(|byte| *byte != 0 && !byte.is_ascii_whitespace()) {
        let line = text.split(|&byte| byte == b'\n').count();
        return Err(malformed(format!("line {line} holds a zero byte")));
    }
    ASSEMBLER.filter(text).map_err(|error| {
        Error::Assembler(match error {
            CompileError::Rejected { log } => {
                CompileError::Rejected { log: log.replace("\ninput(", &format!("\n{name}(")) }
            }
            other => other,
        })
    })
}
