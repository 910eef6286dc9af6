//! Writes output files whole or not at all.

use std::fs::{self, Metadata, Permissions};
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
    /// For a path that the user gave, which may be a link or a device.
    pub(crate) fn new(path: &Path, bytes: &[u8]) -> anyhow::Result<Self> {
        Self::stage(path, fs::metadata(path).ok(), bytes).with_context(|| cannot_write(path))
    }

    /// For a name that an input chose. A link or a pipe of that name is replaced, not written to.
    pub(crate) fn replacing(path: &Path, bytes: &[u8]) -> anyhow::Result<Self> {
        let existing = fs::symlink_metadata(path).ok().filter(|it| it.is_file() || it.is_dir());
        Self::stage(path, existing, bytes).with_context(|| cannot_write(path))
    }

    fn stage(path: &Path, existing: Option<Metadata>, bytes: &[u8]) -> io::Result<Self> {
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

    /// Streams go first: writing one can still fail, and no file may have been replaced by then.
    pub(crate) fn commit_all(mut outputs: Vec<Self>) -> anyhow::Result<()> {
        outputs.sort_by_key(|output| matches!(output.content, Content::Replacement(_)));
        outputs.into_iter().try_for_each(Self::commit)
    }

    fn commit(self) -> anyhow::Result<()> {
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
