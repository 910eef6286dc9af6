use std::fs;

use rocclr_core::compiler::DeviceLibraries;

use crate::*;

fn ir(body: &str) -> Input {
    let layout = "e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-i64:64-v16:16-v24:32-\
        v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7";
    let text =
        format!("target datalayout = \"{layout}\"\ntarget triple = \"amdgcn-amd-amdhsa\"\n{body}");
    input("module.ll", InputKind::LlvmIr, text)
}

fn calling(function: &str) -> Input {
    ir(&format!(
        "declare float @{function}(float)
        define amdgpu_kernel void @k(ptr addrspace(1) %out, float %x) {{
            %y = call float @{function}(float %x)
            store float %y, ptr addrspace(1) %out
            ret void
        }}"
    ))
}

#[test]
fn objects_link_through_a_library() {
    let compile = |source| {
        let bitcode = build(&Request { goal: Goal::Bitcode, ..opencl(source, "") }).output;
        input("object", InputKind::LlvmIr, bitcode)
    };
    let helper = compile("float f(float x) { return exp(x); }");
    let library = build(&Request { goal: Goal::Bitcode, ..request([helper.clone()]) }).output;
    let main = compile("float f(float); kernel void k(global float *x) { *x = f(exp(*x)); }");
    let linked = listing(request([main.clone(), input("library", InputKind::LlvmIr, library)]));
    assert_eq!(linked.matches("v_exp_f32").count(), 2);

    assert_holds(rejection(&request([main.clone(), helper.clone(), helper])), "multiply defined");
    assert_holds(rejection(&request([main])), "symbol: f");
}

#[test]
fn ir_gets_the_library_functions_that_it_calls() {
    for function in ["__ocml_exp2_f32", "_Z4exp2f"] {
        assert_holds(listing(request([calling(function)])), "v_exp_f32");
    }
    let length = |unsafe_math| {
        let libraries =
            DeviceLibraries { unsafe_math, finite_only: unsafe_math, ..Default::default() };
        listing(Request { libraries, ..request([calling("__ocml_sin_f32")]) }).lines().count()
    };
    assert!(length(true) < length(false));
}

#[test]
fn an_undefined_symbol_is_an_error_by_name() {
    assert_holds(rejection(&request([calling("__ocml_no_such_f32")])), "__ocml_no_such_f32");
}

#[test]
fn bad_ir_is_refused_with_its_place() {
    assert_holds(rejection(&request([ir("\nnonsense")])), "module.ll:4:1");
    let bitcode = build(&Request { goal: Goal::Bitcode, ..request([calling("f")]) }).output;
    let cut = input("cut.bc", InputKind::LlvmIr, &bitcode[..bitcode.len() / 2]);
    assert_holds(rejection(&request([cut])), "cut.bc");
}

#[test]
fn assembly_links_with_bitcode_in_both_directions() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("body.inc"), "v_mul_f32 v0, 4.0, v0\n").unwrap();
    let text = ".text\n.globl quadruple\n.type quadruple,@function\nquadruple:\n\
        .include \"body.inc\"\ns_add_u32 s0, s0, identity@rel32@lo";
    let assemble = Request {
        goal: Goal::Relocatable,
        directory: folder.path().into(),
        ..request([input("f.s", InputKind::Assembly, text)])
    };
    let object = build(&assemble);
    assert_eq!(object.dependencies, [folder.path().join("body.inc")]);

    let identity = ir("define hidden float @identity(float %x) { ret float %x }");
    let inputs =
        [calling("quadruple"), identity, input("f.o", InputKind::Relocatable, object.output)];
    let code = build(&Request { codegen_flags: words("-O3"), ..request(inputs) }).output;
    let executable = request([input("a.co", InputKind::Executable, code)]);
    let only = listing(Request { only_symbols: words("identity"), ..executable.clone() });
    assert!(only.starts_with("identity:") && !only.contains("quadruple"), "{only}");
    let listed = listing(executable);
    assert_holds(&listed, "quadruple:\n\tv_mul_f32_e32 v0, 4.0, v0");
    assert_holds(&listed, "identity:\n");
}

#[test]
fn assembly_errors_name_the_line() {
    let log =
        rejection(&request([input("f.s", InputKind::Assembly, "\u{feff}s_nop 0\r\nv_nonsense")]));
    assert!(log.starts_with("f.s:2:1: error"), "{log}");
}

#[test]
fn a_word_that_is_no_instruction_is_listed_as_data() {
    let text = "f:\n.long 0xffffffff\ns_endpgm\ns_code_end";
    let listed = listing(request([input("f.s", InputKind::Assembly, text)]));
    let lines: Vec<_> =
        listed.lines().map(|line| line.split("//").next().unwrap().trim()).collect();
    assert_eq!(lines, ["f:", ".long 0xFFFFFFFF", "s_endpgm"]);
}

#[test]
fn what_cannot_be_done_is_said() {
    let refusal = |request| LIGHTNING.run(&request).unwrap_err();
    assert_holds(
        refusal(Request { target: "gfx9999".into(), ..opencl(SAXPY, "") }),
        "\"gfx9999\"; it knows gfx",
    );
    assert_holds(
        refusal(Request { target: "gfx1030:xnack+".into(), ..opencl(SAXPY, "") }),
        "gfx1030:xnack+",
    );
    assert_holds(refusal(request([])), "nothing to build");
    assert_holds(refusal(request([input("a.spv", InputKind::SpirV, "x")])), "a.spv");
    assert_holds(refusal(opencl(SAXPY, "--no-such-flag")), "--no-such-flag");
    let junk = request([input("a", InputKind::Executable, "junk")]);
    assert_holds(refusal(Request { goal: Goal::Disassembly, ..junk }), "not a code object");
}
