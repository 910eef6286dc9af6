//! A code object, for people.

use std::io::{self, Write};

use rocclr::elfio::{
    Argument, ArgumentKind, Compression, KernelKind, OccupancyLimit, Packing, Qualifiers, demangle,
    printable,
};

use super::{Code, Content, Kernel, counted};
use crate::binary_file::Place;

pub(super) fn write(out: &mut impl Write, place: Place, content: &Content) -> io::Result<()> {
    write!(out, "{place}: {} bytes", place.entry.size)?;
    if let Packing::Compressed { method, .. } = place.bundle.packing() {
        write!(
            out,
            " unpacked from {}",
            if method == Compression::Zlib { "zlib" } else { "zstd" }
        )?;
    }
    match content {
        Content::Unread => writeln!(out),
        Content::Other(kind) => writeln!(out, ", {kind}\n"),
        Content::Unreadable(_) => writeln!(out, ", unreadable\n"),
        Content::Code(code) => write_code(out, code),
    }
}

fn write_code(out: &mut impl Write, code: &Code) -> io::Result<()> {
    let relocatable = if code.object.is_relocatable() { "relocatable " } else { "" };
    let kernels = counted(code.kernels.len(), "kernel");
    writeln!(out, ", {relocatable}code object {}, {kernels}", code.object.version())?;
    for variable in &code.variables {
        let kind = if variable.writable { "variable" } else { "constant" };
        let name = demangle(variable.name);
        writeln!(out, "  {kind} {}: {} bytes", printable(&name), variable.size)?;
    }
    for entry in &code.printf {
        writeln!(out, "  printf {}: {:?}", entry.id, String::from_utf8_lossy(&entry.format))?;
    }
    code.kernels.iter().try_for_each(|kernel| write_kernel(out, kernel))?;
    writeln!(out)
}

fn write_kernel(out: &mut impl Write, kernel: &Kernel) -> io::Result<()> {
    let Kernel { metadata: kernel, demangled, occupancy } = kernel;
    writeln!(out, "\n  kernel {}", printable(demangled))?;
    if *demangled != kernel.name {
        writeln!(out, "    name        {}", printable(&kernel.name))?;
    }
    if kernel.kind != KernelKind::Normal {
        writeln!(out, "    kind        {}", kernel.kind.name())?;
    }
    let attributes = kernel.attributes();
    if !attributes.is_empty() {
        writeln!(out, "    attributes  {}", printable(&attributes))?;
    }
    write!(out, "    registers   {} VGPRs, {} SGPRs", kernel.vgpr_count, kernel.sgpr_count)?;
    if kernel.agpr_count > 0 {
        write!(out, ", {} AGPRs", kernel.agpr_count)?;
    }
    match (kernel.vgpr_spill_count, kernel.sgpr_spill_count) {
        (0, 0) => writeln!(out, "; no spills")?,
        (vgprs, sgprs) => writeln!(out, "; spills {vgprs} VGPRs and {sgprs} SGPRs")?,
    }
    writeln!(
        out,
        "    memory      {} bytes of LDS, {} bytes of scratch a work-item{}",
        kernel.group_segment_fixed_size,
        kernel.private_segment_fixed_size,
        if kernel.uses_dynamic_stack { " and a dynamic stack" } else { "" }
    )?;
    write!(
        out,
        "    occupancy   {} of {} waves a SIMD (wave{}, work-groups of {})",
        occupancy.waves_per_simd,
        occupancy.max_waves_per_simd,
        kernel.wavefront_size,
        occupancy.work_group_size
    )?;
    if occupancy.limited_by != OccupancyLimit::WaveSlots {
        write!(out, ", limited by {}", occupancy.limited_by.name())?;
    }
    writeln!(out, "\n    arguments   {} bytes", kernel.kernarg_segment_size)?;
    if !kernel.arguments.is_empty() {
        writeln!(out, "      offset  size")?;
    }
    kernel.arguments.iter().try_for_each(|argument| write_argument(out, argument))
}

fn write_argument(out: &mut impl Write, argument: &Argument) -> io::Result<()> {
    write!(out, "      {:6} {:5} ", argument.offset, argument.size)?;
    let is_pointer =
        matches!(argument.kind, ArgumentKind::GlobalBuffer | ArgumentKind::DynamicSharedPointer);
    if let Some(space) = argument.address_space.filter(|_| is_pointer) {
        write!(out, " {}", space.name())?;
    }
    if let Some(access) = argument.opencl_access() {
        write!(out, " {}", access.name())?;
    }
    for (qualifier, _) in (argument.qualifiers - Qualifiers::RESTRICT).iter_names() {
        write!(out, " {}", qualifier.to_ascii_lowercase())?;
    }
    match &*argument.type_name {
        "" if is_pointer => write!(out, " pointer")?,
        "" => write!(out, " {}", argument.kind.name())?,
        name => write!(out, " {}", printable(name))?,
    }
    if argument.qualifiers.contains(Qualifiers::RESTRICT) {
        write!(out, " restrict")?;
    }
    if !argument.name.is_empty() {
        write!(out, " {}", printable(&argument.name))?;
    }
    writeln!(out)
}
