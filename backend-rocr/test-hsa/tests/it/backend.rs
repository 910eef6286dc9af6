//! Discovery, copies and faults.

use std::time::Duration;

use rocclr::device::{Device, DeviceError, MemoryKind};
use rocclr::image::{ChannelOrder, ChannelType, ImageFormat, ImageShape};
use rocclr::{Argument, Module, RunError, Stream, args};
use rocclr_backend_rocr::Fault;

use crate::{build, device, in_child, loaded};

fn start(
    stream: &Stream,
    module: &Module,
    name: &str,
    arguments: &[Argument],
) -> Result<(), RunError> {
    // SAFETY: the GPU is emulated, and checks every access.
    unsafe { stream.launch(&module.kernel(name)?, 1, arguments) }
}

fn fault(result: Result<impl Sized, RunError>) -> Fault {
    match result.err().expect("it should fail") {
        RunError::Device(DeviceError::Fault(fault)) => {
            fault.downcast_ref::<Fault>().unwrap().clone()
        }
        other => panic!("{other}"),
    }
}

fn passes_in_child(variables: &[(&str, &str)], body: impl FnOnce()) {
    let output = in_child(variables, body);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn agents_describe_themselves() {
    let [first, second, third] = [0, 1, 2].map(|index| device(index).unwrap().info().clone());
    assert_eq!(first.to_string(), "rocr:0 (emulated GPU, gfx1030)");
    assert_eq!(second.target.to_string(), "gfx90a:sramecc+:xnack-");
    assert_eq!((first.limits.lds_bytes, first.memory_bytes), (65536, 4 << 30));
    assert_eq!([first.images, first.host_atomics, third.host_atomics], [true, true, false]);
    assert!(device(3).err().unwrap().to_string().contains("the last GPU is rocr:2"));
}

#[test]
fn a_runtime_without_gpus_has_no_device() {
    passes_in_child(&[("ROCCLR_TEST_HSA_GPUS", "")], || {
        assert!(
            matches!(device(0), Err(DeviceError::Unavailable(why)) if why.starts_with("no device"))
        );
    });
}

#[test]
fn the_default_device_is_the_runtimes_first() {
    let library = crate::library();
    passes_in_child(&[("ROCCLR_HSA", library.to_str().unwrap()), ("ROCCLR_DEVICE", "")], || {
        assert_eq!(rocclr::default_gpu().unwrap().info().id, "rocr:0");
        let ids: Vec<_> = rocclr::devices().into_iter().map(|device| device.id).collect();
        assert_eq!(ids[..3], ["rocr:0", "rocr:1", "rocr:2"]);
    });
}

#[test]
fn memory_is_zeroed_and_large_copies_are_whole() {
    let (gpu, _) = loaded(0);
    let stream = gpu.stream().unwrap();
    for buffer in [gpu.alloc::<u8>(4099).unwrap(), gpu.alloc_shared(4099).unwrap()] {
        assert_eq!(stream.download(&buffer).unwrap(), [0; 4099]);
    }
    let values: Vec<u32> = (0..2_500_001).collect();
    let (first, second) = (stream.upload(&values).unwrap(), gpu.alloc(values.len()).unwrap());
    assert!(first.host_pointer().is_none());
    stream.copy(&second, &first).unwrap();
    assert!(stream.download(&second).unwrap() == values);
    let too_much = device(0).unwrap().allocate(5 << 30, MemoryKind::Device);
    assert!(matches!(too_much, Err(DeviceError::OutOfMemory(_))));
}

#[test]
fn every_image_shape_is_described_by_the_rules() {
    let (gpu, _) = loaded(0);
    let (width, height, layers) = (5, 3, 2);
    let flat = [ImageShape::D2 { width, height }, ImageShape::D2Array { width, height, layers }];
    let others = [
        ImageShape::D1 { width },
        ImageShape::D1Buffer { width },
        ImageShape::D1Array { width, layers },
        ImageShape::D3 { width, height, depth: 4 },
    ];
    let pixels = gpu.alloc(4096).unwrap();
    let make = |shape, order, channel| {
        gpu.image_over(&pixels, shape, ImageFormat { order, channel }).unwrap()
    };
    for shape in flat {
        make(shape, ChannelOrder::Depth, ChannelType::Float);
        make(shape, ChannelOrder::Srgba, ChannelType::Unorm8);
    }
    for shape in flat.into_iter().chain(others) {
        make(shape, ChannelOrder::Rg, ChannelType::Half);
    }
}

#[test]
fn an_images_own_pixels_outlive_it() {
    passes_in_child(&[], || {
        let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Float };
        drop(loaded(0).0.image(ImageShape::D1 { width: 5 }, format).unwrap());
    });
}

