//! Runs a queue's commands in order.
//!
//! A command that has nothing to wait for goes to the stream on the caller's thread. Any other joins
//! a backlog, which a thread of the queue's own works through, so that enqueueing never waits for
//! an event.
//!
//! After a kernel fails, so does every command, until the application has seen an error.

use std::collections::VecDeque;
use std::io::Write;
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::{Condvar, Mutex, MutexGuard};
use rocclr::{Checkpoint, Stream};

use crate::context::Context;
use crate::event::{Due, Event};
use crate::ffi::{Error, Object, Result, Shared, fail};

/// How many events may be in flight before the queue's thread starts to end them.
const MAX_UNWATCHED: usize = 4096;

/// Dropping it can call the application, so that is never done under a lock.
pub(crate) trait Work: Fn(&Stream) -> Result + Send + 'static {}
impl<F: Fn(&Stream) -> Result + Send + 'static> Work for F {}

/// Something that must outlast launches. Dropping it can call the application too.
pub(crate) type Kept = Arc<dyn Send + Sync>;

/// Where a command's work happens.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    /// It hands something to the device, or nothing, and returns.
    Device,
    /// It needs the device idle, and has ended when it returns.
    Host,
}

pub(crate) struct Command {
    pub after: Vec<Shared<Event>>,
    pub event: Option<Shared<Event>>,
    pub place: Place,
    pub work: Box<dyn Work>,
}

pub(crate) struct Engine {
    stream: Stream,
    context: Weak<Object<Context>>,
    /// Held from a wait on the stream until its outcome is recorded, since a fault is returned once.
    settling: Mutex<()>,
    state: Mutex<State>,
    wake: Condvar,
}

struct State {
    backlog: VecDeque<Command>,
    /// Some thread is carrying out a command.
    busy: bool,
    in_flight: VecDeque<(Checkpoint, Shared<Event>)>,
    kept: Vec<(Checkpoint, Kept)>,
    settled: Checkpoint,
    /// The queue's thread is to end the events in flight.
    watched: bool,
    failure: Option<Error>,
    has_thread: bool,
    closing: bool,
}

impl State {
    #[inline]
    fn is_free(&self) -> bool {
        !self.busy && self.backlog.is_empty()
    }
}

impl Engine {
    pub(crate) fn new(stream: Stream, context: &Shared<Context>) -> Arc<Self> {
        let state = State {
            backlog: VecDeque::new(),
            busy: false,
            in_flight: VecDeque::new(),
            kept: Vec::new(),
            settled: stream.checkpoint(),
            watched: false,
            failure: None,
            has_thread: false,
            closing: false,
        };
        let (settling, state, wake) = (Mutex::new(()), state.into(), Condvar::new());
        let engine =
            Arc::new(Self { stream, context: Arc::downgrade(context), settling, state, wake });
        context.add_engine(&engine);
        engine
    }

    /// Whether a command given now would have to wait for `event`, or fail because of it.
    pub(crate) fn is_held_by(self: &Arc<Self>, event: &Event) -> bool {
        match event.status() {
            CL_COMPLETE => false,
            status => status < CL_COMPLETE || !self.owns(event),
        }
    }

    fn owns(self: &Arc<Self>, event: &Event) -> bool {
        event.engine().is_some_and(|engine| Arc::ptr_eq(engine, self))
    }

    /// Hands `launch` the stream, unless other commands come first. Says whether it did.
    #[inline]
    pub(crate) fn try_launch(
        self: &Arc<Self>,
        event: Option<&Shared<Event>>,
        launch: impl FnOnce(&Stream) -> Result,
    ) -> Result<bool> {
        let state = self.state.lock();
        if !state.is_free() || state.failure.is_some() {
            return Ok(false);
        }
        self.launch(state, event, launch).map(|()| true)
    }

    /// The error is for a launch that never started. A fault goes to the events in flight.
    #[inline]
    fn launch(
        self: &Arc<Self>,
        mut state: MutexGuard<State>,
        event: Option<&Shared<Event>>,
        launch: impl FnOnce(&Stream) -> Result,
    ) -> Result {
        let fault = match launch(&self.stream) {
            Err(error) if !error.is_fault() => return Err(error),
            outcome => outcome.err(),
        };
        if let Some(event) = event {
            let checkpoint = self.stream.checkpoint();
            state.in_flight.push_back((checkpoint, event.clone()));
            if event.launched(checkpoint) || state.in_flight.len() >= MAX_UNWATCHED {
                self.start_watching(&mut state);
            }
        }
        if let Some(fault) = fault {
            let due = state.fail(&fault);
            drop(state);
            self.report(&fault);
            drop(due);
        }
        Ok(())
    }

    /// Carries out host work on this thread if the caller would wait for it anyway, or if it can
    /// start at once. Otherwise gives the work back.
    pub(crate) fn try_perform<W: Work>(
        self: &Arc<Self>,
        event: Option<&Shared<Event>>,
        blocking: bool,
        work: W,
    ) -> std::result::Result<Result, W> {
        let mut state = self.state.lock();
        if !state.is_free() || !blocking && state.settled != self.stream.checkpoint() {
            return Err(work);
        }
        state.busy = true;
        let outcome = MutexGuard::unlocked(&mut state, || self.perform(event, work));
        state.busy = false;
        if !state.backlog.is_empty() {
            self.wake.notify_one();
        }
        Ok(outcome)
    }

