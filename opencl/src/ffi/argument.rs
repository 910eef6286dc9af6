//! The arguments of C calls.
//!
//! The pointer types here can be made only from what an application passed, which is null or points
//! to as much as the specification says. The driver's part is to ask for no more than that.

use std::borrow::Cow;
use std::convert::identity;
use std::ffi::{CStr, c_char, c_void};

use opencl_sys::{CL_INVALID_VALUE, cl_int, cl_uint};

use super::{Error, Kind, Object, Result, ensure};

/// A parameter of a call, and how it is checked.
pub(crate) trait FromC: Sized {
    type C;

    /// # Safety
    /// `raw` must be as the specification requires, but for the mistakes that have an error code.
    unsafe fn from_c(raw: Self::C) -> Result<Self>;
}

macro_rules! from_c {
    ($(<$($T:ident)?> $ours:ty: $c:ty = $convert:expr;)*) => {$(
        impl<$($T)?> FromC for $ours {
            type C = $c;

            #[inline]
            unsafe fn from_c(raw: $c) -> Result<Self> {
                Ok($convert(raw))
            }
        }
    )*};
}

from_c! {
    <> i32: i32 = identity;
    <> u32: u32 = identity;
    <> u64: u64 = identity;
    <> usize: usize = identity;
    <> bool: u32 = |raw| raw != 0;
    <> Host: *mut c_void = Host::from;
    <T> In<T>: *const T = In;
    <T> Out<T>: *mut T = Out;
}

/// A callback that takes a handle and the application's pointer.
pub(crate) type Notify = unsafe extern "C" fn(*mut c_void, *mut c_void);

macro_rules! callbacks {
    ($(($($A:ident),*))*) => {$(
        impl<$($A),*> FromC for Option<unsafe extern "C" fn($($A),*)> {
            type C = Self;

            unsafe fn from_c(raw: Self) -> Result<Self> {
                Ok(raw)
            }
        }
    )*};
}
callbacks!((A, B)(A, B, C)(A, B, C, D));

/// Values that the application passes by pointer.
#[repr(transparent)]
pub(crate) struct In<T>(*const T);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T> In<T> {
    pub(crate) const NULL: Self = Self(std::ptr::null());

    pub(crate) fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }

    pub(crate) fn host(self) -> Host {
        self.0.cast_mut().cast::<c_void>().into()
    }

    #[inline]
    pub(crate) fn slice(&self, len: usize) -> Option<&[T]> {
        // SAFETY: see the top of this file.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, len) })
    }

    #[inline]
    pub(crate) fn get(self) -> Option<T> {
        // SAFETY: see the top of this file.
        (!self.is_null()).then(|| unsafe { self.0.read_unaligned() })
    }

    /// A list that is null exactly if its length is zero, or else the error `code`.
    #[inline]
    pub(crate) fn list(&self, len: cl_uint, code: cl_int) -> Result<&[T]> {
        ensure(self.is_null() == (len == 0), code, "a list must be null exactly if it is empty")?;
        Ok(self.slice(len as usize).unwrap_or_default())
    }

    /// A list that must have something in it.
    pub(crate) fn filled(&self, len: cl_uint) -> Result<&[T]> {
        let list = self.slice(len as usize).filter(|list| !list.is_empty());
        list.ok_or_else(|| Error::new(CL_INVALID_VALUE, "a list is null or empty"))
    }
}

impl In<*mut c_void> {
    /// The objects in a [`list`](Self::list) of handles.
    #[inline]
    pub(crate) fn objects<T: Kind>(&self, len: cl_uint, code: cl_int) -> Result<Vec<&Object<T>>> {
        // SAFETY: the application says that these are handles.
        self.list(len, code)?.iter().map(|&handle| unsafe { FromC::from_c(handle) }).collect()
    }

    /// The objects in a list of handles that must have something in it.
    pub(crate) fn some_objects<T: Kind>(&self, len: cl_uint) -> Result<Vec<&Object<T>>> {
        self.filled(len)?;
        self.objects(len, CL_INVALID_VALUE)
    }

