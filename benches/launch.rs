//! What it costs the calling thread to prepare and submit a launch with eight arguments.
//!
//! `cargo bench --bench launch` prints the time, and the instructions if valgrind is installed.

use std::error::Error;
use std::process::Command;
use std::time::{Duration, Instant};

use rocclr::{Buffer, Grid, Kernel, RunError, Source, Stream, args};

const SOURCE: &str = "
    kernel void eight(global float *a, global float *b, global float *c, global float *d,
                      int count, float scale, long offset, uint flags) {
        size_t i = get_global_id(0);
        if (i < count) a[i] = b[i] * scale + c[i] + d[i + offset] + flags + get_num_groups(0);
    }";

/// Fewer than a queue holds, so that no launch waits for room.
const BATCH: u32 = 1000;
const BATCHES: u32 = 10;

#[inline(never)]
fn launch_once(
    stream: &Stream,
    kernel: &Kernel,
    [a, b, c, d]: &[Buffer<f32>; 4],
) -> Result<(), RunError> {
    let grid = Grid::new(std::hint::black_box(64)).local(64);
    // SAFETY: with a count of zero the kernel touches nothing.
    unsafe { stream.launch(kernel, grid, args![a, b, c, d, 0, 2f32, 0i64, 1u32]) }
}

fn fastest_batch() -> Result<Duration, Box<dyn Error>> {
    let gpu = rocclr::default_gpu()?;
    let program =
        rocclr::toolchain().build(Source::opencl("eight.cl", SOURCE), &gpu.target(), "")?;
    let (stream, kernel) = (gpu.stream()?, gpu.load(&program)?.kernel("eight")?);
    let buffers = [gpu.alloc(64)?, gpu.alloc(64)?, gpu.alloc(64)?, gpu.alloc(64)?];
    let mut fastest = Duration::MAX;
    for _ in 0..BATCHES {
        let start = Instant::now();
        (0..BATCH).try_for_each(|_| launch_once(&stream, &kernel, &buffers))?;
        fastest = fastest.min(start.elapsed());
        stream.synchronize()?;
    }
    Ok(fastest)
}

fn main() -> Result<(), Box<dyn Error>> {
    let time = fastest_batch()? / BATCH;
    if std::env::args().any(|argument| argument == "--under-callgrind") {
        return Ok(());
    }
    println!("launch: {time:?} of the caller's time");
    let counted = Command::new("valgrind")
        .args([
            "--tool=callgrind",
            "--callgrind-out-file=/dev/null",
            "--toggle-collect=*launch_once*",
        ])
        .arg(std::env::current_exe()?)
        .arg("--under-callgrind")
        .output();
    let Ok(counted) = counted else {
        println!("instructions: skipped, since valgrind is not installed");
        return Ok(());
    };
    let report = String::from_utf8(counted.stderr)?;
    let total = report.lines().find_map(|line| line.split_once("Collected : "));
    let total: u32 =
        total.filter(|_| counted.status.success()).ok_or(report.as_str())?.1.parse()?;
    println!("instructions: {} for each launch", total / (BATCH * BATCHES));
    Ok(())
}
