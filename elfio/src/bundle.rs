//! Offload bundles: one program's code for several targets.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::Read;

use crate::clbinary::put;
use crate::compression::{self, Compressed, Compression, Decoder};
use crate::{CodeObject, Error, Result, Target, printable};

pub(crate) const MAGIC: &str = "__CLANG_OFFLOAD_BUNDLE__";
const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";
const ENTRY_ALIGN: usize = 4096;
const MAX_ENTRIES: u64 = 4096;
const MAX_ID_BYTES: u64 = 1024;

/// How a bundle is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// It is a code object on its own.
    Bare,
    /// A plain offload bundle.
    Plain,
    /// A compressed offload bundle (`CCOB`).
    Compressed {
        /// The header's version, from 1 to 3.
        version: u16,
        /// The algorithm.
        method: Compression,
    },
    /// Sections of a host object, one for each entry, as `-fgpu-rdc` makes them.
    Sections,
    /// LLVM's offload binaries, one for each entry, as clang's newer driver makes them.
    OffloadBinaries,
}

/// One target's part of a bundle: a code object, or bitcode or SPIR-V that is yet to be built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Its whole ID, such as `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`, made [`printable`].
    pub id: String,
    /// Its size in bytes, once unpacked.
    pub size: u64,
    offset: u64,
}

impl Entry {
    pub(crate) fn new(id: &[u8], offset: u64, size: u64) -> Result<Self> {
        check_id_length(id.len() as u64)?;
        Ok(Self { id: printable(&String::from_utf8_lossy(id)).into_owned(), size, offset })
    }

    /// Whether this is the host's entry, which is usually empty.
    pub fn is_host(&self) -> bool {
        self.id.starts_with("host-")
    }

    /// The end of the ID, such as `gfx90a:xnack-` or `amdgcnspirv`.
    pub fn target_id(&self) -> &str {
        let start = self.id.find("-gfx").or_else(|| self.id.rfind("--").map(|index| index + 1));
        start.map_or(&self.id, |start| &self.id[start + 1..])
    }

    /// The GPU that it is for.
    pub fn target(&self) -> Result<Target> {
        if !self.target_id().starts_with("gfx") {
            return Err(Error::Unsupported("it is not code for a particular AMD GPU".into()));
        }
        Ok(self.target_id().parse()?)
    }
}

#[derive(Clone, Copy)]
enum Storage<'a> {
    Plain(&'a [u8]),
    Compressed(Compressed<'a>),
}

/// One program's code, for one target or several.
#[derive(Clone)]
pub struct Bundle<'a> {
    /// The archive member that holds it, made [`printable`].
    pub member: Option<String>,
    packing: Packing,
    entries: Vec<Entry>,
    storage: Storage<'a>,
}

impl<'a> Bundle<'a> {
    /// Whether `bytes` start like a plain or compressed bundle.
    pub(crate) fn detect(bytes: &[u8]) -> bool {
        bytes.starts_with(MAGIC.as_bytes()) || bytes.starts_with(compression::MAGIC)
    }

    /// Reads the table of the bundle at the start of `bytes`, and steps past the bundle.
    pub(crate) fn parse(bytes: &mut &'a [u8]) -> Result<Self> {
        if bytes.starts_with(compression::MAGIC) {
            let compressed = Compressed::parse(bytes)?;
            let (entries, _) = read_table(&mut compressed.decoder()?, compressed.unpacked_size)?;
            let packing =
                Packing::Compressed { version: compressed.version, method: compressed.method };
            return Self::new(packing, entries, Storage::Compressed(compressed));
        }
        let (entries, end) = read_table(&mut &**bytes, bytes.len() as u64)?;
        let (content, rest) = bytes.split_at(end as usize);
        *bytes = rest;
        Self::new(Packing::Plain, entries, Storage::Plain(content))
    }

