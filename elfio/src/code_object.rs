//! One ELF file of GPU code: its version, target, notes and kernels.

use std::fmt;

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

use crate::metadata::{msgpack, yaml};
use crate::{
    Error, Feature, KernelCodeHeader, KernelDescriptor, KernelMetadata, Metadata, Processor,
    Result, Symbol, SymbolKind, Target, TargetError, printable,
};

pub(crate) type Header = FileHeader64<LE>;

const OSABI_HSA: u8 = 64;
const NOTE_V2_VERSION: (&[u8], u32) = (b"AMD", 1);
const NOTE_V2_HSAIL: (&[u8], u32) = (b"AMD", 2);
const NOTE_V2_ISA: (&[u8], u32) = (b"AMD", 3);
const NOTE_V2_METADATA: (&[u8], u32) = (b"AMD", 10);
const NOTE_METADATA: (&[u8], u32) = (b"AMDGPU", 32);

/// The ABI that a code object follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CodeObjectVersion {
    /// YAML metadata, and a 256-byte header before each kernel.
    V2 = 2,
    /// MessagePack metadata and 64-byte descriptors.
    V3,
    /// Adds target IDs.
    V4,
    /// Moves the launch geometry into hidden arguments.
    V5,
    /// Adds generic processors.
    V6,
}

impl CodeObjectVersion {
    /// The latest version that is understood.
    pub const NEWEST: Self = Self::V6;

    /// 2 for V2, and so on.
    pub fn number(self) -> u8 {
        self as u8
    }

    fn from_abi_version(byte: u8) -> Result<Self> {
        let versions = [Self::V2, Self::V3, Self::V4, Self::V5, Self::V6];
        let version = versions.get(usize::from(byte)).copied();
        version.ok_or(Error::TooNew { version: u32::from(byte) + 2 })
    }
}

impl fmt::Display for CodeObjectVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "V{}", self.number())
    }
}

/// A view of a loadable or relocatable code object.
///
/// Parsing reads the headers alone. Metadata, symbols and segments are read when asked for.
#[derive(Clone, Copy)]
pub struct CodeObject<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) sections: SectionTable<'a, Header>,
    pub(crate) program_headers: &'a [ProgramHeader64<LE>],
    header: &'a Header,
    version: CodeObjectVersion,
    target: Target,
}

impl<'a> CodeObject<'a> {
    /// Whether `bytes` start like an ELF file for an AMD GPU.
    pub fn detect(bytes: &[u8]) -> bool {
        bytes.starts_with(&elf::ELFMAG) && bytes.get(18..20) == Some(&elf::EM_AMDGPU.to_le_bytes())
    }

