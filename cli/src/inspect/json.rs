//! A code object, for programs. A key that the metadata has keeps its name there, less the dot.

use std::io::{self, Write};

use rocclr::elfio::{Access, AddressSpace, Argument, Packing, Qualifiers, printable};
use serde::ser::{Serialize, SerializeMap, Serializer};

use super::{Content, Kernel};
use crate::binary_file::Place;

pub(super) fn write(out: &mut impl Write, place: Place, content: &Content) -> io::Result<()> {
    write_value(out, &Json(&(place, content)))
}

pub(super) fn write_value(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, TerminalSafe))?)
}

/// JSON escapes only the first 32 control codes. This escapes the rest too.
struct TerminalSafe;

impl serde_json::ser::Formatter for TerminalSafe {
    fn write_string_fragment<W>(&mut self, out: &mut W, text: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        if printable(text).len() == text.len() {
            return out.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))
    }
}

/// Writes a value as it goes, since a library's listing runs to hundreds of megabytes.
struct Json<'a, T: ?Sized>(&'a T);

impl<'a, T> Serialize for Json<'a, [T]>
where
    Json<'a, T>: Serialize,
{
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Json))
    }
}

/// Adds entries to a map. With `?`, the value is an option, and the key is left out for `None`.
macro_rules! entries {
    ($map:ident) => {};
    ($map:ident, $key:literal ?: $value:expr $(, $($rest:tt)*)?) => {
        if let Some(value) = &$value {
            $map.serialize_entry($key, value)?;
        }
        entries!($map $(, $($rest)*)?);
    };
    ($map:ident, $key:literal : $value:expr $(, $($rest:tt)*)?) => {
        $map.serialize_entry($key, &$value)?;
        entries!($map $(, $($rest)*)?);
    };
}

impl Serialize for Json<'_, (Place<'_>, &Content<'_>)> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (place, content) = self.0;
        let mut map = serializer.serialize_map(None)?;
        entries!(map,
            "target": place.entry.target_id(),
            "id": place.entry.id,
            "bundle": place.bundle_index,
            "member"?: place.bundle.member,
            "compressed": matches!(place.bundle.packing(), Packing::Compressed { .. }),
            "size": place.entry.size
        );
        let no_kernels: [(); 0] = [];
        match content {
            Content::Unread => {}
            Content::Other(kind) => {
                entries!(map, "format": kind, "kernels": no_kernels);
            }
            Content::Unreadable(error) => {
                entries!(map, "error": error.to_string(), "kernels": no_kernels);
            }
            Content::Code(code) => {
                let printf = code.printf.iter().map(|entry| {
                    serde_json::json!({
                        "id": entry.id,
                        "argument_sizes": entry.argument_sizes,
                        "format": String::from_utf8_lossy(&entry.format),
                    })
                });
                let variables = code.variables.iter().map(|symbol| {
                    serde_json::json!({
                        "name": symbol.name, "size": symbol.size, "writable": symbol.writable
                    })
                });
                entries!(map,
                    "format": "code object",
                    "version": code.object.version().number(),
                    "relocatable": code.object.is_relocatable(),
                    "variables": Vec::from_iter(variables),
                    "printf": Vec::from_iter(printf),
                    "kernels": Json(&code.kernels[..])
                );
            }
        }
        map.end()
    }
}

impl Serialize for Json<'_, Kernel<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Kernel { metadata: kernel, demangled, occupancy } = self.0;
        let mut map = serializer.serialize_map(None)?;
        entries!(map,
            "name": kernel.name,
            "demangled_name": demangled,
            "symbol": kernel.symbol,
            "kind": kernel.kind.name(),
            "language"?: kernel.language,
            "language_version"?: kernel.language_version,
            "attributes": kernel.attributes(),
            "reqd_workgroup_size"?: kernel.reqd_workgroup_size,
            "workgroup_size_hint"?: kernel.workgroup_size_hint,
            "vec_type_hint"?: kernel.vec_type_hint,
            "max_num_workgroups"?: Some(kernel.max_num_workgroups).filter(|most| *most != [u32::MAX; 3]),
            "cluster_dims"?: kernel.cluster_dims,
            "device_enqueue_symbol"?: kernel.runtime_handle,
            "max_flat_workgroup_size": kernel.max_flat_workgroup_size,
            "uniform_work_group_size": kernel.uniform_work_group_size,
            "workgroup_processor_mode": kernel.workgroup_processor_mode,
            "wavefront_size": kernel.wavefront_size,
            "vgpr_count": kernel.vgpr_count,
            "agpr_count": kernel.agpr_count,
            "sgpr_count": kernel.sgpr_count,
            "vgpr_spill_count": kernel.vgpr_spill_count,
            "sgpr_spill_count": kernel.sgpr_spill_count,
            "group_segment_fixed_size": kernel.group_segment_fixed_size,
            "private_segment_fixed_size": kernel.private_segment_fixed_size,
            "uses_dynamic_stack": kernel.uses_dynamic_stack,
            "kernarg_segment_size": kernel.kernarg_segment_size,
            "kernarg_segment_align": kernel.kernarg_segment_align,
            "occupancy": serde_json::json!({
                "waves_per_simd": occupancy.waves_per_simd,
                "max_waves_per_simd": occupancy.max_waves_per_simd,
                "work_group_size": occupancy.work_group_size,
                "limited_by": occupancy.limited_by.name(),
            }),
            "args": Json(&kernel.arguments[..])
        );
        map.end()
    }
}

impl Serialize for Json<'_, Argument<'_>> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let argument = self.0;
        let is = |qualifier| argument.qualifiers.contains(qualifier).then_some(true);
        let mut map = serializer.serialize_map(None)?;
        entries!(map,
            "name"?: Some(&argument.name).filter(|name| !name.is_empty()),
            "type_name"?: Some(&argument.type_name).filter(|name| !name.is_empty()),
            "value_kind": argument.kind.name(),
            "offset": argument.offset,
            "size": argument.size,
            "pointee_align"?: argument.pointee_align,
            "address_space"?: argument.address_space.map(AddressSpace::name),
            "access"?: argument.access.map(Access::name),
            "actual_access"?: argument.actual_access.map(Access::name),
            "is_const"?: is(Qualifiers::CONST),
            "is_restrict"?: is(Qualifiers::RESTRICT),
            "is_volatile"?: is(Qualifiers::VOLATILE),
            "is_pipe"?: is(Qualifiers::PIPE)
        );
        map.end()
    }
}
