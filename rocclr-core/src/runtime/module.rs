//! A program loaded on a GPU, and the kernels and variables that it hands out.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use bytemuck::Pod;
use rocclr_elfio::{self as elfio, CodeObject, KernelKind, KernelMetadata, SymbolKind, printable};

use super::buffer::Backing;
use super::services::Needs;
use super::timeline::Retiring;
use super::{Buffer, Gpu, RunError};
use crate::device::LoadedCode;
use crate::launch::{Grid, Limits, Signature};
use crate::printf::PrintfTable;
use crate::program::Executable;

/// A program in device memory. It stays there as long as it, one of its kernels or variables, or a
/// launch in flight needs it; then its finalisers run and it is unloaded.
#[derive(Clone)]
pub struct Module(Arc<Retiring<Loaded>>);

struct Loaded {
    gpu: Gpu,
    kernels: Vec<Arc<Launchable>>,
    by_name: HashMap<String, usize>,
    variables: Variables,
    initialised: bool,
    code: Box<dyn LoadedCode>,
}

/// Each variable's device address and size in bytes.
type Variables = HashMap<String, (u64, usize)>;

/// A kernel that can be [launched](super::Stream::launch). It keeps its module loaded.
#[derive(Clone)]
pub struct Kernel {
    pub(super) launchable: Arc<Launchable>,
    _module: Module,
}

pub(super) struct Launchable {
    pub signature: Signature,
    pub descriptor_address: u64,
    pub kernarg_alignment: u64,
    pub needs: Option<Needs>,
    pub owner: u64,
}

impl Gpu {
    /// Loads a program and runs its initialisers.
    pub fn load(&self, executable: &Executable) -> Result<Module, RunError> {
        let refuse = |why: &dyn fmt::Display| RunError::Load {
            device: self.info().to_string(),
            why: why.to_string(),
        };
        let unreadable = |why: elfio::Error| refuse(&why);
        let object = executable.code_object();
        let (built, wanted) = (object.target(), self.target());
        built
            .runs_on(&wanted)
            .map_err(|why| refuse(&format!("it was built for {built}: {why}")))?;
        let metadata = object.metadata().map_err(unreadable)?;
        let code = self.device().load(executable.bytes())?;
        let mut loaded = Loaded {
            gpu: self.clone(),
            kernels: Vec::new(),
            by_name: HashMap::new(),
            variables: variables(&object, &*code).map_err(unreadable)?,
            initialised: false,
            code,
        };

        let limits = Limits { stack_bytes: self.stack_size(), ..self.info().limits };
        let formats = Arc::new(PrintfTable::new(&metadata.printf));
        let has_blocks = metadata.kernels.iter().any(|kernel| kernel.runtime_handle.is_some());
        for mut kernel in metadata.kernels {
            kernel.uniform_work_group_size = executable.requires_uniform_work_groups(&kernel);
            let signature = Signature::read(&object, kernel, &limits).map_err(unreadable)?;
            let kernel = signature.metadata();
            let missing = |name| refuse(&format!("it lacks the symbol `{}`", printable(name)));
            let descriptor_address =
                loaded.code.symbol(&kernel.symbol).ok_or_else(|| missing(&kernel.symbol))?;
            if let Some(name) = &kernel.runtime_handle {
                // Parents copy a child's descriptor and segment sizes from here into its packet.
                let private = signature.private_bytes().min(u32::MAX.into());
                let handle = [
                    descriptor_address,
                    private | u64::from(kernel.group_segment_fixed_size) << 32,
                ];
                let place = loaded
                    .variables
                    .get(&**name)
                    .filter(|&&(_, size)| size >= size_of_val(&handle));
                self.poke(place.ok_or_else(|| missing(name))?.0, &handle)?;
            }
            loaded.by_name.insert(kernel.name.to_string(), loaded.kernels.len());
            loaded.kernels.push(Arc::new(Launchable {
                descriptor_address,
                // The pool's chunks are aligned to a page, and no type needs more.
                kernarg_alignment: kernel.kernarg_segment_align.clamp(64, 4096).into(),
                needs: Needs::of(&signature, &formats, has_blocks),
                owner: self.id(),
                signature,
            }));
        }

        loaded.run_all(KernelKind::Init)?;
        loaded.initialised = true;
        Ok(Module(Arc::new(Retiring::new(self, loaded))))
    }
}