    fn perform(&self, event: Option<&Shared<Event>>, work: impl Work) -> Result {
        let advance = |status| drop(event.map(|event| event.clone().advance(status)));
        advance(CL_SUBMITTED);
        self.settle(self.stream.checkpoint());
        let failure = self.state.lock().failure.clone();
        let outcome = failure.map_or_else(
            || {
                advance(CL_RUNNING);
                Error::catch(|| work(&self.stream)).inspect_err(|error| self.fail(error))
            },
            Err,
        );
        drop(work);
        advance(outcome.as_ref().map_or_else(Error::code, |()| CL_COMPLETE));
        outcome
    }

    pub(crate) fn defer(self: &Arc<Self>, command: Command) -> Result {
        let mut state = self.state.lock();
        self.rouse(&mut state)?;
        state.backlog.push_back(command);
        Ok(())
    }

    /// Waits for the launches up to `checkpoint`, and ends their events.
    pub(crate) fn settle(&self, checkpoint: Checkpoint) {
        loop {
            let settling = self.settling.lock();
            // One event at a time, so that a fault spares those before it.
            let first = self.state.lock().in_flight.front().map(|&(first, _)| first);
            let step = first.map_or(checkpoint, |first| first.min(checkpoint));
            let fault = self.stream.wait(step).err().map(Error::from);
            let mut state = self.state.lock();
            state.settled = state.settled.max(step);
            let mut due = fault.as_ref().map(|fault| state.fail(fault)).unwrap_or_default();
            while let Some((_, event)) = state.in_flight.pop_front_if(|(end, _)| *end <= step) {
                due.push(event.advance(CL_COMPLETE));
            }
            let freed: Vec<_> = state.kept.extract_if(.., |(end, _)| *end <= step).collect();
            drop(state);
            MutexGuard::unlock_fair(settling);
            fault.inspect(|fault| self.report(fault));
            drop((due, freed));
            if step == checkpoint {
                return;
            }
        }
    }

    /// Has the events in flight ended without anybody waiting for them.
    pub(crate) fn watch(self: &Arc<Self>) {
        let mut state = self.state.lock();
        if !state.in_flight.is_empty() {
            self.start_watching(&mut state);
        }
    }

    /// Holds `value` until the launches so far have ended.
    pub(crate) fn keep(self: &Arc<Self>, value: &Kept) {
        let checkpoint = self.stream.checkpoint();
        let mut state = self.state.lock();
        if state.settled < checkpoint {
            state.kept.push((checkpoint, value.clone()));
            self.start_watching(&mut state);
        }
    }

    fn start_watching(self: &Arc<Self>, state: &mut State) {
        state.watched = true;
        // With no thread to be had, the events still end at the next wait.
        _ = self.rouse(state);
    }

    /// The application has seen an error, so later commands may run.
    pub(crate) fn forgive(&self) {
        self.state.lock().failure = None;
    }

    /// No more commands will come. Those that are left still run.
    pub(crate) fn close(&self) {
        let mut state = self.state.lock();
        state.closing = true;
        self.wake.notify_one();
        if state.is_free() {
            drop(state);
            self.settle(self.stream.checkpoint());
        }
    }

    fn fail(&self, error: &Error) {
        let due = self.state.lock().fail(error);
        self.report(error);
        drop(due);
    }

    /// An error code cannot say what went wrong in a kernel, so the text always goes somewhere.
    fn report(&self, error: &Error) {
        if !self.context.upgrade().is_some_and(|context| context.notify(error)) {
            _ = writeln!(std::io::stderr(), "rocclr: {}", error.why());
        }
    }

    fn rouse(self: &Arc<Self>, state: &mut State) -> Result {
        if !state.has_thread {
            let engine = self.clone();
            let thread = std::thread::Builder::new().name("OpenCL queue".into());
            thread.spawn(move || engine.serve()).or_else(|why| fail(CL_OUT_OF_HOST_MEMORY, why))?;
            state.has_thread = true;
        }
        self.wake.notify_one();
        Ok(())
    }

    fn serve(self: &Arc<Self>) {
        let mut state = self.state.lock();
        while !(state.closing && state.backlog.is_empty()) {
            let is_busy = state.busy;
            if std::mem::take(&mut state.watched) {
                MutexGuard::unlocked(&mut state, || self.settle(self.stream.checkpoint()));
            } else if let Some(command) = state.backlog.pop_front_if(|_| !is_busy) {
                state.busy = true;
                MutexGuard::unlocked(&mut state, || self.execute(command));
                state.busy = false;
            } else {
                self.wake.wait(&mut state);
            }
        }
        drop(state);
        self.settle(self.stream.checkpoint());
    }

    fn execute(self: &Arc<Self>, Command { after, event, place, work }: Command) {
        let end = |status| drop(event.clone().map(|event| event.advance(status)));
        let mut held = after.iter().filter(|other| self.is_held_by(other)).peekable();
        if held.peek().is_some() {
            // What comes first may be waiting, through a callback, for the events in flight.
            self.settle(self.stream.checkpoint());
        }
        if held.any(|other| other.wait() < CL_COMPLETE) {
            drop(work);
            return end(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        }
        if place == Place::Host {
            return drop(self.perform(event.as_ref(), work));
        }
        end(CL_SUBMITTED);
        let state = self.state.lock();
        if let Some(code) = state.failure.as_ref().map(Error::code) {
            drop((state, work));
            return end(code);
        }
        let launch = |stream: &Stream| Error::catch(|| work(stream));
        if let Err(error) = self.launch(state, event.as_ref(), launch) {
            self.fail(&error);
            end(error.code());
        }
    }
}

impl State {
    fn fail(&mut self, error: &Error) -> Vec<Due> {
        self.failure = Some(error.clone());
        self.in_flight.drain(..).map(|(_, event)| event.advance(error.code())).collect()
    }
}
