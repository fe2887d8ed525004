//! WAV: integer, float or companded samples, in the plain, extensible, RF64 or big-endian form.
//!
//! The chunks are walked here because `hound` loses its place after one of odd length.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};

use super::packed::{self, Encoding, Kind, Length, unsigned};
use super::{Input, Opened, buffered, bytes, check_width, peek};
use crate::table::Header;

const PCM: u64 = 1;
const FLOAT: u64 = 3;
const A_LAW: u64 = 6;
const MU_LAW: u64 = 7;
const EXTENSIBLE: u64 = 0xfffe;
/// The length of the longest format chunk, the extensible one.
const FORMAT_BYTES: u64 = 40;
/// The bytes of sound that are looked at to tell where a sample lies in its container.
const PROBE_BYTES: usize = 1 << 16;

struct Format {
    header: Header,
    encoding: Encoding,
    /// The bytes that a sample needs, which may be fewer than it is given.
    valid_bytes: usize,
    is_extensible: bool,
}

pub fn open(mut input: Input) -> Result<Opened> {
    let start = bytes::<12>(&mut input)?;
    ensure!(start.ends_with(b"WAVE"), "it holds something other than sound");
    let big_endian = start.starts_with(b"RIFX");
    let (mut format, mut long_size) = (None, None);
    let size = loop {
        let name: [u8; 4] = bytes(&mut input)?;
        let size = unsigned(&bytes::<4>(&mut input)?, big_endian);
        if &name == b"data" {
            break long_size.unwrap_or(size);
        }
        let (mut chunk, mut fields) = (input.by_ref().take(size.next_multiple_of(2)), Vec::new());
        chunk.by_ref().take(FORMAT_BYTES).read_to_end(&mut fields)?;
        match &name {
            b"fmt " => format = Some(Format::parse(&fields, big_endian)?),
            // RF64 keeps the true size of its data here, in 64 bits.
            b"ds64" => long_size = fields.get(8..16).map(|size| unsigned(size, false)),
            _ => {}
        }
        io::copy(&mut chunk, &mut io::sink())?;
    };
    let mut format = format.context("it states no format")?;
    if format.encoding.kind == Kind::Pcm && format.valid_bytes < format.encoding.size {
        let (sound, rest) = peek(Box::new(input), PROBE_BYTES)?;
        input = buffered(rest);
        if format.lies_low(sound.get(..size as usize).filter(|_| size > 0).unwrap_or(&sound)) {
            format.encoding.kind = Kind::LowPcm { bytes: format.valid_bytes };
        }
    }
    let Format { header, encoding, .. } = format;
    let length = match size {
        // What programs write when they cannot go back to fill the size in.
        0 | 0x7fff_f000..=0x8000_0000 | 0xffff_ffff => Length::Unknown,
        _ => Length::AtMost(size / (header.width * encoding.size) as u64),
    };
    Ok(packed::open(input, header, encoding, length))
}

impl Format {
    fn parse(fields: &[u8], big_endian: bool) -> Result<Self> {
        let field = |at: usize, size: usize| -> Result<u64> {
            Ok(unsigned(fields.get(at..at + size).context("its header is cut short")?, big_endian))
        };
        let is_extensible = field(0, 2)? == EXTENSIBLE;
        let (tag, bits) = match is_extensible {
            true => (field(24, 4)?, field(18, 2)?),
            false => (field(0, 2)?, field(14, 2).unwrap_or(0)),
        };
        let kind = match tag {
            PCM => Kind::Pcm,
            FLOAT => Kind::Float,
            A_LAW => Kind::ALaw,
            MU_LAW => Kind::MuLaw,
            _ => bail!("it is compressed (format {tag:#x}); convert it to PCM"),
        };
        let (width, rate_hz) = (check_width(field(2, 2)?)?, field(4, 4)?);
        ensure!(rate_hz > 0, "its sample rate is 0");
        let frame_bytes = field(12, 2)? as usize;
        ensure!(frame_bytes.is_multiple_of(width), "its frame size does not suit its channels");
        let encoding = Encoding::new(kind, frame_bytes / width, big_endian)?;
        let valid_bytes = if bits > 8 { bits.div_ceil(8) as usize } else { encoding.size };
        let header = Header { width, rate_hz: Some(rate_hz as f64), ..Header::default() };
        Ok(Self { header, encoding, valid_bytes, is_extensible })
    }

    /// Whether samples lie at the bottom of their containers. The standard puts them at the top,
    /// above zeros, but ALSA writes its 24 bits in four bytes below a byte of zeros or of the sign.
    fn lies_low(&self, sound: &[u8]) -> bool {
        let Encoding { size, big_endian, .. } = self.encoding;
        let samples = || sound.chunks_exact(size).map(|sample| unsigned(sample, big_endian));
        let padding = (1 << (8 * (size - self.valid_bytes))) - 1;
        let could_be_high = samples().all(|bits| bits & padding == 0);
        let could_be_low =
            samples().all(|bits| [0, padding].contains(&(bits >> (8 * self.valid_bytes))));
        // Silence could be either, and only the extensible header has a rule for it.
        could_be_low && !(could_be_high && self.is_extensible)
    }
}
