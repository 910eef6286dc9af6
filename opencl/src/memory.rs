//! Memory objects: what all have in common, and buffers and pipes.

use std::ffi::c_void;
use std::fmt;
use std::sync::Arc;

use opencl_sys::*;
use rocclr::{Buffer, Image, Pipe, Pitched};

use crate::context::Context;
use crate::device::{ALIGNMENT, MAX_PIPE_PACKET_BYTES};
use crate::ffi::{
    Answer, Destructors, Host, In, Kind, Notify, Object, Result, Shared, ensure, fail,
    unknown_query,
};
use crate::map::Mappings;
use crate::queue::{Order, Queue};

pub(crate) const KERNEL_ACCESS: cl_mem_flags =
    CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACEMENT: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub(crate) struct Memory {
    pub content: Content,
    pub flags: cl_mem_flags,
    /// The application's copy, with `CL_MEM_USE_HOST_PTR`. Maps and unmaps keep it up to date.
    pub host: Option<Host>,
    /// The pitches that the application gave or implied. The device has its own.
    pub pitches: Pitched,
    mappings: Mappings,
    /// Whether it was made with a list of properties, which can only have been empty.
    pub has_properties: bool,
    destructors: Destructors,
    pub parent: Option<Shared<Memory>>,
    pub context: Shared<Context>,
}

pub(crate) enum Content {
    Buffer(Buffer),
    Image(Image),
    Pipe { pipe: Pipe, packet_size: cl_uint, packets: cl_uint },
}

impl Kind for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
    const NAME: &str = "a memory object";
}

/// A launch does not hold its arguments, so their callbacks wait for whatever is in flight.
impl Drop for Memory {
    fn drop(&mut self) {
        if !self.destructors.is_empty() {
            let destructors = std::mem::take(&mut self.destructors);
            let remains = (destructors, self.parent.take(), self.context.clone());
            self.context.drop_after_launches(Arc::new(remains));
        }
    }
}

impl Memory {
    pub(crate) fn new(context: Shared<Context>, flags: cl_mem_flags, content: Content) -> Self {
        let (host, mappings, has_properties, destructors, parent) = Default::default();
        let pitches = Pitched::dense([0; 3]);
        Self {
            content,
            flags,
            host,
            pitches,
            mappings,
            has_properties,
            destructors,
            parent,
            context,
        }
    }

    /// An object whose `content` is the bytes of `parent` from `origin` on.
    pub(crate) fn within(
        parent: Shared<Self>,
        origin: usize,
        flags: cl_mem_flags,
        content: Content,
    ) -> Self {
        let mut memory = Self::new(parent.context.clone(), flags, content);
        memory.host = parent.host.map(|host| host.add(origin));
        memory.parent = Some(parent);
        memory
    }

    /// Shared by an object and all that are made from it.
    pub(crate) fn mappings(&self) -> &Mappings {
        self.parent.as_ref().map_or(&self.mappings, |parent| parent.mappings())
    }

    pub(crate) fn buffer(&self) -> Result<&Buffer> {
        match &self.content {
            Content::Buffer(buffer) => Ok(buffer),
            _ => fail(CL_INVALID_MEM_OBJECT, "the memory object is not a buffer"),
        }
    }

    pub(crate) fn image(&self) -> Result<&Image> {
        match &self.content {
            Content::Image(image) => Ok(image),
            _ => fail(CL_INVALID_MEM_OBJECT, "the memory object is not an image"),
        }
    }

    /// The bytes of a buffer or an image.
    pub(crate) fn bytes(&self) -> Result<&Buffer> {
        if let Content::Image(image) = &self.content { Ok(image.pixels()) } else { self.buffer() }
    }

    pub(crate) fn check_host_access(&self, reads: bool, writes: bool) -> Result {
        let lacks = |only| self.flags & (only | CL_MEM_HOST_NO_ACCESS) != 0;
        let is_barred =
            reads && lacks(CL_MEM_HOST_WRITE_ONLY) || writes && lacks(CL_MEM_HOST_READ_ONLY);
        ensure(!is_barred, CL_INVALID_OPERATION, "the memory's flags deny the host this access")
    }

