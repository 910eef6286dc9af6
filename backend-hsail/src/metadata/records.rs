//! The text records that AMDIL keeps in comments and HSAIL in `AMD RTI` pragmas.

use std::str::FromStr;

use super::*;
use crate::error::malformed;

const LIMITED_WORK_GROUP: u32 = 1;
const USES_PRINTF: u32 = 2;
const FIXED_PRIVATE_SIZE: u32 = 4;
pub(super) const WIDE_POINTERS: u32 = 8;

/// The part of a record that has not been read.
struct Fields<'a> {
    record: &'a str,
    rest: &'a str,
}

impl<'a> Fields<'a> {
    fn text(&mut self) -> &'a str {
        let (field, rest) = self.rest.split_once(':').unwrap_or((self.rest, ""));
        self.rest = rest;
        field
    }

    fn skip(&mut self, count: usize) -> &mut Self {
        (0..count).for_each(|_| _ = self.text());
        self
    }

    fn fault(&self, what: &str) -> Error {
        malformed(format!("{what} in the record {:?}", self.record))
    }

    fn number<T: FromStr>(&mut self) -> Result<T> {
        self.text().trim().parse().map_err(|_| self.fault("a missing or bad number"))
    }

    fn flag(&mut self) -> bool {
        self.text().trim() == "1"
    }

    fn size(&mut self) -> Result<[u32; 3]> {
        Ok([self.number()?, self.number()?, self.number()?])
    }

    /// A count, then that many numbers.
    fn list(&mut self) -> Result<Vec<u32>> {
        (0..self.number::<u32>()?).map(|_| self.number()).collect()
    }

    fn access(&mut self) -> Result<Access> {
        match self.text().trim() {
            "RO" => Ok(Access::ReadOnly),
            "WO" => Ok(Access::WriteOnly),
            "RW" | "NA" | "" => Ok(Access::ReadWrite),
            _ => Err(self.fault("an unknown access")),
        }
    }

    fn pointer(&mut self) -> Result<ArgumentKind> {
        let element = Element::named(self.text());
        let space = match self.skip(3).text() {
            "uav" | "g" | "p" => Space::Global,
            "c" | "hc" => Space::Constant,
            "l" | "hl" => Space::Local,
            _ => return Err(self.fault("an unknown address space")),
        };
        let (align, access) = (self.skip(1).number()?, self.access()?);
        let (volatile, restrict, pipe) = (self.flag(), self.flag(), self.flag());
        Ok(ArgumentKind::Pointer { element, space, align, access, volatile, restrict, pipe })
    }

    fn image(&mut self) -> Result<ArgumentKind> {
        let geometry = match self.text() {
            "1D" => Geometry::D1,
            "2D" => Geometry::D2,
            "3D" => Geometry::D3,
            "1DA" => Geometry::D1Array,
            "2DA" => Geometry::D2Array,
            "1DB" => Geometry::D1Buffer,
            "2DDP" => Geometry::D2Depth,
            "2DADP" => Geometry::D2ArrayDepth,
            _ => return Err(self.fault("an unknown shape")),
        };
        Ok(ArgumentKind::Image { geometry, access: self.access()? })
    }

    fn printf(&mut self) -> Result<PrintfFormat> {
        let (id, sizes) = (self.number()?, self.list()?);
        let text = self.skip(1).rest.trim_end().strip_suffix(';');
        let text = text.ok_or_else(|| self.fault("no closing semicolon"))?;
        Ok(PrintfFormat { id, sizes, text: text.replace("\\n", "\n").replace("\\r", "\r") })
    }
}

impl Metadata {
    /// Reads records, without their leading semicolons. `is_argument` tells a sampler that is
    /// passed from one that the kernel defines, which HSAIL's records do not.
    pub(crate) fn from_records<'a>(
        records: impl IntoIterator<Item = &'a str>,
        is_argument: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut metadata = Self::default();
        for record in records {
            metadata.add(Fields { record, rest: record }, &is_argument)?;
            check_argument_count(metadata.arguments.len() as u64)?;
        }
        Ok(metadata)
    }

    /// Reads a block of AMDIL comments.
    pub(crate) fn from_comments<'a>(lines: impl Iterator<Item = &'a str>) -> Result<Self> {
        Self::from_records(lines.filter_map(|line| line.trim_start().strip_prefix(';')), |_| false)
    }

    fn add(&mut self, mut fields: Fields<'_>, is_argument: &impl Fn(&str) -> bool) -> Result<()> {
        match fields.text() {
            "ARGSTART" => self.name = launch_name(fields.rest.trim()).into(),
            "device" => self.device = Some(fields.rest.trim().into()),
            "uniqueid" => self.id = Some(fields.number()?),
            "memory" => self.add_memory(fields)?,
            key @ ("value" | "pointer" | "image" | "queue" | "counter" | "sema") => {
                let name = fields.text();
                let kind = match key {
                    "value" => {
                        let element = Element::named(fields.text());
                        ArgumentKind::Value { element, count: fields.number()? }
                    }
                    "pointer" => fields.pointer()?,
                    "image" => fields.image()?,
                    "queue" => ArgumentKind::Queue,
                    _ => ArgumentKind::Counter,
                };
                self.arguments.push(Argument::new(name, kind));
            }
            "sampler" => {
                let sampler = Argument::new(fields.text(), ArgumentKind::Sampler);
                match self.arguments.iter_mut().find(|argument| argument.name == sampler.name) {
                    // AMDIL has listed it as an integer already.
                    Some(argument) => argument.kind = sampler.kind,
                    None if is_argument(&sampler.name) => self.arguments.push(sampler),
                    None => self.samplers.push(fields.skip(2).number()?),
                }
            }
            key @ ("constarg" | "reflection") => {
                let argument = self.arguments.get_mut(fields.number::<usize>()?);
                match argument {
                    Some(argument) if key == "constarg" => argument.constant = true,
                    Some(argument) => argument.type_name = fields.rest.trim().into(),
                    // Hand-edited kernels keep these after losing the arguments' own records.
                    None => {}
                }
            }
            "cws" => self.required_size = Some(fields.size()?),
            "wsh" => self.size_hint = Some(fields.size()?),
            "vth" => self.vector_hint = Some(fields.rest.trim().into()),
            "function" => self.calls.extend(fields.list()?),
            "intrinsic" => self.macros.extend(fields.list()?),
            "enqueue_kernel" => self.enqueues = fields.flag(),
            "kernel_index" => self.kernel_index = Some(fields.number()?),
            "limitgroupsize" => self.flags |= LIMITED_WORK_GROUP,
            "printf_fmt" => {
                self.printf.push(fields.printf()?);
                self.flags |= USES_PRINTF;
            }
            "warning" => self.warnings.push(fields.rest.trim().into()),
            "error" => return Err(Error::Reported(fields.rest.trim().into())),
            _ => {}
        }
        Ok(())
    }

    fn add_memory(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let memory = &mut self.memory;
        match fields.text().trim() {
            "private" => memory.private = fields.number()?,
            "local" => memory.local = fields.number()?,
            "region" => memory.region = fields.number()?,
            "hwprivate" | "uavprivate" => memory.hardware_private = fields.number()?,
            "hwlocal" => memory.hardware_local = fields.number()?,
            "hwregion" => memory.hardware_region = fields.number()?,
            "compilerwrite" => self.flags |= FIXED_PRIVATE_SIZE,
            "64bitABI" => self.flags |= WIDE_POINTERS,
            _ => {}
        }
        Ok(())
    }
}
