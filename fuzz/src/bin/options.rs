//! Option strings, and lists of options with a line for each.

#![no_main]

use rocclr_fuzz::accepted;
use rocclr_options::{Call, LinkInput, Options, merge};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let link = Options::parse(Call::Link, &*text).unwrap_or_default();
    let listed = Options::parse(Call::Build, Vec::from_iter(text.lines())).ok();
    // Suggesting a spelling is slow, so only one of the three errors is put into words.
    for options in accepted(Options::parse(Call::Build, &*text)).into_iter().chain(listed) {
        assert_eq!(Options::parse(Call::Build, options.to_args()).as_ref(), Ok(&options));
        let inputs = [LinkInput { options: &options, takes_link_options: true }];
        let (confined, _) = merge(&inputs, &link).options.confined();
        assert_eq!(confined.confined().1, [""; 0]);
        _ = (options.to_string(), options.clang_args(), options.llvm_args());
    }
    _ = Options::from_clang(text.lines()).confined();
});
