//! Bundles, plain and compressed, on their own and in host files.

use std::io::Write;

use rocclr_elfio::{Container, Error, code_object_for, compress_bundle, write_bundle};

use crate::support::{Folder, assert_fails, data, target};

const HOST: &str = "host-x86_64-unknown-linux-gnu-";
const IDS: [&str; 2] = ["hipv4-amdgcn-amd-amdhsa--gfx90a", "hipv4-amdgcn-amd-amdhsa--gfx1100"];

fn two_objects() -> [Vec<u8>; 2] {
    [data("kernels/scalars.gfx90a.co"), data("kernels/scalars.gfx1100.co")]
}

/// A bundle whose entries hold their own target IDs.
fn labelled(ids: &[&str]) -> Vec<u8> {
    write_bundle(&ids.iter().map(|id| (target(id), id)).collect::<Vec<_>>()).unwrap()
}

/// A compressed bundle of any version, around a zlib or zstd stream.
pub(crate) fn compressed(plain: &[u8], version: u16, method: u16) -> Vec<u8> {
    let stream = if method == 0 {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
        encoder.write_all(plain).unwrap();
        encoder.finish().unwrap()
    } else {
        zstd::bulk::compress(plain, 3).unwrap()
    };
    let width = if version == 3 { 8 } else { 4 };
    let total =
        &(16 + 2 * width + stream.len()).to_le_bytes()[..if version > 1 { width } else { 0 }];
    let (size, checksum) = (&plain.len().to_le_bytes()[..width], &md5::compute(plain)[..8]);
    [b"CCOB", &version.to_le_bytes()[..], &method.to_le_bytes(), total, size, checksum, &stream]
        .concat()
}

/// Makes `host.o` with `content` as its fat binary.
pub(crate) fn host_object(folder: &Folder, triple: &str, content: &[u8]) -> Vec<u8> {
    folder.write("fat", content).write("host.s", ".section .hip_fatbin,\"a\"\n.incbin \"fat\"\n");
    folder.run(&format!("llvm-mc -triple={triple} -filetype=obj host.s -o host.o"));
    folder.read("host.o")
}

fn contents(file: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut contents = Vec::new();
    for bundle in Container::parse(file).unwrap().bundles {
        bundle.verify().unwrap();
        let mut reader = bundle.reader();
        for entry in bundle.device_entries() {
            contents.push((entry.id.clone(), reader.read(entry).unwrap().into_owned()));
        }
    }
    contents
}

fn clang_bundle(folder: &Folder, flags: &str) -> Vec<u8> {
    let [first, second] = two_objects();
    folder.write("first", first).write("second", second).run(&format!(
        "clang-offload-bundler -targets={HOST},{} {flags} -input=first -input=second -output=out",
        IDS.join(",")
    ));
    folder.read("out")
}

fn expected() -> Vec<(String, Vec<u8>)> {
    IDS.map(String::from).into_iter().zip(two_objects()).collect()
}

#[test]
fn a_device_without_code_does_not_affect_the_others() {
    let bundle = labelled(&["gfx908"]);
    let container = Container::parse(&bundle).unwrap();
    for devices in [["gfx1036", "gfx908"], ["gfx908", "gfx1036"]] {
        let served = devices.map(|device| container.select(&target(device)).is_ok());
        assert_eq!(served, devices.map(|device| device == "gfx908"));
    }
}

#[test]
fn a_refusal_lists_what_is_there_and_why() {
    let bundle = labelled(&["gfx1100", "gfx90a:xnack+"]);
    assert_fails(
        code_object_for(&bundle, &target("gfx1101")),
        &[
            "no code for gfx1101",
            "gfx1100: the code is for gfx1100, not gfx1101",
            "gfx90a:xnack+: ",
        ],
    );
    assert_fails(code_object_for(&bundle, &target("gfx90a:sramecc+:xnack-")), &["needs xnack+"]);
}

#[test]
fn the_most_specific_entry_wins_in_any_order() {
    let mut ids = ["gfx9-generic", "gfx906:xnack+", "gfx906", "gfx906:xnack-"];
    for _ in 0..2 {
        let bundle = labelled(&ids);
        for (device, best) in [
            ("gfx906:sramecc+:xnack-", "gfx906:xnack-"),
            ("gfx906", "gfx906"),
            ("gfx900:xnack-", "gfx9-generic"),
        ] {
            assert_eq!(code_object_for(&bundle, &target(device)).unwrap(), best.as_bytes());
        }
        ids.reverse();
    }
}

#[test]
fn a_wrong_label_is_noticed() {
    let bundle = write_bundle(&[(target("gfx1101"), &two_objects()[1])]).unwrap();
    assert_fails(code_object_for(&bundle, &target("gfx1101")), &["for gfx1100, not gfx1101"]);
    assert_fails(write_bundle(&[(target("gfx900"), ""); 2]), &["gfx900 twice"]);
}

#[test]
fn one_object_comes_out_of_every_packing() {
    let (object, plain) = (data("bundles/solo.gfx1151.co"), data("bundles/solo.bundle"));
    let mut files = vec![data("bundles/solo.v2.ccob"), data("bundles/solo.v3.ccob")];
    files.extend((1..=3).flat_map(|version| [0, 1].map(|m| compressed(&plain, version, m))));
    for file in files.iter().chain([&object, &plain]) {
        assert_eq!(code_object_for(file, &target("gfx1151")).unwrap(), object);
        Container::parse(file).unwrap().check_loadable(&target("gfx1151")).unwrap();
    }
}

