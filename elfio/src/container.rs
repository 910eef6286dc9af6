//! Finds the GPU code in a file of any kind, and picks the right part for a device.

use std::borrow::Cow;
use std::collections::HashSet;

use object::read::archive::ArchiveFile;
use object::{FileKind, Object, ObjectSection};

use crate::bundle::{self, Bundle, Entry, Packing};
use crate::{CodeObject, Error, Result, Target, offloading, printable};

/// The section of a host file that holds bundles. PE cuts the name to eight bytes.
const FAT_BINARY_SECTIONS: [&[u8]; 2] = [b".hip_fatbin", b".hip_fat"];

/// Returns the code for `device` from a code object, a bundle, or a host file with one bundle.
pub fn code_object_for<'a>(file: &'a [u8], device: &Target) -> Result<Cow<'a, [u8]>> {
    Container::parse(file)?.select(device)
}

/// The bundles of a file. A bare code object counts as a bundle with one entry.
#[derive(Clone, Debug, Default)]
pub struct Container<'a> {
    /// The bundles, in the file's order. A HIP library has one for each source file.
    pub bundles: Vec<Bundle<'a>>,
}

impl<'a> Container<'a> {
    /// Whether `file` starts like a code object, a bundle, an archive or a host binary.
    pub fn detect(file: &[u8]) -> bool {
        // Some host formats have a magic number of two letters, which text could start with.
        let is_binary = file.iter().take(64).any(|&byte| byte == 0);
        Bundle::detect(file)
            || file.starts_with(offloading::MAGIC)
            || CodeObject::detect(file)
            || FileKind::parse(file).is_ok_and(|kind| is_binary || kind == FileKind::Archive)
    }

