//! Program containers, beside those that ROCclr wrote.

use rocclr_elfio::{ClBinary, ClBinaryKind, ClSymbol};

use crate::support::{Folder, assert_fails, data};

#[test]
fn rocclrs_containers_are_written_back_byte_for_byte() {
    for (file, kind, sections) in [
        (
            "object-solo-source.gfx90a",
            ClBinaryKind::Object,
            &[".source", ".llvmir", ".comment"][..],
        ),
        ("object-solo-noir.gfx1100", ClBinaryKind::Object, &[".comment"]),
        ("library-util.gfx1100", ClBinaryKind::Library, &[".llvmir", ".comment"]),
    ] {
        let bytes = data(&format!("binaries/{file}.bin"));
        assert!(ClBinary::detect(&bytes));
        let binary = ClBinary::parse(&bytes).unwrap();
        let rebuilt = sections.iter().fold(ClBinary::new(kind), |rebuilt, name| {
            rebuilt.with_section(name, binary.section(name).unwrap())
        });
        assert_eq!(rebuilt, binary);
        // ROCclr aligns its section headers to four bytes, where ELF64 wants eight.
        let (ours, table_size) = (rebuilt.to_bytes(), 64 * (4 + sections.len()));
        let table = bytes.len() - table_size;
        assert_eq!((&ours[..40], &ours[48..table]), (&bytes[..40], &bytes[48..table]));
        assert_eq!(ours[ours.len() - table_size..], bytes[table..]);
    }
}

#[test]
fn symbols_survive_in_both_classes() {
    let comment = b"@(#) -O1 -DBIAS=3";
    for is_64 in [false, true] {
        let mut binary = ClBinary::new(ClBinaryKind::Executable).with_section(".comment", comment);
        let name = "__OpenCL_compiler_options";
        binary.symbols.push(ClSymbol { name, section: ".comment", bytes: &comment[5..] });
        (binary.is_64, binary.flags) = (is_64, 7);
        let bytes = binary.to_bytes();
        assert_eq!(ClBinary::parse(&bytes).unwrap(), binary);
        assert_eq!(binary.symbol(name).unwrap(), b"-O1 -DBIAS=3");
        let listing = Folder::new().write("a", &bytes).run("llvm-readelf --symbols a");
        assert!(listing.contains("05    12 OBJECT") && listing.contains(name), "{listing}");
    }
}

#[test]
fn other_files_are_refused() {
    assert_fails(ClBinary::parse(b"kernel void k() {}"), &["not an ELF file"]);
    assert_fails(ClBinary::parse(&data("binaries/exe-solo.gfx1100.bin")), &["code object"]);
    let mut core_dump = data("binaries/library-util.gfx1100.bin");
    core_dump[16] = 4;
    assert_fails(ClBinary::parse(&core_dump), &["ELF type 4"]);
}
