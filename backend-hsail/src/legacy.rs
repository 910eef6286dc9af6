//! One description for a file in any of the older formats.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use rocclr_core::elfio::{ClBinary, CodeObject};
use rocclr_core::text::{IS_UTF_16, is_utf_16, without_byte_order_mark};
use serde::{Serialize, Serializer};

use crate::amdil::Amdil;
use crate::bif::{Bif, write_bif2};
use crate::brig::{self, Brig};
use crate::compiler::assemble;
use crate::error::{Result, malformed};
use crate::{Error, Metadata};

/// The older formats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// HSAIL 1.0 text.
    Hsail,
    /// BRIG 1.0.
    #[default]
    Brig,
    /// AMDIL text.
    Amdil,
    /// An OpenCL 1.2 program binary for a GPU.
    Bif2Gpu,
    /// An OpenCL 1.2 program binary for a CPU.
    Bif2Cpu,
    /// An OpenCL 2.0 program binary.
    Bif3,
}

impl Display for Format {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names =
            ["HSAIL 1.0", "BRIG 1.0", "AMDIL", "BIF 2 for a GPU", "BIF 2 for a CPU", "BIF 3"];
        out.write_str(names[*self as usize])
    }
}

/// Constant data of an AMDIL program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DataBlock {
    /// The constant buffer that holds it, or 0 for global memory.
    pub buffer: u32,
    /// Its content.
    #[serde(rename = "size", serialize_with = "length")]
    pub bytes: Vec<u8>,
}

/// Something that can be taken out of a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Part {
    /// What it is. This comes from the file, so it is not safe to use as a path.
    pub label: String,
    /// A file extension that suits it.
    pub extension: &'static str,
    /// Its content.
    #[serde(rename = "size", serialize_with = "length")]
    pub bytes: Vec<u8>,
}

fn length<S: Serializer>(bytes: &[u8], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    bytes.len().serialize(serializer)
}

/// What a file in one of the older formats holds. Its text is the file's, control codes and all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Legacy {
    /// Its format.
    pub format: Format,
    /// The options that it was built with.
    pub options: Option<String>,
    /// The name of its HSAIL module.
    pub module: Option<String>,
    /// The width of that module's addresses.
    pub address_bits: Option<u8>,
    /// The extensions that the module declares.
    pub extensions: Vec<String>,
    /// Its kernels.
    pub kernels: Vec<Metadata>,
    /// The other functions that it defines.
    pub functions: Vec<Metadata>,
    /// The variables that the module defines.
    pub variables: Vec<String>,
    /// The functions and variables that the module declares and does not define.
    pub undefined: Vec<String>,
    /// The AMDIL macros that it defines.
    pub macros: Vec<u32>,
    /// Its constant data.
    pub data: Vec<DataBlock>,
    /// What can be taken out of it.
    pub parts: Vec<Part>,
}

