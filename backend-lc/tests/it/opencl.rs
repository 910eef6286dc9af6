use std::fs;

use rocclr_backend_lc::Settings;
use rocclr_core::compiler::{Header, Intermediate};

use crate::*;

fn header(name: &str, text: &str) -> Header {
    Header { name: name.into(), bytes: text.into() }
}

#[test]
fn a_kernel_builds_with_an_empty_log() {
    let response = build(&opencl(SAXPY, "-Wall -Werror"));
    assert_eq!((kernels(&response.output), &response.log[..]), (words("saxpy"), ""));
    assert!(response.dependencies.is_empty());
}

#[test]
fn messages_name_the_users_file_and_line() {
    let log = rejection(&opencl("\nkernel void k() { oops; }", ""));
    assert!(log.starts_with("my kernel.cl:2:19: error: use of undeclared"), "{log}");

    let mut request = opencl("#include \"sub/a.h\"", "");
    request.inputs[0].name = "odd \"name\" ??/ é\\.cl".into();
    request.headers =
        vec![header("sub/a.h", "#include \"b.h\""), header("sub/b.h", "\n\n#warning here")];
    let log = build(&request).log;
    assert_holds(&log, "In file included from odd \"name\" ??/ é\\.cl:1:");
    assert_holds(&log, "\nsub/b.h:3:2: warning: here");
}

#[test]
fn a_wrong_guess_at_the_libraries_repeats_no_warning() {
    let source = "#warning once\nkernel void k(global float *x) { *x = F(*x); }";
    assert_eq!(build(&opencl(source, "-DF=tanh")).log.matches("warning: once").count(), 1);
}

#[test]
fn files_as_people_save_them_build_like_clean_ones() {
    let build_with = |save: fn(&str) -> Vec<u8>| {
        let mut request = opencl(
            save("#include \"n.h\"\nkernel void k(global int *x) {\n*x = N + __LINE__; }\n"),
            "",
        );
        request.headers = vec![Header { name: "n.h".into(), bytes: save("#define N \\\n 40\n") }];
        let response = build(&request);
        (response.output, response.log)
    };
    let clean = build_with(|text| text.into());
    assert!(clean == build_with(|text| text.replace('\n', "\r\n").into()));
    assert!(clean == build_with(|text| format!("\u{feff}{text}").into()));
    assert!(clean == build_with(|text| [b"/* caf\xe9 */ ", text.as_bytes(), b"// \xa9"].concat()));
    assert!(clean == build_with(|text| text.trim_end().into()));
}

#[test]
fn header_names_cannot_leave_their_folder() {
    let folder = tempfile::tempdir().unwrap();
    let outside = folder.path().join("out.h").display().to_string();
    for name in [&outside, &format!("../../../../..{outside}"), "a/../../b.h", "", "a\0b"] {
        let log = rejection(&Request { headers: vec![header(name, "x")], ..opencl(SAXPY, "") });
        assert_holds(log, &format!("{name:?}"));
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
fn included_files_are_listed_by_whole_path() {
    let folder = tempfile::tempdir().unwrap();
    let files =
        ["my #1 $dir/a.h", "my #1 $dir/b.h", "forced.h"].map(|name| folder.path().join(name));
    fs::create_dir(files[0].parent().unwrap()).unwrap();
    for (file, text) in
        files.iter().zip(["#include \"b.h\"", "", "int twice(int x) { return 2 * x; }"])
    {
        fs::write(file, text).unwrap();
    }
    // The user's folder cannot stand in for the compiler's own header.
    fs::write(folder.path().join("opencl-c-base.h"), "#error planted").unwrap();
    let source = format!("#include <a.h>\n#include \"held.h\"\n{SAXPY}");
    let mut request = opencl(source, "-I. -include forced.h");
    request.compile_flags.push("-Imy #1 $dir".into());
    (request.directory, request.headers) = (folder.path().into(), vec![header("held.h", "")]);
    let mut listed = build(&request).dependencies;
    listed.rotate_left(1);
    assert_eq!(listed, files);
}

#[test]
fn the_users_macros_come_after_the_default_header() {
    let source = "kernel void k(global uint4 *x) { _Static_assert(M_PI == 3, \"\"); x->x = 9 * M_E_F * x->y; }";
    assert_eq!(build(&opencl(source, "-Duint=unsigned -D M_PI=3")).log, "");
}

#[test]
fn each_language_version_is_the_one_asked_for() {
    for (name, number) in [("1.1", 110), ("1.2", 120), ("2.0", 200), ("3.0", 300)] {
        let source = format!("#if __OPENCL_C_VERSION__ != {number}\n#error wrong\n#endif\n{SAXPY}");
        assert_eq!(build(&opencl(source, &format!("-cl-std=CL{name}"))).log, "");
    }
}

#[test]
fn pipes_and_device_side_enqueue_link() {
    let source = "kernel void relay(read_only pipe int from, write_only pipe int to) {
            int x;
            if (read_pipe(from, &x) == 0) write_pipe(to, &x);
        }
        kernel void parent(global int *x) {
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(64),
                           ^{ x[get_global_id(0)] = 1; });
        }";
    for level in ["-O0", "-O3"] {
        let flags = format!("{level} -cl-std=CL2.0 -mllvm -amdgpu-prelink");
        let mut names = kernels(&build(&opencl(source, &flags)).output);
        names.sort();
        assert_eq!(names, words("__parent_block_invoke_kernel parent relay"));
    }
}

#[test]
fn everything_that_a_build_gives_is_reproducible() {
    use Intermediate::*;
    let source = "#include \"h.h\"\nkernel void k(global char *x) { *x = __FILE__[f(*x)]; }";
    let mut request = opencl(source, "-g");
    request.headers = vec![header("h.h", "int f(int x) { return clz(x) + __FILE__[x]; }")];
    request.keep = vec![Preprocessed, CompiledBitcode, LinkedBitcode, Assembly];
    let folder = tempfile::tempdir().unwrap();
    let settings = Settings { temporary_folder: Some(folder.path().into()), ..Settings::default() };
    let response = build(&request);
    assert!(response == Lightning::with_settings(settings).run(&request).unwrap());

    let (forms, contents): (Vec<_>, Vec<_>) = response.intermediates.into_iter().unzip();
    assert_eq!(forms, request.keep);
    let texts = ["\"my kernel.cl\"[f(*x)]", "BC", "BC", "s_endpgm"];
    contents
        .iter()
        .zip(texts)
        .for_each(|(bytes, text)| assert_holds(String::from_utf8_lossy(bytes), text));
    assert!(response.output == build(&Request { keep: Vec::new(), ..request }).output);
}
