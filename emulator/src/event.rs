//! Sleeping until a condition on atomics holds.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

/// Conditions and their changes must use `SeqCst`, or a wake-up can be lost.
pub(crate) struct Event {
    has_sleepers: AtomicBool,
    lock: Mutex<()>,
    changed: Condvar,
}

/// Sleeping and waking cost about this much, so spinning first at most doubles the cost.
const SPIN: Duration = Duration::from_micros(20);

impl Event {
    pub(crate) const fn new() -> Self {
        Self { has_sleepers: AtomicBool::new(false), lock: Mutex::new(()), changed: Condvar::new() }
    }

    #[inline]
    pub(crate) fn notify(&self) {
        if self.has_sleepers.load(SeqCst) {
            self.wake_all();
        }
    }

    #[cold]
    fn wake_all(&self) {
        let _guard = self.lock.lock();
        self.has_sleepers.store(false, SeqCst);
        self.changed.notify_all();
    }

    /// Returns whether `condition` came to hold in time.
    pub(crate) fn wait(&self, timeout: Option<Duration>, condition: impl Fn() -> bool) -> bool {
        if condition() {
            return true;
        }
        let start = Instant::now();
        while start.elapsed() < timeout.map_or(SPIN, |timeout| timeout.min(SPIN)) {
            if condition() {
                return true;
            }
            // The thread that is waited for may need this core.
            std::thread::yield_now();
        }
        let deadline = timeout.and_then(|timeout| start.checked_add(timeout));
        let mut guard = self.lock.lock();
        loop {
            self.has_sleepers.store(true, SeqCst);
            if condition() {
                return true;
            }
            match deadline {
                Some(deadline) if Instant::now() >= deadline => return false,
                Some(deadline) => _ = self.changed.wait_until(&mut guard, deadline),
                None => self.changed.wait(&mut guard),
            }
        }
    }
}
