//! A binary on disk, and the code objects in it that a command line picks.

use std::borrow::Cow;
use std::fs::File;
use std::io::Read;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use memmap2::{Advice, Mmap};
use rocclr::elfio::{
    self, Bundle, CodeObject, Container, Entry, KernelMetadata, SymbolKind, Target, demangle,
};
use rocclr::program::MAX_SOURCE_BYTES;

/// A file's bytes. Only the pages that are used are read.
pub(crate) enum BinaryFile {
    Mapped(Mmap),
    Piped(Vec<u8>),
}

impl BinaryFile {
    pub(crate) fn open(path: &Path) -> anyhow::Result<Self> {
        let open = || -> std::io::Result<Self> {
            let file = File::open(path)?;
            if file.metadata()?.is_file() {
                // SAFETY: like any tool that maps its input, this relies on nobody changing it.
                return Ok(Self::Mapped(unsafe { Mmap::map(&file) }?));
            }
            let mut bytes = Vec::new();
            if file.take(MAX_SOURCE_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_SOURCE_BYTES {
                let limit = MAX_SOURCE_BYTES >> 20;
                let reason = format!("more than {limit} MiB must come from a regular file");
                return Err(std::io::Error::other(reason));
            }
            Ok(Self::Piped(bytes))
        };
        open().with_context(|| format!("cannot read {}", path.display()))
    }

    fn advise(&self, advice: Advice) {
        if let Self::Mapped(map) = self {
            _ = map.advise(advice);
        }
    }
}

impl Deref for BinaryFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match self {
            Self::Mapped(map) => map,
            Self::Piped(bytes) => bytes,
        }
    }
}

/// A file, and which of its code to use.
#[derive(clap::Args)]
pub(crate) struct Selection {
    /// A code object, an offload bundle, a program binary, or an executable, library or archive
    pub(crate) file: PathBuf,
    /// Only code that runs on this GPU, such as gfx90a:xnack-
    #[arg(short, long, value_name = "T")]
    target: Option<Target>,
    /// Only the kernel of this name or, if there is none, those whose demangled name contains it
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum KernelFilter<'s> {
    All,
    Named(&'s str),
    Containing(&'s str),
}

impl KernelFilter<'_> {
    fn accepts(self, name: &str) -> bool {
        match self {
            Self::All => true,
            Self::Named(wanted) => name == wanted,
            Self::Containing(part) => name.contains(part) || demangle(name).contains(part),
        }
    }

    pub(crate) fn kernels<'a>(
        self,
        object: &CodeObject<'a>,
    ) -> elfio::Result<Vec<KernelMetadata<'a>>> {
        if let Self::Named(name) = self {
            return Ok(object.kernel(name)?.into_iter().collect());
        }
        let mut kernels = object.metadata()?.kernels;
        kernels.retain(|kernel| self.accepts(&kernel.name));
        Ok(kernels)
    }

    /// Asks the symbols, which are far smaller than the metadata.
    fn finds_any(self, code: &[u8]) -> elfio::Result<bool> {
        if !CodeObject::detect(code) {
            return Ok(false);
        }
        let object = CodeObject::parse(code)?;
        if let Self::Named(name) = self {
            return object.exports_kernel(name);
        }
        let mut kernels = object.symbols()?.into_iter().filter(|s| s.kind == SymbolKind::Kernel);
        Ok(kernels.any(|symbol| self.accepts(symbol.name.trim_end_matches(".kd"))))
    }
}

/// The bundles of a file, each with the entries that were picked.
pub(crate) struct Picked<'a> {
    bundles: Vec<(Bundle<'a>, Vec<Entry>)>,
    pub(crate) filter: KernelFilter<'a>,
}

/// An entry, and where it is.
#[derive(Clone, Copy)]
pub(crate) struct Place<'p> {
    pub(crate) entry: &'p Entry,
    pub(crate) bundle: &'p Bundle<'p>,
    pub(crate) bundle_index: usize,
    pub(crate) is_only_bundle: bool,
}

