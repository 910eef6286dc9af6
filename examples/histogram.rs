//! Counts bytes with atomics, in LDS and in global memory.

use std::error::Error;

use rocclr::{Gpu, Source, args};

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn Error>> {
    run(&rocclr::default_gpu()?, "")
}

pub(crate) fn run(gpu: &Gpu, options: &str) -> Result<(), Box<dyn Error>> {
    let source = Source::opencl("histogram.cl", include_str!("kernels/histogram.cl"));
    let program = rocclr::toolchain().build(source, &gpu.target(), options)?;
    let histogram = gpu.load(&program)?.kernel("histogram")?;

    let data: Vec<u8> = (0..300_000u64).map(|i| (i * i / 7) as u8).collect();
    let stream = gpu.stream()?;
    let (bytes, bins) = (stream.upload(&data)?, gpu.alloc::<u32>(256)?);
    // SAFETY: the kernel reads as many bytes as it is told, and every byte has a bin.
    unsafe { stream.launch(&histogram, 32 * 256, args![bytes, data.len() as u32, bins]) }?;

    let mut wanted = [0; 256];
    data.iter().for_each(|&byte| wanted[usize::from(byte)] += 1);
    assert_eq!(stream.download(&bins)?, wanted);
    println!("histogram on {}: all 256 counts agree with the host", gpu.info());
    Ok(())
}
