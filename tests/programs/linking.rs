//! Objects and libraries: what they record, and how they link.

use rocclr::elfio::{ClBinary, CodeObjectVersion};
use rocclr::options::Math;
use rocclr::program::{Binary, BinaryType, BuildError, Object, Settings, Source, Toolchain};

use crate::{
    Spy, file_names, gfx1030, kernel_names, recorded_source, target, toolchain, toolchain_in,
};

fn object(name: &str, options: &str) -> Object {
    toolchain().compile(recorded_source(name), &gfx1030(), options).unwrap()
}

fn reloaded(bytes: &[u8]) -> Binary {
    Binary::new("stored", bytes.to_vec()).unwrap()
}

#[test]
fn a_stored_object_keeps_its_options_and_target() {
    let options =
        "-DBIAS=3 -O1 -cl-fast-relaxed-math -Wb,-unroll-threshold=9 -code-object-version=4";
    let object = object("solo.cl", options);
    let stored = reloaded(object.bytes());
    assert_eq!(
        (stored.binary_type(), stored.options()),
        (BinaryType::Object, Some(&object.report().options))
    );

    let direct = toolchain().build(recorded_source("solo.cl"), &gfx1030(), options).unwrap();
    let linked = toolchain().link([&stored], &gfx1030(), "").unwrap().into_executable().unwrap();
    for executable in [linked, toolchain().build(&stored, &gfx1030(), "").unwrap()] {
        assert_eq!(executable.code_object().version(), CodeObjectVersion::V4);
        assert_eq!(
            executable.code_object().section(".text"),
            direct.code_object().section(".text")
        );
    }
    assert!(matches!(
        toolchain().link([&stored], &target("gfx1031"), ""),
        Err(BuildError::WrongTarget { .. })
    ));
    let refusal = toolchain().build(stored, &gfx1030(), "-code-object-version=5").unwrap_err();
    assert!(refusal.to_string().contains("4 in stored, 5 in the options"), "{refusal}");
}

