//! Writes the one container that the crate only reads.

use rocclr_core::elfio::{ClBinary, ClBinaryKind, ClSymbol};

/// A BIF 3 whose binary records say that the one argument of kernel `k` is `local volatile int* p`.
pub(crate) fn bif_3(brig: &[u8]) -> Vec<u8> {
    let record = |size: usize, fields: &[(usize, u32)]| {
        let mut bytes = vec![0; size];
        fields
            .iter()
            .for_each(|&(at, value)| bytes[at..at + 4].copy_from_slice(&value.to_le_bytes()));
        bytes
    };
    let metadata = [
        &record(
            224,
            &[(0, 224), (56, 8), (64, 2), (72, 1), (96, 1), (104, 3), (160, 1), (168, 1), (212, 5)],
        )[..],
        b"k\0gpu\0",
        &record(
            2 * 88,
            &[(0, 88), (8, 1), (16, 4), (56, 4), (60, 4), (64, 3), (68, 3), (72, 1), (76, 5)],
        ),
        b"p\0int*\0",
        &record(2 * 48, &[(0, 48), (8, 2), (16, 1), (24, 2)]),
        b"\x04\0\0\0%d\0",
    ]
    .concat();
    let mut container = ClBinary { machine: 0xaf5b, ..ClBinary::new(ClBinaryKind::Executable) };
    for (section, name, bytes) in [
        (".brig", "__BRIG__", brig),
        (".rodata", "__OpenCL_&__OpenCL_k_kernel_metadata", &metadata),
    ] {
        container = container.with_section(section, bytes);
        container.symbols.push(ClSymbol { name, section, bytes });
    }
    container.to_bytes()
}
