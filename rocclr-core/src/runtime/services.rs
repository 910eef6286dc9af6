//! What a stream sets up, on first need, for kernels that print, call the host or enqueue.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use rocclr_elfio::{ArgumentKind, HiddenKind};

use super::children::DeviceQueue;
use super::hostcall::Listener;
use super::shared::{Shared, address_of};
use super::timeline::{Deadline, Retiring, Timeline};
use super::{Gpu, RunError};
use crate::launch::{Environment, Refusal, Signature};
use crate::printf::PrintfTable;

/// The services that a kernel's launches need.
#[derive(Clone, Default)]
pub(super) struct Needs {
    printf: Option<Arc<PrintfTable>>,
    hostcall: bool,
    heap: bool,
    pub children: bool,
}

impl Needs {
    /// `None` for a kernel that needs nothing. `has_blocks` says that its program has kernels which
    /// can be enqueued: unoptimised code asks for the default queue whether or not it uses it.
    pub(super) fn of(
        signature: &Signature,
        formats: &Arc<PrintfTable>,
        has_blocks: bool,
    ) -> Option<Self> {
        let takes_queue =
            signature.metadata().arguments.iter().any(|a| a.kind == ArgumentKind::Queue);
        let has = |kind| signature.has_hidden(kind);
        let enqueues = has(HiddenKind::DefaultQueue) || has(HiddenKind::CompletionAction);
        let needs = Self {
            printf: has(HiddenKind::PrintfBuffer).then(|| formats.clone()),
            hostcall: has(HiddenKind::HostcallBuffer),
            heap: has(HiddenKind::HeapV1),
            children: takes_queue || enqueues && has_blocks,
        };
        (needs.printf.is_some() || needs.hostcall || needs.heap || needs.children).then_some(needs)
    }
}

/// The buffer starts with the count of bytes used and the count available.
const PRINTF_HEADER_WORDS: usize = 2;
const PRINTF_WORDS: usize = 1 << 20;

/// The services of one stream.
#[derive(Default)]
pub(super) struct Services {
    pub environment: Environment,
    printf_buffer: Option<Shared<AtomicU32>>,
    /// The formats of the launch that is using the buffer, and the packets that must end first.
    unprinted: Option<(Arc<PrintfTable>, u64)>,
    listener: Option<Retiring<Listener>>,
    device_queue: Option<DeviceQueue>,
}

impl Services {
    pub(super) fn new(gpu: &Gpu, timeline: &Timeline) -> Self {
        let queue = timeline.queue.addresses();
        let environment = Environment { queue, owner: gpu.id(), ..Environment::default() };
        Self { environment, ..Self::default() }
    }

    /// Makes the environment ready for the next packet of `timeline`.
    pub(super) fn provide(
        &mut self,
        signature: &Signature,
        needs: &Needs,
        gpu: &Gpu,
        timeline: &Timeline,
        deadline: Option<Deadline>,
    ) -> Result<(), RunError> {
        if needs.hostcall && self.listener.is_none() {
            if !gpu.info().host_atomics {
                let (service, device) =
                    ("hostcall (printf, assert, malloc)", gpu.info().to_string());
                let why = "it has no atomics that reach the host, such as PCIe's";
                return Err(signature.refuse(Refusal::Service { service, device, why }).into());
            }
            let listener = Listener::start(gpu)?;
            self.environment.hostcall_buffer = listener.address();
            self.listener = Some(Retiring::new(gpu, listener));
        }
        if needs.heap && self.environment.heap == 0 {
            self.environment.heap = gpu.heap().address(gpu.device())?;
        }
        if needs.children && self.device_queue.is_none() {
            let queue = self.device_queue.insert(DeviceQueue::new(gpu)?);
            self.environment.default_queue = queue.address();
            self.environment.completion_action = queue.root_address();
        }
        if needs.printf.is_some() {
            // Each launch gets the whole buffer, so that none loses text to those before it.
            if let Some((_, packets)) = self.unprinted {
                timeline.wait(packets, deadline)?;
                self.flush(gpu, packets)?;
            }
            if self.printf_buffer.is_none() {
                let buffer = Shared::<AtomicU32>::new(gpu, PRINTF_WORDS, "the printf buffer")?;
                buffer[1].store(4 * (PRINTF_WORDS - PRINTF_HEADER_WORDS) as u32, Relaxed);
                self.environment.printf_buffer = address_of(&*buffer);
                self.printf_buffer = Some(buffer);
            }
        }
        Ok(())
    }

    /// Follows up on the packet that was just submitted.
    ///
    /// # Safety
    /// As for [`DeviceQueue::drain`].
    pub(super) unsafe fn follow(
        &mut self,
        needs: &Needs,
        gpu: &Gpu,
        timeline: &Timeline,
        deadline: Option<Deadline>,
    ) -> Result<(), RunError> {
        let mut outcome = Ok(());
        if let Some(queue) = self.device_queue.as_ref().filter(|_| needs.children) {
            // SAFETY: the caller's promise is the same.
            outcome = unsafe { queue.drain(gpu, timeline, deadline) };
        }
        if let Some(formats) = &needs.printf {
            self.unprinted = Some((formats.clone(), timeline.submitted()));
        }
        if outcome.is_err() {
            self.device_queue = None;
            (self.environment.default_queue, self.environment.completion_action) = (0, 0);
        }
        outcome
    }

    /// Prints what the first `ended` packets left in the buffer, and reports failed hostcalls.
    pub(super) fn flush(&mut self, gpu: &Gpu, ended: u64) -> Result<(), RunError> {
        if let Some((formats, _)) = self.unprinted.take_if(|(_, packets)| *packets <= ended)
            && let Some(buffer) = &self.printf_buffer
        {
            let (header, records) = buffer.split_at(PRINTF_HEADER_WORDS);
            let used = header[0].swap(0, Relaxed) as usize / 4;
            // Cleared as it is read, since the compiler can leave out a string's terminator.
            let written = records.iter().take(used);
            let records: Vec<_> = written.clone().map(|word| word.load(Relaxed)).collect();
            written.for_each(|word| word.store(0, Relaxed));
            formats
                .render(bytemuck::cast_slice(&records), |channel, text| gpu.print(channel, text))?;
        }
        self.listener.as_ref().map_or(Ok(()), |listener| listener.check())
    }

    /// Gives up the hostcall buffer, whose packets a failed kernel may never have returned.
    pub(super) fn abandon_listener(&mut self) -> Option<Retiring<Listener>> {
        self.environment.hostcall_buffer = 0;
        self.listener.take()
    }
}
