//! Bundles, plain and compressed, and the host files and archives around them.

#![no_main]

#[expect(dead_code, reason = "each target takes its own part")]
#[path = "../../../elfio/tests/it/exercise.rs"]
mod exercise;

use rocclr_elfio::Container;
use rocclr_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    accepted(exercise::container(bytes));
    if let Ok(container) = Container::parse(bytes) {
        let target = "gfx1151".parse().unwrap();
        accepted(container.select_kernel(&target, "solo"));
        accepted(container.check_loadable(&target));
    }
});
