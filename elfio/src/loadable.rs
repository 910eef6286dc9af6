//! Whether a code object would load on a device, and if not why.

use std::collections::{BTreeSet, HashMap};

use crate::image::segment_holding;
use crate::{
    CodeObject, CodeObjectVersion, Error, KernelDescriptor, KernelMetadata, Result, Segment,
    Symbol, Target, printable,
};

/// A kernel's first instruction is aligned to this.
const ENTRY_ALIGN: u64 = 256;

impl CodeObject<'_> {
    /// Checks that the code was built for `device`.
    pub fn check_target(&self, device: &Target) -> Result<()> {
        self.target().runs_on(device).map_err(|reason| Error::NoCode {
            wanted: *device,
            refused: vec![(self.target().to_string(), reason.to_string())],
        })
    }

    /// Checks all that a loader would: the target, the segments, the symbols needed, and each
    /// kernel's metadata, descriptor and use of the device's resources.
    pub fn check_loadable(&self, device: &Target) -> Result<()> {
        let refuse = |reason: String| Err(Error::Unloadable(reason));
        self.check_target(device)?;
        if self.is_relocatable() {
            return refuse("the code object is relocatable: it must be linked first".into());
        } else if self.target().processor.is_generic() && self.version() < CodeObjectVersion::V6 {
            return refuse(format!("generic code needs code object V6, not {}", self.version()));
        } else if self.target().processor.is_generic() && self.generic_version() == 0 {
            return refuse("generic code must have a generic version of 1 or more".into());
        }
        let unresolved = self.relocations()?.into_iter().filter(|r| r.value(0).is_none());
        let undefined: BTreeSet<_> = unresolved.filter_map(|r| Some(r.symbol?.name)).collect();
        if !undefined.is_empty() {
            let names = Vec::from_iter(undefined).join(", ");
            return refuse(format!("undefined symbols: {}", printable(&names)));
        }
        let (segments, symbols) = (self.segments()?, self.symbols_by_name()?);
        for kernel in &self.metadata()?.kernels {
            if let Some(fault) = self.kernel_fault(kernel, &segments, &symbols, device)? {
                return refuse(format!("kernel `{}` {fault}", printable(&kernel.name)));
            }
        }
        Ok(())
    }

    fn kernel_fault(
        &self,
        kernel: &KernelMetadata<'_>,
        segments: &[Segment<'_>],
        symbols: &HashMap<&str, Symbol<'_>>,
        device: &Target,
    ) -> Result<Option<String>> {
        let processor = device.processor;
        let (address, descriptor) =
            self.read_descriptor(kernel, symbols.get(&*kernel.symbol).copied())?;
        let entry = address.wrapping_add_signed(descriptor.kernel_code_entry_byte_offset);
        let descriptor_size = KernelDescriptor::SIZE as u64;
        let wave_size = descriptor.wave_size();
        let lds = kernel.group_segment_fixed_size.max(descriptor.group_segment_fixed_size);
        let scratch = kernel.private_segment_fixed_size.max(descriptor.private_segment_fixed_size);
        let max_scratch = processor.max_scratch_bytes_per_lane(wave_size);
        let handle = kernel.runtime_handle.as_deref();
        Ok(Some(if !address.is_multiple_of(descriptor_size) {
            format!("has a descriptor that is not aligned to {descriptor_size} bytes")
        } else if segment_holding(segments, address, descriptor_size).is_none() {
            "has its descriptor outside the loaded segments".into()
        } else if !segment_holding(segments, entry, 4).is_some_and(|segment| segment.executable) {
            "starts outside the code".into()
        } else if !entry.is_multiple_of(ENTRY_ALIGN) {
            format!("starts at an address that is not aligned to {ENTRY_ALIGN} bytes")
        } else if wave_size != kernel.wavefront_size {
            format!(
                "is wave{wave_size} by its descriptor but wave{} by its metadata",
                kernel.wavefront_size
            )
        } else if !processor.supports_wave_size(wave_size) {
            format!("is wave{wave_size}, which {processor} cannot run")
        } else if lds > processor.lds_bytes {
            format!("needs {lds} bytes of LDS; {processor} has {}", processor.lds_bytes)
        } else if scratch > max_scratch {
            format!("needs {scratch} bytes of scratch a work-item; {processor} has {max_scratch}")
        } else if let Some(handle) = handle
            && !symbols.contains_key(handle)
        {
            format!("lacks its runtime handle `{}`", printable(handle))
        } else {
            return Ok(None);
        }))
    }
}
