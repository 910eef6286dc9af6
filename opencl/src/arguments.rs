//! Setting a kernel's arguments.

use std::ffi::c_void;
use std::sync::Weak;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use bytemuck::pod_read_unaligned;
use opencl_sys::*;
use parking_lot::{Mutex, MutexGuard};
use rocclr::elfio::{self, Access, ArgumentKind};
use rocclr::{Argument, AsArgument};
use smallvec::SmallVec;

use crate::ffi::{Error, In, Kind, Object, Result, ensure, fail};
use crate::kernel::Kernel;
use crate::memory::{Content, Memory};
use crate::queue::Queue;
use crate::sampler::Sampler;

type Owner = dyn Send + Sync;

/// What an argument has been set to.
#[derive(Clone)]
pub(crate) enum Value {
    Unset,
    Bytes(SmallVec<[u8; 16]>),
    Local(usize),
    /// Setting an argument does not keep its object alive; enqueueing the kernel does.
    Object(rocclr::launch::Object, Option<Weak<Owner>>),
    DeviceQueue,
}

impl Value {
    fn of<T: Kind>(object: &Object<T>, inner: &impl AsArgument) -> Self {
        match inner.as_argument() {
            Argument::Object(inner) => Self::Object(inner, Some(object.downgrade() as _)),
            _ => Self::Unset,
        }
    }

    fn pointer(address: usize) -> Self {
        let kind = rocclr::launch::ObjectKind::Buffer;
        Self::Object(rocclr::launch::Object::new(kind, address as u64), None)
    }

    #[inline]
    fn argument(&self) -> Option<Argument<'_>> {
        Some(match self {
            Self::Unset => return None,
            Self::Object(_, Some(owner)) if owner.strong_count() == 0 => return None,
            Self::Object(object, _) => Argument::Object(*object),
            Self::Bytes(bytes) => Argument::bytes(bytes),
            Self::Local(size) => Argument::Local(*size),
            Self::DeviceQueue => Argument::DeviceQueue,
        })
    }
}

/// A kernel's arguments, one for each parameter.
pub(crate) struct Values {
    all: Mutex<Vec<Value>>,
    latest: Box<[Latest]>,
}

/// Lets a loop set an argument again without taking the lock.
#[derive(Default)]
struct Latest {
    /// The size of the scalar in `bits`, or [`Self::HANDLE`], or zero if `bits` says nothing.
    kind: AtomicUsize,
    bits: AtomicU64,
}

impl Latest {
    const HANDLE: usize = usize::MAX;

    fn note(&self, value: &Value) {
        let (kind, bits) = match value {
            Value::Bytes(bytes) if bytes.len() == 4 => (4, pod_read_unaligned::<u32>(bytes).into()),
            Value::Bytes(bytes) if bytes.len() == 8 => (8, pod_read_unaligned(bytes)),
            Value::Object(_, Some(owner)) => (Self::HANDLE, owner.as_ptr().addr() as u64),
            _ => (0, 0),
        };
        self.bits.store(bits, Relaxed);
        self.kind.store(kind, Relaxed);
    }

    /// Takes a new scalar, or the same memory object again, since those need no more checks.
    #[inline]
    fn update(&self, size: usize, value: In<c_void>) -> Option<()> {
        let bits = match (self.kind.load(Relaxed), size) {
            (4, 4) => value.cast::<u32>().get()?.into(),
            (8, 8) => value.cast().get()?,
            (Self::HANDLE, 8) => {
                let is_same = value.cast::<u64>().get()? == self.bits.load(Relaxed);
                let is_alive = || value.cast::<*mut c_void>().object::<Memory>().is_ok();
                return (is_same && is_alive()).then_some(());
            }
            _ => return None,
        };
        self.bits.store(bits, Relaxed);
        Some(())
    }
}

impl Values {
    pub(crate) fn new(all: Vec<Value>) -> Self {
        let latest: Box<[Latest]> = all.iter().map(|_| Latest::default()).collect();
        latest.iter().zip(&all).for_each(|(latest, value)| latest.note(value));
        Self { all: Mutex::new(all), latest }
    }

    /// The values as they were last set.
    #[inline]
    pub(crate) fn lock(&self) -> MutexGuard<'_, Vec<Value>> {
        let mut all = self.all.lock();
        for (value, latest) in all.iter_mut().zip(&self.latest) {
            let Value::Bytes(bytes) = value else { continue };
            let bits = latest.bits.load(Relaxed);
            match bytes.len() {
                4 => bytes.copy_from_slice(&(bits as u32).to_ne_bytes()),
                8 => bytes.copy_from_slice(&bits.to_ne_bytes()),
                _ => {}
            }
        }
        all
    }

    fn set(&self, index: cl_uint, value: Value) {
        let mut all = self.all.lock();
        self.latest[index as usize].note(&value);
        all[index as usize] = value;
    }
}

fn memory_value(parameter: &elfio::Argument, memory: &Object<Memory>) -> Result<Value> {
    match (parameter.kind, &memory.content) {
        (ArgumentKind::GlobalBuffer, Content::Buffer(buffer)) => Ok(Value::of(memory, buffer)),
        (ArgumentKind::Pipe, Content::Pipe { pipe, .. }) => Ok(Value::of(memory, pipe)),
        (ArgumentKind::Image, Content::Image(image)) => {
            let denied = match parameter.access {
                Some(Access::WriteOnly) => CL_MEM_READ_ONLY,
                Some(Access::ReadWrite) => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
                Some(Access::ReadOnly) | None => CL_MEM_WRITE_ONLY,
            };
            let why = "the image's flags deny the kernel this access";
            ensure(memory.flags & denied == 0, CL_INVALID_ARG_VALUE, why)?;
            let (wanted, given) = (&*parameter.type_name, crate::image::type_name(image));
            let is_builtin = wanted.ends_with("_t") && wanted.starts_with("image");
            if is_builtin && wanted.as_bytes()[5].is_ascii_digit() && wanted != given {
                return fail(
                    CL_INVALID_MEM_OBJECT,
                    format_args!("it takes {wanted:?}, not {given:?}"),
                );
            }
            Ok(Value::of(memory, image))
        }
        _ => fail(CL_INVALID_MEM_OBJECT, "the argument takes another kind of memory object"),
    }
}

