//! Signals. Waits return early now and then, as the headers allow.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::Duration;

use rocclr_backend_rocr::sys::*;
use rocclr_emulator::Signal;

use crate::agent::TICKS_PER_SECOND;
use crate::{OK, Table, queue};

pub(crate) static SIGNALS: Table<Signal> = Table::new("signal");

exports! {
    fn hsa_signal_create(
        value: i64, _count: u32, _consumers: *const hsa_agent_t, result: *mut hsa_signal_t
    ) -> hsa_status_t {
        let Ok(signal) = Signal::new(value) else { return HSA_STATUS_ERROR_OUT_OF_RESOURCES };
        (*result).handle = SIGNALS.add_as(signal.handle(), signal);
        OK
    }

    fn hsa_signal_destroy(signal: hsa_signal_t) -> hsa_status_t {
        SIGNALS.destroy(signal.handle)
    }

    fn hsa_signal_load_scacquire(signal: hsa_signal_t) -> i64 {
        SIGNALS.get(signal.handle).load()
    }

    fn hsa_signal_store_screlease(signal: hsa_signal_t, value: i64) {
        if !queue::ring_doorbell(signal, value as u64) {
            SIGNALS.get(signal.handle).store(value);
        }
    }

    fn hsa_signal_add_screlease(signal: hsa_signal_t, term: i64) {
        SIGNALS.get(signal.handle).update(|value| value.wrapping_add(term));
    }

    fn hsa_signal_wait_scacquire(
        signal: hsa_signal_t, condition: hsa_signal_condition_t, operand: i64, ticks: u64, _hint: hsa_wait_state_t
    ) -> i64 {
        static WAITS: AtomicU32 = AtomicU32::new(0);
        let ticks = if WAITS.fetch_add(1, Relaxed).is_multiple_of(3) { 0 } else { ticks };
        let seconds = Duration::from_secs_f64(ticks as f64 / TICKS_PER_SECOND as f64);
        let timeout = (ticks != u64::MAX).then_some(seconds);
        SIGNALS.get(signal.handle).wait(timeout, |value| match condition {
            HSA_SIGNAL_CONDITION_EQ => value == operand,
            HSA_SIGNAL_CONDITION_NE => value != operand,
            HSA_SIGNAL_CONDITION_LT => value < operand,
            _ => value >= operand,
        })
    }
}
