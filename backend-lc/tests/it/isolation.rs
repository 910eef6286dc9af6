use std::ffi::{CString, c_char, c_void};
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, ptr, thread};

use libloading::os::unix::Library;
use rocclr_backend_lc::Settings;
use tempfile::TempDir;

use crate::*;

const CRASH: &str = "#warning before the crash\n#pragma clang __debug crash\n";

/// Tells a test that it is running in a process of its own, and names its folder.
const OWN_PROCESS: &str = "ROCCLR_TEST_FOLDER";

/// A compiler with a TMPDIR of its own.
struct Private {
    lightning: Lightning,
    temporary: TempDir,
}

impl Private {
    fn new(change: impl FnOnce(&mut Settings)) -> Self {
        // The work that is done once starts workers of its own, which would upset the counts.
        build(&opencl(SAXPY, ""));
        let temporary = tempfile::tempdir().unwrap();
        let mut settings =
            Settings { temporary_folder: Some(temporary.path().into()), ..Settings::default() };
        change(&mut settings);
        Self { lightning: Lightning::with_settings(settings), temporary }
    }

    fn run(&self, request: &Request) -> Result<Response, CompileError> {
        self.lightning.run(request)
    }

    fn assert_clean_and_working(&self) {
        assert_eq!(kernels(&self.run(&opencl(SAXPY, "")).unwrap().output), ["saxpy"]);
        assert!(is_empty(self.temporary.path()));
    }
}

/// A header that the compiler waits at until the test lets it through.
struct Gate(PathBuf);

impl Gate {
    fn new(folder: &Path, name: &str) -> Self {
        let path = folder.join(name);
        let name = CString::new(path.as_os_str().as_bytes()).unwrap();
        // SAFETY: the name is terminated.
        assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) }, 0);
        Self(path)
    }

    fn request(&self) -> Request {
        opencl(format!("#include \"{}\"\n{SAXPY}", self.0.display()), "")
    }

    /// Returns once a compiler is at the gate. Dropping the file lets it through.
    fn await_compiler(&self) -> File {
        File::create(&self.0).unwrap()
    }
}

fn is_empty(folder: &Path) -> bool {
    fs::read_dir(folder).unwrap().count() == 0
}

/// The live workers whose scratch folders are in `temporary`.
fn workers_in(temporary: &Path) -> Vec<i32> {
    let processes = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
    let is_ours = |id: &i32| {
        let command = fs::read_to_string(format!("/proc/{id}/cmdline")).unwrap_or_default();
        command.starts_with("rocclr-worker\0") && command.contains(temporary.to_str().unwrap())
    };
    processes.filter(is_ours).collect()
}

fn signal(process: i32, number: i32) {
    // SAFETY: no memory is involved.
    assert_eq!(unsafe { libc::kill(process, number) }, 0);
}

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never so: {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

/// Runs the calling test again, alone in a new process.
fn this_test_again(folder: &Path) -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]).env(OWN_PROCESS, folder);
    command
}

fn in_own_process(test: impl FnOnce()) {
    if env::var_os(OWN_PROCESS).is_some() {
        return test();
    }
    let output = this_test_again(Path::new("unused")).output().unwrap();
    assert_holds(String::from_utf8_lossy(&output.stdout), "1 passed");
}

#[test]
fn a_failure_a_crash_or_an_exit_ends_one_build_and_leaves_no_file() {
    let private = Private::new(|_| {});
    for (request, cause, said) in [
        (opencl("oops", ""), "the build failed", "oops"),
        (opencl(CRASH, ""), "the compiler crashed", "before the crash"),
        (opencl(SAXPY, "-mllvm -no-such-option"), "the compiler exited", "no-such-option"),
    ] {
        let error = private.run(&request).unwrap_err();
        assert_holds(&error, cause);
        assert_holds(&error, said);
        assert!(is_empty(private.temporary.path()));
        private.assert_clean_and_working();
    }
}

#[test]
fn a_build_that_hangs_runs_out_of_time() {
    let private = Private::new(|settings| settings.timeout = Duration::from_secs(5));
    let folder = tempfile::tempdir().unwrap();
    assert_holds(
        private.run(&Gate::new(folder.path(), "gate").request()).unwrap_err(),
        "ran out of time after 5s",
    );
    private.assert_clean_and_working();
}

