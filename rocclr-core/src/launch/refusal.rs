//! Why a launch is refused. Every device refuses the same mistakes in these same words.

use super::Extent;

/// A launch that was refused before anything ran.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot launch kernel {kernel:?}: {reason}")]
pub struct LaunchError {
    /// The kernel's name.
    pub kernel: String,
    /// What was wrong.
    pub reason: Refusal,
}

/// The rule that a launch broke. Sizes are in bytes and argument indices count from zero.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
#[non_exhaustive]
pub enum Refusal {
    #[error("a grid has 1 to 3 dimensions, not {0}")]
    Dimensions(usize),
    #[error("the {what} has {given} dimensions and the global size has {global}")]
    MixedDimensions { what: &'static str, given: usize, global: usize },
    #[error("the global size is {0}, but each dimension must be from 1 to 4294967295")]
    GlobalSize(Extent),
    #[error("the offset plus the global size of dimension {axis} does not fit 64 bits")]
    OffsetOverflow { axis: usize },
    #[error("a work-group of {0} is empty")]
    EmptyGroup(Extent),
    #[error(
        "a work-group of {local} has {items} work-items and the kernel's limit is {limit}; \
         reqd_work_group_size or __launch_bounds__ raises that as far as 1024"
    )]
    GroupTooLarge { local: Extent, items: u64, limit: u32 },
    #[error("the work-group size is {given}, but the kernel requires {required}")]
    NotRequiredSize { given: Extent, required: Extent },
    #[error(
        "the global size {global} is not a multiple of the work-group size {local}, and the \
         kernel was built for uniform work-groups; OpenCL C 2.0 and later allow partial ones"
    )]
    NotUniform { global: Extent, local: Extent },
    #[error(
        "dimension {axis} has {count} work-groups, and amdgpu_max_num_work_groups allows {limit}"
    )]
    TooManyGroups { axis: usize, count: u64, limit: u32 },
    #[error("it takes {expected} arguments ({parameters}), but {given} were given")]
    ArgumentCount { given: usize, expected: usize, parameters: String },
    #[error("argument {index} ({parameter}) takes {expected} bytes, but {given} were given")]
    ArgumentSize { index: usize, parameter: String, expected: usize, given: usize },
    #[error("argument {index} ({parameter}) takes {expected}, but was given {given}")]
    ArgumentKind { index: usize, parameter: String, expected: String, given: String },
    #[error("argument {index} ({parameter}) is a __local area of no bytes")]
    EmptyLocal { index: usize, parameter: String },
    #[error("argument {index} ({parameter}) belongs to another GPU")]
    ForeignObject { index: usize, parameter: String },
    #[error("it was loaded on another GPU")]
    ForeignKernel,
    #[error("it needs {needed} bytes of LDS and a work-group can have {limit}")]
    LocalMemory { needed: u64, limit: u32 },
    #[error("it needs {needed} bytes of scratch and a work-item can have {limit}")]
    PrivateMemory { needed: u64, limit: u32 },
    #[error("its arguments take {needed} bytes and there is room for {limit}")]
    KernargSpace { needed: usize, limit: usize },
    #[error("it needs {service}, which {device} lacks: {why}")]
    Service { service: &'static str, device: String, why: &'static str },
}
