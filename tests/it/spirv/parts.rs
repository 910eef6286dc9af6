//! Large modules, which are built in parts.

use std::sync::{Arc, Mutex};

use rocclr::compiler::{CompileError, Compiler, Goal, Identity, Request, Response};
use rocclr::program::Settings;
use rocclr::spirv::SpirvCompiler;
use rocclr::{Grid, Toolchain, args};

use super::{binary, to_spirv};
use crate::support::{Bench, gpus, tool};

const KERNELS: u32 = 48;

/// Notes the goal of each request.
#[derive(Default)]
struct Watched(Mutex<Vec<Goal>>);

impl Compiler for Watched {
    fn identity(&self) -> Result<Identity, CompileError> {
        rocclr::lightning().identity()
    }

    fn run(&self, request: &Request) -> Result<Response, CompileError> {
        self.0.lock().unwrap().push(request.goal);
        rocclr::lightning().run(request)
    }
}

/// All kernels share a table and a function. The first and the last also share a counter.
fn source() -> String {
    let kernel = |n| {
        let count = if n == 0 || n == KERNELS - 1 { "++counter" } else { "0" };
        format!(
            r#"kernel void k{n}(global ulong *out) {{
                local uint tile[2];
                uint id = get_local_id(0), mixed = {n};
                {}
                tile[id] = lookup(id) + mixed;
                barrier(CLK_LOCAL_MEM_FENCE);
                if (id == 0) {{
                    out[0] = tile[1], out[1] = (ulong)table, out[2] = {count};
                    printf("{n}: %d\n", tile[0]);
                }}
            }}"#,
            "mixed = mixed * 3 + 1;".repeat(20)
        )
    };
    let shared = "static constant uint table[] = {100, 200}; global uint counter = 5;
        __attribute__((noinline)) uint lookup(uint id) { return table[id]; }";
    [shared.to_owned()].into_iter().chain((0..KERNELS).map(kernel)).collect()
}

#[test]
fn parts_share_what_the_module_shares() {
    let module = to_spirv(&source(), "-cl-std=CL2.0 -O0");
    for (gpu, options) in gpus().into_iter().zip(["-O0", "-O3"]) {
        let watched = Arc::new(Watched::default());
        let compiler = Arc::new(SpirvCompiler::new(watched.clone()));
        let toolchain = Toolchain::new(compiler, Settings::default());
        let built = toolchain.build(binary(module.clone()), &gpu.target(), options).unwrap();
        let goals = watched.0.lock().unwrap().clone();
        assert!(goals.iter().filter(|&&goal| goal == Goal::Relocatable).count() > 1, "{goals:?}");

        // AMD's reader refuses a second note with formats in it.
        let notes = tool("llvm-objcopy-19 --dump-section .note=out in", "in", built.bytes());
        let count = |key: &[u8]| notes.windows(key.len()).filter(|&it| it == key).count();
        assert_eq!((count(b"amdhsa.printf"), count(b".kd")), (1, KERNELS as usize));

        let bench = Bench::new(gpu, built, "");
        let (out, mut table) = (bench.zeros::<u64>(3), None);
        for n in 0..KERNELS {
            bench.run(&format!("k{n}"), Grid::blocks(1, 2), args![out]);
            let mixed = (0..20).fold(n, |mixed, _| mixed.wrapping_mul(3).wrapping_add(1));
            let counter = [(0, 6), (KERNELS - 1, 7)].into_iter().find(|&(kernel, _)| kernel == n);
            let got = bench.read(&out);
            let address = *table.get_or_insert(got[1]);
            let wanted = [mixed.wrapping_add(200).into(), address, counter.map_or(0, |it| it.1)];
            assert_eq!(got, wanted, "k{n}");
            assert_eq!(bench.take_printed(), format!("{n}: {}\n", mixed.wrapping_add(100) as i32));
        }
    }
}
