//! What HIP kernels ask of the runtime: hostcall, the heap, stacks and dynamic LDS.

use rocclr::{Grid, args};

use crate::support::{Bench, gpus, hip};

const PRINTING: &str = r#"
    extern "C" __global__ void greet(int *length, double x) {
        *length = printf("%s %5.1f %lld %c|%*d\n", "a string that needs more than one hostcall to get across to the host", x, -1LL << 40, 'z', 4, 7);
    }
    extern "C" __global__ void each() { printf("%u,", blockIdx.x * blockDim.x + threadIdx.x); }"#;

fn check_printing(options: &str) {
    for bench in hip(PRINTING, options) {
        let length = bench.zeros::<i32>(1);
        bench.run("greet", 1, args![length, 2.25f64]);
        let wanted = "a string that needs more than one hostcall to get across to the host   2.2 -1099511627776 z|   7\n";
        assert_eq!(bench.take_printed(), wanted);
        assert!(options.contains("buffered") || bench.read(&length) == [wanted.len() as i32]);

        bench.run("each", Grid::blocks(3, 100), &[]);
        let mut ids: Vec<u32> =
            bench.take_printed().split_terminator(',').map(|id| id.parse().unwrap()).collect();
        ids.sort_unstable();
        assert_eq!(ids, Vec::from_iter(0..300));
    }
}

#[test]
fn printf_goes_through_hostcall() {
    check_printing("-O3");
    check_printing("-O0");
}

#[test]
fn a_limit_on_the_number_of_blocks_holds_with_a_new_comgr() {
    let text = r#"extern "C" __global__ __attribute__((amdgpu_max_num_work_groups(4, 2)))
        void k(int *count) { atomicAdd(count, 1); }"#;
    for bench in hip(text, "") {
        let count = bench.zeros::<i32>(1);
        let refusal = bench.try_run("k", Grid::blocks([4, 3], [2, 1]), args![count]).unwrap_err();
        assert!(refusal.to_string().contains("dimension 1 has 3 work-groups"), "{refusal}");
        bench.run("k", Grid::blocks([4, 2], [2, 1]), args![count]);
        assert_eq!(bench.read(&count), [16]);
    }
}

#[test]
fn printf_can_be_buffered_with_a_new_comgr() {
    check_printing("-mprintf-kind=buffered");
}

#[test]
fn a_failed_assert_prints_and_fails_the_launch() {
    let text = r#"#include <assert.h>
        extern "C" __global__ void check(unsigned limit) { assert(threadIdx.x < limit); }"#;
    // A trap ends a real GPU's queue for good.
    for bench in hip(text, "").filter(|bench| bench.gpu.info().emulated) {
        for _ in 0..2 {
            bench.run("check", Grid::blocks(1, 8), args![8u32]);
            assert!(bench.try_run("check", Grid::blocks(1, 8), args![7u32]).is_err());
            let printed = bench.take_printed();
            assert!(
                printed.contains("test.hip:2") && printed.contains("threadIdx.x < limit"),
                "{printed}"
            );
        }
    }
}

#[test]
fn malloc_gives_memory_that_lasts_across_launches_on_new_comgr() {
    let text = r#"
        extern "C" __global__ void make(int **blocks) {
            int count = threadIdx.x * 40 + 1;
            int *block = blocks[threadIdx.x] = (int *)malloc(count * sizeof(int));
            for (int i = 0; i < count; i++) block[i] = threadIdx.x;
        }
        extern "C" __global__ void use(int **blocks, int *sums) {
            for (int i = 0; i < threadIdx.x * 40 + 1; i++) sums[threadIdx.x] += blocks[threadIdx.x][i];
            free(blocks[threadIdx.x]);
        }"#;
    for bench in hip(text, "") {
        let (blocks, sums) = (bench.zeros::<u64>(40), bench.zeros::<i32>(40));
        bench.run("make", Grid::blocks(1, 40), args![blocks]);
        bench.run("use", Grid::blocks(1, 40), args![blocks, sums]);
        assert_eq!(bench.read(&sums), Vec::from_iter((0..40).map(|id| id * (id * 40 + 1))));
    }
}

#[test]
fn recursion_runs_on_a_dynamic_stack() {
    let text = "
        __device__ __attribute__((noinline)) int paths(int n) { return n < 2 ? 1 : paths(n - 1) * 3 - paths(n - 2); }
        __global__ void recurse(int *out) { out[threadIdx.x] = paths(threadIdx.x); }";
    for bench in hip(text, "") {
        let out = bench.zeros::<i32>(8);
        bench.run("recurse", Grid::blocks(1, 8), args![out]);
        assert_eq!(bench.read(&out), [1, 1, 2, 5, 13, 34, 89, 233]);
    }
}

#[test]
fn dynamic_lds_follows_the_fixed_part() {
    let text = "
        template <int N> __global__ void reverse(int *out) {
            __shared__ int fixed[N];
            extern __shared__ int dynamic[];
            dynamic[threadIdx.x] = threadIdx.x;
            fixed[threadIdx.x % N] = 1000;
            __syncthreads();
            out[threadIdx.x] = dynamic[blockDim.x - 1 - threadIdx.x] + fixed[(threadIdx.x + 1) % N];
        }
        template __global__ void reverse<3>(int *);";
    for bench in hip(text, "") {
        let out = bench.zeros::<i32>(100);
        bench.run("reverse<3>", Grid::blocks(1, 100).dynamic_lds(400), args![out]);
        assert_eq!(bench.read(&out), Vec::from_iter((1000..1100).rev()));
    }
}

#[test]
fn a_device_without_atomics_refuses_hostcall_by_name() {
    let device = rocclr::pal::PalDevice::new(gpus()[0].target()).unwrap().without_host_atomics();
    let bench = Bench::new(rocclr::Gpu::new(device), rocclr::Source::hip("test.hip", PRINTING), "");
    let refusal = bench.start("each", 1, &[]).unwrap_err().to_string();
    for word in ["\"each\"", "emu:gfx", "hostcall", "atomics"] {
        assert!(refusal.contains(word), "{refusal}");
    }
}
