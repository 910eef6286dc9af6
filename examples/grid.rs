//! Runs a 3-D grid with offsets, whose last work-groups are partial in every dimension.

use std::error::Error;

use rocclr::{Gpu, Grid, Source, args};

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn Error>> {
    run(&rocclr::default_gpu()?, "")
}

pub(crate) fn run(gpu: &Gpu, options: &str) -> Result<(), Box<dyn Error>> {
    let source = Source::opencl("grid.cl", include_str!("kernels/grid.cl"));
    let options = format!("-cl-std=CL2.0 {options}");
    let program = rocclr::toolchain().build(source, &gpu.target(), &*options)?;
    let kernel = gpu.load(&program)?.kernel("where")?;

    let (global, local, offset) = ([19, 10, 7], [8, 4, 3], [100, 2000, 30000]);
    let items: usize = global.iter().product();
    let (stream, out) = (gpu.stream()?, gpu.alloc::<[[u32; 3]; 3]>(items)?);
    // SAFETY: each work-item writes its own nine numbers.
    unsafe { stream.launch(&kernel, Grid::new(global).local(local).offset(offset), args![out]) }?;

    for (item, got) in stream.download(&out)?.into_iter().enumerate() {
        let place = [item % global[0], item / global[0] % global[1], item / global[0] / global[1]];
        let wanted = [0, 1, 2].map(|axis| {
            let group = place[axis] / local[axis];
            let size = local[axis].min(global[axis] - group * local[axis]);
            [offset[axis] + place[axis], group, size].map(|number| number as u32)
        });
        assert_eq!(got, wanted, "work-item {place:?}");
    }
    println!("grid on {}: all {items} work-items know where they are", gpu.info());
    Ok(())
}
