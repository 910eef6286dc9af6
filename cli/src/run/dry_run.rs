//! Shows what a launch would hand to the GPU.

use std::io::{self, Write};

use rocclr::elfio::{ArgumentKind, HiddenKind, printable};
use rocclr::{Kernel, Prepared};

use super::element::{Class, Element};

pub(super) fn show(out: &mut impl Write, kernel: &Kernel, launch: &Prepared) -> io::Result<()> {
    let Prepared { kernarg, packet } = launch;
    writeln!(out, "kernarg segment, {} bytes", kernarg.len())?;
    writeln!(out, "  {:>6} {:>4}  {:<28} value", "offset", "size", "field")?;
    for field in &kernel.metadata().arguments {
        let bytes = &kernarg[field.offset as usize..][..field.size as usize];
        let element = match field.kind {
            ArgumentKind::ByValue => Element::named(&field.type_name),
            _ => Element::scalar(Class::Unsigned, bytes.len()),
        };
        let value = match (element, bytes.try_into()) {
            (_, Ok(address)) if holds_address(field.kind) => {
                format!("{:#x}", u64::from_le_bytes(address))
            }
            (Some(element), _) => element.show(bytes).collect::<Vec<_>>().join(","),
            (None, _) => format!("hex:{}", hex::encode(bytes)),
        };
        let name = format!("{} {}", field.type_name, field.name);
        let name =
            printable(Some(name.trim()).filter(|n| !n.is_empty()).unwrap_or(field.kind.name()));
        writeln!(out, "  {:>6} {:>4}  {name:<28} {value}", field.offset, field.size)?;
    }

    writeln!(out, "dispatch packet, 64 bytes")?;
    for (name, value) in [
        ("header", format!("{:#06x}", packet.header)),
        ("setup", packet.setup.to_string()),
        ("workgroup_size", format!("{:?}", packet.workgroup_size)),
        ("grid_size", format!("{:?}", packet.grid_size)),
        ("private_segment_size", packet.private_segment_size.to_string()),
        ("group_segment_size", packet.group_segment_size.to_string()),
        ("kernel_object", format!("{:#x}", packet.kernel_object)),
        ("kernarg_address", format!("{:#x}", packet.kernarg_address)),
        ("completion_signal", format!("{:#x}", packet.completion_signal)),
    ] {
        writeln!(out, "  {name:<21} {value}")?;
    }
    Ok(())
}

/// Of the fields with eight bytes, only values and global offsets are not addresses.
fn holds_address(kind: ArgumentKind) -> bool {
    use HiddenKind::{GlobalOffsetX, GlobalOffsetY, GlobalOffsetZ};
    !matches!(
        kind,
        ArgumentKind::ByValue | ArgumentKind::Hidden(GlobalOffsetX | GlobalOffsetY | GlobalOffsetZ)
    )
}
