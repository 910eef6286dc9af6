//! Shared virtual memory. All of it is fine-grained, so mapping has nothing to do.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use opencl_sys::*;
use parking_lot::Mutex;
use rocclr::{Buffer, Stream};

use crate::context::Context;
use crate::ffi::{Host, In, Object, Out, Result, ensure};
use crate::map::map_access;
use crate::memory::{KERNEL_ACCESS, check_flags, check_migration};
use crate::queue::{Order, Queue, nothing};
use crate::transfer::fill_pattern;

const PAGE: cl_uint = 4096;

type Free = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

/// A context's allocations, by address.
#[derive(Default)]
pub(crate) struct Allocations {
    all: Mutex<BTreeMap<usize, Buffer>>,
    /// Most programs make none, and need not take the lock.
    any: AtomicBool,
}

impl Allocations {
    /// The bytes from `pointer` to the end of the allocation that it is in.
    pub(crate) fn rest_from(&self, pointer: Host) -> Option<Buffer> {
        let allocations = self.any.load(Acquire).then(|| self.all.lock())?;
        let (start, buffer) = allocations.range(..=pointer.0).next_back()?;
        buffer.slice(pointer.0 - start..buffer.size()).ok().filter(|rest| !rest.is_empty())
    }

    /// Checks what can be checked of a range, which may also be the application's own memory.
    fn check(&self, pointer: Host, size: usize) -> Result {
        ensure(!pointer.is_null(), CL_INVALID_VALUE, "a pointer is null")?;
        let fits = self.rest_from(pointer).is_none_or(|rest| size <= rest.size());
        ensure(fits, CL_INVALID_VALUE, "a range goes past the end of its allocation")
    }
}

pub(crate) fn clSVMAlloc(
    context: &Object<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> Result<Host> {
    let (device, gpu) = context.gpu()?;
    check_flags(flags & KERNEL_ACCESS)?;
    let is_valid = match flags & !KERNEL_ACCESS {
        0 | CL_MEM_SVM_FINE_GRAIN_BUFFER => true,
        both => {
            both == CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS && device.info.host_atomics
        }
    };
    ensure(is_valid, CL_INVALID_VALUE, "the flags are unknown or not supported")?;
    device.check_allocation(size)?;
    let is_aligned = alignment == 0 || PAGE.is_multiple_of(alignment);
    ensure(is_aligned, CL_INVALID_VALUE, "the alignment is not a power of two up to 4096")?;
    let buffer = gpu.alloc_shared(size)?;
    buffer.set_label("shared virtual memory");
    let address = buffer.address() as usize;
    context.svm.all.lock().insert(address, buffer);
    context.svm.any.store(true, Release);
    Ok(Host(address))
}

pub(crate) fn clSVMFree(context: &Object<Context>, pointer: Host) -> Result {
    let freed = context.svm.all.lock().remove(&pointer.0);
    ensure(freed.is_some() || pointer.is_null(), CL_INVALID_VALUE, "it was not allocated here")
}

pub(crate) fn clEnqueueSVMFree(
    queue: &Object<Queue>,
    count: cl_uint,
    pointers: Out<*mut c_void>,
    free: Option<Free>,
    data: Host,
    order: Order,
) -> Result {
    let (pointers, owner) =
        (pointers.hosts().list(count, CL_INVALID_VALUE)?.to_vec(), queue.share());
    queue.enqueue(CL_COMMAND_SVM_FREE, false, order, move |_: &Stream| {
        let mut list: Vec<_> = pointers.iter().map(|pointer| pointer.pointer()).collect();
        match free {
            // SAFETY: the application asked for this call.
            Some(free) => unsafe { free(owner.handle(), count, list.as_mut_ptr(), data.pointer()) },
            None => pointers.iter().try_for_each(|&pointer| clSVMFree(&owner.context, pointer))?,
        }
        Ok(())
    })
}

pub(crate) fn clEnqueueSVMMemcpy(
    queue: &Object<Queue>,
    blocking: bool,
    to: Host,
    from: In<c_void>,
    size: usize,
    order: Order,
) -> Result {
    let from = from.host();
    [to, from].into_iter().try_for_each(|pointer| queue.context.svm.check(pointer, size))?;
    ensure(to.0.abs_diff(from.0) >= size, CL_MEM_COPY_OVERLAP, "the ranges overlap")?;
    queue.enqueue(CL_COMMAND_SVM_MEMCPY, blocking, order, move |_: &Stream| {
        // SAFETY: the application lends both ranges until the command has ended.
        unsafe { to.bytes_mut(size).copy_from_slice(from.bytes(size)) };
        Ok(())
    })
}

pub(crate) fn clEnqueueSVMMemFill(
    queue: &Object<Queue>,
    to: Host,
    pattern: In<c_void>,
    pattern_size: usize,
    size: usize,
    order: Order,
) -> Result {
    let pattern = fill_pattern(pattern, pattern_size, to.0, size)?;
    queue.context.svm.check(to, size)?;
    queue.enqueue(CL_COMMAND_SVM_MEMFILL, false, order, move |_: &Stream| {
        let run = pattern.repeat(size.min(PAGE as usize) / pattern.len());
        // SAFETY: the application lends the range until the command has ended.
        for part in unsafe { to.bytes_mut(size) }.chunks_mut(PAGE as usize) {
            part.copy_from_slice(&run[..part.len()]);
        }
        Ok(())
    })
}

pub(crate) fn clEnqueueSVMMap(
    queue: &Object<Queue>,
    blocking: bool,
    flags: cl_map_flags,
    pointer: Host,
    size: usize,
    order: Order,
) -> Result {
    map_access(flags)?;
    ensure(size > 0, CL_INVALID_VALUE, "the range is empty")?;
    queue.context.svm.check(pointer, size)?;
    queue.enqueue(CL_COMMAND_SVM_MAP, blocking, order, nothing)
}

pub(crate) fn clEnqueueSVMUnmap(queue: &Object<Queue>, pointer: Host, order: Order) -> Result {
    queue.context.svm.check(pointer, 0)?;
    queue.enqueue_nothing(CL_COMMAND_SVM_UNMAP, order)
}

pub(crate) fn clEnqueueSVMMigrateMem(
    queue: &Object<Queue>,
    count: cl_uint,
    pointers: Out<*const c_void>,
    sizes: In<usize>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result {
    check_migration(flags)?;
    for (index, pointer) in pointers.pointers().filled(count)?.iter().enumerate() {
        let size = sizes.slice(count as usize).map_or(0, |sizes| sizes[index]);
        let fits = queue.context.svm.rest_from(pointer.host()).is_some_and(|r| size <= r.size());
        ensure(fits, CL_INVALID_VALUE, "a range is not within shared virtual memory")?;
    }
    queue.enqueue_nothing(CL_COMMAND_SVM_MIGRATE_MEM, order)
}
