//! The state of every file that a build could look at.
//!
//! The files that a compiler opened are not enough: a new header earlier in the search path changes
//! the result too. So every include is followed, whatever `#if` surrounds it, into every folder
//! that could supply it, and absence is recorded like content.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use memchr::memmem;
use serde::{Deserialize, Serialize};

use crate::compiler::{InputKind, Request};

/// A build that could look at more paths, or more bytes, than this is not cached.
const MAX_PATHS: usize = 200_000;
const MAX_BYTES: u64 = 256 << 20;
const MAX_NAME: usize = 4096;

/// Allows for coarse time stamps and for a file server's clock.
const CLOCK_SLACK: Duration = Duration::from_secs(2);

/// Each path with the hash of its content, or none where there is no readable file.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Snapshot(BTreeMap<PathBuf, Option<[u8; blake3::OUT_LEN]>>);

impl Snapshot {
    /// Follows the request's includes, and those of the files it is known to have `opened`.
    /// Gives none if the result must not be cached, as when it depends on the clock.
    pub(super) fn take(request: &Request, opened: &[PathBuf]) -> Option<Self> {
        let mut walk = Walk { folders: search_folders(request), ..Walk::default() };
        for flag in request.compile_flags.iter().chain(&request.codegen_flags) {
            walk.scan(flag.as_bytes(), None)?;
            walk.pending.extend(file_named_by(flag).map(|file| request.directory.join(file)));
        }
        let sources = request.inputs.iter().filter(|input| is_source(input.kind));
        for text in
            sources.map(|input| &input.bytes).chain(request.headers.iter().map(|h| &h.bytes))
        {
            walk.scan(text, None)?;
        }
        walk.finish()?;

        // What is left was named through a macro, so any tail of its path could have been the name.
        for file in opened {
            if !fs::canonicalize(file).is_ok_and(|file| walk.reached.contains(&file)) {
                let beside = opened.iter().filter_map(|other| other.parent());
                let folders: BTreeSet<_> =
                    walk.folders.iter().map(PathBuf::as_path).chain(beside).collect();
                let names: Vec<_> =
                    folders.iter().filter_map(|f| file.strip_prefix(f).ok()).collect();
                let rivals = folders.iter().flat_map(|f| names.iter().map(|name| f.join(name)));
                walk.pending.extend(rivals.chain([file.clone()]));
                walk.finish()?;
            }
        }
        Some(walk.snapshot)
    }

    /// What this snapshot has and an `earlier` one lacks. Gives none if a file may have changed
    /// under the build that `started` between the two.
    pub(super) fn beyond(mut self, earlier: &Self, started: SystemTime) -> Option<Self> {
        let unchanged =
            earlier.0.iter().all(|(path, hash)| self.0.remove(path).as_ref() == Some(hash));
        let is_settled = |path: &PathBuf| {
            let changed = |facts: fs::Metadata| {
                UNIX_EPOCH + Duration::from_secs(facts.ctime().unsigned_abs())
            };
            fs::metadata(path).is_ok_and(|facts| changed(facts) + CLOCK_SLACK < started)
        };
        (unchanged && self.0.iter().all(|(path, hash)| hash.is_none() || is_settled(path)))
            .then_some(self)
    }

    /// Whether every path is still as it was.
    pub(super) fn is_current(&self) -> bool {
        self.0.iter().all(|(path, hash)| {
            file_size(path).and_then(|size| read(path, size)).as_deref().map(digest) == *hash
        })
    }
}

fn digest(bytes: &[u8]) -> [u8; blake3::OUT_LEN] {
    blake3::hash(bytes).into()
}

fn file_size(path: &Path) -> Option<u64> {
    Some(fs::metadata(path).ok().filter(fs::Metadata::is_file)?.len())
}

