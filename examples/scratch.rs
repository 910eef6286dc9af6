//! Finds medians by sorting in a private array, which lives in scratch memory.

use std::error::Error;

use rocclr::{Gpu, Source, args};

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn Error>> {
    run(&rocclr::default_gpu()?, "")
}

pub(crate) fn run(gpu: &Gpu, options: &str) -> Result<(), Box<dyn Error>> {
    let source = Source::opencl("scratch.cl", include_str!("kernels/scratch.cl"));
    let program = rocclr::toolchain().build(source, &gpu.target(), options)?;
    let median = gpu.load(&program)?.kernel("median")?;

    const ROWS: usize = 100;
    const COUNT: usize = 301;
    let scratch = median.metadata().private_segment_fixed_size;
    assert!(scratch as usize >= COUNT * size_of::<u32>());
    let mut numbers: Vec<u32> = (0..(ROWS * COUNT) as u32).map(|i| i.wrapping_pow(5)).collect();
    let stream = gpu.stream()?;
    let (rows, medians) = (stream.upload(&numbers)?, gpu.alloc::<u32>(ROWS)?);
    // SAFETY: each work-item reads one row and writes one median.
    unsafe { stream.launch(&median, ROWS, args![rows, medians]) }?;

    let wanted = numbers.chunks_mut(COUNT).map(|row| *row.select_nth_unstable(COUNT / 2).1);
    assert_eq!(stream.download(&medians)?, wanted.collect::<Vec<_>>());
    println!("scratch on {}: with {scratch} bytes each, all medians agree", gpu.info());
    Ok(())
}