    /// The flags of a sub-buffer or an image that shares this buffer's bytes.
    pub(crate) fn inherit(&self, flags: cl_mem_flags) -> Result<cl_mem_flags> {
        check_flags(flags)?;
        ensure(flags & PLACEMENT == 0, CL_INVALID_VALUE, "the buffer decides the placement")?;
        let narrow = |group, least| {
            let (own, wanted) = (self.flags & group & !CL_MEM_READ_WRITE, flags & group);
            let is_narrower = own == 0 || [0, own, least].contains(&wanted);
            ensure(is_narrower, CL_INVALID_VALUE, "the flags allow what the buffer's deny")?;
            Ok::<_, crate::ffi::Error>(if wanted == 0 { self.flags & group } else { wanted })
        };
        let access = narrow(KERNEL_ACCESS, 0)? | narrow(HOST_ACCESS, CL_MEM_HOST_NO_ACCESS)?;
        Ok(access | self.flags & PLACEMENT)
    }
}

pub(crate) fn check_flags(flags: cl_mem_flags) -> Result {
    let groups = [KERNEL_ACCESS, HOST_ACCESS, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR];
    let groups = groups.into_iter().chain([CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR]);
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
    ensure(unknown == 0, CL_INVALID_VALUE, "a flag is unknown")?;
    let agree = groups.map(|group| flags & group).all(|set| set.count_ones() <= 1);
    ensure(agree, CL_INVALID_VALUE, "two of the flags exclude each other")
}

/// Checks the flags of a new buffer or image.
pub(crate) fn check_placement(flags: cl_mem_flags, host: Host) -> Result {
    check_flags(flags)?;
    let wants_host = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    let why = "a host pointer must be given exactly if the flags use or copy one";
    ensure(wants_host != host.is_null(), CL_INVALID_HOST_PTR, why)
}

/// No property is defined, so this only says whether there is a list.
pub(crate) fn check_properties(properties: In<cl_mem_properties>) -> Result<bool> {
    ensure(properties.get().unwrap_or(0) == 0, CL_INVALID_PROPERTY, "a property is unknown")?;
    Ok(!properties.is_null())
}

pub(crate) fn clCreateBuffer(
    context: Shared<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: Host,
) -> Result<Shared<Memory>> {
    clCreateBufferWithProperties(context, In::NULL, flags, size, host)
}

pub(crate) fn clCreateBufferWithProperties(
    context: Shared<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: Host,
) -> Result<Shared<Memory>> {
    let has_properties = check_properties(properties)?;
    check_placement(flags, host)?;
    let (device, gpu) = context.gpu()?;
    device.check_allocation(size)?;
    let uses_host = flags & CL_MEM_USE_HOST_PTR != 0;
    let shared = context.svm.rest_from(host).map(|rest| rest.slice(0..size));
    let shared = shared.transpose().or_else(|why| fail(CL_INVALID_BUFFER_SIZE, why))?;
    // SAFETY: the application lent that much.
    let content = (!host.is_null()).then(|| unsafe { host.bytes(size) });
    let (buffer, is_new) = match (shared.filter(|_| uses_host), content) {
        (Some(shared), _) => (shared, false),
        _ if flags & CL_MEM_ALLOC_HOST_PTR != 0 => {
            let buffer = gpu.alloc_shared(size)?;
            if let Some(bytes) = content {
                device.uploads(gpu)?.write(&buffer, bytes)?;
            }
            (buffer, true)
        }
        (None, Some(bytes)) => (device.uploads(gpu)?.upload(bytes)?, true),
        (None, None) => (gpu.alloc(size)?, true),
    };
    let mut memory = Memory::new(context, flags, Content::Buffer(buffer));
    (memory.host, memory.has_properties) = (uses_host.then_some(host), has_properties);
    let memory = Object::new(memory);
    if is_new {
        let handle = memory.handle().addr();
        memory.buffer()?.set_label(fmt::from_fn(move |f| write!(f, "cl_mem {handle:#x}")));
    }
    Ok(memory)
}

