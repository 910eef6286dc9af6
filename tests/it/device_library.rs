//! AMD's device library reaches instructions that plain C does not. On the emulator it must agree
//! with the host.

use rocclr::args;
use rocclr::image::{ChannelOrder, ChannelType, ImageFormat, ImageShape};

use crate::support::{hip, opencl};

const ITEMS: usize = 1024;

/// Numbers of both signs, from 2^-`range` to 2^`range`.
fn numbers(range: i32) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(range as u64);
    (0..ITEMS).map(|_| (random.f64() - 0.4) * 2_f64.powi(random.i32(-range..range))).collect()
}

#[test]
fn functions_of_doubles_are_within_their_bounds() {
    type Function = (&'static str, fn(f64) -> f64);
    let functions: [Function; 12] = [
        ("sin(x)", f64::sin),
        ("cos(x)", f64::cos),
        ("tan(x)", f64::tan),
        ("exp(x)", f64::exp),
        ("log(x)", f64::ln),
        ("atan(x)", f64::atan),
        ("cbrt(x)", f64::cbrt),
        ("tanh(x)", f64::tanh),
        ("rsqrt(x)", |x| 1.0 / x.sqrt()),
        ("pow(x, 0.3)", |x| x.powf(0.3)),
        ("fmod(x, 0.7)", |x| x % 0.7),
        ("hypot(x, 3)", |x| x.hypot(3.0)),
    ];
    let source = format!(
        "kernel void all(global const double *in, global double *out) {{
            double x = in[get_global_id(0)], results[] = {{{}}};
            for (int i = 0; i < 12; i++) out[12 * get_global_id(0) + i] = results[i];
        }}",
        functions.map(|(text, _)| text).join(", ")
    );
    for bench in opencl(&source, "") {
        for inputs in [numbers(10), numbers(1020)] {
            let (input, out) =
                (bench.stream.upload(&inputs).unwrap(), bench.zeros::<[f64; 12]>(ITEMS));
            bench.run("all", ITEMS, args![input, out]);
            for (&x, results) in inputs.iter().zip(bench.read(&out)) {
                for ((text, function), result) in functions.into_iter().zip(results) {
                    let wanted = function(x);
                    let close = result.to_bits().abs_diff(wanted.to_bits()) <= 5;
                    assert!(
                        close || result.is_nan() && wanted.is_nan(),
                        "{text} of {x:e} is {result:e}, not {wanted:e}"
                    );
                }
            }
        }
    }
}

#[test]
fn conversions_and_flushed_division_round_as_asked() {
    let source = "kernel void all(global const double *in, global float4 *out) {
        double x = in[get_global_id(0)];
        out[get_global_id(0)] = (float4)(convert_float_rtn(x), convert_float_rtp(x), convert_float_rtz(x), 3 / (float)x);
    }";
    let inputs = numbers(120);
    for bench in opencl(source, "-cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt") {
        let (input, out) = (bench.stream.upload(&inputs).unwrap(), bench.zeros::<[f32; 4]>(ITEMS));
        bench.run("all", ITEMS, args![input, out]);
        for (&x, results) in inputs.iter().zip(bench.read(&out)).filter(|(x, _)| x.abs() > 1e-37) {
            let near = x as f32;
            let down = if f64::from(near) > x { near.next_down() } else { near };
            let up = if f64::from(near) < x { near.next_up() } else { near };
            assert_eq!(results, [down, up, if x < 0.0 { up } else { down }, 3.0 / near], "{x:e}");
        }
    }
}

