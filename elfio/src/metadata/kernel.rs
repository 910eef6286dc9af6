//! One kernel's signature, attributes and use of resources.

use std::borrow::Cow;

use super::argument::named_enum;
use crate::{Argument, Error, Result};

/// The largest kernarg segment that metadata may claim.
pub const MAX_KERNARG_BYTES: u32 = 1 << 20;

named_enum! {
    /// When a kernel runs.
    KernelKind {
        /// When it is launched.
        Normal = "normal",
        /// Once, after the code object is loaded.
        Init = "init",
        /// Once, before the code object is unloaded.
        Fini = "fini",
    }
}

/// What the compiler says about one kernel.
///
/// Once decoded, every argument lies within the kernarg segment, alignments are powers of two,
/// the wave size is 32 or 64, and no work-group size is zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelMetadata<'a> {
    /// Its name, mangled for C++.
    pub name: Cow<'a, str>,
    /// The ELF symbol of its descriptor: `NAME.kd`, or in V2 the name itself.
    pub symbol: Cow<'a, str>,
    /// When it runs.
    pub kind: KernelKind,
    /// The source language, such as `OpenCL C`.
    pub language: Option<Cow<'a, str>>,
    /// The language's major and minor version.
    pub language_version: Option<[u32; 2]>,
    /// Explicit and hidden arguments, in the file's order.
    pub arguments: Vec<Argument<'a>>,
    /// Bytes of arguments.
    pub kernarg_segment_size: u32,
    /// Their alignment in bytes.
    pub kernarg_segment_align: u32,
    /// Bytes of LDS, without what a launch adds.
    pub group_segment_fixed_size: u32,
    /// Bytes of scratch for each work-item, without a dynamic stack.
    pub private_segment_fixed_size: u32,
    /// Whether the stack can grow past that. V3 and V4 say so only in the descriptor.
    pub uses_dynamic_stack: bool,
    /// Lanes in a wave.
    pub wavefront_size: u32,
    /// Scalar registers used.
    pub sgpr_count: u32,
    /// Vector registers used, with the AGPRs if they are unified.
    pub vgpr_count: u32,
    /// Accumulation registers used.
    pub agpr_count: u32,
    /// Scalar registers spilled.
    pub sgpr_spill_count: u32,
    /// Vector registers spilled.
    pub vgpr_spill_count: u32,
    /// The most work-items in a work-group.
    pub max_flat_workgroup_size: u32,
    /// The only work-group size allowed.
    pub reqd_workgroup_size: Option<[u32; 3]>,
    /// The most work-groups along each axis; `u32::MAX` where the kernel sets no limit.
    pub max_num_workgroups: [u32; 3],
    /// The work-group size that the author expects.
    pub workgroup_size_hint: Option<[u32; 3]>,
    /// The type that the author expects it to work on.
    pub vec_type_hint: Option<Cow<'a, str>>,
    /// The work-groups in a cluster, where the kernel fixes that.
    pub cluster_dims: Option<[u32; 3]>,
    /// Whether the code assumes that all work-groups are full. Stated from V5 on.
    pub uniform_work_group_size: bool,
    /// Whether it runs in work-group processor mode. Stated from V5 on.
    pub workgroup_processor_mode: bool,
    /// For a kernel that others enqueue, the variable in which the loader describes it.
    pub runtime_handle: Option<Cow<'a, str>>,
}

/// A nameless wave64 kernel with no arguments, for groups of up to 256.
impl Default for KernelMetadata<'_> {
    fn default() -> Self {
        Self {
            name: Cow::default(),
            symbol: Cow::default(),
            kind: KernelKind::Normal,
            language: None,
            language_version: None,
            arguments: Vec::new(),
            kernarg_segment_size: 0,
            kernarg_segment_align: 8,
            group_segment_fixed_size: 0,
            private_segment_fixed_size: 0,
            uses_dynamic_stack: false,
            wavefront_size: 64,
            sgpr_count: 0,
            vgpr_count: 0,
            agpr_count: 0,
            sgpr_spill_count: 0,
            vgpr_spill_count: 0,
            max_flat_workgroup_size: 256,
            reqd_workgroup_size: None,
            max_num_workgroups: [u32::MAX; 3],
            workgroup_size_hint: None,
            vec_type_hint: None,
            cluster_dims: None,
            uniform_work_group_size: false,
            workgroup_processor_mode: false,
            runtime_handle: None,
        }
    }
}

