//! Kernel arguments.

use std::borrow::Cow;

/// Declares an enum whose variants have the names that the metadata gives them.
macro_rules! named_enum {
    ($(#[$doc:meta])* $type:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $type {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $type {
            /// Its name in the metadata.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub(super) fn from_name(name: &[u8]) -> Option<Self> {
                $(if name == $name.as_bytes() {
                    return Some(Self::$variant);
                })*
                None
            }
        }
    };
}
pub(super) use named_enum;

named_enum! {
    /// An argument that the runtime fills in.
    HiddenKind {
        /// Space that nothing uses.
        None = "hidden_none",
        /// The global offset in x.
        GlobalOffsetX = "hidden_global_offset_x",
        /// The global offset in y.
        GlobalOffsetY = "hidden_global_offset_y",
        /// The global offset in z.
        GlobalOffsetZ = "hidden_global_offset_z",
        /// The number of full work-groups in x.
        BlockCountX = "hidden_block_count_x",
        /// The number of full work-groups in y.
        BlockCountY = "hidden_block_count_y",
        /// The number of full work-groups in z.
        BlockCountZ = "hidden_block_count_z",
        /// The size of a full work-group in x.
        GroupSizeX = "hidden_group_size_x",
        /// The size of a full work-group in y.
        GroupSizeY = "hidden_group_size_y",
        /// The size of a full work-group in z.
        GroupSizeZ = "hidden_group_size_z",
        /// The size of the partial work-group in x, or 0.
        RemainderX = "hidden_remainder_x",
        /// The size of the partial work-group in y, or 0.
        RemainderY = "hidden_remainder_y",
        /// The size of the partial work-group in z, or 0.
        RemainderZ = "hidden_remainder_z",
        /// The grid's number of dimensions.
        GridDims = "hidden_grid_dims",
        /// The buffer for `printf` records.
        PrintfBuffer = "hidden_printf_buffer",
        /// The buffer for calls to the host.
        HostcallBuffer = "hidden_hostcall_buffer",
        /// The state of the device's `malloc`.
        HeapV1 = "hidden_heap_v1",
        /// The default device queue.
        DefaultQueue = "hidden_default_queue",
        /// The record that ties enqueued kernels to their parent.
        CompletionAction = "hidden_completion_action",
        /// The state of a cooperative launch.
        MultigridSyncArg = "hidden_multigrid_sync_arg",
        /// The bytes of LDS that the launch adds.
        DynamicLdsSize = "hidden_dynamic_lds_size",
        /// The high 32 bits of the private aperture's base.
        PrivateBase = "hidden_private_base",
        /// The high 32 bits of the LDS aperture's base.
        SharedBase = "hidden_shared_base",
        /// The address of the queue.
        QueuePtr = "hidden_queue_ptr",
    }
}

named_enum! {
    /// The memory that a pointer points into.
    AddressSpace {
        /// Scratch.
        Private = "private",
        /// Device or host memory.
        Global = "global",
        /// Global memory that does not change during a launch.
        Constant = "constant",
        /// LDS.
        Local = "local",
        /// Private, global or local.
        Generic = "generic",
        /// GDS.
        Region = "region",
    }
}

named_enum! {
    /// What a kernel does with an image, a pipe or a buffer.
    Access {
        /// It only reads.
        ReadOnly = "read_only",
        /// It only writes.
        WriteOnly = "write_only",
        /// It does both.
        ReadWrite = "read_write",
    }
}

bitflags::bitflags! {
    /// An argument's type qualifiers, with the bit values of `CL_KERNEL_ARG_TYPE_QUALIFIER`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Qualifiers: u8 {
        /// `const`
        const CONST = 1;
        /// `restrict`
        const RESTRICT = 2;
        /// `volatile`
        const VOLATILE = 4;
        /// `pipe`
        const PIPE = 8;
    }
}

/// What goes into an argument's place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum ArgumentKind {
    /// The value itself: a scalar, a vector or a struct.
    #[default]
    ByValue,
    /// The address of global or constant memory.
    GlobalBuffer,
    /// The offset of LDS that the launch sets aside.
    DynamicSharedPointer,
    /// The address of a sampler.
    Sampler,
    /// The address of an image.
    Image,
    /// The address of a pipe.
    Pipe,
    /// The address of a device queue.
    Queue,
    /// A value from the runtime.
    Hidden(HiddenKind),
}

impl ArgumentKind {
    /// Its name in the metadata.
    pub fn name(self) -> &'static str {
        match self {
            Self::ByValue => "by_value",
            Self::GlobalBuffer => "global_buffer",
            Self::DynamicSharedPointer => "dynamic_shared_pointer",
            Self::Sampler => "sampler",
            Self::Image => "image",
            Self::Pipe => "pipe",
            Self::Queue => "queue",
            Self::Hidden(kind) => kind.name(),
        }
    }

    pub(super) fn from_name(name: &[u8]) -> Option<Self> {
        use ArgumentKind::*;
        [ByValue, GlobalBuffer, DynamicSharedPointer, Sampler, Image, Pipe, Queue]
            .into_iter()
            .find(|kind| kind.name().as_bytes() == name)
            .or_else(|| HiddenKind::from_name(name).map(Hidden))
    }
}

/// One place in the kernarg segment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Argument<'a> {
    /// Its name in the source; empty if the compiler left it out.
    pub name: Cow<'a, str>,
    /// Its type in the source; empty if the compiler left it out.
    pub type_name: Cow<'a, str>,
    /// What goes there.
    pub kind: ArgumentKind,
    /// Its offset in bytes.
    pub offset: u32,
    /// Its size in bytes.
    pub size: u32,
    /// For a pointer to LDS, the alignment of what it points at: a power of two.
    pub pointee_align: Option<u32>,
    /// For a pointer, where it points.
    pub address_space: Option<AddressSpace>,
    /// The access that the source declares.
    pub access: Option<Access>,
    /// The access that the compiler found.
    pub actual_access: Option<Access>,
    /// Its type qualifiers.
    pub qualifiers: Qualifiers,
}

impl Argument<'_> {
    /// Whether the runtime, and not the caller, supplies it.
    pub fn is_hidden(&self) -> bool {
        matches!(self.kind, ArgumentKind::Hidden(_))
    }

    /// The answer to `CL_KERNEL_ARG_ADDRESS_QUALIFIER`.
    ///
    /// The compiler puts images and samplers in the constant space, which OpenCL does not.
    pub fn opencl_address_space(&self) -> AddressSpace {
        match self.kind {
            ArgumentKind::Image | ArgumentKind::Pipe => AddressSpace::Global,
            ArgumentKind::Sampler => AddressSpace::Private,
            _ => self.address_space.unwrap_or(AddressSpace::Private),
        }
    }

    /// The answer to `CL_KERNEL_ARG_ACCESS_QUALIFIER`, which only images and pipes have.
    pub fn opencl_access(&self) -> Option<Access> {
        self.access.filter(|_| matches!(self.kind, ArgumentKind::Image | ArgumentKind::Pipe))
    }

    /// Copies the names, so that the file can go.
    pub fn into_owned(self) -> Argument<'static> {
        Argument {
            name: self.name.into_owned().into(),
            type_name: self.type_name.into_owned().into(),
            ..self
        }
    }
}