#[test]
fn host_files_give_up_their_bundles() {
    let folder = Folder::new();
    let bundle = clang_bundle(&folder, "-type=bc -compress -input=/dev/null");
    assert!(bundle.starts_with(b"CCOB"));
    assert_eq!(contents(&host_object(&folder, "x86_64-windows-msvc", &bundle)), expected());
    folder.run("lld-link /dll /noentry /out:host.dll host.o");
    assert_eq!(contents(&host_object(&folder, "x86_64-linux", &bundle)), expected());
    folder.run("ld.lld -shared host.o -o host.so");
    folder.run("ld.lld -e 0 host.o -o host");
    folder.run("llvm-ar rc host.a host.s host.o");
    for name in ["host.dll", "host.so", "host", "host.a"] {
        assert_eq!(contents(&folder.read(name)), expected(), "{name}");
    }
    let archive = folder.read("host.a");
    assert_eq!(Container::parse(&archive).unwrap().bundles[0].member.as_deref(), Some("host.o"));
}

#[test]
fn entries_in_sections_of_their_own_are_found() {
    let folder = Folder::new();
    let plain_host = host_object(&folder, "x86_64-linux", b"");
    assert_fails(code_object_for(&plain_host, &target("gfx90a")), &["holds no GPU code"]);
    assert_eq!(contents(&clang_bundle(&folder, "-type=o -input=host.o")), expected());
}

/// Makes `images`, with the two objects as LLVM's offload binaries.
pub(crate) fn offload_binaries(folder: &Folder) -> Vec<u8> {
    let [first, second] = two_objects();
    let image = "--image=triple=amdgcn-amd-amdhsa,kind=hip";
    folder.write("1.o", first).write("2.o", second).run(&format!(
        "clang-offload-packager {image},file=1.o,arch=gfx90a {image},file=2.o,arch=gfx1100 -o images"
    ));
    folder.read("images")
}

#[test]
fn offload_binaries_are_grouped_by_program() {
    let folder = Folder::new();
    let images = offload_binaries(&folder);
    assert_eq!(code_object_for(&images, &target("gfx1100")).unwrap(), two_objects()[1]);
    folder.write("host.c", "").run("clang -c host.c -Xclang -fembed-offload-object=images");
    folder.run("ld.lld -r host.o host.o -o twice.o");
    let file = folder.read("twice.o");
    assert_eq!(
        Container::parse(&file).unwrap().check_loadable(&target("gfx90a")).unwrap().len(),
        2
    );
}

#[test]
fn clang_reads_what_we_pack() {
    let [first, second] = two_objects();
    let plain = write_bundle(&[(target("gfx90a"), &first), (target("gfx1100"), &second)]).unwrap();
    for bundle in [compress_bundle(&plain).unwrap(), plain] {
        assert_eq!(contents(&bundle), expected());
        let folder = Folder::new();
        let bundler = "clang-offload-bundler -type=bc -input=ours";
        let listed = folder.write("ours", bundle).run(&format!("{bundler} -list"));
        assert!(IDS.iter().all(|id| listed.lines().any(|line| line == *id)), "{listed}");
        folder.run(&format!("{bundler} -unbundle -targets={} -output=out", IDS[1]));
        assert_eq!(folder.read("out"), second);
    }
}

#[test]
fn padded_bundles_share_a_section() {
    let objects =
        ["scalars", "halves", "structs"].map(|k| data(&format!("kernels/{k}.gfx1100.co")));
    let device = target("gfx1100");
    for method in [0, 1] {
        let mut section = Vec::new();
        for (version, object) in (1..).zip(&objects) {
            section.extend(compressed(
                &write_bundle(&[(device, object)]).unwrap(),
                version,
                method,
            ));
            section.resize(section.len().next_multiple_of(4096), 0);
        }
        let file = host_object(&Folder::new(), "x86_64-linux", &section);
        assert!(contents(&file).iter().map(|(_, bytes)| bytes).eq(&objects));
        let container = Container::parse(&file).unwrap();
        assert_eq!(container.select_kernel(&device, "halves").unwrap().unwrap(), objects[1]);
        assert_eq!(container.select_kernel(&device, "absent"), Ok(None));
        assert_fails(container.select(&device), &["3 code objects"]);
    }
}

#[test]
fn compressed_entries_can_be_read_backwards() {
    let bundle = compress_bundle(&labelled(&["gfx900", "gfx906", "gfx908"])).unwrap();
    let bundle = &Container::parse(&bundle).unwrap().bundles[0];
    let mut reader = bundle.reader();
    for entry in bundle.entries()[1..].iter().rev() {
        assert_eq!(reader.read(entry).unwrap(), entry.target_id().as_bytes());
    }
}

#[test]
fn false_sizes_and_checksums_are_refused() {
    let with = |offset: usize, value: u64| {
        let mut bytes = data("bundles/solo.v3.ccob");
        bytes[offset..offset + 8].copy_from_slice(&value.to_le_bytes());
        Container::parse(&bytes)?.check_loadable(&target("gfx1151")).map(drop)
    };
    assert!(matches!(with(8, 1 << 20), Err(Error::Invalid(_))));
    assert!(matches!(with(8, 3), Err(Error::Invalid(_))));
    assert_fails(with(16, 1 << 40), &["the limit is"]);
    assert_fails(with(16, 1 << 30), &["does not unpack to"]);
    assert_fails(with(24, 0), &["checksum"]);
}
