//! The `CCOB` wrapper around a compressed offload bundle.

use std::io::{self, Read};

use crate::bundle::{cut_short, read_error, read_number};
use crate::clbinary::put;
use crate::{Error, Result};

pub(crate) const MAGIC: &[u8] = b"CCOB";

/// The most that a compressed bundle may unpack to. Only the entry asked for is held in memory.
pub const MAX_UNPACKED_BUNDLE_BYTES: u64 = 16 << 30;

/// The most that one entry of a compressed bundle may unpack to.
pub const MAX_UNPACKED_ENTRY_BYTES: u64 = 1 << 30;

/// Code objects seldom shrink by more than this.
const USUAL_RATIO: u64 = 16;

/// The algorithm of a compressed bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compression {
    /// Deflate with a zlib header.
    Zlib,
    /// Zstandard.
    Zstd,
}

#[derive(Clone, Copy)]
pub(crate) struct Compressed<'a> {
    pub(crate) version: u16,
    pub(crate) method: Compression,
    pub(crate) unpacked_size: u64,
    checksum: u64,
    stream: &'a [u8],
}

fn check_limit(what: &str, size: u64, limit: u64) -> Result<()> {
    if size > limit {
        return Err(Error::Unsupported(format!(
            "{what} would unpack to {size} bytes; the limit is {limit}"
        )));
    }
    Ok(())
}

impl<'a> Compressed<'a> {
    /// Reads the header at the start of `bytes`, and steps past the stream.
    pub(crate) fn parse(bytes: &mut &'a [u8]) -> Result<Self> {
        let mut rest = &bytes[MAGIC.len()..];
        let version = read_number(&mut rest, 2)? as u16;
        if !(1..=3).contains(&version) {
            return Err(Error::Unsupported(format!(
                "compressed bundle version {version} is not known: 1 to 3 are supported"
            )));
        }
        let method = match read_number(&mut rest, 2)? {
            0 => Compression::Zlib,
            1 => Compression::Zstd,
            other => return Err(Error::Invalid(format!("unknown compression method {other}"))),
        };
        let width = if version == 3 { 8 } else { 4 };
        let total_size = (version > 1).then(|| read_number(&mut rest, width)).transpose()?;
        let unpacked_size = read_number(&mut rest, width)?;
        check_limit("the bundle", unpacked_size, MAX_UNPACKED_BUNDLE_BYTES)?;
        let checksum = read_number(&mut rest, 8)?;
        let mut compressed = Self { version, method, unpacked_size, checksum, stream: rest };
        let stream_size = match total_size {
            Some(total) => total.wrapping_sub((bytes.len() - rest.len()) as u64),
            None => compressed.measure_stream()?,
        };
        let split = usize::try_from(stream_size).ok().and_then(|size| rest.split_at_checked(size));
        (compressed.stream, *bytes) = split.ok_or_else(cut_short)?;
        Ok(compressed)
    }

    /// Version 1 does not say where its stream ends.
    fn measure_stream(&self) -> Result<u64> {
        match self.method {
            Compression::Zstd => zstd::zstd_safe::find_frame_compressed_size(self.stream)
                .map(|size| size as u64)
                .map_err(|_| cut_short()),
            Compression::Zlib => {
                let mut decoder = flate2::bufread::ZlibDecoder::new(self.stream);
                let mut content = (&mut decoder).take(self.unpacked_size + 1);
                self.check_size(io::copy(&mut content, &mut io::sink()).map_err(read_error)?)?;
                Ok(decoder.total_in())
            }
        }
    }

    fn check_size(&self, found: u64) -> Result<()> {
        if found != self.unpacked_size {
            return Err(Error::Invalid(format!(
                "the bundle does not unpack to the {} bytes that it states",
                self.unpacked_size
            )));
        }
        Ok(())
    }

    pub(crate) fn decoder(&self) -> Result<Decoder<'a>> {
        let stream: Box<dyn Read + Send + 'a> = match self.method {
            Compression::Zlib => Box::new(flate2::bufread::ZlibDecoder::new(self.stream)),
            Compression::Zstd => {
                Box::new(zstd::Decoder::with_buffer(self.stream).map_err(read_error)?)
            }
        };
        Ok(Decoder { stream, position: 0, likely_size: self.stream.len() as u64 * USUAL_RATIO })
    }

    pub(crate) fn verify(&self) -> Result<()> {
        let mut hasher = md5::Context::new();
        let mut content = self.decoder()?.take(self.unpacked_size + 1);
        self.check_size(io::copy(&mut content, &mut hasher).map_err(read_error)?)?;
        if !hasher.finalize().starts_with(&self.checksum.to_le_bytes()) {
            return Err(Error::invalid("the bundle does not match its checksum"));
        }
        Ok(())
    }
}

/// The unpacked bytes of a bundle, made as they are read.
pub(crate) struct Decoder<'a> {
    stream: Box<dyn Read + Send + 'a>,
    position: u64,
    /// The most that it is worth making room for before any of it has arrived.
    likely_size: u64,
}

impl Read for Decoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.stream.read(buffer).inspect(|&count| self.position += count as u64)
    }
}

impl Decoder<'_> {
    pub(crate) fn position(&self) -> u64 {
        self.position
    }

    /// Memory grows with the bytes that really arrive, not with the size that is claimed.
    pub(crate) fn read_range(&mut self, offset: u64, size: u64) -> Result<Vec<u8>> {
        check_limit("a bundle entry", size, MAX_UNPACKED_ENTRY_BYTES)?;
        let gap = offset - self.position;
        io::copy(&mut self.take(gap), &mut io::sink()).map_err(read_error)?;
        let mut bytes = Vec::with_capacity(size.min(self.likely_size) as usize);
        self.take(size).read_to_end(&mut bytes).map_err(read_error)?;
        if self.position == offset + size { Ok(bytes) } else { Err(cut_short()) }
    }
}

/// Compresses a plain bundle with Zstandard.
///
/// The header is of version 2, which more tools read, unless the sizes need version 3.
pub fn compress_bundle(bundle: &[u8]) -> Result<Vec<u8>> {
    use zstd::zstd_safe::CParameter::{ChecksumFlag, EnableLongDistanceMatching};

    check_limit("the bundle", bundle.len() as u64, MAX_UNPACKED_BUNDLE_BYTES)?;
    let compress = || {
        let mut compressor = zstd::bulk::Compressor::new(zstd::DEFAULT_COMPRESSION_LEVEL)?;
        // Entries are much alike, but far apart.
        compressor.set_parameter(EnableLongDistanceMatching(true))?;
        compressor.set_parameter(ChecksumFlag(true))?;
        compressor.compress(bundle)
    };
    let stream = compress()
        .map_err(|error| Error::Unsupported(format!("the bundle cannot be compressed: {error}")))?;
    let is_small = u32::try_from(bundle.len().max(stream.len() + 24)).is_ok();
    let (version, width) = if is_small { (2, 4) } else { (3, 8) };
    let mut packed = MAGIC.to_vec();
    put(&mut packed, 2, [version, Compression::Zstd as usize]);
    put(&mut packed, width, [16 + 2 * width + stream.len(), bundle.len()]);
    packed.extend(&md5::compute(bundle)[..8]);
    packed.extend(stream);
    Ok(packed)
}
