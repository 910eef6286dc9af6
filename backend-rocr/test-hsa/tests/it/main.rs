//! What is particular to the ROCr backend. `ci/test-rocr` runs the common device tests on it.

mod backend;
mod rules;

use std::path::PathBuf;
use std::process::{Command, Output};
use std::sync::LazyLock;

use rocclr::{Gpu, Module, Source};
use rocclr_backend_rocr::{RocrDevice, Runtime};

const CHILD_VARIABLE: &str = "ROCCLR_TEST_HSA_CHILD";

const KERNELS: &str = "
    kernel void store(global int *out, int at) { out[at + get_global_id(0)] = 7; }
    kernel void count(global int *sum) { ++*sum; }
    kernel void spin(volatile global int *flag) { while (!*flag) {} }
    kernel void trap() { __builtin_trap(); }";

fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("librocclr_test_hsa.so")
}

fn device(index: usize) -> Result<RocrDevice, rocclr::device::DeviceError> {
    static RUNTIME: LazyLock<&Runtime> = LazyLock::new(|| Runtime::load(&library()).unwrap());
    RocrDevice::open(&RUNTIME, index)
}

fn build(target: &rocclr::elfio::Target) -> rocclr::Executable {
    rocclr::toolchain().build(Source::opencl("test.cl", KERNELS), target, "").unwrap()
}

fn loaded(index: usize) -> (Gpu, Module) {
    let gpu = Gpu::new(device(index).unwrap());
    let module = gpu.load(&build(&gpu.target())).unwrap();
    (gpu, module)
}

/// Runs `body` in a process of its own, which repeats the current test.
fn in_child(variables: &[(&str, &str)], body: impl FnOnce()) -> Output {
    if std::env::var_os(CHILD_VARIABLE).is_some() {
        let no_core_dump = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: the limit is a live value.
        unsafe { libc::setrlimit(libc::RLIMIT_CORE, &no_core_dump) };
        body();
        std::process::exit(0);
    }
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture", std::thread::current().name().unwrap()])
        .env(CHILD_VARIABLE, "1")
        .envs(variables.iter().copied())
        .output()
        .unwrap()
}
