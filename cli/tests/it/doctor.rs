//! `rocclr doctor` and `rocclr devices`.

use crate::support::Folder;

#[test]
fn doctor_reports_the_compiler_and_the_default_device() {
    let report = Folder::with(&[]).succeeds("doctor");
    assert!(report.contains("compiler  comgr") && report.contains("default   "), "{report}");
}

#[test]
fn without_comgr_the_way_to_get_it_is_given_and_code_objects_still_run() {
    let folder = Folder::with(&[("k.cl", b"kernel void k(global int *out) { *out = 5; }")]);
    folder.succeeds("build k.cl --target gfx1030 -o k.co");
    let without = |line| folder.command(line).env("ROCCLR_COMGR", "/no/comgr").output().unwrap();

    let doctor = without("doctor");
    assert!(!doctor.status.success());
    assert!(String::from_utf8(doctor.stdout).unwrap().contains("micromamba create"));
    let message = String::from_utf8(without("run k.cl -g 1 zeros:1").stderr).unwrap();
    assert!(message.contains("/no/comgr") && message.contains("Install ROCm"), "{message}");
    assert_eq!(without("run k.co -d emu:gfx1030 -g 1 zeros:1").stdout, b"out = 5\n");
}

#[test]
fn devices_marks_the_chosen_one() {
    let mut command = Folder::with(&[]).command("devices --json");
    let output = command.current_dir("/").env("ROCCLR_DEVICE", "emu:gfx90a").output().unwrap();
    let devices: Vec<serde_json::Value> = serde_json::from_slice(&output.stdout).unwrap();
    let chosen: Vec<_> = devices.iter().filter(|device| device["default"] == true).collect();
    assert_eq!(chosen.len(), 1);
    assert!(chosen[0]["id"] == "emu:gfx90a" && chosen[0]["emulated"] == true);
}
