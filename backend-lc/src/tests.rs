//! Holds the short cuts against comgr's own way, and the declarations against its header.

use std::fmt::Write;
use std::process::Command;

use rocclr_core::compiler::{Compiler, Input, InputKind, Request};

use crate::Lightning;
use crate::bitcode::Module;
use crate::comgr::{Action, Data, Kind, Language, Session};
use crate::elf::Elf;

const TARGET: &str = "gfx1030";

fn strings(text: &str) -> Vec<String> {
    text.split_whitespace().map(String::from).collect()
}

/// The sequence of AMD's runtime, with whole libraries. Before LLVM 19 that runtime links them in
/// another way, so there the fast path is checked only by what its code does.
fn plain_build(lightning: &Lightning, request: &Request) -> Vec<u8> {
    let installation = lightning.installation().unwrap();
    let header = format!("{}/opencl-c-base.h", installation.clang_headers.as_ref().unwrap());
    let mut flags = request.compile_flags.clone();
    flags.extend(["-include", &header, "-Xclang", "-fdeclare-opencl-builtins"].map(String::from));
    let steps = [
        (Action::CompileWithLibraries, Language::OpenCl1, Kind::Source, flags),
        (Action::LinkBitcode, Language::OpenCl1, Kind::Bitcode, Vec::new()),
        (Action::Generate, Language::None, Kind::Bitcode, request.codegen_flags.clone()),
        (Action::LinkExecutable, Language::None, Kind::Relocatable, Vec::new()),
    ];
    let built = lightning.toolchain().unwrap().with_worker(|worker| {
        let mut session = Session::begin(worker)?;
        (session.comgr_major, session.target) = (installation.version.0, &request.target);
        steps.iter().try_fold(
            request.inputs[0].bytes.clone(),
            |bytes, (action, language, kind, flags)| {
                session.act(*action, *language, flags, &[Data::new(*kind, "plain", &bytes)])
            },
        )
    });
    built.unwrap()
}

#[test]
fn cut_libraries_give_the_code_that_whole_ones_give() {
    use object::{Object, ObjectSection};

    let lightning = Lightning::new();
    let sources = [
        "kernel void k(global float *y, float a) { y[get_global_id(0)] *= a; }",
        // The optimiser brings in `sincos`, which the source does not name.
        "kernel void k(global float *x) { x[0] = sin(x[1]) * cos(x[1]) + pow(x[2], 5.0f); }",
        "#define CALL(f) native_##f\nkernel void k(global double *d, global float4 *v) {\
         *d = log(d[1]) / sqrt(d[2]); *v = CALL(exp)(normalize(v[1])); barrier(CLK_LOCAL_MEM_FENCE); }",
        "kernel void k(read_only image2d_t image, global float4 *v) { printf(\"%d\", get_image_width(image));\
         const sampler_t s = CLK_FILTER_LINEAR; *v = read_imagef(image, s, v[1].xy); }",
    ];
    let settings = [
        (TARGET, "-O3"),
        (TARGET, "-O0 -mwavefrontsize64 -cl-fp32-correctly-rounded-divide-sqrt"),
        ("gfx803", "-O3 -cl-std=CL2.0"),
        ("gfx90a:xnack-", "-O2 -cl-fast-relaxed-math -cl-denorms-are-zero"),
    ];
    for (source, (target, flags)) in sources.iter().flat_map(|source| settings.map(|s| (source, s)))
    {
        let request = Request {
            target: target.into(),
            inputs: vec![Input {
                name: "k.cl".into(),
                kind: InputKind::OpenCl,
                bytes: source.as_bytes().into(),
            }],
            compile_flags: strings(&format!(
                "{flags} -mllvm -amdgpu-prelink -mcode-object-version=4"
            )),
            codegen_flags: strings(&format!(
                "{flags} -mllvm -amdgpu-internalize-symbols -mcode-object-version=4"
            )),
            ..Request::default()
        };
        let ours = lightning.run(&request).unwrap().output;
        if lightning.installation().unwrap().llvm_major() >= 19 {
            let [ours, plain] = [ours, plain_build(&lightning, &request)].map(|code| {
                let file = Elf::parse(&code).unwrap();
                [".text", ".rodata", ".note"]
                    .map(|name| file.section_by_name(name).unwrap().data().unwrap().to_vec())
            });
            assert!(ours == plain, "{target} {flags}: {source}");
        }
    }
}

