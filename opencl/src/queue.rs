//! Command queues, and what every enqueueing call has in common.

use std::sync::Arc;

use opencl_sys::*;
use rocclr::Stream;

use crate::context::Context;
use crate::device::{DEVICE_QUEUE_BYTES, Device};
use crate::engine::{Command, Engine, Place, Work};
use crate::event::Event;
use crate::ffi::{
    Answer, Error, In, Kind, Object, Out, Result, Shared, ensure, fail, unknown_query,
};

pub(crate) struct Queue {
    pub context: Shared<Context>,
    pub device: Shared<Device>,
    flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
    side: Side,
}

enum Side {
    Host(Arc<Engine>),
    /// Only a name: child kernels run on a queue that belongs to their parent's stream.
    Device {
        size: cl_uint,
    },
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
    const NAME: &str = "a command queue";

    /// The events in flight would otherwise keep the queue for ever.
    fn abandoned(&self) {
        _ = self.engine().map(Engine::watch);
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        _ = self.engine().map(|engine| engine.close());
    }
}

/// The last three arguments of an enqueueing call.
pub(crate) struct Order {
    pub count: cl_uint,
    pub after: In<cl_event>,
    pub event: Out<cl_event>,
}

impl Order {
    const NONE: Self = Self { count: 0, after: In::NULL, event: Out::NULL };
}

impl Queue {
    #[inline]
    pub(crate) fn engine(&self) -> Result<&Arc<Engine>> {
        match &self.side {
            Side::Host(engine) => Ok(engine),
            Side::Device { .. } => fail(CL_INVALID_COMMAND_QUEUE, "it is a queue on the device"),
        }
    }

    pub(crate) fn check_on_device(&self, code: cl_int) -> Result {
        ensure(matches!(self.side, Side::Device { .. }), code, "it is not a queue on the device")
    }

    pub(crate) fn profiles(&self) -> bool {
        self.flags & CL_QUEUE_PROFILING_ENABLE != 0
    }
}

impl Object<Queue> {
    /// Checks a wait list, and returns the events in it that have not completed.
    #[inline]
    fn unfinished(&self, order: &Order) -> Result<Vec<Shared<Event>>> {
        if order.count == 0 && order.after.is_null() {
            return Ok(Vec::new());
        }
        let code = CL_INVALID_EVENT_WAIT_LIST;
        let events = order.after.objects::<Event>(order.count, code);
        let events = events.map_err(|error| Error::new(code, error.why()))?;
        events.iter().try_for_each(|event| self.context.check_same(event.context()))?;
        let unfinished = events.into_iter().filter(|event| event.status() != CL_COMPLETE);
        Ok(unfinished.map(Object::share).collect())
    }

    /// Enqueues work for the device: `now` if it can start, and otherwise what `later` makes.
    #[inline]
    pub(crate) fn enqueue_launch<W: Work>(
        &self,
        command: cl_command_type,
        order: Order,
        now: impl FnOnce(&Stream) -> Result,
        later: impl FnOnce() -> Result<W>,
    ) -> Result {
        let (engine, after) = (self.engine()?, self.unfinished(&order)?);
        let event = (!order.event.is_null()).then(|| Event::queued(self, command));
        let is_timed = event.is_some() && self.profiles();
        let is_held = is_timed || after.iter().any(|other| engine.is_held_by(other));
        if is_held || !engine.try_launch(event.as_ref(), now)? {
            let work = later()?;
            let (place, work): (_, Box<dyn Work>) = if is_timed {
                let timed =
                    move |stream: &Stream| work(stream).and_then(|()| Ok(stream.synchronize()?));
                (Place::Host, Box::new(timed))
            } else {
                (Place::Device, Box::new(work))
            };
            engine.defer(Command { after, event: event.clone(), place, work })?;
        }
        order.event.fill(event.into_iter().map(Object::into_handle));
        Ok(())
    }

    /// Enqueues work for the host, and waits for it if `blocking`.
    pub(crate) fn enqueue(
        &self,
        command: cl_command_type,
        blocking: bool,
        order: Order,
        work: impl Work,
    ) -> Result {
        let (engine, after) = (self.engine()?, self.unfinished(&order)?);
        let event = (!order.event.is_null()).then(|| Event::queued(self, command));
        let attempt = if after.iter().any(|other| engine.is_held_by(other)) {
            Err(work)
        } else {
            engine.try_perform(event.as_ref(), blocking, work)
        };
        match attempt {
            Ok(Err(error)) if blocking => {
                engine.forgive();
                return Err(error);
            }
            Ok(_) => {}
            Err(work) => {
                let event =
                    event.clone().or_else(|| blocking.then(|| Event::queued(self, command)));
                let (place, work) = (Place::Host, Box::new(work));
                engine.defer(Command { after, event: event.clone(), place, work })?;
                if let Some(event) = event.filter(|_| blocking) {
                    let status = event.show(event.wait());
                    ensure(status == CL_COMPLETE, status, "what it had to wait for failed")?;
                }
            }
        }
        order.event.fill(event.into_iter().map(Object::into_handle));
        Ok(())
    }

    /// Enqueues a command that only takes its turn.
    pub(crate) fn enqueue_nothing(&self, command: cl_command_type, order: Order) -> Result {
        self.enqueue_launch(command, order, nothing, || Ok(nothing))
    }
}

pub(crate) fn nothing(_: &Stream) -> Result {
    Ok(())
}