    pub(crate) fn bare(object: &CodeObject<'a>) -> Result<Self> {
        let id = entry_id(object.target(), object.bytes());
        let entry = Entry::new(id.as_bytes(), 0, object.bytes().len() as u64)?;
        Self::new(Packing::Bare, vec![entry], Storage::Plain(object.bytes()))
    }

    /// A bundle of entries that lie scattered in `bytes`.
    pub(crate) fn gather(packing: Packing, bytes: &'a [u8], entries: Vec<Entry>) -> Result<Self> {
        Self::new(packing, entries, Storage::Plain(bytes))
    }

    fn new(packing: Packing, mut entries: Vec<Entry>, storage: Storage<'a>) -> Result<Self> {
        entries.sort_by_key(|entry| entry.offset);
        let filled: Vec<_> = entries.iter().filter(|entry| entry.size > 0).collect();
        if let Some([a, b]) = filled.array_windows().find(|[a, b]| a.size > b.offset - a.offset) {
            return Err(Error::Invalid(format!("bundle entries {} and {} overlap", a.id, b.id)));
        }
        Ok(Self { member: None, packing, entries, storage })
    }

    /// How it is stored.
    pub fn packing(&self) -> Packing {
        self.packing
    }

    /// All its entries, the host's included, in the order of their bytes.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// Its entries apart from the host's.
    pub fn device_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !entry.is_host())
    }

    /// The entry that suits `device` best, of those that run on it.
    pub fn best_entry(&self, device: &Target) -> Option<&Entry> {
        let suitable = self.device_entries().filter_map(|entry| {
            let target = entry.target().ok().filter(|target| target.runs_on(device).is_ok())?;
            Some((entry, target.fitness(device)))
        });
        suitable.min_by_key(|&(_, fitness)| std::cmp::Reverse(fitness)).map(|(entry, _)| entry)
    }

    /// The bytes of one of its entries. A compressed bundle is unpacked only as far as that.
    pub fn read(&self, entry: &Entry) -> Result<Cow<'a, [u8]>> {
        self.reader().read(entry)
    }

    /// Reads several entries, unpacking once if they are asked for in order.
    pub fn reader(&self) -> EntryReader<'a> {
        EntryReader { storage: self.storage, decoder: None }
    }

    /// Unpacks all of a compressed bundle and compares it with its size and checksum.
    pub fn verify(&self) -> Result<()> {
        match self.storage {
            Storage::Plain(_) => Ok(()),
            Storage::Compressed(compressed) => compressed.verify(),
        }
    }
}

impl std::fmt::Debug for Bundle<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Bundle").field(&self.packing).field(&self.entries).finish()
    }
}

/// Gives the bytes of one bundle's entries.
pub struct EntryReader<'a> {
    storage: Storage<'a>,
    decoder: Option<Decoder<'a>>,
}

impl<'a> EntryReader<'a> {
    /// The bytes of an entry, borrowed unless the bundle is compressed.
    pub fn read(&mut self, entry: &Entry) -> Result<Cow<'a, [u8]>> {
        match self.storage {
            Storage::Plain(bytes) => {
                slice(bytes, entry.offset, entry.size).map(Cow::Borrowed).ok_or_else(cut_short)
            }
            Storage::Compressed(_) if entry.size == 0 => Ok(Cow::default()),
            Storage::Compressed(compressed) => {
                let current = self.decoder.take().filter(|d| d.position() <= entry.offset);
                let decoder = current.map_or_else(|| compressed.decoder(), Ok)?;
                self.decoder.insert(decoder).read_range(entry.offset, entry.size).map(Cow::Owned)
            }
        }
    }
}

pub(crate) fn slice(bytes: &[u8], offset: u64, size: u64) -> Option<&[u8]> {
    bytes.get(offset.try_into().ok()?..)?.get(..size.try_into().ok()?)
}

pub(crate) fn cut_short() -> Error {
    Error::invalid("the bundle is cut short")
}

