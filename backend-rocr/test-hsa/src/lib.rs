//! The part of the HSA runtime that rocclr uses, over the emulator. It is for tests alone.
//!
//! It takes every liberty that the headers allow a runtime, and aborts the process when its client
//! breaks one of their rules. `docs/rocr.md` lists both.

/// Defines functions of the runtime, and holds each against its generated declaration.
///
/// Their bodies rely on one promise, the headers': each pointer is valid for its documented use.
macro_rules! exports {
    ($(fn $name:ident($($parameter:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unsafe_op_in_unsafe_fn, reason = "see the macro")]
        unsafe extern "C" fn $name($($parameter: $type),*) $(-> $result)? $body

        const _: fn(&mut Hsa) = |hsa| hsa.$name = $name;
    )*};
}

/// Aborts unless the client has kept a rule.
macro_rules! require {
    ($condition:expr, $($rule:tt)*) => {
        if !$condition {
            $crate::violation(format_args!($($rule)*))
        }
    };
}

mod agent;
mod executable;
mod image;
mod memory;
mod queue;
mod signal;

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use rocclr_backend_rocr::sys::{HSA_STATUS_SUCCESS, hsa_status_t};

const OK: hsa_status_t = HSA_STATUS_SUCCESS;

fn violation(rule: std::fmt::Arguments<'_>) -> ! {
    eprintln!("HSA rule broken: {rule}");
    std::process::abort()
}

/// Writes the answer to a query.
///
/// # Safety
/// `place` must have room for a `T`.
unsafe fn answer<T>(place: *mut c_void, value: T) -> hsa_status_t {
    // SAFETY: the caller's promise.
    unsafe { place.cast::<T>().write_unaligned(value) };
    OK
}

/// The live objects of one kind, by handle.
struct Table<T> {
    kind: &'static str,
    objects: Mutex<BTreeMap<u64, Arc<T>>>,
}

impl<T> Table<T> {
    const fn new(kind: &'static str) -> Self {
        Self { kind, objects: Mutex::new(BTreeMap::new()) }
    }

    fn add(&self, object: T) -> u64 {
        static NEXT_HANDLE: AtomicU64 = AtomicU64::new(0x1000);
        self.add_as(NEXT_HANDLE.fetch_add(1, Ordering::Relaxed), object)
    }

    fn add_as(&self, handle: u64, object: T) -> u64 {
        self.objects.lock().insert(handle, Arc::new(object));
        handle
    }

    fn get(&self, handle: u64) -> Arc<T> {
        let object = self.objects.lock().get(&handle).cloned();
        object.unwrap_or_else(|| violation(format_args!("{handle:#x} is no live {}", self.kind)))
    }

    fn take(&self, handle: u64) -> Arc<T> {
        let object = self.get(handle);
        self.objects.lock().remove(&handle);
        object
    }

    /// Whatever depends on an object holds a reference to it, so this can tell.
    fn destroy(&self, handle: u64) -> hsa_status_t {
        let references = Arc::strong_count(&self.take(handle));
        require!(references == 1, "a {} was destroyed while in use", self.kind);
        OK
    }
}
