//! Starts the embedded worker program without installing it anywhere.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Child;
use std::thread;
use std::time::Duration;

use super::scratch::unique_name;

static PROGRAM: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/worker"));

/// A file with no name, which vanishes with its last descriptor.
pub(crate) fn memory_file(label: &CStr) -> io::Result<File> {
    // SAFETY: the label is terminated.
    let descriptor = unsafe { libc::memfd_create(label.as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    Ok(unsafe { File::from_raw_fd(descriptor) })
}

/// Hands `start` a path to the program. Where running from memory is forbidden or `/proc` is
/// missing, a short-lived file in one of `folders` serves.
pub(super) fn spawn(
    folders: &[PathBuf],
    start: impl Fn(&Path) -> io::Result<Child>,
) -> io::Result<Child> {
    let from_memory = memory_file(c"rocclr-worker").and_then(|mut file| {
        file.write_all(PROGRAM)?;
        start(Path::new(&format!("/proc/self/fd/{}", file.as_raw_fd())))
    });
    from_memory.or_else(|error| {
        folders.iter().find_map(|folder| from_file(folder, &start).ok()).ok_or(error)
    })
}

fn from_file(folder: &Path, start: impl Fn(&Path) -> io::Result<Child>) -> io::Result<Child> {
    let path = folder.join(unique_name());
    let mut file = File::options().write(true).create_new(true).mode(0o700).open(&path)?;
    let written = file.write_all(PROGRAM);
    drop(file);
    let child = written.and_then(|()| {
        // A process that another thread is starting holds the file open until it has run `exec`.
        let is_busy = |error: &io::Error| error.kind() == io::ErrorKind::ExecutableFileBusy;
        let mut child = start(&path);
        for pause in (0..10).map(|power| Duration::from_millis(1 << power)) {
            if child.as_ref().is_err_and(is_busy) {
                thread::sleep(pause);
                child = start(&path);
            }
        }
        child
    });
    let _ = fs::remove_file(path);
    child
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_file_serves_where_memory_cannot_be_run_and_is_removed() {
        let folder = tempfile::tempdir().unwrap();
        let folders = [folder.path().join("missing"), folder.path().to_owned()];
        let child = spawn(&folders, |path| {
            if path.starts_with("/proc") {
                return Err(io::ErrorKind::PermissionDenied.into());
            }
            Command::new(path).stderr(Stdio::piped()).spawn()
        });
        let output = child.unwrap().wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("usage: worker"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
