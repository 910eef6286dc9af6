//! LLVM's offload binaries: one image each, as clang's newer driver embeds them in host files.

use std::ffi::CStr;

use crate::bundle::{Entry, cut_short, read_number, slice};
use crate::{Error, Result};

pub(crate) const SECTION: &[u8] = b".llvm.offloading";
pub(crate) const MAGIC: &[u8] = &[0x10, 0xff, 0x10, 0xad];

const HEADER_BYTES: u64 = 32;
const MAX_STRINGS: u64 = 256;
const MAX_STRING_BYTES: usize = 256;

/// Reads the binaries that follow each other in `bytes`, as entries with offsets into `bytes`.
pub(crate) fn entries(bytes: &[u8]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut start = 0;
    while let Some(padding) = bytes[start..].iter().position(|&byte| byte != 0) {
        start += padding;
        let rest = &bytes[start..];
        if !rest.starts_with(MAGIC) {
            return Err(Error::invalid("the data is not an offload binary"));
        }
        let version = number(rest, 4, 4)?;
        if version != 1 {
            return Err(Error::Unsupported(format!(
                "offload binary version {version} is not known: 1 is supported"
            )));
        }
        let size = number(rest, 8, 8)?.max(HEADER_BYTES);
        let binary = slice(rest, 0, size).ok_or_else(cut_short)?;
        entries.push(entry(binary, start as u64)?);
        start += binary.len();
    }
    Ok(entries)
}

fn number(bytes: &[u8], offset: u64, width: usize) -> Result<u64> {
    read_number(&mut slice(bytes, offset, width as u64).ok_or_else(cut_short)?, width)
}

fn entry(binary: &[u8], start: u64) -> Result<Entry> {
    let record = slice(binary, number(binary, 16, 8)?, 40).ok_or_else(cut_short)?;
    let field = |index: u64| number(record, 8 * index, 8);
    let pairs = slice(binary, field(1)?, 16 * field(2)?.min(MAX_STRINGS)).ok_or_else(cut_short)?;
    let string = |offset: &[u8; 8]| {
        let rest = binary.get(usize::try_from(u64::from_le_bytes(*offset)).ok()?..)?;
        let text = CStr::from_bytes_until_nul(&rest[..rest.len().min(MAX_STRING_BYTES)]);
        Some(text.ok()?.to_bytes())
    };
    let value = |key: &str| {
        let mut pairs = pairs.as_chunks().0.as_chunks().0.iter();
        let pair = pairs.find(|[name, _]| string(name) == Some(key.as_bytes()));
        pair.and_then(|[_, value]| string(value)).unwrap_or_default()
    };
    let (offset, size) = (field(3)?, field(4)?);
    slice(binary, offset, size).ok_or_else(cut_short)?;
    let id = [b"offload-", value("triple"), b"--", value("arch")].concat();
    Entry::new(&id, start + offset, size)
}
