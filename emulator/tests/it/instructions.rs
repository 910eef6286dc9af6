//! Instructions that plain C does not reach, against results worked out from AMD's manuals.

use std::f64::consts::TAU;

use crate::support::{self, Program, Target, download, upload, zeros};
use crate::support::{GFX90A, GFX900, GFX942, GFX1030, GFX1100, GFX1201};

/// Assembly that finds the lane's number in `v10` and 0x1234abcd in `v11`, and what it must leave
/// in `v11`. It may use `v12` to `v19` and `s20` to `s27`.
type Case = (&'static str, fn(u32) -> u32);
const OLD: u32 = 0x1234_abcd;

#[track_caller]
fn check(targets: &[Target], cases: &[Case]) {
    let vector_clobbers = (12..20).map(|number| format!("\"v{number}\""));
    let clobbers: Vec<_> =
        vector_clobbers.chain((20..28).map(|number| format!("\"s{number}\""))).collect();
    let kernels = cases.iter().enumerate().map(|(index, (assembly, _))| {
        format!(
            r#"kernel void case{index}(global uint *out) {{
                uint lane = __builtin_amdgcn_workitem_id_x(), value = {OLD};
                __asm volatile("{}" : "+{{v11}}"(value) : "{{v10}}"(lane) : "vcc", {});
                out[lane] = value;
            }}"#,
            assembly.replace(';', "\\n").replace('|', "%|"),
            clobbers.join(", ")
        )
    });
    let source: String = kernels.collect();
    for &target in targets {
        let program = Program::compile(target, &source, "-O2");
        let mut failures = Vec::new();
        for (index, (assembly, expected)) in cases.iter().enumerate() {
            let out = zeros(target.lanes as usize);
            program.run(
                &format!("case{index}"),
                target.lanes,
                target.lanes as u16,
                &[out.address()],
            );
            let wrong =
                (0..).zip(download::<u32>(&out)).find(|&(lane, value)| value != expected(lane));
            failures.extend(wrong.map(|(lane, value)| {
                format!("{assembly}: lane {lane} has {value:#x}, not {:#x}", expected(lane))
            }));
        }
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    }
}

const WIDE_GFX1100: Target = support::target("gfx1100", 64);

#[test]
fn bit_operations() {
    check(
        &[GFX900, GFX1030, GFX1201],
        &[
            ("s_mov_b32 s20, 0x0c0d0904; v_perm_b32 v11, v10, v11, s20", |lane| 0x00ff_0000 | lane),
            ("s_mov_b32 s20, 0x08000103; v_perm_b32 v11, v10, v11, s20", |_| 0xffcd_ab12),
            ("v_alignbit_b32 v11, v10, v11, v10", |lane| {
                ((u64::from(lane) << 32 | u64::from(OLD)) >> (lane % 32)) as u32
            }),
            ("v_alignbyte_b32 v11, 7, v11, 3", |_| 0x712),
            ("v_bfe_i32 v11, v11, 12, 4", |_| 0xffff_fffa),
            ("v_bfe_i32 v11, v11, 12, 0", |_| 0),
            ("v_bfm_b32 v11, 3, v10", |lane| 7 << (lane % 32)),
            ("v_ffbh_i32 v11, v11", |_| 3),
            ("v_sad_u8 v11, v11, 64, 1", |_| 0x12 + 0x34 + 0xab + 0x8d + 1),
            ("v_msad_u8 v11, v11, 64, 1", |_| 0x8d + 1),
            ("v_lerp_u8 v11, v11, 0, 1", |_| 0x091a_5567),
            ("v_mul_hi_i32_i24 v11, -1, v11", |_| u32::MAX),
            ("v_mbcnt_lo_u32_b32 v11, -1, 0; v_mbcnt_hi_u32_b32 v11, -1, v11", |lane| lane),
            (
                "v_swap_b32 v11, v10; v_swap_b32 v12, v10; v_mov_b32 v10, v11; v_xor_b32 v11, v12, v11",
                |lane| OLD ^ lane,
            ),
            ("s_mov_b32 s20, 0x40004; s_bfe_i32 s20, 0xa0, s20; v_mov_b32 v11, s20", |_| {
                0xffff_fffa
            }),
            ("s_wqm_b32 s20, 0x4020; v_mov_b32 v11, s20", |_| 0xf0f0),
            (
                "s_movk_i32 s20, 0x8000; s_addk_i32 s20, 5; s_mulk_i32 s20, -1; v_mov_b32 v11, s20",
                |_| 0x7ffb,
            ),
            ("s_absdiff_i32 s20, 2, 9; s_bitset1_b32 s20, 8; v_mov_b32 v11, s20", |_| 0x107),
        ],
    );
}

