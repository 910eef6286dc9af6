//! From source to executable: options, headers, settings, dumps and substitution.

use std::fs;

use rocclr::compiler::CompileError;
use rocclr::elfio::{CodeObjectVersion, demangle};
use rocclr::program::{Binary, BuildError, Program, Source};

use crate::{
    file_names, gfx1030, kernel_names, recorded, recorded_source, target, toolchain, toolchain_in,
};

const EMPTY: &str = "kernel void k() {}\n";

fn source(text: &str) -> Source {
    Source::opencl("k.cl", text)
}

#[test]
fn include_folders_may_hold_spaces_or_be_relative() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("my dir")).unwrap();
    fs::write(folder.path().join("my dir/a.h"), EMPTY).unwrap();
    fs::write(folder.path().join("b.h"), EMPTY).unwrap();
    let toolchain = toolchain_in(folder.path());
    let builds = [
        toolchain.build(source("#include <a.h>"), &gfx1030(), "-I \"my dir\""),
        toolchain.build(source("#include <a.h>"), &gfx1030(), ["-I", "my dir"]),
        toolchain.build(source("#include \"b.h\""), &gfx1030(), "-I. -Werror"),
    ];
    for built in builds {
        let built = built.unwrap();
        assert_eq!((kernel_names(&built), built.log()), (vec!["k"], ""));
        assert_eq!(built.report().dependencies.len(), 1);
    }
}

#[test]
fn each_standard_compiles_as_asked() {
    let check = source("#if __OPENCL_C_VERSION__ != V\n#error\n#endif\nkernel void k() {}");
    for (name, version) in [("CL1.1", 110), ("CL1.2", 120), ("CL2.0", 200), ("CL3.0", 300)] {
        toolchain().build(&check, &gfx1030(), format!("-cl-std={name} -DV={version}")).unwrap();
    }
    let refusal = toolchain().build(&check, &gfx1030(), "-cl-std=CL9.9").unwrap_err();
    assert!(matches!(&refusal, BuildError::Options(error) if error.token() == "-cl-std=CL9.9"));
}

#[test]
fn opencl_3_has_the_optional_features() {
    let text = "global int total; void add(int *to) { *to += work_group_reduce_add(1); }
        kernel void k(global atomic_int *count) { add(&total); atomic_fetch_add(count, 1); }";
    toolchain().build(source(text), &gfx1030(), "-cl-std=CL3.0").unwrap();
}

#[test]
fn a_quoted_macro_body_is_a_string() {
    let text = "_Static_assert(sizeof(A) == 4, \"\"); kernel void k() {}";
    toolchain().build(source(text), &gfx1030(), "-DA=\"x y\"\t-w\n").unwrap();
}

#[test]
fn debug_information_comes_with_g() {
    let has_lines = |options| {
        let built = toolchain().build(source(EMPTY), &gfx1030(), options).unwrap();
        built.code_object().section(".debug_line").is_some()
    };
    assert_eq!((has_lines("-g"), has_lines("")), (true, false));
}

#[test]
fn headers_in_memory_are_found_and_cannot_leave_their_folder() {
    let main = source("#include \"deep/a.h\"");
    let with_two = main.clone().with_header("deep/a.h", EMPTY).with_header("deep/a.h", "#error");
    assert_eq!(kernel_names(&toolchain().build(with_two, &gfx1030(), "").unwrap()), ["k"]);
    for name in ["../a.h", "deep/../../a.h", "/tmp/a.h", ""] {
        let refusal =
            toolchain().build(main.clone().with_header(name, ""), &gfx1030(), "").unwrap_err();
        assert!(refusal.to_string().contains("header name"), "{refusal}");
    }
}

#[test]
fn a_syntax_error_names_the_file_and_line() {
    let refusal =
        toolchain().build(source("\nkernel void k() { x; }"), &gfx1030(), "-time").unwrap_err();
    assert!(matches!(refusal, BuildError::Compiler(CompileError::Rejected { .. })));
    assert!(
        refusal.log().contains("k.cl:2:19") && refusal.log().contains("Total Build Time"),
        "{refusal}"
    );
}

#[test]
fn files_as_editors_save_them_build_like_clean_ones() {
    let folder = tempfile::tempdir().unwrap();
    let build = |mark: &[u8], comment: &[u8], end: &[u8]| {
        let save = |name: &str, first: &[u8], second: &[u8]| {
            fs::write(
                folder.path().join(name),
                [mark, first, end, b"// ", comment, end, second, end].concat(),
            )
            .unwrap();
        };
        save("my header.h", b"#define N 3", b"");
        save(
            "my kernel.cl",
            b"#include \"my header.h\"",
            b"kernel void k(global int *o) { *o = N; }",
        );
        let program = Program::from_file(folder.path().join("my kernel.cl")).unwrap();
        let built = toolchain().build(program, &gfx1030(), "-Werror").unwrap();
        (built.bytes().to_vec(), built.log().to_owned())
    };
    assert_eq!(build(b"\xef\xbb\xbf", b"gr\xfcn", b"\r\n"), build(b"", b"", b"\n"));
}

