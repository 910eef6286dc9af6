//! Signatures, calls, variables, linking, memory, lanes and images.

use rocclr::elfio::Qualifiers;
use rocclr::image::{Addressing, ChannelOrder, ChannelType, ImageFormat, ImageShape, SamplerState};
use rocclr::program::Linked;
use rocclr::{Argument, Gpu, Grid, Program, Source, args};

use super::{HEADER, benches, module, row_kernel};
use crate::support::{Bench, gpus};

#[test]
fn pragmas_give_an_opencl_signature_and_hidden_arguments_are_served() {
    let text = include_str!("kernels/opencl.hsail");
    let options = ["-code-object-version=4", "-code-object-version=5", "-O0"];
    for bench in options.into_iter().flat_map(|options| benches(text, options)) {
        let kernel = bench.module.kernel("mirror").unwrap();
        let metadata = kernel.metadata();
        let listed = metadata.arguments.iter().filter(|it| !it.name.is_empty());
        let listed: Vec<_> =
            listed.map(|it| format!("{} {} {}", it.type_name, it.name, it.size)).collect();
        let wanted = [
            "int* from 8",
            "int* to 8",
            "int* tile 4",
            "char bias 1",
            "struct Line line 8",
            "int3 extra 16",
        ];
        assert_eq!(listed, wanted);
        assert_eq!(metadata.arguments[0].qualifiers, Qualifiers::CONST | Qualifiers::RESTRICT);
        assert_eq!(metadata.arguments[1].qualifiers, Qualifiers::VOLATILE);
        assert_eq!(metadata.reqd_workgroup_size, Some([64, 1, 1]));
        assert_eq!(metadata.workgroup_size_hint, Some([32, 2, 1]));
        assert_eq!(metadata.vec_type_hint.as_deref(), Some("float4"));

        let (from, to) =
            (bench.stream.upload(&Vec::from_iter(0..133)).unwrap(), bench.zeros::<i32>(133));
        let tile = Argument::local::<i32>(64);
        bench.run(
            "mirror",
            Grid::new(128).offset(5),
            args![from, to, tile, -2i8, [3, 1000], [0, 0, 10, 0]],
        );
        let wanted = (0..128).map(|at| (5 + (at ^ 63)) * 3 + 1000 - 20);
        assert_eq!(bench.read(&to)[5..], Vec::from_iter(wanted));
        assert_eq!(bench.take_printed(), "first: 1184;\n");
    }
}

#[test]
fn functions_recurse_and_share_the_modules_variables() {
    for bench in benches(include_str!("kernels/calls.hsail"), "") {
        bench.gpu.set_stack_size(8192);
        let out = bench.zeros::<[u32; 3]>(40);
        bench.run("choose", 40, args![out, 7u32]);
        let wanted = (0..40).map(|n| {
            let looked_up = [10 + 10 * (n % 4), 1000, 7][n as usize % 3];
            if n % 2 == 0 { [n * (n + 1) / 2, n + 1, looked_up] } else { [7 * n, 0, looked_up] }
        });
        assert_eq!(bench.read(&out), Vec::from_iter(wanted));
        assert_eq!(bench.read(&bench.module.global::<u32>("total").unwrap()), [5 + 780]);
    }
}

#[test]
fn modules_link_with_each_other_and_with_opencl() {
    let function = "prog function &twice(arg_u32 %out)(arg_u32 %in)";
    let library = format!(
        "{HEADER}{function} {{ ld_arg_u32 $s0, [%in]; add_u32 $s0, $s0, $s0; st_arg_u32 $s0, [%out]; ret; }};"
    );
    let code = "ld_global_u32 $s0, [&seed];
        { arg_u32 %out; arg_u32 %in; st_arg_u32 $s0, [%in]; call &twice(%out)(%in); ld_arg_u32 $s0, [%out]; }
        st_global_u32 $s0, [$d9];";
    let user = row_kernel(4, code).replacen(
        '\n',
        &format!("\ndecl {function}; decl prog global_u32 &seed;"),
        1,
    );
    for gpu in gpus() {
        let (toolchain, target) = (rocclr::toolchain(), gpu.target());
        let alone = toolchain.build(module(&user), &target, "").unwrap_err().to_string();
        assert!(alone.contains("&twice") && alone.contains("seed"), "{alone}");
        let seed = Source::opencl("seed.cl", "global uint seed = 21;");
        let objects: [Program; 3] = [
            toolchain.compile(seed, &target, "-cl-std=CL2.0").unwrap().into(),
            toolchain.compile(module(&library), &target, "").unwrap().into(),
            module(&user).into(),
        ];
        let Linked::Executable(linked) = toolchain.link(objects, &target, "").unwrap() else {
            unreachable!()
        };
        let bench = Bench::new(gpu, linked, "");
        let out = bench.zeros::<u32>(1);
        bench.run("test", 1, args![out]);
        assert_eq!(bench.read(&out), [42]);
    }
}

