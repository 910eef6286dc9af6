//! A byte that picks a processor and a wave size, then machine code.

#![no_main]

use std::sync::LazyLock;

use rocclr_emulator::Gpu;

static GPUS: LazyLock<Vec<Gpu>> =
    LazyLock::new(|| Gpu::processors().map(|name| Gpu::new(name).unwrap()).collect());

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&choice, mut code)) = bytes.split_first() else { return };
    let gpu = &GPUS[usize::from(choice >> 1) % GPUS.len()];
    while !code.is_empty() {
        let decoded = gpu.disassemble(code, 32 << (choice & 1));
        assert!((1..=code.len()).contains(&decoded.size) && !decoded.text.is_empty());
        code = &code[decoded.size..];
    }
});
