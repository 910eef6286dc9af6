//! HSA signals, laid out as `amd_signal_t` because kernels use them directly.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::SeqCst};
use std::time::{Duration, Instant};

use crate::Error;
use crate::event::Event;
use crate::memory::{Access, Allocation, host_pointer};

/// Notified when a signal may have changed: by the host, a packet's end or a wave's `s_sendmsg`.
pub(crate) static INTERRUPT: Event = Event::new();

/// The clock of every timestamp, in nanoseconds from an arbitrary start.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    START.elapsed().as_nanos() as u64 + 1
}

#[repr(C)]
pub(crate) struct SignalBlock {
    kind: AtomicI64,
    pub(crate) value: AtomicI64,
    mailbox_address: AtomicU64,
    event_id: AtomicU64,
    pub(crate) start_time: AtomicU64,
    pub(crate) end_time: AtomicU64,
    queue: u64,
    /// Reserved in `amd_signal_t`. Kernels raise an interrupt only for signals with a mailbox.
    mailbox: u64,
}

/// A 64-bit value that the host, packets and kernels can change and wait for.
#[derive(Debug)]
pub struct Signal(Allocation);

impl Signal {
    /// Makes a signal that holds `value`.
    pub fn new(value: i64) -> Result<Self, Error> {
        const USER_KIND: i64 = 1;
        let size = size_of::<SignalBlock>();
        let signal = Self(Allocation::new(size, Access::ReadWrite, "a signal")?);
        let block = signal.block();
        block.kind.store(USER_KIND, SeqCst);
        block.value.store(value, SeqCst);
        let mailbox = signal.handle() + std::mem::offset_of!(SignalBlock, mailbox) as u64;
        block.mailbox_address.store(mailbox, SeqCst);
        Ok(signal)
    }

    fn block(&self) -> &SignalBlock {
        // SAFETY: the allocation is aligned and large enough, and any bytes are a valid block.
        unsafe { &*host_pointer(self.handle()) }
    }

    /// The `hsa_signal_t` handle for packets and kernels: the address of the `amd_signal_t`.
    pub fn handle(&self) -> u64 {
        self.0.address()
    }

    /// The current value.
    pub fn load(&self) -> i64 {
        self.block().value.load(SeqCst)
    }

    /// Sets the value and wakes those who wait for it.
    pub fn store(&self, value: i64) {
        self.update(|_| value);
    }

    /// Changes the value atomically, wakes those who wait for it and returns the old value.
    pub fn update(&self, change: impl FnMut(i64) -> i64) -> i64 {
        let old = self.block().value.update(SeqCst, SeqCst, change);
        INTERRUPT.notify();
        old
    }

    /// Blocks until the value satisfies `condition` or the time is up, and returns the last value.
    pub fn wait(&self, timeout: Option<Duration>, condition: impl Fn(i64) -> bool) -> i64 {
        let seen = std::cell::Cell::new(0);
        INTERRUPT.wait(timeout, || {
            seen.set(self.load());
            condition(seen.get())
        });
        seen.get()
    }

    /// When the last packet that completed this signal started and ended, by [`now`].
    pub fn times(&self) -> Range<u64> {
        self.block().start_time.load(SeqCst)..self.block().end_time.load(SeqCst)
    }
}
