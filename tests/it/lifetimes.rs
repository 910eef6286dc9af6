//! Buffers and code outlive the launches that use them.

use std::sync::atomic::{AtomicU32, Ordering};

use rocclr::{Source, args};

use crate::support::{load, opencl};

const KERNELS: &str = "
    kernel void hold(global atomic_uint *go) {
        while (!atomic_load_explicit(go, memory_order_acquire, memory_scope_all_svm_devices)) {}
    }
    kernel void add(global uint *sum, global const uint *term) { *sum += *term; }
    kernel void count(global uint *sum, uint term) { *sum += term; }";

#[test]
fn what_is_dropped_waits_for_the_launch() {
    for bench in opencl(KERNELS, "-cl-std=CL2.0") {
        let (go, sum) = (bench.gpu.alloc_shared::<u32>(1).unwrap(), bench.zeros::<u32>(1));
        bench.start("hold", 1, args![go]).unwrap();
        {
            let module = load(&bench.gpu, Source::opencl("test.cl", KERNELS), "-cl-std=CL2.0");
            let term = bench.stream.upload(&[42u32]).unwrap();
            // SAFETY: the kernel touches one number in each buffer.
            unsafe { bench.stream.launch(&module.kernel("add").unwrap(), 1, args![sum, term]) }
                .unwrap();
        }
        // SAFETY: the memory is shared, and the kernel reads it atomically too.
        unsafe { AtomicU32::from_ptr(go.host_pointer().unwrap().as_ptr()) }
            .store(1, Ordering::Release);
        assert_eq!(bench.read(&sum), [42]);
    }
}

#[test]
fn threads_share_a_stream_past_the_end_of_its_rings() {
    const LAUNCHES: u32 = 12_000;
    for bench in opencl(KERNELS, "-cl-std=CL2.0") {
        let sum = bench.zeros::<u32>(1);
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| {
                    (0..LAUNCHES)
                        .for_each(|term| bench.start("count", 1, args![sum, term]).unwrap())
                });
            }
        });
        assert_eq!(bench.read(&sum), [LAUNCHES * (LAUNCHES - 1)]);
    }
}
