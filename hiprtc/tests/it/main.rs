//! C programs on this library, and on AMD's for comparison.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// `HIPRTC_TEST_INCLUDE` can name HIP's own headers, to be used in place of ours.
    fn compile(&self, source: &str, arguments: &[OsString]) -> PathBuf {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let headers =
            env::var_os("HIPRTC_TEST_INCLUDE").map_or(root.join("include"), PathBuf::from);
        let output = self.0.path().join(source).with_extension("");
        let mut cc = Command::new("cc");
        cc.args(["-Wall", "-Wextra", "-Werror", "-pthread", "-D__HIP_PLATFORM_AMD__", "-I"])
            .arg(headers);
        output_of(
            cc.arg(root.join("tests/it").join(source)).arg("-o").arg(&output).args(arguments),
        );
        output
    }

    fn program(&self, source: &str, library: &Path) -> Command {
        let mut search = OsString::from("-Wl,-rpath,");
        search.push(library.parent().unwrap());
        let mut program = Command::new(self.compile(source, &[library.into(), search]));
        program.current_dir(self.0.path()).env("ROCCLR_CACHE", "0").env_remove("ROCCLR_DEVICE");
        program
    }

    /// A stand-in for the HIP runtime, to be preloaded.
    fn runtime(&self) -> OsString {
        let flags = ["-shared", "-fPIC", "-Wl,-soname,libamdhip64.so"].map(OsString::from);
        self.compile("runtime.c", &flags).into()
    }
}

fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8(output.stdout).unwrap()
}

fn ours() -> PathBuf {
    env::current_exe().unwrap().with_file_name("librocclr_hiprtc.so")
}

#[test]
fn with_a_new_comgr_a_client_gets_what_it_gets_from_amds_library() {
    let comgr = &rocclr::lightning().installation().unwrap().path;
    let names =
        ["libhiprtc.so", "libhiprtc.so.7", "libhiprtc.so.6"].map(|name| comgr.with_file_name(name));
    let amds =
        names.iter().find(|path| path.exists()).expect("AMD's hiprtc, 6 or later, is beside comgr");
    let folder = Folder::new();
    let mut client = folder.program("client.c", amds);
    let mut preloaded = folder.runtime();
    let expected = output_of(client.env("LD_PRELOAD", &preloaded));
    preloaded.extend([":".into(), ours().into_os_string()]);
    let got = output_of(client.env("LD_PRELOAD", &preloaded));

    assert!(expected.matches("digest").count() > 20, "{expected}");
    let mut case = "";
    for (got, expected) in got.lines().zip(expected.lines()) {
        case = if expected.starts_with(' ') { case } else { expected };
        assert_eq!(got, expected, "in the case {case:?}");
    }
    assert_eq!(got, expected);
}

#[test]
fn a_client_survives_what_it_would_not_on_amds_library() {
    let folder = Folder::new();
    let temporary = Folder::new();
    let mut client = folder.program("beyond.c", &ours());
    output_of(client.env("ROCCLR_DEVICE", "emu:gfx1030").env("TMPDIR", temporary.0.path()));
    assert_eq!(temporary.0.path().read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "takes minutes under valgrind"]
fn valgrind_finds_no_error_or_leak() {
    let folder = Folder::new();
    for source in ["client.c", "beyond.c"] {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--error-exitcode=9", "--leak-check=full"]);
        valgrind.args(["--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]);
        valgrind.arg(folder.program(source, &ours()).get_program()).current_dir(folder.0.path());
        output_of(valgrind.env("ROCCLR_CACHE", "0").env("ROCCLR_DEVICE", "emu:gfx1030"));
    }
}
