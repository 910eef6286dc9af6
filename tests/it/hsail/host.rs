//! Code built for the host, as a second opinion.

use std::ffi::c_void;

use libloading::{Library, Symbol};

use crate::support::tool;

fn load(library: &[u8]) -> Library {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, library).unwrap();
    // SAFETY: the library was just built from the test's own source.
    unsafe { Library::new(file.path()) }.unwrap()
}

pub(super) fn assemble(text: &str) -> Vec<u8> {
    tool("HSAILasm in.hsail -o out", "in.hsail", text.as_bytes())
}

/// Runs `void test(void *rows, long count)` of a C source.
pub(super) fn run_c(source: &str, rows: &mut [u64], count: usize) {
    let command = "cc -Wall -Wextra -Werror -frounding-math -shared -fPIC in.c -o out -lm";
    let library = load(&tool(command, "in.c", source.as_bytes()));
    // SAFETY: the function has this type, and stays within the rows.
    unsafe {
        let test: Symbol<unsafe extern "C" fn(*mut u64, usize)> = library.get(b"test").unwrap();
        test(rows.as_mut_ptr(), count);
    }
}

/// Runs the kernel `test`, whose one argument is a buffer, as GCC's BRIG front end compiles it.
pub(super) fn run_gccbrig(text: &str, rows: &mut [u64], work_items: u32) {
    let library =
        load(&tool("gccbrig-11 -O0 -fPIC -shared in.brig -o out", "in.brig", &assemble(text)));
    let arguments = [rows.as_mut_ptr()];
    // One dimension, work-groups of one work-item, and 4 KiB each of private and group memory.
    let mut packet = [
        1 << 16 | 1 << 32 | 1 << 48,
        1 | u64::from(work_items) << 32,
        1 | 1 << 32,
        4096 | 4096 << 32,
        0,
        0,
        0,
        0,
    ];
    packet[5] = arguments.as_ptr() as u64;
    let mut context = [0u64; 14];
    (context[0], context[13]) = (packet.as_ptr() as u64, packet[5]);
    let mut group_memory = [0u64; 512];
    type Launcher = unsafe extern "C" fn(*mut u64, *mut u64, *const c_void);
    // SAFETY: this is the launcher's interface, and the kernel stays within the rows.
    unsafe {
        let test: Symbol<Launcher> = library.get(b"test").unwrap();
        test(context.as_mut_ptr(), group_memory.as_mut_ptr(), arguments.as_ptr().cast());
    }
}
