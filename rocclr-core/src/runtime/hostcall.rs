//! Serves the calls that running HIP kernels make to the host: `printf`, `assert` and `malloc`.
//!
//! A wave pops a packet from the free stack, fills a slot for each active lane, pushes it on the
//! ready stack, rings the doorbell, and spins until the host clears the packet's ready flag.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::thread::JoinHandle;

use parking_lot::Mutex;

use super::shared::{Atomics, Shared, address_of};
use super::{Gpu, RunError};
use crate::device::{Device, DeviceError, Memory, MemoryKind, Signal};
use crate::printf;

#[repr(C)]
struct Control {
    headers: AtomicU64,
    payloads: AtomicU64,
    doorbell: AtomicU64,
    /// The stacks link packets by index, with a tag in the bits above `index_mask`. Zero is the end.
    free_stack: AtomicU64,
    ready_stack: AtomicU64,
    index_mask: AtomicU64,
}

#[repr(C)]
struct Header {
    next: AtomicU64,
    active_lanes: AtomicU64,
    service: AtomicU32,
    ready: AtomicU32,
}

#[repr(C)]
struct Payload([[AtomicU64; 8]; 64]);

// SAFETY: all its fields are atomic integers.
unsafe impl Atomics for Control {}
// SAFETY: as above.
unsafe impl Atomics for Header {}
// SAFETY: as above.
unsafe impl Atomics for Payload {}

const SERVICE_PRINTF: u32 = 2;
const SERVICE_MEMORY: u32 = 3;

/// The thread that serves one stream's calls.
pub(super) struct Listener {
    mailbox: Arc<Mailbox>,
    thread: Option<JoinHandle<()>>,
}

struct Mailbox {
    control: Shared<Control>,
    headers: Shared<Header>,
    payloads: Shared<Payload>,
    doorbell: Box<dyn Signal>,
    closing: AtomicBool,
    failure: Mutex<Option<RunError>>,
}

impl Listener {
    pub(super) fn start(gpu: &Gpu) -> Result<Self, DeviceError> {
        // Waves take it for granted that a packet is free.
        let packets = (gpu.info().max_waves as usize + 1).next_power_of_two();
        let label = "the hostcall buffer";
        let mailbox = Arc::new(Mailbox {
            control: Shared::new(gpu, 1, label)?,
            headers: Shared::new(gpu, packets, label)?,
            payloads: Shared::new(gpu, packets, label)?,
            doorbell: gpu.device().create_signal()?,
            closing: false.into(),
            failure: Mutex::default(),
        });
        let control = &mailbox.control[0];
        control.headers.store(address_of(&*mailbox.headers), Relaxed);
        control.payloads.store(address_of(&*mailbox.payloads), Relaxed);
        control.doorbell.store(mailbox.doorbell.handle(), Relaxed);
        control.index_mask.store(packets as u64 - 1, Relaxed);
        for (index, header) in mailbox.headers.iter().enumerate() {
            let link = (packets + index) as u64;
            header.next.store(control.free_stack.swap(link, Release), Relaxed);
        }

        let (served, gpu) = (mailbox.clone(), gpu.clone());
        let thread = std::thread::Builder::new()
            .name("hostcall".into())
            .spawn(move || served.serve(&gpu))
            .map_err(|why| {
                DeviceError::Driver(format!("cannot start the hostcall thread: {why}"))
            })?;
        Ok(Self { mailbox, thread: Some(thread) })
    }

    /// The value of the `hidden_hostcall_buffer` argument.
    pub(super) fn address(&self) -> u64 {
        address_of(&*self.mailbox.control)
    }

    /// Reports the first call that failed since the last check.
    pub(super) fn check(&self) -> Result<(), RunError> {
        self.mailbox.failure.lock().take().map_or(Ok(()), Err)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.mailbox.closing.store(true, Release);
        self.mailbox.doorbell.ring();
        if let Some(thread) = self.thread.take() {
            _ = thread.join();
        }
    }
}

impl Mailbox {
    fn serve(&self, gpu: &Gpu) {
        let mut messages = Messages::default();
        let mut rung = 0;
        while !self.closing.load(Acquire) {
            let mut link = self.control[0].ready_stack.swap(0, Acquire);
            if link == 0 {
                rung = self.doorbell.wait_for_change(rung);
            }
            // Bounded, since a stray store could tie the list in a loop.
            for _ in 0..self.headers.len() {
                if link == 0 {
                    break;
                }
                let index = link as usize % self.headers.len();
                let header = &self.headers[index];
                link = header.next.load(Relaxed);
                self.answer(header, &self.payloads[index], &mut messages, gpu);
                header.ready.store(0, Release);
            }
        }
    }

