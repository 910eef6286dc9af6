//! Runs the kernels that a kernel enqueues.
//!
//! The device library writes each child's packet and arguments into a slot of the area below. Once
//! the parent has ended, the host launches the children whose events allow it, then theirs, and so on.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Instant;

use super::shared::{Atomics, Shared, address_of, element_at};
use super::timeline::{Deadline, Timeline};
use super::{Gpu, RunError};
use crate::launch::DispatchPacket;

const SLOTS: usize = 1024;
const EVENTS: usize = 1024;
const WAIT_LIST_LENGTH: usize = 16;
const KERNARG_BYTES: usize = 1024;
const KERNARG_WORD: usize = std::mem::offset_of!(DispatchPacket, kernarg_address) / 8;

/// The device library expects the slots right after the header.
#[repr(C)]
struct Area {
    header: Header,
    slots: [Slot; SLOTS],
    /// Stands for the kernel that the host launched.
    root: Slot,
    used_slots: [AtomicU32; SLOTS / 32],
    used_events: [AtomicU32; EVENTS / 32],
    events: [Event; EVENTS],
    wait_lists: [[AtomicU64; WAIT_LIST_LENGTH]; SLOTS],
    kernargs: [Kernargs; SLOTS],
}

#[repr(C)]
struct Header {
    slot_count: AtomicU32,
    event_count: AtomicU32,
    used_events: AtomicU64,
    events: AtomicU64,
    used_slots: AtomicU64,
    next_command_id: AtomicU32,
    wait_list_length: AtomicU32,
    kernarg_bytes: AtomicU32,
    search_stride: AtomicU32,
    reserved: [AtomicU64; 2],
}

#[repr(C)]
struct Slot {
    state: AtomicU32,
    flags: AtomicU32,
    command_id: AtomicU32,
    open_children: AtomicU32,
    completion: AtomicU64,
    parent: AtomicU64,
    wait_list: AtomicU64,
    wait_count: AtomicU32,
    reserved: [AtomicU32; 5],
    packet: [AtomicU64; 8],
}

#[repr(C)]
struct Event {
    /// An OpenCL execution status: zero when complete, negative after a failure.
    status: AtomicU32,
    references: AtomicU32,
    /// Nanoseconds at the start, the end, and the end of all descendants.
    times: [AtomicU64; 3],
    /// Where `capture_event_profiling_info` wants the durations, or zero.
    capture: AtomicU64,
}

#[repr(C, align(128))]
struct Kernargs([AtomicU64; KERNARG_BYTES / 8]);

// SAFETY: it is made of atomic integers all the way down.
unsafe impl Atomics for Area {}

const FREE: u32 = 0;
const READY: u32 = 2;
const MARKER: u32 = 3;
const ENDED: u32 = 5;

const CORRUPT: RunError = RunError::Children("a kernel overwrote the queue or passed a bad event");

#[derive(PartialEq, Eq)]
enum Start {
    NotNow,
    Ran,
    Cancelled,
}

/// The `queue_t` of one stream's kernels.
pub(super) struct DeviceQueue {
    area: Shared<Area>,
    created: Instant,
}

impl DeviceQueue {
    pub(super) fn new(gpu: &Gpu) -> Result<Self, RunError> {
        let queue =
            Self { area: Shared::new(gpu, 1, "the device queue")?, created: Instant::now() };
        let area = queue.area();
        let header = &area.header;
        header.slot_count.store(SLOTS as u32, Relaxed);
        header.event_count.store(EVENTS as u32, Relaxed);
        header.used_events.store(address_of(&area.used_events), Relaxed);
        header.events.store(address_of(&area.events), Relaxed);
        header.used_slots.store(address_of(&area.used_slots), Relaxed);
        header.wait_list_length.store(WAIT_LIST_LENGTH as u32, Relaxed);
        header.kernarg_bytes.store(KERNARG_BYTES as u32, Relaxed);
        header.search_stride.store(1, Relaxed);
        for (index, slot) in area.slots.iter().enumerate() {
            slot.wait_list.store(address_of(&area.wait_lists[index]), Relaxed);
            slot.packet[KERNARG_WORD].store(address_of(&area.kernargs[index]), Relaxed);
        }
        Ok(queue)
    }

    fn area(&self) -> &Area {
        &self.area[0]
    }

    /// The value of the `hidden_default_queue` argument.
    pub(super) fn address(&self) -> u64 {
        address_of(self.area())
    }

    /// The value of the `hidden_completion_action` argument.
    pub(super) fn root_address(&self) -> u64 {
        address_of(&self.area().root)
    }

