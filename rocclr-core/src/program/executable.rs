//! Machine code that is ready to load, and what can be asked about it.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;

use super::binary::Contents;
use super::{Binary, BinaryType, BuildError, Plan, Report, Stage};
use crate::elfio::{self, CodeObject, KernelMetadata, Metadata, Symbol, SymbolKind, Target};

/// A loadable code object. Cheap to clone; its metadata is decoded when first asked for.
#[derive(Clone)]
pub struct Executable(Arc<Inner>);

struct Inner {
    name: String,
    bytes: Bytes,
    report: Report,
    metadata: OnceLock<elfio::Result<Metadata<'static>>>,
}

impl Executable {
    /// Takes the code for `target` from a code object, a bundle or a fat binary. Needs no compiler.
    pub fn from_bytes(
        bytes: impl AsRef<[u8]> + Send + 'static,
        target: &Target,
    ) -> Result<Self, BuildError> {
        Self::from_binary(&Binary::new("the binary", bytes)?, target)
    }

    /// Like [`Self::from_bytes`]. Executables made from one binary share its bytes.
    pub fn from_binary(binary: &Binary, target: &Target) -> Result<Self, BuildError> {
        let options = binary.options().cloned().unwrap_or_default();
        let Plan { stage, bytes, .. } = Plan::new(binary, target, &options)?;
        if stage != Stage::MachineCode {
            let reason = format!(
                "{} holds no loadable code for {target}; it must be built first",
                binary.name()
            );
            return Err(BuildError::InvalidOperation(reason));
        }
        Self::new(binary.name(), bytes, Report::new(*target, options))
    }

    pub(super) fn new(name: &str, bytes: Bytes, report: Report) -> Result<Self, BuildError> {
        CodeObject::parse(&bytes).map_err(BuildError::invalid(name))?;
        Ok(Self(Arc::new(Inner { name: name.into(), bytes, report, metadata: OnceLock::new() })))
    }

    pub(super) fn binary(&self) -> Binary {
        let bytes = self.0.bytes.clone();
        let empty = Contents::empty(self.0.name.clone(), bytes.clone(), BinaryType::Executable);
        Binary(Arc::new(Contents { stages: vec![(Stage::MachineCode, bytes)], ..empty }))
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// How it was made.
    pub fn report(&self) -> &Report {
        &self.0.report
    }

    /// The compiler's warnings and remarks.
    pub fn log(&self) -> &str {
        &self.0.report.log
    }

    /// The code object's bytes, which are also its stored form.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The code object: its own target and version, its segments, symbols and descriptors.
    pub fn code_object(&self) -> CodeObject<'_> {
        CodeObject::parse(self.bytes()).expect("the same bytes were parsed before")
    }

    /// The kernels and the printf table.
    pub fn metadata(&self) -> elfio::Result<&Metadata<'static>> {
        let decode = || self.code_object().metadata().map(Metadata::into_owned);
        self.0.metadata.get_or_init(decode).as_ref().map_err(Clone::clone)
    }

    /// Whether a kernel's global sizes must be multiples of its local sizes.
    pub fn requires_uniform_work_groups(&self, kernel: &KernelMetadata) -> bool {
        kernel.requires_uniform_work_groups() || self.0.report.options.uniform_work_groups()
    }

    /// The functions that it defines, kernels included. [`elfio::demangle`] makes C++ names readable.
    pub fn functions(&self) -> elfio::Result<Vec<Symbol<'_>>> {
        self.symbols(|symbol| matches!(symbol.kind, SymbolKind::Function | SymbolKind::Kernel))
    }

    /// The program's variables, without kernel descriptors and the compiler's own.
    pub fn variables(&self) -> elfio::Result<Vec<Symbol<'_>>> {
        self.symbols(|symbol| {
            symbol.kind == SymbolKind::Variable
                && ![".kd", ".runtime_handle", ".runtime.handle"]
                    .iter()
                    .any(|end| symbol.name.ends_with(end))
                && !["__oclc_", "__hip_cuid_", "llvm."]
                    .iter()
                    .any(|start| symbol.name.starts_with(start))
        })
    }

    /// The total size of [`Self::variables`].
    pub fn global_variable_bytes(&self) -> elfio::Result<u64> {
        Ok(self.variables()?.iter().fold(0, |total, variable| variable.size.saturating_add(total)))
    }

    fn symbols(&self, wanted: impl Fn(&Symbol) -> bool) -> elfio::Result<Vec<Symbol<'_>>> {
        let mut symbols = self.code_object().symbols()?;
        symbols.retain(|symbol| symbol.defined && wanted(symbol));
        Ok(symbols)
    }
}

impl fmt::Debug for Executable {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Executable({}, {:?})", self.name(), self.code_object())
    }
}
