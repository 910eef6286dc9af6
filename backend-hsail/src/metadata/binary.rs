//! The metadata of BIF 3: a memory image of a 64-bit driver's records.

use super::*;
use crate::bytes::{Bytes, words};
use crate::error::{malformed, meaning, unsupported};

const SHORTEST_HEADER: u64 = 216;
const LONGEST_KNOWN_HEADER: u64 = 224;
const ARGUMENT_SIZE: u64 = 88;
const PRINTF_SIZE: u64 = 48;
const WIDE_POINTERS: u32 = 1 << 5;

/// Reads the parts that follow the header, one after another.
struct Cursor<'a> {
    bytes: Bytes<'a>,
    at: u64,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, length: u64) -> Result<Bytes<'a>> {
        let part = self.bytes.part(self.at, length, "a metadata record")?;
        self.at += length;
        Ok(part)
    }

    fn string(&mut self, length: u64) -> Result<String> {
        let text = String::from_utf8_lossy(self.take(length)?.all).into();
        self.take(1).map(|_| text)
    }

    /// Takes `count` records and the one that ends them.
    fn records(&mut self, count: u64, size: u64) -> Result<Vec<Bytes<'a>>> {
        let records: Vec<_> = (0..count).map(|_| self.take(size)).collect::<Result<_>>()?;
        for record in &records {
            if record.u64(0)? != size {
                return Err(malformed("a metadata record has the wrong size"));
            }
        }
        self.take(size).map(|_| records)
    }
}

impl Metadata {
    pub(crate) fn from_binary(name: &str, bytes: &[u8]) -> Result<Self> {
        let header = Bytes { all: bytes, what: "a kernel's metadata" };
        let header_size = header.u64(0)?;
        if !(SHORTEST_HEADER..=LONGEST_KNOWN_HEADER).contains(&header_size) {
            return Err(unsupported(format!(
                "binary metadata with a header of {header_size} bytes"
            )));
        }
        let mut cursor = Cursor { bytes: header, at: header_size };
        // The kernel name here is a placeholder.
        cursor.string(header.u64(96)?)?;
        let device = cursor.string(header.u64(104)?)?;
        check_argument_count(header.u64(160)?)?;
        let records = cursor.records(header.u64(160)?, ARGUMENT_SIZE)?;
        let arguments = records.into_iter().map(|record| argument(record, &mut cursor));
        let arguments = arguments.collect::<Result<_>>()?;
        let records = cursor.records(header.u64(168)?, PRINTF_SIZE)?;
        let printf = records.into_iter().map(|record| printf(record, &mut cursor));
        let size = [header.u32(56)?, header.u32(64)?, header.u32(72)?];
        let memory = |index: u64| header.u64(112 + 8 * index);
        Ok(Self {
            name: name.into(),
            device: Some(device),
            id: Some(header.u32(32)?),
            arguments,
            required_size: (size != [0; 3]).then_some(size),
            memory: MemorySizes {
                hardware_local: memory(0)?,
                local: memory(1)?,
                hardware_private: memory(2)?,
                private: memory(3)?,
                hardware_region: memory(4)?,
                region: memory(5)?,
            },
            kernel_index: Some(header.u32(212)?),
            enqueues: header.u8(208)? != 0,
            printf: printf.collect::<Result<_>>()?,
            flags: if header.u32(28)? & WIDE_POINTERS != 0 { records::WIDE_POINTERS } else { 0 },
            ..Self::default()
        })
    }
}

fn argument(record: Bytes<'_>, strings: &mut Cursor<'_>) -> Result<Argument> {
    let (name, type_name) = (strings.string(record.u64(8)?)?, strings.string(record.u64(16)?)?);
    let word = |index: u64| record.u32(40 + 4 * index);
    let flag = |at| Ok::<_, Error>(record.u8(at)? != 0);
    let element = |index| meaning(&Element::ALL, word(index)?, "data type").map(Element);
    let access = |index| {
        use Access::*;
        meaning(&[ReadWrite, ReadOnly, WriteOnly, ReadWrite], word(index)?, "access")
    };
    let kind = match record.u32(76)? {
        1 => ArgumentKind::Sampler,
        2 => {
            use Geometry::*;
            // Drivers leave one image's shape flags set in the next, so only the name is reliable.
            let all = [D1, D2, D3, D1Array, D2Array, D1Buffer, D2Depth, D2ArrayDepth];
            let geometry = all.into_iter().find(|shape| type_name.ends_with(shape.type_name()));
            ArgumentKind::Image { geometry: geometry.unwrap_or(D2), access: access(3)? }
        }
        3 | 6 => ArgumentKind::Counter,
        4 => ArgumentKind::Value { element: element(3)?, count: word(0)? },
        5 => ArgumentKind::Pointer {
            element: element(5)?,
            space: match word(6)? {
                1 | 2 | 4 => Space::Global,
                3 | 7 => Space::Local,
                5 | 9 | 12 => Space::Constant,
                other => return Err(unsupported(format!("a pointer to memory of kind {other}"))),
            },
            align: word(4)?,
            access: access(7)?,
            volatile: flag(72)?,
            restrict: flag(73)?,
            pipe: flag(74)?,
        },
        7 => ArgumentKind::Queue,
        other => return Err(malformed(format!("unknown kind of argument {other}"))),
    };
    Ok(Argument { name, type_name, constant: flag(80)?, kind })
}

fn printf(record: Bytes<'_>, rest: &mut Cursor<'_>) -> Result<PrintfFormat> {
    let sizes = words(rest.take(record.u64(16)?.saturating_mul(4))?.all).collect();
    Ok(PrintfFormat { id: record.u32(8)?, sizes, text: rest.string(record.u64(24)?)? })
}
