//! Dependency files, in the syntax that make and ninja share.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::bail;

/// A rule for each output. Each included file gets an empty rule too, so that make survives its removal.
pub(super) fn write(rules: &[(PathBuf, Vec<PathBuf>)]) -> anyhow::Result<Vec<u8>> {
    let mut text = Vec::new();
    let mut included = BTreeSet::new();
    for (output, inputs) in rules {
        text.extend(escaped(output)?);
        text.push(b':');
        let mut seen = BTreeSet::new();
        for input in inputs.iter().filter(|input| seen.insert(*input)) {
            text.extend(b" \\\n  ");
            text.extend(escaped(input)?);
        }
        text.push(b'\n');
        included.extend(&inputs[1..]);
    }
    for file in included {
        text.extend(escaped(file)?);
        text.extend(b":\n");
    }
    Ok(text)
}

fn escaped(path: &Path) -> anyhow::Result<Vec<u8>> {
    let mut text = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
        match byte {
            b'\n' | b'\r' | b'\t' | b'\\' | b';' | b'|' => bail!("a depfile cannot name {path:?}"),
            b' ' | b'#' | b':' => text.push(b'\\'),
            b'$' => text.push(b'$'),
            _ => {}
        }
        text.push(byte);
    }
    Ok(text)
}
