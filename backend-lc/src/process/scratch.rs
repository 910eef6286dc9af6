//! The folder that holds one build's files, comgr's included.

use std::collections::hash_map::RandomState;
use std::ffi::CString;
use std::fs::{self, DirBuilder};
use std::hash::BuildHasher;
use std::io;
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{self, Path, PathBuf};

/// Containers often give `/dev/shm` only 64 MB, which a large build could fill.
const ROOM_WANTED_IN_MEMORY: u64 = 1 << 30;

/// Exists only while a build runs, so an idle process has nothing on disk.
pub(crate) struct Scratch(PathBuf);

impl Scratch {
    pub(super) fn create(path: &Path) -> io::Result<Self> {
        DirBuilder::new().mode(0o700).create(path)?;
        Ok(Self(path.to_owned()))
    }

    /// The folder's path. It is valid UTF-8, so that it can stand in compiler flags.
    pub(crate) fn path(&self) -> &str {
        self.0.to_str().unwrap_or_default()
    }

    /// Writes a file, making the folders above it, and gives its whole path.
    pub(crate) fn write(&self, name: &str, content: &[u8]) -> io::Result<String> {
        let path = format!("{}/{name}", self.path());
        if let Some((folder, _)) = name.rsplit_once('/') {
            fs::create_dir_all(self.0.join(folder))?;
        }
        fs::write(&path, content)?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

/// The usable places for scratch folders, best first.
pub(super) fn parents(preferred: Option<&Path>) -> Vec<PathBuf> {
    let candidates = [
        (preferred.and_then(|path| path::absolute(path).ok()), 0),
        (Some("/dev/shm".into()), ROOM_WANTED_IN_MEMORY),
        (Some("/tmp".into()), 0),
    ];
    candidates
        .into_iter()
        .filter_map(|(path, room)| path.filter(|path| free_bytes(path).is_some_and(|f| f > room)))
        .collect()
}

/// A name that other users cannot guess.
pub(super) fn unique_name() -> String {
    format!("rocclr-{:016x}", RandomState::new().hash_one(std::process::id()))
}

/// The room in a folder, if we may write there.
fn free_bytes(folder: &Path) -> Option<u64> {
    // Clang has no way to quote these in `-include` and `-ffile-prefix-map`.
    folder.to_str().filter(|name| !name.contains(['"', '\\', '=', '\n', '\r']))?;
    let path = CString::new(folder.join(".").as_os_str().as_bytes()).ok()?;
    let mut facts = MaybeUninit::uninit();
    // SAFETY: the path is terminated, and `facts` is read only after `statvfs` has filled it.
    let facts = unsafe {
        let usable = libc::access(path.as_ptr(), libc::W_OK | libc::X_OK) == 0
            && libc::statvfs(path.as_ptr(), facts.as_mut_ptr()) == 0;
        usable.then(|| facts.assume_init())?
    };
    Some(facts.f_bavail.saturating_mul(facts.f_frsize))
}