#[test]
fn the_first_record_version_stays_readable_and_later_ones_are_refused() {
    let object = object("util.cl", "");
    let with_record = |record: &str| {
        let container = ClBinary::new(rocclr::elfio::ClBinaryKind::Library)
            .with_section(".llvmir", object.bitcode().unwrap());
        Binary::new("stored", container.with_section(".rocclr", record.as_bytes()).to_bytes())
    };
    let first = r#"{"version":1,"target":"gfx1030","language":"opencl","options":["-O1"],"code_object_version":5,
        "enable_link_options":true,"lowered_names":[],"added_later":0}"#;
    assert_eq!(with_record(first).unwrap().options().unwrap().opt_level(), '1');
    assert!(with_record(r#"{"version":2}"#).unwrap_err().to_string().contains("version 2"));
}

#[test]
fn sections_follow_the_bin_options() {
    let sections = |object: &Object| {
        Vec::from_iter(
            ClBinary::parse(object.bytes()).unwrap().sections.iter().map(|s| s.name.to_owned()),
        )
    };
    assert_eq!(
        sections(&object("solo.cl", "-fbin-source")),
        [".source", ".llvmir", ".comment", ".rocclr"]
    );
    let bare = object("solo.cl", "-fno-bin-llvmir");
    assert_eq!(sections(&bare), [".comment", ".rocclr"]);
    assert!(matches!(
        toolchain().link([reloaded(bare.bytes())], &gfx1030(), ""),
        Err(BuildError::Incomplete { .. })
    ));
    toolchain().link([bare], &gfx1030(), "").unwrap();
}

#[test]
fn objects_are_reproducible() {
    assert_eq!(object("solo.cl", "-g").bytes(), object("solo.cl", "-g").bytes());
}

#[test]
fn link_options_reach_only_libraries_that_allow_them() {
    for (options, relaxed) in
        [("-create-library", false), ("-create-library -enable-link-options", true)]
    {
        let library = toolchain().link([object("util.cl", "")], &gfx1030(), options).unwrap();
        let inputs = [reloaded(object("main.cl", "").bytes()), reloaded(library.bytes())];
        assert_eq!(inputs[1].binary_type(), BinaryType::Library);
        let linked = toolchain().link(inputs, &gfx1030(), "-cl-finite-math-only").unwrap();
        assert_eq!(linked.report().options.math().contains(Math::FINITE_ONLY), relaxed);
        assert_eq!(linked.report().log.is_empty(), relaxed);
    }
}

#[test]
fn a_failed_link_has_a_log() {
    let undefined = toolchain().link([object("main.cl", "")], &gfx1030(), "").unwrap_err();
    let twice = toolchain()
        .link([object("util.cl", ""), object("util.cl", "")], &gfx1030(), "")
        .unwrap_err();
    assert!(
        undefined.log().contains("twice") && twice.log().contains("twice"),
        "{undefined}{twice}"
    );
    assert!(matches!(
        toolchain().link(Vec::<Object>::new(), &gfx1030(), ""),
        Err(BuildError::InvalidOperation(_))
    ));
}

#[test]
fn bitcode_keeps_its_wave_size() {
    let wide = toolchain().with_settings(|settings| settings.wave64 = true);
    let [main, util] = ["main.cl", "util.cl"]
        .map(|name| wide.compile(recorded_source(name), &gfx1030(), "").unwrap());
    let linked =
        toolchain().link([&main, &util], &gfx1030(), "").unwrap().into_executable().unwrap();
    assert_eq!(linked.metadata().unwrap().kernels[0].wavefront_size, 64);
    let refusal = toolchain().link([main, object("util.cl", "")], &gfx1030(), "").unwrap_err();
    assert!(refusal.to_string().contains("wave sizes"), "{refusal}");
}

#[test]
fn assembly_links_with_bitcode() {
    let text = ".text\n.globl twice\n.hidden twice\n.type twice,@function\n.p2align 2\ntwice:\n\
        v_add_nc_u32 v0, v0, v0\ns_setpc_b64 s[30:31]\n";
    let alone = toolchain().build(Source::assembly("twice.s", text), &gfx1030(), "").unwrap_err();
    assert!(alone.to_string().contains("no metadata"), "{alone}");
    let assembled =
        toolchain().compile(Source::opencl("twice.txt", text), &gfx1030(), "-x asm").unwrap();
    let linked = toolchain().link(
        [reloaded(object("main.cl", "").bytes()), reloaded(assembled.bytes())],
        &gfx1030(),
        "",
    );
    assert_eq!(kernel_names(&linked.unwrap().into_executable().unwrap()), ["apply"]);
}

#[test]
fn stored_options_cannot_make_a_link_write_files() {
    let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let options = "-O1 -save-temps -time -buildlog=log -Wb,-info-output-file=stats -Wf,-Wall";
    let object = toolchain_in(first.path())
        .compile(recorded_source("solo.cl"), &gfx1030(), options)
        .unwrap();
    let spy = Spy::new();
    let settings = Settings { directory: Some(second.path().into()), ..Settings::default() };
    let linked = Toolchain::new(spy.clone(), settings)
        .link([reloaded(object.bytes())], &gfx1030(), "")
        .unwrap();
    assert!(file_names(second.path()).is_empty());
    assert!(linked.report().log.contains("-Wb,-info-output-file=stats is not applied"));
    assert_eq!(spy.take()[0].codegen_flags[..3], ["-O1", "-cl-kernel-arg-info", "-mllvm"]);
}

#[test]
fn hip_links_relocatable_device_code_on_new_comgr() {
    let main = "extern __device__ int twice(int); __device__ int unused = 7;
        template <class T> __global__ void apply(T *p) { *p = twice(*p); }";
    let sources = [
        Source::hip("main.hip", main).with_name_expression("apply<int>"),
        Source::hip("util.hip", "__device__ int twice(int x) { return 2 * x; }"),
    ];
    let [main, util] = sources
        .map(|source| toolchain().compile(source, &gfx1030(), ["-O2", "-std=c++17"]).unwrap());
    let library =
        toolchain().link([reloaded(util.bytes())], &gfx1030(), "-create-library").unwrap();
    let linked = toolchain()
        .link([reloaded(main.bytes()), reloaded(library.bytes())], &gfx1030(), "")
        .unwrap();
    let linked = linked.into_executable().unwrap();
    assert_eq!(
        (kernel_names(&linked), linked.log()),
        (vec![linked.report().lowered_name("apply<int>").unwrap()], "")
    );
    assert!(linked.variables().unwrap().iter().any(|variable| variable.name == "unused"));
}
