//! An in-order queue of launches.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;

use super::kernarg_pool::KernargPool;
use super::module::Launchable;
use super::services::Services;
use super::timeline::{Deadline, Timeline};
use super::{Gpu, Kernel, RunError};
use crate::device::DeviceError;
use crate::launch::{Argument, DispatchPacket, Grid, Placement, Refusal};

/// Runs launches and copies in the order given. Different streams run side by side.
///
/// A kernel's fault is returned once, by the next call that waits: a copy,
/// [`synchronize`](Self::synchronize), or a launch that needs room. Launches submitted in between
/// are skipped, and the stream is then usable again. Dropping a stream waits for it.
pub struct Stream {
    state: Mutex<State>,
    timeline: Arc<Timeline>,
    gpu: Gpu,
}

struct State {
    kernargs: KernargPool,
    services: Services,
    timeout: Option<Duration>,
}

/// A place in a stream's launches. Later ones are greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Checkpoint(u64);

/// What a launch would hand to the GPU.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// The kernarg segment.
    pub kernarg: Vec<u8>,
    /// The packet.
    pub packet: DispatchPacket,
}

impl Gpu {
    /// Starts a stream.
    pub fn stream(&self) -> Result<Stream, RunError> {
        let kernargs = KernargPool::new(self)?;
        let timeline = self.start_timeline()?;
        let services = Services::new(self, &timeline);
        let state = State { kernargs, services, timeout: None };
        Ok(Stream { state: Mutex::new(state), timeline, gpu: self.clone() })
    }
}

impl Stream {
    /// The GPU that it runs on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Starts a kernel, and returns without waiting unless the kernel enqueues others.
    ///
    /// # Safety
    /// The arguments' number, kinds and sizes are checked, but what the kernel does is not. It must
    /// stay within the memory that it is given, and must not race with the host or with other
    /// streams. On a real GPU a stray store can reach any memory that is shared with the host.
    #[inline]
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        grid: impl Into<Grid>,
        arguments: &[Argument<'_>],
    ) -> Result<(), RunError> {
        // SAFETY: the caller's promise is the same.
        unsafe { self.dispatch(&kernel.launchable, &grid.into(), arguments) }
    }

    /// # Safety
    /// As for [`launch`](Self::launch), and the kernel's code must outlive the packet.
    pub(super) unsafe fn dispatch(
        &self,
        kernel: &Launchable,
        grid: &Grid,
        arguments: &[Argument<'_>],
    ) -> Result<(), RunError> {
        let state = &mut *self.state.lock();
        let (packet, _) = self.write_arguments(state, kernel, grid, arguments)?;
        // SAFETY: the lock keeps submissions apart, the pool keeps the arguments, and code and
        // buffers that are dropped from now on wait for this packet.
        unsafe { self.timeline.submit(&packet) }?;
        if let Some(needs) = &kernel.needs {
            let deadline = state.timeout.map(Deadline::after);
            // SAFETY: the caller vouches for the kernel, and the lock is held.
            unsafe { state.services.follow(needs, &self.gpu, &self.timeline, deadline) }?;
        }
        Ok(())
    }

    /// Does all of a launch but start it.
    pub fn prepare(
        &self,
        kernel: &Kernel,
        grid: impl Into<Grid>,
        arguments: &[Argument<'_>],
    ) -> Result<Prepared, RunError> {
        let state = &mut *self.state.lock();
        let (packet, kernarg) =
            self.write_arguments(state, &kernel.launchable, &grid.into(), arguments)?;
        Ok(Prepared { kernarg: kernarg.to_vec(), packet })
    }

    #[inline(always)]
    fn write_arguments<'s>(
        &self,
        State { kernargs, services, timeout }: &'s mut State,
        kernel: &Launchable,
        grid: &Grid,
        arguments: &[Argument<'_>],
    ) -> Result<(DispatchPacket, &'s [u8]), RunError> {
        let signature = &kernel.signature;
        if kernel.owner != services.environment.owner {
            return Err(signature.refuse(Refusal::ForeignKernel).into());
        }
        let deadline = || timeout.map(Deadline::after);
        if let Some(needs) = &kernel.needs {
            services.provide(signature, needs, &self.gpu, &self.timeline, deadline())?;
        }
        let size = signature.kernarg_size();
        let (kernarg_address, kernarg) =
            kernargs.take(size, kernel.kernarg_alignment, &self.timeline, deadline)?;
        let placement = Placement { kernel_object: kernel.descriptor_address, kernarg_address };
        let packet =
            signature.prepare(grid, arguments, &services.environment, placement, kernarg)?;
        Ok((packet, kernarg))
    }

    /// Waits for every launch so far, and prints what they printed.
    pub fn synchronize(&self) -> Result<(), RunError> {
        self.wait(Checkpoint(u64::MAX))
    }

    /// Marks the end of the launches so far, to [`wait`](Self::wait) for them and no later ones.
    #[inline]
    pub fn checkpoint(&self) -> Checkpoint {
        // Taken so as not to come between a parent kernel and its children.
        let _state = self.state.lock();
        Checkpoint(self.timeline.submitted())
    }

    /// Like [`synchronize`](Self::synchronize), for the launches before a checkpoint of this stream.
    pub fn wait(&self, checkpoint: Checkpoint) -> Result<(), RunError> {
        let state = self.state.lock();
        let (packets, timeout) = (checkpoint.0.min(self.timeline.submitted()), state.timeout);
        drop(state);
        let waited = self.timeline.wait(packets, timeout.map(Deadline::after));
        let mut state = self.state.lock();
        let flushed = state.services.flush(&self.gpu, packets);
        let listener = waited.is_err().then(|| state.services.abandon_listener());
        drop(state);
        drop(listener);
        self.timeline.release();
        waited.and(flushed)
    }

    /// Stops a kernel for which any one call has waited this long. There is no limit at first.
    pub fn set_timeout(&self, timeout: Option<Duration>) {
        self.state.lock().timeout = timeout;
    }

    /// Ends the launches in flight, from any thread. The next wait returns
    /// [`DeviceError::Stopped`] if there were any.
    pub fn stop(&self) {
        self.timeline.queue.stop();
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        match self.synchronize() {
            Ok(()) | Err(RunError::Device(DeviceError::Stopped)) => {}
            Err(error) => {
                log::error!("a stream was dropped with an error that nobody saw: {error}")
            }
        }
        self.gpu.end_timeline(&self.timeline);
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Stream").field(&self.gpu).finish()
    }
}
