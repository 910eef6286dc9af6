//! The host's side of an AQL queue.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::Mutex;

use crate::event::Event;
use crate::memory::{Access, Allocation, host_pointer};
use crate::signal::INTERRUPT;
use crate::{Error, Fault, Gpu, LOCAL_APERTURE, PRIVATE_APERTURE, command};

/// The size of an AQL packet in bytes.
pub const PACKET_SIZE: usize = 64;
/// The header of a slot that holds no packet.
pub(crate) const EMPTY_HEADER: u32 = 1;

/// `amd_queue_t`, which kernels see through their queue pointer.
#[repr(C)]
#[derive(Default)]
pub(crate) struct QueueBlock {
    kind: u32,
    features: u32,
    ring: u64,
    doorbell_signal: u64,
    packets: u64,
    id: u64,
    reserved1: [u64; 2],
    pub(crate) write_index: AtomicU64,
    local_aperture_high: u32,
    private_aperture_high: u32,
    reserved2: [u64; 7],
    pub(crate) read_index: AtomicU64,
    reserved3: [u64; 15],
}

/// Why [`Queue::wait`] failed.
#[derive(Clone, Debug, thiserror::Error)]
pub enum WaitError {
    /// The packet has not ended yet, and goes on running.
    #[error("the packet did not end in time")]
    Timeout,
    /// The packet failed, or was skipped because an earlier one had.
    #[error(transparent)]
    Fault(Arc<Fault>),
}

/// A fault, and the end of the packets skipped for it: `u64::MAX` until a waiter has been told.
pub(crate) struct Failure {
    pub(crate) fault: Arc<Fault>,
    pub(crate) end: u64,
}

pub(crate) struct Shared {
    block: Allocation,
    ring: Allocation,
    pub(crate) mask: u64,
    pub(crate) times: Box<[[AtomicU64; 2]]>,
    pub(crate) doorbell: Event,
    pub(crate) progress: Event,
    /// Packets below this index are stopped.
    pub(crate) stop_before: AtomicU64,
    pub(crate) closing: AtomicBool,
    pub(crate) scratch_bytes_per_wave: AtomicU64,
    pub(crate) failures: Mutex<VecDeque<Failure>>,
}

impl Shared {
    #[inline]
    pub(crate) fn address(&self) -> u64 {
        self.block.address()
    }

    #[inline]
    pub(crate) fn block(&self) -> &QueueBlock {
        // SAFETY: `Queue::new` wrote a block there; only its atomics change once it is in use.
        unsafe { &*host_pointer(self.address()) }
    }

    #[inline]
    pub(crate) fn slot_address(&self, index: u64) -> u64 {
        self.ring.address() + (index & self.mask) * PACKET_SIZE as u64
    }

    #[inline]
    pub(crate) fn header(&self, index: u64) -> &AtomicU32 {
        // SAFETY: the slot is inside the ring, and aligned.
        unsafe { &*host_pointer(self.slot_address(index)) }
    }

    #[inline]
    fn has_room_for(&self, index: u64) -> bool {
        index.wrapping_sub(self.block().read_index.load(SeqCst)) <= self.mask
    }
}

/// A ring of AQL packets, which a thread of its own runs one after another.
///
/// After a fault the queue skips every packet, though it completes their signals, until
/// [`wait`](Self::wait) has returned that fault. Packets submitted after that run as usual.
/// Dropping the queue stops whatever it has not finished.
pub struct Queue {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Queue {
    pub(crate) fn new(gpu: Gpu, packets: u32) -> Result<Self, Error> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        if !packets.is_power_of_two() {
            return Err(Error::QueueSize(packets));
        }
        let ring = Allocation::new(packets as usize * PACKET_SIZE, Access::Read, "the queue")?;
        let block = Allocation::new(size_of::<QueueBlock>(), Access::Read, "the queue's header")?;
        let contents = QueueBlock {
            features: 1,
            ring: ring.address(),
            packets: packets.into(),
            id: NEXT_ID.fetch_add(1, Relaxed),
            local_aperture_high: (LOCAL_APERTURE >> 32) as u32,
            private_aperture_high: (PRIVATE_APERTURE >> 32) as u32,
            ..QueueBlock::default()
        };
        // SAFETY: the allocation is new, aligned and of this size.
        unsafe { block.as_ptr().cast::<QueueBlock>().write(contents) };
        let shared = Arc::new(Shared {
            block,
            ring,
            mask: u64::from(packets) - 1,
            times: (0..packets).map(|_| Default::default()).collect(),
            doorbell: Event::new(),
            progress: Event::new(),
            stop_before: AtomicU64::new(0),
            scratch_bytes_per_wave: AtomicU64::new(u64::MAX),
            closing: AtomicBool::new(false),
            failures: Mutex::default(),
        });
        (0..=shared.mask).for_each(|index| shared.header(index).store(EMPTY_HEADER, Relaxed));
        let served = shared.clone();
        let thread = std::thread::Builder::new()
            .name("emulated queue".into())
            .spawn(move || command::serve(&gpu, &served))
            .map_err(Error::Thread)?;
        Ok(Self { shared, thread: Some(thread) })
    }