/// Runs code that leaves its answers in `$s0` and up, and gives each work-item's.
fn answers<const N: usize>(bench: &Bench, grid: Grid, work_items: usize) -> Vec<[u32; N]> {
    let out = bench.zeros::<u32>(N * work_items);
    bench.run("test", grid, args![out]);
    bench.read(&out).as_chunks().0.to_vec()
}

fn asking(count: usize, code: &str) -> String {
    let stores: String =
        (0..count).map(|n| format!("st_global_u32 $s{n}, [$d9 + {}];", 4 * n)).collect();
    row_kernel(4 * count, &format!("{code}\n{stores}"))
}

#[test]
fn work_items_know_their_place_in_a_ragged_grid() {
    let code = "dim_u32 $s0; gridsize_u32 $s1, 1; gridgroups_u32 $s2, 0; workgroupsize_u32 $s3, 0;
        currentworkgroupsize_u32 $s4, 0; workgroupid_u32 $s5, 1; workitemabsid_u32 $s6, 0;
        workitemflatid_u32 $s7; currentworkitemflatid_u32 $s8;";
    for bench in benches(&asking(9, code), "") {
        let wanted = (0..50).map(|at| {
            let (x, y, width) = (at % 10, at / 10, if at % 10 < 8 { 4 } else { 2 });
            [2, 5, 3, 4, width, y / 2, x, y % 2 * 4 + x % 4, y % 2 * width + x % 4]
        });
        let grid = Grid::new([10, 5]).local([4, 2]).offset([100, 200]);
        assert_eq!(answers(&bench, grid, 50), Vec::from_iter(wanted));
    }
}

#[test]
fn active_lanes_count_and_exchange() {
    let code = "mov_u32 $s0, 0; mov_u32 $s1, 0; mov_u32 $s2, 0; mov_u32 $s3, 0; mov_u32 $s4, 0;
        mov_u32 $s5, WAVESIZE; laneid_u32 $s6;
        rem_u32 $s7, $s6, 3; cmp_eq_b1_u32 $c0, $s7, 0; cbr_b1 $c0, @out;
        cmp_eq_b1_u32 $c1, $s7, 1;
        activelaneid_u32 $s0; activelanecount_u32_b1 $s1, $c1;
        activelanemask_v4_b64_b1 ($d0, $d1, $d2, $d3), $c1; expand_v2_b32_b64 ($s2, $s3), $d0;
        add_u32 $s8, $s6, 20; activelanepermute_b32 $s4, $s6, $s8, 999, 0;
        @out:";
    let text = asking(7, code);
    let wide = |gpu: Gpu| {
        let toolchain = rocclr::toolchain().with_settings(|settings| settings.wave64 = true);
        let built = toolchain.build(module(&text), &gpu.target(), "").unwrap();
        Bench::new(gpu, built, "")
    };
    for bench in benches(&text, "").chain(gpus().into_iter().map(wide)) {
        let size = bench.module.kernel("test").unwrap().metadata().wavefront_size;
        let mask: u64 = (1..size).step_by(3).map(|lane| 1 << lane).sum();
        let wanted = (0..64).map(|at| at % size).map(|lane| {
            let sender = Some((lane + 20) % size).filter(|from| from % 3 != 0).unwrap_or(999);
            match lane % 3 {
                0 => [0, 0, 0, 0, 0, size, lane],
                _ => [
                    lane - lane / 3 - 1,
                    mask.count_ones(),
                    mask as u32,
                    (mask >> 32) as u32,
                    sender,
                    size,
                    lane,
                ],
            }
        });
        assert_eq!(answers(&bench, Grid::blocks(1, 64), 64), Vec::from_iter(wanted));
    }
}

#[test]
fn segments_convert_and_atomics_wrap() {
    let code = "st_v3_group_u32 (0, 0, 7), [%shared]; barrier;
        atomicnoret_wrapinc_group_rlx_wg_u32 [%shared], 9;
        atomicnoret_wrapdec_group_rlx_wg_u32 [%shared][4], 9;
        lda_group_u32 $s9, [%shared][8]; stof_group_u64_u32 $d0, $s9;
        workitemid_u32 $s8, 0; neg_s32 $s8, $s8; atomicnoret_min_scar_wg_s32 [$d0], $s8;
        memfence_scar_wg; barrier;
        ld_v3_group_u32 ($s0, $s1, $s2), [%shared];
        alloca_align(4)_u32 $s10, 8; st_private_u32 5, [$s10 + 4]; ld_private_u32 $s10, [$s10 + 4];
        lda_private_u32 $s9, [%own]; stof_private_u64_u32 $d1, $s9; st_u32 $s10, [$d1];
        ftos_private_u32_u64 $s9, $d1; ld_private_u32 $s3, [$s9];
        segmentp_group_b1_u64 $c0, $d0; cvt_u32_b1 $s4, $c0;
        segmentp_global_b1_u64 $c0, $d1; cvt_u32_b1 $s5, $c0;
        nullptr_group_u32 $s9; stof_group_u64_u32 $d2, $s9; cvt_b1_u64 $c0, $d2; cvt_u32_b1 $s6, $c0;";
    let text = asking(7, code).replacen('{', "{ group_u32 %shared[3]; private_u32 %own;", 1);
    for bench in benches(&text, "") {
        assert_eq!(
            answers(&bench, Grid::blocks(1, 73), 73),
            [[3, 7, -72i32 as u32, 5, 1, 0, 0]; 73]
        );
    }
}