#[test]
fn an_image_over_a_buffer_must_start_where_the_runtime_wants() {
    let (gpu, _) = loaded(0);
    let pixels = gpu.alloc(4096).unwrap();
    let format = ImageFormat { order: ChannelOrder::R, channel: ChannelType::Float };
    let make = |start| {
        gpu.image_over(
            &pixels.slice(start..4096).unwrap(),
            ImageShape::D1Buffer { width: 5 },
            format,
        )
    };
    make(3840).unwrap();
    let refusal = make(128).err().unwrap().to_string();
    assert!(refusal.contains("at a multiple of 256"), "{refusal}");
}

#[test]
fn code_for_another_gpu_is_refused_with_the_reason() {
    let code = build(&"gfx90a:xnack+".parse().unwrap());
    let refusal = device(1).unwrap().load(code.bytes()).err().unwrap();
    assert!(refusal.to_string().contains("needs xnack+"), "{refusal}");
}

#[test]
fn a_trap_ends_the_launches_behind_it_and_the_stream_goes_on() {
    let (gpu, module) = loaded(1);
    let (stream, sum) = (gpu.stream().unwrap(), gpu.alloc::<i32>(1).unwrap());
    for round in 1..=3 {
        start(&stream, &module, "count", args![sum]).unwrap();
        start(&stream, &module, "trap", &[]).unwrap();
        // More than the ring holds.
        (0..300).for_each(|_| start(&stream, &module, "count", args![sum]).unwrap());
        assert_eq!(fault(stream.synchronize()), Fault::Queue("HSA_STATUS_ERROR_EXCEPTION".into()));
        assert_eq!(stream.download(&sum).unwrap(), [round]);
    }
}

#[test]
fn a_runaway_kernel_can_be_stopped() {
    let (gpu, module) = loaded(0);
    let (stream, flag) = (gpu.stream().unwrap(), gpu.alloc::<i32>(1).unwrap());
    stream.stop();
    start(&stream, &module, "spin", args![flag]).unwrap();
    std::thread::scope(|scope| {
        let waiter = scope.spawn(|| stream.synchronize());
        stream.stop();
        assert!(matches!(waiter.join().unwrap(), Err(RunError::Device(DeviceError::Stopped))));
    });
    stream.set_timeout(Some(Duration::from_millis(20)));
    start(&stream, &module, "spin", args![flag]).unwrap();
    assert!(matches!(stream.synchronize(), Err(RunError::Timeout(_))));
    stream.set_timeout(None);
    start(&stream, &module, "store", args![flag, 0]).unwrap();
    assert_eq!(stream.download(&flag).unwrap(), [7]);
}

#[test]
fn a_memory_fault_costs_that_gpu_and_not_the_process() {
    passes_in_child(&[], || {
        let (gpu, module) = loaded(0);
        let (faulty, bystander) = (gpu.stream().unwrap(), gpu.stream().unwrap());
        let out = gpu.alloc::<i32>(1024).unwrap();
        start(&bystander, &module, "spin", args![out]).unwrap();
        start(&faulty, &module, "store", args![out, 1024]).unwrap();
        let expected =
            Fault::Memory { address: out.address() + 4096, reason: "no page is mapped there" };
        assert_eq!(fault(faulty.synchronize()), expected);
        assert_eq!(fault(bystander.synchronize()), expected);
        assert_eq!(fault(start(&faulty, &module, "count", args![out])), expected);
        assert_eq!(fault(faulty.download(&out)), expected);

        let (gpu, module) = loaded(1);
        let (stream, sum) = (gpu.stream().unwrap(), gpu.alloc::<i32>(1).unwrap());
        start(&stream, &module, "count", args![sum]).unwrap();
        assert_eq!(stream.download(&sum).unwrap(), [1]);
    });
}
