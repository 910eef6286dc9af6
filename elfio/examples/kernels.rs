//! Lists the kernels of a code object, a bundle or a HIP library.
//!
//!     cargo run -p rocclr-elfio --example kernels -- FILE

use rocclr_elfio::{CodeObject, Container, Occupancy, demangle, printable};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::fs::read(std::env::args_os().nth(1).ok_or("usage: kernels FILE")?)?;
    for bundle in Container::parse(&file)?.bundles {
        let mut reader = bundle.reader();
        for entry in bundle.device_entries() {
            let bytes = reader.read(entry)?;
            let object = CodeObject::parse(&bytes)?;
            for kernel in object.metadata()?.kernels {
                let occupancy = Occupancy::of(&kernel, object.target().processor);
                println!(
                    "{} {}: {} VGPRs, {} waves a SIMD",
                    object.target(),
                    printable(&demangle(&kernel.name)),
                    kernel.vgpr_count,
                    occupancy.waves_per_simd
                );
            }
        }
    }
    Ok(())
}