    /// Checks the headers, and finds the version and the target.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !Self::detect(bytes) {
            return Err(Error::invalid("not an ELF file for an AMD GPU"));
        }
        let header = Header::parse(bytes)?;
        if header.e_ident.os_abi != OSABI_HSA {
            return Err(Error::Unsupported(format!(
                "the code object is for OS ABI {}; only HSA ({OSABI_HSA}) is supported",
                header.e_ident.os_abi
            )));
        }
        let version = CodeObjectVersion::from_abi_version(header.e_ident.abi_version)?;
        let file_type = header.e_type(LE);
        if ![elf::ET_REL, elf::ET_EXEC, elf::ET_DYN].contains(&file_type) {
            return Err(Error::Invalid(format!("ELF type {file_type} is not a code object's")));
        }
        let sections = header.sections(LE, bytes)?;
        for section in sections.iter() {
            section.data(LE, bytes)?;
        }
        let mut object = Self {
            bytes,
            sections,
            program_headers: header.program_headers(LE, bytes)?,
            header,
            version,
            target: Target::new(&Processor::all()[0]),
        };
        object.target = object.read_target()?;
        Ok(object)
    }

    /// The whole file.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The ABI version.
    pub fn version(&self) -> CodeObjectVersion {
        self.version
    }

    /// What the code was built for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Whether it must still be linked before it can be loaded.
    pub fn is_relocatable(&self) -> bool {
        self.header.e_type(LE) == elf::ET_REL
    }

    /// Which revision of a generic processor the code is for. The first is 1.
    pub(crate) fn generic_version(&self) -> u32 {
        self.header.e_flags(LE) >> 24
    }

    /// The content of the section with this name.
    pub fn section(&self, name: &str) -> Option<&'a [u8]> {
        self.sections.section_by_name(LE, name.as_bytes())?.1.data(LE, self.bytes).ok()
    }

    /// Decodes every kernel's metadata and the printf table.
    ///
    /// Linking leaves one note for each input; they are joined.
    pub fn metadata(&self) -> Result<Metadata<'a>> {
        let mut parts = self.metadata_notes()?.into_iter().map(|note| match self.version {
            CodeObjectVersion::V2 => yaml::decode(note),
            _ => msgpack::decode(note),
        });
        let missing = || Error::Metadata("the code object has no metadata note".into());
        let mut whole = parts.next().ok_or_else(missing)??;
        for part in parts {
            let part = part?;
            whole.kernels.extend(part.kernels);
            whole.printf.extend(part.printf);
        }
        Ok(whole)
    }

    /// Decodes one kernel's metadata, stepping over the kernels before it.
    pub fn kernel(&self, name: &str) -> Result<Option<KernelMetadata<'a>>> {
        if self.version == CodeObjectVersion::V2 {
            return Ok(self.metadata()?.kernels.into_iter().find(|kernel| kernel.name == name));
        }
        let notes = self.metadata_notes()?;
        notes.into_iter().find_map(|note| msgpack::find_kernel(note, name).transpose()).transpose()
    }

    /// Whether the symbol table has a descriptor under this kernel name. No metadata is read.
    pub fn exports_kernel(&self, name: &str) -> Result<bool> {
        let suffix = if self.version == CodeObjectVersion::V2 { "" } else { ".kd" };
        let symbol = self.symbol(&[name, suffix].concat())?;
        Ok(symbol.is_some_and(|symbol| symbol.kind == SymbolKind::Kernel))
    }

    /// The address of a kernel's descriptor in the loaded image. Added to the load address, it is
    /// the packet's kernel object.
    pub fn descriptor_address(&self, kernel: &KernelMetadata<'_>) -> Result<u64> {
        Ok(self.read_descriptor(kernel, self.symbol(&kernel.symbol)?)?.0)
    }

    /// A kernel's descriptor. A V2 header is converted.
    pub fn descriptor(&self, kernel: &KernelMetadata<'_>) -> Result<KernelDescriptor> {
        Ok(self.read_descriptor(kernel, self.symbol(&kernel.symbol)?)?.1)
    }

    /// Fills in the dynamic stack and the work-group processor mode, which before V5 only the
    /// descriptors are sure to state.
    pub fn complete_from_descriptors(&self, kernels: &mut [KernelMetadata<'_>]) -> Result<()> {
        if self.version >= CodeObjectVersion::V5 {
            return Ok(());
        }
        let index = (kernels.len() > 1).then(|| self.symbols_by_name()).transpose()?;
        for kernel in kernels {
            let descriptor = match &index {
                Some(index) => self.read_descriptor(kernel, index.get(&*kernel.symbol).copied())?.1,
                None => self.descriptor(kernel)?,
            };
            kernel.uses_dynamic_stack |= descriptor.uses_dynamic_stack();
            kernel.workgroup_processor_mode = descriptor.wgp_mode();
        }
        Ok(())
    }

    /// The address and content of the descriptor at a kernel's symbol.
    pub(crate) fn read_descriptor(
        &self,
        kernel: &KernelMetadata<'_>,
        symbol: Option<Symbol<'_>>,
    ) -> Result<(u64, KernelDescriptor)> {
        let symbol = symbol.ok_or_else(|| {
            Error::Invalid(format!(
                "kernel `{}` has no descriptor: the symbol `{}` is missing",
                printable(&kernel.name),
                printable(&kernel.symbol)
            ))
        })?;
        let bytes = self.bytes_from(&symbol)?;
        let descriptor = match self.version {
            CodeObjectVersion::V2 => KernelCodeHeader::parse(bytes)?.descriptor(),
            _ => KernelDescriptor::parse(bytes)?,
        };
        Ok((symbol.address, descriptor))
    }

    pub(crate) fn metadata_notes(&self) -> Result<Vec<&'a [u8]>> {
        let is_v2 = self.version == CodeObjectVersion::V2;
        self.notes(if is_v2 { NOTE_V2_METADATA } else { NOTE_METADATA })
    }

    fn notes(&self, owner_and_type: (&[u8], u32)) -> Result<Vec<&'a [u8]>> {
        let mut found = Vec::new();
        // Sections that overlap would multiply the work.
        let mut unread = self.bytes.len() as u64;
        for section in self.sections.iter() {
            let Some(mut notes) = section.notes(LE, self.bytes)? else { continue };
            unread = unread
                .checked_sub(section.sh_size(LE))
                .ok_or_else(|| Error::invalid("note sections overlap"))?;
            while let Some(note) = notes.next()? {
                if (note.name(), note.n_type(LE)) == owner_and_type {
                    found.push(note.desc());
                }
            }
        }
        Ok(found)
    }

    fn read_target(&self) -> Result<Target> {
        let flags = self.header.e_flags(LE);
        let switch = |on: bool| if on { Feature::On } else { Feature::Off };
        let setting = |shift: u32| match (flags >> shift) & 3 {
            2 => Feature::Off,
            3 => Feature::On,
            _ => Feature::Any,
        };
        let (xnack, sramecc) = match self.version {
            CodeObjectVersion::V2 => return self.read_v2_target(),
            CodeObjectVersion::V3 => (switch(flags & 0x100 != 0), switch(flags & 0x200 != 0)),
            _ => (setting(8), setting(10)),
        };
        let mach = flags as u8;
        let processor = Processor::with_mach(mach).ok_or(TargetError::UnknownMach(mach))?;
        Ok(Target::with_features(processor, xnack, sramecc))
    }

    /// V2 names its target in a note, where a made-up stepping stands for `xnack+`.
    fn read_v2_target(&self) -> Result<Target> {
        let words = |kind| -> Result<Vec<u32>> {
            let note = self.notes(kind)?.first().copied().unwrap_or_default();
            Ok(note.as_chunks().0.iter().take(4).copied().map(u32::from_le_bytes).collect())
        };
        if let [major @ ..2, ..] = words(NOTE_V2_VERSION)?[..] {
            return Err(Error::Unsupported(format!(
                "code object V{major} is too old: V2 to {} are supported",
                CodeObjectVersion::NEWEST
            )));
        }
        let [_, major, minor, stepping] = words(NOTE_V2_ISA)?[..] else {
            return Err(Error::invalid("the V2 code object has no ISA version note"));
        };
        let (stepping, xnack) = match (major, minor, stepping) {
            (8, 0, 0) => (2, Feature::Off),
            (8, 0, 4) => (3, Feature::Off),
            (8, ..) => (stepping, Feature::On),
            (9, 0, 1 | 3 | 5 | 7 | 13) => (stepping - 1, Feature::On),
            _ => (stepping, Feature::Off),
        };
        // The finalizer, which leaves this note, states xnack in the flags instead.
        let xnack = match (self.notes(NOTE_V2_HSAIL)?.is_empty(), self.header.e_flags(LE) & 1) {
            (true, _) => xnack,
            (false, 0) => Feature::Off,
            (false, _) => Feature::On,
        };
        let processor = format!("gfx{major}{minor}{stepping:x}").parse::<Target>()?.processor;
        Ok(Target::with_features(processor, xnack, Feature::Off))
    }
}

impl fmt::Debug for CodeObject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CodeObject({}, {}, {} bytes)", self.target, self.version, self.bytes.len())
    }
}
