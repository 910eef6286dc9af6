//! HSAIL, BRIG, AMDIL and BIF files, for `inspect` and `extract`.

use std::io::{self, Write};

use anyhow::Context;
use rocclr::elfio::printable;
use rocclr::hsail::{Argument, ArgumentKind, Legacy, Metadata};
use serde_json::Value;

use crate::binary_file::Selection;

/// Reads the file if it is in one of the older formats.
pub(crate) fn read(selection: &Selection, bytes: &[u8]) -> anyhow::Result<Option<Legacy>> {
    let path = selection.file.to_string_lossy();
    let legacy = Legacy::read(&path, bytes).transpose().with_context(|| path.to_string())?;
    if legacy.is_some() {
        selection.require_unfiltered()?;
    }
    Ok(legacy)
}

pub(crate) fn write(out: &mut impl Write, legacy: &Legacy) -> io::Result<()> {
    writeln!(out, "{}", legacy.format)?;
    row(out, "options", &legacy.options)?;
    row(out, "module", &legacy.module)?;
    row(out, "addresses", legacy.address_bits.map(|bits| format!("{bits} bits")))?;
    row(out, "extensions", &legacy.extensions)?;
    row(out, "functions", legacy.functions.iter().map(|function| &function.name))?;
    row(out, "variables", &legacy.variables)?;
    row(out, "undefined", &legacy.undefined)?;
    row(out, "macros", &legacy.macros)?;
    for block in &legacy.data {
        row(out, "data", [format!("{} bytes in buffer {}", block.bytes.len(), block.buffer)])?;
    }
    for part in &legacy.parts {
        row(
            out,
            "part",
            [format!("{}.{}: {} bytes", part.label, part.extension, part.bytes.len())],
        )?;
    }
    legacy.kernels.iter().try_for_each(|kernel| write_kernel(out, kernel))
}

fn write_kernel(out: &mut impl Write, kernel: &Metadata) -> io::Result<()> {
    writeln!(out, "\nkernel {}", printable(&kernel.name))?;
    let size = |[x, y, z]: [u32; 3]| format!("{x} x {y} x {z}");
    row(out, "device", &kernel.device)?;
    row(out, "index", kernel.kernel_index)?;
    row(out, "group size", kernel.required_size.map(size))?;
    row(out, "size hint", kernel.size_hint.map(size))?;
    row(out, "type hint", &kernel.vector_hint)?;
    row(out, "enqueues", kernel.enqueues.then_some("yes"))?;
    let memory = kernel.memory;
    let sizes = [
        ("private", memory.private),
        ("local", memory.local),
        ("region", memory.region),
        ("hardware private", memory.hardware_private),
        ("hardware local", memory.hardware_local),
        ("hardware region", memory.hardware_region),
    ];
    let used = sizes.iter().filter(|(_, bytes)| *bytes > 0);
    row(out, "memory", used.map(|(name, bytes)| format!("{bytes} bytes {name}")))?;
    row(out, "samplers", kernel.samplers.iter().map(|flags| format!("{flags:#x}")))?;
    row(out, "macros", &kernel.macros)?;
    row(out, "warnings", &kernel.warnings)?;
    for format in &kernel.printf {
        row(out, "printf", [format!("{}: {:?}", format.id, format.text)])?;
    }
    let hidden = kernel.arguments.iter().filter(|argument| argument.is_hidden());
    row(out, "hidden", hidden.map(|argument| &argument.name))?;
    let mut passed = kernel.arguments.iter().filter(|argument| !argument.is_hidden());
    passed.try_for_each(|argument| row(out, "argument", [declaration(argument)]))
}

fn declaration(argument: &Argument) -> String {
    let (place, volatile, restrict) = match argument.kind {
        ArgumentKind::Pointer { space, volatile, restrict, .. } => {
            (serde_json::json!(space), volatile, restrict)
        }
        ArgumentKind::Image { access, .. } => (serde_json::json!(access), false, false),
        _ => (Value::Null, false, false),
    };
    let words = [
        place.as_str(),
        argument.constant.then_some("const"),
        volatile.then_some("volatile"),
        Some(&argument.type_name),
        restrict.then_some("restrict"),
        Some(&argument.name),
    ];
    words.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Writes a labelled list, unless it is empty.
fn row(
    out: &mut impl Write,
    label: &str,
    items: impl IntoIterator<Item: ToString>,
) -> io::Result<()> {
    let text = items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    if text.is_empty() { Ok(()) } else { writeln!(out, "  {label:<11} {}", printable(&text)) }
}
