//! Asks everything of a file, and checks the promises of whatever it gives.

use rocclr_elfio::{ClBinary, CodeObject, Container, Metadata, Occupancy, Result, demangle};

pub(crate) fn container(file: &[u8]) -> Result<()> {
    let container = Container::parse(file)?;
    for bundle in &container.bundles {
        let mut reader = bundle.reader();
        for entry in bundle.device_entries() {
            assert!(!entry.id.contains(char::is_control));
            let bytes = reader.read(entry)?;
            assert_eq!(bytes.len() as u64, entry.size);
            code_object(&bytes)?;
        }
        bundle.verify()?;
    }
    Ok(())
}

pub(crate) fn code_object(file: &[u8]) -> Result<()> {
    let object = CodeObject::parse(file)?;
    let loadable = object.check_loadable(&object.target());
    let symbols = object.symbols().map(|all| all.iter().for_each(|s| drop(demangle(s.name))));
    let found = object.kernel("solo").and(object.exports_kernel("solo"));
    for relocation in object.relocations().unwrap_or_default() {
        let end = relocation.address + relocation.kind.width() as u64;
        let segments = object.segments()?;
        assert!(
            segments.iter().any(|s| s.address <= relocation.address && end <= s.address + s.size)
        );
    }
    metadata(&object.metadata()?);
    loadable.and(symbols).and(found).map(drop)
}

pub(crate) fn metadata(metadata: &Metadata<'_>) {
    for kernel in &metadata.kernels {
        assert!(kernel.arguments.iter().all(|a| a.offset + a.size <= kernel.kernarg_segment_size));
        for target in ["gfx700", "gfx90a", "gfx1100"] {
            let occupancy = Occupancy::of(kernel, rocclr_elfio::Processor::named(target).unwrap());
            assert!(occupancy.waves_per_simd <= occupancy.max_waves_per_simd);
        }
    }
}

pub(crate) fn program(file: &[u8]) -> Result<()> {
    let binary = ClBinary::parse(file)?;
    assert!(binary.sections.iter().all(|section| section.bytes.len() <= file.len()));
    Ok(())
}
