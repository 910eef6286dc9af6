//! Images and samplers, on the GPUs that have them.

use rocclr::image::{Addressing, ChannelOrder, ChannelType, ImageFormat, ImageShape, SamplerState};
use rocclr::{Gpu, Source, args};

use crate::support::{Bench, gpus};

const KERNELS: &str = "
    constant sampler_t wrapping = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
    kernel void shift(read_only image2d_t from, write_only image2d_t to) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        float2 source = (convert_float2(at) + (float2)(1.5f, 0.5f)) / convert_float2(get_image_dim(from));
        write_imagef(to, at, read_imagef(from, wrapping, source));
    }
    kernel void sample(read_only image2d_t from, sampler_t how, float2 at, global float4 *out) {
        *out = read_imagef(from, how, at);
    }";

/// gfx900 stands in as the wave64 GPU for those that have no images.
pub(crate) fn benches(text: &str, options: &str) -> impl Iterator<Item = Bench> {
    let with_images =
        |gpu: Gpu| if gpu.info().images { gpu } else { rocclr::open_gpu("emu:gfx900").unwrap() };
    gpus()
        .into_iter()
        .map(with_images)
        .map(move |gpu| Bench::new(gpu, Source::opencl("test.cl", text), options))
}

#[test]
fn a_static_sampler_wraps_and_formats_convert() {
    for bench in benches(KERNELS, "") {
        let shape = ImageShape::D2 { width: 16, height: 16 };
        let image = |order| {
            bench.gpu.image(shape, ImageFormat { order, channel: ChannelType::Unorm8 }).unwrap()
        };
        let (from, to) = (image(ChannelOrder::Rgba), image(ChannelOrder::Bgra));
        let pixels: Vec<[u8; 4]> = (0..=255).map(|at| [at % 16, at / 16, 200, at]).collect();
        bench.stream.write_image(&from, &pixels).unwrap();
        bench.run("shift", [16, 16], args![from, to]);
        let mut shifted = vec![[0u8; 4]; 256];
        bench.stream.read_image(&to, &mut shifted).unwrap();
        let wanted = (0..256)
            .map(|at| pixels[at / 16 * 16 + (at + 1) % 16])
            .map(|[r, g, b, a]| [b, g, r, a]);
        assert_eq!(shifted, Vec::from_iter(wanted));
    }
}

#[test]
fn a_sampler_argument_filters_and_clamps() {
    for bench in benches(KERNELS, "") {
        let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Float };
        let image = bench.gpu.image(ImageShape::D2 { width: 2, height: 2 }, format).unwrap();
        bench.stream.write_image(&image, &[1f32, 2.0, 4.0, 8.0]).unwrap();
        let sample = |addressing, linear, at: [f32; 2]| {
            let sampler = bench.gpu.sampler(SamplerState { normalized: false, addressing, linear });
            let out = bench.zeros::<f32>(4);
            bench.run("sample", 1, args![image, sampler.unwrap(), at, out]);
            bench.read(&out)
        };
        assert_eq!(sample(Addressing::ClampToEdge, true, [1.0, 1.0]), [3.75, 0.0, 0.0, 1.0]);
        assert_eq!(sample(Addressing::ClampToEdge, false, [9.0, 0.5]), [2.0, 0.0, 0.0, 1.0]);
        assert_eq!(sample(Addressing::ClampToBorder, false, [9.0, 0.5]), [0.0, 0.0, 0.0, 1.0]);
    }
}

#[test]
fn a_gpu_without_images_says_so() {
    let refusal = rocclr::open_gpu("emu:gfx942").unwrap().sampler(SamplerState::default()).err();
    assert!(refusal.unwrap().to_string().contains("emu:gfx942 (emulated gfx942) has no image"));
}
