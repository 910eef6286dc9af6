//! Symbols, segments, relocations, and the reasons for which code would not load.

use rocclr_elfio::{CodeObject, RelocationKind, SymbolKind, UserSgprs};

use crate::support::{Folder, assert_fails, data, target};

const FLAGS: &str = "-mcpu=gfx1100 -cl-std=CL2.0 -fvisibility=default";

#[test]
fn variables_and_their_relocations_are_found() {
    let bytes = Folder::new().build(
        "global int counts[100]; global int *global last = &counts[99];
         static constant int steps[] = {1, 2}; constant int *constant second = &steps[1];
         kernel void k() { *last = *second; }",
        FLAGS,
    );
    let object = CodeObject::parse(&bytes).unwrap();
    let symbol = |name| object.symbol(name).unwrap().unwrap();
    let facts = |name| (symbol(name).kind, symbol(name).size, symbol(name).writable);
    assert_eq!(facts("counts"), (SymbolKind::Variable, 400, true));
    assert_eq!(facts("k.kd"), (SymbolKind::Kernel, 64, false));
    assert_eq!(symbol("k").kind, SymbolKind::Function);
    let symbols = object.symbols().unwrap();
    let steps = symbols.iter().find(|symbol| symbol.name == "steps").unwrap();
    assert!(!steps.global && !object.dynamic_symbols().unwrap().contains(steps));

    let base = 0x7000_0000_0000;
    let relocations = object.relocations().unwrap();
    let stored = |name| {
        let relocation = relocations.iter().find(|r| r.address == symbol(name).address).unwrap();
        (relocation.kind, relocation.value(base).unwrap() - base)
    };
    assert_eq!(stored("last"), (RelocationKind::Absolute64, symbol("counts").address + 396));
    assert_eq!(stored("second"), (RelocationKind::Relative64, steps.address + 4));
    let zeroed = object.segments().unwrap().pop().unwrap();
    assert!(zeroed.writable && zeroed.size - zeroed.bytes.len() as u64 >= 400);
}

#[test]
fn descriptor_fields_are_those_that_llvm_prints() {
    let folder = Folder::new();
    let bytes = folder.build(
        "kernel void k(global int *p) {
             p[__builtin_amdgcn_workitem_id_y()] = __builtin_amdgcn_workgroup_id_z();
         }",
        "-mcpu=gfx90a -cl-denorms-are-zero",
    );
    let text = folder.run("llvm-objdump -D -j .rodata a.co");
    let field = |name: &str| -> u32 {
        let mut lines = text.lines().filter_map(|line| line.trim().strip_prefix(".amdhsa_"));
        lines.find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).expect(name)
    };
    let object = CodeObject::parse(&bytes).unwrap();
    let descriptor = object.descriptor(&object.kernel("k").unwrap().unwrap()).unwrap();
    let processor = object.target().processor;
    assert_eq!(descriptor.vgpr_count(processor), field("next_free_vgpr"));
    assert_eq!(descriptor.accum_offset(), field("accum_offset"));
    assert_eq!(descriptor.work_item_id_dimensions(), field("system_vgpr_workitem_id") + 1);
    let ids = ["x", "y", "z"].map(|axis| field(&format!("system_sgpr_workgroup_id_{axis}")) == 1);
    assert_eq!(descriptor.enables_work_group_id(), ids);
    let denormals = field("float_denorm_mode_32") | field("float_denorm_mode_16_64") << 2;
    assert_eq!(u32::from(descriptor.float_mode()), denormals << 4);
    assert_eq!(descriptor.ieee_mode(), field("ieee_mode") == 1);
    assert_eq!(descriptor.dx10_clamp(), field("dx10_clamp") == 1);
    for (name, flag) in UserSgprs::all().iter_names() {
        let wanted = field(&format!("user_sgpr_{}", name.to_lowercase())) == 1;
        assert_eq!(descriptor.user_sgprs().contains(flag), wanted, "{name}");
    }
}

#[test]
fn each_obstacle_to_loading_is_named() {
    let check = |bytes: &[u8]| CodeObject::parse(bytes)?.check_loadable(&target("gfx1100"));
    let folder = Folder::new();
    let source = "extern global int absent; kernel void k() { absent = 1; }";
    assert_fails(check(&folder.build(source, FLAGS)), &["undefined symbols: absent"]);
    assert_fails(check(&folder.read("a.o")), &["must be linked"]);
    assert_fails(check(&data("binaries/exe-solo-v6.gfx900.bin")), &["gfx900, not gfx1100"]);

    let good = data("binaries/exe-solo.gfx1100.bin");
    let object = CodeObject::parse(&good).unwrap();
    // The first segment maps the file from its start.
    let descriptor = object.symbol("solo.kd").unwrap().unwrap().address as usize;
    for (offset, byte, reason) in [
        (2, 2, "131072 bytes of LDS"),
        (7, 1, "bytes of scratch"),
        (20, 1, "starts outside the code"),
        (57, 0, "wave64 by its descriptor"),
    ] {
        let mut bytes = good.clone();
        bytes[descriptor + offset] = byte;
        assert_fails(check(&bytes), &["kernel `solo`", reason]);
    }
}

const E_FLAGS: usize = 48;

#[test]
fn generic_code_needs_a_generic_version() {
    let check = |bytes: &[u8]| CodeObject::parse(bytes)?.check_loadable(&target("gfx1100"));
    let flags = "-mcpu=gfx11-generic -mcode-object-version=6";
    let mut bytes = Folder::new().build("kernel void k() {}", flags);
    check(&bytes).unwrap();
    bytes[E_FLAGS + 3] = 0;
    assert_fails(check(&bytes), &["generic version"]);
}

#[test]
fn the_finalizer_states_xnack_in_the_flags() {
    let mut bytes = data("binaries/exe-solo-v2.gfx900.bin");
    // Turns the version note into the finalizer's.
    let version_note = bytes.windows(8).position(|word| word == b"\x01\0\0\0AMD\0").unwrap();
    bytes[version_note] = 2;
    for (flags, id) in [(0, "gfx900:xnack-"), (1, "gfx900:xnack+")] {
        bytes[E_FLAGS] = flags;
        assert_eq!(CodeObject::parse(&bytes).unwrap().target(), target(id));
    }
}

#[test]
fn descriptors_say_what_v4_metadata_leaves_out() {
    let mut bytes = data("kernels/hidden_args_v4.gfx1100.co");
    let object = CodeObject::parse(&bytes).unwrap();
    let mut kernels = object.metadata().unwrap().into_owned().kernels;
    assert!(!kernels[0].uses_dynamic_stack && !kernels[0].workgroup_processor_mode);
    let properties = object.descriptor_address(&kernels[0]).unwrap() as usize + 56;
    bytes[properties + 1] |= 1 << 3;
    CodeObject::parse(&bytes).unwrap().complete_from_descriptors(&mut kernels).unwrap();
    assert!(kernels[0].uses_dynamic_stack && kernels[0].workgroup_processor_mode);
}
