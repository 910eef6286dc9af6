//! A folder of files that many processes share and none has to trust.
//!
//! An entry appears whole or not at all, and is checked each time it is read. Entries are read
//! rather than mapped, so truncating one cannot raise a signal in a reader.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// How stale an entry's time of last use may get. Recording every use would cost a write a read.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

/// Ends the name of every entry, finished or not. No other file is ever removed.
const SUFFIX: &str = ".entry";

/// A file that grows by a byte for each block written, which spares writers a scan of the folder.
const LEDGER: &str = "usage.ledger";
const BLOCK: u64 = 4096;

/// The folder under which everything is cached: `ROCCLR_CACHE_DIR`, else `rocclr` in the user's
/// cache folder.
pub fn default_root() -> Option<PathBuf> {
    let variable = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    variable("ROCCLR_CACHE_DIR").or_else(|| {
        let caches = variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
        Some(caches.or_else(|| Some(env::home_dir()?.join(".cache")))?.join("rocclr"))
    })
}

/// Named entries in one folder, which is made by the first write.
#[derive(Clone, Debug)]
pub struct Store {
    folder: PathBuf,
}

impl Store {
    /// Names the folder without touching it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The entry's content, unless it is missing, damaged, or could be another user's work.
    pub fn get(&self, name: &str) -> Option<Vec<u8>> {
        let (mut file, facts) = open_own(File::options().read(true), &self.path(name)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (content, recorded) = bytes.split_last_chunk::<{ blake3::OUT_LEN }>()?;
        if checksum(name, content) != *recorded {
            return None;
        }
        bytes.truncate(content.len());
        if facts.modified().ok()?.elapsed().is_ok_and(|age| age > USE_RESOLUTION) {
            let _ = file.set_modified(SystemTime::now());
        }
        Some(bytes)
    }

    /// Writes an entry, replacing any of that name.
    pub fn put(&self, name: &str, content: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = tempfile::Builder::new().suffix(SUFFIX).tempfile_in(&self.folder)?;
        file.write_all(content)?;
        file.write_all(checksum(name, content).as_bytes())?;
        file.persist(self.path(name))?;
        Ok(())
    }

    /// Writes an entry, and makes room if the folder has outgrown `max_bytes`.
    pub(crate) fn put_within(&self, name: &str, content: &[u8], max_bytes: u64) -> io::Result<()> {
        let blocks = (content.len() as u64 + blake3::OUT_LEN as u64).div_ceil(BLOCK);
        if blocks * BLOCK > max_bytes {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        self.put(name, content)?;
        let path = self.folder.join(LEDGER);
        let (mut ledger, facts) = open_own(File::options().append(true).create(true), &path)?;
        ledger.write_all(&vec![0; blocks as usize])?;
        let is_full = (facts.len() + blocks) * BLOCK > max_bytes;
        if is_full || facts.len() == 0 {
            // Leaving a fifth free keeps scans rare.
            self.trim(if is_full { max_bytes / 5 * 4 } else { max_bytes })?;
            ledger.set_len(self.usage()?.bytes / BLOCK)?;
        }
        Ok(())
    }

    /// Removes the least recently used entries until the rest fit in `max_bytes`.
    pub fn trim(&self, max_bytes: u64) -> io::Result<()> {
        let mut entries = self.entries()?;
        entries.sort();
        let mut kept = 0;
        for (_, size, path) in entries.into_iter().rev() {
            kept += size;
            if kept > max_bytes {
                // Another process may be trimming too.
                unless_missing(fs::remove_file(path))?;
            }
        }
        Ok(())
    }

    /// Removes every entry.
    pub fn clear(&self) -> io::Result<()> {
        self.trim(0)?;
        unless_missing(fs::remove_file(self.folder.join(LEDGER))).map(drop)
    }

    /// Counts what the folder holds.
    pub fn usage(&self) -> io::Result<Usage> {
        let entries = self.entries()?;
        Ok(Usage { entries: entries.len(), bytes: entries.iter().map(|(_, size, _)| size).sum() })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join([name, SUFFIX].concat())
    }

    /// Each entry's time of last use, room on disk and path.
    fn entries(&self) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
        let listing = unless_missing(fs::read_dir(&self.folder))?.into_iter().flatten();
        let entries = listing.filter_map(|entry| {
            let entry = entry
                .ok()
                .filter(|entry| entry.file_name().as_bytes().ends_with(SUFFIX.as_bytes()))?;
            let facts =
                entry.metadata().ok().filter(|facts| facts.is_file() && facts.uid() == user())?;
            Some((facts.modified().ok()?, facts.len().max(1).next_multiple_of(BLOCK), entry.path()))
        });
        Ok(entries.collect())
    }
}

/// How full a [`Store`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Usage {
    /// The number of entries.
    pub entries: usize,
    /// The room that they take, in whole blocks.
    pub bytes: u64,
}

fn user() -> u32 {
    // SAFETY: `geteuid` has no preconditions.
    unsafe { libc::geteuid() }
}

/// Opens a file only if no other user could have written it.
fn open_own(options: &mut fs::OpenOptions, path: &Path) -> io::Result<(File, fs::Metadata)> {
    // A planted link must not be followed, nor a planted pipe waited for.
    let file = options.custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).mode(0o600).open(path)?;
    let facts = file.metadata()?;
    if !facts.is_file() || facts.uid() != user() || facts.mode() & 0o022 != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    Ok((file, facts))
}

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}

/// Covers the name too, so that an entry copied over another is noticed.
fn checksum(name: &str, content: &[u8]) -> blake3::Hash {
    blake3::Hasher::new_keyed(blake3::hash(name.as_bytes()).as_bytes()).update(content).finalize()
}
