//! Lends out workers: started on demand, kept warm, and bounded in number.

use std::num::NonZero;
use std::ops::{Deref, DerefMut};
use std::{fs, io, process, thread};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Worker;

/// The memory to allow for each worker when choosing how many may run.
const BYTES_PER_WORKER: u64 = 512 << 20;

#[derive(Default)]
pub(crate) struct Pool {
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Default)]
struct State {
    /// The process that these workers belong to. A forked copy must start its own.
    owner: u32,
    idle: Vec<Worker>,
    lent: usize,
}

pub(crate) struct Lease<'a> {
    pool: &'a Pool,
    worker: Option<Worker>,
}

impl Pool {
    fn own_state(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if state.owner != process::id() {
            *state = State { owner: process::id(), ..State::default() };
        }
        state
    }

    /// Adds idle workers until there are `count` in all.
    pub(crate) fn fill(&self, count: usize, spawn: impl Fn() -> Option<Worker>) {
        let mut state = self.own_state();
        let lacking = state.lent + state.idle.len()..count;
        state.idle.extend(lacking.map_while(|_| spawn()));
    }

    /// Waits until fewer than `limit` workers are busy. `limit` is not asked while none is.
    pub(crate) fn lease(
        &self,
        limit: impl Fn() -> usize,
        spawn: impl FnOnce() -> io::Result<Worker>,
    ) -> io::Result<Lease<'_>> {
        let mut state = self.own_state();
        self.returned.wait_while(&mut state, |state| state.lent > 0 && state.lent >= limit());
        state.lent += 1;
        state.idle.retain_mut(Worker::is_running);
        let mut lease = Lease { pool: self, worker: state.idle.pop() };
        drop(state);
        if lease.worker.is_none() {
            lease.worker = Some(spawn()?);
        }
        Ok(lease)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        let worker = self.worker.take().filter(Worker::is_reusable);
        let mut state = self.pool.state.lock();
        state.idle.extend(worker);
        state.lent -= 1;
        self.pool.returned.notify_one();
    }
}

impl Deref for Lease<'_> {
    type Target = Worker;

    fn deref(&self) -> &Worker {
        self.worker.as_ref().expect("a lease that was handed out has a worker")
    }
}

impl DerefMut for Lease<'_> {
    fn deref_mut(&mut self) -> &mut Worker {
        self.worker.as_mut().expect("a lease that was handed out has a worker")
    }
}

/// One worker for each core, as far as free memory and the container's limit allow.
pub(crate) fn affordable_workers() -> usize {
    let read = |path| fs::read_to_string(path).ok();
    let free = read("/proc/meminfo").and_then(|text| kilobytes(&text, "MemAvailable:"));
    let allowed = read("/sys/fs/cgroup/memory.max").and_then(|text| text.trim().parse().ok());
    let memory = free.into_iter().chain(allowed).min().unwrap_or(u64::MAX);
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    (memory / BYTES_PER_WORKER).clamp(1, cores as u64) as usize
}

/// The bytes on a line of a `/proc` file, such as `RssAnon:  12 kB`.
pub(super) fn kilobytes(text: &str, key: &str) -> Option<u64> {
    let (_, rest) = text.split_once(key)?;
    Some(rest.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}
