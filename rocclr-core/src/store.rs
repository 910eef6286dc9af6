//! A folder of files that many processes share and none has to trust.
//!
//! An entry appears whole or not at all, and is checked each time it is read. Entries are read
//! rather than mapped, so truncating one cannot raise a signal in a reader.

use std::env;
use std::fs::{self, DirBuilder, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// How stale an entry's time of last use may get. Recording every use would cost a write a read.
const USE_RESOLUTION: Duration = Duration::from_secs(3600);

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
        // A planted link must not be followed, nor a planted pipe waited for.
        let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
        let path = self.folder.join(name);
        let mut file = File::options().read(true).custom_flags(flags).open(path).ok()?;
        let facts = file.metadata().ok()?;
        // SAFETY: `geteuid` has no preconditions.
        let user = unsafe { libc::geteuid() };
        if !facts.is_file() || facts.uid() != user || facts.mode() & 0o022 != 0 {
            return None;
        }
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
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(content)?;
        file.write_all(checksum(name, content).as_bytes())?;
        file.persist(self.folder.join(name))?;
        Ok(())
    }

    /// Removes the least recently used files until the rest fit in `max_bytes`.
    pub fn trim(&self, max_bytes: u64) -> io::Result<()> {
        let mut files: Vec<_> = fs::read_dir(&self.folder)?
            .filter_map(|entry| {
                let entry = entry.ok()?;
                let facts = entry.metadata().ok().filter(fs::Metadata::is_file)?;
                Some((facts.modified().ok()?, facts.len(), entry.path()))
            })
            .collect();
        files.sort();
        let mut kept = 0;
        for (_, size, path) in files.into_iter().rev() {
            kept += size;
            if kept > max_bytes {
                // Another process may be trimming too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

/// Covers the name too, so that an entry copied over another is noticed.
fn checksum(name: &str, content: &[u8]) -> blake3::Hash {
    blake3::Hasher::new_keyed(blake3::hash(name.as_bytes()).as_bytes()).update(content).finalize()
}