#[test]
fn so_do_hip_assembly_and_llvm_ir() {
    let folder = tempfile::tempdir().unwrap();
    toolchain_in(folder.path()).build(source(EMPTY), &gfx1030(), "-save-temps-all").unwrap();
    let listing = file_names(folder.path()).into_iter().find(|name| name.ends_with(".s")).unwrap();
    let assembly = fs::read_to_string(folder.path().join(listing)).unwrap();
    for (name, comment, text) in [
        ("k.hip", "//", "#define N \\\n 3\nextern \"C\" __global__ void k(int *o) { *o = N; }\n"),
        ("k.s", ";", &assembly),
        ("k.ll", ";", "define amdgpu_kernel void @k() {\n  ret void\n}\n"),
    ] {
        let build = |bytes: &[u8]| {
            fs::write(folder.path().join(name), bytes).unwrap();
            let program = Program::from_file(folder.path().join(name)).unwrap();
            let built = toolchain().build(program, &gfx1030(), "").unwrap();
            assert_eq!(kernel_names(&built), ["k"]);
            (built.code_object().section(".text").unwrap().to_vec(), built.log().to_owned())
        };
        let windows = text.replace('\n', "\r\n");
        let saved = [b"\xef\xbb\xbf", comment.as_bytes(), b" gr\xfcn\r\n", windows.as_bytes()];
        assert_eq!(build(&saved.concat()), build(text.as_bytes()), "{name}");
    }
}

#[test]
fn utf_16_is_refused_by_name() {
    const TEXT: &[u8] = b"\xff\xfek\0";
    for refusal in [
        toolchain().build(Source::opencl("k.cl", TEXT), &gfx1030(), "").unwrap_err(),
        toolchain().build(source(EMPTY).with_header("a.h", TEXT), &gfx1030(), "").unwrap_err(),
        rocclr::program::Binary::new("k.ll", TEXT).unwrap_err(),
    ] {
        assert!(refusal.to_string().contains("UTF-16"), "{refusal}");
    }
}

#[test]
fn settings_choose_the_wave_size_and_the_version() {
    let toolchain = toolchain().with_settings(|settings| {
        (settings.wave64, settings.code_object_version) = (true, Some(4))
    });
    for (options, version) in
        [("", CodeObjectVersion::V4), ("-code-object-version=5", CodeObjectVersion::V5)]
    {
        let built = toolchain.build(source(EMPTY), &gfx1030(), options).unwrap();
        assert_eq!(
            (built.code_object().version(), built.metadata().unwrap().kernels[0].wavefront_size),
            (version, 64)
        );
    }
}

#[test]
fn generic_targets_get_version_6_on_new_comgr() {
    let built = toolchain().build(source(EMPTY), &target("gfx11-generic"), "").unwrap();
    assert_eq!(built.code_object().version(), CodeObjectVersion::V6);
    built.code_object().check_loadable(&target("gfx1101")).unwrap();
}

#[test]
fn uniform_work_groups_follow_the_language_on_every_route() {
    for (options, uniform) in
        [("", true), ("-cl-std=CL2.0", false), ("-cl-std=CL2.0 -cl-uniform-work-group-size", true)]
    {
        for version in [4, 5] {
            let (toolchain, target) = (toolchain(), gfx1030());
            let options = format!("{options} -code-object-version={version}");
            let object = toolchain.compile(source(EMPTY), &target, &options).unwrap();
            let stored = Binary::new("k.o", object.bytes().to_vec()).unwrap();
            let built = toolchain.build(source(EMPTY), &target, &options).unwrap();
            let mut routes = vec![
                toolchain.link([&stored], &target, "").unwrap().into_executable().unwrap(),
                toolchain.build(stored, &target, "").unwrap(),
            ];
            // Only a recent V5 code object has a place to record the option.
            if !options.contains("uniform") {
                routes.push(toolchain.build(&built, &target, "").unwrap());
            }
            for executable in routes.iter().chain([&built]) {
                let kernel = &executable.metadata().unwrap().kernels[0];
                assert_eq!(executable.requires_uniform_work_groups(kernel), uniform, "{options}");
            }
        }
    }
}

#[test]
fn variables_are_added_up_without_padding() {
    let size = |text| {
        let built = toolchain().build(source(text), &gfx1030(), "-cl-std=CL2.0").unwrap();
        assert!(built.functions().unwrap().iter().any(|function| function.name == "k"));
        built.global_variable_bytes().unwrap()
    };
    assert_eq!(size(EMPTY), 0);
    assert_eq!(
        size("global int a[100]; global char b = 1; kernel void k(int i) { a[i] += b++; }"),
        401
    );
}

