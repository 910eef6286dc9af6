//! Program containers, with their record of options and the kernel records of BIF 2 and 3.

#![no_main]

#[expect(dead_code, reason = "each target takes its own part")]
#[path = "../../../elfio/tests/it/exercise.rs"]
mod exercise;

use rocclr_backend_hsail::Legacy;
use rocclr_core::program::Binary;
use rocclr_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepted(exercise::program(bytes));
    accepted(Binary::new("input", bytes.to_vec()));
    Legacy::read("input", bytes).map(accepted);
});
