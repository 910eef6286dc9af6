//! Runs builds side by side, and shows their progress and their logs.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::io::{self, Write};
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc;
use std::thread;

use indicatif::{ProgressBar, ProgressStyle};
use rocclr::elfio::{Target, printable, printable_lines};
use rocclr::program::{BuildError, Program};

use super::{Made, Unit};

/// More threads than this would only wait for the compiler's workers.
const MAX_THREADS: usize = 256;

/// Gives each task's result in order, or none where it failed and the reason has been shown.
pub(super) fn run(
    tasks: &[(&Unit, &Target)],
    jobs: Option<NonZero<usize>>,
    step: impl Fn(&Unit, &Target) -> Result<Made, BuildError> + Sync,
) -> Vec<Option<Made>> {
    // Large inputs go first, so that none is left to run alone at the end.
    let mut order: Vec<_> = (0..tasks.len()).collect();
    order.sort_by_key(|&index| Reverse(tasks[index].0.programs.iter().map(size).sum::<usize>()));
    let threads = jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get);

    let style =
        ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("a valid template");
    let bar = if tasks.len() > 1 {
        ProgressBar::new(tasks.len() as u64).with_style(style)
    } else {
        ProgressBar::hidden()
    };
    let mut results: Vec<_> = tasks.iter().map(|_| None).collect();
    let mut shown = HashSet::new();
    let next = AtomicUsize::new(0);
    thread::scope(|scope| {
        let (finished, outcomes) = mpsc::channel();
        for _ in 0..threads.min(tasks.len()).min(MAX_THREADS) {
            let (finished, order, next, step) = (finished.clone(), &order, &next, &step);
            scope.spawn(move || {
                while let Some(&index) = order.get(next.fetch_add(1, Relaxed)) {
                    _ = finished.send((index, step(tasks[index].0, tasks[index].1)));
                }
            });
        }
        drop(finished);
        bar.tick();
        for (index, outcome) in outcomes {
            let (unit, target) = tasks[index];
            let label = format!("{} for {target}", printable(unit.programs[0].name()));
            let log = outcome.as_ref().map_or_else(BuildError::log, |made| made.report.log.clone());
            // Bad options, a missing compiler or a warning would otherwise be repeated for each task.
            let mut lines =
                if shown.insert(log.clone()) { printable_lines(&log) } else { String::new() };
            if matches!(outcome, Err(BuildError::Compiler(_))) && tasks.len() > 1 {
                lines += &format!("failed: {label}\n");
            }
            if !lines.is_empty() {
                bar.suspend(|| _ = io::stderr().write_all(lines.as_bytes()));
            }
            results[index] = outcome.ok();
            bar.set_message(label);
            bar.inc(1);
        }
    });
    bar.finish_and_clear();
    results
}

fn size(program: &Program) -> usize {
    match program {
        Program::Source(source) => source.text().len(),
        Program::Binary(binary) => binary.bytes().len(),
    }
}