#[test]
fn one_crash_among_four_builds_touches_no_other() {
    let private = Private::new(|settings| settings.workers = Some(4));
    thread::scope(|scope| {
        for number in 0..4 {
            let private = &private;
            scope.spawn(move || {
                let source =
                    format!("#warning build-{number}\n{}", if number == 2 { CRASH } else { SAXPY });
                let log = match private.run(&opencl(source, "")) {
                    Ok(response) if number != 2 => response.log,
                    Err(CompileError::Died { log, .. }) if number == 2 => log,
                    other => panic!("{number}: {other:?}"),
                };
                (0..4).for_each(|other| {
                    assert_eq!(log.contains(&format!("build-{other}")), other == number)
                });
            });
        }
    });
}

#[test]
fn builds_run_side_by_side_up_to_the_limit_and_outlive_their_threads() {
    let private = Private::new(|settings| settings.workers = Some(2));
    assert_eq!(workers_in(private.temporary.path()).len(), 0);
    let folder = tempfile::tempdir().unwrap();
    let gates = ["a", "b"].map(|name| Gate::new(folder.path(), name));
    let expected = build(&opencl(SAXPY, "")).output;
    thread::scope(|scope| {
        let start = |request: Request| {
            let (private, expected) = (&private, &expected);
            scope.spawn(move || assert!(private.run(&request).unwrap().output == *expected))
        };
        gates.iter().for_each(|gate| drop(start(gate.request())));
        let held = gates.each_ref().map(Gate::await_compiler);
        (0..6).for_each(|_| drop(start(opencl(SAXPY, ""))));
        thread::sleep(Duration::from_millis(100));
        drop(held);
    });
    let workers = workers_in(private.temporary.path());
    assert_eq!(workers.len(), 2);
    private.assert_clean_and_working();
    assert_eq!(workers_in(private.temporary.path()), workers);

    let Private { lightning, temporary } = private;
    drop(lightning);
    assert_eq!(workers_in(temporary.path()).len(), 0);
}

#[test]
fn a_build_whose_worker_is_killed_is_done_again() {
    let private = Private::new(|_| {});
    let folder = tempfile::tempdir().unwrap();
    for number in [libc::SIGKILL, libc::SIGTERM] {
        let gate = Gate::new(folder.path(), &number.to_string());
        thread::scope(|scope| {
            let building = scope.spawn(|| private.run(&gate.request()));
            let _held = gate.await_compiler();
            fs::remove_file(&gate.0).and_then(|()| fs::write(&gate.0, "")).unwrap();
            signal(workers_in(private.temporary.path())[0], number);
            assert_eq!(kernels(&building.join().unwrap().unwrap().output), ["saxpy"]);
        });
    }
    signal(workers_in(private.temporary.path())[0], libc::SIGKILL);
    private.assert_clean_and_working();
}

#[test]
fn workers_and_their_files_go_when_the_application_is_ended_mid_build() {
    if let Some(folder) = env::var_os(OWN_PROCESS) {
        build(&Gate(Path::new(&folder).join("gate")).request());
    }
    for number in [libc::SIGTERM, libc::SIGKILL] {
        let [folder, temporary] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let gate = Gate::new(folder.path(), "gate");
        let mut application = this_test_again(folder.path());
        let mut application = application
            .env("TMPDIR", temporary.path())
            .stdout(std::process::Stdio::null())
            .spawn()
            .unwrap();
        let _held = gate.await_compiler();
        assert!(!is_empty(temporary.path()));
        signal(application.id() as i32, number);
        application.wait().unwrap();
        eventually("all is gone", || {
            workers_in(temporary.path()).is_empty() && is_empty(temporary.path())
        });
    }
}

#[test]
fn a_missing_or_odd_tmpdir_does_not_matter() {
    let missing =
        Private::new(|settings| settings.temporary_folder = Some("/no/such/folder".into()));
    missing.assert_clean_and_working();
    for name in ["a \"b\" $c=", "a #b $c é,"] {
        let odd = tempfile::Builder::new().prefix(name).tempdir().unwrap();
        let odd = Private::new(|settings| settings.temporary_folder = Some(odd.path().into()));
        odd.assert_clean_and_working();
        let log =
            odd.run(&opencl("#define F(x) x\nvoid f(); kernel void k() { f(); }", "")).unwrap_err();
        assert!(!log.to_string().contains("$c"), "{log}");
    }
}