#[test]
fn hip_gives_lowered_names_on_new_comgr() {
    let text = "#include \"scale.h\"\n__device__ int counter;";
    let header = "template <class T> __global__ void scale(T *p) { *p *= FACTOR; }";
    let source = Source::hip("k.hip", text).with_header("scale.h", header);
    let source = source.with_name_expression("scale<float>").with_name_expression("&counter");
    let built = toolchain().build(&source, &gfx1030(), "'-DFACTOR=(1 + 1)' -O2").unwrap();
    let symbol = built.report().lowered_name("scale<float>").unwrap();
    assert_eq!(
        (kernel_names(&built), &*demangle(symbol)),
        (vec![symbol], "void scale<float>(float*)")
    );
    assert_eq!(built.report().lowered_name("&counter"), Some("counter"));
    assert!(
        built
            .variables()
            .unwrap()
            .iter()
            .any(|variable| variable.name == "counter" && variable.size == 4)
    );
    assert!(matches!(toolchain().build(source, &gfx1030(), "'-DA"), Err(BuildError::Options(_))));
}

#[test]
fn every_dump_builds_again_to_the_same_code() {
    let folder = tempfile::tempdir().unwrap();
    let (toolchain, target) = (toolchain_in(folder.path()), target("gfx90a:xnack-"));
    let built = toolchain
        .build(recorded_source("solo.cl"), &target, "-save-temps-all=p%pid% -I/*/")
        .unwrap();
    let names = file_names(folder.path());
    assert_eq!(names.len(), 6, "{names:?}");
    for name in names {
        assert!(
            name.starts_with(&format!("p{}_", std::process::id()))
                && name.contains("_gfx90a_xnack-"),
            "{name}"
        );
        // Preprocessed source holds the compiler's own headers, which would then be read twice.
        if !name.ends_with(".i") {
            let again = toolchain
                .build(Program::from_file(folder.path().join(&name)).unwrap(), &target, "")
                .unwrap();
            assert_eq!(
                again.code_object().section(".text"),
                built.code_object().section(".text"),
                "{name}"
            );
        }
    }
}

#[test]
fn trouble_with_a_dump_does_not_fail_the_build() {
    let folder = tempfile::tempdir().unwrap();
    let build = |prefix: &str| {
        let options = format!("-dump-flags=8 -dump-prefix={prefix}");
        toolchain_in(folder.path())
            .build(source(EMPTY), &gfx1030(), options)
            .unwrap()
            .log()
            .to_owned()
    };
    assert!(build("missing/x").starts_with("warning: cannot write missing/x_"));
    assert_eq!(build(&"é".repeat(200)), "");
    assert!(file_names(folder.path())[0].ends_with(".so"));
}

#[test]
fn a_listed_hash_substitutes_a_binary() {
    let folder = tempfile::tempdir().unwrap();
    let toolchain = toolchain_in(folder.path())
        .with_settings(|settings| settings.substitutions = Some("list".into()));
    let build = |options| toolchain.build(source(""), &target("gfx90a"), options);
    assert!(
        build("-O1 -dump-flags=1").unwrap().log().contains("cannot read the substitution list")
    );

    let dump = fs::read_to_string(folder.path().join(&file_names(folder.path())[0])).unwrap();
    let hashes: Vec<_> = dump.lines().filter_map(|line| Some(line.split_once(": 0x")?.1)).collect();
    // The published BLAKE3 hash of no bytes starts so.
    assert_eq!(hashes[0], "af1349b9f5f9a1a6");
    let list = |hash: &str, file: &str| {
        fs::write(folder.path().join("list"), format!("\u{feff}junk\r\n{hash}\t{file}\r\n"))
            .unwrap()
    };
    fs::copy(recorded("exe-solo.gfx90a.bin"), folder.path().join("my code.co")).unwrap();

    list(hashes[0], "my code.co");
    assert_eq!(kernel_names(&build("").unwrap()), ["solo"]);
    list(&format!("0x{}", hashes[1]), "my code.co");
    assert!(build("-O1").unwrap().log().contains("substituted my code.co"));
    assert!(kernel_names(&build("-O2").unwrap()).is_empty());
    fs::write(folder.path().join("list"), b"\xff\xfea\0").unwrap();
    assert!(build("").unwrap().log().contains("UTF-16"));
    list(hashes[0], "missing.co");
    assert!(matches!(build(""), Err(BuildError::Read { .. })));
    list(hashes[0], recorded("exe-solo.gfx1100.bin").to_str().unwrap());
    assert!(matches!(build(""), Err(BuildError::WrongTarget { .. })));
}

#[test]
fn an_edited_stub_replaces_the_source() {
    let folder = tempfile::tempdir().unwrap();
    for number in 0..10 {
        fs::write(
            folder.path().join(format!("app_program_{number}.cl")),
            "kernel void edited() {}",
        )
        .unwrap();
    }
    let toolchain = toolchain_in(folder.path())
        .with_settings(|settings| settings.stub_name = Some("app".into()));
    assert_eq!(kernel_names(&toolchain.build(source(EMPTY), &gfx1030(), "").unwrap()), ["edited"]);
}
