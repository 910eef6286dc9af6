//! Makes C functions of Rust ones. Each checks its arguments, lets no panic out, and reports the
//! outcome in one of OpenCL's four ways.

use std::ffi::c_void;
use std::io::Write;
use std::sync::LazyLock;

use opencl_sys::{CL_INVALID_OPERATION, CL_SUCCESS, cl_event, cl_int, cl_uint};

use super::{Answer, Error, FromC, Host, Kind, Out, Result, Shared};
use crate::queue::Order;

/// The C form of a function that takes `Arguments` and reports in the given `Way`.
pub(crate) trait Entry<Way, Arguments>: Copy {
    type C;
    const C: Self::C;
}

macro_rules! ways {
    ($($(#[$doc:meta])* $name:ident $Way:ident;)*) => {$(
        pub(crate) struct $Way;

        $(#[$doc])*
        pub(crate) const fn $name<F: Entry<$Way, A>, A>(_: F) -> Option<F::C> {
            Some(F::C)
        }
    )*};
}

ways! {
    /// Returns the error code.
    status Status;
    /// Returns a pointer, and takes a last argument for the error code.
    create Create;
    /// Takes room for an [`Answer`] last.
    query Query;
    /// Takes a wait list and room for an event last.
    command Command;
    /// Returns a pointer or nothing, and no error code.
    silent Silent;
}

/// What a successful call returns to C.
pub(crate) trait Returned {
    type C;
    const FAILED: Self::C;

    fn into_c(self) -> Self::C;
}

impl<T: Kind> Returned for Shared<T> {
    type C = *mut c_void;
    const FAILED: Self::C = std::ptr::null_mut();

    fn into_c(self) -> Self::C {
        self.into_handle()
    }
}

impl Returned for Host {
    type C = *mut c_void;
    const FAILED: Self::C = std::ptr::null_mut();

    fn into_c(self) -> Self::C {
        self.pointer()
    }
}

impl Returned for () {
    type C = ();
    const FAILED: () = ();

    fn into_c(self) {}
}

/// Hands `call` the function whose type is `F`.
#[inline(always)]
fn run<F: Copy, T>(call: impl FnOnce(F) -> Result<T>) -> std::result::Result<T, cl_int> {
    const { assert!(size_of::<F>() == 0) };
    // SAFETY: the type of a function has one value and no bytes.
    let function = unsafe { std::mem::zeroed() };
    Error::catch(|| call(function)).map_err(|error| explain(std::any::type_name::<F>(), error))
}

/// Prints why a call failed, if the user has asked for that.
#[cold]
pub(crate) fn explain(function: &str, error: Error) -> cl_int {
    static WANTED: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("ROCCLR_CL_EXPLAIN").is_some_and(|value| !value.is_empty() && value != "0")
    });
    if *WANTED {
        let path = function.split('<').next().unwrap_or_default();
        let name = path.rsplit("::").next().unwrap_or_default();
        let (code, why) = (error.code(), error.why().trim_end());
        _ = writeln!(std::io::stderr(), "rocclr: {name} returned {code}: {why}");
    }
    error.code()
}

/// A call of an extension that the driver does not offer. The loader passes those on all the same.
pub(crate) trait Absent {
    const ABSENT: Self;
}

macro_rules! entry {
    (
        $Way:ident <$($R:ident)?> ($($A:ident)*) $(+ $Last:ty)? => $Output:ty,
        ($($extra:ident: $Extra:ty),*) -> $Return:ty, |$f:ident| $call:expr, |$done:ident| $end:expr
    ) => {
        impl<F, $($R: Returned,)? $($A: FromC),*> Entry<$Way, ($($A,)*)> for F
        where
            F: Copy + Fn($($A,)* $($Last)?) -> Result<$Output>,
        {
            type C = unsafe extern "C" fn($($A::C,)* $($Extra),*) -> $Return;
            const C: Self::C = {
                unsafe extern "C" fn entry<F, $($R: Returned,)? $($A: FromC),*>(
                    $($A: $A::C,)* $($extra: $Extra),*
                ) -> $Return
                where
                    F: Copy + Fn($($A,)* $($Last)?) -> Result<$Output>,
                {
                    let $done = run(|$f: F| {
                        $(let $A = from_c::<$A>($A)?;)*
                        $call
                    });
                    $end
                }
                entry::<F, $($R,)? $($A),*>
            };
        }
    };
}

/// Only for the arguments of the C functions here.
#[inline(always)]
fn from_c<T: FromC>(raw: T::C) -> Result<T> {
    // SAFETY: an application passed it, and is bound by the specification.
    unsafe { T::from_c(raw) }
}

macro_rules! entries {
    ($($A:ident)*) => {
        entry!(Status <> ($($A)*) => (), () -> cl_int,
            |f| f($($A),*), |done| done.err().unwrap_or(CL_SUCCESS));
        entry!(Silent <R> ($($A)*) => R, () -> R::C,
            |f| f($($A),*), |done| done.map_or(R::FAILED, R::into_c));
        entry!(Create <R> ($($A)*) => R, (code: *mut cl_int) -> R::C,
            |f| f($($A),*),
            |done| {
                let status = done.as_ref().err().map_or(CL_SUCCESS, |&status| status);
                _ = from_c::<Out<_>>(code).map(|code| code.set(status));
                done.map_or(R::FAILED, R::into_c)
            });
        entry!(Query <> ($($A)*) => Answer,
            (room: usize, place: *mut c_void, size: *mut usize) -> cl_int,
            |f| f($($A),*)?.deliver(room, place.into(), from_c(size)?),
            |done| done.err().unwrap_or(CL_SUCCESS));
        entry!(Command <> ($($A)*) + Order => (),
            (count: cl_uint, after: *const cl_event, event: *mut cl_event) -> cl_int,
            |f| f($($A,)* Order { count, after: from_c(after)?, event: from_c(event)? }),
            |done| done.err().unwrap_or(CL_SUCCESS));

        impl<$($A),*> Absent for Option<unsafe extern "C" fn($($A),*) -> cl_int> {
            const ABSENT: Self = {
                extern "C" fn refuse<$($A),*>($(_: $A),*) -> cl_int {
                    CL_INVALID_OPERATION
                }
                Some(refuse)
            };
        }

        impl<$($A),*> Absent for Option<unsafe extern "C" fn($($A,)* *mut cl_int) -> *mut c_void> {
            const ABSENT: Self = {
                unsafe extern "C" fn refuse<$($A),*>($(_: $A,)* code: *mut cl_int) -> *mut c_void {
                    _ = from_c::<Out<_>>(code).map(|code| code.set(CL_INVALID_OPERATION));
                    std::ptr::null_mut()
                }
                Some(refuse)
            };
        }
    };
}

macro_rules! every_length {
    () => { entries!(); };
    ($First:ident $($A:ident)*) => {
        entries!($First $($A)*);
        every_length!($($A)*);
    };
}
every_length!(A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11);
