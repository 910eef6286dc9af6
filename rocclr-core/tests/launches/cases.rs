//! Launches that the recordings do not cover.

use rocclr_core::args;
use rocclr_core::elfio::{self, Access, ArgumentKind, HiddenKind, KernelMetadata, Processor};
use rocclr_core::launch::{
    Argument, DispatchPacket, Environment, Grid, Limits, Placement, QueueAddresses, Signature,
};

use crate::recording::programs;

fn limits() -> Limits {
    Limits::of(Processor::named("gfx90a").unwrap())
}

fn kernel(arguments: &[(ArgumentKind, u32, u32)]) -> KernelMetadata<'static> {
    let argument =
        |&(kind, offset, size)| elfio::Argument { kind, offset, size, ..Default::default() };
    let arguments = arguments.iter().map(argument).collect();
    KernelMetadata { name: "k".into(), arguments, ..KernelMetadata::default() }
}

fn prepare(
    signature: &Signature,
    grid: Grid,
    arguments: &[Argument],
) -> Result<(DispatchPacket, Vec<u8>), String> {
    let queue = QueueAddresses { queue: 1, private_aperture: 2 << 32, shared_aperture: 3 << 32 };
    let environment = Environment { queue, ..Environment::default() };
    let mut kernarg = vec![0xaa; signature.kernarg_size() + 64];
    let packet =
        signature.prepare(&grid, arguments, &environment, Placement::default(), &mut kernarg);
    let past_the_end = kernarg.split_off(signature.kernarg_size());
    assert_eq!(past_the_end, [0xaa; 64]);
    Ok((packet.map_err(|error| error.to_string())?, kernarg))
}

#[test]
fn a_partial_group_shows_in_the_remainder() {
    let signature = programs()["grid.v5-cl20"].signature("dump");
    let grid = Grid::new(1000).local(256);
    let (_, kernarg) = prepare(&signature, grid, &[Argument::pointer(0)]).unwrap();
    let field = |kind| {
        let arguments = &signature.metadata().arguments;
        let field = arguments.iter().find(|a| a.kind == ArgumentKind::Hidden(kind)).unwrap();
        u16::from_le_bytes(*kernarg[field.offset as usize..].first_chunk().unwrap())
    };
    use HiddenKind::{BlockCountX, GridDims, GroupSizeX, RemainderX};
    assert_eq!([BlockCountX, GroupSizeX, RemainderX, GridDims].map(field), [3, 256, 232, 1]);
}

#[test]
fn hidden_arguments_go_where_the_metadata_says_at_the_size_it_says() {
    use {ArgumentKind::Hidden, HiddenKind::*};
    let layout = [
        (SharedBase, 0, 4),
        (PrivateBase, 8, 4),
        (GlobalOffsetX, 12, 2),
        (GroupSizeX, 16, 4),
        (DynamicLdsSize, 20, 4),
    ];
    let signature =
        Signature::new(kernel(&layout.map(|(kind, at, size)| (Hidden(kind), at, size))), &limits());
    let grid = Grid::blocks(2, 7).offset(0x5_0004).dynamic_lds(9);
    let (packet, kernarg) = prepare(&signature, grid, &[]).unwrap();
    assert_eq!(bytemuck::pod_collect_to_vec::<u8, u32>(&kernarg), [3, 0, 2, 4, 7, 9]);
    assert_eq!((packet.grid_size, packet.group_segment_size), ([14, 1, 1], 9));
}

#[test]
fn only_a_dynamic_stack_gets_the_stack_setting() {
    let limits = Limits { stack_bytes: 4096, ..limits() };
    let private_size = |uses_dynamic_stack, private_segment_fixed_size| {
        let kernel =
            KernelMetadata { uses_dynamic_stack, private_segment_fixed_size, ..kernel(&[]) };
        prepare(&Signature::new(kernel, &limits), Grid::new(1), &[])
            .map(|(p, _)| p.private_segment_size)
    };
    assert_eq!(private_size(true, 16), Ok(4112));
    assert_eq!(private_size(false, 16), Ok(16));
    assert!(private_size(true, u32::MAX).unwrap_err().contains("bytes of scratch"));
}

