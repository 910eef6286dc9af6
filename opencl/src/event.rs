//! Events: the progress of a command, or whatever the application wants them to stand for.

use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::{Condvar, Mutex, MutexGuard};
use rocclr::Checkpoint;

use crate::context::Context;
use crate::engine::Engine;
use crate::ffi::{Answer, Host, In, Kind, Object, Result, Shared, ensure, fail, unknown_query};
use crate::queue::Queue;

type Listener = unsafe extern "C" fn(cl_event, cl_int, *mut c_void);

pub(crate) struct Event {
    origin: Origin,
    command: cl_command_type,
    progress: Mutex<Progress>,
    changed: Condvar,
}

enum Origin {
    Command(Shared<Queue>),
    User(Shared<Context>),
}

#[derive(Default)]
struct Progress {
    /// Counts down from `CL_QUEUED` to `CL_COMPLETE`, or goes below for an error.
    status: cl_int,
    /// When each status was reached, if the queue profiles.
    times: Option<[cl_ulong; 4]>,
    /// Set once the command is on the device. Nothing notices its end until somebody waits for this.
    checkpoint: Option<Checkpoint>,
    /// The application wants to hear of the end without waiting for it.
    watched: bool,
    listeners: Vec<(cl_int, Listener, Host)>,
}

/// Callbacks that are due. They are made when this is dropped, so no lock may be held then.
#[must_use]
pub(crate) struct Due {
    event: Shared<Event>,
    calls: Vec<(cl_int, Listener, Host)>,
    has_moved: bool,
}

impl Drop for Due {
    fn drop(&mut self) {
        for &(status, listener, data) in &self.calls {
            // SAFETY: the application asked for this call.
            unsafe { listener(self.event.handle(), status, data.pointer()) };
        }
    }
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
    const NAME: &str = "an event";
}

