//! HSAIL and BRIG, built and run.

mod host;
mod oracle;
mod programs;
mod rounding;
mod stages;

use rocclr::program::Binary;

use crate::support::{Bench, gpus};

const HEADER: &str = "module &tests:1:0:$full:$large:$default;\n";

fn module(text: &str) -> Binary {
    Binary::new("test.hsail", text.as_bytes().to_vec()).unwrap()
}

/// A module on each GPU.
fn benches(text: &str, options: &str) -> impl Iterator<Item = Bench> {
    gpus().into_iter().map(move |gpu| Bench::new(gpu, module(text), options))
}

/// The kernel `test`, whose `code` finds the address of its work-item's `row_size` bytes in `$d9`.
fn row_kernel(row_size: usize, code: &str) -> String {
    format!(
        "{HEADER}prog kernel &test(kernarg_u64 %rows) {{
            ld_kernarg_u64 $d9, [%rows];
            workitemflatabsid_u64 $d8;
            mad_u64 $d9, $d8, {row_size}, $d9;
            {code}
            ret;
        }};"
    )
}