    /// Waits for the parent, then runs its descendants to the last.
    ///
    /// # Safety
    /// The caller vouches for the children as for the parent, and nobody else is submitting.
    pub(super) unsafe fn drain(
        &self,
        gpu: &Gpu,
        timeline: &Timeline,
        deadline: Option<Deadline>,
    ) -> Result<(), RunError> {
        timeline.wait(timeline.submitted(), deadline)?;
        let mut outcome = Ok(());
        loop {
            deadline.map_or(Ok(()), Deadline::check)?;
            let slots = self.area().slots.iter().enumerate();
            let mut open: Vec<_> = slots.filter(|(_, s)| s.state.load(Acquire) != FREE).collect();
            if open.is_empty() {
                return outcome;
            }
            open.sort_by_key(|(_, slot)| slot.command_id.load(Relaxed));
            let mut progress = false;
            for (index, slot) in open {
                // SAFETY: the caller's promise is the same.
                let start = unsafe { self.try_start(index, slot, timeline, deadline) }?;
                if start == Start::Cancelled {
                    outcome =
                        Err(RunError::Children("a child kernel waited for an event that failed"));
                }
                progress |= start != Start::NotNow;
                progress |= self.try_complete(index, slot, gpu)?;
            }
            if !progress {
                return Err(RunError::Children(
                    "child kernels wait for an event that nothing sets",
                ));
            }
        }
    }

    /// Runs a slot's kernel if its events have come. If one of them failed, it fails in turn.
    unsafe fn try_start(
        &self,
        index: usize,
        slot: &Slot,
        timeline: &Timeline,
        deadline: Option<Deadline>,
    ) -> Result<Start, RunError> {
        let state = slot.state.load(Acquire);
        if state != READY && state != MARKER {
            return Ok(Start::NotNow);
        }
        let list = self.area().wait_lists[index].get(..slot.wait_count.load(Relaxed) as usize);
        let awaited = list.ok_or(CORRUPT)?.iter().map(|entry| self.event(entry)?.ok_or(CORRUPT));
        let awaited = awaited.collect::<Result<Vec<_>, _>>()?;
        let statuses = || awaited.iter().map(|(_, event)| event.status.load(Acquire) as i32);
        if statuses().any(|status| status > 0) {
            return Ok(Start::NotNow);
        }
        let failure = statuses().find(|&status| status < 0);
        awaited.into_iter().for_each(|event| self.release(event));

        let start = self.now();
        if state == READY && failure.is_none() {
            let packet = bytemuck::cast(slot.packet.each_ref().map(|word| word.load(Relaxed)));
            let packet = DispatchPacket { header: DispatchPacket::HEADER, ..packet };
            // An empty range is no work, where a GPU would take it for a bad packet.
            if !packet.grid_size.contains(&0) {
                // SAFETY: the parent's program and this area are alive, and the caller vouches.
                unsafe { timeline.submit(&packet) }?;
                timeline.wait(timeline.submitted(), deadline)?;
            }
        }
        if let Some((_, event)) = self.event(&slot.completion)? {
            event.times[0].store(start, Relaxed);
            event.times[1].store(self.now(), Relaxed);
            if let Some(status) = failure {
                event.status.store(status as u32, Release);
            }
        }
        slot.state.store(ENDED, Release);
        Ok(if failure.is_some() { Start::Cancelled } else { Start::Ran })
    }

    /// Frees a slot whose kernel and descendants have all ended, and completes its event.
    fn try_complete(&self, index: usize, slot: &Slot, gpu: &Gpu) -> Result<bool, RunError> {
        if slot.state.load(Acquire) != ENDED || slot.open_children.load(Acquire) != 0 {
            return Ok(false);
        }
        let area = self.area();
        if let Some(found @ (_, event)) = self.event(&slot.completion)? {
            event.times[2].store(self.now(), Relaxed);
            let [start, end, all] = event.times.each_ref().map(|time| time.load(Relaxed));
            if let capture @ 1.. = event.capture.load(Relaxed) {
                gpu.poke(capture, &[end.wrapping_sub(start), all.wrapping_sub(start)])?;
            }
            event.status.store((event.status.load(Relaxed) as i32).min(0) as u32, Release);
            self.release(found);
        }
        let parent = element_at(&area.slots, slot.parent.load(Relaxed));
        parent.map_or(&area.root, |(_, parent)| parent).open_children.fetch_sub(1, Release);
        // The device library leaves the hidden arguments that it does not know as it finds them.
        area.kernargs[index].0.iter().for_each(|word| word.store(0, Relaxed));
        slot.state.store(FREE, Release);
        clear_bit(&area.used_slots, index);
        Ok(true)
    }

    fn event(&self, pointer: &AtomicU64) -> Result<Option<(usize, &Event)>, RunError> {
        match pointer.load(Relaxed) {
            0 => Ok(None),
            address => element_at(&self.area().events, address).map(Some).ok_or(CORRUPT),
        }
    }

    fn release(&self, (index, event): (usize, &Event)) {
        if event.references.fetch_sub(1, Release) == 1 {
            clear_bit(&self.area().used_events, index);
        }
    }

    fn now(&self) -> u64 {
        self.created.elapsed().as_nanos() as u64
    }
}

fn clear_bit(mask: &[AtomicU32], index: usize) {
    mask[index / 32].fetch_and(!(1 << (index % 32)), Release);
}
