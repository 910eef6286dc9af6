//! `rocclr build`, `compile`, `link`, `options` and `cache`.

use std::fs;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, SystemTime};

use rocclr::program::Executable;
use serde_json::Value;

use crate::support::Folder;

const MAIN: &[u8] = b"int twice(int); kernel void apply(global int *o) { *o = twice(*o); }";
const UTIL: &[u8] = b"int twice(int x) { return 2 * x; }";
const EMPTY: &[u8] = b"kernel void k() {}";

fn kernels(bytes: Vec<u8>, target: &str) -> Vec<String> {
    let executable = Executable::from_bytes(bytes, &target.parse().unwrap()).unwrap();
    executable.metadata().unwrap().kernels.iter().map(|kernel| kernel.name.to_string()).collect()
}

#[test]
fn outputs_are_named_by_file_and_target() {
    let folder = Folder::with(&[("a.cl", EMPTY), ("src/b.cl", b"kernel void NAME() {}")]);
    folder.succeeds(
        "build a.cl src/b.cl --target gfx1030,gfx90a:xnack- --options -DNAME=b -o out -j 3",
    );
    assert_eq!(kernels(folder.read("out/a.gfx1030.co"), "gfx1030"), ["k"]);
    assert_eq!(kernels(folder.read("out/b.gfx90a_xnack-.co"), "gfx90a:xnack-"), ["b"]);
    folder.succeeds("build src/b.cl -t gfx1030 -o one -- -D NAME=listed");
    assert_eq!(kernels(folder.read("one"), "gfx1030"), ["listed"]);
}

#[test]
fn objects_libraries_and_bundles_link() {
    let folder = Folder::with(&[("main.cl", MAIN), ("util.cl", UTIL)]);
    folder.succeeds("compile main.cl util.cl -t gfx1030,gfx90a --bundle");
    folder.succeeds("link util.o -t gfx1030,gfx90a --bundle --options -create-library");
    folder.succeeds("link main.o util.lib -t gfx1030,gfx90a --bundle --compress");
    for target in ["gfx1030", "gfx90a"] {
        assert_eq!(kernels(folder.read("main.hipfb"), target), ["apply"]);
    }
    folder.succeeds("compile util.cl -t gfx90a --bitcode");
    folder.succeeds("link main.o util.gfx90a.bc -t gfx90a");
    assert_eq!(kernels(folder.read("main.gfx90a.co"), "gfx90a"), ["apply"]);
    folder.fails("link main.o -t gfx90a", &["undefined", "twice"]);
    folder.fails("link main.cl -t gfx90a", &["compile it"]);
}

#[test]
fn clang_offload_bundler_reads_a_fat_binary() {
    let folder = Folder::with(&[("a.cl", EMPTY)]);
    folder.succeeds("build a.cl -t gfx90a -o bare");
    for packing in ["", "--compress"] {
        folder.succeeds(&format!("build a.cl -t gfx1030,gfx90a --bundle {packing} -o fat"));
        let mut bundler = Command::new("clang-offload-bundler-19");
        bundler.args([
            "--unbundle",
            "--type=o",
            "--input=fat",
            "--output=part",
            "--targets=hipv4-amdgcn-amd-amdhsa--gfx90a",
        ]);
        assert!(bundler.current_dir(folder.path("")).status().unwrap().success());
        assert_eq!(folder.read("part"), folder.read("bare"));
    }
}

#[test]
fn hip_prints_lowered_names_on_new_comgr() {
    let folder = Folder::with(&[
        ("k.txt", b"#include <s>"),
        ("s.h", b"template <class T> __global__ void s(T *) {}"),
    ]);
    let names = folder.succeeds("build k.txt -x hip -t gfx1030 --header s=s.h --name-expression 's<int>' --options -std=c++17");
    assert_eq!(names, "s<int>\t_Z1sIiEvPT_\n");
}

