//! Builds kernels with LLVM's tools, and loads and launches them by hand.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use bytemuck::Pod;
use rocclr_elfio::{CodeObject, KernelDescriptor, SymbolKind};
use rocclr_emulator::{Access, Allocation, Fault, Gpu, Queue, Symbol, WaitError};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub(crate) name: &'static str,
    pub(crate) lanes: u32,
}

pub(crate) const fn target(name: &'static str, lanes: u32) -> Target {
    Target { name, lanes }
}

pub(crate) const GFX900: Target = target("gfx900", 64);
pub(crate) const GFX90A: Target = target("gfx90a", 64);
pub(crate) const GFX942: Target = target("gfx942", 64);
pub(crate) const GFX1030: Target = target("gfx1030", 32);
pub(crate) const GFX1100: Target = target("gfx1100", 32);
pub(crate) const GFX1201: Target = target("gfx1201", 32);
pub(crate) const TARGETS: [Target; 7] =
    [GFX900, GFX90A, GFX942, GFX1030, GFX1100, GFX1201, target("gfx1150", 64)];

/// One processor for each instruction set.
pub(crate) const INSTRUCTION_SETS: [&str; 9] =
    ["gfx900", "gfx906", "gfx908", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1150", "gfx1201"];

/// One of LLVM 19's tools, or of those in the folder that `ROCCLR_TEST_LLVM` names.
pub(crate) fn llvm(tool: &str) -> Command {
    match std::env::var_os("ROCCLR_TEST_LLVM") {
        Some(folder) => Command::new(std::path::Path::new(&folder).join(tool)),
        None => Command::new(format!("{tool}-19")),
    }
}

/// What `command` prints when given `input`.
#[track_caller]
pub(crate) fn output(command: &mut Command, input: &[u8]) -> Vec<u8> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let result = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    assert!(result.status.success(), "{command:?}: {}", String::from_utf8_lossy(&result.stderr));
    result.stdout
}

/// A code object from OpenCL C that uses no library, or from assembly.
pub(crate) fn build(target: Target, language: &str, source: &str, options: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut clang = llvm("clang");
    clang.args(["--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-x", language, "-", "-o"]);
    clang.arg(file.path()).arg(format!("-mcpu={}", target.name)).args(options.split_whitespace());
    output(clang.args((target.lanes == 64).then_some("-mwavefrontsize64")), source.as_bytes());
    std::fs::read(file.path()).unwrap()
}

pub(crate) fn upload<T: Pod>(values: &[T], label: &'static str) -> Allocation {
    let memory = Allocation::new(size_of_val(values), Access::ReadWrite, label).unwrap();
    // SAFETY: the allocation is new and of this size.
    unsafe { memory.as_ptr().cast::<T>().copy_from(values.as_ptr(), values.len()) };
    memory
}

pub(crate) fn zeros(words: usize) -> Allocation {
    upload(&vec![0_u32; words], "zeros")
}

pub(crate) fn download<T: Pod>(memory: &Allocation) -> Vec<T> {
    // SAFETY: tests read only what no kernel is writing.
    unsafe { std::slice::from_raw_parts(memory.as_ptr().cast(), memory.size() / size_of::<T>()) }
        .to_vec()
}

#[repr(C)]
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
pub(crate) struct Packet {
    pub(crate) header: u16,
    pub(crate) dimensions: u16,
    pub(crate) group: [u16; 4],
    pub(crate) grid: [u32; 3],
    pub(crate) private_size: u32,
    pub(crate) lds_size: u32,
    pub(crate) kernel_object: u64,
    pub(crate) kernargs: u64,
    pub(crate) reserved: u64,
    pub(crate) signal: u64,
}

impl Packet {
    pub(crate) fn new(kernel_object: u64, grid: u32, group: u16, kernargs: &Allocation) -> Self {
        let (group, grid, kernargs) = ([group, 1, 1, 0], [grid, 1, 1], kernargs.address());
        Self { header: 2, dimensions: 3, group, grid, kernel_object, kernargs, ..Self::default() }
    }
}

pub(crate) fn submit(queue: &Queue, packet: impl Pod) -> u64 {
    // SAFETY: tests hold no references into device memory.
    unsafe { queue.submit(&bytemuck::cast(packet)) }
}

pub(crate) fn finish(queue: &Queue, index: u64) -> Result<(), Arc<Fault>> {
    queue.wait(index, Some(Duration::from_secs(120))).map_err(|error| match error {
        WaitError::Fault(fault) => fault,
        WaitError::Timeout => panic!("{error}"),
    })
}

/// A loaded code object, and a queue to run it on.
pub(crate) struct Program {
    pub(crate) queue: Queue,
    object: Vec<u8>,
    pub(crate) memory: Allocation,
}

impl Program {
    pub(crate) fn compile(target: Target, source: &str, options: &str) -> Self {
        println!("on {target:?} with {options}");
        Self::load(target, build(target, "cl", source, &format!("-cl-std=CL2.0 {options}")))
    }

    pub(crate) fn load(target: Target, object: Vec<u8>) -> Self {
        let parsed = CodeObject::parse(&object).unwrap();
        let segments = parsed.segments().unwrap();
        let size = segments.iter().map(|segment| segment.address + segment.size).max().unwrap();
        let memory = Allocation::new(size as usize, Access::Code, "the code").unwrap();
        for segment in segments {
            // SAFETY: the allocation is new, and reaches the end of every segment.
            unsafe {
                memory
                    .as_ptr()
                    .add(segment.address as usize)
                    .copy_from(segment.bytes.as_ptr(), segment.bytes.len())
            };
        }
        let symbols = parsed.symbols().unwrap().into_iter();
        let functions =
            symbols.filter(|it| matches!(it.kind, SymbolKind::Function | SymbolKind::Kernel));
        let base = memory.address();
        memory.set_symbols(
            functions
                .map(|it| Symbol {
                    name: it.name.into(),
                    address: base + it.address,
                    size: it.size,
                })
                .collect(),
        );
        let gpu = Gpu::new(target.name).unwrap().with_threads(2.try_into().unwrap());
        Self { queue: gpu.create_queue(16).unwrap(), object, memory }
    }

    pub(crate) fn packet(
        &self,
        kernel: &str,
        grid: u32,
        group: u16,
        kernargs: &Allocation,
    ) -> Packet {
        let object = CodeObject::parse(&self.object).unwrap();
        let address = object.symbol(&format!("{kernel}.kd")).unwrap().expect(kernel).address;
        let descriptor =
            KernelDescriptor::parse(&download(&self.memory)[address as usize..]).unwrap();
        let stack = if descriptor.uses_dynamic_stack() { 4096 } else { 0 };
        Packet {
            private_size: descriptor.private_segment_fixed_size + stack,
            lds_size: descriptor.group_segment_fixed_size,
            ..Packet::new(self.memory.address() + address, grid, group, kernargs)
        }
    }

    pub(crate) fn try_run(
        &self,
        kernel: &str,
        grid: u32,
        group: u16,
        arguments: &[u64],
    ) -> Result<(), Arc<Fault>> {
        let kernargs = upload(arguments, "the arguments");
        finish(&self.queue, submit(&self.queue, self.packet(kernel, grid, group, &kernargs)))
    }

    #[track_caller]
    pub(crate) fn run(&self, kernel: &str, grid: u32, group: u16, arguments: &[u64]) {
        if let Err(fault) = self.try_run(kernel, grid, group, arguments) {
            panic!("{fault}");
        }
    }
}
