//! Scales one vector and adds it to another.

use std::error::Error;

use rocclr::{Gpu, Source, args};

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn Error>> {
    run(&rocclr::default_gpu()?, "")
}

pub(crate) fn run(gpu: &Gpu, options: &str) -> Result<(), Box<dyn Error>> {
    let source = Source::opencl("saxpy.cl", include_str!("kernels/saxpy.cl"));
    let program = rocclr::toolchain().build(source, &gpu.target(), options)?;
    let saxpy = gpu.load(&program)?.kernel("saxpy")?;

    let xs: Vec<f32> = (0..100_000).map(|i| i as f32).collect();
    let stream = gpu.stream()?;
    let (x, y) = (stream.upload(&xs)?, stream.upload(&vec![1f32; xs.len()])?);
    // SAFETY: each work-item touches one element of each buffer.
    unsafe { stream.launch(&saxpy, xs.len(), args![2f32, x, y]) }?;

    assert_eq!(stream.download(&y)?, xs.iter().map(|x| 2.0 * x + 1.0).collect::<Vec<_>>());
    println!("saxpy on {}: {} results agree with the host", gpu.info(), xs.len());
    Ok(())
}
