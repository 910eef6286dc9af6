use std::fs;
use std::path::Path;

use rocclr_backend_lc::Settings;

use crate::*;

fn with_comgr(path: &Path) -> Lightning {
    Lightning::with_settings(Settings { comgr: Some(path.into()), ..Settings::default() })
}

#[test]
fn a_missing_or_broken_comgr_says_how_to_get_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("libamd_comgr.so.3");
    for (content, cause) in
        [(None, "there is no comgr library"), (Some("text"), "cannot be loaded")]
    {
        content.inspect(|text| fs::write(&path, text).unwrap());
        let error = with_comgr(&path).run(&opencl(SAXPY, "")).unwrap_err();
        assert!(matches!(error, CompileError::Unavailable(_)));
        for part in [cause, path.to_str().unwrap(), "rocm-comgr", "ROCCLR_COMGR"] {
            assert_holds(&error, part);
        }
    }
}

#[test]
fn the_identity_follows_the_files_and_loads_none() {
    let folder = tempfile::tempdir().unwrap();
    let identity_after = |name: &str, content: &str| {
        fs::write(folder.path().join(name), content).unwrap();
        with_comgr(folder.path()).identity().unwrap().fingerprint
    };
    let first = identity_after("libamd_comgr.so.2", "one");
    assert_eq!(first, identity_after("unrelated.so", ""));
    let second = identity_after("libamd_comgr.so.2", "three");
    assert_ne!(first, second);
    assert_ne!(second, identity_after("libhiprtc-builtins.so.6", ""));
}

#[test]
fn a_comgr_without_clangs_headers_uses_its_own_and_is_watched_for_changes() {
    let folder = tempfile::tempdir().unwrap();
    let original = &LIGHTNING.installation().unwrap().path;
    let copy = folder.path().join("alone/lib/libamd_comgr.so");
    fs::create_dir_all(copy.parent().unwrap()).and_then(|()| fs::copy(original, &copy)).unwrap();
    for sibling in fs::read_dir(original.parent().unwrap()).unwrap().map(Result::unwrap) {
        let name = sibling.file_name().into_string().unwrap();
        if name.contains(".so") && !name.contains("hip") && !name.contains("comgr") {
            std::os::unix::fs::symlink(sibling.path(), copy.with_file_name(name)).unwrap();
        }
    }
    let settings =
        Settings { comgr: Some(copy.clone()), cache_folder: None, ..Settings::default() };
    let lightning = Lightning::with_settings(settings);
    assert_eq!(lightning.installation().unwrap().clang_headers, None);
    assert_eq!(kernels(&lightning.run(&opencl(SAXPY, "")).unwrap().output), ["saxpy"]);
    let hip = request([input("k.hip", InputKind::Hip, "__global__ void k() {}")]);
    assert_holds(lightning.run(&hip).unwrap_err(), "libhiprtc-builtins");

    assert!(lightning.run(&opencl("#pragma clang __debug crash", "")).is_err());
    fs::write(&copy, "an upgrade").unwrap();
    assert_holds(lightning.run(&opencl(SAXPY, "")).unwrap_err(), "has changed");
}

#[test]
fn the_installation_lists_its_processors() {
    let installation = LIGHTNING.installation().unwrap();
    assert!(installation.supports("gfx90a:xnack-") && !installation.supports("gfx90"));
    assert_eq!(installation.supports("gfx1100"), installation.version > (2, 4));
    assert_eq!(
        installation.llvm_version.split('.').filter_map(|n| n.parse::<u32>().ok()).count(),
        3
    );
}

#[test]
fn damaged_or_unwritable_prepared_work_only_costs_time() {
    let folder = tempfile::tempdir().unwrap();
    let expected = build(&opencl(SAXPY, ""));
    let check = |cache: &Path| {
        let settings = Settings { cache_folder: Some(cache.into()), ..Settings::default() };
        assert!(Lightning::with_settings(settings).run(&opencl(SAXPY, "")).unwrap() == expected);
    };
    check(folder.path());
    let entries: Vec<_> = fs::read_dir(folder.path().join("toolchains"))
        .unwrap()
        .map(|e| e.unwrap().path())
        .collect();
    assert_eq!(entries.len(), 2);
    for entry in &entries {
        let mut bytes = fs::read(entry).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        fs::write(entry, bytes).unwrap();
    }
    check(folder.path());
    check(&entries[0].join("not a folder"));
}