impl std::fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}", self.entry.target_id())?;
        if !self.is_only_bundle {
            write!(f, " in bundle {}", self.bundle_index)?;
        }
        self.bundle.member.iter().try_for_each(|member| write!(f, " ({member})"))
    }
}

impl<'a> Picked<'a> {
    pub(crate) fn places(&self) -> impl Iterator<Item = Place<'_>> {
        let is_only_bundle = self.bundles.len() == 1;
        self.bundles.iter().enumerate().flat_map(move |(bundle_index, (bundle, entries))| {
            entries.iter().map(move |entry| Place { entry, bundle, bundle_index, is_only_bundle })
        })
    }

    /// Each place with its bytes. A compressed bundle is unpacked once.
    pub(crate) fn contents(
        &self,
    ) -> impl Iterator<Item = (Place<'_>, elfio::Result<Cow<'a, [u8]>>)> {
        let contents = self.bundles.iter().flat_map(|(bundle, entries)| {
            let mut reader = bundle.reader();
            entries.iter().map(move |entry| reader.read(entry))
        });
        self.places().zip(contents)
    }

    fn with_kernels(&self, filter: KernelFilter<'a>) -> anyhow::Result<Option<Self>> {
        let mut bundles: Vec<_> = self.bundles.iter().map(|(b, _)| (b.clone(), vec![])).collect();
        for (place, code) in self.contents() {
            if code.and_then(|code| filter.finds_any(&code)).with_context(|| place.to_string())? {
                bundles[place.bundle_index].1.push(place.entry.clone());
            }
        }
        Ok(Some(Self { bundles, filter }).filter(|picked| picked.places().next().is_some()))
    }
}

impl Selection {
    /// Refuses the filters, for a file that has no code objects to apply them to.
    pub(crate) fn require_unfiltered(&self) -> anyhow::Result<()> {
        if self.target.is_some() || self.kernel.is_some() {
            bail!("{} has no machine code for --target or --kernel to pick", self.file.display());
        }
        Ok(())
    }

    /// Fails unless something is picked.
    pub(crate) fn pick<'a>(&'a self, file: &'a BinaryFile) -> anyhow::Result<Picked<'a>> {
        // The tables are small and far apart, so reading ahead would fetch most of the file.
        file.advise(Advice::Random);
        let picked = self.pick_entries(file).with_context(|| self.file.display().to_string())?;
        file.advise(Advice::Normal);
        Ok(picked)
    }

    fn pick_entries<'a>(&'a self, file: &'a [u8]) -> anyhow::Result<Picked<'a>> {
        let container = Container::parse(file)?;
        if let Some(device) = &self.target {
            container.best_entries(device)?;
        }
        let is_wanted = |entry: &&Entry| {
            self.target
                .is_none_or(|device| entry.target().is_ok_and(|t| t.runs_on(&device).is_ok()))
        };
        let bundles = container.bundles.into_iter().map(|bundle| {
            let entries = bundle.device_entries().filter(is_wanted).cloned().collect();
            (bundle, entries)
        });
        let picked = Picked { bundles: bundles.collect(), filter: KernelFilter::All };
        if picked.places().next().is_none() {
            bail!("the file holds no GPU code");
        }
        let Some(name) = &self.kernel else { return Ok(picked) };
        for filter in [KernelFilter::Named(name), KernelFilter::Containing(name)] {
            if let Some(found) = picked.with_kernels(filter)? {
                return Ok(found);
            }
        }
        bail!("no kernel has `{name}` in its name")
    }
}

/// What a bundle entry or a section holds, by its first bytes: a description and a file extension.
pub(crate) fn content_type(bytes: &[u8]) -> (&'static str, &'static str) {
    match bytes {
        _ if CodeObject::detect(bytes) => ("code object", "co"),
        [b'B', b'C', 0xc0, 0xde, ..] => ("LLVM bitcode", "bc"),
        [0x03, 0x02, 0x23, 0x07, ..] => ("SPIR-V", "spv"),
        _ if !bytes.contains(&0) => ("text", "txt"),
        _ => ("data", "bin"),
    }
}
