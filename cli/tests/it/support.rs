//! A scratch folder in which to run the command.

use std::path::PathBuf;
use std::process::{Command, Output};

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    /// A folder that holds these files.
    pub(crate) fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(tempfile::Builder::new().prefix("with space").tempdir().unwrap());
        for (name, bytes) in files {
            std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path(name), bytes).unwrap();
        }
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The command, with its words split as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rocclr"));
        command.args(shlex::split(line).unwrap()).current_dir(self.0.path());
        command
    }

    /// What a command that must succeed prints on standard output.
    #[track_caller]
    pub(crate) fn succeeds(&self, line: &str) -> String {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "rocclr {line}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    /// Checks that a command, whether or not it succeeds, prints `word` and no control code.
    #[track_caller]
    pub(crate) fn shows_safely(&self, line: &str, word: &str) {
        let Output { stdout, stderr, .. } = self.command(line).output().unwrap();
        let text = String::from_utf8([stdout, stderr].concat()).unwrap();
        let steers = text.contains(|c: char| c.is_control() && !matches!(c, '\n' | '\t'));
        assert!(text.contains(word) && !steers, "rocclr {line}: {text:?}");
    }

    /// Checks that a command exits with 1, and with each of `words` on standard error.
    #[track_caller]
    pub(crate) fn fails(&self, line: &str, words: &[&str]) {
        let Output { status, stderr, .. } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert_eq!(status.code(), Some(1), "rocclr {line}: {message}");
        assert!(words.iter().all(|word| message.contains(word)), "{words:?} not all in: {message}");
    }
}

/// `bytes` with each `old` overwritten by `new`, which is as long.
pub(crate) fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let mut changed = bytes.to_vec();
    for start in (0..bytes.len()).filter(|&start| bytes[start..].starts_with(old.as_bytes())) {
        changed[start..start + old.len()].copy_from_slice(new.as_bytes());
    }
    changed
}