fn create(
    context: Shared<Context>,
    device: Shared<Device>,
    flags: cl_command_queue_properties,
    size: Option<cl_queue_properties>,
    properties: Vec<cl_queue_properties>,
) -> Result<Shared<Queue>> {
    context.check_device(&device)?;
    let Some(gpu) = &device.gpu else { return fail(CL_INVALID_DEVICE, "the device is offline") };
    ensure(flags < CL_QUEUE_ON_DEVICE_DEFAULT << 1, CL_INVALID_VALUE, "a property is unknown")?;
    let is_unordered = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0;
    let is_default = flags & CL_QUEUE_ON_DEVICE_DEFAULT != 0;
    let side = if flags & CL_QUEUE_ON_DEVICE != 0 {
        ensure(is_unordered, CL_INVALID_VALUE, "a queue on the device must be out of order")?;
        let size = size.unwrap_or(DEVICE_QUEUE_BYTES.into());
        ensure(size <= DEVICE_QUEUE_BYTES.into(), CL_INVALID_VALUE, "the queue is too large")?;
        Side::Device { size: size as cl_uint }
    } else {
        let why = "a property is only for queues on the device";
        ensure(!is_default && size.is_none(), CL_INVALID_VALUE, why)?;
        ensure(!is_unordered, CL_INVALID_QUEUE_PROPERTIES, "queues on the host run in order")?;
        Side::Host(Engine::new(gpu.stream()?, &context))
    };
    let queue = Object::new(Queue { context, device, flags, properties, side });
    if is_default {
        let mut default = queue.context.default_queue.lock();
        match default.upgrade() {
            Some(existing) => return Ok(existing),
            None => *default = Arc::downgrade(&queue),
        }
    }
    Ok(queue)
}

pub(crate) fn clCreateCommandQueue(
    context: Shared<Context>,
    device: Shared<Device>,
    flags: cl_command_queue_properties,
) -> Result<Shared<Queue>> {
    ensure(flags < CL_QUEUE_ON_DEVICE, CL_INVALID_VALUE, "a property is unknown to this call")?;
    create(context, device, flags, None, Vec::new())
}

pub(crate) fn clCreateCommandQueueWithProperties(
    context: Shared<Context>,
    device: Shared<Device>,
    properties: In<cl_queue_properties>,
) -> Result<Shared<Queue>> {
    let properties = properties.properties(CL_INVALID_VALUE)?;
    let (mut flags, mut size) = (0, None);
    for &[name, value] in properties.as_chunks().0 {
        match name.try_into() {
            Ok(CL_QUEUE_PROPERTIES) => flags = value,
            Ok(CL_QUEUE_SIZE) => size = Some(value),
            _ => return fail(CL_INVALID_VALUE, format_args!("property {name:#x} is unknown")),
        }
    }
    create(context, device, flags, size, properties.into())
}

pub(crate) fn clSetDefaultDeviceCommandQueue(
    context: &Object<Context>,
    device: &Object<Device>,
    queue: Shared<Queue>,
) -> Result {
    context.check_device(device)?;
    queue.check_on_device(CL_INVALID_COMMAND_QUEUE)?;
    let belongs = queue.context.is(context) && queue.device.is(device);
    ensure(belongs, CL_INVALID_COMMAND_QUEUE, "the queue is for another context or device")?;
    *context.default_queue.lock() = Arc::downgrade(&queue);
    Ok(())
}

pub(crate) fn clGetCommandQueueInfo(
    queue: &Object<Queue>,
    name: cl_command_queue_info,
) -> Result<Answer> {
    Ok(match name {
        CL_QUEUE_CONTEXT => (&*queue.context).into(),
        CL_QUEUE_DEVICE => (&*queue.device).into(),
        CL_QUEUE_REFERENCE_COUNT => queue.references().into(),
        CL_QUEUE_PROPERTIES => queue.flags.into(),
        CL_QUEUE_PROPERTIES_ARRAY => Answer::list(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => queue.context.default_queue.lock().upgrade().as_deref().into(),
        CL_QUEUE_SIZE => match queue.side {
            Side::Device { size } => size.into(),
            Side::Host(_) => return fail(CL_INVALID_COMMAND_QUEUE, "a host queue has no size"),
        },
        _ => return unknown_query(name),
    })
}

/// Commands start as soon as they can, unasked.
pub(crate) fn clFlush(queue: &Object<Queue>) -> Result {
    queue.engine().map(drop)
}

pub(crate) fn clFinish(queue: &Object<Queue>) -> Result {
    queue.enqueue(CL_COMMAND_MARKER, true, Order::NONE, nothing)
}

pub(crate) fn clEnqueueMarkerWithWaitList(queue: &Object<Queue>, order: Order) -> Result {
    queue.enqueue_nothing(CL_COMMAND_MARKER, order)
}

pub(crate) fn clEnqueueBarrierWithWaitList(queue: &Object<Queue>, order: Order) -> Result {
    queue.enqueue_nothing(CL_COMMAND_BARRIER, order)
}

pub(crate) fn clEnqueueMarker(queue: &Object<Queue>, event: Out<cl_event>) -> Result {
    ensure(!event.is_null(), CL_INVALID_VALUE, "there is no room for the event")?;
    clEnqueueMarkerWithWaitList(queue, Order { event, ..Order::NONE })
}

pub(crate) fn clEnqueueBarrier(queue: &Object<Queue>) -> Result {
    clEnqueueBarrierWithWaitList(queue, Order::NONE)
}

pub(crate) fn clEnqueueWaitForEvents(
    queue: &Object<Queue>,
    count: cl_uint,
    after: In<cl_event>,
) -> Result {
    after.some_objects::<Event>(count)?;
    clEnqueueBarrierWithWaitList(queue, Order { count, after, ..Order::NONE })
}
