//! Code objects: headers, notes, symbols, segments, relocations and descriptors.

#![no_main]

#[expect(dead_code, reason = "each target takes its own part")]
#[path = "../../../elfio/tests/it/exercise.rs"]
mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    rocclr_fuzz::accepted(exercise::code_object(bytes));
});
