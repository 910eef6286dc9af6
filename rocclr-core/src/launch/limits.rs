//! What a device allows of a launch.

use rocclr_elfio::Processor;

/// The figures that decide how a kernel is launched, and whether it can be.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// The source of the limits on registers and scratch.
    pub processor: &'static Processor,
    /// The most work-items in any work-group.
    pub max_work_group_size: u32,
    /// The limit of a kernel that states none.
    pub preferred_work_group_size: u32,
    /// The most LDS for a work-group, in bytes.
    pub lds_bytes: u32,
    /// The line size of the cache, which guides the choice of a work-group's width.
    pub cache_line_bytes: u32,
    /// The scratch that each work-item gets for a dynamic stack, beyond its fixed size.
    pub stack_bytes: u32,
}

impl Limits {
    /// The limits of a processor, with no device present.
    pub fn of(processor: &'static Processor) -> Self {
        Self {
            processor,
            max_work_group_size: processor.max_work_group_size,
            preferred_work_group_size: 256,
            lds_bytes: processor.lds_bytes,
            cache_line_bytes: processor.cache_line_bytes,
            stack_bytes: 16 << 10,
        }
    }
}
