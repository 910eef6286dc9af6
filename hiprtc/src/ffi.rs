//! The pointers that C passes, and the handles that it holds.
//!
//! Rust cannot make a value of these pointer types. Only a C caller can, and hiprtc's contract has
//! it pass null or a valid pointer, so the functions that take them need not be `unsafe`.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int};
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{ptr, slice};

use parking_lot::Mutex;

use crate::status::Error;

pub(crate) type Result<T = ()> = std::result::Result<T, Error>;

/// Runs the body of a C function. No panic gets out.
pub(crate) fn entry(body: impl FnOnce() -> Result) -> c_int {
    match panic::catch_unwind(AssertUnwindSafe(body)).unwrap_or(Err(Error::Internal)) {
        Ok(()) => 0,
        Err(error) => error as c_int,
    }
}

/// A `const char *`.
#[repr(transparent)]
pub(crate) struct Text(*const c_char);

impl Text {
    pub(crate) fn bytes(&self) -> Result<&[u8]> {
        // SAFETY: a string that is not null is terminated.
        let text = (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) });
        text.map(CStr::to_bytes).ok_or(Error::InvalidInput)
    }

    pub(crate) fn nonempty(&self) -> Result<&[u8]> {
        self.bytes().ok().filter(|bytes| !bytes.is_empty()).ok_or(Error::InvalidInput)
    }

    pub(crate) fn string(&self) -> Result<String> {
        Ok(String::from_utf8_lossy(self.bytes()?).into_owned())
    }

    pub(crate) fn name_or(&self, default: &str) -> String {
        self.string().ok().filter(|name| !name.is_empty()).unwrap_or_else(|| default.into())
    }
}

/// A pointer to the first of some values.
#[repr(transparent)]
pub(crate) struct List<T>(*const T);

impl<T> List<T> {
    /// # Safety
    /// `count` is the length that the caller gave for this list.
    pub(crate) unsafe fn items(&self, count: impl TryInto<usize>) -> Result<&[T]> {
        match count.try_into() {
            Ok(0) => Ok(&[]),
            // SAFETY: the caller vouches for the length.
            Ok(count) if !self.0.is_null() => Ok(unsafe { slice::from_raw_parts(self.0, count) }),
            _ => Err(Error::InvalidInput),
        }
    }
}

/// A pointer through which a result is returned.
#[repr(transparent)]
pub(crate) struct Out<T>(*mut T);

/// An [`Out`] that is not null.
pub(crate) struct Place<T>(*mut T);

impl<T> Out<T> {
    pub(crate) fn checked(&self) -> Result<Place<T>> {
        if self.0.is_null() { Err(Error::InvalidInput) } else { Ok(Place(self.0)) }
    }
}

impl<T: Copy> Place<T> {
    pub(crate) fn set(&self, value: T) {
        // SAFETY: the pointer is not null, so it is valid.
        unsafe { self.0.write(value) };
    }

    /// # Safety
    /// The parameter is one that the caller sets too.
    pub(crate) unsafe fn get(&self) -> T {
        // SAFETY: the pointer is not null, so it is valid.
        unsafe { self.0.read() }
    }

    /// # Safety
    /// The caller was told, or has said, that there is room for this many values.
    pub(crate) unsafe fn fill(&self, values: &[T]) {
        // SAFETY: there is room, and our values are not in the caller's memory.
        unsafe { ptr::copy_nonoverlapping(values.as_ptr(), self.0, values.len()) };
    }
}

// SAFETY: a buffer given to a link state has to stay valid until that is destroyed, on any thread.
unsafe impl Send for Place<u8> {}

/// The value of a link option: a number or a pointer, as its key says.
#[repr(C)]
pub(crate) union Value {
    pub(crate) number: usize,
    pub(crate) buffer: ManuallyDrop<Out<u8>>,
    pub(crate) texts: ManuallyDrop<List<Text>>,
}

/// Stands where C has a pointer to an opaque struct. Numbers are never used twice, so a stale or
/// made-up handle is an error rather than a crash.
#[repr(transparent)]
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Handle(usize);

impl Handle {
    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }
}

/// The live objects of one type. Each has its own lock, so builds run side by side.
pub(crate) struct Objects<T> {
    live: Mutex<BTreeMap<Handle, Arc<Mutex<T>>>>,
    when_unknown: Error,
}

impl<T> Objects<T> {
    pub(crate) const fn new(when_unknown: Error) -> Self {
        Self { live: Mutex::new(BTreeMap::new()), when_unknown }
    }

    pub(crate) fn insert(&self, object: T) -> Handle {
        static NEXT: AtomicUsize = AtomicUsize::new(0x1000);
        let handle = Handle(NEXT.fetch_add(16, Ordering::Relaxed));
        self.live.lock().insert(handle, Arc::new(Mutex::new(object)));
        handle
    }

    pub(crate) fn with(&self, handle: Handle, work: impl FnOnce(&mut T) -> Result) -> Result {
        let object = self.live.lock().get(&handle).cloned().ok_or(self.when_unknown)?;
        work(&mut object.lock())
    }

    pub(crate) fn remove(&self, handle: Handle) -> Result {
        self.live.lock().remove(&handle).map(drop).ok_or(self.when_unknown)
    }
}

/// The options that an environment variable adds to every call.
pub(crate) fn appended_options(variable: &str) -> Vec<String> {
    std::env::var(variable).unwrap_or_default().split_whitespace().map(String::from).collect()
}
