//! The command processor: the thread that takes packets from a queue and carries them out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::machine::dispatch::{Origin, Workers};
use crate::memory::{self, Region, host_pointer};
use crate::queue::{EMPTY_HEADER, Failure, Shared};
use crate::signal::{INTERRUPT, SignalBlock, now};
use crate::{Cause, Fault, Gpu, Operation};

const KERNEL_DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
const BARRIER_OR: u8 = 5;
const FAILURES_KEPT: usize = 256;

pub(crate) fn serve(gpu: &Gpu, queue: &Shared) {
    let mut workers = Workers::new();
    for index in 0.. {
        let has_packet = || queue.header(index).load(SeqCst) as u8 != EMPTY_HEADER as u8;
        queue.doorbell.wait(None, || has_packet() || queue.closing.load(SeqCst));
        if !has_packet() {
            return;
        }
        // SAFETY: the slot is in the ring, and its header says that its writer is done with it.
        let packet: [u64; 8] =
            unsafe { host_pointer::<[u64; 8]>(queue.slot_address(index)).read() };
        let start = now();
        let completion = (packet[7] != 0).then(|| SignalRef::new(packet[7])).transpose();
        if queue.failures.lock().back().is_none_or(|failure| index >= failure.end) {
            let outcome = match &completion {
                Ok(_) => run(gpu, queue, &mut workers, index, &packet),
                Err(cause) => Err(cause.clone().into()),
            };
            if let Err(fault) = outcome {
                record(queue, Fault { packet: index, ..*fault });
            }
        }
        let end = now();
        let [start_time, end_time] = &queue.times[(index & queue.mask) as usize];
        start_time.store(start, Relaxed);
        end_time.store(end, Relaxed);
        queue.header(index).store(EMPTY_HEADER, Relaxed);
        if let Ok(Some(signal)) = completion {
            signal.block().start_time.store(start, Relaxed);
            signal.block().end_time.store(end, Relaxed);
            signal.block().value.fetch_sub(1, SeqCst);
            INTERRUPT.notify();
        }
        queue.block().read_index.store(index + 1, SeqCst);
        queue.progress.notify();
    }
}

fn record(queue: &Shared, fault: Fault) {
    let fault = Arc::new(fault);
    let mut failures = queue.failures.lock();
    if failures.len() == FAILURES_KEPT {
        failures.pop_front();
    }
    failures.push_back(Failure { fault, end: u64::MAX });
}

fn run(
    gpu: &Gpu,
    queue: &Shared,
    workers: &mut Workers,
    index: u64,
    packet: &[u64; 8],
) -> Result<(), Box<Fault>> {
    let stopped = || queue.stop_before.load(SeqCst) > index;
    if stopped() {
        return Err(Cause::Stopped.into());
    }
    match packet[0] as u8 {
        KERNEL_DISPATCH => {
            let origin = Origin {
                queue: queue.address(),
                packet: queue.slot_address(index),
                index,
                scratch_bytes_per_wave: queue.scratch_bytes_per_wave.load(SeqCst),
            };
            // If this thread died, the host would wait for ever.
            let dispatch = AssertUnwindSafe(|| workers.dispatch(gpu, packet, &origin, &stopped));
            catch_unwind(dispatch).unwrap_or_else(|_| {
                *workers = Workers::new();
                Err(Cause::Internal.into())
            })
        }
        kind @ (BARRIER_AND | BARRIER_OR) => {
            let handles = packet[1..6].iter().filter(|&&handle| handle != 0);
            let signals: Vec<_> = handles.map(|&h| SignalRef::new(h)).collect::<Result<_, _>>()?;
            let reached = || {
                let mut zero = signals.iter().map(|s| s.block().value.load(SeqCst) == 0);
                if kind == BARRIER_AND { zero.all(|z| z) } else { zero.any(|z| z) }
            };
            INTERRUPT.wait(None, || reached() || stopped());
            if stopped() { Err(Cause::Stopped.into()) } else { Ok(()) }
        }
        kind => Err(Cause::InvalidPacket(format!("unknown packet type {kind}")).into()),
    }
}

/// A signal named by a packet, kept alive while the packet runs.
struct SignalRef {
    address: u64,
    _region: Arc<Region>,
}

impl SignalRef {
    fn new(address: u64) -> Result<Self, Cause> {
        memory::find(address, size_of::<SignalBlock>() as u32, Operation::Write)
            .filter(|_| address.is_multiple_of(8))
            .map(|region| Self { address, _region: region })
            .ok_or_else(|| Cause::InvalidPacket(format!("{address:#x} is not a signal")))
    }

    fn block(&self) -> &SignalBlock {
        // SAFETY: `new` checked bounds and alignment, and any bytes are a valid block.
        unsafe { &*host_pointer(self.address) }
    }
}
