//! A compiled object or a library, which has sections but no kernels yet.

use std::io::{self, Write};

use rocclr::elfio::{ClBinary, ClBinaryKind, printable};
use serde_json::{Value, json};

use crate::binary_file::content_type;

/// Where a build records its target and options, as JSON.
const RECORD_SECTION: &str = ".rocclr";

pub(super) fn write(out: &mut impl Write, binary: &ClBinary, as_json: bool) -> io::Result<()> {
    let kind = match binary.kind {
        ClBinaryKind::None => "no stated type",
        ClBinaryKind::Object => "compiled object",
        ClBinaryKind::Library => "library",
        ClBinaryKind::Executable => "executable",
    };
    let record = binary.section(RECORD_SECTION).and_then(|text| serde_json::from_slice(text).ok());
    let record: Value = record.unwrap_or_default();
    if as_json {
        let sections = binary.sections.iter().map(|section| {
            let format = content_type(section.bytes).0;
            json!({"name": section.name, "size": section.bytes.len(), "format": format})
        });
        let program = json!({
            "type": kind,
            "target": record["target"],
            "options": record["options"],
            "sections": Value::from_iter(sections),
        });
        super::json::write_value(out, &json!({"code_objects": [], "program": program}))?;
        return writeln!(out);
    }
    writeln!(out, "OpenCL program binary: {kind}")?;
    if let Some(target) = record["target"].as_str() {
        writeln!(out, "  target   {}", printable(target))?;
    }
    if let Some(options) = record["options"].as_array().filter(|options| !options.is_empty()) {
        let words: Vec<_> = options.iter().filter_map(Value::as_str).collect();
        writeln!(out, "  options  {}", printable(&words.join(" ")))?;
    }
    for section in &binary.sections {
        let (name, format) = (printable(section.name), content_type(section.bytes).0);
        writeln!(out, "  section  {name}: {} bytes, {format}", section.bytes.len())?;
    }
    Ok(())
}