impl<'a> KernelMetadata<'a> {
    /// The arguments that the caller supplies.
    pub fn explicit_arguments(&self) -> impl Iterator<Item = &Argument<'a>> {
        self.arguments.iter().filter(|argument| !argument.is_hidden())
    }

    /// Whether the local size must divide the global size: by the flag, or because OpenCL C 1.x
    /// knows no partial work-groups.
    pub fn requires_uniform_work_groups(&self) -> bool {
        self.uniform_work_group_size
            || (self.language.as_deref() == Some("OpenCL C")
                && matches!(self.language_version, Some([1, _])))
    }

    /// The answer to `CL_KERNEL_ATTRIBUTES`.
    pub fn attributes(&self) -> String {
        let sizes = |name: &str, size: Option<[u32; 3]>| {
            size.map(|[x, y, z]| format!("{name}({x},{y},{z})"))
        };
        let attributes = [
            sizes("reqd_work_group_size", self.reqd_workgroup_size),
            sizes("work_group_size_hint", self.workgroup_size_hint),
            self.vec_type_hint.as_ref().map(|hint| format!("vec_type_hint({hint})")),
        ];
        attributes.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Copies the names, so that the file can go.
    pub fn into_owned(self) -> KernelMetadata<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        KernelMetadata {
            name: own(self.name),
            symbol: own(self.symbol),
            language: self.language.map(own),
            arguments: self.arguments.into_iter().map(Argument::into_owned).collect(),
            vec_type_hint: self.vec_type_hint.map(own),
            runtime_handle: self.runtime_handle.map(own),
            ..self
        }
    }

    /// Establishes what the type's description promises.
    pub(super) fn validate(&mut self) -> Result<()> {
        let fault = |reason: String| Err(Error::Metadata(reason));
        for sizes in
            [&mut self.reqd_workgroup_size, &mut self.workgroup_size_hint, &mut self.cluster_dims]
        {
            sizes.take_if(|sizes| *sizes == [0; 3]);
            if let Some(sizes) = sizes.filter(|sizes| sizes.contains(&0)) {
                return fault(format!("the size {sizes:?} has an empty dimension"));
            }
        }
        let (size, align) = (self.kernarg_segment_size, self.kernarg_segment_align);
        if size > MAX_KERNARG_BYTES {
            return fault(format!(
                "{size} bytes of arguments are over the limit of {MAX_KERNARG_BYTES}"
            ));
        } else if !align.is_power_of_two() || align > MAX_KERNARG_BYTES {
            return fault(format!("the kernarg segment cannot be aligned to {align}"));
        } else if !matches!(self.wavefront_size, 32 | 64) {
            return fault(format!("the wave size is {}, not 32 or 64", self.wavefront_size));
        } else if self.max_flat_workgroup_size == 0 {
            return fault("the largest work-group size is 0".into());
        }
        for (index, argument) in self.arguments.iter_mut().enumerate() {
            let end = u64::from(argument.offset) + u64::from(argument.size);
            if end > size.into() {
                return fault(format!(
                    "argument {index} ends at byte {end} of a {size}-byte kernarg segment"
                ));
            }
            argument.pointee_align.take_if(|align| *align == 0);
            if let Some(align) = argument.pointee_align.filter(|align| !align.is_power_of_two()) {
                return fault(format!("argument {index} cannot point at data aligned to {align}"));
            }
        }
        Ok(())
    }
}