/// The host's clock, in nanoseconds.
pub(crate) fn now() -> cl_ulong {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a `timespec`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

impl Event {
    pub(crate) fn queued(queue: &Object<Queue>, command: cl_command_type) -> Shared<Self> {
        let times = queue.profiles().then(|| [now(); 4]);
        let progress = Progress { status: CL_QUEUED, times, ..Progress::default() };
        Self::new(Origin::Command(queue.share()), command, progress)
    }

    fn new(origin: Origin, command: cl_command_type, progress: Progress) -> Shared<Self> {
        Object::new(Self { origin, command, progress: progress.into(), changed: Condvar::new() })
    }

    pub(crate) fn context(&self) -> &Object<Context> {
        match &self.origin {
            Origin::Command(queue) => &queue.context,
            Origin::User(context) => context,
        }
    }

    fn queue(&self) -> Option<&Object<Queue>> {
        if let Origin::Command(queue) = &self.origin { Some(queue) } else { None }
    }

    pub(crate) fn engine(&self) -> Option<&Arc<Engine>> {
        self.queue()?.engine().ok()
    }

    pub(crate) fn status(&self) -> cl_int {
        self.progress.lock().status
    }

    /// Notes that the command is on the device, and says whether the event is watched.
    pub(crate) fn launched(&self, checkpoint: Checkpoint) -> bool {
        let mut progress = self.progress.lock();
        progress.checkpoint = Some(checkpoint);
        progress.status = CL_SUBMITTED;
        self.changed.notify_all();
        progress.watched
    }

    /// Blocks until the event has ended, and returns its last status.
    pub(crate) fn wait(&self) -> cl_int {
        let mut progress = self.progress.lock();
        while progress.status > CL_COMPLETE {
            match progress.checkpoint.zip(self.engine()) {
                Some((checkpoint, engine)) => {
                    MutexGuard::unlocked(&mut progress, || engine.settle(checkpoint));
                }
                None => self.changed.wait(&mut progress),
            }
        }
        progress.status
    }

    /// Sees to it that the event ends though nobody waits for it.
    fn watch(&self) {
        let mut progress = self.progress.lock();
        let is_news = !std::mem::replace(&mut progress.watched, true);
        let is_in_flight = progress.checkpoint.is_some() && progress.status > CL_COMPLETE;
        drop(progress);
        if let Some(engine) = self.engine().filter(|_| is_news && is_in_flight) {
            engine.watch();
        }
    }

    /// Passes on a status that the application is about to see.
    pub(crate) fn show(&self, status: cl_int) -> cl_int {
        if let Some(engine) = self.engine().filter(|_| status < CL_COMPLETE) {
            engine.forgive();
        }
        status
    }
}

impl Object<Event> {
    /// Moves on to `status`, unless the event is past that or has ended.
    pub(crate) fn advance(self: Arc<Self>, status: cl_int) -> Due {
        let mut progress = self.progress.lock();
        let before = progress.status;
        let has_moved = before > status.max(CL_COMPLETE);
        if has_moved {
            progress.status = status;
            if let Some(times) = &mut progress.times {
                times[..before as usize].fill(now());
            }
            self.changed.notify_all();
        }
        let status = progress.status;
        let due = progress.listeners.extract_if(.., |(wanted, ..)| status <= *wanted);
        let told = |wanted| if status < CL_COMPLETE { status } else { wanted };
        let mut calls: Vec<_> =
            due.map(|(wanted, call, data)| (told(wanted), call, data)).collect();
        calls.sort_by_key(|&(status, ..)| -status);
        drop(progress);
        Due { event: self, calls, has_moved }
    }
}

pub(crate) fn clCreateUserEvent(context: Shared<Context>) -> Result<Shared<Event>> {
    let progress = Progress { status: CL_SUBMITTED, ..Progress::default() };
    Ok(Event::new(Origin::User(context), CL_COMMAND_USER, progress))
}

pub(crate) fn clSetUserEventStatus(event: Shared<Event>, status: cl_int) -> Result {
    ensure(event.queue().is_none(), CL_INVALID_EVENT, "it is not a user event")?;
    ensure(status <= CL_COMPLETE, CL_INVALID_VALUE, "the status must be complete or negative")?;
    ensure(event.advance(status).has_moved, CL_INVALID_OPERATION, "its status was set before")
}

pub(crate) fn clWaitForEvents(count: cl_uint, events: In<cl_event>) -> Result {
    let events = events.some_objects::<Event>(count)?;
    events.iter().try_for_each(|event| events[0].context().check_same(event.context()))?;
    let worst = events.iter().map(|event| event.show(event.wait())).min();
    let code = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    ensure(worst == Some(CL_COMPLETE), code, "an event ended with an error")
}

pub(crate) fn clSetEventCallback(
    event: Shared<Event>,
    status: cl_int,
    listener: Option<Listener>,
    data: Host,
) -> Result {
    let Some(listener) = listener else { return fail(CL_INVALID_VALUE, "the callback is null") };
    let is_valid = matches!(status, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE);
    ensure(is_valid, CL_INVALID_VALUE, "there are no callbacks for that status")?;
    event.progress.lock().listeners.push((status, listener, data));
    event.watch();
    drop(event.advance(CL_QUEUED));
    Ok(())
}

pub(crate) fn clGetEventInfo(event: &Object<Event>, name: cl_event_info) -> Result<Answer> {
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue().into(),
        CL_EVENT_CONTEXT => event.context().into(),
        CL_EVENT_COMMAND_TYPE => event.command.into(),
        CL_EVENT_REFERENCE_COUNT => event.references().into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => {
            event.watch();
            event.show(event.status()).into()
        }
        _ => return unknown_query(name),
    })
}

pub(crate) fn clGetEventProfilingInfo(
    event: &Object<Event>,
    name: cl_profiling_info,
) -> Result<Answer> {
    let status = match name {
        CL_PROFILING_COMMAND_QUEUED => CL_QUEUED,
        CL_PROFILING_COMMAND_SUBMIT => CL_SUBMITTED,
        CL_PROFILING_COMMAND_START => CL_RUNNING,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => CL_COMPLETE,
        _ => return unknown_query(name),
    };
    let progress = event.progress.lock();
    match progress.times.filter(|_| progress.status == CL_COMPLETE) {
        Some(times) => Ok(times[status as usize].into()),
        None => fail(CL_PROFILING_INFO_NOT_AVAILABLE, "it is not a completed, profiled command"),
    }
}