#[test]
fn an_llvm_option_does_not_outlive_its_build() {
    let private = Private::new(|_| {});
    let plain = opencl("kernel void k(global int *x) { x[0] = x[1]; }", "");
    let before = private.run(&plain).unwrap();
    let codegen_flags = words("-O3 -mllvm -amdgpu-scalarize-global-loads=false");
    assert!(private.run(&Request { codegen_flags, ..plain.clone() }).unwrap() != before);
    assert!(private.run(&plain).unwrap() == before);
}

#[test]
fn a_thousand_builds_leave_memory_and_open_files_flat() {
    in_own_process(|| {
        let private = Private::new(|_| {});
        let use_after = |builds: std::ops::Range<u32>| {
            for number in builds {
                let source = format!("kernel void k(global int *x) {{ *x = {number}; }}");
                let source = if number % 100 == 50 { CRASH.into() } else { source };
                assert_eq!(private.run(&opencl(source, "")).is_ok(), number % 100 != 50);
            }
            let processes =
                [std::process::id() as i32].into_iter().chain(workers_in(private.temporary.path()));
            let usage = processes.map(|id| {
                let status = fs::read_to_string(format!("/proc/{id}/status")).unwrap();
                let kilobytes =
                    status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
                (
                    kilobytes.parse::<u64>().unwrap(),
                    fs::read_dir(format!("/proc/{id}/fd")).unwrap().count(),
                )
            });
            usage.fold((0, 0), |sum, (kilobytes, files)| (sum.0 + kilobytes, sum.1 + files))
        };
        let (early, late) = (use_after(0..100), use_after(100..1000));
        assert!(late.0 < early.0 + 4096 && late.1 == early.1, "{early:?} then {late:?}");
    });
}

/// Compiles and runs a function with the given LLVM's JIT.
fn run_jit(llvm: &Library) -> i32 {
    type Ref = *mut c_void;
    macro_rules! call {
        ($name:expr, ($($argument:expr => $kind:ty),*) -> $result:ty) => {
            llvm.get::<unsafe extern "C" fn($($kind),*) -> $result>($name.as_bytes()).unwrap()($($argument),*)
        };
    }
    let text = c"define i32 @f() { ret i32 42 }";
    let host = if cfg!(target_arch = "x86_64") { "X86" } else { "AArch64" };
    let (mut module, mut engine, mut error): (Ref, Ref, Ref) = Default::default();
    // SAFETY: these are the types of LLVM's C interface, and `f` has the type of its text.
    unsafe {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter"] {
            call!(format!("LLVMInitialize{host}{part}"), () -> ());
        }
        let context = call!("LLVMContextCreate", () -> Ref);
        let buffer = call!("LLVMCreateMemoryBufferWithMemoryRangeCopy",
            (text.as_ptr() => *const c_char, text.count_bytes() => usize, c"".as_ptr() => *const c_char) -> Ref);
        assert_eq!(
            call!("LLVMParseIRInContext",
            (context => Ref, buffer => Ref, &mut module => *mut Ref, &mut error => *mut Ref) -> i32),
            0
        );
        assert_eq!(
            call!("LLVMCreateMCJITCompilerForModule",
            (&mut engine => *mut Ref, module => Ref, ptr::null_mut() => Ref, 0 => usize, &mut error => *mut Ref) -> i32),
            0
        );
        call!("LLVMGetFunctionAddress", (engine => Ref, c"f".as_ptr() => *const c_char) -> Option<extern "C" fn() -> i32>).unwrap()()
    }
}

#[test]
fn an_application_keeps_its_own_llvm_and_never_gets_comgr() {
    in_own_process(|| {
        let comgrs = &LIGHTNING.installation().unwrap().llvm_version;
        let mut majors: Vec<u32> = (14..=22).collect();
        majors.sort_by_key(|major| comgrs.starts_with(&major.to_string()));
        let llvm = majors.iter().find_map(|major| {
            // SAFETY: loading LLVM runs only its own initialisers.
            unsafe {
                Library::open(
                    Some(format!("libLLVM-{major}.so")),
                    libc::RTLD_NOW | libc::RTLD_GLOBAL,
                )
            }
            .ok()
        });
        let llvm = std::mem::ManuallyDrop::new(llvm.expect("the system has an LLVM library"));
        assert_eq!(run_jit(&llvm), 42);
        assert_eq!(kernels(&build(&opencl(SAXPY, "")).output), ["saxpy"]);
        assert_eq!(run_jit(&llvm), 42);
        assert!(!fs::read_to_string("/proc/self/maps").unwrap().contains("comgr"));
    });
}
