//! LLVM's bitstream: finding a module's target, listing its symbols and cutting it down.

#![no_main]

#[allow(dead_code, reason = "a part of it is only for its own tests")]
#[path = "../../../backend-lc/src/bitcode/mod.rs"]
mod bitcode;

use rocclr_core::program::Binary;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rocclr_fuzz::accepted(Binary::new("input.ll", bytes.to_vec()));
    let Some(module) = bitcode::Module::parse(bytes) else { return };
    let names = [&b"solo"[..], b"numbers", b"control"].map(|name| module.overloads(name));
    let symbols = Vec::from_iter(names.into_iter().flatten());
    assert!(symbols.iter().all(|symbol| module.defines(symbol)));
    _ = (module.undefined().count(), module.last_pointee(|_| true));
    _ = module.slice(&symbols, true).map(|slice| (slice.bitcode, slice.undefined));
});
