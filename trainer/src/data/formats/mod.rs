//! The file formats, told apart by their first bytes and never by their names.

mod edge_impulse;
mod idx;
pub mod memory;
mod npy;
mod packed;
mod text;
mod wav;

use std::io::{self, BufRead, BufReader, Cursor, Read};

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

use super::limits;
use super::options::ReadOptions;
use super::read_log::ReadLog;
use super::table::{Header, RecordReader};

type Input = BufReader<Box<dyn Read>>;
pub type Opened = (Header, Box<dyn RecordReader>);

/// What the caller knows about the input.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: &'a ReadOptions,
    /// Whether reading may wait, so that looking ahead delays results.
    pub live: bool,
    /// The number of channels expected.
    pub width: Option<usize>,
}

/// Reads a file's header and leaves it at its first record.
pub fn open(input: Box<dyn Read>, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let (mut magic, mut input) = peek(input)?;
    if magic.starts_with(&[0x1f, 0x8b]) {
        let expanded = MultiGzDecoder::new(input).take(limits::DECOMPRESSED_BYTES);
        (magic, input) = peek(Box::new(Expanding(expanded)))?;
    }
    match magic.as_slice() {
        [] => bail!("it is empty"),
        b"RIFF" => wav::open(buffered(input)).context("not a readable WAV file"),
        b"\x93NUM" => npy::open(buffered(input)).context("not a readable NumPy array"),
        [0, 0, 8..=14, 1..=4] => idx::open(buffered(input)).context("not a readable IDX file"),
        b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => {
            bail!("it is a workbook or a ZIP archive; save it as CSV, or unpack it")
        }
        b"fLaC" | b"OggS" | b"RF64" | b"RIFX" | [b'I', b'D', b'3', 2..=4] => {
            bail!("its sound format is not supported; convert it to plain WAV")
        }
        _ => {
            let mut decoder = DecodeReaderBytesBuilder::new();
            let decoded = decoder.utf8_passthru(true).strip_bom(true).build(input);
            let mut input = buffered(Box::new(decoded));
            if input.fill_buf()?.trim_ascii_start().starts_with(b"{") {
                edge_impulse::open(input).context("not readable as Edge Impulse JSON")
            } else {
                text::open(input, request, log)
            }
        }
    }
}

fn buffered(input: Box<dyn Read>) -> Input {
    BufReader::with_capacity(1 << 16, input)
}

/// The first four bytes, and the input with them still in it.
fn peek(mut input: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut magic = Vec::new();
    input.by_ref().take(4).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(input))))
}

/// The next `N` bytes of a header.
fn bytes<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).context("its header is cut short")?;
    Ok(bytes)
}

fn check_width(width: u64) -> Result<usize> {
    ensure!(width > 0, "it has no columns");
    ensure!(
        width <= limits::COLUMNS as u64,
        "a row has more than the limit of {} values; store one sample a row",
        limits::COLUMNS
    );
    Ok(width as usize)
}

/// Decompressed bytes, for which reaching the limit is an error rather than the end.
struct Expanding<R>(io::Take<R>);

impl<R: Read> Read for Expanding<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 {
            let limit = limits::DECOMPRESSED_BYTES >> 30;
            return Err(io::Error::other(format!("it expands past {limit} GiB; unpack it first")));
        }
        let damaged = |error| io::Error::other(format!("its gzip data is damaged ({error})"));
        self.0.read(buffer).map_err(damaged)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expanding_to_the_limit_is_an_error() {
        let error = io::copy(&mut Expanding(io::repeat(0).take(100)), &mut io::sink()).unwrap_err();
        assert!(error.to_string().contains("unpack it first"));
    }
}
