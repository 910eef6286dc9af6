//! Contexts. Each has at most one device that runs commands, and any number of offline ones.

use std::ffi::{CString, c_char, c_void};
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;
use rocclr::Gpu;

use crate::device::Device;
use crate::engine::{Engine, Kept};
use crate::ffi::{
    Answer, Destructors, Error, Host, In, Kind, Notify, Object, Result, Shared, ensure, fail,
    unknown_query,
};
use crate::platform::{self, PLATFORM};
use crate::queue::Queue;
use crate::svm::Allocations;

const OFFLINE_DEVICES_AMD: cl_context_properties = 0x403F;

type Listener = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

pub(crate) struct Context {
    pub devices: Vec<Shared<Device>>,
    pub svm: Allocations,
    pub default_queue: Mutex<Weak<Object<Queue>>>,
    engines: Mutex<Vec<Weak<Engine>>>,
    properties: Vec<cl_context_properties>,
    listener: Option<(Listener, Host)>,
    destructors: Destructors,
}

impl Kind for Context {
    const INVALID: cl_int = CL_INVALID_CONTEXT;
    const NAME: &str = "a context";
}

impl Context {
    /// The device that holds the context's memory.
    pub(crate) fn gpu(&self) -> Result<(&Device, &Gpu)> {
        let found = self.devices.iter().find_map(|device| Some((&***device, device.gpu.as_ref()?)));
        found.ok_or_else(|| Error::new(CL_INVALID_OPERATION, "the context's devices are offline"))
    }

    pub(crate) fn check_device(&self, device: &Object<Device>) -> Result {
        let has = self.devices.iter().any(|own| own.is(device));
        ensure(has, CL_INVALID_DEVICE, "the device is not in the context")
    }

    /// The given devices, each once, or all of `among` if none is given.
    pub(crate) fn choose(
        among: &[Shared<Device>],
        count: cl_uint,
        given: In<cl_device_id>,
    ) -> Result<Vec<Shared<Device>>> {
        let given = given.objects::<Device>(count, CL_INVALID_VALUE)?;
        let is_known = |device: &&Object<Device>| among.iter().any(|own| own.is(device));
        ensure(given.iter().all(is_known), CL_INVALID_DEVICE, "a device does not belong here")?;
        Ok(if given.is_empty() { among.to_vec() } else { distinct(given) })
    }

    pub(crate) fn add_engine(&self, engine: &Arc<Engine>) {
        let mut engines = self.engines.lock();
        engines.retain(|engine| engine.strong_count() > 0);
        engines.push(Arc::downgrade(engine));
    }

    /// Drops `value` once the launches so far, of every queue, have ended.
    pub(crate) fn drop_after_launches(&self, value: Kept) {
        let engines: Vec<_> = self.engines.lock().iter().filter_map(Weak::upgrade).collect();
        engines.iter().for_each(|engine| engine.keep(&value));
    }

    /// Passes an error to the application's callback, and says whether there is one.
    pub(crate) fn notify(&self, error: &Error) -> bool {
        let Some((listener, data)) = self.listener else { return false };
        let text = CString::new(error.why()).unwrap_or_default();
        // SAFETY: the application asked for this call.
        unsafe { listener(text.as_ptr(), std::ptr::null(), 0, data.pointer()) };
        true
    }
}

impl Object<Context> {
    /// Checks that an object of `other` can be used here.
    #[inline]
    pub(crate) fn check_same(&self, other: &Self) -> Result {
        ensure(self.is(other), CL_INVALID_CONTEXT, "the objects are of different contexts")
    }
}

fn distinct(devices: Vec<&Object<Device>>) -> Vec<Shared<Device>> {
    let is_first = |index: usize| !devices[..index].iter().any(|other| other.is(devices[index]));
    (0..devices.len()).filter(|&index| is_first(index)).map(|i| devices[i].share()).collect()
}

/// `devices` is told whether offline ones are wanted.
fn create(
    properties: In<cl_context_properties>,
    listener: Option<Listener>,
    data: Host,
    devices: impl FnOnce(bool) -> Result<Vec<Shared<Device>>>,
) -> Result<Shared<Context>> {
    let properties = properties.properties(CL_INVALID_PROPERTY)?;
    let mut offline = false;
    for &[name, value] in properties.as_chunks().0 {
        match name {
            CL_CONTEXT_PLATFORM => {
                let is_ours = value as usize == PLATFORM.handle().addr();
                ensure(is_ours, CL_INVALID_PLATFORM, "the platform is not this one")?;
            }
            CL_CONTEXT_INTEROP_USER_SYNC => {
                ensure(matches!(value, 0 | 1), CL_INVALID_PROPERTY, "a property is not boolean")?;
            }
            OFFLINE_DEVICES_AMD => offline = value != 0,
            _ => return fail(CL_INVALID_PROPERTY, format_args!("property {name:#x} is unknown")),
        }
    }
    data.check_has_callback(listener)?;
    Ok(Object::new(Context {
        devices: devices(offline)?,
        svm: Allocations::default(),
        default_queue: Mutex::default(),
        engines: Mutex::default(),
        properties: properties.into(),
        listener: listener.map(|listener| (listener, data)),
        destructors: Destructors::default(),
    }))
}

pub(crate) fn clCreateContext(
    properties: In<cl_context_properties>,
    count: cl_uint,
    devices: In<cl_device_id>,
    listener: Option<Listener>,
    data: Host,
) -> Result<Shared<Context>> {
    create(properties, listener, data, |offline| {
        let devices = distinct(devices.some_objects(count)?);
        let are_available = offline || devices.iter().all(|device| device.gpu.is_some());
        ensure(are_available, CL_DEVICE_NOT_AVAILABLE, "an offline device needs property 0x403F")?;
        Ok(devices)
    })
}

pub(crate) fn clCreateContextFromType(
    properties: In<cl_context_properties>,
    types: cl_device_type,
    listener: Option<Listener>,
    data: Host,
) -> Result<Shared<Context>> {
    create(properties, listener, data, |offline| platform::devices(types, offline))
}

pub(crate) fn clGetContextInfo(context: &Object<Context>, name: cl_context_info) -> Result<Answer> {
    Ok(match name {
        CL_CONTEXT_REFERENCE_COUNT => context.references().into(),
        CL_CONTEXT_NUM_DEVICES => (context.devices.len() as cl_uint).into(),
        CL_CONTEXT_DEVICES => Answer::handles(context.devices.iter().map(|device| &**device)),
        CL_CONTEXT_PROPERTIES => Answer::list(&context.properties),
        _ => return unknown_query(name),
    })
}

pub(crate) fn clSetContextDestructorCallback(
    context: &Object<Context>,
    notify: Option<Notify>,
    data: Host,
) -> Result {
    context.destructors.add(context.handle(), notify, data)
}
