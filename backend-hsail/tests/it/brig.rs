use rocclr_backend_hsail::{ArgumentKind, Error};
use rocclr_core::compiler::InputKind;
use rocclr_core::elfio::{ClBinary, ClBinaryKind, ClSymbol};

use crate::{lower, part, read};

const HEADER: &str = "module &m:1:0:$full:$large:$default;\n";

/// Has an entry of every kind, and most formats of instruction.
pub(crate) const VARIED: &str = r#"module &m:1:0:$full:$large:$default;
    extension "IMAGE";
    global_b8 &mixed[8] = { u8(7), align(4), u32(9) };
    readonly_samp &fixed = samp(coord = normalized, filter = linear, addressing = repeat);
    private_u32 &own;
    function &f(arg_u32 %r)(arg_u32 %a) { ld_private_u32 $s0, [&own]; st_arg_u32 $s0, [%r]; ret; };
    prog kernel &__OpenCL_k_kernel(kernarg_u64 %_.global_offset_0, kernarg_u64 %p, kernarg_u64 %n, kernarg_roimg %i) {
        requiredworkgroupsize 4, 1, 1;
        pragma "AMD RTI", "value:n:u32:2:1:0";
        group_u32 %g[4];
        ld_kernarg_u64 $d0, [%p]; ld_kernarg_u64 $d1, [%n]; ld_kernarg_roimg $d2, [%i];
        add_u64 $d0, $d0, $d1;
        ld_v2_global_u32 ($s0, $s1), [$d0 + 4];
        div_ftz_up_f32 $s0, $s0, $s1; mul_pp_sat_s8x4 $s0, $s0, $s1; shuffle_u8x4 $s0, $s0, $s1, 27;
        cvt_zeroi_sat_s8_f32 $s1, $s0; cmp_lt_b1_u32 $c0, $s0, WAVESIZE; cbr_b1 $c0, @end;
        atomic_wrapinc_group_rlx_wg_u32 $s0, [%g][$s1], 3; memfence_scar_wg; barrier;
        stof_group_u64_u32 $d3, $s0; expand_v2_b32_b64 ($s0, $s1), $d3; bitextract_u32 $s0, $s0, 1, 2;
        ld_readonly_samp $d3, [&fixed]; activelanepermute_b64 $d4, $d3, $s0, 0, 0;
        rdimage_v4_3d_f32_roimg_f32 ($s0, $s1, $s2, $s3), $d2, $d3, ($s0, $s1, $s2);
        { arg_u32 %r; arg_u32 %a; call &f(%r)(%a); }
        sbr_u32 $s0 [@end, @end];
    @end:
        ret;
    };"#;

pub(crate) fn assembled(text: &str) -> Vec<u8> {
    part(&read("a.hsail", text).unwrap(), "module").to_vec()
}

/// A BIF 3 whose binary records say that the one argument of kernel `k` is `local volatile int* p`.
pub(crate) fn bif_3(brig: &[u8]) -> Vec<u8> {
    let record = |size: usize, fields: &[(usize, u32)]| {
        let mut bytes = vec![0; size];
        fields
            .iter()
            .for_each(|&(at, value)| bytes[at..at + 4].copy_from_slice(&value.to_le_bytes()));
        bytes
    };
    let metadata = [
        &record(
            224,
            &[(0, 224), (56, 8), (64, 2), (72, 1), (96, 1), (104, 3), (160, 1), (168, 1), (212, 5)],
        )[..],
        b"k\0gpu\0",
        &record(
            2 * 88,
            &[(0, 88), (8, 1), (16, 4), (56, 4), (60, 4), (64, 3), (68, 3), (72, 1), (76, 5)],
        ),
        b"p\0int*\0",
        &record(2 * 48, &[(0, 48), (8, 2), (16, 1), (24, 2)]),
        b"\x04\0\0\0%d\0",
    ]
    .concat();
    let mut container = ClBinary { machine: 0xaf5b, ..ClBinary::new(ClBinaryKind::Executable) };
    for (section, name, bytes) in [
        (".brig", "__BRIG__", brig),
        (".rodata", "__OpenCL_&__OpenCL_k_kernel_metadata", &metadata),
    ] {
        container = container.with_section(section, bytes);
        container.symbols.push(ClSymbol { name, section, bytes });
    }
    container.to_bytes()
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
