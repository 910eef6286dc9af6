//! Kernels that enqueue kernels.

use rocclr::program::Binary;
use rocclr::{Argument, args};

use crate::spirv::to_spirv;
use crate::support::{Bench, gpus, opencl_v4_and_v5};

const KERNELS: &str = r#"
    kernel void fan_out(global int *out, int width) {
        int row = get_global_id(0);
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(width), ^{
            out[row * width + get_global_id(0)] = 100 * row + get_global_id(0);
        });
    }

    kernel void with_local(queue_t queue, global int *out) {
        void (^reverse)(local void *) = ^(local void *area) {
            local int *values = area;
            values[get_local_id(0)] = get_global_id(0);
            barrier(CLK_LOCAL_MEM_FENCE);
            out[get_global_id(0) - 10] = values[3 - get_local_id(0)];
            if (get_global_id(0) == 10) printf("child %d\n", (int)get_global_size(0));
        };
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(10, 8, 4), reverse, 16u);
    }

    // Each step appends a digit, so the result shows the order in which they ran.
    kernel void ordered(global int *digits) {
        queue_t queue = get_default_queue();
        clk_event_t gate = create_user_event(), first, marker;
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &gate, &first, ^{
            *digits = *digits * 10 + 2;
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(1),
                           ^{ *digits = *digits * 10 + 3; });
        });
        enqueue_marker(queue, 1, &first, &marker);
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &marker, NULL,
                       ^{ *digits = *digits * 10 + 4; });
        enqueue_kernel(queue, CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), ^{
            *digits = *digits * 10 + 1;
            set_user_event_status(gate, CL_COMPLETE);
            release_event(gate);
        });
        release_event(first);
        release_event(marker);
    }

    kernel void cancelled(global int *out) {
        clk_event_t gate = create_user_event();
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &gate,
                       NULL, ^{ *out = 1; });
        set_user_event_status(gate, -5);
        release_event(gate);
    }

    kernel void stuck(global int *out) {
        clk_event_t never = create_user_event();
        enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_NO_WAIT, ndrange_1D(1), 1, &never,
                       NULL, ^{ *out = 1; });
    }"#;

fn from_spirv(source: &str) -> impl Iterator<Item = Bench> {
    let ways = [("-O0", "-code-object-version=4"), ("-O2", "-code-object-version=5")];
    gpus().into_iter().zip(ways.into_iter().cycle()).map(move |(gpu, (level, options))| {
        let module = to_spirv(source, &format!("-cl-std=CL2.0 {level}"));
        Bench::new(gpu, Binary::new("test", module).unwrap(), options)
    })
}

fn from_source_and_spirv() -> impl Iterator<Item = Bench> {
    opencl_v4_and_v5(KERNELS).chain(from_spirv(KERNELS))
}

#[test]
fn spirv_builds_ranges_and_asks_about_blocks() {
    for bench in from_spirv(include_str!("spirv/ranges.cl")) {
        let out = bench.zeros::<u32>(6);
        bench.run("test", 1, args![out]);
        let wave = bench.module.kernel("test").unwrap().metadata().wavefront_size;
        assert_eq!(bench.read(&out), [14, 30, 2, 256, 130u32.div_ceil(wave), wave]);
    }
}

#[test]
fn children_run_with_their_captures_and_local_areas() {
    for bench in from_source_and_spirv() {
        let out = bench.zeros::<i32>(6);
        bench.run("fan_out", 3, args![out, 2]);
        assert_eq!(bench.read(&out), [0, 1, 100, 101, 200, 201]);

        let out = bench.zeros::<i32>(8);
        bench.run("with_local", 1, args![Argument::DeviceQueue, out]);
        assert_eq!(bench.read(&out), [13, 12, 11, 10, 17, 16, 15, 14]);
        assert_eq!(bench.take_printed(), "child 8\n");
        assert_eq!(bench.module.kernels().count(), 5);
    }
}

#[test]
fn events_order_children_and_slots_are_used_again() {
    for bench in from_source_and_spirv() {
        let digits = bench.zeros::<i32>(1);
        let stuck = bench.try_run("stuck", 1, args![digits]).unwrap_err().to_string();
        assert!(stuck.contains("an event that nothing sets"), "{stuck}");
        let cancelled = bench.try_run("cancelled", 1, args![digits]).unwrap_err().to_string();
        assert!(cancelled.contains("an event that failed"), "{cancelled}");
        assert_eq!(bench.read(&digits), [0]);
        for _ in 0..400 {
            bench.stream.write(&digits, &[0]).unwrap();
            bench.run("ordered", 1, args![digits]);
            assert_eq!(bench.read(&digits), [1234]);
        }
    }
}