    /// The object whose handle is here, unless either is null.
    #[inline]
    pub(crate) fn object<T: Kind>(&self) -> Result<Option<&Object<T>>> {
        // SAFETY: the application says that this is a handle.
        self.get().map_or(Ok(None), |handle| unsafe { FromC::from_c(handle) })
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// Pairs of a name and a value with the zero that ends them, or nothing for null. No name may
    /// come twice.
    pub(crate) fn properties(&self, code: cl_int) -> Result<&[T]> {
        let mut len = 1;
        while let Some(list) = self.slice(len) {
            let (name, earlier) = (list[len - 1], &list[..len - 1]);
            if name == T::default() {
                return Ok(list);
            }
            ensure(earlier.iter().step_by(2).all(|&e| e != name), code, "a property is repeated")?;
            len += 2;
        }
        Ok(&[])
    }
}

impl In<c_char> {
    pub(crate) fn c_str(&self) -> Option<&CStr> {
        // SAFETY: see the top of this file.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0) })
    }

    pub(crate) fn text(&self) -> Option<Cow<'_, str>> {
        self.c_str().map(CStr::to_string_lossy)
    }
}

/// Room for results, or for a list that C's types fail to call constant.
pub(crate) struct Out<T>(*mut T);

impl<T> Out<T> {
    pub(crate) const NULL: Self = Self(std::ptr::null_mut());

    #[inline]
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    /// Stores a value, if there is room for one.
    #[inline]
    pub(crate) fn set(&self, value: T) {
        self.fill([value]);
    }

    /// Stores values unless the pointer is null, in which case none is taken.
    #[inline]
    pub(crate) fn fill(&self, values: impl IntoIterator<Item = T>) {
        if self.is_null() {
            return;
        }
        for (index, value) in values.into_iter().enumerate() {
            // SAFETY: see the top of this file.
            unsafe { self.0.add(index).write_unaligned(value) };
        }
    }

    /// Stores the first `room` values, and their whole number in `count`.
    pub(crate) fn list(&self, room: cl_uint, count: &Out<cl_uint>, values: Vec<T>) -> Result {
        ensure(room > 0 || self.is_null(), CL_INVALID_VALUE, "the list has room for nothing")?;
        count.set(values.len() as cl_uint);
        self.fill(values.into_iter().take(room as usize));
        Ok(())
    }
}

impl<T> Out<*const T> {
    /// The pointers in a list that the application passed.
    pub(crate) fn pointers(&self) -> In<In<T>> {
        In(self.0.cast_const().cast())
    }
}

impl Out<*mut c_void> {
    pub(crate) fn hosts(&self) -> In<Host> {
        In(self.0.cast_const().cast())
    }
}

/// An address in the application's memory, which a command may take to another thread.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Host(pub usize);

impl From<*mut c_void> for Host {
    fn from(pointer: *mut c_void) -> Self {
        Self(pointer.expose_provenance())
    }
}

impl Host {
    pub(crate) fn is_null(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn pointer(self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.0)
    }

    /// For a callback's user data.
    pub(crate) fn check_has_callback<F>(self, callback: Option<F>) -> Result {
        ensure(callback.is_some() || self.is_null(), CL_INVALID_VALUE, "user data has no callback")
    }

    pub(crate) fn add(self, offset: usize) -> Self {
        Self(self.0 + offset)
    }

    /// # Safety
    /// The application must have lent these bytes for reading, until `'a` ends.
    pub(crate) unsafe fn bytes<'a>(self, len: usize) -> &'a [u8] {
        // SAFETY: the caller's promise is the same.
        unsafe { std::slice::from_raw_parts(self.pointer().cast(), len) }
    }

    /// # Safety
    /// The application must have lent these bytes for writing, until `'a` ends.
    pub(crate) unsafe fn bytes_mut<'a>(self, len: usize) -> &'a mut [u8] {
        // SAFETY: the caller's promise is the same.
        unsafe { std::slice::from_raw_parts_mut(self.pointer().cast(), len) }
    }
}
