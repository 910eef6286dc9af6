//! A program that is no longer source: recognises its format and lists the stages that it holds.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::record::{self, Record};
use super::source::extension;
use super::{BuildError, Stage, bitcode};
use crate::elfio::{self, ClBinary, ClBinaryKind, CodeObject, Container, Target};
use crate::options::{Call, Options};
use crate::text::{IS_UTF_16, is_utf_16, without_byte_order_mark};

const ELF_MAGIC: &[u8] = b"\x7fELF";
const ELF_TYPE: std::ops::Range<usize> = 16..18;
const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";
const SPIRV_MAGIC: u32 = 0x0723_0203;

/// What a binary says that it is: OpenCL's `CL_PROGRAM_BINARY_TYPE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryType {
    /// An ELF file that does not say.
    None,
    /// SPIR-V, SPIR, HSAIL or AMDIL.
    Intermediate,
    /// A compiled object: LLVM IR or relocatable machine code.
    Object,
    /// A library.
    Library,
    /// Loadable machine code, or a bundle.
    Executable,
}

/// A binary of any stage. Cheap to clone.
#[derive(Clone)]
pub struct Binary(pub(super) Arc<Contents>);

pub(super) struct Contents {
    pub(super) name: String,
    pub(super) bytes: Bytes,
    pub(super) binary_type: BinaryType,
    /// Earliest first. Empty for a bundle, whose content depends on the target.
    pub(super) stages: Vec<(Stage, Bytes)>,
    pub(super) is_bundle: bool,
    /// Whether the stages came out of an OpenCL container.
    pub(super) is_contained: bool,
    pub(super) record: Record,
}

impl Binary {
    /// Recognises a code object, a bundle or a host file with one, an OpenCL container, LLVM bitcode,
    /// SPIR-V or BRIG. LLVM IR, HSAIL and AMDIL text need a `name` that ends in `.ll`, `.hsail` or `.il`.
    pub fn new(
        name: impl Into<String>,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<Self, BuildError> {
        let mut contents =
            Contents::empty(name.into(), Bytes::from_owner(bytes), BinaryType::Executable);
        contents.recognise().map_err(BuildError::invalid(&contents.name))?;
        Ok(Self(Arc::new(contents)))
    }

    /// Whether [`Self::new`] is the way to read a file, rather than taking it for source.
    pub(super) fn detect(name: &str, bytes: &[u8]) -> bool {
        // Some host formats have a two-letter magic number, which text could start with too.
        let is_container = Container::detect(bytes) && bytes.iter().take(64).any(|&byte| byte == 0);
        bare_stage(name, bytes).is_some()
            || [ELF_MAGIC, ARCHIVE_MAGIC].iter().any(|magic| bytes.starts_with(magic))
            || is_container
            || ["o", "obj", "co", "so", "hsaco", "bin", "bc", "spv", "brig", "a"]
                .contains(&&*extension(name))
    }

    /// For a bundle, the entry that suits the target best. Any other binary is given back.
    pub(super) fn for_target(&self, target: &Target) -> Result<Self, BuildError> {
        if !self.0.is_bundle {
            return Ok(self.clone());
        }
        let (name, invalid) = (self.name(), BuildError::invalid(self.name()));
        let entry = match elfio::code_object_for(self.bytes(), target) {
            Ok(Cow::Borrowed(entry)) => Self::new(name, self.0.bytes.slice_ref(entry))?,
            Ok(Cow::Owned(entry)) => Self::new(name, entry)?,
            Err(cause @ elfio::Error::NoCode { .. }) => {
                return Err(BuildError::WrongTarget {
                    name: name.into(),
                    reason: cause.to_string(),
                });
            }
            Err(cause) => return Err(invalid(cause)),
        };
        if entry.0.is_bundle {
            return Err(invalid(elfio::Error::Invalid("a bundle holds a bundle".into())));
        }
        Ok(entry)
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The bytes that it was made from.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// What it says that it is.
    pub fn binary_type(&self) -> BinaryType {
        self.0.binary_type
    }

    /// The options that it was compiled with, if it records them.
    pub fn options(&self) -> Option<&Options> {
        self.0.record.options.as_ref()
    }
}

impl fmt::Debug for Binary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Binary({}, {:?}, {} bytes)", self.name(), self.binary_type(), self.bytes().len())
    }
}

/// The stage of a file that is not ELF and holds nothing else.
fn bare_stage(name: &str, bytes: &[u8]) -> Option<Stage> {
    let llvm = || {
        if bitcode::Facts::read(bytes).triple.starts_with("spir") {
            Stage::Spir
        } else {
            Stage::LlvmIr
        }
    };
    match extension(name).as_str() {
        _ if bitcode::detect(bytes) => Some(llvm()),
        _ if bytes.starts_with(b"HSA BRIG") => Some(Stage::Brig),
        _ if bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) => Some(Stage::SpirV),
        _ if bytes.starts_with(&SPIRV_MAGIC.to_be_bytes()) => Some(Stage::SpirV),
        "ll" => Some(llvm()),
        "hsail" => Some(Stage::HsailText),
        "il" => Some(Stage::Amdil),
        _ => None,
    }
}

