//! Orders the release of memory and code after the launches that may use them.
//!
//! A launch records nothing about what it uses, which keeps it cheap and also covers pointers
//! hidden inside structs and buffers. Instead, what is dropped waits for all that was then in flight.

use std::cell::LazyCell;
use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Gpu, RunError};
use crate::device::{DeviceError, Queue};
use crate::launch::DispatchPacket;

type Retired = Arc<dyn Send + Sync>;

/// A queue, the count of its packets, and what waits for them.
pub(super) struct Timeline {
    pub queue: Box<dyn Queue>,
    submitted: AtomicU64,
    /// Packets up to here have been waited for, so their faults have been reported.
    reported: AtomicU64,
    retired: Mutex<VecDeque<(u64, Retired)>>,
    /// Whether `retired` has anything, which is asked far more often than it changes.
    holds: AtomicBool,
}

/// When a wait gives up and stops the kernel.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    start: Instant,
    limit: Duration,
}

impl Deadline {
    pub(super) fn after(limit: Duration) -> Self {
        Self { start: Instant::now(), limit }
    }

    pub(super) fn check(self) -> Result<(), RunError> {
        if self.start.elapsed() > self.limit { Err(RunError::Timeout(self.limit)) } else { Ok(()) }
    }
}

impl Timeline {
    pub(super) fn new(queue: Box<dyn Queue>) -> Self {
        let (submitted, reported, retired, holds) = Default::default();
        Self { queue, submitted, reported, retired, holds }
    }

    #[inline]
    pub(super) fn submitted(&self) -> u64 {
        self.submitted.load(Ordering::Acquire)
    }

    /// # Safety
    /// As for [`Queue::submit`].
    #[inline]
    pub(super) unsafe fn submit(&self, packet: &DispatchPacket) -> Result<(), DeviceError> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.queue.submit(packet) }?;
        self.submitted.store(self.submitted() + 1, Ordering::Release);
        Ok(())
    }

    /// Waits for the first `count` packets, and reports each fault once.
    pub(super) fn wait(&self, count: u64, deadline: Option<Deadline>) -> Result<(), RunError> {
        if count <= self.reported.load(Ordering::Acquire) {
            return Ok(());
        }
        let left = deadline.map(|deadline| deadline.limit.saturating_sub(deadline.start.elapsed()));
        let failure = match (self.queue.wait(count, left), deadline) {
            (Err(fault), _) => fault.into(),
            (Ok(false), Some(deadline)) => {
                self.queue.stop();
                RunError::Timeout(deadline.limit)
            }
            (Ok(_), _) => {
                self.reported.fetch_max(count, Ordering::AcqRel);
                return Ok(());
            }
        };
        // The packets behind a failed one fail with it, which needs no second report.
        let all = self.submitted();
        _ = self.queue.wait(all, None);
        self.reported.fetch_max(all, Ordering::AcqRel);
        Err(failure)
    }

    pub(super) fn is_active(&self) -> bool {
        self.is_busy() || self.holds.load(Ordering::Acquire)
    }

    fn is_busy(&self) -> bool {
        self.queue.completed() < self.submitted()
    }

    /// Holds `value` until the packets submitted so far have ended.
    fn hold(&self, value: Retired) {
        let mut retired = self.retired.lock();
        retired.push_back((self.submitted(), value));
        self.holds.store(true, Ordering::Release);
    }

    /// Lets go of what no packet can use any more. The caller holds no lock, since unloading a
    /// program runs its finalisers.
    pub(super) fn release(&self) {
        if !self.holds.load(Ordering::Acquire) {
            return;
        }
        let mut retired = self.retired.lock();
        let completed = self.queue.completed();
        let count = retired.partition_point(|(needed, _)| *needed <= completed);
        let released: Vec<_> = retired.drain(..count).collect();
        self.holds.store(!retired.is_empty(), Ordering::Release);
        drop(retired);
        drop(released);
    }
}

/// Owns a device resource, and on drop hands it to the streams that are busy.
pub(super) struct Retiring<T: Send + Sync + 'static> {
    pub gpu: Gpu,
    value: Option<T>,
}

impl<T: Send + Sync> Retiring<T> {
    pub(super) fn new(gpu: &Gpu, value: T) -> Self {
        Self { gpu: gpu.clone(), value: Some(value) }
    }
}

impl<T: Send + Sync> Deref for Retiring<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("the value is taken only on drop")
    }
}

impl<T: Send + Sync> Drop for Retiring<T> {
    fn drop(&mut self) {
        let mut own = self.value.take();
        let shared = LazyCell::new(|| Arc::new(own.take()) as Retired);
        for timeline in self.gpu.active_timelines() {
            if timeline.is_busy() {
                timeline.hold(Arc::clone(&shared));
            }
            timeline.release();
        }
    }
}
