//! What a worker and its parent say to each other. A message is a list of byte strings.
//!
//! | Call | Reply after [`DONE`] |
//! |---|---|
//! | [`DESCRIBE`] | major version, minor version, each ISA name |
//! | [`ACT`], folder, action, language, ISA, output kind, number of options, each option, then kind, name and content of each input | each output |
//! | [`DISASSEMBLE`], ISA, each piece of code | for each piece, its instructions: a byte for the size, the text, and a zero byte |
//!
//! Numbers are decimal text. The other replies are [`FAILED`] and [`UNAVAILABLE`], with a reason.

use std::io::{self, BufWriter, Read, Write};

pub(crate) const DESCRIBE: &[u8] = b"describe";
pub(crate) const ACT: &[u8] = b"act";
pub(crate) const DISASSEMBLE: &[u8] = b"disassemble";

pub(crate) const DONE: &[u8] = b"done";
pub(crate) const FAILED: &[u8] = b"failed";
pub(crate) const UNAVAILABLE: &[u8] = b"unavailable";

pub(crate) type Message = Vec<Vec<u8>>;

pub(crate) fn send(to: impl Write, parts: &[impl AsRef<[u8]>]) -> io::Result<()> {
    let mut to = BufWriter::with_capacity(1 << 16, to);
    to.write_all(&(parts.len() as u64).to_le_bytes())?;
    for part in parts {
        to.write_all(&(part.as_ref().len() as u64).to_le_bytes())?;
        to.write_all(part.as_ref())?;
    }
    to.flush()
}

pub(crate) fn receive(from: &mut impl Read) -> io::Result<Message> {
    (0..length(from)?)
        .map(|_| {
            let size = length(from)?;
            let mut part = Vec::with_capacity(size.min(1 << 24) as usize);
            if from.take(size).read_to_end(&mut part)? as u64 == size {
                Ok(part)
            } else {
                Err(io::ErrorKind::UnexpectedEof.into())
            }
        })
        .collect()
}

fn length(from: &mut impl Read) -> io::Result<u64> {
    let mut bytes = [0; 8];
    from.read_exact(&mut bytes)?;
    Ok(u64::from_le_bytes(bytes))
}

pub(crate) fn encode(number: u64) -> Vec<u8> {
    number.to_string().into_bytes()
}

pub(crate) fn decode<T: std::str::FromStr>(part: &[u8]) -> Option<T> {
    str::from_utf8(part).ok()?.parse().ok()
}
