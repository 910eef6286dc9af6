//! Puts a code object's segments into device memory and applies its relocations.

use std::collections::HashMap;

use rocclr_core::device::{DeviceError, LoadedCode};
use rocclr_core::elfio::{self, CodeObject, SymbolKind, printable};
use rocclr_emulator::{Access, Allocation, Symbol};

/// The emulator's allocations are aligned to this.
const PAGE_BYTES: u64 = 4096;

pub(crate) struct Image {
    symbols: HashMap<String, u64>,
    _memory: Allocation,
}

impl LoadedCode for Image {
    fn symbol(&self, name: &str) -> Option<u64> {
        self.symbols.get(name).copied()
    }
}

pub(crate) fn load(bytes: &[u8]) -> Result<Image, DeviceError> {
    let unreadable = |why: elfio::Error| DeviceError::Load(why.to_string());
    let object = CodeObject::parse(bytes).map_err(unreadable)?;
    let segments = object.segments().map_err(unreadable)?;
    let last = segments.last().ok_or_else(|| DeviceError::Load("it has no segments".into()))?;
    let size = last.address + last.size;
    let alignment = segments.iter().map(|segment| segment.align).fold(PAGE_BYTES, u64::max);

    let padded = (size + alignment - PAGE_BYTES) as usize;
    let memory = Allocation::new(padded, Access::Code, "the program").map_err(crate::failure)?;
    let base = memory.address().next_multiple_of(alignment);
    let skipped = (base - memory.address()) as usize;
    // SAFETY: the allocation is new, so nothing else refers to it, and it has `padded` bytes.
    let image = &mut unsafe { std::slice::from_raw_parts_mut(memory.as_ptr(), padded) }[skipped..];

    for segment in &segments {
        image[segment.address as usize..][..segment.bytes.len()].copy_from_slice(segment.bytes);
    }
    for relocation in object.relocations().map_err(unreadable)? {
        let value = relocation.value(base).ok_or_else(|| {
            let name = relocation.symbol.map_or("", |symbol| symbol.name);
            DeviceError::Load(format!("it uses `{}`, which it does not define", printable(name)))
        })?;
        let width = relocation.kind.width();
        image[relocation.address as usize..][..width]
            .copy_from_slice(&value.to_le_bytes()[..width]);
    }
    let first_writable = segments.iter().find(|segment| segment.writable);
    memory.set_read_only_prefix(skipped + first_writable.map_or(size, |s| s.address) as usize);

    // The host reads and writes variables by these addresses, so each must lie inside the image.
    let inside = |symbol: &elfio::Symbol<'_>| {
        symbol.defined && !symbol.absolute && symbol.address.saturating_add(symbol.size) <= size
    };
    let functions = object.symbols().map_err(unreadable)?.into_iter().filter(inside);
    memory.set_symbols(
        functions
            .filter(|symbol| matches!(symbol.kind, SymbolKind::Function | SymbolKind::Kernel))
            .map(|s| Symbol { name: s.name.into(), address: base + s.address, size: s.size })
            .collect(),
    );
    let exported = object.dynamic_symbols().map_err(unreadable)?.into_iter().filter(inside);
    let symbols = exported.map(|symbol| (symbol.name.into(), base + symbol.address)).collect();
    Ok(Image { symbols, _memory: memory })
}
