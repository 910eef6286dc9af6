//! Decodes BRIG. Field offsets are those of the HSA Programmer's Reference Manual, chapter 18.

use std::borrow::Cow;
use std::cell::Cell;

use rocclr_ir::{Geometry, Rounding};

use super::*;
use crate::Error;
use crate::bytes::{Bytes, words};
use crate::error::{meaning, unsupported};

pub(crate) const MAGIC: &[u8] = b"HSA BRIG";

const MAX_NAME: usize = 4096;
const MAX_OPERAND_DEPTH: u8 = 4;
/// Entries can be shared, so a small file could describe a vast module. This is how many times
/// larger than the file its decoded form may be.
const MAX_EXPANSION: usize = 256;

mod kind {
    pub(super) const CONTROL: u16 = 0x1003;
    pub(super) const EXTENSION: u16 = 0x1004;
    pub(super) const FUNCTION: u16 = 0x1006;
    pub(super) const KERNEL: u16 = 0x1008;
    pub(super) const LABEL: u16 = 0x1009;
    pub(super) const MODULE: u16 = 0x100b;
    pub(super) const PRAGMA: u16 = 0x100c;
    pub(super) const SIGNATURE: u16 = 0x100d;
    pub(super) const VARIABLE: u16 = 0x100e;

    pub(super) const ADDRESS: u16 = 0x2000;
    pub(super) const ATOMIC: u16 = 0x2001;
    pub(super) const COMPARE: u16 = 0x2004;
    pub(super) const CONVERT: u16 = 0x2005;
    pub(super) const IMAGE: u16 = 0x2006;
    pub(super) const LANE: u16 = 0x2007;
    pub(super) const MEMORY: u16 = 0x2008;
    pub(super) const FENCE: u16 = 0x2009;
    pub(super) const MODIFIED: u16 = 0x200a;
    pub(super) const QUERY_IMAGE: u16 = 0x200b;
    pub(super) const QUERY_SAMPLER: u16 = 0x200c;
    pub(super) const QUEUE: u16 = 0x200d;
    pub(super) const SEGMENT: u16 = 0x200e;
    pub(super) const SEGMENT_CONVERT: u16 = 0x200f;
    pub(super) const SIGNAL: u16 = 0x2010;
    pub(super) const SOURCE_TYPE: u16 = 0x2011;
}

struct Reader<'a> {
    data: Bytes<'a>,
    code: Bytes<'a>,
    operands: Bytes<'a>,
    default_rounding: Rounding,
    allowance: Cell<usize>,
}

/// An entry of the code or operand section.
#[derive(Clone, Copy)]
struct Entry<'a> {
    id: Id,
    kind: u16,
    fields: Bytes<'a>,
}

impl<'a> Entry<'a> {
    #[inline]
    fn at(section: Bytes<'a>, id: Id) -> Result<Self> {
        let fields = section.part(id.into(), section.u16(id.into())?.into(), "an entry")?;
        Ok(Self { id, kind: fields.u16(2)?, fields })
    }

    fn end(self) -> Id {
        self.id.saturating_add(self.fields.all.len() as u32)
    }
}

impl<'a> Brig<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !bytes.starts_with(MAGIC) {
            return Err(malformed("it does not start as BRIG does"));
        }
        let file = Bytes { all: bytes, what: "a BRIG module" };
        check_version(file.u32(8)?, file.u32(12)?)?;
        let file = file.part(0, file.u64(16)?, file.what)?;
        if u32::try_from(file.all.len()).is_err() {
            return Err(Error::TooLarge("the module's size", u32::MAX.into()));
        }
        let index = file.part(file.u64(96)?, u64::from(file.u32(92)?) * 8, "a section index")?;
        let section = |number: u64, what| {
            let start = index.u64(number * 8)?;
            file.part(start, file.u64(start)?, what)
        };
        let reader = Reader {
            data: section(0, "a data section")?,
            code: section(1, "a code section")?,
            operands: section(2, "an operand section")?,
            default_rounding: Rounding::Nearest,
            allowance: Cell::new(file.all.len().saturating_mul(MAX_EXPANSION)),
        };
        let named = |number| {
            let section = section(number, "a section")?;
            reader.spend(section.all.len())?;
            let name = String::from_utf8_lossy(section.slice(16, section.u32(12)?.into())?);
            let header = section.slice(0, section.u32(8)?.into())?;
            Ok((name, &section.all[header.len()..]))
        };
        let sections = (0..index.all.len() as u64 / 8).map(named).collect::<Result<_>>()?;
        reader.module(sections)
    }
}

