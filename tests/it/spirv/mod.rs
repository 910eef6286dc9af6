//! SPIR-V and SPIR, built and run.

mod parts;

use rocclr::elfio::Qualifiers;
use rocclr::image::{ChannelOrder, ChannelType, ImageFormat, ImageShape};
use rocclr::program::{Binary, Linked};
use rocclr::spirv::{SpecializeError, specialize};
use rocclr::{Argument, Grid, Program, Source, args};

use crate::support::{Bench, gpus, tool};

pub(crate) fn to_spir(source: &str, options: &str) -> Vec<u8> {
    let clang = "clang-15 -target spir64 -Xclang -no-opaque-pointers -c -emit-llvm";
    tool(
        &format!("{clang} -fno-discard-value-names {options} in.cl -o out"),
        "in.cl",
        source.as_bytes(),
    )
}

pub(crate) fn to_spirv(source: &str, options: &str) -> Vec<u8> {
    tool("llvm-spirv-15 in.bc -o out", "in.bc", &to_spir(source, options))
}

fn binary(bytes: Vec<u8>) -> Binary {
    Binary::new("test", bytes).unwrap()
}

fn with_images(bytes: Vec<u8>) -> Bench {
    Bench::new(rocclr::open_gpu("emu:gfx1030").unwrap(), binary(bytes), "")
}

#[test]
fn kernels_give_what_their_source_gives() {
    let source = include_str!("features.cl");
    let modules = ["-O0", "-O2"].map(|level| to_spirv(source, &format!("-cl-std=CL2.0 {level}")));
    let mut random = fastrand::Rng::with_seed(1);
    let words: Vec<u32> = (0..256).map(|_| random.u32(..)).collect();
    let results = |bench: Bench| {
        ["structures", "control", "numbers", "together"].map(|kernel| {
            let (input, out) = (bench.stream.upload(&words).unwrap(), bench.zeros::<u32>(64 * 64));
            bench.run(kernel, Grid::blocks(1, 64), args![input, out]);
            (kernel, bench.read(&out))
        })
    };
    for gpu in gpus() {
        let direct = results(Bench::new(
            gpu.clone(),
            Source::opencl("features.cl", source),
            "-cl-std=CL2.0",
        ));
        for module in &modules {
            for ((kernel, got), (_, wanted)) in
                results(Bench::new(gpu.clone(), binary(module.clone()), "")).iter().zip(&direct)
            {
                got.chunks(64)
                    .zip(wanted.chunks(64))
                    .for_each(|(got, wanted)| assert_eq!(got, wanted, "{kernel}"));
            }
        }
    }
}

const ADD: &str = r#"
    typedef struct { char c; long n; } Step;
    __attribute__((reqd_work_group_size(2, 1, 1), vec_type_hint(float4)))
    kernel void add(global const uint *restrict from, global volatile int *to, local int *tile, Step step, uchar few) {
        size_t id = get_global_id(0);
        tile[id] = from[id];
        to[id] = tile[id] + step.n + step.c + few;
        if (id == 1) printf("%s: %d%% %.1f %v2hhd\n", "sum", to[id], 1.5f, (char2)(-1, 2));
    }"#;

#[test]
fn signatures_and_printf_survive_spirv_and_spir() {
    let spirv = to_spirv(ADD, "");
    let swapped = spirv.chunks(4).flat_map(|word| word.iter().rev()).copied().collect();
    // Only SPIR says that integers are unsigned, or what a typedef was called.
    let lossy = ["int*", "int*", "int*", "struct Step", "uchar"];
    let exact = ["uint*", "int*", "int*", "Step", "uchar"];
    for (module, types) in [(spirv, lossy), (swapped, lossy), (to_spir(ADD, ""), exact)] {
        let bench = Bench::new(rocclr::default_gpu().unwrap(), binary(module), "");
        let kernel = bench.module.kernel("add").unwrap();
        let (metadata, arguments) = (kernel.metadata(), &kernel.metadata().arguments[..5]);
        assert_eq!(
            Vec::from_iter(arguments.iter().map(|it| &it.name)),
            ["from", "to", "tile", "step", "few"]
        );
        assert_eq!(Vec::from_iter(arguments.iter().map(|it| &it.type_name)), types);
        assert_eq!(arguments[0].qualifiers, Qualifiers::CONST | Qualifiers::RESTRICT);
        assert!(arguments[1].qualifiers.contains(Qualifiers::VOLATILE));
        assert_eq!(metadata.reqd_workgroup_size, Some([2, 1, 1]));
        assert_eq!(metadata.vec_type_hint.as_deref(), Some("float4"));

        let (from, to) = (bench.stream.upload(&[1, 2]).unwrap(), bench.zeros::<i32>(2));
        bench.run("add", 2, args![from, to, Argument::local::<i32>(2), [10i64, 100], 200u8]);
        assert_eq!(bench.read(&to), [311, 312]);
        assert_eq!(bench.take_printed(), "sum: 312% 1.5 -1,2\n");
    }
}

#[test]
fn spirv_and_opencl_call_each_other() {
    let spirv = to_spirv(
        "int outside(local int *, char);
         int inside(int n) { return n + 1; }
         kernel void test(global int *out) { local int n; n = 40; *out = outside(&n, -1); }",
        "",
    );
    let opencl =
        "int inside(int); int outside(local int *n, char less) { return inside(*n) - less; }";
    for gpu in gpus() {
        let (toolchain, target) = (rocclr::toolchain(), gpu.target());
        let alone = toolchain.build(binary(spirv.clone()), &target, "").unwrap_err().to_string();
        assert!(alone.contains("outside"), "{alone}");
        let objects =
            [Program::from(binary(spirv.clone())), Source::opencl("other.cl", opencl).into()];
        let objects = objects.map(|program| toolchain.compile(program, &target, "").unwrap());
        let Linked::Executable(linked) = toolchain.link(objects, &target, "").unwrap() else {
            unreachable!()
        };
        let bench = Bench::new(gpu, linked, "");
        let out = bench.zeros::<i32>(1);
        bench.run("test", 1, args![out]);
        assert_eq!(bench.read(&out), [42]);
    }
}

