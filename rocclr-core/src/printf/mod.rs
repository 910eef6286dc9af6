//! Turns what kernels leave in a `printf` buffer, or send by hostcall, into text.

mod field;
mod float;
mod format;

use std::collections::BTreeMap;
use std::sync::{LazyLock, mpsc};
use std::{panic, thread};

use rocclr_elfio::PrintfFormat;

pub use format::PrintfError;
use format::{Arguments, Format, until_nul};

/// Text is handed on once there is this much, which bounds what wide fields can make the host hold.
const BATCH_BYTES: usize = 64 << 10;
const BATCHES_AHEAD: usize = 64;
const LEAST_BYTES_FOR_A_THREAD: usize = 48 << 10;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// Where a kernel's text should go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// Standard output, for `printf`.
    Stdout,
    /// Standard error, for a failed `assert`.
    Stderr,
}

impl Channel {
    fn from_control(control: u64) -> Self {
        if control & 1 == 0 { Self::Stdout } else { Self::Stderr }
    }
}

/// A program's formats, arranged for decoding its buffers.
#[derive(Clone, Debug, Default)]
pub struct PrintfTable {
    by_id: BTreeMap<u32, Entry>,
    /// The formats of HIP code built with `-mprintf-kind=buffered`.
    by_hash: BTreeMap<u64, Format>,
}

#[derive(Clone, Debug)]
struct Entry {
    format: Format,
    sizes: Vec<u32>,
    total_size: usize,
}

#[derive(Clone, Copy)]
enum Kind<'t> {
    /// A format's ID, then arguments of the sizes that the format lists.
    OpenCl(&'t Entry),
    /// A control word that gives the record's size, a format or its hash, then arguments.
    Hip(u32),
}

impl PrintfTable {
    /// Takes the formats from a program's metadata.
    pub fn new(formats: &[PrintfFormat]) -> Self {
        let mut table = Self::default();
        for entry in formats {
            if entry.id == 0
                && let Some(comma) = entry.format.iter().position(|&byte| byte == b',')
                && let Ok(digits) = str::from_utf8(&entry.format[..comma])
                && let Ok(hash) = u64::from_str_radix(digits, 16)
                // An OpenCL format with this ID could start with a short word such as `add,`.
                && hash > u32::MAX.into()
            {
                table.by_hash.insert(hash, Format::new(&entry.format[comma + 1..]));
            } else {
                let (format, sizes) = (Format::new(&entry.format), entry.argument_sizes.clone());
                let total_size = sizes.iter().map(|&size| size as usize).sum();
                table.by_id.insert(entry.id, Entry { format, sizes, total_size });
            }
        }
        table
    }

    /// Renders the records that follow a buffer's two header words. `print` gets the text of whole
    /// records, in order, up to the first that fails.
    pub fn render(
        &self,
        records: &[u8],
        mut print: impl FnMut(Channel, &[u8]),
    ) -> Result<(), PrintfError> {
        let share = records.len().div_ceil(*CORES).max(LEAST_BYTES_FOR_A_THREAD);
        thread::scope(|scope| {
            let start = |part| {
                let (sender, batches) = mpsc::sync_channel(BATCHES_AHEAD);
                let send = move |channel, text: &[u8]| _ = sender.send((channel, text.to_vec()));
                let thread = thread::Builder::new()
                    .spawn_scoped(scope, move || self.render_part(part, send));
                (part, batches, thread)
            };
            let mut rest = records;
            let mut parts = std::iter::from_fn(|| {
                let size = if rest.len() < share * 3 / 2 {
                    rest.len()
                } else {
                    self.boundary(rest, share)
                };
                rest.split_off(..size).filter(|part| !part.is_empty())
            });
            let (first, others): (_, Vec<_>) = (parts.next(), parts.map(start).collect());
            self.render_part(first.unwrap_or_default(), &mut print)?;
            others.into_iter().try_for_each(|(part, batches, thread)| {
                let Ok(thread) = thread else { return self.render_part(part, &mut print) };
                batches.into_iter().for_each(|(channel, text)| print(channel, &text));
                thread.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
            })
        })
    }