pub(crate) fn read_error(error: std::io::Error) -> Error {
    match error.kind() {
        std::io::ErrorKind::UnexpectedEof => cut_short(),
        _ => Error::Invalid(format!("the bundle does not unpack ({error})")),
    }
}

/// Reads a little-endian number of `width` bytes.
pub(crate) fn read_number(source: &mut impl Read, width: usize) -> Result<u64> {
    let mut bytes = [0; 8];
    source.read_exact(&mut bytes[..width]).map_err(read_error)?;
    Ok(u64::from_le_bytes(bytes))
}

fn check_id_length(length: u64) -> Result<()> {
    if length > MAX_ID_BYTES {
        return Err(Error::Invalid(format!("a bundle entry's ID is over {MAX_ID_BYTES} bytes")));
    }
    Ok(())
}

/// Returns the entries, and where the bundle ends.
fn read_table(source: &mut impl Read, available: u64) -> Result<(Vec<Entry>, u64)> {
    let mut magic = [0; MAGIC.len()];
    source.read_exact(&mut magic).map_err(read_error)?;
    if magic != MAGIC.as_bytes() {
        return Err(Error::invalid("the data is not an offload bundle"));
    }
    let count = read_number(source, 8)?;
    if count > MAX_ENTRIES {
        return Err(Error::Invalid(format!(
            "the bundle claims {count} entries; the limit is {MAX_ENTRIES}"
        )));
    }
    let (mut entries, mut table_end, mut end) = (Vec::new(), MAGIC.len() as u64 + 8, 0);
    for _ in 0..count {
        let mut number = || read_number(source, 8);
        let (offset, size, id_length) = (number()?, number()?, number()?);
        check_id_length(id_length)?;
        let mut id = vec![0; id_length as usize];
        source.read_exact(&mut id).map_err(read_error)?;
        let entry = Entry::new(&id, offset, size)?;
        table_end += 24 + id_length;
        end = offset.saturating_add(size).max(end);
        if end > available {
            return Err(Error::Invalid(format!(
                "the bundle is cut short: {} ends at byte {end} of {available}",
                entry.id
            )));
        }
        entries.push(entry);
    }
    Ok((entries, end.max(table_end)))
}

/// `hipv4` marks a code object of version 4 or later.
fn entry_id(target: Target, code: &[u8]) -> String {
    let is_v4 = CodeObject::parse(code).is_ok_and(|object| object.version().number() >= 4);
    format!("{}-{}", if is_v4 { "hipv4" } else { "hip" }, target.isa_name())
}

/// Makes a fat binary that the HIP runtime and `clang-offload-bundler` read.
///
/// Fails if a target appears twice.
pub fn write_bundle<Code: AsRef<[u8]>>(code: &[(Target, Code)]) -> Result<Vec<u8>> {
    let mut seen = HashSet::new();
    if let Some((target, _)) = code.iter().find(|(target, _)| !seen.insert(target)) {
        return Err(Error::Unsupported(format!("a bundle cannot hold {target} twice")));
    }
    let mut entries = vec![(HOST_ID.to_owned(), &[][..])];
    entries.extend(code.iter().map(|(to, code)| (entry_id(*to, code.as_ref()), code.as_ref())));

    let mut bundle = MAGIC.as_bytes().to_vec();
    put(&mut bundle, 8, [entries.len()]);
    let mut end = bundle.len() + entries.iter().map(|(id, _)| 24 + id.len()).sum::<usize>();
    for (id, code) in &entries {
        let offset = end.next_multiple_of(ENTRY_ALIGN);
        put(&mut bundle, 8, [offset, code.len(), id.len()]);
        bundle.extend(id.bytes());
        end = offset + code.len();
    }
    bundle.reserve_exact(end - bundle.len());
    for (_, code) in entries {
        bundle.resize(bundle.len().next_multiple_of(ENTRY_ALIGN), 0);
        bundle.extend(code);
    }
    Ok(bundle)
}