#[test]
fn a_failed_command_leaves_outputs_alone() {
    let files = [
        ("good.cl", EMPTY),
        ("bad.cl", b"\n}"),
        ("sub/good.cl", EMPTY),
        ("good.gfx90a.co", b"old"),
        ("deps", b"old"),
    ];
    let folder = Folder::with(&files);
    folder.fails("build good.cl bad.cl -t gfx90a --depfile deps", &["bad.cl:2:1", "1 of 2"]);
    folder.fails("build good.cl missing.cl -t gfx90a", &["missing.cl"]);
    folder.fails("build good.cl -t gfx90a --options -cl-std=CL9.9", &["CL9.9"]);
    folder.fails("build good.cl -t gfx90a --depfile missing/deps", &["missing/deps"]);
    // Like a full device, it is found to be unwritable only when it is written.
    let _socket = std::os::unix::net::UnixListener::bind(folder.path("socket")).unwrap();
    folder.fails("build good.cl -t gfx90a --depfile socket", &["cannot write socket"]);
    folder.fails("link bad.cl -t gfx90a -o good.gfx90a.co", &["bad.cl"]);
    folder.fails("compile bad.cl -t gfx90a -o good.gfx90a.co", &["bad.cl:2:1"]);
    folder.fails("build good.cl sub/good.cl -t gfx90a", &["same output"]);
    folder.fails("build good.cl -t gfx90a -o ./good.cl", &["overwrite"]);
    folder.fails("build good.gfx90a.co -t gfx90a -o x", &["not a code object"]);
    assert!(files.iter().all(|(name, bytes)| folder.read(name) == *bytes));

    folder.fails("build good.cl bad.cl -t gfx90a --keep-going", &["1 of 2"]);
    assert_eq!(kernels(folder.read("good.gfx90a.co"), "gfx90a"), ["k"]);
}

#[test]
fn make_follows_the_depfile() {
    let makefile = format!(
        "k.co: k.cl\n\t'{}' build k.cl -t gfx90a -o k.co --depfile k.d\n-include k.d\n",
        env!("CARGO_BIN_EXE_rocclr")
    );
    let folder = Folder::with(&[
        ("Makefile", makefile.as_bytes()),
        ("k.cl", b"#include \"a $#.h\""),
        ("a $#.h", EMPTY),
    ]);
    let make = |flag| {
        Command::new("make")
            .args(["-s", flag])
            .current_dir(folder.path(""))
            .output()
            .unwrap()
            .status
            .code()
    };
    assert_eq!([make("-s"), make("-q")], [Some(0), Some(0)]);
    fs::File::open(folder.path("a $#.h"))
        .unwrap()
        .set_modified(SystemTime::now() + Duration::from_secs(9))
        .unwrap();
    assert_eq!(make("-q"), Some(1));
    fs::remove_file(folder.path("a $#.h")).unwrap();
    fs::write(folder.path("k.cl"), EMPTY).unwrap();
    assert_eq!(make("-s"), Some(0));
}

#[test]
fn outputs_do_not_depend_on_the_folder() {
    let outputs = [(); 2].map(|()| {
        let folder = Folder::with(&[("k.cl", b"#include \"a.h\""), ("a.h", EMPTY)]);
        for line in ["build k.cl -t gfx90a", "compile k.cl -t gfx90a"] {
            assert!(folder.command(line).env("ROCCLR_CACHE", "0").status().unwrap().success());
        }
        (folder.read("k.gfx90a.co"), folder.read("k.gfx90a.o"))
    });
    assert!(outputs[0] == outputs[1]);
}

#[test]
fn options_are_explained_or_refused() {
    let folder = Folder::with(&[]);
    let meaning: Value =
        serde_json::from_str(&folder.succeeds("options --json -- '-O1 -I \"a b\" -licm=0'"))
            .unwrap();
    assert_eq!(
        (&meaning["clang"][0], &meaning["without_effect"][0]),
        (&"-Ia b".into(), &"-licm=0".into())
    );
    assert!(folder.succeeds("options").contains("-cl-std="));
    assert_eq!(folder.succeeds("options -- ''"), "");
    folder.succeeds("options --link -- -create-library -enable-link-options");
    folder.fails("options --link -- -O2", &["not a link option"]);
    folder.fails("options -- -cl-mad-enabel", &["did you mean `-cl-mad-enable`"]);
}

