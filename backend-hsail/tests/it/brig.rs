use rocclr_backend_hsail::{ArgumentKind, Error};
use rocclr_core::compiler::InputKind;
use rocclr_core::elfio::{ClBinary, ClBinaryKind};

use crate::bif::bif_3;
use crate::{lower, part, read};

const HEADER: &str = "module &m:1:0:$full:$large:$default;\n";

/// Has an entry of every kind, and most formats of instruction.
pub(crate) const VARIED: &str = include_str!("varied.hsail");

pub(crate) fn assembled(text: &str) -> Vec<u8> {
    part(&read("a.hsail", text).unwrap(), "module").to_vec()
}

fn refusal(text: &str) -> String {
    lower(InputKind::Hsail, text).unwrap_err().to_string()
}

#[test]
fn arguments_without_records_are_known_by_their_use() {
    let module = read("a.hsail", VARIED).unwrap();
    let arguments = &module.kernels[0].arguments;
    assert_eq!(
        Vec::from_iter(arguments.iter().map(|it| &it.type_name)),
        ["ulong", "void*", "uint2", "image3d_t"]
    );
    assert_eq!(
        Vec::from_iter(arguments.iter().map(|it| it.is_hidden())),
        [true, false, false, false]
    );
    assert_eq!(module.variables, ["&mixed", "&fixed", "&own"]);
}

#[test]
fn binary_records_stand_in_for_missing_pragmas() {
    let bif = bif_3(&assembled(&format!(
        "{HEADER}prog kernel &__OpenCL_k_kernel(kernarg_u64 %p) {{ ret; }};"
    )));
    let kernel = &read("a.bin", &bif).unwrap().kernels[0];
    assert!(matches!(
        kernel.arguments[0].kind,
        ArgumentKind::Pointer { volatile: true, align: 4, .. }
    ));
    assert_eq!((kernel.required_size, kernel.kernel_index), (Some([8, 2, 1]), Some(5)));
    let ir = lower(InputKind::Brig, &bif).unwrap();
    assert!(ir.contains("(ptr addrspace(3) align 4 ") && ir.contains("\"2:1:4:%d\""), "{ir}");
}

#[test]
fn what_is_not_lowered_is_named() {
    let fbarriers =
        ["arrive", "init", "join", "leave", "release", "wait"].map(|name| format!("{name}fbar %b"));
    let others = [
        "ldf_u32 $s0, %b",
        "cleardetectexcept_u32 1",
        "getdetectexcept_u32 $s0",
        "setdetectexcept_u32 1",
        "cuid_u32 $s0",
        "maxcuid_u32 $s0",
        "waveid_u32 $s0",
        "maxwaveid_u32 $s0",
        "{ icall_u64 $d0 () () &s; } nop",
    ];
    for code in fbarriers.iter().map(String::as_str).chain(others) {
        let name = code.trim_start_matches("{ ").split([' ', '_']).next().unwrap();
        let error = refusal(&format!(
            "{HEADER}signature &s()(); kernel &k() {{ fbarrier %b; {code}; ret; }};"
        ));
        assert!(
            error.contains(&format!("in \"&k\": the instruction {name} is not supported")),
            "{error}"
        );
    }
    for (name, rest) in [("madu", " $d0, 1, 2, $d0"), ("divrelaxednarrow", "_f32 $s0, $s1, $s2")] {
        let error = refusal(&format!(
            "{HEADER}extension \"amd:gcn\"; kernel &k() {{ amd_gcn_{name}{rest}; ret; }};"
        ));
        assert!(error.contains(&format!("the instruction amd_gcn_{name} is not")), "{error}");
    }
    assert!(refusal(&HEADER.replace("large", "small")).contains("small machine model"));
    assert!(
        refusal(&format!("{HEADER}kernel &k() {{ enablebreakexceptions 1; ret; }};"))
            .contains("exceptions")
    );
    assert!(refusal(&format!("{HEADER}kernel &k() {{ frob; }};")).contains("input(2,"));
}

#[test]
fn drafts_are_refused_as_too_old() {
    assert_eq!(read("a.hsail", "// 2014\nversion 0:20140528:$full:$large;"), Err(Error::TooOld));
    let wrapped = ClBinary { machine: 0, is_64: false, ..ClBinary::new(ClBinaryKind::None) };
    assert_eq!(
        read("a.brig", wrapped.with_section("hsa_code", b"1234").to_bytes()),
        Err(Error::TooOld)
    );
}

#[test]
fn text_as_editors_save_it_lowers_alike() {
    let saved = [b"\xef\xbb\xbf// caf\xe9\r\n", VARIED.replace('\n', "\r\n").as_bytes()].concat();
    assert_eq!(
        lower(InputKind::Hsail, saved).unwrap(),
        lower(InputKind::Hsail, format!("// tea\n{VARIED}")).unwrap()
    );
}

#[test]
fn a_zero_byte_does_not_cut_text_short() {
    assert_eq!(assembled(&format!("{VARIED}\0\0")), assembled(VARIED));
    assert!(refusal(&format!("// one\n\0{VARIED}")).contains("line 2 holds a zero byte"));
}
