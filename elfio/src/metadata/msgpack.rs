//! The metadata of code object V3 and later.

use super::reader::Reader;
use super::{check_version, kernel_label, missing};
use crate::{
    Access, AddressSpace, Argument, ArgumentKind, KernelKind, KernelMetadata, Metadata,
    PrintfFormat, Qualifiers, Result,
};

pub(crate) fn decode(note: &[u8]) -> Result<Metadata<'_>> {
    let (mut version, mut kernels, mut printf) = (None, None, Vec::new());
    Reader(note).map(|reader, key| {
        match key {
            b"amdhsa.version" => version = Some(check_version(reader.numbers()?)?),
            b"amdhsa.kernels" => kernels = Some(reader.list(kernel)?),
            b"amdhsa.printf" => printf = reader.list(|r, _| PrintfFormat::parse(r.bytes()?))?,
            _ => reader.skip()?,
        }
        Ok(())
    })?;
    Ok(Metadata {
        version: version.ok_or_else(|| missing("amdhsa.version"))?,
        kernels: kernels.ok_or_else(|| missing("amdhsa.kernels"))?,
        printf,
    })
}

fn kernel_list(note: &[u8]) -> Result<Reader<'_>> {
    Reader(note).value_of(b"amdhsa.kernels")?.ok_or_else(|| missing("amdhsa.kernels"))
}

/// The first note, with the kernels of all.
pub(crate) fn join(notes: &[&[u8]]) -> Result<Vec<u8>> {
    const LONG_LIST: u8 = 0xdd;
    let (mut count, mut kernels, mut around) = (0, Vec::new(), None);
    for note in notes {
        let mut items = kernel_list(note)?;
        let (before, mut after) = (&note[..note.len() - items.0.len()], items);
        after.skip()?;
        count += items.list_length()?;
        kernels.extend_from_slice(&items.0[..items.0.len() - after.0.len()]);
        around.get_or_insert((before, after.0));
    }
    let (before, after) = around.unwrap_or_default();
    Ok([before, &[LONG_LIST], &(count as u32).to_be_bytes(), &kernels, after].concat())
}

pub(crate) fn find_kernel<'a>(note: &'a [u8], name: &str) -> Result<Option<KernelMetadata<'a>>> {
    let mut reader = kernel_list(note)?;
    for index in 0..reader.list_length()? {
        let mut start = reader;
        let mut is_wanted = false;
        reader.map(|reader, key| match key {
            b".name" => reader.bytes().map(|found| is_wanted = found == name.as_bytes()),
            _ => reader.skip(),
        })?;
        if is_wanted {
            return kernel(&mut start, index).map(Some);
        }
    }
    Ok(None)
}

fn kernel<'a>(reader: &mut Reader<'a>, index: usize) -> Result<KernelMetadata<'a>> {
    let start = *reader;
    kernel_fields(reader).map_err(|error| {
        let name = start.value_of(b".name").ok().flatten().and_then(|mut r| r.bytes().ok());
        error.within(kernel_label(name, index))
    })
}

