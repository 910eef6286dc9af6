//! Reads the launches recorded from ROCclr.

use std::collections::HashMap;

use rocclr_core::elfio::{Metadata, Processor};
use rocclr_core::launch::{Limits, Signature};
use serde_json::Value;

pub(crate) fn lines(name: &str) -> Vec<Value> {
    let path = format!("{}/tests/launches/recorded/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Unwritten bytes read as zero.
pub(crate) fn bytes(hex: &Value) -> Vec<u8> {
    let digits = hex.as_str().unwrap().replace('?', "0");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

pub(crate) struct Program {
    pub(crate) line: Value,
    pub(crate) metadata: Metadata<'static>,
}

pub(crate) fn programs() -> HashMap<String, Program> {
    let read = |line: Value| {
        let note = rmp_serde::to_vec(&line["metadata"]).unwrap();
        let metadata = Metadata::from_msgpack(&note).unwrap().into_owned();
        (line["program"].as_str().unwrap().to_owned(), Program { line, metadata })
    };
    lines("programs").into_iter().map(read).collect()
}

impl Program {
    pub(crate) fn signature(&self, name: &str) -> Signature {
        const USES_DYNAMIC_STACK: u64 = 1 << 11;
        let mut kernel = self.metadata.kernels.iter().find(|k| k.name == name).unwrap().clone();
        let properties = &self.line["descriptors"][&*kernel.symbol]["kernel_code_properties"];
        kernel.uses_dynamic_stack |= properties.as_u64().unwrap() & USES_DYNAMIC_STACK != 0;
        Signature::new(kernel, &Limits::of(Processor::named("gfx942").unwrap()))
    }
}
