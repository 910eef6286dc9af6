//! AMDIL text, and the BIF 2 that is written from it.

#![no_main]

use rocclr_backend_hsail::Legacy;
use rocclr_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let parts = Legacy::read("input.il", bytes).and_then(accepted).unwrap_or_default().parts;
    for part in parts.iter().filter(|part| part.extension == "bif") {
        Legacy::read("input", &part.bytes).map(accepted);
    }
});