impl Legacy {
    /// Reads a file, or gives `None` if it is in none of the older formats. Text is recognised by
    /// a `name` that ends in `.hsail` or `.il`.
    pub fn read(name: &str, bytes: &[u8]) -> Option<std::result::Result<Self, Error>> {
        if bytes.starts_with(brig::MAGIC) {
            return Some(Self::new(Format::Brig).with_brig(bytes, &[]));
        }
        if bytes.starts_with(b"\x7fELF") {
            return match Bif::parse(bytes) {
                Ok(bif) => (ClBinary::detect(bytes) && bif.is_legacy()).then(|| Self::of_bif(&bif)),
                Err(Error::TooOld) => Some(Err(Error::TooOld)),
                Err(error) => ClBinary::detect(bytes).then_some(Err(error)),
            };
        }
        match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "hsail" | "il" if is_utf_16(bytes) => {
                Some(Err(malformed(format!("the text {IS_UTF_16}"))))
            }
            "hsail" => Some(Self::of_hsail(name, bytes)),
            "il" => Some(Self::of_amdil(&String::from_utf8_lossy(without_byte_order_mark(bytes)))),
            _ => None,
        }
    }

    fn new(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    fn add_part(&mut self, label: &str, extension: &'static str, bytes: impl Into<Vec<u8>>) {
        self.parts.push(Part { label: label.into(), extension, bytes: bytes.into() });
    }

    fn of_hsail(name: &str, text: &[u8]) -> Result<Self> {
        let brig = assemble(name, text)?;
        let mut legacy = Self::new(Format::Hsail).with_brig(&brig, &[])?;
        legacy.add_part("module", "brig", brig);
        Ok(legacy)
    }

    fn with_brig(mut self, bytes: &[u8], stored: &[Metadata]) -> Result<Self> {
        let brig = Brig::parse(bytes)?;
        self.module = Some(brig.name.to_string());
        self.address_bits = Some(if brig.large_model { 64 } else { 32 });
        self.extensions = brig.extensions.iter().map(ToString::to_string).collect();
        self.kernels = Metadata::of_kernels(&brig, stored)?;
        let executables = brig.executables.iter().filter(|it| !it.is_signature);
        let functions = executables.clone().filter(|it| it.is_definition && !it.is_kernel);
        self.functions = functions
            .map(|it| Metadata { name: it.name.to_string(), ..Metadata::default() })
            .collect();
        let variables = brig.variables.iter().map(|it| (&it.name, it.is_definition));
        self.variables = variables.clone().filter(|it| it.1).map(|it| it.0.to_string()).collect();
        let all = variables.chain(executables.map(|it| (&it.name, it.is_definition)));
        let names =
            |defined| all.clone().filter(move |it| it.1 == defined).map(|it| it.0.to_string());
        let defined: BTreeSet<String> = names(true).collect();
        self.undefined = (&names(false).collect::<BTreeSet<_>>() - &defined).into_iter().collect();
        if self.format == Format::Brig {
            brig.sections.iter().for_each(|(name, bytes)| self.add_part(name, "bin", *bytes));
        }
        Ok(self)
    }

    fn of_bif(bif: &Bif<'_>) -> Result<Self> {
        let mut legacy = Self::new(bif.format());
        legacy.options = bif.options();
        legacy.kernels = match bif.kernels() {
            Err(Error::Unsupported(_)) if bif.brig().is_some() => Vec::new(),
            other => other?,
        };
        (legacy.functions, legacy.data) = (bif.functions()?, bif.data());
        let container = bif.container();
        let divided: BTreeSet<&str> = container
            .symbols
            .iter()
            .filter(|it| !it.bytes.is_empty())
            .map(|it| it.section)
            .collect();
        let whole = container.sections.iter().filter(|section| !divided.contains(section.name));
        let symbols = container.symbols.iter().map(|symbol| (symbol.name, symbol.bytes));
        for (name, bytes) in whole.map(|section| (section.name, section.bytes)).chain(symbols) {
            let extension = match bytes {
                [] => continue,
                _ if bytes.starts_with(brig::MAGIC) => "brig",
                _ if CodeObject::detect(bytes) => "co",
                [0x7f, b'E', b'L', b'F', ..] => "elf",
                [b'B', b'C', 0xc0, 0xde, ..] => "bc",
                _ if name.ends_with("amdil") => "il",
                _ if !bytes.contains(&0) && bytes.is_ascii() => "txt",
                _ => "bin",
            };
            legacy.add_part(
                name.replace("__OpenCL_", "").trim_matches(['_', '&', '.']),
                extension,
                bytes,
            );
        }
        match bif.brig() {
            Some(brig) => {
                let stored = std::mem::take(&mut legacy.kernels);
                legacy.with_brig(brig, &stored)
            }
            None => Ok(legacy),
        }
    }

    fn of_amdil(text: &str) -> Result<Self> {
        let program = Amdil::parse(text)?;
        let mut legacy = Self::new(Format::Amdil);
        for index in program.kernel_indices() {
            let kernel = program.kernel(index);
            legacy.add_part(&kernel.name, "il", program.kernel_text(index));
            legacy.kernels.push(kernel);
        }
        for block in &program.data {
            legacy.add_part(&format!("data{}", block.buffer), "bin", &*block.bytes);
        }
        legacy.add_part("program", "bif", write_bif2(&program)?);
        let functions = program.functions.into_iter().filter(|function| !function.is_kernel);
        legacy.functions = functions.map(|function| function.metadata).collect();
        (legacy.macros, legacy.data) = (program.macros, program.data);
        Ok(legacy)
    }
}
