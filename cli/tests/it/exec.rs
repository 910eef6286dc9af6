use std::process::{Command, Output};

fn exec(arguments: &[&str]) -> (Option<i32>, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rocclr"));
    let Output { status, stdout, stderr } = command.arg("exec").args(arguments).output().unwrap();
    (status.code(), String::from_utf8([stdout, stderr].concat()).unwrap())
}

#[test]
fn a_program_sees_only_the_chosen_device() {
    let (code, text) = exec(&["--device", "emu:gfx900", "--", "clinfo", "--list"]);
    assert_eq!(
        (code, &*text),
        (Some(0), "Platform #0: rocclr\n `-- Device #0: gfx900 (emulated)\n")
    );
}

#[test]
fn so_do_its_children_whatever_they_inherit() {
    let script = "import subprocess; subprocess.run(['clinfo', '-l'], close_fds=True); exit(7)";
    let (code, text) = exec(&["python3", "-c", script]);
    assert!(code == Some(7) && text.contains("(emulated)"), "{code:?} {text}");
}

#[test]
fn failed_calls_can_be_explained() {
    let (_, text) = exec(&["--explain", "clinfo"]);
    assert!(text.contains("clCreateContextFromType returned -1: there is no device"), "{text}");
}

#[test]
fn a_missing_device_or_program_is_named() {
    let (code, text) = exec(&["--device", "emu:gfx1", "--", "true"]);
    assert!(code == Some(1) && text.contains("gfx1"), "{code:?} {text}");
    let (code, text) = exec(&["--", "no such program"]);
    assert!(code == Some(127) && text.contains("no such program"), "{code:?} {text}");
}
