//! An open GPU, and the state that its streams share.

use std::fmt;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use parking_lot::{Mutex, RwLock};
use rocclr_elfio::Target;

use super::RunError;
use super::hostcall::Heap;
use super::timeline::Timeline;
use crate::device::{Device, DeviceInfo};
use crate::printf::Channel;

type Printer = Arc<dyn Fn(Channel, &[u8]) + Send + Sync>;

/// An open GPU. It makes [streams](Self::stream) and [buffers](Self::alloc) and
/// [loads](Self::load) programs.
#[derive(Clone)]
pub struct Gpu(Arc<State>);

struct State {
    id: u64,
    timelines: Mutex<Vec<Arc<Timeline>>>,
    printer: RwLock<Printer>,
    stack_bytes: AtomicU32,
    heap: Heap,
    device: Box<dyn Device>,
}

impl Gpu {
    /// Takes over a device.
    pub fn new(device: impl Device + 'static) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(1);
        Self(Arc::new(State {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            timelines: Mutex::default(),
            printer: RwLock::new(Arc::new(print_to_process)),
            stack_bytes: device.info().limits.stack_bytes.into(),
            heap: Heap::default(),
            device: Box::new(device),
        }))
    }

    /// What this GPU is and what it can do.
    pub fn info(&self) -> &DeviceInfo {
        self.0.device.info()
    }

    /// What to build for.
    pub fn target(&self) -> Target {
        self.info().target
    }

    /// Sends what kernels print to `printer`, instead of the process's standard output and error.
    pub fn set_printer(&self, printer: impl Fn(Channel, &[u8]) + Send + Sync + 'static) {
        *self.0.printer.write() = Arc::new(printer);
    }

    /// Sets the stack that each work-item gets for recursion, indirect calls and `alloca`, in
    /// programs loaded from now on.
    pub fn set_stack_size(&self, bytes: u32) {
        self.0.stack_bytes.store(bytes, Ordering::Relaxed);
    }

    pub(super) fn stack_size(&self) -> u32 {
        self.0.stack_bytes.load(Ordering::Relaxed)
    }

    #[inline]
    pub(super) fn id(&self) -> u64 {
        self.0.id
    }

    pub(super) fn device(&self) -> &dyn Device {
        &*self.0.device
    }

    pub(super) fn heap(&self) -> &Heap {
        &self.0.heap
    }

    pub(super) fn print(&self, channel: Channel, text: &[u8]) {
        if !text.is_empty() {
            let printer = self.0.printer.read().clone();
            printer(channel, text);
        }
    }

    pub(super) fn start_timeline(&self) -> Result<Arc<Timeline>, RunError> {
        let timeline = Arc::new(Timeline::new(self.device().create_queue()?));
        self.0.timelines.lock().push(timeline.clone());
        Ok(timeline)
    }

    pub(super) fn end_timeline(&self, ended: &Arc<Timeline>) {
        self.0.timelines.lock().retain(|timeline| !Arc::ptr_eq(timeline, ended));
    }

    /// Those that have packets in flight, or something to let go of.
    pub(super) fn active_timelines(&self) -> Vec<Arc<Timeline>> {
        self.0.timelines.lock().iter().filter(|timeline| timeline.is_active()).cloned().collect()
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Gpu").field(&self.info().id).finish()
    }
}

/// Like C's `printf`, a kernel's goes on when the stream is closed.
fn print_to_process(channel: Channel, text: &[u8]) {
    let mut out: Box<dyn Write> = match channel {
        Channel::Stdout => Box::new(std::io::stdout().lock()),
        Channel::Stderr => Box::new(std::io::stderr().lock()),
    };
    _ = out.write_all(text).and_then(|()| out.flush());
}
