//! Adds up numbers in a tree, in LDS whose size the launch chooses.

use std::error::Error;

use rocclr::{Argument, Gpu, Grid, Source, args};

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn Error>> {
    run(&rocclr::default_gpu()?, "")
}

pub(crate) fn run(gpu: &Gpu, options: &str) -> Result<(), Box<dyn Error>> {
    let source = Source::opencl("reduction.cl", include_str!("kernels/reduction.cl"));
    let program = rocclr::toolchain().build(source, &gpu.target(), options)?;
    let sum = gpu.load(&program)?.kernel("sum")?;

    const GROUP: usize = 128;
    let numbers: Vec<u32> = (0..100_003u32).map(|i| i.wrapping_mul(0x9e37_79b9)).collect();
    let groups = numbers.len().div_ceil(GROUP);
    let stream = gpu.stream()?;
    let (values, sums) = (stream.upload(&numbers)?, gpu.alloc::<u64>(groups)?);
    let (count, partial) = (numbers.len() as u32, Argument::local::<u64>(GROUP));
    // SAFETY: the kernel reads `count` values and writes one sum for each group.
    unsafe {
        stream.launch(&sum, Grid::blocks(groups, GROUP), args![values, count, partial, sums])
    }?;

    let total: u64 = stream.download(&sums)?.iter().sum();
    assert_eq!(total, numbers.iter().copied().map(u64::from).sum::<u64>());
    println!("reduction on {}: the sum {total} agrees with the host", gpu.info());
    Ok(())
}