/// Twenty kernels, and a cache of their own.
struct Corpus(Folder);

impl Corpus {
    fn new() -> Self {
        let folder = Folder::with(&[]);
        for n in 0..20 {
            fs::write(
                folder.path(&format!("k{n}.cl")),
                format!("kernel void k(global int *o) {{ *o += {n}; }}"),
            )
            .unwrap();
        }
        Self(folder)
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.0.command(line);
        command.env("ROCCLR_CACHE_DIR", self.0.path("cache")).env_remove("ROCCLR_CACHE");
        command
    }

    fn build(&self, output: &str) -> Command {
        let files: String = (0..20).map(|n| format!("k{n}.cl ")).collect();
        self.command(&format!("build {files} -t gfx90a -j 1 -o {output}"))
    }

    fn outputs(&self, output: &str) -> Vec<Vec<u8>> {
        (0..20).map(|n| self.0.read(&format!("{output}/k{n}.gfx90a.co"))).collect()
    }

    fn uncached(&self) -> Vec<Vec<u8>> {
        assert!(self.build("uncached").env("ROCCLR_CACHE", "0").status().unwrap().success());
        self.outputs("uncached")
    }

    fn entries(&self) -> Vec<std::path::PathBuf> {
        let files = fs::read_dir(self.0.path("cache/programs")).into_iter().flatten().flatten();
        files.filter(|file| file.file_name().len() > 64).map(|file| file.path()).collect()
    }
}

#[test]
fn the_cache_is_shown_and_cleared() {
    let corpus = Corpus::new();
    let entries = |line: &str| {
        let output = corpus.command(line).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["programs"]["entries"].clone()
    };
    corpus.uncached();
    assert_eq!(entries("cache --json"), 0);
    assert!(corpus.build("out").status().unwrap().success());
    assert_eq!([entries("cache --json"), entries("cache clear --json")], [20, 0]);
    assert!(corpus.build("out").env("ROCCLR_CACHE_SIZE", "40k").status().unwrap().success());
    assert!((1..=10).contains(&entries("cache show --json").as_u64().unwrap()));
}

#[test]
fn processes_share_a_cache_that_is_damaged_under_them() {
    let corpus = Corpus::new();
    let expected = corpus.uncached();
    let start = |n: usize| corpus.build(&format!("out{n}")).stdout(Stdio::null()).spawn().unwrap();
    let mut children: Vec<_> = (0..8).map(start).collect();

    let mut victim = children.pop().unwrap();
    while corpus.entries().len() < 3 && victim.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    victim.kill().unwrap();
    victim.wait().unwrap();

    // Failures are expected here: the builders replace these files all the time.
    for round in 0.. {
        let entries = corpus.entries();
        if let Some(entry) = entries.get(round % entries.len().max(1)) {
            _ = match round % 3 {
                0 => fs::remove_file(entry),
                1 => fs::File::options().write(true).open(entry).and_then(|file| file.set_len(100)),
                _ => flip(entry),
            };
        }
        if children.iter_mut().all(|child| child.try_wait().unwrap().is_some()) {
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    corpus.entries().iter().for_each(|entry| flip(entry).unwrap());
    children.push(start(7));
    for (n, mut child) in children.into_iter().enumerate() {
        assert!(child.wait().unwrap().success());
        assert!(corpus.outputs(&format!("out{n}")) == expected);
    }
}

fn flip(entry: &std::path::Path) -> std::io::Result<()> {
    let mut bytes = fs::read(entry)?;
    let middle = bytes.len() / 2;
    bytes.iter_mut().skip(middle).take(1).for_each(|byte| *byte ^= 1);
    fs::write(entry, bytes)
}
