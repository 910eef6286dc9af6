//! Test data, and LLVM's tools in a scratch folder.

use std::path::{Path, PathBuf};
use std::process::Command;

use rocclr_elfio::Target;

pub(crate) fn data_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

pub(crate) fn data(name: &str) -> Vec<u8> {
    std::fs::read(data_path(name)).unwrap()
}

pub(crate) fn target(id: &str) -> Target {
    id.parse().unwrap()
}

#[track_caller]
pub(crate) fn assert_fails<T>(result: Result<T, impl ToString>, words: &[&str]) {
    let message = result.err().expect("it should fail").to_string();
    for word in words {
        assert!(message.contains(word), "`{word}` is not in: {message}");
    }
}

pub(crate) struct Folder(tempfile::TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub(crate) fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        std::fs::write(self.0.path().join(name), bytes).unwrap();
        self
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.0.path().join(name)).unwrap()
    }

    /// Runs a command line and returns its output and messages. A bare tool name is LLVM 19's,
    /// or that in the folder `ROCCLR_TEST_LLVM`.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> String {
        let tools = std::env::var_os("ROCCLR_TEST_LLVM").unwrap_or("/usr/lib/llvm-19/bin".into());
        let mut words = line.split_whitespace();
        let mut command = Command::new(Path::new(&tools).join(words.next().unwrap()));
        let output = command.args(words).current_dir(&self.0).output().expect(line);
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(output.status.success(), "{line}\n{text}");
        text
    }

    /// Compiles and links OpenCL C, leaving the relocatable object in `a.o`.
    pub(crate) fn build(&self, source: &str, flags: &str) -> Vec<u8> {
        self.write("a.cl", source);
        self.run(&format!("clang -target amdgcn-amd-amdhsa -nogpulib -O2 -c a.cl -o a.o {flags}"));
        self.run("ld.lld -shared a.o -o a.co");
        self.read("a.co")
    }
}
