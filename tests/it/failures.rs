//! Each mistake gives an error that names it, and the process goes on.

use std::time::Duration;

use rocclr::device::DeviceError;
use rocclr::{Argument, Grid, RunError, Source, args};

use crate::support::{Bench, gpus, opencl};

const KERNELS: &str = "
    kernel void store(global int *out, int at) { out[at + get_global_id(0)] = 7; }
    kernel void spin(volatile global int *flag) { while (!*flag) {} }";

fn emulated() -> Bench {
    let gpu = rocclr::open_gpu("emu:gfx1030").unwrap();
    Bench::new(gpu, Source::opencl("test.cl", KERNELS), "")
}

#[track_caller]
fn assert_mentions(error: impl std::fmt::Display, words: &[&str]) {
    let message = error.to_string();
    assert!(words.iter().all(|word| message.contains(word)), "{words:?} not all in: {message}");
}

#[test]
fn a_syntax_error_names_the_file_and_line() {
    let source = Source::opencl("my kernel.cl", "kernel void k() {\n  int x = ;\n}");
    let error = rocclr::toolchain().build(source, &gpus()[0].target(), "").unwrap_err();
    assert_mentions(error, &["my kernel.cl:2:", "expected expression"]);
}

#[test]
fn unknown_devices_are_named() {
    assert_mentions(rocclr::open_gpu("emu:gfx1109").unwrap_err(), &["gfx1109"]);
    assert_mentions(rocclr::open_gpu("emu:gfx803").unwrap_err(), &["does not model gfx803"]);
    assert_mentions(rocclr::open_gpu("cuda:0").unwrap_err(), &["cuda:0", "emu:gfx1100"]);
}

#[test]
fn bad_launches_are_refused() {
    for bench in opencl(KERNELS, "") {
        let out = bench.zeros::<i32>(1024);
        let refusal = |kernel, grid: Grid, arguments: &[Argument]| {
            bench.start(kernel, grid, arguments).unwrap_err()
        };
        assert_mentions(refusal("stor", Grid::new(1), args![out, 0]), &["\"stor\"", "spin, store"]);
        assert_mentions(refusal("store", Grid::new(1), args![out]), &["takes 2 arguments"]);
        assert_mentions(refusal("store", Grid::new(1), args![out, 0i64]), &["int at", "4 bytes"]);
        assert_mentions(refusal("store", Grid::blocks(1, 512), args![out, 0]), &["512", "256"]);
        assert_mentions(refusal("store", Grid::new(10).local(4), args![out, 0]), &["multiple"]);
        assert_eq!(bench.read(&out), [0; 1024]);
    }
}

#[test]
fn what_belongs_to_another_gpu_is_refused() {
    let (here, there) = (emulated(), emulated());
    let (ours, theirs) = (here.zeros::<i32>(1), there.zeros::<i32>(1));
    assert_mentions(here.start("store", 1, args![theirs, 0]).unwrap_err(), &["another GPU"]);
    assert_mentions(here.stream.download(&theirs).unwrap_err(), &["another GPU"]);
    let kernel = there.module.kernel("store").unwrap();
    assert_mentions(here.stream.prepare(&kernel, 1, args![ours, 0]).unwrap_err(), &["another GPU"]);

    let source = Source::opencl("test.cl", KERNELS);
    let built = rocclr::toolchain().build(source, &"gfx90a".parse().unwrap(), "").unwrap();
    assert_mentions(here.gpu.load(&built).unwrap_err(), &["gfx90a", "gfx1030"]);
}

#[test]
fn an_out_of_bounds_store_is_located_and_reported_once() {
    let bench = emulated();
    let out = bench.zeros::<i32>(100);
    out.set_label("the results");
    let error = bench.try_run("store", 64, args![out, 37]).unwrap_err();
    assert_mentions(
        error,
        &["kernel `store`", "work-item (63, 0, 0)", "global_store", "the results"],
    );
    bench.stream.synchronize().unwrap();
    bench.run("store", 100, args![out, 0]);
    assert_eq!(bench.read(&out), [7; 100]);
}

#[test]
fn a_runaway_kernel_can_be_stopped() {
    let bench = emulated();
    let flag = bench.zeros::<i32>(1);
    bench.start("spin", 1, args![flag]).unwrap();
    bench.stream.stop();
    assert!(matches!(bench.stream.synchronize(), Err(RunError::Device(DeviceError::Stopped))));

    bench.stream.set_timeout(Some(Duration::from_millis(20)));
    assert!(matches!(bench.try_run("spin", 1, args![flag]), Err(RunError::Timeout(_))));
    bench.stream.set_timeout(None);
    bench.run("store", 1, args![flag, 0]);
    bench.run("spin", 1, args![flag]);
}