#[test]
fn an_oversized_group_is_refused_unless_it_is_required() {
    let grid = Grid::new(1000).local(1000);
    let refusal = prepare(&Signature::new(kernel(&[]), &limits()), grid, &[]).unwrap_err();
    assert!(refusal.contains("has 1000 work-items and the kernel's limit is 256"), "{refusal}");
    let required = KernelMetadata { reqd_workgroup_size: Some([1000, 1, 1]), ..kernel(&[]) };
    let (packet, _) = prepare(&Signature::new(required, &limits()), grid, &[]).unwrap();
    assert_eq!(packet.workgroup_size, [1000, 1, 1]);
}

#[test]
fn image_kernels_get_square_groups_within_their_limit() {
    let chosen = |access, max_flat_workgroup_size, global: [usize; 2]| {
        let mut kernel = kernel(&[(ArgumentKind::Image, 0, 8)]);
        kernel.arguments[0].access = Some(access);
        let kernel = KernelMetadata { max_flat_workgroup_size, wavefront_size: 32, ..kernel };
        let image = rocclr_core::launch::Object::new(rocclr_core::launch::ObjectKind::Image, 0);
        let signature = Signature::new(kernel, &limits());
        prepare(&signature, Grid::new(global), &[Argument::Object(image)]).unwrap().0.workgroup_size
    };
    assert_eq!(chosen(Access::ReadOnly, 256, [64, 32]), [16, 16, 1]);
    assert_eq!(chosen(Access::WriteOnly, 256, [64, 32]), [8, 8, 1]);
    assert_eq!(chosen(Access::ReadOnly, 128, [64, 32]), [8, 8, 1]);
    assert_eq!(chosen(Access::ReadOnly, 256, [64, 20]), [64, 4, 1]);
    assert_eq!(chosen(Access::WriteOnly, 32, [64, 32]), [32, 1, 1]);
}

#[test]
fn every_chosen_size_can_be_launched() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5_000 {
        let (max_flat_workgroup_size, uniform_work_group_size) =
            (random.u32(1..=300), random.bool());
        let kernel =
            KernelMetadata { max_flat_workgroup_size, uniform_work_group_size, ..kernel(&[]) };
        let limits = Limits { cache_line_bytes: random.u32(0..3) * 64, ..limits() };
        let global: Vec<_> = (0..random.usize(1..=3)).map(|_| random.usize(1..2000)).collect();
        let outcome = prepare(&Signature::new(kernel, &limits), Grid::new(&*global), &[]);
        assert!(outcome.is_ok(), "{global:?} within {max_flat_workgroup_size}: {outcome:?}");
    }
}

#[test]
fn wrong_arguments_are_explained() {
    let mut kernel = kernel(&[(ArgumentKind::ByValue, 0, 4), (ArgumentKind::GlobalBuffer, 8, 8)]);
    (kernel.arguments[0].type_name, kernel.arguments[0].name) = ("float".into(), "a".into());
    (kernel.arguments[1].type_name, kernel.arguments[1].name) = ("int*".into(), "x".into());
    let signature = Signature::new(kernel, &limits());
    let refusal = |arguments: &[Argument]| {
        let message = prepare(&signature, Grid::new(1), arguments).unwrap_err();
        message.strip_prefix("cannot launch kernel \"k\": ").unwrap().to_owned()
    };
    let null = Argument::pointer(0);
    assert_eq!(refusal(args![1f32]), "it takes 2 arguments (float a, int* x), but 1 were given");
    assert_eq!(refusal(args![1f64, null]), "argument 0 (float a) takes 4 bytes, but 8 were given");
    assert_eq!(
        refusal(args![1, null]),
        "argument 0 (float a) takes a floating-point value, but was given an integer of 4 bytes"
    );
    assert_eq!(
        refusal(args![1f32, 0u64]),
        "argument 1 (int* x) takes a buffer, but was given an integer of 8 bytes"
    );
}