#[test]
fn sub_dword_operands() {
    check(
        &[GFX900, GFX1030],
        &[
            ("v_mov_b32_sdwa v11, sext(v11) src0_sel:BYTE_1", |_| 0xffff_ffab),
            ("v_mov_b32_sdwa v11, v10 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE", |lane| {
                0x1200_abcd | lane << 16
            }),
            ("v_mov_b32_sdwa v11, v11 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT", |_| 0xffff_cd00),
            (
                "v_or_b32_sdwa v11, v10, v11 dst_sel:WORD_1 dst_unused:UNUSED_PAD src1_sel:WORD_1",
                |lane| (lane | 0x1234) << 16,
            ),
        ],
    );
}

#[test]
fn the_other_half_of_a_16_bit_result_depends_on_the_generation() {
    check(
        &[GFX900],
        &[
            ("v_max_u16 v11, 1, v10", |lane| lane.max(1)),
            ("v_mad_u16 v11, v10, 2, 1", |lane| 0x1234_0001 + 2 * lane),
        ],
    );
    check(
        &[GFX1030, GFX1100],
        &[
            ("v_max_u16 v11, 1, v10", |lane| 0x1234_0000 | lane.max(1)),
            ("v_mad_u16 v11, v11, 1, v10 op_sel:[1,0,0,1]", |lane| (0x1234 + lane) << 16 | 0xabcd),
        ],
    );
    // v_swap_b16 v11.h, v11.l
    check(&[GFX1100], &[(".long 0x7f16cd0b", |_| 0xabcd_1234)]);
    // v_cvt_f16_u16 v11.h, v10.l
    check(
        &[GFX1100],
        &[(".long 0x7f16a10a", |lane| {
            u32::from(half::f16::from_f32(lane as f32).to_bits()) << 16 | 0xabcd
        })],
    );
}

#[test]
fn comparisons_that_set_exec() {
    let expected = |lane| if lane < 5 { 0 } else { OLD };
    check(
        &[GFX900],
        &[(
            "s_mov_b64 s[20:21], exec; v_cmpx_gt_u32 s[22:23], 5, v10; s_mov_b64 exec, s[22:23]; v_mov_b32 v11, 0; s_mov_b64 exec, s[20:21]",
            expected,
        )],
    );
    check(
        &[WIDE_GFX1100],
        &[(
            "s_mov_b64 s[20:21], exec; v_cmpx_gt_u32 5, v10; v_mov_b32 v11, 0; s_mov_b64 exec, s[20:21]",
            expected,
        )],
    );
}

#[test]
fn dual_issue_reads_before_it_writes() {
    check(
        &[GFX1100, GFX1201],
        &[
            (
                "v_mov_b32 v12, v10; v_dual_mov_b32 v11, v12 :: v_dual_mov_b32 v12, v11; v_sub_nc_u32 v11, v12, v11",
                |lane| OLD - lane,
            ),
            (
                "v_dual_mov_b32 v12, 5 :: v_dual_add_nc_u32 v11, 1, v10; v_dual_mov_b32 v12, 9 :: v_dual_add_nc_u32 v11, v12, v11",
                |lane| lane + 6,
            ),
        ],
    );
}

