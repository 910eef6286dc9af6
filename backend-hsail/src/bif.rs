//! BIF, the ELF container of AMD's older OpenCL drivers: what its symbols mean.

use std::ops::Range;

use rocclr_core::elfio::{ClBinary, ClBinaryKind, ClSymbol};

use crate::amdil::Amdil;
use crate::bytes::Bytes;
use crate::error::{Result, malformed, unsupported};
use crate::metadata::launch_name;
use crate::{DataBlock, Error, Format, MemorySizes, Metadata};

/// The machine numbers of the GPUs whose binaries have been seen. The first is the default.
const MACHINES: [(&str, u16); 3] = [("tahiti", 0x3fd), ("pitcairn", 0x3fe), ("bonaire", 0x403)];
const HEADER_VERSION: u64 = 1;

pub(crate) struct Bif<'a> {
    container: ClBinary<'a>,
}

impl<'a> Bif<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        let container = ClBinary::parse(bytes).map_err(malformed)?;
        if container.section("hsa_code").is_some() {
            return Err(Error::TooOld);
        }
        // Symbols can share their bytes, and each is decoded or copied.
        if container.symbols.iter().map(|symbol| symbol.bytes.len()).sum::<usize>() / 4
            > bytes.len()
        {
            return Err(malformed("its symbols overlap"));
        }
        Ok(Self { container })
    }

    /// Whether it is an older driver's, not a container of today's ROCclr.
    pub(crate) fn is_legacy(&self) -> bool {
        self.brig().is_some() || self.symbols("_metadata").chain(self.symbols("_amdil")).count() > 0
    }

    pub(crate) fn format(&self) -> Format {
        match self.container.machine {
            1001..=2000 => Format::Bif2Gpu,
            2001..=2016 => Format::Bif2Cpu,
            _ => Format::Bif3,
        }
    }

    pub(crate) fn container(&self) -> &ClBinary<'a> {
        &self.container
    }

    pub(crate) fn brig(&self) -> Option<&'a [u8]> {
        self.container.symbol("__BRIG__").or(self.container.section(".brig"))
    }

    pub(crate) fn options(&self) -> Option<String> {
        let names = ["__OpenCL_compiler_options", "__OpenCL_compile_options"];
        let text = names.into_iter().find_map(|name| self.container.symbol(name))?;
        Some(String::from_utf8_lossy(text).trim_matches([' ', '\0']).into())
    }

    /// The symbols named `__OpenCL_`, something, and `suffix`.
    fn symbols(&self, suffix: &'static str) -> impl Iterator<Item = (&'a str, &'a [u8])> {
        self.container.symbols.iter().filter_map(move |symbol| {
            Some((symbol.name.strip_prefix("__OpenCL_")?.strip_suffix(suffix)?, symbol.bytes))
        })
    }

    /// The kernels, as the container's own records give them.
    pub(crate) fn kernels(&self) -> Result<Vec<Metadata>> {
        let headers: std::collections::HashMap<_, _> = self.symbols("_header").collect();
        let kernel = |(name, bytes): (&str, &[u8])| {
            if self.format() == Format::Bif3 {
                return match self.container.is_64 {
                    true => Metadata::from_binary(launch_name(name), bytes),
                    false => Err(unsupported("the binary metadata of a 32-bit driver")),
                };
            }
            let mut metadata = from_text(name, bytes)?;
            if let Some(&all) = headers.get(name) {
                read_header(Bytes { all, what: "a kernel's header" }, &mut metadata)?;
            }
            Ok(metadata)
        };
        let all = self.symbols("_metadata");
        all.map(|symbol| kernel(symbol).map_err(|error| error.within_symbol(symbol.0))).collect()
    }

    pub(crate) fn functions(&self) -> Result<Vec<Metadata>> {
        self.symbols("_fmetadata").map(|(name, bytes)| from_text(name, bytes)).collect()
    }

    pub(crate) fn data(&self) -> Vec<DataBlock> {
        let block = |(number, bytes): (&str, &[u8])| {
            Some(DataBlock { buffer: number.parse().ok()?, bytes: bytes.into() })
        };
        self.symbols("_global").filter_map(block).collect()
    }
}

impl Error {
    fn within_symbol(self, name: &str) -> Self {
        if matches!(self, Self::Unsupported(_)) { self } else { self.inside(launch_name(name)) }
    }
}

fn from_text(name: &str, bytes: &[u8]) -> Result<Metadata> {
    let metadata = Metadata::from_comments(String::from_utf8_lossy(bytes).lines())?;
    Ok(Metadata { name: name.into(), ..metadata })
}

/// A header adds what the kernel's callees need. Some drivers left its sizes at zero.
fn read_header(header: Bytes<'_>, metadata: &mut Metadata) -> Result<()> {
    let memory = &mut metadata.memory;
    for (index, size) in [
        (0, &mut memory.private),
        (1, &mut memory.local),
        (2, &mut memory.hardware_private),
        (3, &mut memory.hardware_local),
        (6, &mut memory.region),
        (7, &mut memory.hardware_region),
    ] {
        *size = (*size).max(header.u32(4 * index)?.into());
    }
    metadata.flags |= header.u32(16)?;
    Ok(())
}

fn write_header(kernel: &Metadata) -> Result<Vec<u8>> {
    let MemorySizes { private, local, region, hardware_private, hardware_local, hardware_region } =
        kernel.memory;
    let flags = kernel.flags.into();
    let words = [
        private,
        local,
        hardware_private,
        hardware_local,
        flags,
        HEADER_VERSION,
        region,
        hardware_region,
    ];
    let too_large = |_| Error::TooLarge("a kernel's memory", u32::MAX.into());
    let words = words.map(|word| u32::try_from(word).map(u32::to_le_bytes).map_err(too_large));
    Ok(words.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// A section made of symbols.
#[derive(Default)]
struct Section {
    bytes: Vec<u8>,
    symbols: Vec<(String, Range<usize>)>,
}

impl Section {
    fn add(&mut self, name: &str, role: &str, bytes: &[u8]) {
        let start = self.bytes.len();
        self.bytes.extend(bytes);
        self.symbols.push((format!("__OpenCL_{name}_{role}"), start..self.bytes.len()));
    }
}

/// Writes an AMDIL program as BIF 2: all that a driver would store, but for machine code.
pub(crate) fn write_bif2(program: &Amdil<'_>) -> Result<Vec<u8>> {
    let (mut code, mut data) = (Section::default(), Section::default());
    let mut machine = None;
    for (index, function) in program.functions.iter().enumerate() {
        let name = &function.metadata.name;
        if function.is_kernel {
            code.add(name, "amdil", program.kernel_text(index).as_bytes());
            data.add(name, "metadata", function.metadata_text().as_bytes());
            data.add(name, "header", &write_header(&program.kernel(index))?);
        } else {
            data.add(name, "fmetadata", function.metadata_text().as_bytes());
        }
        let device = function.metadata.device.as_deref();
        machine = machine.or(MACHINES.iter().find(|(name, _)| Some(*name) == device));
    }
    for block in &program.data {
        data.add(&block.buffer.to_string(), "global", &block.bytes);
    }
    let mut container = ClBinary::new(ClBinaryKind::Executable);
    (container.machine, container.is_64) = (machine.unwrap_or(&MACHINES[0]).1, false);
    for (section, content) in [(".amdil", &code), (".rodata", &data)] {
        container = container.with_section(section, &content.bytes);
        container.symbols.extend(content.symbols.iter().map(|(name, range)| ClSymbol {
            name,
            section,
            bytes: &content.bytes[range.clone()],
        }));
    }
    Ok(container.to_bytes())
}
