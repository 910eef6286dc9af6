//! A `printf` entry of the metadata on each line, then a zero, then a buffer or a hostcall message.

#![no_main]

use rocclr_core::printf::{PrintfTable, render_message};
use rocclr_elfio::PrintfFormat;
use rocclr_fuzz::accepted;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut halves = bytes.splitn(2, |&byte| byte == 0);
    let [entries, records] = [(); 2].map(|()| halves.next().unwrap_or_default());
    let formats = entries.split(|&byte| byte == b'\n').map(PrintfFormat::parse);
    let table = PrintfTable::new(&Vec::from_iter(formats.filter_map(accepted)));
    accepted(table.render(records, |_, _| {}));
    let words = records.as_chunks().0.iter().map(|&word| u64::from_le_bytes(word));
    accepted(render_message(&Vec::from_iter(words)));
});
