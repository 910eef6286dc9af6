//! What a handle points to.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU32};
use std::sync::{Arc, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};
use parking_lot::Mutex;

use super::{Error, FromC, Host, Notify, Result, fail};
use crate::dispatch::TABLE;

/// A type of OpenCL object.
pub(crate) trait Kind: Send + Sync + 'static {
    /// The error for a bad handle of this type. It also tags the good ones.
    const INVALID: cl_int;
    const NAME: &str;

    /// Called when the application lets go of its last reference.
    fn abandoned(&self) {}
}

/// An object, which always lives in an `Arc`. Each of the application's references owns one count.
#[repr(C)]
pub(crate) struct Object<T> {
    header: Header,
    value: T,
}

pub(crate) type Shared<T> = Arc<Object<T>>;

#[repr(C)]
struct Header {
    /// The ICD loader looks for this at the start of every object.
    dispatch: &'static cl_icd_dispatch,
    tag: AtomicI32,
    references: AtomicU32,
}

impl Drop for Header {
    fn drop(&mut self) {
        // SAFETY: the field is ours. The write is volatile so that a stale handle is likely refused.
        unsafe { self.tag.as_ptr().write_volatile(0) };
    }
}

impl<T: Kind> Object<T> {
    pub(crate) fn new(value: T) -> Shared<T> {
        let header = Header { dispatch: &TABLE, tag: T::INVALID.into(), references: 0.into() };
        Arc::new(Self { header, value })
    }

    pub(crate) fn handle(&self) -> *mut c_void {
        std::ptr::from_ref(self).cast_mut().cast()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }

    pub(crate) fn share(&self) -> Shared<T> {
        // SAFETY: `new` put it in an `Arc`, which is alive while it is borrowed.
        unsafe {
            Arc::increment_strong_count(self);
            Arc::from_raw(self)
        }
    }

    #[inline]
    pub(crate) fn downgrade(&self) -> Weak<Self> {
        // SAFETY: as in `share`, and this `Arc` is never dropped.
        Arc::downgrade(&ManuallyDrop::new(unsafe { Arc::from_raw(self) }))
    }

    /// Gives the application a reference.
    pub(crate) fn into_handle(self: Arc<Self>) -> *mut c_void {
        self.header.references.fetch_add(1, Relaxed);
        Arc::into_raw(self).cast_mut().cast()
    }

    pub(crate) fn references(&self) -> cl_uint {
        self.header.references.load(Relaxed)
    }

    fn invalid() -> Error {
        Error::new(T::INVALID, format_args!("the handle is not {}", T::NAME))
    }
}

impl<T> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Kind> FromC for &Object<T> {
    type C = *mut c_void;

    #[inline]
    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        let header = Some(handle.cast::<Header>()).filter(|header| header.is_aligned());
        // SAFETY: a handle is null or some driver's object, and the tag is read only if it is ours.
        let is_ours = header.is_some_and(|header| unsafe {
            !header.is_null()
                && std::ptr::eq((*header).dispatch, &TABLE)
                && (*header).tag.load(Relaxed) == T::INVALID
        });
        // SAFETY: the tag says that this is the type.
        if is_ours { Ok(unsafe { &*handle.cast() }) } else { Err(Object::<T>::invalid()) }
    }
}

impl<T: Kind> FromC for Option<&Object<T>> {
    type C = *mut c_void;

    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        (!handle.is_null()).then(|| unsafe { FromC::from_c(handle) }).transpose()
    }
}

impl<T: Kind> FromC for Shared<T> {
    type C = *mut c_void;

    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        unsafe { <&Object<T>>::from_c(handle) }.map(Object::share)
    }
}

pub(crate) fn retain<T: Kind>(object: Shared<T>) -> Result {
    object.into_handle();
    Ok(())
}

/// An object with the count that one of the application's references owned.
pub(crate) struct Released<T> {
    object: Shared<T>,
    was_last: bool,
}

impl<T: Kind> FromC for Released<T> {
    type C = *mut c_void;

    unsafe fn from_c(handle: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is the same.
        let references = &unsafe { <&Object<T>>::from_c(handle) }?.header.references;
        match references.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)) {
            Ok(before) => {
                // SAFETY: the reference that has just gone owned a count.
                let object = unsafe { Arc::from_raw(handle.cast_const().cast()) };
                Ok(Self { object, was_last: before == 1 })
            }
            Err(_) => fail(T::INVALID, "it has been released as often as it was retained"),
        }
    }
}

pub(crate) fn release<T: Kind>(released: Released<T>) -> Result {
    if released.was_last {
        released.object.abandoned();
    }
    Ok(())
}

/// The functions to call when an object is deleted, the last first.
#[derive(Default)]
pub(crate) struct Destructors(Mutex<Vec<(Notify, Host, Host)>>);

impl Destructors {
    pub(crate) fn add(&self, handle: *mut c_void, notify: Option<Notify>, data: Host) -> Result {
        let Some(notify) = notify else { return fail(CL_INVALID_VALUE, "the callback is null") };
        self.0.lock().push((notify, handle.into(), data));
        Ok(())
    }

    pub(crate) fn is_empty(&mut self) -> bool {
        self.0.get_mut().is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        for (notify, handle, data) in self.0.get_mut().drain(..).rev() {
            // SAFETY: the application asked for this call.
            unsafe { notify(handle.pointer(), data.pointer()) };
        }
    }
}
