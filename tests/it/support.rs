//! The GPUs under test, and short ways to run a kernel on one.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytemuck::Pod;
use rocclr::{Argument, Buffer, Gpu, Grid, Module, Program, RunError, Source, Stream};

/// The devices that `ROCCLR_TEST_DEVICES` lists, or else the default one and a wave64 one.
pub(crate) fn gpus() -> Vec<Gpu> {
    match std::env::var("ROCCLR_TEST_DEVICES") {
        Ok(ids) => ids.split(',').map(|id| rocclr::open_gpu(id).unwrap()).collect(),
        Err(_) => vec![rocclr::default_gpu().unwrap(), rocclr::open_gpu("emu:gfx90a").unwrap()],
    }
}

pub(crate) fn load(gpu: &Gpu, source: impl Into<Program>, options: &str) -> Module {
    let built = rocclr::toolchain().build(source, &gpu.target(), options);
    gpu.load(&built.unwrap_or_else(|error| panic!("{error}"))).unwrap()
}

/// A loaded program, a stream, and what its kernels have printed.
pub(crate) struct Bench {
    pub(crate) gpu: Gpu,
    pub(crate) module: Module,
    pub(crate) stream: Stream,
    printed: Arc<Mutex<Vec<u8>>>,
}

impl Bench {
    pub(crate) fn new(gpu: Gpu, source: impl Into<Program>, options: &str) -> Self {
        println!("on {} with options {options:?}", gpu.info());
        let printed = Arc::new(Mutex::new(Vec::new()));
        let sink = printed.clone();
        gpu.set_printer(move |_, text| sink.lock().unwrap().extend_from_slice(text));
        let stream = gpu.stream().unwrap();
        stream.set_timeout(Some(Duration::from_secs(120)));
        Self { module: load(&gpu, source, options), gpu, stream, printed }
    }

    pub(crate) fn start(
        &self,
        kernel: &str,
        grid: impl Into<Grid>,
        arguments: &[Argument],
    ) -> Result<(), RunError> {
        // SAFETY: the kernels are the tests' own, and those that misbehave run only when emulated.
        unsafe { self.stream.launch(&self.module.kernel(kernel)?, grid, arguments) }
    }

    pub(crate) fn try_run(
        &self,
        kernel: &str,
        grid: impl Into<Grid>,
        arguments: &[Argument],
    ) -> Result<(), RunError> {
        self.start(kernel, grid, arguments).and_then(|()| self.stream.synchronize())
    }

    #[track_caller]
    pub(crate) fn run(&self, kernel: &str, grid: impl Into<Grid>, arguments: &[Argument]) {
        if let Err(error) = self.try_run(kernel, grid, arguments) {
            panic!("{error}");
        }
    }

    pub(crate) fn zeros<T: Pod>(&self, len: usize) -> Buffer<T> {
        self.gpu.alloc(len).unwrap()
    }

    pub(crate) fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Vec<T> {
        self.stream.download(buffer).unwrap()
    }

    pub(crate) fn take_printed(&self) -> String {
        String::from_utf8(std::mem::take(&mut self.printed.lock().unwrap())).unwrap()
    }
}

/// An OpenCL program on each GPU.
pub(crate) fn opencl(text: &str, options: &str) -> impl Iterator<Item = Bench> {
    gpus().into_iter().map(move |gpu| Bench::new(gpu, Source::opencl("test.cl", text), options))
}

/// An OpenCL C 2.0 program on each GPU, under both layouts of the hidden arguments.
pub(crate) fn opencl_v4_and_v5(text: &str) -> impl Iterator<Item = Bench> {
    let options = ["-cl-std=CL2.0 -code-object-version=4", "-cl-std=CL2.0 -code-object-version=5"];
    options.into_iter().flat_map(move |options| opencl(text, options))
}

/// A HIP program on each GPU.
pub(crate) fn hip(text: &str, options: &str) -> impl Iterator<Item = Bench> {
    gpus().into_iter().map(move |gpu| Bench::new(gpu, Source::hip("test.hip", text), options))
}

/// Runs a command in a folder that holds one file, and gives the file `out` that it writes.
#[track_caller]
pub(crate) fn tool(command: &str, name: &str, content: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), content).unwrap();
    let words: Vec<_> = command.split_whitespace().collect();
    let done = std::process::Command::new(words[0]).args(&words[1..]).current_dir(&folder).output();
    let done = done.unwrap_or_else(|error| panic!("{}: {error}", words[0]));
    let said = [done.stdout, done.stderr].concat();
    assert!(done.status.success(), "{command}: {}", String::from_utf8_lossy(&said));
    std::fs::read(folder.path().join("out")).unwrap()
}
