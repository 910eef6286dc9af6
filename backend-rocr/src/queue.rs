//! A queue that outlasts its faults, by moving on to a new ring.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use rocclr_core::device::{self, DeviceError};
use rocclr_core::launch::{DispatchPacket, QueueAddresses};

use crate::agent::Agent;
use crate::ring::{Cause, Ring};

const FAILURES_KEPT: usize = 256;

/// Nothing announces that a ring's read index has moved.
const ROOM_POLL: Duration = Duration::from_millis(1);

pub(crate) struct Queue {
    gpu: Agent,
    /// Kept even after it has failed, since hidden arguments go on pointing at it.
    first: Arc<Ring>,
    state: Mutex<State>,
}

struct State {
    /// Absent between a reported failure and the next packet.
    ring: Option<Arc<Ring>>,
    /// The packets that went to earlier rings.
    earlier: u64,
    submitted: u64,
    /// The counts for which a wait fails.
    failures: VecDeque<(RangeInclusive<u64>, Cause)>,
}

impl State {
    fn completed(&self) -> u64 {
        self.earlier + self.ring.as_ref().map_or(0, |ring| ring.progress.completed())
    }

    /// Gives up a ring that has failed, and with it every packet that had not ended.
    fn retire_failed_ring(&mut self) {
        let Some(ring) = &self.ring else { return };
        let Some(cause) = ring.progress.failure() else { return };
        ring.halt();
        let failure = (self.completed() + 1..=self.submitted, cause.clone());
        if self.failures.len() == FAILURES_KEPT {
            self.failures.pop_front();
        }
        self.failures.push_back(failure);
        (self.ring, self.earlier) = (None, self.submitted);
    }
}

impl Queue {
    pub(crate) fn new(gpu: Agent) -> Result<Self, DeviceError> {
        let first = Arc::new(Ring::new(gpu)?);
        let ring = Some(first.clone());
        let state = State { ring, earlier: 0, submitted: 0, failures: VecDeque::new() };
        Ok(Self { gpu, first, state: Mutex::new(state) })
    }
}

impl device::Queue for Queue {
    fn addresses(&self) -> QueueAddresses {
        self.first.addresses()
    }

    unsafe fn submit(&self, packet: &DispatchPacket) -> Result<(), DeviceError> {
        let mut state = self.state.lock();
        loop {
            let index = state.submitted - state.earlier;
            let ring = match &mut state.ring {
                Some(ring) => ring,
                absent => absent.insert(Arc::new(Ring::new(self.gpu)?)),
            };
            // After a failure that no wait has returned yet, the packet fails with the others.
            if ring.progress.failure().is_none() {
                if !ring.has_room_for(index) {
                    let progress = ring.progress.clone();
                    let next = progress.completed() + 1;
                    MutexGuard::unlocked(&mut state, || progress.wait(next, Some(ROOM_POLL)));
                    continue;
                }
                // SAFETY: the index is the next and has room, and the caller vouches for the rest.
                unsafe { ring.push(index, packet) };
            }
            state.submitted += 1;
            return Ok(());
        }
    }

    fn completed(&self) -> u64 {
        self.state.lock().completed()
    }

    fn wait(&self, count: u64, timeout: Option<Duration>) -> Result<bool, DeviceError> {
        let start = Instant::now();
        loop {
            let mut state = self.state.lock();
            if count > state.completed() {
                state.retire_failed_ring();
            }
            let Some(ring) = state.ring.as_ref().filter(|_| count > state.completed()) else {
                let failure = state.failures.iter().rfind(|(counts, _)| counts.contains(&count));
                return failure.map_or(Ok(true), |(_, cause)| Err(cause.clone().into()));
            };
            let (progress, in_ring) = (ring.progress.clone(), count - state.earlier);
            drop(state);
            let left = timeout.map(|timeout| timeout.saturating_sub(start.elapsed()));
            if left == Some(Duration::ZERO) {
                return Ok(false);
            }
            progress.wait(in_ring, left);
        }
    }

    fn stop(&self) {
        let mut state = self.state.lock();
        let Some(ring) = state.ring.as_ref().filter(|_| state.completed() < state.submitted) else {
            return;
        };
        ring.progress.fail(Cause::Stopped);
        ring.halt();
        // If the last packet ended just now, later ones must not fail for it.
        if state.completed() == state.submitted {
            state.retire_failed_ring();
        }
    }
}
