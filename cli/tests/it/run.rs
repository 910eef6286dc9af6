//! `rocclr run`.

use crate::support::Folder;

const KERNELS: &[u8] = b"
    kernel void saxpy(float a, global const float *x, global float *y) {
        y[get_global_id(0)] += a * x[get_global_id(0)];
    }
    typedef struct { char c; int i; } pair;
    kernel void kinds(pair p, int3 v, local int *area, global int *none, global int3 *out) {
        *area = p.i;
        out[1] += v * *area + p.c + !none;
    }
    kernel void spin(volatile global int *flag) { while (!*flag) {} }";

fn folder() -> Folder {
    Folder::with(&[("k.cl", KERNELS)])
}

fn npy(description: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{{description}}}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn values_are_typed_by_the_kernel() {
    let folder = folder();
    assert_eq!(
        folder.succeeds("run k.cl -k saxpy -g 4 -2.5 iota:4 fill:4:1,2"),
        "y = 1.0 -0.5 -4.0 -5.5\n"
    );
    assert_eq!(
        folder.succeeds("run k.cl -k saxpy -g 1 --offset 1 y=0,0 a=2 3,4 -p x -p 2"),
        "x = 3.0 4.0\ny = 0.0 8.0\n"
    );
    let kinds = "run k.cl -k kinds -g 1 hex:ff00000002000000 1,2,3 local:4 null iota:2";
    assert_eq!(folder.succeeds(kinds), "out = 0 1 2 5 8 11\n");
    assert!(
        folder
            .succeeds("run k.cl -k saxpy -g 99 1 iota:99 zeros:99")
            .ends_with("31.0 ... (99 numbers)\n")
    );
}

#[test]
fn files_go_in_and_come_out() {
    let x: Vec<u8> = [1f32, 2.0, 3.0, 4.0].into_iter().flat_map(f32::to_be_bytes).collect();
    let x = npy("'descr': '>f4', 'fortran_order': False, 'shape': (2, 2)", &x);
    let folder = Folder::with(&[("k.cl", KERNELS), ("x.npy", &x), ("y.bin", &[0; 16])]);
    folder.succeeds("run k.cl -k saxpy -g 4 10 x.npy @y.bin --out y=y.bin --out 'x=x again.npy'");
    assert_eq!(folder.read("y.bin"), bytemuck::cast_slice(&[10f32, 20.0, 30.0, 40.0]) as &[u8]);
    let written = folder.read("x again.npy");
    let again = npyz::NpyFile::new(&*written).unwrap();
    assert_eq!(again.shape(), [2, 2]);
    assert_eq!(again.into_vec::<f32>().unwrap(), [1.0, 2.0, 3.0, 4.0]);
}

#[test]
fn the_kernel_picks_its_bundle_from_a_library() {
    let other = b"kernel void answer(global int *out) { *out = 42; }";
    let folder = Folder::with(&[("k.cl", KERNELS), ("other.cl", other)]);
    folder.succeeds("build k.cl other.cl --target gfx1030,gfx90a --bundle");
    let mut library = folder.read("k.hipfb");
    library.resize(library.len().next_multiple_of(4096), 0);
    library.extend(folder.read("other.hipfb"));
    std::fs::write(folder.path("library"), library).unwrap();

    for run in ["run library -g 1 -d emu:gfx1030", "run library -g 1 -d emu:gfx90a"] {
        assert_eq!(folder.succeeds(&format!("{run} -k saxpy 2 3 4")), "y = 10.0\n");
        assert_eq!(folder.succeeds(&format!("{run} -k answer 0")), "out = 42\n");
        folder.fails(&format!("{run} -k absent"), &["library has no kernel \"absent\""]);
        folder.fails(run, &["2 code objects", "name a kernel"]);
    }
    folder.fails("run library -g 1 -d emu:gfx1100 -k answer 0", &["library", "gfx1100", "gfx90a"]);
}

#[test]
fn a_dry_run_shows_each_field_and_the_packet() {
    let shown = folder().succeeds(
        "run k.cl -k saxpy -g 1000 -l 256 --options -cl-std=CL2.0 --dry-run 2.5 null null",
    );
    let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    for part in [
        "0 4 float a 2.5",
        "hidden_block_count_x 3",
        "hidden_remainder_x 232",
        "header 0x1502",
        "grid_size [1000, 1, 1]",
    ] {
        assert!(shown.contains(part), "{part} not in: {shown}");
    }
}

#[test]
fn mistakes_are_named() {
    let doubles = npy("'descr': '<f8', 'fortran_order': False, 'shape': (1,)", &[0; 8]);
    let columns = npy("'descr': '<f4', 'fortran_order': True, 'shape': (2, 2)", &[0; 16]);
    let short = npy("'descr': '<f4', 'fortran_order': False, 'shape': (999999999999,)", &[0; 4]);
    let folder = Folder::with(&[
        ("k.cl", KERNELS),
        ("bad.cl", b"kernel void k() {\n  int x = ;\n}"),
        ("doubles.npy", &doubles),
        ("columns.npy", &columns),
        ("short.npy", &short),
    ]);
    folder.fails("run bad.cl -g 1", &["bad.cl:2:11"]);
    folder.fails("run k.cl -g 1 -d emu:gfx1111", &["gfx1111"]);
    folder.fails("run k.cl -g 1", &["--kernel", "saxpy"]);
    folder.fails("run k.cl -g 1 -k saxby", &["saxby", "saxpy"]);
    folder.fails("run k.cl -g 1 -k saxpy 1 null", &["takes 3 arguments", "2 were given"]);
    folder.fails("run k.cl -g 1 -k saxpy double:1 null null", &["float a", "4 bytes", "8 were"]);
    folder.fails("run k.cl -g 1 -k saxpy one null null", &["argument a", "not a float"]);
    folder.fails("run k.cl -g 1 -k spin 2147483648", &["does not fit"]);
    folder.fails("run k.cl -g 1 -k spin zeros:99999999999999", &["do not fit"]);
    folder.fails("run k.cl -g 512 -l 512 -k spin 1", &["512", "256"]);
    folder.fails("run k.cl -g 1 -k saxpy 1 doubles.npy null", &["holds double", "takes float"]);
    folder.fails("run k.cl -g 1 -k saxpy 1 columns.npy null", &["column-major"]);
    folder.fails("run k.cl -g 1 -k saxpy 1 short.npy null", &["promises"]);
    folder.fails("run k.cl -g 1 -k spin 0 -d emu:gfx1030 --timeout 0.05", &["still running"]);
}

#[test]
fn a_fault_is_located_and_leaves_outputs_alone() {
    let folder = Folder::with(&[("k.cl", KERNELS), ("y.bin", b"earlier")]);
    let line = "run k.cl -d emu:gfx1030 -k saxpy -g 8 1 iota:8 zeros:7 --out y=y.bin";
    folder.fails(line, &["kernel `saxpy`", "work-item (7, 0, 0)", "global_load", "buffer `y`"]);
    assert_eq!(folder.read("y.bin"), b"earlier");
}