    /// The address of the `amd_queue_t`, which starts with an `hsa_queue_t`. Its doorbell signal
    /// is left 0, for an HSA runtime to fill in.
    #[inline]
    pub fn address(&self) -> u64 {
        self.shared.address()
    }

    /// The number of packets that the ring holds.
    #[inline]
    pub fn capacity(&self) -> u32 {
        self.shared.mask as u32 + 1
    }

    /// The index of the next packet to be reserved. Use `SeqCst` to change it.
    #[inline]
    pub fn write_index(&self) -> &AtomicU64 {
        &self.shared.block().write_index
    }

    /// The scratch that the runtime has set aside for each wave, which has no limit until it is
    /// set. A dispatch whose work-items need more fails.
    #[inline]
    pub fn scratch_bytes_per_wave(&self) -> &AtomicU64 {
        &self.shared.scratch_bytes_per_wave
    }

    /// The number of packets that have ended.
    #[inline]
    pub fn read_index(&self) -> u64 {
        self.shared.block().read_index.load(SeqCst)
    }

    /// Takes the next index, and blocks until the packet [`capacity`](Self::capacity) before it
    /// has ended. The queue goes no further until this index is [published](Self::publish).
    #[inline]
    pub fn reserve(&self) -> u64 {
        let index = self.write_index().fetch_add(1, SeqCst);
        if !self.shared.has_room_for(index) {
            self.wait_for_room(index);
        }
        index
    }

    #[cold]
    fn wait_for_room(&self, index: u64) {
        self.shared.progress.wait(None, || self.shared.has_room_for(index));
    }

    /// Writes a packet at a reserved index, header last, and rings the doorbell.
    ///
    /// # Safety
    /// `index` must come from [`reserve`](Self::reserve) and be published once. Until the packet
    /// has ended, Rust references must not cover memory that its kernel writes, nor may the host
    /// write what it reads, except through atomics.
    #[inline]
    pub unsafe fn publish(&self, index: u64, packet: &[u8; PACKET_SIZE]) {
        let [a, b, c, d, body @ ..] = *packet;
        let (slot, header) = (self.shared.slot_address(index), self.shared.header(index));
        // SAFETY: the caller has reserved this slot, so nobody else touches its body.
        unsafe { host_pointer::<[u8; 60]>(slot + 4).write(body) };
        header.store(u32::from_le_bytes([a, b, c, d]), SeqCst);
        self.shared.doorbell.notify();
    }

    /// Reserves an index and publishes `packet` there.
    ///
    /// # Safety
    /// As for [`publish`](Self::publish).
    #[inline]
    pub unsafe fn submit(&self, packet: &[u8; PACKET_SIZE]) -> u64 {
        let index = self.reserve();
        // SAFETY: the index is fresh, and the caller vouches for the packet.
        unsafe { self.publish(index, packet) };
        index
    }

    /// Wakes the queue, for those who write packets into the ring themselves.
    pub fn ring_doorbell(&self) {
        std::sync::atomic::fence(SeqCst);
        self.shared.doorbell.notify();
    }

    /// Blocks until the packet at `index` has ended.
    pub fn wait(&self, index: u64, timeout: Option<Duration>) -> Result<(), WaitError> {
        if !self.shared.progress.wait(timeout, || self.read_index() > index) {
            return Err(WaitError::Timeout);
        }
        let mut failures = self.shared.failures.lock();
        let Some(failure) = failures.iter_mut().rfind(|f| (f.fault.packet..f.end).contains(&index))
        else {
            return Ok(());
        };
        if failure.end == u64::MAX {
            failure.end = self.write_index().load(SeqCst);
        }
        Err(WaitError::Fault(failure.fault.clone()))
    }

    /// When an ended packet started and ended, by [`now`](crate::now). The answer holds until
    /// [`capacity`](Self::capacity) later packets have been reserved.
    pub fn times(&self, index: u64) -> Range<u64> {
        let [start, end] = &self.shared.times[(index & self.shared.mask) as usize];
        start.load(Relaxed)..end.load(Relaxed)
    }

    /// Ends the running packet with [`Cause::Stopped`](crate::Cause::Stopped), and so skips those
    /// behind it. Returns at once, and does nothing to an idle queue.
    pub fn stop(&self) {
        self.shared.stop_before.fetch_max(self.write_index().load(SeqCst), SeqCst);
        INTERRUPT.notify();
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        self.shared.closing.store(true, SeqCst);
        self.stop();
        self.shared.doorbell.notify();
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}
