//! Turns what kernels leave in a `printf` buffer, or send by hostcall, into text.

mod field;
mod float;
mod format;

use std::collections::BTreeMap;

use rocclr_elfio::PrintfFormat;

pub use format::PrintfError;
use format::{Arguments, Format, until_nul};

/// Text is handed on once there is this much, which bounds what wide fields can make the host hold.
const BATCH_BYTES: usize = 64 << 10;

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
    /// Each with the sizes of its arguments.
    by_id: BTreeMap<u32, (Format, Vec<u32>)>,
    /// The formats of HIP code built with `-mprintf-kind=buffered`.
    by_hash: BTreeMap<u64, Format>,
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
                table
                    .by_id
                    .insert(entry.id, (Format::new(&entry.format), entry.argument_sizes.clone()));
            }
        }
        table
    }

    /// Renders the records that follow a buffer's two header words. `print` gets the text of whole
    /// records, in order, up to the first that fails.
    pub fn render(
        &self,
        mut records: &[u8],
        mut print: impl FnMut(Channel, &[u8]),
    ) -> Result<(), PrintfError> {
        let (mut channel, mut text) = (Channel::Stdout, Vec::new());
        let mut render_all = || {
            while let Some((&first, rest)) = records.split_first_chunk() {
                let first = u32::from_le_bytes(first);
                let is_hip = !self.by_hash.is_empty();
                let next = Channel::from_control(if is_hip { first.into() } else { 0 });
                if next != channel || text.len() >= BATCH_BYTES {
                    print(std::mem::replace(&mut channel, next), &text);
                    text.clear();
                }
                records = match is_hip {
                    true => self.render_hip(first, rest, &mut text)?,
                    false => self.render_opencl(first, rest, &mut text)?,
                };
            }
            if records.is_empty() { Ok(()) } else { Err(PrintfError::Truncated) }
        };
        let outcome = render_all();
        print(channel, &text);
        outcome
    }

    /// A record is a format's ID, then arguments of the sizes that the format lists.
    fn render_opencl<'a>(
        &self,
        id: u32,
        bytes: &'a [u8],
        text: &mut Vec<u8>,
    ) -> Result<&'a [u8], PrintfError> {
        let (format, sizes) = self.by_id.get(&id).ok_or(PrintfError::UnknownFormat(id.into()))?;
        let size = sizes.iter().map(|&size| size as usize).sum();
        let (bytes, rest) = bytes.split_at_checked(size).ok_or(PrintfError::Truncated)?;
        format.render(&mut Listed { sizes: sizes.iter(), bytes }, text)?;
        Ok(rest)
    }

    /// A record is a control word that gives its size, a format or its hash, then arguments.
    fn render_hip<'a>(
        &self,
        control: u32,
        bytes: &'a [u8],
        text: &mut Vec<u8>,
    ) -> Result<&'a [u8], PrintfError> {
        const HASHED: u32 = 2;
        let size = (control as usize >> 2).checked_sub(4).ok_or(PrintfError::Truncated)?;
        let (bytes, rest) = bytes.split_at_checked(size).ok_or(PrintfError::Truncated)?;
        let mut words = Words(bytes);
        let format = if control & HASHED == 0 {
            &Format::new(until_nul(words.string().ok_or(PrintfError::Truncated)?))
        } else {
            let hash = words.word().ok_or(PrintfError::Truncated)?;
            self.by_hash.get(&hash).ok_or(PrintfError::UnknownFormat(hash))?
        };
        format.render(&mut words, text)?;
        Ok(rest)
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
