//! Sixteen threads build, load, launch and free while the compiler's workers are killed.
//!
//! It has a process to itself, so that the workers are its own. `ROCCLR_TEST_SECONDS` lengthens it.

use std::fs;
use std::process::Command;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use rocclr::{Gpu, Source, Stream, args};

const THREADS: u32 = 16;
const SOURCE: &str = "kernel void k(global uint *p) { p[get_global_id(0)] *= FACTOR; }";

/// Returns false if the build lost its worker each time that it was tried.
fn round(gpu: &Gpu, stream: &Stream, factor: u32) -> bool {
    let (source, options) = (Source::opencl("k.cl", SOURCE), format!("-DFACTOR={factor}u"));
    let program = match rocclr::toolchain().build(source, &gpu.target(), options.as_str()) {
        Ok(program) => program,
        Err(error) => {
            assert!(error.to_string().contains("SIGKILL"), "{error}");
            return false;
        }
    };
    let kernel = gpu.load(&program).unwrap().kernel("k").unwrap();
    let values = Vec::from_iter(0..1000_u32);
    let (kept, dropped) = (stream.upload(&values).unwrap(), stream.upload(&values).unwrap());
    for buffer in [&kept, &dropped, &kept] {
        // SAFETY: each work-item touches its own value.
        unsafe { stream.launch(&kernel, values.len(), args![buffer]) }.unwrap();
    }
    drop((kernel, dropped));
    let wanted = values.iter().map(|value| value.wrapping_mul(factor).wrapping_mul(factor));
    assert_eq!(stream.download(&kept).unwrap(), Vec::from_iter(wanted));
    true
}

fn kill_a_worker(random: &mut fastrand::Rng) -> bool {
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let lists = tasks.filter_map(|task| fs::read_to_string(task.path().join("children")).ok());
    let lists: String = lists.collect();
    random.choice(Vec::from_iter(lists.split_whitespace())).is_some_and(|child| {
        let kill = Command::new("sh").args(["-c", "kill -KILL $0", child]).output();
        kill.unwrap().status.success()
    })
}

fn resident_kib() -> u32 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let (_, rest) = status.split_once("VmRSS:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn sixteen_threads_work_while_workers_die() {
    let cache = tempfile::tempdir().unwrap();
    // SAFETY: this is the process's only test, and it has started no thread.
    unsafe { std::env::set_var("ROCCLR_CACHE_DIR", cache.path()) };
    let seconds: u32 = std::env::var("ROCCLR_TEST_SECONDS").map_or(3, |s| s.parse().unwrap());
    let gpu = rocclr::default_gpu().unwrap();
    let shared = gpu.stream().unwrap();
    let (started, lost, stop) = (AtomicU32::new(0), AtomicU32::new(0), AtomicBool::new(false));
    let (mut random, mut kills, mut early, mut late) = (fastrand::Rng::with_seed(1), 0, 0, 0);

    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    // Most programs are in the cache, and half of the rounds share a stream.
                    let number = started.fetch_add(1, Relaxed);
                    let factor = if number % 5 == 0 { number } else { number % 5 };
                    let own = (number % 2 == 0).then(|| gpu.stream().unwrap());
                    let built = round(&gpu, own.as_ref().unwrap_or(&shared), factor);
                    lost.fetch_add(u32::from(!built), Relaxed);
                }
            });
        }
        for second in 1..=seconds {
            std::thread::sleep(Duration::from_secs(1));
            kills += u32::from(kill_a_worker(&mut random));
            late = resident_kib();
            if second <= seconds / 2 + 1 {
                early = late.max(early);
            }
        }
        stop.store(true, Relaxed);
    });

    let (rounds, lost) = (started.into_inner(), lost.into_inner());
    println!("{rounds} rounds, {kills} workers killed, {lost} builds lost");
    println!("{early} KiB resident by half time, {late} at the end");
    assert!(kills > 0 && lost <= kills);
    assert!(late < early + (16 << 10));
}
