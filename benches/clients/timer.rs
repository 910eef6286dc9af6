//! `timer.c` through the Rust interface. `STAGE` is `link`, `options` or by default a build.

use std::error::Error;
use std::hint::black_box;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use rocclr::Program;
use rocclr::elfio::Target;
use rocclr::options::{Call, Options};

/// The best time to parse each string, as `options.c` prints it.
fn time_options(strings: &[String]) {
    const CALLS: u32 = 20;
    for string in strings {
        let round = |_| {
            let start = Instant::now();
            for _ in 0..CALLS {
                black_box(Options::parse(Call::Build, string.as_str()).unwrap());
            }
            start.elapsed() / CALLS
        };
        let best: Duration = (0..30).map(round).min().unwrap_or_default();
        println!("{}", best.as_secs_f64() * 1e6);
    }
}

fn time_file(file: &Path, target: &Target, options: &str, output: &Path, link: bool) -> Option<()> {
    let (toolchain, input) = (rocclr::toolchain(), Program::from_file(file).ok()?);
    let start = Instant::now();
    let code = match link {
        true => toolchain.link([input], target, options).ok()?.into_executable()?,
        false => toolchain.build(input, target, options).ok()?,
    };
    println!("{} {:.3}", file.display(), start.elapsed().as_secs_f64() * 1e3);
    std::fs::write(output.join(file.file_name()?), code.bytes()).ok()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let stage = std::env::var("STAGE").unwrap_or_default();
    if let ("options", [_target, strings @ ..]) = (stage.as_str(), &arguments[..]) {
        time_options(strings);
        return Ok(());
    }
    let [target, threads, options, output, files @ ..] = &arguments[..] else {
        return Err("usage: timer TARGET THREADS OPTIONS OUTPUT-FOLDER FILE...".into());
    };
    let (target, threads, next) = (target.parse()?, threads.parse()?, AtomicUsize::new(0));
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some(file) = files.get(next.fetch_add(1, Ordering::Relaxed)) {
                    time_file(file.as_ref(), &target, options, output.as_ref(), stage == "link");
                }
            });
        }
    });
    Ok(())
}