#[test]
fn work_groups_reduce_and_scan() {
    let source = "kernel void all(global int4 *out) {
        int x = get_local_id(0) * 37 % 101;
        out[get_global_id(0)] = (int4)(work_group_reduce_add(x), work_group_scan_inclusive_max(x),
                                       work_group_scan_exclusive_add((long)x), work_group_broadcast(x, 70));
    }";
    let values: Vec<i32> = (0..200).map(|item| item * 37 % 101).collect();
    let wanted = (0..200).map(|item| {
        let most = *values[..=item].iter().max().unwrap();
        [values.iter().sum(), most, values[..item].iter().sum(), values[70]]
    });
    for bench in opencl(source, "-cl-std=CL2.0") {
        let out = bench.zeros::<[i32; 4]>(200);
        bench.run("all", rocclr::Grid::from(200).local(200), args![out]);
        assert_eq!(bench.read(&out), Vec::from_iter(wanted.clone()));
    }
}

#[test]
fn hip_shuffles_and_votes_in_unoptimised_code_too() {
    // At -O0 LLVM 19 fails on the gfx9 branch of `__syncthreads_count`, under AMD's hiprtc too.
    let source = "#ifndef __OPTIMIZE__
    #define __syncthreads_count(vote) __popcll(__ballot(vote))
    #endif
    extern \"C\" __global__ void all(uint4 *out) {
        unsigned x = threadIdx.x * threadIdx.x;
        out[threadIdx.x] = {__shfl_xor(x, 5), __shfl_up(x, 2, 16), __popcll(__ballot(x % 3)), (unsigned)__syncthreads_count(x & 1)};
    }";
    let wanted = (0..32_u32).map(|lane| {
        [(lane ^ 5).pow(2), (if lane % 16 < 2 { lane } else { lane - 2 }).pow(2), 21, 16]
    });
    for bench in ["-O0", "-O3"].into_iter().flat_map(|level| hip(source, level)) {
        let out = bench.zeros::<[u32; 4]>(32);
        bench.run("all", rocclr::Grid::from(32).local(32), args![out]);
        assert_eq!(bench.read(&out), Vec::from_iter(wanted.clone()));
    }
}

#[test]
fn images_convert_blend_and_have_a_transparent_border() {
    let source = "
        #pragma OPENCL EXTENSION cl_khr_fp16 : enable
        kernel void fill(write_only image3d_t cube, write_only image1d_buffer_t line) {
            int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
            write_imageh(cube, at, (half4)(convert_half3(at.xyz), -1));
            write_imagef(line, at.x, (float4)(-2, 0.5f, at.x, 1));
        }
        constant sampler_t blend = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
        kernel void read(read_only image3d_t cube, read_only image1d_buffer_t line, global float4 *out) {
            out[0] = read_imagef(cube, blend, (float4)(0.75f, 1, 1.25f, 0));
            out[1] = read_imagef(cube, blend, (float4)(2, 1.5f, 0.5f, 0));
            out[2] = convert_float4(read_imageh(cube, (int4)(1, 0, 1, 0)));
            out[3] = read_imagef(line, 1) * 127;
        }";
    for bench in crate::images::benches(source, "-cl-std=CL2.0") {
        let image =
            |shape, order, channel| bench.gpu.image(shape, ImageFormat { order, channel }).unwrap();
        let cube = image(
            ImageShape::D3 { width: 2, height: 2, depth: 2 },
            ChannelOrder::Rgba,
            ChannelType::Half,
        );
        let line =
            image(ImageShape::D1Buffer { width: 2 }, ChannelOrder::Bgra, ChannelType::Snorm8);
        let (out, mut stored) = (bench.zeros::<[f32; 4]>(4), [[0_i8; 4]; 2]);
        bench.run("fill", [2, 2, 2], args![cube, line]);
        bench.run("read", 1, args![cube, line, out]);
        bench.stream.read_image(&line, &mut stored).unwrap();
        assert_eq!(stored, [[0, 64, -127, 127], [127, 64, -127, 127]]);
        let wanted = [
            [0.25, 0.5, 0.75, -1.0],
            [0.5, 0.5, 0.0, -0.5],
            [1.0, 0.0, 1.0, -1.0],
            [-127.0, 64.0, 127.0, 127.0],
        ];
        assert_eq!(bench.read(&out), wanted);
    }
}
