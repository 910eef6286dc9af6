//! `calls.c` through the Rust interface. Prints a name and the least nanoseconds for each call.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use rocclr::{Buffer, Executable, Grid, Kernel, RunError, Source, Stream, args};

const LARGE: usize = 256 << 20;

/// Callgrind counts this function by its name.
#[inline(never)]
fn counted_launch(
    stream: &Stream,
    kernel: &Kernel,
    [a, b, c, d]: &[Buffer<f32>; 4],
) -> Result<(), RunError> {
    let grid = Grid::new(black_box(64)).local(64);
    // SAFETY: with a count of zero the kernel touches nothing.
    unsafe { stream.launch(kernel, grid, args![a, b, c, d, 0, 2f32, 0i64, 1u32]) }
}

fn main() -> Result<(), Box<dyn Error>> {
    let gpu = rocclr::default_gpu()?;
    let (stream, target) = (gpu.stream()?, gpu.target());
    let build = |text: &str| rocclr::toolchain().build(Source::opencl("k.cl", text), &target, "");
    let report = |name: &str, count: u32, call: &mut dyn FnMut() -> Result<(), RunError>| {
        let mut least = Duration::MAX;
        for _ in 0..100 {
            let start = Instant::now();
            (0..count).try_for_each(|_| call())?;
            least = least.min(start.elapsed());
            stream.synchronize()?;
        }
        eprintln!("{name} {}", least.as_nanos() / u128::from(count));
        Ok::<(), RunError>(())
    };

    if std::env::args().any(|argument| argument == "--only-print") {
        let module = gpu.load(&build(include_str!("say.cl"))?)?;
        for (kernel, lines, kind) in [
            ("say", 1000, ""),
            ("say", 10000, ""),
            ("say_fields", 10000, "_of_five_fields"),
            ("say_word", 10000, "_of_one_word"),
        ] {
            let say = module.kernel(kernel)?;
            report(&format!("print_{lines}_lines{kind}"), 1, &mut || {
                // SAFETY: the kernel only prints.
                unsafe { stream.launch(&say, Grid::new(lines).local(100), args![]) }?;
                stream.synchronize()
            })?;
        }
        return Ok(());
    }

    let text = include_str!("eight.cl");
    let eight = gpu.load(&build(text)?)?.kernel("eight")?;
    let small = [gpu.alloc(64)?, gpu.alloc(64)?, gpu.alloc(64)?, gpu.alloc(64)?];
    report("launch", 1000, &mut || counted_launch(&stream, &eight, &small))?;
    if std::env::args().any(|argument| argument == "--only-launch") {
        return Ok(());
    }

    report("launch_and_finish", 200, &mut || {
        counted_launch(&stream, &eight, &small).and_then(|()| stream.synchronize())
    })?;
    let (host, large) = (vec![1u8; LARGE], [gpu.alloc(LARGE)?, gpu.alloc(LARGE)?]);
    report("create_4_KiB", 1000, &mut || stream.upload(&host[..4096]).map(drop))?;
    let first = small[0].slice(0..1)?;
    report("read_4_bytes", 200, &mut || stream.read(&first, &mut [0.0]))?;
    report("write_256_MiB", 1, &mut || stream.write(&large[0], &host))?;
    report("copy_256_MiB", 1, &mut || stream.copy(&large[1], &large[0]))?;
    report("fill_256_MiB", 1, &mut || stream.fill(&large[0], b"fill"))?;

    for count in [1, 100] {
        let copies = (0..count).map(|n| text.replace("eight", &format!("eight{n}")));
        let code = build(&copies.collect::<String>())?;
        report(&format!("load_{count}_kernels"), 5, &mut || {
            let stored = Executable::from_bytes(code.bytes().to_vec(), &target);
            let module = gpu.load(&stored.expect("it was just built"))?;
            (0..count).try_for_each(|n| module.kernel(&format!("eight{n}")).map(drop))
        })?;
    }
    Ok(())
}
