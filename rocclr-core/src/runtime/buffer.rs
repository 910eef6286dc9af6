//! Typed ranges of device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use bytemuck::Pod;

use super::timeline::Retiring;
use super::{Gpu, RunError};
use crate::device::{DeviceError, Memory, MemoryKind};
use crate::launch::{Argument, AsArgument, Object, ObjectKind};

/// Values of `T` in device memory. Clones, [slices](Self::slice) and [casts](Self::cast) are views
/// of the same memory, which is freed after the last of them and after the launches in flight.
pub struct Buffer<T = u8> {
    backing: Backing,
    /// The address and the GPU's ID, ready for a launch.
    object: Object,
    len: usize,
    element: PhantomData<fn() -> T>,
}

#[derive(Clone)]
pub(super) enum Backing {
    Allocation(Arc<Retiring<Box<dyn Memory>>>),
    Variable { _module: super::Module },
}

impl Gpu {
    /// Allocates `len` zeroed values.
    pub fn alloc<T: Pod>(&self, len: usize) -> Result<Buffer<T>, RunError> {
        self.alloc_in(MemoryKind::Device, len)
    }

    /// Allocates `len` zeroed values that the host can reach through [`Buffer::host_pointer`].
    pub fn alloc_shared<T: Pod>(&self, len: usize) -> Result<Buffer<T>, RunError> {
        self.alloc_in(MemoryKind::Shared, len)
    }

    fn alloc_in<T: Pod>(&self, kind: MemoryKind, len: usize) -> Result<Buffer<T>, RunError> {
        let size = len.saturating_mul(size_of::<T>());
        if size as u64 > self.info().memory_bytes {
            return Err(DeviceError::OutOfMemory(size).into());
        }
        let memory = self.device().allocate(size.max(1), kind)?;
        let address = memory.address();
        let backing = Backing::Allocation(Arc::new(Retiring::new(self, memory)));
        Ok(Buffer::new(self, backing, address, len))
    }
}

impl<T: Pod> Buffer<T> {
    pub(super) fn new(gpu: &Gpu, backing: Backing, address: u64, len: usize) -> Self {
        let object = Object::owned(ObjectKind::Buffer, address, gpu.id());
        Self { backing, object, len, element: PhantomData }
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no values.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The size in bytes.
    pub fn size(&self) -> usize {
        self.len * size_of::<T>()
    }

    /// The device address of the first value.
    pub fn address(&self) -> u64 {
        self.object.address
    }

    /// The first value, if the host can reach it. Wait for the kernels that use the buffer before
    /// reading or writing there.
    pub fn host_pointer(&self) -> Option<NonNull<T>> {
        match &self.backing {
            Backing::Allocation(memory) if memory.host_visible() => {
                NonNull::new(std::ptr::with_exposed_provenance_mut(self.address() as usize))
            }
            _ => None,
        }
    }

    /// Sets what fault reports call the whole allocation.
    pub fn set_label(&self, label: impl fmt::Display + Send + 'static) {
        if let Backing::Allocation(memory) = &self.backing {
            memory.set_label(Box::new(label));
        }
    }

    /// A view of some of the values.
    pub fn slice(&self, range: Range<usize>) -> Result<Self, RunError> {
        if range.start > range.end || range.end > self.len {
            let len = self.len;
            return Err(RunError::Bounds(format!("{range:?} is not within {len} values")));
        }
        Ok(self.view(range.start * size_of::<T>(), range.len()))
    }

    /// A view of the same bytes as values of another type.
    pub fn cast<U: Pod>(&self) -> Result<Buffer<U>, RunError> {
        let (size, unit) = (self.size(), size_of::<U>());
        match size.checked_rem(unit) {
            Some(0) if self.address().is_multiple_of(align_of::<U>() as u64) => {
                Ok(self.view(0, size / unit))
            }
            _ => Err(RunError::Bounds(format!(
                "{size} bytes at {:#x} are not whole, aligned values of {}",
                self.address(),
                std::any::type_name::<U>()
            ))),
        }
    }

    /// A view of the same memory as bytes.
    pub fn bytes(&self) -> Buffer<u8> {
        self.view(0, self.size())
    }

    fn view<U>(&self, offset: usize, len: usize) -> Buffer<U> {
        let mut object = self.object;
        object.address += offset as u64;
        Buffer { backing: self.backing.clone(), object, len, element: PhantomData }
    }

    pub(super) fn check_owner(&self, gpu: &Gpu) -> Result<(), RunError> {
        if self.object.owner() == gpu.id() { Ok(()) } else { Err(RunError::ForeignBuffer) }
    }

    #[inline]
    pub(super) fn object(&self, kind: ObjectKind, address: u64) -> Argument<'_> {
        Argument::Object(Object::owned(kind, address, self.object.owner()))
    }
}

impl<T: Pod> Clone for Buffer<T> {
    fn clone(&self) -> Self {
        self.view(0, self.len)
    }
}

impl<T: Pod> AsArgument for Buffer<T> {
    fn as_argument(&self) -> Argument<'_> {
        Argument::Object(self.object)
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Buffer<{}>({} at {:#x})",
            std::any::type_name::<T>(),
            self.len,
            self.object.address
        )
    }
}
