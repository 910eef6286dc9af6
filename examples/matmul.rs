//! Multiplies two matrices in tiles that work-groups share through LDS.

use std::error::Error;

use rocclr::{Gpu, Source, args};

#[cfg(not(test))]
fn main() -> Result<(), Box<dyn Error>> {
    run(&rocclr::default_gpu()?, "")
}

pub(crate) fn run(gpu: &Gpu, options: &str) -> Result<(), Box<dyn Error>> {
    let source = Source::opencl("matmul.cl", include_str!("kernels/matmul.cl"));
    let program = rocclr::toolchain().build(source, &gpu.target(), options)?;
    println!("built matmul.cl for {} in {:.0?}", gpu.target(), program.report().elapsed);
    let matmul = gpu.load(&program)?.kernel("matmul")?;

    const N: usize = 256;
    let a: Vec<f32> = (0..N * N).map(|i| (i as f32).sin()).collect();
    let b: Vec<f32> = (0..N * N).map(|i| (i as f32).cos()).collect();
    let stream = gpu.stream()?;
    let (on_a, on_b, on_c) = (stream.upload(&a)?, stream.upload(&b)?, gpu.alloc::<f32>(N * N)?);
    let start = std::time::Instant::now();
    // SAFETY: the kernel stays within three N by N matrices.
    unsafe { stream.launch(&matmul, [N, N], args![on_a, on_b, on_c, N as u32]) }?;
    let c = stream.download(&on_c)?;
    println!("multiplied {N}x{N} matrices on {} in {:.1?}", gpu.info(), start.elapsed());

    for (at, &got) in c.iter().enumerate() {
        let (row, column) = (at / N, at % N);
        let wanted = (0..N).fold(0.0, |sum, k| a[row * N + k].mul_add(b[k * N + column], sum));
        assert_eq!(got, wanted, "row {row}, column {column}");
    }
    println!("all {} results equal the host's, bit for bit", c.len());
    Ok(())
}
