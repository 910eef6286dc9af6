//! A launch allocates nothing.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use rocclr::{Argument, args};

use crate::support::opencl;

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise is the same.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise is the same.
        unsafe { System.dealloc(block, layout) }
    }
}

#[test]
fn a_launch_allocates_nothing() {
    let text = "
        kernel void k(global int *a, global int *b, local int *c, int d, float e, long f, int4 g, char h) {
            a[get_global_id(0)] += d;
        }";
    for bench in opencl(text, "").filter(|bench| bench.gpu.info().id.starts_with("emu:")) {
        let (a, kernel) = (bench.zeros::<i32>(3), bench.module.kernel("k").unwrap());
        let before = ALLOCATIONS.get();
        for _ in 0..500 {
            let arguments = args![a, a, Argument::Local(4), 2, 0f32, 0i64, [0; 4], 0i8];
            // SAFETY: the kernel touches one number for each of three work-items.
            unsafe { bench.stream.launch(&kernel, 3, arguments) }.unwrap();
        }
        assert_eq!(ALLOCATIONS.get(), before);
        assert_eq!(bench.read(&a), [1000; 3]);
    }
}
