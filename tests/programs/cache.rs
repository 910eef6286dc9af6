//! The cache never changes a result, whatever happens to headers or to the disk.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::PathBuf;
use std::sync::{Arc, Barrier, OnceLock};
use std::thread;
use std::time::Duration;

use rocclr::cache::{Cache, CacheSettings, PROGRAMS};
use rocclr::compiler::{Compiler, Request, Response};
use rocclr::program::{Program, Settings, Source, Toolchain};
use rocclr::store::Store;
use tempfile::TempDir;

use crate::{Spy, file_names, gfx1030, kernel_names, target};

struct Fixture {
    folder: TempDir,
    spy: Arc<Spy>,
}

impl Fixture {
    fn new() -> Self {
        Self { folder: tempfile::tempdir().unwrap(), spy: Spy::new() }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn cache(&self, max_bytes: u64) -> Cache {
        Cache::new(self.spy.clone(), CacheSettings { root: Some(self.path("cache")), max_bytes })
    }

    /// A new one each time, like a new process.
    fn toolchain(&self) -> Toolchain {
        let settings =
            Settings { directory: Some(self.folder.path().into()), ..Settings::default() };
        Toolchain::new(Arc::new(self.cache(1 << 30)), settings)
    }

    /// Builds a kernel named by the macro `NAME`. Gives that name, and whether the compiler ran.
    fn build(&self, head: &str, options: &str) -> (String, bool) {
        self.write("src/k.cl", &format!("{head}\nkernel void NAME() {{}}\n"));
        let built = self.toolchain().build(
            Program::from_file(self.path("src/k.cl")).unwrap(),
            &gfx1030(),
            options,
        );
        (kernel_names(&built.unwrap()).concat(), !self.spy.take().is_empty())
    }

    fn entry(&self) -> PathBuf {
        let folder = self.path("cache").join(PROGRAMS);
        folder.join(file_names(&folder).iter().find(|name| name.ends_with(".entry")).unwrap())
    }
}

fn miss(name: &str) -> (String, bool) {
    (name.into(), true)
}

fn hit(name: &str) -> (String, bool) {
    (name.into(), false)
}

#[test]
fn a_hit_gives_the_same_code_log_and_dumps() {
    let fixture = Fixture::new();
    let build = |folder: &str| {
        fs::create_dir(fixture.path(folder)).unwrap();
        let source = Source::opencl("k.cl", "#warning careful\nkernel void k() {}");
        let built = fixture
            .toolchain()
            .build(source, &gfx1030(), format!("-save-temps-all={folder}/x"))
            .unwrap();
        let dumps = file_names(&fixture.path(folder))
            .into_iter()
            .map(|name| fs::read(fixture.path(folder).join(name)).unwrap());
        (built.bytes().to_vec(), built.log().to_owned(), dumps.collect::<Vec<_>>())
    };
    let (first, second) = (build("first"), build("second"));
    assert!(first == second && first.1.contains("careful") && first.2.len() == 6);
    assert_eq!(fixture.spy.take().len(), 1);
}

#[test]
fn a_header_that_is_reached_under_two_spellings_always_hits() {
    let fixture = Fixture::new();
    let includes: String = (0..8).map(|n| format!("#include \"{n}.h\"\n")).collect();
    for n in 0..8 {
        fixture.write(&format!("{n}.h"), &format!("#pragma once\n{includes}"));
    }
    assert_eq!(fixture.build(&includes, "-I. -DNAME=k"), miss("k"));
    for _ in 0..4 {
        assert_eq!(fixture.build(&includes, "-I. -DNAME=k"), hit("k"));
    }
}

#[test]
fn the_key_covers_options_target_headers_and_toolchain() {
    let fixture = Fixture::new();
    let compiles = |toolchain: &Toolchain, header: &str, id: &str, options: &str| {
        let source =
            Source::opencl("k.cl", "#include \"h\"\nkernel void k() {}").with_header("h", header);
        toolchain.build(source, &target(id), options).unwrap();
        !fixture.spy.take().is_empty()
    };
    let plain = fixture.toolchain();
    let appended = plain.with_settings(|settings| {
        *settings =
            Settings::from_lookup(|name| (name == "AMD_OCL_BUILD_OPTIONS").then(|| "-DB".into()));
    });
    let elsewhere = plain.with_settings(|settings| settings.directory = Some("/usr".into()));
    assert!(compiles(&plain, "", "gfx90a", ""));
    assert!(!compiles(&elsewhere, "", "gfx90a", " -O3 -licm=0"));
    assert!(compiles(&plain, "", "gfx90a", "-DA"));
    assert!(compiles(&plain, "", "gfx90a:xnack-", ""));
    assert!(compiles(&plain, " ", "gfx90a", ""));
    assert!(compiles(&appended, "", "gfx90a", ""));
    fixture.spy.fingerprint.lock().unwrap().push(1);
    assert!(compiles(&plain, "", "gfx90a", ""));
}

#[test]
fn a_changed_header_is_noticed_and_its_old_entry_kept() {
    let fixture = Fixture::new();
    fixture.write("inc/outer.h", "#include \"deep/inner.h\"");
    for expected in [miss("a"), hit("a"), miss("b"), hit("a")] {
        fixture.write("inc/deep/inner.h", &format!("#define NAME {}", expected.0));
        assert_eq!(fixture.build("#include <outer.h>", "-Iinc"), expected);
    }
}

#[test]
fn a_new_header_that_shadows_an_old_one_is_noticed() {
    let fixture = Fixture::new();
    for (folder, name) in [("last", "a"), ("first", "b"), ("src", "c")] {
        fixture.write(&format!("{folder}/n.h"), &format!("#define NAME {name}"));
        for expected in [miss(name), hit(name)] {
            assert_eq!(fixture.build("#  include \"n.h\"", "-Ifirst -Ilast"), expected);
        }
    }
}

#[test]
fn a_header_that_is_only_asked_about_is_noticed() {
    let fixture = Fixture::new();
    let head = "#if __has_include( <n.h> )\n#define NAME with\n#else\n#define NAME without\n#endif";
    let indirect = head.replace("<n.h>", "HEADER");
    for name in ["without", "with"] {
        assert_eq!(fixture.build(head, "-Iinc"), miss(name));
        assert_eq!(fixture.build(&indirect, "-Iinc -DHEADER=<n.h>"), miss(name));
        fixture.write("inc/n.h", "");
    }
}

#[test]
fn headers_named_through_macros_are_noticed() {
    let fixture = Fixture::new();
    let head = "#define TEXT(x) #x\n#define PATH(x) TEXT(x)\n#include PATH(FOLDER/n.h)";
    let build = || fixture.build(head, "-Ifirst -Ilast -DFOLDER=sub");
    fixture.write("last/sub/n.h", "#define NAME a");
    // Such a header is known only afterwards, so it must be too old to have changed during the build.
    assert_eq!([build(), build()].map(|(name, _)| name), ["a", "a"]);
    thread::sleep(Duration::from_millis(2100));
    build();
    assert_eq!(build(), hit("a"));
    fixture.write("first/sub/n.h", "#define NAME b");
    assert_eq!(build(), miss("b"));
    fs::remove_file(fixture.path("first/sub/n.h")).unwrap();
    fixture.write("last/sub/n.h", "#define NAME c");
    assert_eq!(build(), miss("c"));
}

#[test]
fn a_header_forced_in_by_a_flag_is_noticed() {
    let fixture = Fixture::new();
    for name in ["a", "b"] {
        fixture.write("n.h", &format!("#define NAME {name}"));
        assert_eq!(fixture.build("", "-w -Wf,-include,n.h"), miss(name));
    }
}

#[test]
fn a_header_that_changes_during_the_build_is_not_cached() {
    let mut fixture = Fixture::new();
    let (header, once) = (fixture.path("src/n.h"), OnceLock::new());
    fixture.spy = Spy::answering(move |request| {
        once.get_or_init(|| fs::write(&header, "#define NAME b").unwrap());
        rocclr::lightning().run(request)
    });
    for expected in [miss("b"), miss("a")] {
        fixture.write("src/n.h", "#define NAME a");
        assert_eq!(fixture.build("#include \"n.h\"", ""), expected);
    }
}

#[test]
fn a_source_that_reads_the_clock_is_not_cached() {
    let fixture = Fixture::new();
    fixture.write("src/n.h", "constant char built[] = __TIME__;");
    for _ in 0..2 {
        assert_eq!(fixture.build("#include \"n.h\"", "-DNAME=k"), miss("k"));
        assert_eq!(
            fixture.build("constant char day[] = DAY;", "-DNAME=k -DDAY=__DATE__"),
            miss("k")
        );
    }
}

#[test]
fn damaged_entries_are_rebuilt() {
    let fixture = Fixture::new();
    fixture.build("", "-DNAME=k");
    let good = fs::read(fixture.entry()).unwrap();
    let flipped = |at: usize| [&good[..at], &[!good[at]], &good[at + 1..]].concat();
    for damaged in [
        vec![],
        good[..good.len() / 2].into(),
        flipped(0),
        flipped(good.len() / 2),
        flipped(good.len() - 1),
    ] {
        fs::write(fixture.entry(), damaged).unwrap();
        assert_eq!(
            [fixture.build("", "-DNAME=k"), fixture.build("", "-DNAME=k")],
            [miss("k"), hit("k")]
        );
    }
}

#[test]
fn entries_that_another_user_could_have_written_are_ignored() {
    let fixture = Fixture::new();
    fixture.build("", "-DNAME=k");
    fs::set_permissions(fixture.entry(), Permissions::from_mode(0o666)).unwrap();
    assert_eq!(fixture.build("", "-DNAME=k"), miss("k"));

    let entry = fixture.entry();
    fs::rename(&entry, fixture.path("elsewhere")).unwrap();
    symlink(fixture.path("elsewhere"), &entry).unwrap();
    assert_eq!(fixture.build("", "-DNAME=k"), miss("k"));

    // Only root can give a file away, and an entry that stays ours is a hit.
    let is_given_away = chown(&entry, Some(54321), None).is_ok();
    assert_eq!(fixture.build("", "-DNAME=k"), ("k".into(), is_given_away));
}

#[test]
fn a_disk_that_cannot_be_written_only_costs_time() {
    let fixture = Fixture::new();
    fixture.write("cache", "a file where the folder should be");
    assert_eq!(
        [fixture.build("", "-DNAME=k"), fixture.build("", "-DNAME=k")],
        [miss("k"), miss("k")]
    );
}

fn numbered(number: usize) -> Request {
    Request { target: number.to_string(), ..Request::default() }
}

#[test]
fn the_size_is_bounded_and_other_files_are_left_alone() {
    let spy = Spy::answering(|_| Ok(Response { output: vec![7; 10_000], ..Response::default() }));
    let fixture = Fixture { spy, ..Fixture::new() };
    fixture.write("cache/programs/thesis.tex", "");
    let store = Store::new(fixture.path("cache").join(PROGRAMS));
    for number in 0..100 {
        fixture.cache(200_000).run(&numbered(number)).unwrap();
        assert!((1..=200_000).contains(&store.usage().unwrap().bytes));
    }
    assert!(store.usage().unwrap().entries >= 12);
    store.clear().unwrap();
    assert_eq!(file_names(&fixture.path("cache/programs")), ["thesis.tex"]);
}

#[test]
fn identical_builds_under_way_are_done_once() {
    let spy = Spy::answering(|_| {
        thread::sleep(Duration::from_millis(500));
        Ok(Response::default())
    });
    let fixture = Fixture { spy, ..Fixture::new() };
    // With no room, the disk cannot be what shares them.
    let (cache, start) = (fixture.cache(0), Barrier::new(8));
    thread::scope(|scope| {
        for number in 0..8 {
            let (cache, start) = (&cache, &start);
            scope.spawn(move || {
                start.wait();
                cache.run(&numbered(number % 2)).unwrap();
            });
        }
    });
    assert_eq!(fixture.spy.take().len(), 2);
}