/// Stops at the stated size: some of the system's files claim to be empty and never end.
fn read(path: &Path, size: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::with_capacity(size.min(MAX_BYTES) as usize);
    fs::File::open(path).ok()?.take(size.min(MAX_BYTES)).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn is_source(kind: InputKind) -> bool {
    matches!(kind, InputKind::OpenCl | InputKind::Hip | InputKind::Assembly)
}

#[derive(Default)]
struct Walk {
    folders: Vec<PathBuf>,
    snapshot: Snapshot,
    pending: Vec<PathBuf>,
    /// The real paths of the files that were read.
    reached: HashSet<PathBuf>,
    /// Each file's real folder and name. Links to one file from two folders are scanned twice.
    scanned: HashSet<PathBuf>,
    bytes: u64,
}

impl Walk {
    fn finish(&mut self) -> Option<()> {
        while let Some(path) = self.pending.pop() {
            if self.snapshot.0.contains_key(&path) {
                continue;
            }
            let size = file_size(&path);
            self.bytes += size.unwrap_or(0);
            if self.bytes > MAX_BYTES || self.snapshot.0.len() > MAX_PATHS {
                return None;
            }
            let content = size.and_then(|size| read(&path, size));
            if let Some(text) = &content {
                let folder = fs::canonicalize(path.parent()?).ok()?;
                let file = folder.join(path.file_name()?);
                if self.scanned.insert(file.clone()) {
                    self.reached.insert(if file.is_symlink() {
                        file.canonicalize().ok()?
                    } else {
                        file
                    });
                    self.scan(text, path.parent())?;
                }
            }
            self.snapshot.0.insert(path, content.as_deref().map(digest));
        }
        Some(())
    }

    /// Notes every place where one of the text's includes could be found.
    fn scan(&mut self, text: &[u8], own_folder: Option<&Path>) -> Option<()> {
        if ["__TIME__", "__DATE__", "__TIMESTAMP__"]
            .iter()
            .any(|clock| memmem::find(text, clock.as_bytes()).is_some())
        {
            return None;
        }
        if asks_through_a_macro(text) {
            return None;
        }
        // In a fixed order, since the first spelling of a path is the one that the key gets.
        for name in included_names(text).collect::<BTreeSet<_>>() {
            let folders = self.folders.iter().map(PathBuf::as_path).chain(own_folder);
            self.pending.extend(folders.map(|folder| folder.join(name)));
            self.pending.extend(name.is_absolute().then(|| name.to_owned()));
            if self.pending.len() > MAX_PATHS {
                return None;
            }
        }
        Some(())
    }
}

/// Whether `__has_include` is given a macro. Nothing reports which file it then looked for.
fn asks_through_a_macro(text: &[u8]) -> bool {
    const KEYWORD: &str = "__has_include";
    memmem::find_iter(text, KEYWORD).any(|at| {
        let rest = &text[at + KEYWORD.len()..];
        let operand =
            rest.strip_prefix(b"_next").unwrap_or(rest).trim_ascii_start().strip_prefix(b"(");
        let is_fallback_definition = text[..at].trim_ascii_end().ends_with(b"define");
        !is_fallback_definition
            && operand
                .is_some_and(|operand| !matches!(operand.trim_ascii_start(), [b'"' | b'<', ..]))
    })
}

/// The names after `#include`, `__has_include`, `#embed`, `.incbin` and their like.
fn included_names(text: &[u8]) -> impl Iterator<Item = &Path> {
    let after_keywords = ["include", "embed", "incbin"].into_iter().flat_map(move |keyword| {
        memmem::find_iter(text, keyword).map(move |at| &text[at + keyword.len()..])
    });
    after_keywords.filter_map(|rest| {
        let rest = rest.strip_prefix(b"_next").unwrap_or(rest).trim_ascii_start();
        let (open, rest) =
            rest.strip_prefix(b"(").unwrap_or(rest).trim_ascii_start().split_first()?;
        let close = match open {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let length = memchr::memchr2(close, b'\n', &rest[..rest.len().min(MAX_NAME)])?;
        Some(Path::new(OsStr::from_bytes(&rest[..length])))
    })
}

fn search_folders(request: &Request) -> Vec<PathBuf> {
    const FLAGS: [&str; 6] =
        ["-I", "-iquote", "-isystem", "-idirafter", "--include-directory=", "--include-directory"];
    let mut folders = Vec::new();
    let mut flags = request
        .compile_flags
        .iter()
        .chain(&request.codegen_flags)
        .filter(|flag| *flag != "-Xclang");
    while let Some(flag) = flags.next() {
        match FLAGS.iter().find_map(|name| flag.strip_prefix(name)) {
            Some("") => folders.extend(flags.next().map(|next| request.directory.join(next))),
            joined => folders.extend(joined.map(|folder| request.directory.join(folder))),
        }
    }
    if request.inputs.iter().any(|input| input.kind == InputKind::Assembly) {
        folders.push(request.directory.clone());
    }
    folders
}

/// The part of a flag that could name a file, as in `-include FILE` or `-fprofile-use=FILE`.
fn file_named_by(flag: &str) -> Option<&str> {
    if !flag.starts_with('-') {
        return Some(flag.trim_start_matches('@'));
    }
    let (_, value) =
        flag.split_once('=').filter(|_| !flag.starts_with("-D") && !flag.starts_with("-cl-"))?;
    value.contains(['.', '/']).then_some(value)
}