    /// Reads the tables of a code object, of bundles, of an ELF, PE or COFF host file, or of an
    /// archive of these. No entry's bytes are touched.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        let mut container = Self::default();
        if FileKind::parse(file) == Ok(FileKind::Archive) {
            container.add_archive(file)?;
        } else if Self::detect(file) {
            container.add_file(file)?;
        } else {
            return Err(Error::invalid(
                "not a code object, an offload bundle, a host binary or an archive",
            ));
        }
        Ok(container)
    }

    /// The best code for `device`. Fails if several bundles have some.
    pub fn select(&self, device: &Target) -> Result<Cow<'a, [u8]>> {
        match self.best_entries(device)?[..] {
            [(bundle, entry)] => read_checked(bundle, entry, device),
            ref several => Err(Error::Unsupported(format!(
                "the file holds {} code objects for {device}, one for each bundle; \
                 name a kernel, or extract one",
                several.len()
            ))),
        }
    }

    /// The best code for `device` in the first bundle that has this kernel.
    ///
    /// Only hash tables are read, so this touches little of a large library.
    pub fn select_kernel(&self, device: &Target, name: &str) -> Result<Option<Cow<'a, [u8]>>> {
        for (bundle, entry) in self.best_entries(device)? {
            let code = read_checked(bundle, entry, device)?;
            if CodeObject::detect(&code) && CodeObject::parse(&code)?.exports_kernel(name)? {
                return Ok(Some(code));
            }
        }
        Ok(None)
    }

    /// The best entry for `device` of each bundle that has one. Fails if none has.
    pub fn best_entries(&self, device: &Target) -> Result<Vec<(&Bundle<'a>, &Entry)>> {
        let best = self.bundles.iter().filter_map(|b| Some((b, b.best_entry(device)?)));
        let best: Vec<_> = best.collect();
        if best.is_empty() { Err(no_code(&self.bundles, device)) } else { Ok(best) }
    }

    /// Checks that every bundle is intact and has a code object that would load on `device`.
    ///
    /// Returns the entries that would be loaded.
    pub fn check_loadable(&self, device: &Target) -> Result<Vec<&Entry>> {
        self.best_entries(device)?;
        let check = |bundle: &'_ Bundle<'a>, entry: &Entry| {
            bundle.verify()?;
            let code = bundle.read(entry)?;
            if !CodeObject::detect(&code) {
                let reason = format!("{} is not a code object: it must be built first", entry.id);
                return Err(Error::Unloadable(reason));
            }
            CodeObject::parse(&code)?.check_loadable(device)
        };
        let mut loaded = Vec::new();
        for (index, bundle) in self.bundles.iter().enumerate() {
            let best = bundle.best_entry(device);
            let result = best
                .ok_or_else(|| no_code(std::slice::from_ref(bundle), device))
                .and_then(|entry| check(bundle, entry).map(|()| entry));
            loaded.push(result.map_err(|error| match self.bundles.len() {
                1 => error,
                _ => Error::Unloadable(format!("bundle {index}: {error}")),
            })?);
        }
        Ok(loaded)
    }

    fn add_archive(&mut self, file: &'a [u8]) -> Result<()> {
        let archive = ArchiveFile::parse(file)?;
        if archive.is_thin() {
            return Err(Error::Unsupported(
                "a thin archive holds only the names of its members; give those files".into(),
            ));
        }
        for member in archive.members() {
            let member = member?;
            let content = member.data(file)?;
            if !Self::detect(content) || FileKind::parse(content) == Ok(FileKind::Archive) {
                continue;
            }
            let name = &member.name()[..member.name().len().min(255)];
            let name = printable(&String::from_utf8_lossy(name)).into_owned();
            let first = self.bundles.len();
            self.add_file(content).map_err(|error| error.within(&name))?;
            for bundle in &mut self.bundles[first..] {
                bundle.member = Some(name.clone());
            }
        }
        Ok(())
    }

    fn add_file(&mut self, file: &'a [u8]) -> Result<()> {
        if Bundle::detect(file) {
            self.add_bundles(file)
        } else if file.starts_with(offloading::MAGIC) {
            self.add_offload_binaries(file)
        } else if CodeObject::detect(file) {
            self.bundles.push(Bundle::bare(&CodeObject::parse(file)?)?);
            Ok(())
        } else {
            self.add_host_file(file)
        }
    }

    /// Bundles follow each other, with zeros between them.
    fn add_bundles(&mut self, mut bytes: &'a [u8]) -> Result<()> {
        while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
            bytes = &bytes[start..];
            let index = self.bundles.len();
            self.bundles.push(Bundle::parse(&mut bytes).map_err(|error| match index {
                0 => error,
                _ => error.within(format!("bundle {index}")),
            })?);
        }
        Ok(())
    }

    /// Linking runs several programs' binaries together, so a repeated target starts a new bundle.
    fn add_offload_binaries(&mut self, bytes: &'a [u8]) -> Result<()> {
        let mut entries = offloading::entries(bytes)?.into_iter().peekable();
        while entries.peek().is_some() {
            let mut seen = HashSet::new();
            let program = std::iter::from_fn(|| entries.next_if(|e| seen.insert(e.id.clone())));
            self.bundles.push(Bundle::gather(Packing::OffloadBinaries, bytes, program.collect())?);
        }
        Ok(())
    }

    fn add_host_file(&mut self, file: &'a [u8]) -> Result<()> {
        let mut section_entries = Vec::new();
        let mut unread = file.len();
        for section in object::File::parse(file)?.sections() {
            let name = section.name_bytes()?;
            if FAT_BINARY_SECTIONS.contains(&name) || name == offloading::SECTION {
                let content = section.data()?;
                let left = unread.checked_sub(content.len());
                unread = left.ok_or_else(|| Error::invalid("fat binary sections overlap"))?;
                match name {
                    offloading::SECTION => self.add_offload_binaries(content)?,
                    _ => self.add_bundles(content)?,
                }
            } else if let Some(id) = name.strip_prefix(bundle::MAGIC.as_bytes()) {
                let offset = section.file_range().map_or(0, |(offset, _)| offset);
                section_entries.push(Entry::new(id, offset, section.data()?.len() as u64)?);
            }
        }
        if !section_entries.is_empty() {
            self.bundles.push(Bundle::gather(Packing::Sections, file, section_entries)?);
        }
        Ok(())
    }
}

/// An entry's ID is only a label: a code object's own header has the last word.
fn read_checked<'a>(bundle: &Bundle<'a>, entry: &Entry, device: &Target) -> Result<Cow<'a, [u8]>> {
    let code = bundle.read(entry)?;
    if CodeObject::detect(&code) {
        CodeObject::parse(&code)?.check_target(device)?;
    }
    Ok(code)
}

fn no_code(bundles: &[Bundle<'_>], device: &Target) -> Error {
    let mut seen = HashSet::new();
    let present = bundles.iter().flat_map(Bundle::device_entries);
    let refused = present.filter(|entry| seen.insert(entry.target_id())).filter_map(|entry| {
        let reason = match entry.target() {
            Ok(target) => target.runs_on(device).err()?.to_string(),
            Err(error) => error.to_string(),
        };
        Some((entry.target_id().to_owned(), reason))
    });
    Error::NoCode { wanted: *device, refused: refused.collect() }
}
