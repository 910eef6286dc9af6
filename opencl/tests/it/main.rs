//! Runs real clients against the driver, through the system's ICD loader.
//!
//! The device is `ROCCLR_DEVICE`, or else the default one.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use opencl_sys::cl_icd::cl_icd_dispatch;

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

fn c_compiler() -> Command {
    let mut compiler = Command::new(std::env::var_os("CC").unwrap_or("cc".into()));
    compiler.args(["-g", "-Wall", "-Wextra", "-Werror", "-Wno-cast-function-type"]);
    compiler
}

/// Returns what the command printed.
fn succeed(command: &mut Command) -> String {
    let driver = std::env::current_exe().unwrap().with_file_name("librocclr_opencl.so");
    let output = command.env("OCL_ICD_VENDORS", driver).output();
    let output = output.unwrap_or_else(|why| panic!("cannot run {command:?}: {why}"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success(), "{command:?}: {}\n{text}", output.status);
    text
}

static CLIENT: LazyLock<PathBuf> = LazyLock::new(|| {
    let files = std::fs::read_dir(Path::new(SOURCES).join("client")).unwrap();
    let files = files.map(|file| file.unwrap().path()).filter(|f| f.extension().unwrap() == "c");
    // Another process may be running the last one.
    let client = Path::new(env!("CARGO_TARGET_TMPDIR")).join("opencl-client");
    let fresh = client.with_extension(std::process::id().to_string());
    succeed(c_compiler().args(files).args(["-rdynamic", "-pthread", "-lOpenCL", "-o"]).arg(&fresh));
    std::fs::rename(fresh, &client).unwrap();
    client
});

fn run_case(command: &mut Command, name: &str) {
    let output = succeed(command.arg(name));
    assert!(output.contains("done\n"), "{output}");
    print!("{output}");
}

/// Each is the function of that name in `tests/client`.
macro_rules! cases {
    ($($module:ident { $($case:ident)* })*) => {
        $(mod $module {
            $(#[test]
            fn $case() {
                super::run_case(&mut super::Command::new(&*super::CLIENT), stringify!($case));
            })*
        })*

        const CASES: &[&str] = &[$($(stringify!($case),)*)*];
    };
}

cases! {
    events {
        a_user_event_holds_commands_but_not_the_caller
        a_failed_user_event_ends_only_its_dependents
        queues_wait_for_each_other
        callbacks_come_unasked_and_may_enqueue
        polling_sees_the_end
        a_released_queue_finishes_its_work
        profiled_times_are_in_order
        emulated_faults_fail_events_and_the_queue_recovers
        bad_wait_lists_are_refused
    }
    memory {
        rectangles_move_only_their_bytes
        sub_buffers_share_their_parents_bytes
        maps_show_and_take_changes
        commands_keep_released_buffers
        destructors_wait_for_running_kernels
        related_objects_cannot_be_mapped_twice_for_writing
        kernels_follow_pointers_in_shared_virtual_memory
        pipes_carry_packets_between_kernels
    }
    images {
        kernels_read_and_write_every_shape
        kernels_see_what_was_filled_in_every_format
        samplers_filter_and_wrap
        images_are_copied_and_mapped_under_their_pitches
        pitches_are_those_that_the_application_gave
        images_are_made_from_other_objects
    }
    programs {
        every_stage_survives_being_stored
        spir_v_builds_with_its_specialization_constants
        failed_builds_say_why_and_can_be_retried
        sources_build_however_they_were_saved
        offline_devices_build_but_do_not_run
        only_kernels_from_source_have_attributes
        launches_are_checked_whether_or_not_they_wait
        kernels_share_their_programs_variables
        printf_is_flushed_by_a_wait
        parents_enqueue_children
        sub_groups_are_as_reported
        programs_see_what_the_device_reports
        the_platform_has_the_extensions_that_all_devices_have
        absent_features_are_refused_not_null
    }
    load {
        sixteen_threads_work_while_workers_die
    }
}

#[test]
#[ignore = "takes five minutes"]
fn sixteen_threads_work_for_five_minutes() {
    // It would fill the user's cache with thousands of programs.
    let cache = tempfile::tempdir().unwrap();
    let mut client = Command::new(&*CLIENT);
    run_case(client.env("ROCCLR_CACHE_DIR", cache.path()), "sixteen_threads_work_for_five_minutes");
}

#[test]
#[ignore = "takes minutes under valgrind"]
fn valgrind_finds_no_error_or_leak() {
    for case in CASES.iter().filter(|case| !case.starts_with("sixteen")) {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--error-exitcode=9", "--leak-check=full"]);
        valgrind.args(["--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]);
        run_case(valgrind.arg(&*CLIENT), case);
    }
}

#[test]
fn the_dispatch_table_is_laid_out_as_in_the_headers() {
    // SAFETY: every field is an optional function or an integer.
    let table: cl_icd_dispatch = unsafe { std::mem::zeroed() };
    let listing = format!("{table:#?}");
    // The entries of later versions are not optional functions.
    let names = listing.lines().filter_map(|line| line.trim().strip_suffix(": None,"));
    let check = |(index, name)| {
        format!("_Static_assert(offsetof(cl_icd_dispatch, {name}) == {index} * sizeof(void *));\n")
    };
    let checks: Vec<_> = names.enumerate().map(check).collect();
    assert_eq!(checks.len(), 149);
    let probe = tempfile::NamedTempFile::with_suffix(".c").unwrap();
    let header =
        "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl_icd.h>\n#include <stddef.h>\n";
    std::fs::write(&probe, header.to_owned() + &checks.concat()).unwrap();
    succeed(c_compiler().arg("-fsyntax-only").arg(probe.path()));
}

#[test]
fn clinfo_gets_every_answer() {
    let output = succeed(Command::new("clinfo").env("ROCCLR_DEVICE", "emu:gfx90a"));
    assert!(output.contains("gfx90a (emulated)"), "{output}");
    assert!(!output.contains("error") && !output.contains('<'), "{output}");
}

#[test]
fn an_unknown_device_is_explained() {
    let output = succeed(Command::new("clinfo").arg("--list").env("ROCCLR_DEVICE", "emu:gfx1"));
    assert!(output.contains("ROCCLR_DEVICE") && !output.contains("Device #0"), "{output}");
}

#[test]
fn pyopencl_agrees_with_numpy() {
    // Debian's Python is the one that has Debian's modules.
    let mut python = Command::new("/usr/bin/python3");
    run_case(python.env("PYOPENCL_NO_CACHE", "1"), &format!("{SOURCES}/arrays.py"));
}