pub(crate) fn clCreateSubBuffer(
    parent: Shared<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<c_void>,
) -> Result<Shared<Memory>> {
    let whole = parent.buffer()?;
    ensure(parent.parent.is_none(), CL_INVALID_MEM_OBJECT, "it is a sub-buffer itself")?;
    let flags = parent.inherit(flags)?;
    let region = (kind == CL_BUFFER_CREATE_TYPE_REGION).then(|| region.cast().get()).flatten();
    let Some(cl_buffer_region { origin, size }) = region else {
        return fail(CL_INVALID_VALUE, "no region is given");
    };
    ensure(size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty")?;
    let content = Content::Buffer(whole.slice(origin..origin.saturating_add(size))?);
    let why = "the origin is not a multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN";
    ensure(origin.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET, why)?;
    Ok(Object::new(Memory::within(parent, origin, flags, content)))
}

pub(crate) fn clCreatePipe(
    context: Shared<Context>,
    flags: cl_mem_flags,
    packet_size: cl_uint,
    packets: cl_uint,
    properties: In<cl_pipe_properties>,
) -> Result<Shared<Memory>> {
    const FLAGS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
    ensure(flags & !FLAGS == 0, CL_INVALID_VALUE, "a pipe cannot have these flags")?;
    ensure(properties.is_null(), CL_INVALID_VALUE, "a pipe has no properties")?;
    let fits = packets > 0 && (1..=MAX_PIPE_PACKET_BYTES).contains(&packet_size);
    ensure(fits, CL_INVALID_PIPE_SIZE, "the pipe is empty or its packets are too large")?;
    let pipe = context.gpu()?.1.pipe(packet_size as usize, packets as usize)?;
    Ok(Object::new(Memory::new(context, flags, Content::Pipe { pipe, packet_size, packets })))
}

pub(crate) fn clGetMemObjectInfo(memory: &Object<Memory>, name: cl_mem_info) -> Result<Answer> {
    let is_buffer = matches!(memory.content, Content::Buffer(_));
    // An image that is made from another object was given no pointer.
    let start = memory.host.filter(|_| is_buffer || memory.parent.is_none()).unwrap_or_default();
    Ok(match name {
        CL_MEM_TYPE => match &memory.content {
            Content::Buffer(_) => CL_MEM_OBJECT_BUFFER,
            Content::Image(image) => crate::image::type_of(image.layout().shape),
            Content::Pipe { .. } => CL_MEM_OBJECT_PIPE,
        }
        .into(),
        CL_MEM_SIZE => match memory.content {
            Content::Pipe { packet_size, packets, .. } => packet_size as usize * packets as usize,
            _ => memory.bytes()?.size(),
        }
        .into(),
        CL_MEM_FLAGS => memory.flags.into(),
        CL_MEM_HOST_PTR => start.into(),
        CL_MEM_MAP_COUNT => memory.mappings().count(memory).into(),
        CL_MEM_REFERENCE_COUNT => memory.references().into(),
        CL_MEM_CONTEXT => (&*memory.context).into(),
        CL_MEM_ASSOCIATED_MEMOBJECT => memory.parent.as_deref().into(),
        CL_MEM_OFFSET => match &memory.parent {
            Some(parent) => (memory.bytes()?.address() - parent.bytes()?.address()) as usize,
            None => 0,
        }
        .into(),
        CL_MEM_USES_SVM_POINTER => {
            (is_buffer && memory.context.svm.rest_from(start).is_some()).into()
        }
        CL_MEM_PROPERTIES => Answer::list(memory.has_properties.then_some(0u64).as_slice()),
        _ => return unknown_query(name),
    })
}

pub(crate) fn clGetPipeInfo(memory: &Object<Memory>, name: cl_pipe_info) -> Result<Answer> {
    let Content::Pipe { packet_size, packets, .. } = memory.content else {
        return fail(CL_INVALID_MEM_OBJECT, "the memory object is not a pipe");
    };
    Ok(match name {
        CL_PIPE_PACKET_SIZE => packet_size.into(),
        CL_PIPE_MAX_PACKETS => packets.into(),
        CL_PIPE_PROPERTIES => Answer::EMPTY,
        _ => return unknown_query(name),
    })
}

pub(crate) fn clSetMemObjectDestructorCallback(
    memory: &Object<Memory>,
    notify: Option<Notify>,
    data: Host,
) -> Result {
    memory.destructors.add(memory.handle(), notify, data)
}

pub(crate) fn check_migration(flags: cl_mem_migration_flags) -> Result {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure(flags & !known == 0, CL_INVALID_VALUE, "a flag is unknown")
}

/// A context has one GPU, so memory has nowhere to go.
pub(crate) fn clEnqueueMigrateMemObjects(
    queue: &Object<Queue>,
    count: cl_uint,
    objects: In<cl_mem>,
    flags: cl_mem_migration_flags,
    order: Order,
) -> Result {
    for memory in objects.some_objects::<Memory>(count)? {
        queue.context.check_same(&memory.context)?;
    }
    check_migration(flags)?;
    queue.enqueue_nothing(CL_COMMAND_MIGRATE_MEM_OBJECTS, order)
}
