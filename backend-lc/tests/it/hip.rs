use std::fs;

use rocclr_backend_lc::Settings;
use rocclr_core::compiler::Intermediate;

use crate::*;

const SCALE: &str = "template <class T> __global__ void scale(T *x) { x[threadIdx.x] *= sqrtf(2); }
    __device__ int counter;";

fn hip(source: &str, flags: &str) -> Request {
    Request { compile_flags: words(flags), ..request([input("unit.hip", InputKind::Hip, source)]) }
}

#[test]
fn name_expressions_are_lowered_for_every_goal() {
    for goal in [Goal::Executable, Goal::Relocatable, Goal::Bitcode] {
        let name_expressions = words("scale<float> &counter &scale<int>");
        let response = build(&Request { goal, name_expressions, ..hip(SCALE, "") });
        assert_eq!(
            response.lowered_names,
            words("_Z5scaleIfEvPT_ counter _Z5scaleIiEvPT_"),
            "{goal:?}"
        );
    }
    let log = rejection(&Request { name_expressions: words("counter absent"), ..hip(SCALE, "") });
    assert_holds(log, "<name expression>:2:");
}

#[test]
fn errors_name_the_users_line_and_the_headers() {
    let log = rejection(&hip("\n__global__ void k() { __syncthreads(1); }", ""));
    assert!(log.starts_with("unit.hip:2:23: error"), "{log}");
    assert_holds(log, "void __syncthreads()");
    assert_holds(rejection(&hip(SCALE, "-std=c++2050")), "c++2050");
}

#[test]
fn errors_that_wait_until_a_function_is_used_are_still_found() {
    let source = "int on_host(); inline __host__ __device__ int either() { return on_host(); }\n";
    assert_eq!(build(&hip(source, "-Wall")).log, "");
    let used = format!("{source}__global__ void k(int *x) {{ *x = either(); }}");
    assert_holds(rejection(&hip(&used, "")), "reference to __host__ function 'on_host'");
    assert_holds(
        build(&hip("static __device__ void idle() {}", "-Wall")).log,
        "unused function 'idle'",
    );
}

#[test]
fn macros_and_forced_includes_apply_with_a_precompiled_header() {
    let folder = tempfile::tempdir().unwrap();
    let forced = folder.path().join("forced.h");
    fs::write(&forced, "typedef float4 Quad;").unwrap();
    for value in [1234, 4321] {
        let source = "__global__ void k(int *x) { *x = MY_VALUE + sizeof(Quad) - 16; }";
        let mut request = hip(source, &format!("-DMY_VALUE={value} -include forced.h"));
        request.directory = folder.path().into();
        assert_eq!(build(&request).dependencies, [forced.as_path()]);
        assert_holds(listing(request), &format!("{value:#x}"));
    }
}

#[test]
fn only_a_macro_that_the_header_reads_needs_another_precompiled_header() {
    let cache = tempfile::tempdir().unwrap();
    let lightning = Lightning::with_settings(Settings {
        cache_folder: Some(cache.path().into()),
        ..Settings::default()
    });
    let entries_after = |flags| {
        lightning.run(&hip(SCALE, flags)).unwrap();
        fs::read_dir(cache.path().join("toolchains")).unwrap().count()
    };
    let first = entries_after("");
    assert_eq!(entries_after("-DTILE=16 -D Copyright=1 -Iinclude -Wall"), first);
    assert_eq!(entries_after("-Dsinf=sinf"), first + 1);
}

#[test]
fn several_sources_link_as_relocatable_device_code() {
    let mut request = hip(
        "__device__ float f(float); extern \"C\" __global__ void k(float *x) { *x = f(*x); }",
        "",
    );
    assert_holds(rejection(&request), "f(float)");
    request.inputs.push(input(
        "f.hip",
        InputKind::Hip,
        "__device__ float f(float x) { return exp2f(x); }",
    ));
    assert_holds(listing(request), "v_exp_f32");
}

#[test]
fn a_build_is_the_same_with_a_header_precompiled_elsewhere() {
    use Intermediate::*;
    let mut request = hip(SCALE, "-g");
    request.name_expressions = words("scale<float>");
    request.keep = vec![Preprocessed, CompiledBitcode, Assembly];
    let response = build(&request);
    let uncached = Lightning::with_settings(Settings { cache_folder: None, ..Settings::default() });
    assert!(response == uncached.run(&request).unwrap());
    assert_eq!(response.intermediates.len(), 3);
}