#[test]
fn lanes_exchange_values() {
    check(
        &[GFX900, GFX1030, WIDE_GFX1100, GFX1201],
        &[
            ("v_mov_b32_dpp v11, v10 quad_perm:[3,2,1,1]", |lane| {
                lane & !3 | [3, 2, 1, 1][lane as usize % 4]
            }),
            ("v_mov_b32_dpp v11, v10 row_shr:3", |lane| if lane % 16 < 3 { OLD } else { lane - 3 }),
            ("v_or_b32_dpp v11, v10, v11 row_shl:2 bound_ctrl:1", |lane| {
                OLD | if lane % 16 > 13 { 0 } else { lane + 2 }
            }),
            ("v_mov_b32_dpp v11, v10 row_ror:1 row_mask:0x2 bank_mask:0x1", |lane| match lane {
                16 => 31,
                17..20 => lane - 1,
                _ => OLD,
            }),
            ("v_mov_b32_dpp v11, v10 row_half_mirror", |lane| lane ^ 7),
            ("v_readlane_b32 s20, v10, 19; v_writelane_b32 v11, s20, 2", |lane| {
                if lane == 2 { 19 } else { OLD }
            }),
            ("ds_swizzle_b32 v11, v10 offset:swizzle(SWAP,8)", |lane| lane ^ 8),
            (
                "v_xor_b32 v12, 21, v10; v_lshlrev_b32 v12, 2, v12; ds_bpermute_b32 v11, v12, v10",
                |lane| lane ^ 21,
            ),
            (
                "v_xor_b32 v12, 6, v10; v_lshlrev_b32 v12, 2, v12; ds_permute_b32 v11, v12, v10",
                |lane| lane ^ 6,
            ),
        ],
    );
    check(
        &[GFX90A],
        &[
            ("v_mov_b32_dpp v11, v10 wave_ror:1", |lane| (lane + 63) % 64),
            ("v_mov_b32_dpp v11, v10 row_bcast:15 row_mask:0xa", |lane| {
                if lane & 16 != 0 { (lane & !15) - 1 } else { OLD }
            }),
            (
                "v_mov_b32_dpp v11, v10 row_bcast:31 row_mask:0xc",
                |lane| if lane >= 32 { 31 } else { OLD },
            ),
            (
                "v_accvgpr_write_b32 a3, v10; v_accvgpr_mov_b32 a1, a3; v_accvgpr_read_b32 v11, a1",
                |lane| lane,
            ),
        ],
    );
    check(
        &[GFX1030, WIDE_GFX1100],
        &[
            ("v_mov_b32_dpp v11, v10 dpp8:[7,6,5,4,3,2,1,1]", |lane| {
                lane & !7 | (7 - lane % 8).max(1)
            }),
            ("v_mov_b32_dpp v11, v10 row_xmask:5", |lane| lane ^ 5),
            ("s_mov_b32 s20, 0x76543210; v_permlanex16_b32 v11, v10, s20, -1", |lane| {
                (lane & !15 ^ 16) | if lane & 8 == 0 { lane % 8 } else { 15 }
            }),
        ],
    );
    check(&[WIDE_GFX1100], &[("v_permlane64_b32 v11, v10", |lane| lane ^ 32)]);
}

#[test]
fn dot_products_and_saturation() {
    check(
        &[GFX942, GFX1030],
        &[
            ("v_dot4_i32_i8 v11, v11, -1, v10", |lane| lane + 0x55 + 0x33 - 0x12 - 0x34),
            ("v_dot2_u32_u16 v11, v11, v11, -1 clamp", |_| u32::MAX),
            ("v_pk_sub_u16 v11, v11, v11 op_sel:[0,1] op_sel_hi:[1,0] clamp", |_| 0xabcd - 0x1234),
            ("v_mov_b32 v12, 0x40003c00; v_dot2_f32_f16 v11, v12, v12, 1.0 neg_hi:[1,0,0]", |_| {
                (-2_f32).to_bits()
            }),
        ],
    );
    check(
        &[GFX1100],
        &[("v_dot4_i32_iu8 v11, v11, -1, 0 neg_lo:[0,1,0]", |_| {
            -(0x12 + 0x34 + 0xab + 0xcd) as u32
        })],
    );
}

