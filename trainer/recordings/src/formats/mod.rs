//! The file formats, told apart by their first bytes and never by their names.

mod edge_impulse;
mod foreign;
mod idx;
mod matlab;
pub mod memory;
mod noted_rate;
mod npy;
mod packed;
mod text;
mod wav;
mod workbook;

use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;

pub use self::text::{ANY_YEAR, DAY, Siblings, day_number};
use super::columns::Wanted;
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
    pub wanted: Option<&'a Wanted>,
    /// The files that were given together with this one, and its own path.
    pub siblings: Option<(&'a Siblings, &'a Path)>,
}

impl Request<'_> {
    /// The number of channels expected.
    pub fn width(self) -> Option<usize> {
        self.wanted.map(|wanted| wanted.count)
    }
}

/// Reads a file's header and leaves it at its first record.
pub fn open(input: Box<dyn Read>, request: Request<'_>, log: &mut ReadLog) -> Result<Opened> {
    let (magic, input) = unpacked(input)?;
    if let Some(refusal) = foreign::refusal(&magic) {
        bail!(refusal);
    }
    match &magic[..magic.len().min(4)] {
        [] => bail!("it is empty"),
        b"RIFF" | b"RIFX" | b"RF64" => {
            wav::open(buffered(input)).context("not a readable WAV file")
        }
        b"\x93NUM" => npy::open(buffered(input)).context("not a readable NumPy array"),
        [0, 0, 8..=14, 1..=4] => idx::open(buffered(input)).context("not a readable IDX file"),
        b"PK\x03\x04" | b"\xd0\xcf\x11\xe0" => workbook::open(buffered(input), request, log),
        b"MATL" if magic.starts_with(b"MATLAB 5.0 MAT") => {
            matlab::open(buffered(input), request, log).context("not a readable MATLAB file")
        }
        // A map, whose first key is `protected`, `signature` or `payload`.
        [0xa1..=0xa7 | 0xbf, 0x67 | 0x69, b'p' | b's', _] => {
            edge_impulse::from_cbor(buffered(input)).context("not readable as Edge Impulse CBOR")
        }
        _ => {
            let mut input = decoded(input, request.options);
            let mut first_line = Vec::new();
            if matches!(input.fill_buf()?.trim_ascii_start(), [b'{', ..] | [b'[', b'{', ..]) {
                input
                    .by_ref()
                    .take(edge_impulse::LONGEST_SAMPLE)
                    .read_until(b'\n', &mut first_line)?;
                input = buffered(Box::new(Cursor::new(first_line.clone()).chain(input)));
            }
            if !first_line.is_empty() && !edge_impulse::is_one_sample(&first_line) {
                edge_impulse::from_json(input).context(
                    "it is JSON, but neither Edge Impulse's nor one sample a line (JSON Lines)",
                )
            } else {
                text::open(input, request, log)
            }
        }
    }
}

/// The input without its gzip, if it has that, and the first bytes of what is left.
fn unpacked(input: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let (magic, input) = first_bytes(input)?;
    if !magic.starts_with(&[0x1f, 0x8b]) {
        return Ok((magic, input));
    }
    first_bytes(Box::new(Expanding(MultiGzDecoder::new(input).take(limits::DECOMPRESSED_BYTES))))
}

/// Text as UTF-8. Bytes that are none pass through, and are refused where they would name a channel.
fn decoded(input: Box<dyn Read>, options: &ReadOptions) -> Input {
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(options.encoding).bom_override(true).utf8_passthru(true).strip_bom(true);
    buffered(Box::new(decoder.build(input)))
}

fn buffered(input: Box<dyn Read>) -> Input {
    BufReader::with_capacity(1 << 16, input)
}

/// The bytes that tell the format, and the input with them still in it. Four are enough for most,
/// and waiting for more would stall a stream.
fn first_bytes(input: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let (start, input) = peek(input, 4)?;
    peek(input, foreign::bytes_needed(&start).max(start.len()))
}

/// The first `count` bytes, and the input with them still in it.
fn peek(mut input: Box<dyn Read>, count: usize) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    input.by_ref().take(count as u64).read_to_end(&mut start)?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}

/// The whole of a file that cannot be streamed.
fn held(input: Input) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(limits::HELD_BYTES + 1).read_to_end(&mut bytes)?;
    let limit = limits::HELD_BYTES;
    ensure!(bytes.len() as u64 <= limit, "it is over {} MiB; export it as CSV", limit >> 20);
    Ok(bytes)
}

/// The next `N` bytes of a header.
fn bytes<const N: usize>(input: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).context("its header is cut short")?;
    Ok(bytes)
}

pub fn check_width(width: u64) -> Result<usize> {
    ensure!(width > 0, "it has no columns");
    ensure!(
        width <= limits::COLUMNS as u64,
        "a row has more than the limit of {} values; if it is transposed, store one sample a row",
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
