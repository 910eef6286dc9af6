use rocclr_backend_hsail::{ArgumentKind, Format};

use crate::{AMDIL, part, read};

#[test]
fn sizes_follow_the_call_graph() {
    let program = read("a.il", AMDIL).unwrap();
    let [deep, shallow] = &program.kernels[..] else { panic!("{program:?}") };
    let sizes = [deep, shallow]
        .map(|it| (it.memory.private, it.memory.hardware_private, it.memory.hardware_local));
    assert_eq!(sizes, [(16 + 32 + 64, 16 + 32 + 8 + 64, 120), (64, 64, 20)]);
    assert_eq!((&deep.printf[0].sizes[..], &*deep.printf[0].text), (&[4, 8][..], "a:b; %d %f\n"));
    assert!(shallow.printf.is_empty());
    assert_eq!((&program.macros, &shallow.macros), (&vec![7], &vec![7]));
    assert_eq!(
        Vec::from_iter(program.functions.iter().map(|it| &it.name)),
        ["left", "right", "leaf"]
    );
}

#[test]
fn arguments_and_data_are_read() {
    let program = read("a.il", AMDIL).unwrap();
    let deep = &program.kernels[0];
    let types = Vec::from_iter(deep.arguments.iter().map(|it| &it.type_name));
    assert_eq!(types, ["float4*", "sampler_t", "image2d_array_t"]);
    assert_eq!((deep.arguments[1].kind, &deep.samplers), (ArgumentKind::Sampler, &vec![22]));
    assert_eq!(deep.required_size, Some([8, 4, 1]));
    assert_eq!(part(&program, "data0"), [0, 0, 0x80, 0x3f, 0, 0, 0, 0, 1, 0, 0xff, 0xff]);
    assert_eq!(part(&program, "data2"), [0, 10, 11, 0]);
}

#[test]
fn each_kernel_gets_a_program_of_its_own() {
    let program = read("a.il", AMDIL).unwrap();
    let [deep, shallow] =
        ["deep", "shallow"].map(|name| str::from_utf8(part(&program, name)).unwrap());
    let starts = |text: &str| {
        let lines =
            text.lines().filter(|line| line.starts_with("func") || line.starts_with("mdef"));
        lines
            .map(|line| line[5..].split([' ', ')']).next().unwrap().parse().unwrap())
            .collect::<Vec<u32>>()
    };
    assert_eq!(
        (starts(deep), starts(shallow)),
        (vec![7, 1024, 1026, 1027, 1028], vec![7, 1025, 1028])
    );
    assert!(
        deep.contains("\ncall 1024;$\nendmain\n") && deep.contains("_length(112)_access(private)")
    );
    assert!(!shallow.contains("deep") && !shallow.contains("DATA"));
    assert_eq!(read("deep.il", deep).unwrap().kernels, program.kernels[..1]);
}

#[test]
fn bif_2_is_written_and_read_back() {
    let program = read("a.il", AMDIL).unwrap();
    let bytes = part(&program, "program");
    assert_eq!(bytes[18..20], 0x3fe_u16.to_le_bytes());
    let bif = read("a.bin", bytes).unwrap();
    assert_eq!(
        (bif.format, &bif.data, &bif.functions),
        (Format::Bif2Gpu, &program.data, &program.functions)
    );
    assert_eq!(part(&bif, "deep_amdil"), part(&program, "deep"));
    for (stored, original) in bif.kernels.iter().zip(&program.kernels) {
        assert_eq!(
            (&stored.arguments, stored.memory, stored.flags),
            (&original.arguments, original.memory, original.flags)
        );
    }
}

#[test]
fn files_as_editors_save_them_read_alike() {
    let saved = [b"\xef\xbb\xbf", AMDIL.replace('\n', "\r\n").as_bytes()].concat();
    assert_eq!(read("A.IL", saved), read("a.il", AMDIL));
    let commented = read("a.il", [b"; gr\xfcn\n", AMDIL.as_bytes()].concat()).unwrap();
    assert_eq!(commented.kernels, read("a.il", AMDIL).unwrap().kernels);
    assert!(read("a.il", b"\xff\xfei\0l\0").unwrap_err().to_string().contains("UTF-16"));
}

#[test]
fn faults_are_named() {
    for (from, to, message) in [
        (";intrinsic:1:7", ";function:1:1026", "cycle"),
        (";intrinsic:1:7", ";function:1:1028", "cycle"),
        ("mcall(7) (r0), (r1)", "call 1024 ; not in the metadata", "cycle"),
        ("mcall(7) (r0), (r1)", "call 5", "function 5 is not defined"),
        (";intrinsic:1:7", ";function:1:5", "function 5 is not defined"),
        (";intrinsic:1:7", ";error:E015:too much memory", "E015:too much memory"),
        (";cws:8:4:1", ";cws:8:-4:1", "cws:8:-4:1"),
        (";#i16:8:", ";#i16:9:", "outside its block"),
        (";#DATASTART:12", ";#DATASTART:4000000000", "exceeds the limit"),
        (";DEBUGEND\nfunc", "func", "no matching ;DEBUGEND"),
        ("func 1027", "func 1026", "same number"),
    ] {
        let error = read("a.il", AMDIL.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(message), "{to}: {error}");
    }
}