pub(crate) fn clSetKernelArg(
    kernel: &Object<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<c_void>,
) -> Result {
    let latest = kernel.values.latest.get(index as usize);
    match latest.and_then(|latest| latest.update(size, value)) {
        Some(()) => Ok(()),
        None => set_checked(kernel, index, size, value),
    }
}

#[inline(never)]
fn set_checked(kernel: &Kernel, index: cl_uint, size: usize, value: In<c_void>) -> Result {
    let parameter = kernel.parameter(index)?;
    let (context, handle) = (&kernel.code.program.context, value.cast::<*mut c_void>());
    if parameter.kind == ArgumentKind::DynamicSharedPointer {
        ensure(value.is_null(), CL_INVALID_ARG_VALUE, "a __local argument takes only a size")?;
        ensure(size > 0, CL_INVALID_ARG_SIZE, "a __local area cannot be empty")?;
    } else if size != parameter.size as usize {
        let wanted = parameter.size;
        return fail(
            CL_INVALID_ARG_SIZE,
            format_args!("argument {index} takes {wanted} bytes, not {size}"),
        );
    }
    let checked = match parameter.kind {
        ArgumentKind::ByValue | ArgumentKind::Hidden(_) => match value.cast().slice(size) {
            Some(bytes) => Value::Bytes(SmallVec::from_slice(bytes)),
            None => return fail(CL_INVALID_ARG_VALUE, "the value is null"),
        },
        ArgumentKind::DynamicSharedPointer => Value::Local(size),
        ArgumentKind::GlobalBuffer | ArgumentKind::Image | ArgumentKind::Pipe => {
            match handle.object::<Memory>()? {
                Some(memory) => {
                    context.check_same(&memory.context).and(memory_value(parameter, memory))?
                }
                None if parameter.kind == ArgumentKind::GlobalBuffer => Value::pointer(0),
                None => return fail(CL_INVALID_MEM_OBJECT, "only a buffer may be null"),
            }
        }
        ArgumentKind::Sampler => {
            let Some(sampler) = handle.object::<Sampler>()? else {
                return fail(CL_INVALID_SAMPLER, "the sampler is null");
            };
            context.check_same(&sampler.context)?;
            Value::of(sampler, &sampler.sampler)
        }
        ArgumentKind::Queue => {
            let Ok(Some(queue)) = handle.object::<Queue>() else {
                return fail(CL_INVALID_DEVICE_QUEUE, "the handle is not a command queue");
            };
            queue.check_on_device(CL_INVALID_DEVICE_QUEUE)?;
            context.check_same(&queue.context)?;
            Value::DeviceQueue
        }
    };
    kernel.values.set(index, checked);
    Ok(())
}

pub(crate) fn clSetKernelArgSVMPointer(
    kernel: &Object<Kernel>,
    index: cl_uint,
    pointer: In<c_void>,
) -> Result {
    let is_pointer = kernel.parameter(index)?.kind == ArgumentKind::GlobalBuffer;
    ensure(is_pointer, CL_INVALID_ARG_VALUE, "the argument is not a global or constant pointer")?;
    kernel.values.set(index, Value::pointer(pointer.host().0));
    Ok(())
}

/// Kernels can reach all shared virtual memory, whether or not they are told of it.
pub(crate) fn clSetKernelExecInfo(
    _: &Object<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<c_void>,
) -> Result {
    match name {
        _ if value.is_null() && size > 0 => fail(CL_INVALID_VALUE, "the value is null"),
        CL_KERNEL_EXEC_INFO_SVM_PTRS if size.is_multiple_of(size_of::<usize>()) => Ok(()),
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if size == size_of::<cl_bool>() => {
            let why = "kernels cannot reach all of the host's memory";
            ensure(value.cast().get() == Some(CL_FALSE), CL_INVALID_OPERATION, why)
        }
        _ => fail(CL_INVALID_VALUE, "the name is unknown, or the size is wrong for it"),
    }
}

/// Hands `launch` the arguments, all of which must be set.
#[inline(always)]
pub(crate) fn with_arguments<T>(
    values: &[Value],
    launch: impl FnOnce(&[Argument]) -> Result<T>,
) -> Result<T> {
    const FEW: usize = 12;
    let (mut few, mut many) = ([Argument::DeviceQueue; FEW], Vec::new());
    let arguments = few.get_mut(..values.len()).unwrap_or_else(|| {
        many.resize(values.len(), Argument::DeviceQueue);
        &mut many
    });
    for (index, (place, value)) in arguments.iter_mut().zip(values).enumerate() {
        let Some(argument) = value.argument() else { return Err(unset(index)) };
        *place = argument;
    }
    launch(arguments)
}

#[cold]
fn unset(index: usize) -> Error {
    let why = format_args!("argument {index} is not set, or its object has been released");
    Error::new(CL_INVALID_KERNEL_ARGS, why)
}
