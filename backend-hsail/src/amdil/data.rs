//! AMDIL's blocks of constant data.

use crate::error::{Result, malformed};
use crate::{DataBlock, Element, Error};

/// A block states its size and need not list its zeros, so the file's size does not bound it.
const MAX_DATA: u64 = 64 << 20;

/// Reads a block from what follows `;#DATASTART:` and the lines before `;#DATAEND`.
pub(super) fn block(header: &str, lines: &[&str], earlier_bytes: u64) -> Result<DataBlock> {
    let (buffer, size) = header.trim().split_once(':').unwrap_or(("0", header.trim()));
    let (Ok(buffer), Ok(size)) = (buffer.parse(), size.parse::<u32>()) else {
        return Err(malformed(format!("a bad start of a data block, {header:?}")));
    };
    if earlier_bytes + u64::from(size) > MAX_DATA {
        return Err(Error::TooLarge("the size of the data blocks", MAX_DATA));
    }
    let mut bytes = vec![0; size as usize];
    for line in lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty()) {
        let fault =
            || malformed(format!("the data line {line:?} is bad or lies outside its block"));
        fill(&mut bytes, line).ok_or_else(fault)?;
    }
    Ok(DataBlock { buffer, bytes })
}

fn fill(block: &mut [u8], line: &str) -> Option<()> {
    let mut fields = line.strip_prefix(";#")?.trim_end_matches(':').split(':');
    let width = match Element::named(fields.next()?) {
        Element("struct" | "union") => 1,
        element => element.number()?.0.size() as usize,
    };
    let (offset, count): (usize, usize) =
        (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
    for element in block.get_mut(offset..)?.get_mut(..count.checked_mul(width)?)?.chunks_mut(width)
    {
        let value = u64::from_str_radix(fields.next()?, 16).ok()?;
        element.copy_from_slice(&value.to_le_bytes()[..width]);
    }
    fields.next().is_none().then_some(())
}
