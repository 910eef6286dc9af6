//! Holds the crate against AMD's real headers and library. `../test-hsa` tests its behaviour.

mod headers;

use std::path::Path;

use rocclr_backend_rocr::{RocrDevice, Runtime};
use rocclr_core::device::{Device, DeviceError};

#[test]
fn the_real_library_gives_a_gpu_or_a_clean_refusal() {
    assert!(Runtime::library().is_file(), "libhsa-runtime64 is not installed");
    match Runtime::shared().and_then(|runtime| RocrDevice::open(runtime, 0)) {
        Ok(device) => assert!(Runtime::may_have_gpus() && device.info().compute_units > 0),
        Err(DeviceError::Unavailable(why)) => {
            assert!(why.starts_with("no device") && !why.contains("cannot load"), "{why}");
        }
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn a_missing_or_wrong_library_is_named() {
    for (library, word) in [("/absent/libhsa.so", "/absent/libhsa.so"), ("libc.so.6", "hsa_")] {
        let why = Runtime::load(Path::new(library)).err().unwrap().to_string();
        assert!(why.contains(word) && why.contains("ROCCLR_HSA"), "{why}");
    }
}