    /// Where the first record from `least` on starts. Past a bad record there is only the end.
    fn boundary(&self, records: &[u8], least: usize) -> usize {
        let mut rest = records;
        while records.len() - rest.len() < least && self.take_record(&mut rest).is_ok() {}
        Some(records.len() - rest.len()).filter(|&size| size >= least).unwrap_or(records.len())
    }

    fn render_part(
        &self,
        mut records: &[u8],
        mut print: impl FnMut(Channel, &[u8]),
    ) -> Result<(), PrintfError> {
        let (mut channel, mut text) =
            (Channel::Stdout, Vec::with_capacity(records.len().min(BATCH_BYTES)));
        let mut render_all = || {
            while !records.is_empty() {
                let (kind, bytes) = self.take_record(&mut records)?;
                let next = match kind {
                    Kind::OpenCl(_) => Channel::Stdout,
                    Kind::Hip(control) => Channel::from_control(control.into()),
                };
                if next != channel || text.len() >= BATCH_BYTES {
                    print(std::mem::replace(&mut channel, next), &text);
                    text.clear();
                }
                match kind {
                    Kind::OpenCl(entry) => entry
                        .format
                        .render(&mut Listed { sizes: entry.sizes.iter(), bytes }, &mut text)?,
                    Kind::Hip(control) => self.render_hip(control, Words(bytes), &mut text)?,
                }
            }
            Ok(())
        };
        let outcome = render_all();
        print(channel, &text);
        outcome
    }

    /// What the first word of the next record says, and the bytes after that word.
    #[inline]
    fn take_record<'a>(&self, records: &mut &'a [u8]) -> Result<(Kind<'_>, &'a [u8]), PrintfError> {
        let (&first, rest) = records.split_first_chunk().ok_or(PrintfError::Truncated)?;
        let first = u32::from_le_bytes(first);
        let (kind, size) = if self.by_hash.is_empty() {
            let entry = self.by_id.get(&first).ok_or(PrintfError::UnknownFormat(first.into()))?;
            (Kind::OpenCl(entry), Some(entry.total_size))
        } else {
            (Kind::Hip(first), (first as usize >> 2).checked_sub(4))
        };
        let bytes;
        (bytes, *records) =
            size.and_then(|size| rest.split_at_checked(size)).ok_or(PrintfError::Truncated)?;
        Ok((kind, bytes))
    }

    fn render_hip(
        &self,
        control: u32,
        mut words: Words<'_>,
        text: &mut Vec<u8>,
    ) -> Result<(), PrintfError> {
        const HASHED: u32 = 2;
        let format = if control & HASHED == 0 {
            &Format::new(until_nul(words.string().ok_or(PrintfError::Truncated)?))
        } else {
            let hash = words.word().ok_or(PrintfError::Truncated)?;
            self.by_hash.get(&hash).ok_or(PrintfError::UnknownFormat(hash))?
        };
        format.render(&mut words, text)
    }
}

/// Renders a whole hostcall message: a control word, the format, then arguments.
pub fn render_message(message: &[u64]) -> Result<(Channel, Vec<u8>), PrintfError> {
    let mut words = Words(bytemuck::cast_slice(message));
    let (control, format) = words.word().zip(words.string()).ok_or(PrintfError::Truncated)?;
    let mut text = Vec::new();
    Format::new(until_nul(format)).render(&mut words, &mut text)?;
    Ok((Channel::from_control(control), text))
}

/// OpenCL's arguments, whose sizes the metadata lists.
struct Listed<'t, 'a> {
    sizes: std::slice::Iter<'t, u32>,
    bytes: &'a [u8],
}

impl<'a> Arguments<'a> for Listed<'_, 'a> {
    fn number(&mut self) -> Option<&'a [u8]> {
        self.bytes.split_off(..*self.sizes.next()? as usize)
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        self.number()
    }
}

/// HIP's arguments: eight bytes each, and strings padded to a multiple of that.
struct Words<'a>(&'a [u8]);

impl Words<'_> {
    fn word(&mut self) -> Option<u64> {
        self.number()?.first_chunk().map(|&bytes| u64::from_le_bytes(bytes))
    }
}

impl<'a> Arguments<'a> for Words<'a> {
    fn number(&mut self) -> Option<&'a [u8]> {
        self.0.split_off(..8)
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        self.0.split_off(..(until_nul(self.0).len() + 1).next_multiple_of(8))
    }
}
