//! Target IDs, and the processor table beside LLVM's.

use rocclr_elfio::{CodeObject, Feature, Occupancy, OccupancyLimit, Processor, Target};

use crate::support::{Folder, assert_fails, data, target};

#[test]
fn ids_read_back_as_they_are_printed() {
    for device in Target::offline_devices() {
        assert_eq!([target(&device.to_string()), target(&device.isa_name())], [device; 2]);
    }
    assert_eq!(target("gfx90a:xnack-:sramecc+").to_string(), "gfx90a:sramecc+:xnack-");
}

#[test]
fn a_bad_id_is_explained() {
    let parse = str::parse::<Target>;
    assert_fails(parse("gfx1O30"), &["`gfx1O30`", "gfx1030"]);
    assert_fails(parse("GFX90A"), &["nearest known is gfx90a"]);
    assert_fails(parse("gfx1100:xnack+"), &["gfx1100 has no xnack"]);
    assert_fails(parse("gfx90a:xnack"), &["`xnack`", "xnack+"]);
    assert_fails(parse("gfx90a:xnack+:xnack-"), &["twice"]);
    assert_fails(parse("\x1b[2J"), &["`\\u{1b}[2J`"]);
}

#[test]
fn features_must_agree_where_both_are_stated() {
    let device = target("gfx90a:sramecc+:xnack-");
    target("gfx90a").runs_on(&device).unwrap();
    target("gfx90a:xnack-").runs_on(&device).unwrap();
    assert_fails(target("gfx90a:xnack+").runs_on(&device), &["needs xnack+", "has xnack-"]);
    assert_fails(target("gfx90a:sramecc-").runs_on(&device), &["needs sramecc-"]);
    target("gfx90a:xnack+").runs_on(&target("gfx90a")).unwrap();
}

#[test]
fn generic_code_runs_on_its_members_only() {
    target("gfx11-generic").runs_on(&target("gfx1151")).unwrap();
    target("gfx9-generic").runs_on(&target("gfx906:sramecc+:xnack-")).unwrap();
    assert_fails(target("gfx9-generic").runs_on(&target("gfx90a")), &["not gfx90a"]);
    assert_fails(target("gfx12-generic").runs_on(&target("gfx1250")), &["not gfx1250"]);
    assert_fails(target("gfx1100").runs_on(&target("gfx11-generic")), &["for gfx1100"]);
    for generic in Processor::all().iter().filter_map(|processor| processor.generic) {
        assert!(Processor::named(generic).unwrap().is_generic());
    }
}

/// Kernels of chosen appetite: VGPRs, SGPRs, bytes of LDS and work-group size.
fn hungry_kernels() -> String {
    let appetites = [
        (4, 8, 0, 256),
        (37, 8, 0, 256),
        (101, 8, 0, 256),
        (250, 8, 0, 64),
        (4, 82, 0, 256),
        (4, 8, 20_480, 256),
        (4, 8, 10_240, 64),
        (4, 8, 0, 128),
        (4, 8, 0, 768),
    ];
    let kernels = appetites.iter().enumerate().map(|(n, (vgprs, sgprs, lds, size))| {
        format!(
            r#"define amdgpu_kernel void @k{n}() #{n} {{
                 call void asm sideeffect "", "~{{v{vgprs}}},~{{s{sgprs}}}"()
                 ret void
               }}
               attributes #{n} = {{ "amdgpu-flat-work-group-size"="{size},{size}"
                                    "amdgpu-lds-size"="{lds}" "amdgpu-no-agpr"
                                    "amdgpu-agpr-alloc"="0" }}
            "#
        )
    });
    let version = r#"!llvm.module.flags = !{!0}
                     !0 = !{i32 1, !"amdhsa_code_object_version", i32 600}"#;
    kernels.collect::<String>() + version
}

#[test]
fn the_table_agrees_with_llvm() {
    let folder = Folder::new();
    folder.write("a.ll", hungry_kernels());
    let llc = "llc -mtriple=amdgcn-amd-amdhsa --amdgpu-enable-lower-module-lds=0";
    let help = folder.run(&format!("{llc} -mcpu=help"));
    let names = help.lines().filter(|line| line.ends_with("processor."));
    let mut names: Vec<_> = names.filter_map(|line| line.split_whitespace().next()).collect();
    names.retain(|name| name.starts_with("gfx") && !name.starts_with("gfx6"));
    assert!(names.len() > 45);
    let mut differences = Vec::new();
    for name in names {
        let processor = target(name).processor;
        let other_wave = processor.supports_wave32 && processor.supports_wave64;
        for features in ["+xnack,-sramecc", "+wavefrontsize64"].iter().take(1 + other_wave as usize)
        {
            let assembly = folder.run(&format!("{llc} -mcpu={name} -mattr={features} a.ll -o -"));
            folder.run(&format!("{llc} -mcpu={name} -mattr={features} a.ll -filetype=obj"));
            let bytes = folder.read("a.o");
            let object = CodeObject::parse(&bytes).unwrap();
            let id = format!(".amdgcn_target \"{}\"", object.target().isa_name());
            assert!(assembly.contains(&id) && object.target().processor == processor, "{id}");
            if features.contains("xnack") {
                assert_eq!(object.target().xnack == Feature::On, processor.supports_xnack);
                assert_eq!(object.target().sramecc == Feature::Off, processor.supports_sramecc);
            }
            let architected = assembly.contains(".amdhsa_enable_private_segment");
            assert_eq!(architected, processor.architected_flat_scratch, "{name}");
            let figures = |label| {
                assembly
                    .lines()
                    .filter_map(move |line| line.strip_prefix(label)?.parse::<u32>().ok())
            };
            let figures = figures("; Occupancy: ").zip(figures("; NumVGPRsForWavesPerEU: "));
            let kernels = object.metadata().unwrap().kernels;
            assert_eq!(figures.clone().count(), kernels.len());
            for (kernel, (figure, vgprs)) in kernels.iter().zip(figures) {
                let ours = Occupancy::of(kernel, processor);
                if ours.waves_per_simd != figure {
                    differences
                        .push(format!("{name} {features} {}: {figure}, {ours:?}", kernel.name));
                }
                let granule = processor.vgpr_encoding_granule(kernel.wavefront_size);
                let allocated = object.descriptor(kernel).unwrap().vgpr_count(processor);
                assert_eq!(allocated, vgprs.next_multiple_of(granule), "{name}");
            }
        }
    }
    assert!(differences.is_empty(), "{differences:#?}");
}

#[test]
fn occupancy_names_the_tightest_resource() {
    let bytes = data("kernels/scalars.gfx900.co");
    let kernel = CodeObject::parse(&bytes).unwrap().kernel("scalars").unwrap().unwrap();
    let of = |vgpr_count, sgpr_count, size, lds| {
        let kernel = rocclr_elfio::KernelMetadata { vgpr_count, sgpr_count, ..kernel.clone() };
        let occupancy = Occupancy::of_launch(&kernel, target("gfx900").processor, size, lds);
        (occupancy.waves_per_simd, occupancy.limited_by)
    };
    assert_eq!(of(24, 80, 256, 0), (10, OccupancyLimit::WaveSlots));
    assert_eq!(of(65, 80, 256, 0), (3, OccupancyLimit::Vgprs));
    assert_eq!(of(24, 102, 256, 0), (7, OccupancyLimit::Sgprs));
    assert_eq!(of(24, 80, 256, 32 << 10), (2, OccupancyLimit::Lds));
    assert_eq!(of(24, 80, 1024, 0), (8, OccupancyLimit::WorkGroupSize));
}