#[test]
fn subnormals_are_flushed_on_request_in_a_build_and_in_a_compile() {
    let module = to_spirv("kernel void test(global float *x) { x[0] *= x[1]; }", "");
    let (toolchain, gpu) = (rocclr::toolchain(), rocclr::default_gpu().unwrap());
    for (options, wanted) in [("", f32::MIN_POSITIVE / 2.0), ("-cl-denorms-are-zero", 0.0)] {
        let object = toolchain.compile(binary(module.clone()), &gpu.target(), options).unwrap();
        for program in [Program::from(binary(module.clone())), object.into()] {
            let bench = Bench::new(gpu.clone(), program, options);
            let x = bench.stream.upload(&[f32::MIN_POSITIVE, 0.5]).unwrap();
            bench.run("test", 1, args![x]);
            assert_eq!(bench.read(&x)[0], wanted, "{options}");
        }
    }
}

#[test]
fn images_are_sampled_written_and_described() {
    let source = "
        constant sampler_t wrapping = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
        kernel void test(read_only image2d_t from, write_only image2d_t to, global int *out) {
            write_imagei(to, (int2)(out[0] + 1, out[1]), read_imagei(from, wrapping, (float2)(1.9f, 0.1f)));
            out[0] = get_image_width(from), out[1] = get_image_dim(from).y;
            out[2] = get_image_channel_order(from) == CLK_R;
            out[3] = get_image_channel_data_type(from) == CLK_SIGNED_INT32;
        }";
    let bench = with_images(to_spirv(source, ""));
    let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Int32 };
    let [from, to] =
        [(); 2].map(|()| bench.gpu.image(ImageShape::D2 { width: 3, height: 1 }, format).unwrap());
    bench.stream.write_image(&from, &[1, 2, -3]).unwrap();
    let (out, mut pixels) = (bench.zeros::<i32>(4), [0; 3]);
    bench.run("test", 1, args![from, to, out]);
    bench.stream.read_image(&to, &mut pixels).unwrap();
    assert_eq!((pixels, bench.read(&out)), ([0, -3, 0], vec![3, 1, 1, 1]));
}

#[test]
fn pipes_carry_packets() {
    let source = "
        kernel void put(write_only pipe int to) {
            int n = 20;
            write_pipe(to, &n);
            reserve_id_t room = reserve_write_pipe(to, 1);
            if (is_valid_reserve_id(room)) n = 22, write_pipe(to, room, 0, &n), commit_write_pipe(to, room);
        }
        kernel void take(read_only pipe int from, global int *out) {
            out[0] = get_pipe_num_packets(from);
            read_pipe(from, out + 1), read_pipe(from, out + 2);
        }";
    let bench = with_images(to_spirv(source, "-cl-std=CL2.0"));
    let (pipe, out) = (bench.gpu.pipe(4, 8).unwrap(), bench.zeros::<i32>(3));
    bench.run("put", 1, args![pipe]);
    bench.run("take", 1, args![pipe, out]);
    assert_eq!(bench.read(&out), [2, 20, 22]);
}

#[test]
fn specialization_constants_have_defaults_and_can_be_set() {
    let text = r#"OpCapability Addresses
        OpCapability Kernel
        OpMemoryModel Physical64 OpenCL
        OpEntryPoint Kernel %main "test"
        OpDecorate %n SpecId 7
        OpDecorate %negate SpecId 8
        %void = OpTypeVoid
        %bool = OpTypeBool
        %int = OpTypeInt 32 0
        %pointer = OpTypePointer CrossWorkgroup %int
        %signature = OpTypeFunction %void %pointer
        %n = OpSpecConstant %int 3
        %negate = OpSpecConstantFalse %bool
        %square = OpSpecConstantOp %int IMul %n %n
        %minus = OpSpecConstantOp %int SNegate %square
        %chosen = OpSpecConstantOp %int Select %negate %minus %square
        %main = OpFunction %void None %signature
        %out = OpFunctionParameter %pointer
        %entry = OpLabel
        OpStore %out %chosen
        OpReturn
        OpFunctionEnd"#;
    let module = tool("spirv-as in -o out", "in", text.as_bytes());
    let set = specialize(&specialize(&module, 7, &5i32.to_le_bytes()).unwrap(), 8, &[1]).unwrap();
    assert_eq!(specialize(&module, 9, &[1]), Err(SpecializeError::UnknownId(9)));
    assert_eq!(
        specialize(&module, 7, &[1]),
        Err(SpecializeError::WrongSize { wanted: 4, given: 1 })
    );
    for (module, wanted) in [(module, 9), (set, -25)] {
        let bench = Bench::new(rocclr::default_gpu().unwrap(), binary(module), "");
        let out = bench.zeros::<i32>(1);
        bench.run("test", 1, args![out]);
        assert_eq!(bench.read(&out), [wanted]);
    }
}

#[test]
fn constants_are_worked_out_from_floats_vectors_and_structures() {
    let module = tool("spirv-as in -o out", "in", include_bytes!("constants.spvasm"));
    let bench = Bench::new(rocclr::default_gpu().unwrap(), binary(module), "");
    let out = bench.zeros::<i32>(4);
    bench.run("test", 1, args![out]);
    assert_eq!(bench.read(&out), [-14, 0, 2, 14]);
}
