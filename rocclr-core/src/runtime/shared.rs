//! Typed views of memory that the host and running kernels both change.

use std::marker::PhantomData;
use std::ops::Deref;

use super::Gpu;
use crate::device::{DeviceError, Memory, MemoryKind};

/// A type that a kernel may overwrite while the host holds a reference to it.
///
/// # Safety
/// It must consist of atomic integers alone, and be aligned to at most 4096.
pub(super) unsafe trait Atomics: Sync {}

// SAFETY: it is an atomic integer.
unsafe impl Atomics for std::sync::atomic::AtomicU32 {}

/// Zeroed values of `T` in shared memory.
pub(super) struct Shared<T> {
    memory: Box<dyn Memory>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Atomics> Shared<T> {
    pub(super) fn new(gpu: &Gpu, len: usize, label: &'static str) -> Result<Self, DeviceError> {
        let memory = gpu.device().allocate(len * size_of::<T>(), MemoryKind::Shared)?;
        memory.set_label(Box::new(label));
        Ok(Self { memory, len, element: PhantomData })
    }
}

impl<T: Atomics> Deref for Shared<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        let first = std::ptr::with_exposed_provenance(self.memory.address() as usize);
        // SAFETY: shared memory has one address for host and device, the allocation holds `len`
        // values, and `Atomics` allows any content and any change to it.
        unsafe { std::slice::from_raw_parts(first, self.len) }
    }
}

/// The device address of a value in shared memory.
pub(super) fn address_of<T: ?Sized>(value: &T) -> u64 {
    std::ptr::from_ref(value).cast::<u8>().expose_provenance() as u64
}

/// The element of `values` at a device address that a kernel supplied, if there is one.
pub(super) fn element_at<T>(values: &[T], address: u64) -> Option<(usize, &T)> {
    let offset = usize::try_from(address.checked_sub(address_of(values))?).ok()?;
    let index = offset.is_multiple_of(size_of::<T>()).then(|| offset / size_of::<T>())?;
    Some((index, values.get(index)?))
}
