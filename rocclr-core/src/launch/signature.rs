//! A kernel's metadata, digested once so that each launch is a few checks and copies.

use bytemuck::Zeroable;
use rocclr_elfio::{Access, ArgumentKind, CodeObject, HiddenKind, KernelMetadata};

use super::geometry::{Demands, Geometry, GroupRules};
use super::hidden::HiddenWriter;
use super::parameter::Parameter;
use super::{Argument, DispatchPacket, Environment, Grid, LaunchError, Limits, Refusal};

/// All that is needed to launch one kernel under given [`Limits`].
#[derive(Clone, Debug)]
pub struct Signature {
    metadata: KernelMetadata<'static>,
    parameters: Vec<Parameter>,
    hidden: HiddenWriter,
    rules: GroupRules,
    kernarg_size: usize,
    private_bytes: u64,
    private_limit: u32,
    limits: Limits,
}

/// The device addresses that a packet carries.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// The kernel's descriptor in the loaded code object.
    pub kernel_object: u64,
    /// Where the device will find the kernarg bytes.
    pub kernarg_address: u64,
}

/// What a kernel allows and uses: the answers to `clGetKernelWorkGroupInfo`, and its registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WorkGroupInfo {
    /// The most work-items in a work-group.
    pub max_size: u32,
    /// The only work-group size allowed.
    pub required_size: Option<[u32; 3]>,
    /// The lanes in a wave, of which a work-group's size should be a multiple.
    pub wave_size: u32,
    /// Whether the work-group size must divide the global size.
    pub uniform: bool,
    /// Bytes of LDS before `__local` arguments.
    pub local_bytes: u32,
    /// The most bytes of LDS in all.
    pub available_local_bytes: u32,
    /// Bytes of scratch for each work-item, before a dynamic stack.
    pub private_bytes: u32,
    /// Scalar registers used.
    pub sgprs: u32,
    /// Scalar registers that a wave can have.
    pub available_sgprs: u32,
    /// Vector registers used.
    pub vgprs: u32,
    /// Vector registers that a work-item can have.
    pub available_vgprs: u32,
}

impl Signature {
    /// Makes the signature of a kernel of `code`, whose descriptor completes the metadata.
    pub fn read(
        code: &CodeObject<'_>,
        mut kernel: KernelMetadata<'_>,
        limits: &Limits,
    ) -> Result<Self, rocclr_elfio::Error> {
        // Before V5 only the descriptor tells of a dynamic stack.
        kernel.uses_dynamic_stack |= code.descriptor(&kernel)?.uses_dynamic_stack();
        Ok(Self::new(kernel, limits))
    }

    /// Makes a signature from metadata alone.
    pub fn new(kernel: KernelMetadata<'_>, limits: &Limits) -> Self {
        let stack = if kernel.uses_dynamic_stack { limits.stack_bytes } else { 0 };
        let ends = kernel.arguments.iter().map(|a| a.offset as usize + a.size as usize);
        Self {
            parameters: kernel.arguments.iter().filter_map(Parameter::new).collect(),
            hidden: HiddenWriter::new(&kernel),
            rules: group_rules(&kernel, limits),
            kernarg_size: ends.fold(kernel.kernarg_segment_size as usize, usize::max),
            private_bytes: u64::from(kernel.private_segment_fixed_size) + u64::from(stack),
            private_limit: limits.processor.max_scratch_bytes_per_lane(kernel.wavefront_size),
            limits: *limits,
            metadata: kernel.into_owned(),
        }
    }

