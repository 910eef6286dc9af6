//! Kernel metadata, as MessagePack and as YAML.

#![no_main]

#[expect(dead_code, reason = "each target takes its own part")]
#[path = "../../../elfio/tests/it/exercise.rs"]
mod exercise;

use rocclr_elfio::Metadata;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for result in [Metadata::from_msgpack(bytes), Metadata::from_yaml(bytes)] {
        rocclr_fuzz::accepted(result).inspect(exercise::metadata);
    }
});
