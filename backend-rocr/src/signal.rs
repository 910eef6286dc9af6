//! A value that the host and the GPU can change and wait for.

use std::time::Duration;

use rocclr_core::device;

use crate::runtime::{Refusal, Runtime, call, log_failure};
use crate::sys::*;

pub(crate) struct Signal {
    runtime: &'static Runtime,
    pub(crate) raw: hsa_signal_t,
}

impl Signal {
    pub(crate) fn new(runtime: &'static Runtime, value: i64) -> Result<Self, Refusal> {
        let mut raw = Default::default();
        // SAFETY: with no consumers listed, any agent may wait for it.
        unsafe { call!(runtime, hsa_signal_create(value, 0, std::ptr::null(), &mut raw)) }?;
        Ok(Self { runtime, raw })
    }

    pub(crate) fn load(&self) -> i64 {
        // SAFETY: the signal is live.
        unsafe { self.runtime.hsa.hsa_signal_load_scacquire(self.raw) }
    }

    pub(crate) fn store(&self, value: i64) {
        // SAFETY: the signal is live.
        unsafe { self.runtime.hsa.hsa_signal_store_screlease(self.raw, value) }
    }

    /// Returns the last value seen. It may return before the condition holds or the time is up.
    pub(crate) fn wait(
        &self,
        condition: hsa_signal_condition_t,
        operand: i64,
        timeout: Option<Duration>,
    ) -> i64 {
        let (hsa, ticks) = (&self.runtime.hsa, self.runtime.ticks(timeout));
        // SAFETY: the signal is live.
        unsafe {
            hsa.hsa_signal_wait_scacquire(
                self.raw,
                condition,
                operand,
                ticks,
                HSA_WAIT_STATE_BLOCKED,
            )
        }
    }
}

impl device::Signal for Signal {
    fn handle(&self) -> u64 {
        self.raw.handle
    }

    fn ring(&self) {
        // SAFETY: the signal is live.
        unsafe { self.runtime.hsa.hsa_signal_add_screlease(self.raw, 1) }
    }

    fn wait_for_change(&self, seen: i64) -> i64 {
        self.wait(HSA_SIGNAL_CONDITION_NE, seen, None)
    }
}

impl Drop for Signal {
    fn drop(&mut self) {
        // SAFETY: nothing that could use the signal outlives its owner.
        log_failure(unsafe { call!(self.runtime, hsa_signal_destroy(self.raw)) });
    }
}
