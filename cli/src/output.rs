//! Writes output files whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::TempPath;

/// A file's new content, which nobody sees until it is committed. Stage every output of a command
/// before committing any, so that a failure changes nothing.
pub(crate) struct Staged {
    path: PathBuf,
    content: Content,
}

enum Content {
    Replacement(TempPath),
    /// For a device or a pipe, such as `/dev/stdout`, which must not be replaced.
    Stream(Vec<u8>),
}

impl Staged {
    pub(crate) fn new(path: &Path, bytes: &[u8]) -> anyhow::Result<Self> {
        Self::stage(path, bytes).with_context(|| cannot_write(path))
    }

    fn stage(path: &Path, bytes: &[u8]) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        let path = match &existing {
            Some(found) if found.is_dir() => return Err(io::ErrorKind::IsADirectory.into()),
            Some(found) if !found.is_file() => {
                return Ok(Self { path: path.into(), content: Content::Stream(bytes.into()) });
            }
            Some(_) => path.canonicalize()?,
            None => std::path::absolute(path)?,
        };
        let permissions = existing.map_or(Permissions::from_mode(0o666), |m| m.permissions());
        let folder = path.parent().unwrap_or(&path);
        let mut file = tempfile::Builder::new().permissions(permissions).tempfile_in(folder)?;
        file.write_all(bytes)?;
        Ok(Self { path, content: Content::Replacement(file.into_temp_path()) })
    }

    pub(crate) fn commit(self) -> anyhow::Result<()> {
        match self.content {
            Content::Replacement(file) => file.persist(&self.path).map_err(|e| e.error),
            Content::Stream(bytes) => fs::write(&self.path, bytes),
        }
        .with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
