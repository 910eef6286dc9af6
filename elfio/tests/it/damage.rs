//! Every prefix of a binary, and seeded changes to it, give an error or a sound result.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rocclr_elfio::{Error, Result};

use crate::containers::{compressed, host_object, offload_binaries};
use crate::exercise;
use crate::support::{Folder, data};

/// Far more than these small files can justify.
const MAX_ALLOCATION: usize = 1 << 20;

thread_local! {
    static LARGEST_ALLOCATION: Cell<usize> = const { Cell::new(0) };
}

struct Watchful;

// SAFETY: both calls go to the system's allocator unchanged.
unsafe impl GlobalAlloc for Watchful {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ALLOCATION.set(LARGEST_ALLOCATION.get().max(layout.size()));
        // SAFETY: the caller's promise is passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watchful = Watchful;

type Reader = fn(&[u8]) -> Result<()>;

fn samples() -> Vec<(Vec<u8>, Reader)> {
    let plain = data("bundles/solo.bundle");
    let mut first_image = offload_binaries(&Folder::new());
    first_image.truncate(usize::from_le_bytes(first_image[8..16].try_into().unwrap()));
    vec![
        (first_image, exercise::container),
        (data("binaries/exe-solo-v2.gfx900.bin"), exercise::container),
        (data("kernels/printing.gfx1100.co"), exercise::container),
        (data("bundles/solo.v3.ccob"), exercise::container),
        (compressed(&plain, 1, 0), exercise::container),
        (compressed(&plain, 1, 1), exercise::container),
        (host_object(&Folder::new(), "x86_64-linux", &plain), exercise::container),
        (plain, exercise::container),
        (data("binaries/object-solo-noir.gfx1100.bin"), exercise::program),
    ]
}

#[test]
fn every_prefix_is_an_invalid_image() {
    for (file, read) in samples() {
        read(&file).unwrap();
        for length in 0..file.len() {
            let result = read(&file[..length]);
            assert!(matches!(result, Err(Error::Invalid(_))), "{length} bytes: {result:?}");
        }
    }
}

#[test]
fn changed_bytes_cause_no_panic_and_no_large_allocation() {
    let mut random = fastrand::Rng::with_seed(1);
    for (file, read) in samples() {
        let mut refused = 0;
        for _ in 0..2000 {
            let mut changed = file.clone();
            for _ in 0..random.usize(1..4) {
                let byte = [0, 0x1b, 0x7f, 0xff, random.u8(..)][random.usize(..5)];
                let run = changed.iter_mut().skip(random.usize(..file.len()));
                run.take(1 << random.usize(..4)).for_each(|place| *place = byte);
            }
            LARGEST_ALLOCATION.set(0);
            if let Err(error) = read(&changed) {
                assert!(!error.to_string().contains(|c: char| c.is_control() && c != '\n'));
                refused += 1;
            }
            assert!(LARGEST_ALLOCATION.get() < MAX_ALLOCATION);
        }
        assert!(refused > 200);
    }
}
