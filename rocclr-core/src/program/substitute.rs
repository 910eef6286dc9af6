//! Replaces a source by a ready binary, chosen by hash from a list.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::options::Options;
use crate::text::{IS_UTF_16, is_utf_16};

/// The two hashes by which a list can name a build.
pub(super) struct Hashes {
    pub(super) source: u64,
    pub(super) with_options: u64,
}

/// The first eight bytes of BLAKE3, in the order in which `b3sum` prints them.
fn hash(bytes: &[u8]) -> u64 {
    let mut first = [0; 8];
    blake3::Hasher::new().update(bytes).finalize_xof().fill(&mut first);
    u64::from_be_bytes(first)
}

impl Hashes {
    pub(super) fn new(source: &[u8], options: &Options) -> Self {
        let first =
            [format!("-O{}", options.opt_level()), format!("-cl-std={}", options.standard())];
        let arguments = first.into_iter().chain(options.clang_args()).chain(options.llvm_args());
        let delimited: String = arguments.map(|argument| argument + "\0").collect();
        let source = hash(source);
        Self { source, with_options: source ^ hash(delimited.as_bytes()) }
    }

    /// The first line of `list` that has either hash: that hash, and the path after it.
    pub(super) fn find_in(&self, list: &Path) -> io::Result<Option<(u64, PathBuf)>> {
        let list = fs::read(list)?;
        if is_utf_16(&list) {
            return Err(io::Error::other(format!("it {IS_UTF_16}")));
        }
        let found = String::from_utf8_lossy(&list)
            .trim_start_matches('\u{feff}')
            .split(['\n', '\r'])
            .find_map(|line| {
                let (hash, path) = line.trim().split_once(char::is_whitespace)?;
                let hash =
                    u64::from_str_radix(hash.to_lowercase().trim_start_matches("0x"), 16).ok()?;
                [self.source, self.with_options].contains(&hash).then(|| (hash, path.trim().into()))
            });
        Ok(found)
    }
}