fn check_version(major: u32, minor: u32) -> Result<()> {
    match (major, minor) {
        (0, _) => Err(Error::TooOld),
        (1, 0) => Ok(()),
        _ => Err(unsupported(format!("HSAIL {major}.{minor}"))),
    }
}

impl<'a> Reader<'a> {
    fn module(mut self, sections: Vec<(Cow<'a, str>, &'a [u8])>) -> Result<Brig<'a>> {
        let mut header = None;
        let (mut extensions, mut variables, mut executables) = (Vec::new(), Vec::new(), Vec::new());
        let mut next = self.code.u32(8)?;
        while next as usize != self.code.all.len() {
            let entry = Entry::at(self.code, next)?;
            next = entry.end();
            let fields = entry.fields;
            match entry.kind {
                kind::MODULE => {
                    check_version(fields.u32(8)?, fields.u32(12)?)?;
                    self.default_rounding = self.rounding(fields.u8(18)?)?;
                    header = Some((self.name(entry)?, fields.u8(17)? == 1));
                }
                kind::EXTENSION => extensions.push(self.name(entry)?),
                kind::VARIABLE => variables.push(self.variable(entry)?),
                kind::FUNCTION..=kind::KERNEL | kind::SIGNATURE => {
                    let name = self.name(entry)?;
                    executables.push(self.executable(entry).map_err(|error| error.inside(&name))?);
                    next = fields.u32(20)?;
                }
                _ => {}
            }
        }
        let (name, large_model) =
            header.ok_or_else(|| malformed("there is no module directive"))?;
        Ok(Brig { name, sections, large_model, extensions, variables, executables })
    }

    fn spend(&self, bytes: usize) -> Result<()> {
        let left = self.allowance.get().checked_sub(bytes);
        let error = || Error::TooLarge("the expansion of shared entries", MAX_EXPANSION as u64);
        self.allowance.set(left.ok_or_else(error)?);
        Ok(())
    }

    /// The string, constant or list whose offset is in a field.
    fn data(&self, entry: Entry<'a>, field: u64) -> Result<&'a [u8]> {
        let at = u64::from(entry.fields.u32(field)?);
        let bytes =
            if at == 0 { &[] } else { self.data.slice(at + 4, self.data.u32(at)?.into())? };
        self.spend(bytes.len()).map(|()| bytes)
    }

    fn name(&self, entry: Entry<'a>) -> Result<Cow<'a, str>> {
        match self.data(entry, 4)? {
            name if name.len() > MAX_NAME => {
                Err(Error::TooLarge("a name's length", MAX_NAME as u64))
            }
            name => Ok(String::from_utf8_lossy(name)),
        }
    }

    fn executable(&self, entry: Entry<'a>) -> Result<Executable<'a>> {
        let fields = entry.fields;
        let count = usize::from(fields.u16(8)?) + usize::from(fields.u16(10)?);
        let (mut arguments, mut body) = (Vec::new(), Vec::new());
        let (mut next, end) = (entry.end(), fields.u32(20)?);
        while next < end {
            let inner = Entry::at(self.code, next)?;
            next = inner.end();
            match self.statement(inner)? {
                Some(Statement::Variable(argument)) if arguments.len() < count => {
                    arguments.push(argument);
                }
                statement => body.extend(statement),
            }
        }
        if next != end || arguments.len() != count {
            return Err(malformed("its stated end does not follow its arguments and code"));
        }
        Ok(Executable {
            id: entry.id,
            name: self.name(entry)?,
            is_kernel: entry.kind == kind::KERNEL,
            is_signature: entry.kind == kind::SIGNATURE,
            is_definition: entry.kind != kind::SIGNATURE && fields.u8(24)? & 1 != 0,
            program_linkage: fields.u8(25)? == 1,
            arguments,
            body,
        })
    }

    fn statement(&self, entry: Entry<'a>) -> Result<Option<Statement<'a>>> {
        Ok(Some(match entry.kind {
            kind::LABEL => Statement::Label(entry.id),
            kind::VARIABLE => Statement::Variable(self.variable(entry)?),
            kind::PRAGMA => Statement::Pragma(self.operand_list(entry, 4, 0)?),
            kind::CONTROL => {
                let control = match entry.fields.u16(4)? {
                    1 | 2 => Control::Exceptions,
                    5 => Control::MaxWorkGroupSize,
                    8 => Control::RequiredWorkGroupSize,
                    _ => return Ok(None),
                };
                Statement::Control(control, self.operand_list(entry, 8, 0)?)
            }
            kind::ADDRESS..=kind::SOURCE_TYPE => Statement::Instruction(self.instruction(entry)?),
            0 | 0x1000..=kind::VARIABLE => return Ok(None),
            other => return Err(malformed(format!("unknown kind of entry {other:#x}"))),
        }))
    }

    fn variable(&self, entry: Entry<'a>) -> Result<Variable<'a>> {
        let fields = entry.fields;
        let element = DataType::decode(fields.u16(12)?)?;
        let is_array = fields.u16(12)? & 128 != 0;
        let size = element.ir.size().saturating_mul(if is_array { fields.u64(16)? } else { 1 });
        Ok(Variable {
            id: entry.id,
            name: self.name(entry)?,
            segment: segment(fields.u8(14)?)?,
            element,
            is_array,
            size: size.try_into().unwrap_or(u32::MAX),
            align: alignment(fields.u8(15)?)?.max(element.ir.align()),
            is_definition: fields.u8(24)? & 1 != 0,
            program_linkage: fields.u8(25)? == 1,
            initializer: nonzero(fields.u32(8)?).map(|id| self.operand(id, 0)).transpose()?,
        })
    }

    fn rounding(&self, code: u8) -> Result<Rounding> {
        use Rounding::*;
        match code {
            0 | 1 => Ok(self.default_rounding),
            2..=21 => Ok([Nearest, Zero, Up, Down][usize::from(code - 2) % 4]),
            _ => Err(malformed(format!("unknown rounding mode {code}"))),
        }
    }

    fn instruction(&self, entry: Entry<'a>) -> Result<Instruction<'a>> {
        let byte = |at| entry.fields.u8(at);
        let data_type = |at| DataType::decode(entry.fields.u16(at)?);
        let mut it = Instruction {
            opcode: entry.fields.u16(4)?.into(),
            ty: data_type(6)?,
            source: data_type(6)?,
            operands: self.operand_list(entry, 8, 0)?,
            segment: Segment::Flat,
            align: 1,
            flush_to_zero: false,
            rounding: self.default_rounding,
            packing: Packing::default(),
            geometry: Geometry::D2,
            operation: 0,
            memory_order: 0,
            memory_scope: 0,
        };
        if let Opcode::Vendor(_) = it.opcode {
            return Ok(it);
        }
        match entry.kind {
            kind::ADDRESS | kind::SEGMENT => it.segment = segment(byte(12)?)?,
            kind::ATOMIC => {
                (it.segment, it.operation) = (segment(byte(12)?)?, byte(15)?);
                (it.memory_order, it.memory_scope) = (byte(13)?, byte(14)?);
            }
            kind::COMPARE => {
                (it.source, it.operation) = (data_type(12)?, byte(15)?);
                it.flush_to_zero = byte(14)? & 1 != 0;
            }
            kind::CONVERT => {
                (it.source, it.rounding) = (data_type(12)?, self.rounding(byte(15)?)?);
                it.flush_to_zero = byte(14)? & 1 != 0;
            }
            kind::IMAGE => (it.source, it.geometry) = (data_type(14)?, geometry(byte(16)?)?),
            kind::LANE | kind::SOURCE_TYPE => it.source = data_type(12)?,
            kind::MEMORY => (it.segment, it.align) = (segment(byte(12)?)?, alignment(byte(13)?)?),
            kind::FENCE => {
                (it.memory_order, it.memory_scope) = (byte(12)?, byte(13)?.max(byte(14)?))
            }
            kind::MODIFIED => {
                (it.rounding, it.packing) = (self.rounding(byte(13)?)?, packing(byte(14)?)?);
                it.flush_to_zero = byte(12)? & 1 != 0;
            }
            kind::QUERY_IMAGE => (it.geometry, it.operation) = (geometry(byte(14)?)?, byte(15)?),
            kind::QUERY_SAMPLER => it.operation = byte(12)?,
            kind::QUEUE => (it.segment, it.memory_order) = (segment(byte(12)?)?, byte(13)?),
            kind::SEGMENT_CONVERT => {
                (it.source, it.segment) = (data_type(12)?, segment(byte(14)?)?)
            }
            kind::SIGNAL => (it.memory_order, it.operation) = (byte(14)?, byte(15)?),
            _ => {}
        }
        Ok(it)
    }

    fn operand_list(&self, entry: Entry<'a>, field: u64, depth: u8) -> Result<Vec<Operand<'a>>> {
        let ids = words(self.data(entry, field)?);
        let mut operands = Vec::with_capacity(ids.size_hint().0.min(4));
        for id in ids {
            operands.push(self.operand(id, depth)?);
        }
        Ok(operands)
    }

    fn operand(&self, id: u32, depth: u8) -> Result<Operand<'a>> {
        if depth > MAX_OPERAND_DEPTH {
            return Err(Error::TooLarge("the nesting of operands", MAX_OPERAND_DEPTH.into()));
        }
        self.spend(size_of::<Operand<'_>>())?;
        let entry = Entry::at(self.operands, id)?;
        let fields = entry.fields;
        Ok(match entry.kind {
            0x3000 => Operand::Address {
                symbol: nonzero(fields.u32(4)?),
                register: match nonzero(fields.u32(8)?).map(|id| self.operand(id, depth + 1)) {
                    None => None,
                    Some(Ok(Operand::Register(register))) => Some(register),
                    Some(other) => return Err(other.err().unwrap_or(malformed("a bad address"))),
                },
                offset: fields.u64(12)?,
            },
            0x3001 => Operand::Align(alignment(fields.u8(4)?)?),
            0x3002 => Operand::Directives(words(self.data(entry, 4)?).collect()),
            0x3003 => Operand::Directive(fields.u32(4)?),
            0x3004 => Operand::Constant(self.data(entry, 8)?),
            0x3006 => Operand::Image,
            0x3007 => Operand::List(self.operand_list(entry, 8, depth + 1)?),
            0x3008 => Operand::Sampler(
                meaning(&[0, 1], fields.u8(6)?, "kind of coordinate")?
                    | meaning(&[0x10, 0x20], fields.u8(7)?, "filter")?
                    | meaning(&[0, 2, 4, 6, 8], fields.u8(8)?, "addressing mode")?,
            ),
            0x3009 => Operand::List(self.operand_list(entry, 4, depth + 1)?),
            0x300a => Operand::Register(Register {
                bits: meaning(&[1, 32, 64, 128], fields.u16(4)?, "kind of register")?,
                number: fields.u16(6)?,
            }),
            0x300b => Operand::String(self.data(entry, 4)?),
            0x300c => Operand::WaveSize,
            other => return Err(malformed(format!("unknown kind of operand {other:#x}"))),
        })
    }
}

fn nonzero(offset: u32) -> Option<u32> {
    (offset != 0).then_some(offset)
}

fn alignment(code: u8) -> Result<u32> {
    meaning(&[1, 1, 2, 4, 8, 16, 32, 64, 128, 256], code, "alignment")
}

fn segment(code: u8) -> Result<Segment> {
    use Segment::*;
    meaning(
        &[Flat, Flat, Global, ReadOnly, Kernarg, Group, Private, Private, Private],
        code,
        "segment",
    )
}

fn geometry(code: u8) -> Result<Geometry> {
    use Geometry::*;
    meaning(&[D1, D2, D3, D1Array, D2Array, D1Buffer, D2Depth, D2ArrayDepth], code, "geometry")
}

/// The codes are none, then `pp`, `ps`, `sp`, `ss`, `s` and `p`, then the same with saturation.
fn packing(code: u8) -> Result<Packing> {
    let scalar = match code {
        0 | 1 | 6 | 7 | 12 => [false, false],
        2 | 8 => [false, true],
        3 | 9 => [true, false],
        4 | 5 | 10 | 11 => [true, true],
        _ => return Err(malformed(format!("unknown packing {code}"))),
    };
    Ok(Packing { scalar, saturate: code > 6 })
}