/// OpenCL's variables are not exported, so a loader does not know them. They lie at their own
/// distance from any symbol that it does know.
fn variables(object: &CodeObject<'_>, code: &dyn LoadedCode) -> elfio::Result<Variables> {
    let exported = object.dynamic_symbols()?;
    let mut placed = exported.iter().filter(|symbol| symbol.defined && !symbol.absolute);
    let Some(base) = placed.find_map(|s| Some(code.symbol(s.name)?.wrapping_sub(s.address))) else {
        return Ok(Variables::new());
    };
    let segments = object.segments()?;
    let is_loaded = |symbol: &elfio::Symbol<'_>| {
        let end = symbol.address.saturating_add(symbol.size);
        let before = &segments[..segments.partition_point(|s| s.address <= symbol.address)];
        symbol.defined && before.last().is_some_and(|segment| end <= segment.address + segment.size)
    };
    let mut symbols = object.symbols()?;
    symbols.retain(|symbol| symbol.kind == SymbolKind::Variable && is_loaded(symbol));
    let place =
        |s: &elfio::Symbol<'_>| (s.name.into(), (base.wrapping_add(s.address), s.size as usize));
    Ok(symbols.iter().map(place).collect())
}

impl Loaded {
    fn run_all(&self, kind: KernelKind) -> Result<(), RunError> {
        for kernel in self.kernels.iter().filter(|kernel| kernel.signature.metadata().kind == kind)
        {
            let stream = self.gpu.stream()?;
            // SAFETY: it takes no arguments, so it reaches only the program's own variables, and
            // the code stays loaded until the wait below has returned.
            unsafe { stream.dispatch(kernel, &Grid::new([1, 1, 1]), &[]) }?;
            stream.synchronize()?;
        }
        Ok(())
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if self.initialised
            && let Err(error) = self.run_all(KernelKind::Fini)
        {
            log::error!("a program's finaliser failed: {error}");
        }
    }
}

impl Module {
    /// Finds a kernel by its symbol name or, for C++, by its demangled name.
    pub fn kernel(&self, name: &str) -> Result<Kernel, RunError> {
        let launchable = match self.0.by_name.get(name) {
            Some(&index) => &self.0.kernels[index],
            None => {
                let names = self.0.kernels.iter().map(|kernel| &*kernel.signature.metadata().name);
                &self.0.kernels[self.0.by_name[resolve("kernel", name, names)?]]
            }
        };
        Ok(Kernel { launchable: launchable.clone(), _module: self.clone() })
    }

    /// The kernels that the program's author wrote: neither initialisers, finalisers nor blocks.
    pub fn kernels(&self) -> impl Iterator<Item = Kernel> {
        let all = self.0.kernels.iter().cloned();
        all.map(|launchable| Kernel { launchable, _module: self.clone() }).filter(|kernel| {
            let metadata = kernel.metadata();
            metadata.kind == KernelKind::Normal && metadata.runtime_handle.is_none()
        })
    }

    /// A program-scope variable, as a buffer to read, write or pass to kernels.
    pub fn global<T: Pod>(&self, name: &str) -> Result<Buffer<T>, RunError> {
        let variables = &self.0.variables;
        let (address, size) = match variables.get(name) {
            Some(&found) => found,
            None => variables[resolve("variable", name, variables.keys().map(String::as_str))?],
        };
        Buffer::<u8>::new(&self.0.gpu, Backing::Variable { _module: self.clone() }, address, size)
            .cast()
    }
}

/// Finds the one symbol whose demangled name, with or without its parameters, is `wanted`.
fn resolve<'a>(
    kind: &'static str,
    wanted: &str,
    symbols: impl Iterator<Item = &'a str>,
) -> Result<&'a str, RunError> {
    let demangled: Vec<_> = symbols.map(|symbol| (symbol, elfio::demangle(symbol))).collect();
    let is_wanted = |plain: &str| {
        let plain = plain.strip_prefix("void ").unwrap_or(plain);
        plain.strip_prefix(wanted).is_some_and(|rest| rest.is_empty() || rest.starts_with('('))
    };
    let (matching, others): (Vec<_>, Vec<_>) =
        demangled.into_iter().partition(|(_, plain)| is_wanted(plain));
    let listed = match matching.as_slice() {
        [(symbol, _)] => return Ok(symbol),
        [] => others,
        _ => matching,
    };
    Err(unknown(kind, wanted, listed.into_iter().map(|(_, plain)| plain.to_string()).collect()))
}

fn unknown(kind: &'static str, name: &str, mut known: Vec<String>) -> RunError {
    const SHOWN: usize = 12;
    known.sort();
    let listed = printable(&known[..known.len().min(SHOWN)].join(", ")).to_string();
    let known = match known.len() {
        0 => "none".into(),
        1..=SHOWN => listed,
        all => format!("{listed} and {} more", all - SHOWN),
    };
    RunError::Unknown { kind, name: name.into(), known }
}

impl Kernel {
    /// Its limits, and the checks that its launches go through.
    pub fn signature(&self) -> &Signature {
        &self.launchable.signature
    }

    /// Its name, arguments and attributes.
    pub fn metadata(&self) -> &KernelMetadata<'static> {
        self.signature().metadata()
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.kernels()).finish()
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.metadata().name).finish()
    }
}