impl Contents {
    pub(super) fn empty(name: String, bytes: Bytes, binary_type: BinaryType) -> Self {
        let (stages, record) = Default::default();
        Self { name, bytes, binary_type, stages, is_bundle: false, is_contained: false, record }
    }

    fn recognise(&mut self) -> elfio::Result<()> {
        let bytes = self.bytes.clone();
        let stage = if CodeObject::detect(&bytes) {
            if bytes[ELF_TYPE] == [0, 0] {
                self.binary_type = BinaryType::None;
                return Ok(());
            }
            let is_relocatable = CodeObject::parse(&bytes)?.is_relocatable();
            if is_relocatable { Stage::Relocatable } else { Stage::MachineCode }
        } else if ClBinary::detect(&bytes) {
            return self.read_container(&ClBinary::parse(&bytes)?);
        } else if let Some(stage) = bare_stage(&self.name, &bytes) {
            if is_utf_16(&bytes) {
                return Err(elfio::Error::Unsupported(format!("the text {IS_UTF_16}")));
            }
            stage
        } else if !Container::detect(&bytes) && !bytes.starts_with(ELF_MAGIC) {
            let formats = "a code object, a bundle, an OpenCL binary, LLVM bitcode, SPIR-V or BRIG";
            return Err(elfio::Error::Invalid(format!("not {formats}")));
        } else if bytes.starts_with(ELF_MAGIC) && Container::parse(&bytes)?.bundles.is_empty() {
            // AMD's runtime takes any other ELF file for a container.
            return self.read_container(&ClBinary::parse(&bytes)?);
        } else {
            self.is_bundle = true;
            return Container::parse(&bytes).map(drop);
        };
        self.binary_type = match stage {
            Stage::MachineCode => BinaryType::Executable,
            Stage::LlvmIr | Stage::Relocatable => BinaryType::Object,
            _ => BinaryType::Intermediate,
        };
        self.stages.push((stage, bytes.slice_ref(without_byte_order_mark(&bytes))));
        Ok(())
    }

    fn read_container(&mut self, container: &ClBinary) -> elfio::Result<()> {
        let whole = self.bytes.clone();
        let section = |name| container.section(name).filter(|bytes| !bytes.is_empty());
        let hsail = container.symbols.iter().find(|symbol| symbol.name.starts_with("__HSAIL_"));
        let has_loader_map = container.symbol("__Loader_Map").is_some();
        // The translator wants the metadata around a BRIG module too.
        let brig = section(".brig").or(section("hsa_code")).map(|_| &whole[..]);
        let stages = [
            (Stage::SpirV, section(".spirv")),
            (Stage::Spir, section(".spir")),
            (Stage::LlvmIr, section(".llvmir")),
            (Stage::Amdil, section(".amdil")),
            (
                Stage::HsailText,
                hsail.map(|symbol| symbol.bytes).or(section(".cg").filter(|_| !has_loader_map)),
            ),
            (Stage::Brig, brig),
            (Stage::Finalizable, brig.filter(|_| has_loader_map)),
            (
                Stage::MachineCode,
                section(".text").filter(|_| container.kind == ClBinaryKind::Executable),
            ),
        ];
        self.stages = stages
            .into_iter()
            .filter_map(|(stage, bytes)| Some((stage, whole.slice_ref(bytes?))))
            .collect();
        self.is_contained = true;

        let is_intermediate =
            section(".spirv").or(section(".spir").filter(|_| section(".llvmir").is_none()));
        self.binary_type = match container.kind {
            // BRIG from before HSAIL 1.0 is wrapped so.
            ClBinaryKind::None if section("hsa_code").is_some() => BinaryType::Intermediate,
            ClBinaryKind::None => BinaryType::None,
            ClBinaryKind::Object if is_intermediate.is_some() => BinaryType::Intermediate,
            ClBinaryKind::Object => BinaryType::Object,
            ClBinaryKind::Library => BinaryType::Library,
            ClBinaryKind::Executable => BinaryType::Executable,
        };
        self.record = match container.section(record::SECTION) {
            Some(bytes) => Record::decode(bytes)?,
            None => older_record(container),
        };
        Ok(())
    }
}

/// AMD's older runtimes stored options as symbols. Any that are no longer understood count as absent.
fn older_record(container: &ClBinary) -> Record {
    let parse = |call, symbol| {
        let text = String::from_utf8_lossy(container.symbol(symbol)?);
        Options::parse(call, text.trim_end_matches('\0')).ok()
    };
    let compile = parse(Call::Build, "__OpenCL_compiler_options")
        .or_else(|| parse(Call::Build, "__OpenCL_compile_options"));
    Record {
        enable_link_options: parse(Call::Link, "__OpenCL_linker_options")
            .is_some_and(|link| link.enable_link_options()),
        ..compile.as_ref().map(Record::with_stored).unwrap_or_default()
    }
}