#[test]
fn every_library_function_can_be_cut_out_and_damage_is_no_panic() {
    let lightning = Lightning::new();
    let (toolchain, installation) =
        (lightning.toolchain().unwrap(), lightning.installation().unwrap());
    let libraries = toolchain.libraries().unwrap();
    let libraries =
        libraries.select(Language::OpenCl1, TARGET, &[], installation.llvm_major()).libraries;
    for library in &libraries {
        // ROCm 6.3 has two image functions that make a call of the wrong type.
        assert!(library.module().unwrap().functions_not_understood() <= 2, "{}", library.name);
    }

    let slice = libraries[1].module().unwrap().slice(&[b"__ocml_exp_f32"], false).unwrap().bitcode;
    assert!(slice.len() < libraries[1].bytes.len() / 4);
    let exercise = |bytes: &[u8]| {
        let module = Module::parse(bytes)?;
        module.last_pointee(|_| true);
        module.slice(&[b"__ocml_exp_f32"], false).map(drop)
    };
    // A slice has constants among its globals, so the mutations start from a module of LLVM's.
    let sound = &libraries[1].bytes[..];
    for step in 0..400 {
        let at = step * 7919 % sound.len();
        let mut damaged = sound.to_vec();
        damaged[at] ^= 1 << (step % 8);
        exercise(&damaged);
        exercise(&sound[..at]);
    }
}

fn c_type(rust: &str) -> String {
    if let Some(pointee) = rust.strip_prefix("*mut ") {
        return format!("{} *", c_type(pointee));
    }
    let known = match rust {
        "*const c_char" => "const char *",
        "c_char" => "char",
        "" | "c_void" => "void",
        "usize" => "size_t",
        "u64" => "uint64_t",
        "ReadMemory" => "uint64_t (*)(uint64_t, char *, uint64_t, void *)",
        "PrintInstruction" => "void (*)(const char *, void *)",
        "PrintAddress" => "void (*)(uint64_t, void *)",
        name => {
            let words =
                name.chars().map(|c| if c.is_uppercase() { format!("_{c}") } else { c.into() });
            return format!("amd_comgr{}_t", words.collect::<String>().to_lowercase());
        }
    };
    known.into()
}

#[test]
fn declarations_match_the_header() {
    let lightning = Lightning::new();
    let installation = lightning.installation().unwrap();
    let major = installation.version.0;
    let mut facts = Vec::new();
    let table = include_str!("../worker/sys.rs").split("\nfunctions! {").nth(1).unwrap();
    for line in table.split("\n}").next().unwrap().split_terminator(';') {
        let (name, rest) = line.trim().split_once('(').unwrap();
        let (parameters, result) = rest.split_once(')').unwrap();
        let parameters: Vec<_> = parameters.split(", ").map(c_type).collect();
        let (result, parameters) =
            (c_type(result.trim_start_matches(" -> ")), parameters.join(", "));
        facts.push(format!(
            "__builtin_types_compatible_p(__typeof__(amd_comgr_{name}), {result}({parameters}))"
        ));
    }
    let numbers = [
        ("STATUS_SUCCESS", 0),
        ("ACTION_ADD_PRECOMPILED_HEADERS", Action::AddPrecompiledHeaders.number(major)),
        ("ACTION_COMPILE_SOURCE_TO_BC", Action::Compile.number(major)),
        (
            "ACTION_COMPILE_SOURCE_WITH_DEVICE_LIBS_TO_BC",
            Action::CompileWithLibraries.number(major),
        ),
        ("ACTION_LINK_BC_TO_BC", Action::LinkBitcode.number(major)),
        ("ACTION_CODEGEN_BC_TO_RELOCATABLE", Action::Generate.number(major)),
        ("ACTION_ASSEMBLE_SOURCE_TO_RELOCATABLE", Action::Assemble.number(major)),
        ("ACTION_LINK_RELOCATABLE_TO_EXECUTABLE", Action::LinkExecutable.number(major)),
        ("LANGUAGE_NONE", Language::None.number(major)),
        ("LANGUAGE_OPENCL_1_2", Language::OpenCl1.number(major)),
        ("LANGUAGE_OPENCL_2_0", Language::OpenCl2.number(major)),
        ("LANGUAGE_HIP", Language::Hip.number(major)),
        ("DATA_KIND_SOURCE", Kind::Source as u64),
        ("DATA_KIND_PRECOMPILED_HEADER", Kind::PrecompiledHeader as u64),
        ("DATA_KIND_BC", Kind::Bitcode as u64),
        ("DATA_KIND_RELOCATABLE", Kind::Relocatable as u64),
        ("DATA_KIND_EXECUTABLE", Kind::Executable as u64),
    ];
    facts.extend(numbers.map(|(name, number)| format!("AMD_COMGR_{name} == {number}")));
    let handles = ["data", "data_set", "action_info", "disassembly_info"];
    facts.extend(handles.map(|name| format!("sizeof(amd_comgr_{name}_t) == 8")));
    assert!(facts.len() > 40);

    let headers = ["include/amd_comgr/amd_comgr.h", "include/amd_comgr.h"];
    let mut candidates =
        installation.path.ancestors().flat_map(|prefix| headers.map(|name| prefix.join(name)));
    let header = candidates.find(|path| path.exists()).expect("comgr's header is installed");
    let mut probe = format!("#include \"{}\"\n", header.display());
    facts.iter().for_each(|fact| writeln!(probe, "_Static_assert({fact}, \"{fact}\");").unwrap());
    let file = tempfile::Builder::new().suffix(".c").tempfile().unwrap();
    std::fs::write(&file, probe).unwrap();
    let output = Command::new("cc").arg("-fsyntax-only").arg(file.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}