    fn answer(&self, header: &Header, payload: &Payload, messages: &mut Messages, gpu: &Gpu) {
        let active = header.active_lanes.load(Relaxed);
        for (_, slots) in payload.0.iter().enumerate().filter(|(lane, _)| active >> lane & 1 != 0) {
            let words = slots.each_ref().map(|slot| slot.load(Relaxed));
            let answer = match header.service.load(Relaxed) {
                SERVICE_PRINTF => messages.append(words, gpu),
                SERVICE_MEMORY => Ok(gpu.heap().request(gpu.device(), words[0], words[1])),
                other => Err(RunError::Hostcall(format!("service {other} is not provided"))),
            };
            let answer = answer.unwrap_or_else(|failure| {
                self.failure.lock().get_or_insert(failure);
                u64::MAX
            });
            slots[0].store(answer, Relaxed);
        }
    }
}

/// The `printf` calls that have begun to arrive, seven words at a time.
#[derive(Default)]
struct Messages {
    open: HashMap<u64, Vec<u64>>,
    last_id: u64,
}

impl Messages {
    const BEGIN: u64 = 1;
    const END: u64 = 2;
    const ID_SHIFT: u32 = 8;
    const MAX_WORDS: usize = 1 << 17;

    /// Answers with the descriptor for the next part, or after the last with the bytes printed.
    fn append(&mut self, [descriptor, words @ ..]: [u64; 8], gpu: &Gpu) -> Result<u64, RunError> {
        let mut id = descriptor >> Self::ID_SHIFT;
        if descriptor & Self::BEGIN != 0 {
            self.last_id += 1;
            id = self.last_id;
            self.open.insert(id, Vec::new());
        }
        let failure = |why: &str| RunError::Hostcall(why.into());
        let mut message = self.open.remove(&id).ok_or_else(|| failure("printf was not begun"))?;
        message.extend(&words[..descriptor as usize >> 5 & 7]);
        if message.len() > Self::MAX_WORDS {
            return Err(failure("printf was given more than 1 MiB"));
        }
        if descriptor & Self::END == 0 {
            self.open.insert(id, message);
            return Ok(id << Self::ID_SHIFT);
        }
        let (channel, text) = printf::render_message(&message)?;
        gpu.print(channel, &text);
        Ok(text.len() as u64)
    }
}

/// The memory behind a GPU's `malloc`. The device library carves it up, and asks the host for more.
#[derive(Default)]
pub(super) struct Heap {
    directory: Mutex<Option<Box<dyn Memory>>>,
    blocks: Mutex<HashMap<u64, Box<dyn Memory>>>,
}

impl Heap {
    const DIRECTORY_BYTES: usize = 128 << 10;
    /// The device library finds a slab from any address in it, so slabs are aligned to their size.
    const SLAB_BYTES: u64 = 2 << 20;

    /// The value of the `hidden_heap_v1` argument. All zeros is an empty heap.
    pub(super) fn address(&self, device: &dyn Device) -> Result<u64, DeviceError> {
        let mut directory = self.directory.lock();
        if let Some(memory) = &*directory {
            return Ok(memory.address());
        }
        let memory = device.allocate(Self::DIRECTORY_BYTES, MemoryKind::Device)?;
        memory.set_label(Box::new("the heap's directory"));
        Ok(directory.insert(memory).address())
    }

    /// Frees the block at `address`, or if that is zero allocates `size` bytes. Zero means failure.
    fn request(&self, device: &dyn Device, address: u64, size: u64) -> u64 {
        if address != 0 {
            self.blocks.lock().remove(&address);
            return 0;
        }
        if size == 0 || size > device.info().memory_bytes {
            return 0;
        }
        let alignment = if size == Self::SLAB_BYTES { size } else { 1 };
        let Ok(memory) = device.allocate((size + alignment - 1) as usize, MemoryKind::Device)
        else {
            return 0;
        };
        memory.set_label(Box::new("a block from malloc"));
        let address = memory.address().next_multiple_of(alignment);
        self.blocks.lock().insert(address, memory);
        address
    }
}
