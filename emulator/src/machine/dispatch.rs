//! Spreads a dispatch's work-groups over threads.
//!
//! The queue's thread starts alone, and calls in others only once the dispatch has proved long
//! enough to repay starting them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::thread::Scope;
use std::time::Duration;

use parking_lot::Mutex;

use super::launch::Launch;
pub(crate) use super::launch::Origin;
use super::simd::reset_float_mode;
use super::work_group::{Activity, Supervisor, Worker};
use crate::{Cause, Fault, Gpu};

/// Work-groups that all sleep may be waiting for one that has not started. They get further
/// threads for a time, up to this many.
const MOST_RESIDENT_GROUPS: usize = 256;
const IDLE_POLLS_BEFORE_SLEEPING: u32 = 64;
/// A work-group that goes on queueing may be waiting for another.
const POLLS_SPENT_QUEUEING_ALONE: u32 = 256;
const MOST_GROUPS_IN_A_CLAIM: u64 = 64;

/// A queue's workers, between dispatches.
pub(crate) struct Workers {
    own: Worker,
    spare: Mutex<Vec<Worker>>,
}

struct Dispatch<'a> {
    launch: Launch,
    groups: u64,
    next_group: AtomicU64,
    threads: AtomicUsize,
    wanted_threads: usize,
    spare: &'a Mutex<Vec<Worker>>,
    stopped: &'a (dyn Fn() -> bool + Sync),
    fault: OnceLock<Box<Fault>>,
}

impl Workers {
    /// To be called on the thread that will run dispatches.
    pub(crate) fn new() -> Self {
        reset_float_mode();
        Self { own: Worker::new(), spare: Mutex::default() }
    }

    pub(crate) fn dispatch(
        &mut self,
        gpu: &Gpu,
        packet: &[u64; 8],
        origin: &Origin,
        stopped: &(dyn Fn() -> bool + Sync),
    ) -> Result<(), Box<Fault>> {
        let launch = Launch::new(gpu, packet, origin, &mut self.own.context)
            .inspect_err(|_| self.own.context.forget_regions())?;
        let dispatch = Dispatch {
            groups: launch
                .group_counts
                .iter()
                .fold(1, |all, &n| u64::saturating_mul(all, n.into())),
            launch,
            next_group: AtomicU64::new(0),
            threads: AtomicUsize::new(1),
            wanted_threads: gpu.threads.get(),
            spare: &self.spare,
            stopped,
            fault: OnceLock::new(),
        };
        if dispatch.groups == 1 {
            dispatch.work(0..0, &mut self.own, None);
        } else {
            std::thread::scope(|scope| dispatch.work(0..0, &mut self.own, Some(scope)));
            self.spare.lock().truncate(dispatch.wanted_threads);
        }
        dispatch.fault.into_inner().map_or(Ok(()), Err)
    }
}

/// One thread's part in a dispatch.
struct Shift<'scope, 'env> {
    dispatch: &'scope Dispatch<'scope>,
    scope: Option<&'scope Scope<'scope, 'env>>,
    /// Work-groups claimed but not started.
    claimed: std::ops::Range<u64>,
    polls: u32,
    idle_polls: u32,
}

impl Dispatch<'_> {
    fn work<'scope>(
        &'scope self,
        claimed: std::ops::Range<u64>,
        worker: &mut Worker,
        scope: Option<&'scope Scope<'scope, '_>>,
    ) {
        worker.begin(&self.launch);
        let mut shift = Shift { dispatch: self, scope, claimed, polls: 0, idle_polls: 0 };
        let [width, height, _] = self.launch.group_counts.map(u64::from);
        let mut claim_size = 1;
        while self.fault.get().is_none() {
            if shift.claimed.is_empty() {
                // Short work-groups are claimed in runs, so that threads keep to their own memory.
                let first = self.next_group.fetch_add(claim_size, Relaxed);
                shift.claimed = first..(first + claim_size).min(self.groups);
                claim_size = match std::mem::take(&mut shift.polls) {
                    0 => (2 * claim_size).min(MOST_GROUPS_IN_A_CLAIM),
                    1 => claim_size,
                    _ => claim_size.div_ceil(2),
                };
            }
            let Some(index) = shift.claimed.next() else { break };
            let group = [index % width, index / width % height, index / width / height];
            shift.idle_polls = 0;
            if let Err(fault) = worker.run(&self.launch, group.map(|id| id as u32), &mut shift) {
                _ = self.fault.set(fault);
            }
            let shrink = |threads| (threads > self.wanted_threads).then(|| threads - 1);
            if shift.claimed.is_empty() && self.threads.try_update(Relaxed, Relaxed, shrink).is_ok()
            {
                break;
            }
        }
        worker.context.forget_regions();
    }
}

impl Shift<'_, '_> {
    /// Starts another thread, which takes over this one's claim, if there is work for it.
    fn recruit(&mut self, most_threads: usize) -> bool {
        let (dispatch, Some(scope)) = (self.dispatch, self.scope) else { return false };
        let has_work =
            !self.claimed.is_empty() || dispatch.next_group.load(Relaxed) < dispatch.groups;
        let grow = |threads| (threads < most_threads).then_some(threads + 1);
        if !has_work || dispatch.threads.try_update(Relaxed, Relaxed, grow).is_err() {
            return false;
        }
        let claimed = self.claimed.clone();
        let thread = std::thread::Builder::new().name("emulated GPU".into());
        let started = thread.spawn_scoped(scope, move || {
            reset_float_mode();
            let spare = dispatch.spare.lock().pop();
            let mut worker = spare.unwrap_or_else(Worker::new);
            dispatch.work(claimed, &mut worker, Some(scope));
            dispatch.spare.lock().push(worker);
        });
        if started.is_ok() {
            self.claimed = 0..0;
        }
        started.is_ok()
    }
}

impl Supervisor for Shift<'_, '_> {
    fn poll(&mut self, activity: Activity) -> Result<(), Cause> {
        if (self.dispatch.stopped)() || self.dispatch.fault.get().is_some() {
            return Err(Cause::Stopped);
        }
        if activity != Activity::Idle {
            self.polls = self.polls.saturating_add(1);
            // Threads double at each poll, since the new ones recruit too.
            if activity == Activity::Working || self.polls > POLLS_SPENT_QUEUEING_ALONE {
                self.recruit(self.dispatch.wanted_threads);
            }
        } else if self.idle_polls < IDLE_POLLS_BEFORE_SLEEPING {
            self.idle_polls += 1;
            std::thread::yield_now();
        } else {
            self.recruit(MOST_RESIDENT_GROUPS);
            std::thread::sleep(Duration::from_micros(50));
        }
        Ok(())
    }
}