    /// The kernel's name, arguments, attributes and use of resources.
    pub fn metadata(&self) -> &KernelMetadata<'static> {
        &self.metadata
    }

    /// The bytes that [`prepare`](Self::prepare) writes.
    #[inline]
    pub fn kernarg_size(&self) -> usize {
        self.kernarg_size
    }

    /// Whether the metadata asks for this hidden argument.
    pub(crate) fn has_hidden(&self, kind: HiddenKind) -> bool {
        self.metadata.arguments.iter().any(|argument| argument.kind == ArgumentKind::Hidden(kind))
    }

    /// Bytes of scratch for each work-item, with the dynamic stack if the kernel has one.
    pub fn private_bytes(&self) -> u64 {
        self.private_bytes
    }

    /// What the kernel allows and uses.
    pub fn work_group_info(&self) -> WorkGroupInfo {
        WorkGroupInfo {
            max_size: self.rules.max_size,
            required_size: self.rules.demands.and_then(|demands| demands.size),
            wave_size: self.rules.wave_size,
            uniform: self.rules.uniform,
            local_bytes: self.metadata.group_segment_fixed_size,
            available_local_bytes: self.limits.lds_bytes,
            private_bytes: self.metadata.private_segment_fixed_size,
            sgprs: self.metadata.sgpr_count,
            available_sgprs: self.limits.processor.addressable_sgprs,
            vgprs: self.metadata.vgpr_count,
            available_vgprs: self.limits.processor.addressable_vgprs,
        }
    }

    /// Checks one argument ahead of a launch, as `clSetKernelArg` does.
    pub fn check_argument(&self, index: usize, argument: &Argument<'_>) -> Result<(), Refusal> {
        let parameter = self.parameters.get(index);
        parameter.ok_or_else(|| self.wrong_count(index.saturating_add(1)))?.check(index, argument)
    }

    /// Checks a launch, writes its arguments to the start of `kernarg`, and returns its packet.
    ///
    /// Exactly [`kernarg_size`](Self::kernarg_size) bytes are written, gaps included, and nothing
    /// is allocated.
    #[inline]
    pub fn prepare(
        &self,
        grid: &Grid,
        arguments: &[Argument<'_>],
        environment: &Environment,
        placement: Placement,
        kernarg: &mut [u8],
    ) -> Result<DispatchPacket, Box<LaunchError>> {
        if arguments.len() != self.parameters.len() {
            return Err(self.refuse(self.wrong_count(arguments.len())));
        }
        let mut geometry = Geometry::zeroed();
        self.rules.resolve(grid, &mut geometry).map_err(|reason| self.refuse(*reason))?;
        let (needed, limit) = (self.kernarg_size, kernarg.len());
        let Some(kernarg) = kernarg.get_mut(..needed) else {
            return Err(self.refuse(Refusal::KernargSpace { needed, limit }));
        };
        kernarg.fill(0);

        // HIP's dynamic area starts where the fixed one ends; `__local` arguments follow both.
        let fixed_lds = u64::from(self.metadata.group_segment_fixed_size);
        let mut lds = fixed_lds.saturating_add(grid.dynamic_lds);
        Parameter::write_all(&self.parameters, arguments, environment, &mut lds, kernarg).map_err(
            |index| self.refuse(self.parameters[index].explain(index, &arguments[index])),
        )?;
        if lds > self.limits.lds_bytes.into() {
            let limit = self.limits.lds_bytes;
            return Err(self.refuse(Refusal::LocalMemory { needed: lds, limit }));
        }
        if self.private_bytes > self.private_limit.into() {
            let (needed, limit) = (self.private_bytes, self.private_limit);
            return Err(self.refuse(Refusal::PrivateMemory { needed, limit }));
        }
        geometry.dynamic_lds_size = lds - fixed_lds;
        self.hidden.write(&geometry, environment, kernarg);

        Ok(DispatchPacket {
            header: DispatchPacket::HEADER,
            setup: geometry.dimensions as u16,
            workgroup_size: geometry.group_size,
            grid_size: grid.global.sizes.map(|size| size as u32),
            private_segment_size: self.private_bytes as u32,
            group_segment_size: lds as u32,
            kernel_object: placement.kernel_object,
            kernarg_address: placement.kernarg_address,
            ..DispatchPacket::default()
        })
    }

    #[cold]
    pub(crate) fn refuse(&self, reason: Refusal) -> Box<LaunchError> {
        Box::new(LaunchError { kernel: self.metadata.name.to_string(), reason })
    }

    #[cold]
    fn wrong_count(&self, given: usize) -> Refusal {
        let labels: Vec<_> = self.parameters.iter().map(|parameter| &*parameter.label).collect();
        Refusal::ArgumentCount { given, expected: labels.len(), parameters: labels.join(", ") }
    }
}

fn group_rules(kernel: &KernelMetadata<'_>, limits: &Limits) -> GroupRules {
    let required = kernel.reqd_workgroup_size;
    let stated = required.map_or(kernel.max_flat_workgroup_size, |sizes| {
        sizes.into_iter().fold(1, u32::saturating_mul)
    });
    let max_size = stated.min(limits.max_work_group_size).clamp(1, u16::MAX.into());
    let wave_size = kernel.wavefront_size;

    let images = || kernel.arguments.iter().filter(|argument| argument.kind == ArgumentKind::Image);
    let writes = images().any(|image| image.access.is_some_and(|a| a != Access::ReadOnly));
    let side = if writes || max_size != limits.preferred_work_group_size { 8 } else { 16 };
    let tiles = images().next().is_some() && max_size.is_multiple_of(wave_size);
    let demands = Demands { size: required, max_count: kernel.max_num_workgroups };
    GroupRules {
        max_size,
        demands: Some(demands).filter(|demands| *demands != Demands::NONE),
        uniform: kernel.requires_uniform_work_groups(),
        wave_size,
        line_words: (limits.cache_line_bytes / 4).max(1),
        image_tile: (tiles && side * side <= max_size).then_some(side),
    }
}
