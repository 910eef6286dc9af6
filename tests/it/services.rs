//! What OpenCL kernels ask of the runtime: values, printf, variables, pipes and initialisers.

use bytemuck::{Pod, Zeroable};
use rocclr::{Argument, Grid, args};

use crate::support::{Bench, opencl, opencl_v4_and_v5};

#[test]
fn structs_vectors_and_local_areas_arrive() {
    #[repr(C)]
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct Pair {
        small: [u16; 4],
        large: i64,
    }
    let text = "
        typedef struct { ushort small[4]; long large; } pair;
        kernel void k(char c, pair p, local char *a, float3 v, local long4 *b, global long *out) {
            local int fixed[3];
            fixed[get_local_id(0)] = 5; a[get_local_id(0)] = 6; b[get_local_id(0)] = 7;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[0] = c; out[1] = p.small[3]; out[2] = p.large; out[3] = v.z;
            out[4] = fixed[2] * 100 + a[2] * 10 + b[2].w; out[5] = (size_t)b % 32;
        }";
    for bench in opencl_v4_and_v5(text) {
        let (pair, out) = (Pair { small: [1, 2, 3, 4], large: -1 << 40 }, bench.zeros::<i64>(6));
        let (pair, a, b) =
            (Argument::value(&pair), Argument::Local(3), Argument::local::<[i64; 4]>(3));
        bench.run("k", 3, args![-3i8, pair, a, [7f32, 8.0, 9.0, 0.0], b, out]);
        assert_eq!(bench.read(&out), [-3, 4, -1 << 40, 9, 567, 0]);
    }
}

#[test]
fn printf_survives_in_unoptimised_code() {
    for bench in opencl(r#"kernel void k() { printf("%s %d", "one", 1); }"#, "-O0") {
        bench.run("k", 1, &[]);
        assert_eq!(bench.take_printed(), "one 1");
    }
}

#[test]
fn printf_ignores_arguments_that_are_left_over() {
    let text = r#"kernel void k(int n) { printf("12:", n, 2); printf("%d|", n, 2.5f); }"#;
    for bench in opencl(text, "-w") {
        bench.run("k", 1, args![7]);
        assert_eq!(bench.take_printed(), "12:7|");
    }
}

#[test]
fn printf_prints_scalars_strings_and_vectors_in_launch_order() {
    let text = r#"
        kernel void show(int i, float f) {
            printf("%d %s %.2f: %v4hld %#v2hhx %.1v3hlf\n", i, "and", f, (int4)(i, 2, 3, 4),
                   (uchar2)(i, 255), (float3)(f, 2, 3));
        }
        kernel void each() { printf("%u,", (uint)get_global_id(0)); }"#;
    for bench in opencl_v4_and_v5(text) {
        bench.start("show", 1, args![1, 0.5f32]).unwrap();
        bench.run("show", 1, args![-2, 1.5f32]);
        let wanted = "1 and 0.50: 1,2,3,4 0x1,0xff 0.5,2.0,3.0\n-2 and 1.50: -2,2,3,4 0xfe,0xff 1.5,2.0,3.0\n";
        assert_eq!(bench.take_printed(), wanted);
        bench.stream.synchronize().unwrap();
        assert_eq!(bench.take_printed(), "");

        bench.run("each", Grid::new(300).local(100), &[]);
        let mut ids: Vec<u32> =
            bench.take_printed().split_terminator(',').map(|id| id.parse().unwrap()).collect();
        ids.sort_unstable();
        assert_eq!(ids, Vec::from_iter(0..300));
    }
}

#[test]
fn variables_are_read_and_written_by_name() {
    let text = "
        global int table[4] = {1, 2, 3, 4};
        global int *global chosen = &table[2];
        global long total;
        kernel void add() { total += *chosen; }";
    for bench in opencl(text, "-cl-std=CL2.0") {
        let table = bench.module.global::<i32>("table").unwrap();
        assert_eq!(bench.read(&table), [1, 2, 3, 4]);
        bench.run("add", 1, &[]);
        bench.stream.write(&table, &[0, 0, 30, 0]).unwrap();
        bench.run("add", 1, &[]);
        assert_eq!(bench.read(&bench.module.global::<i64>("total").unwrap()), [33]);
        let unknown = bench.module.global::<u8>("totals").unwrap_err().to_string();
        assert!(unknown.contains("\"totals\"") && unknown.contains("table, total"), "{unknown}");
    }
}

#[test]
fn a_pipe_carries_packets_between_kernels() {
    let text = "
        kernel void produce(write_only pipe int p, global int *refused) {
            int value = get_global_id(0) + 1;
            if (write_pipe(p, &value)) atomic_inc(refused);
        }
        kernel void consume(read_only pipe int p, global int *out) {
            int value;
            out[get_global_id(0)] = read_pipe(p, &value) ? 0 : value;
        }";
    for bench in opencl(text, "-cl-std=CL2.0") {
        let pipe = bench.gpu.pipe(4, 100).unwrap();
        let (refused, out) = (bench.zeros::<i32>(1), bench.zeros::<i32>(100));
        bench.run("produce", 100, args![pipe, refused]);
        bench.run("produce", 3, args![pipe, refused]);
        bench.run("consume", 100, args![pipe, out]);
        let mut packets = bench.read(&out);
        packets.sort_unstable();
        assert_eq!((packets, bench.read(&refused)), (Vec::from_iter(1..=100), vec![3]));
    }
}

#[test]
fn initialisers_run_at_load_and_finalisers_after_the_last_launch() {
    let text = "
        global int state;
        global int *global last_words;
        __attribute__((constructor)) void begin() { state = 5; }
        __attribute__((destructor)) void end() { *last_words = state; }
        kernel void triple(global int *out) { last_words = out; state *= 3; }";
    for bench in opencl(text, "-cl-std=CL2.0") {
        assert_eq!(bench.read(&bench.module.global::<i32>("state").unwrap()), [5]);
        let out = bench.zeros::<i32>(1);
        bench.start("triple", 1, args![out]).unwrap();
        let Bench { module, stream, .. } = bench;
        drop(module);
        assert_eq!(stream.download(&out).unwrap(), [15]);
    }
}