#[test]
fn instructions_that_gcc_cannot_check_follow_the_manual() {
    let code = "mov_b32 $s0, 0x11223344; add_ss_sat_u8x4 $s0, u8x4(1, 1, 1, 200), u8x4(2, 2, 2, 100);
        mul24hi_s32 $s1, -0x400000, 0x400; mad24hi_u32 $s2, 0xffffff, 0xffffff, 1;
        packcvt_u8x4_f32 $s3, -1.0f, 2.5f, 3.5f, 300.0f;
        sadhi_u16x2_u8x4 $s4, u8x4(9, 0, 0, 1), u8x4(0, 0, 4, 0), u16x2(1, 2);
        fract_f32 $s5, -1.0e-20f; fract_f32 $s6, 0Fff800000; neg_s_s8x4 $s7, s8x4(-128, -1, 0, 5); and_b32 $s7, $s7, 255;
        mul_ftz_f16 $s8, 0H0400, 0.5h; max_f32 $s9, 0F7fc00000, 2.0f; nexp2_f32 $s10, 3.0f;
        combine_v2_b64_b32 $d0, (1, 2); shr_u64 $d0, $d0, 32; cvt_u32_u64 $s11, $d0; rem_s32 $s12, -2147483648, -1;
        mulhi_s32 $s13, -2, 3; mulhi_u32 $s14, -2, 3;
        class_b1_f64 $c0, -1.0e-200, 0x008; cvt_s32_b1 $s15, $c0;";
    let wanted = [
        0x1122_33ff,
        !0,
        0x1_0000,
        0xff04_0200,
        0xf_0002,
        0x3f7f_ffff,
        0x8000_0000,
        0xfb,
        0,
        2f32.to_bits(),
        8f32.to_bits(),
        2,
        0,
        !0,
        2,
        !0,
    ];
    for bench in benches(&asking(16, code), "") {
        assert_eq!(answers(&bench, Grid::new(1), 1), [wanted]);
    }
}

#[test]
fn signals_and_queue_indices_are_where_amd_keeps_them() {
    let code = "st_global_u64 $d9, [$d9 + 248]; ld_global_sig64 $d0, [$d9 + 248];
        signal_add_scar_s64_sig64 $d1, $d0, 5; signal_wait_eq_scacq_s64_sig64 $d2, $d0, 15;
        addqueuewriteindex_global_rlx_u64 $d3, [$d9], 2; stqueuereadindex_global_screl_u64 [$d9], 77;
        st_v3_global_u64 ($d1, $d2, $d3), [$d9 + 200];";
    for bench in benches(&row_kernel(0, code), "") {
        let mut memory = [0u64; 32];
        (memory[0], memory[1], memory[7]) = (1, 10, 40);
        let buffer = bench.stream.upload(&memory).unwrap();
        bench.run("test", 1, args![buffer]);
        assert_eq!(
            [1, 7, 16, 25, 26, 27].map(|at| bench.read(&buffer)[at]),
            [15, 42, 77, 10, 15, 40]
        );
    }
}

#[test]
fn images_are_read_written_and_described() {
    let gpu = rocclr::open_gpu("emu:gfx1030").unwrap();
    let bench = Bench::new(gpu, module(include_str!("kernels/images.hsail")), "");
    let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Float };
    let [from, to] =
        [(); 2].map(|()| bench.gpu.image(ImageShape::D2 { width: 2, height: 2 }, format).unwrap());
    bench.stream.write_image(&from, &[1f32, 2.0, 4.0, 8.0]).unwrap();
    let state =
        SamplerState { normalized: false, addressing: Addressing::ClampToEdge, linear: true };
    let (sampler, out) = (bench.gpu.sampler(state).unwrap(), bench.zeros::<u32>(10));
    bench.run("copy", [2, 2], args![from, to, sampler, out]);
    let mut pixels = [0f32; 4];
    bench.stream.read_image(&to, &mut pixels).unwrap();
    assert_eq!(pixels, [2.0, 8.0, 4.0, 16.0]);
    assert_eq!(bench.read(&out), [2, 6, 2, 15, 3, 1, 0, 1, 0, 1]);
}