#[test]
fn rounding_and_denormal_modes() {
    macro_rules! in_mode {
        ($mode:literal, $assembly:literal) => {
            concat!(
                "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), ",
                $mode,
                "; v_mov_b32 v12, 1; ",
                $assembly
            )
        };
    }
    check(
        &[GFX900, GFX1100],
        &[
            (in_mode!("0xf0", "v_add_f32 v11, 1.0, v12"), |_| 0x3f80_0000),
            (in_mode!("0xf1", "v_add_f32 v11, 1.0, v12"), |_| 0x3f80_0001),
            (in_mode!("0xf2", "v_sub_f32 v11, -1.0, v12"), |_| 0xbf80_0001),
            (in_mode!("0xf3", "v_sub_f32 v11, 1.0, v12"), |_| 0x3f7f_ffff),
            (in_mode!("0xf2", "v_sub_f32 v11, v12, v12"), |_| 0x8000_0000),
            (in_mode!("0xf1", "v_mul_f32 v11, v12, v12"), |_| 1),
            (in_mode!("0xf3", "v_mov_b32 v12, 0x7f000000; v_fma_f32 v11, v12, v12, 0"), |_| {
                0x7f7f_ffff
            }),
            (in_mode!("0xf3", "v_cvt_f32_u32 v11, -1"), |_| 0x4f7f_ffff),
            (in_mode!("0xf4", "v_cvt_f16_f32 v11, v12; v_and_b32 v11, 0xffff, v11"), |_| 1),
            (
                in_mode!(
                    "0xf4",
                    "v_mov_b32 v13, 0; v_add_f64 v[12:13], 1.0, v[12:13]; v_mov_b32 v11, v12"
                ),
                |_| 1,
            ),
            (in_mode!("0xf0", "v_add_f32 v11, v12, v12"), |_| 2),
            (in_mode!("0xc0", "v_add_f32 v11, v12, v12"), |_| 0),
            (in_mode!("0xd0", "v_mov_b32 v12, 0x80800000; v_mul_f32 v11, 0.5, v12"), |_| {
                0x8000_0000
            }),
            (in_mode!("0xe0", "v_mov_b32 v12, 0x80800000; v_mul_f32 v11, 0.5, v12"), |_| {
                0x8040_0000
            }),
            (
                in_mode!("0x5a", "s_getreg_b32 s20, hwreg(HW_REG_MODE, 4, 4); v_mov_b32 v11, s20"),
                |_| 5,
            ),
            ("v_mov_b32 v12, 0x477fffff; v_cvt_pkrtz_f16_f32 v11, v12, -1.0", |_| 0xbc00_7bff),
            ("v_cvt_f32_u32 v12, v10; v_fma_f32 v11, v12, 0.5, -1.0 clamp", |lane| {
                (lane as f32 / 2.0 - 1.0).clamp(0.0, 1.0).to_bits()
            }),
        ],
    );
}

/// The manuals promise one unit in the last place.
#[test]
fn transcendentals_are_as_exact_as_the_hardware() {
    let source = "kernel void all(global const float *in, global float *out) {
        uint i = __builtin_amdgcn_workgroup_id_x() * 256 + __builtin_amdgcn_workitem_id_x();
        float x = in[i];
        out += 6 * i;
        out[0] = __builtin_amdgcn_exp2f(x), out[1] = __builtin_amdgcn_logf(x);
        out[2] = __builtin_amdgcn_rsqf(x), out[3] = __builtin_amdgcn_rcpf(x);
        out[4] = __builtin_amdgcn_sinf(x), out[5] = __builtin_amdgcn_cosf(x);
    }";
    let mut random = fastrand::Rng::with_seed(1);
    let mut inputs =
        vec![0.0, -0.0, 1.0, -1.0, 0.25, 1e-40, 1e38, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    inputs.resize_with(4096, || (random.f32() - 0.3) * 2_f32.powi(random.i32(-12..9)));
    let (input, out) = (upload(&inputs, "in"), zeros(6 * inputs.len()));
    Program::compile(GFX1100, source, "-O2").run(
        "all",
        4096,
        256,
        &[input.address(), out.address()],
    );
    let flush = |x: f32| if x.is_subnormal() { 0_f32.copysign(x) } else { x };
    for (&x, results) in inputs.iter().zip(download::<[f32; 6]>(&out)) {
        let (wide, angle) = (f64::from(flush(x)), f64::from(x).fract() * TAU);
        let exact =
            [wide.exp2(), wide.log2(), 1.0 / wide.sqrt(), 1.0 / wide, angle.sin(), angle.cos()];
        for (index, (result, exact)) in
            results.into_iter().zip(exact.map(|it| flush(it as f32))).enumerate()
        {
            let near_zero = index >= 4 && (result - exact).abs() < 1e-15;
            let close = result.to_bits().abs_diff(exact.to_bits()) <= 1
                || result.is_nan() && exact.is_nan();
            assert!(close || near_zero, "function {index} of {x:e} gave {result:e}, not {exact:e}");
        }
    }
}