fn kernel_fields<'a>(reader: &mut Reader<'a>) -> Result<KernelMetadata<'a>> {
    let mut kernel = KernelMetadata::default();
    let (mut name, mut symbol) = (None, None);
    let (mut kernarg_size, mut kernarg_align, mut group, mut private) = (None, None, None, None);
    let (mut wave_size, mut sgprs, mut vgprs, mut max_size) = (None, None, None, None);
    reader.map(|r, key| {
        match key {
            b".name" => name = Some(r.text()?),
            b".symbol" => symbol = Some(r.text()?),
            b".kernarg_segment_size" => kernarg_size = Some(r.number()?),
            b".kernarg_segment_align" => kernarg_align = Some(r.number()?),
            b".group_segment_fixed_size" => group = Some(r.number()?),
            b".private_segment_fixed_size" => private = Some(r.number()?),
            b".wavefront_size" => wave_size = Some(r.number()?),
            b".sgpr_count" => sgprs = Some(r.number()?),
            b".vgpr_count" => vgprs = Some(r.number()?),
            b".max_flat_workgroup_size" => max_size = Some(r.number()?),
            b".args" => {
                kernel.arguments = r.list(|r, index| {
                    argument(r).map_err(|error| error.within(format!("argument {index}")))
                })?;
            }
            b".kind" => kernel.kind = r.word(KernelKind::from_name)?,
            b".language" => kernel.language = Some(r.text()?),
            b".language_version" => kernel.language_version = Some(r.numbers()?),
            b".uses_dynamic_stack" => kernel.uses_dynamic_stack = r.flag()?,
            b".agpr_count" => kernel.agpr_count = r.number()?,
            b".sgpr_spill_count" => kernel.sgpr_spill_count = r.number()?,
            b".vgpr_spill_count" => kernel.vgpr_spill_count = r.number()?,
            b".reqd_workgroup_size" => kernel.reqd_workgroup_size = Some(r.numbers()?),
            b".workgroup_size_hint" => kernel.workgroup_size_hint = Some(r.numbers()?),
            b".vec_type_hint" => kernel.vec_type_hint = Some(r.text()?),
            b".cluster_dims" => kernel.cluster_dims = Some(r.numbers()?),
            b".uniform_work_group_size" => kernel.uniform_work_group_size = r.flag()?,
            b".workgroup_processor_mode" => kernel.workgroup_processor_mode = r.flag()?,
            b".device_enqueue_symbol" => kernel.runtime_handle = Some(r.text()?),
            _ if let Some(&[axis @ b'x'..=b'z']) = key.strip_prefix(b".max_num_workgroups_") => {
                // LLVM 19 writes 0 for no limit.
                let most = Some(r.number()?).filter(|&most| most != 0);
                kernel.max_num_workgroups[usize::from(axis - b'x')] = most.unwrap_or(u32::MAX);
            }
            _ => r.skip()?,
        }
        Ok(())
    })?;
    let required = |value: Option<u32>, key| value.ok_or_else(|| missing(key));
    kernel.name = name.ok_or_else(|| missing(".name"))?;
    kernel.symbol = symbol.ok_or_else(|| missing(".symbol"))?;
    kernel.kernarg_segment_size = required(kernarg_size, ".kernarg_segment_size")?;
    kernel.kernarg_segment_align = required(kernarg_align, ".kernarg_segment_align")?;
    kernel.group_segment_fixed_size = required(group, ".group_segment_fixed_size")?;
    kernel.private_segment_fixed_size = required(private, ".private_segment_fixed_size")?;
    kernel.wavefront_size = required(wave_size, ".wavefront_size")?;
    kernel.sgpr_count = required(sgprs, ".sgpr_count")?;
    kernel.vgpr_count = required(vgprs, ".vgpr_count")?;
    kernel.max_flat_workgroup_size = required(max_size, ".max_flat_workgroup_size")?;
    kernel.validate()?;
    Ok(kernel)
}

#[inline]
fn argument<'a>(reader: &mut Reader<'a>) -> Result<Argument<'a>> {
    let mut argument = Argument::default();
    let (mut kind, mut offset, mut size) = (None, None, None);
    reader.map(|r, key| {
        match key {
            b".value_kind" => kind = Some(r.word(ArgumentKind::from_name)?),
            b".offset" => offset = Some(r.number()?),
            b".size" => size = Some(r.number()?),
            b".name" => argument.name = r.text()?,
            b".type_name" => argument.type_name = r.text()?,
            b".pointee_align" => argument.pointee_align = Some(r.number()?),
            b".address_space" => argument.address_space = Some(r.word(AddressSpace::from_name)?),
            b".access" => argument.access = Some(r.word(Access::from_name)?),
            b".actual_access" => argument.actual_access = Some(r.word(Access::from_name)?),
            b".is_const" => argument.qualifiers.set(Qualifiers::CONST, r.flag()?),
            b".is_restrict" => argument.qualifiers.set(Qualifiers::RESTRICT, r.flag()?),
            b".is_volatile" => argument.qualifiers.set(Qualifiers::VOLATILE, r.flag()?),
            b".is_pipe" => argument.qualifiers.set(Qualifiers::PIPE, r.flag()?),
            _ => r.skip()?,
        }
        Ok(())
    })?;
    argument.kind = kind.ok_or_else(|| missing(".value_kind"))?;
    argument.offset = offset.ok_or_else(|| missing(".offset"))?;
    argument.size = size.ok_or_else(|| missing(".size"))?;
    Ok(argument)
}
