//! WAV: integer or float samples, with a plain or an extensible header.
//!
//! The chunks are walked here because `hound` loses its place after one of odd length.

use std::io::{self, Read};

use anyhow::{Context, Result, bail, ensure};

use super::packed::{self, Encoding, Kind, Length};
use super::{Input, Opened, bytes, check_width};
use crate::data::table::Header;

const PCM: u16 = 1;
const FLOAT: u16 = 3;
const EXTENSIBLE: u16 = 0xfffe;
/// The length of the longest format chunk, the extensible one.
const FORMAT_BYTES: u64 = 40;

pub fn open(mut input: Input) -> Result<Opened> {
    ensure!(bytes::<12>(&mut input)?.ends_with(b"WAVE"), "it holds something other than sound");
    let mut format = None;
    loop {
        let name: [u8; 4] = bytes(&mut input)?;
        let size = u32::from_le_bytes(bytes(&mut input)?);
        if &name == b"data" {
            let (header, encoding): (Header, Encoding) = format.context("it states no format")?;
            let length = match size {
                // What programs write when they cannot go back to fill the size in.
                0 | 0x7fff_f000..=0x8000_0000 | u32::MAX => Length::Unknown,
                _ => Length::AtMost(u64::from(size) / (header.width * encoding.size) as u64),
            };
            return Ok(packed::open(input, header, encoding, length));
        }
        let mut chunk = input.by_ref().take(u64::from(size).next_multiple_of(2));
        if &name == b"fmt " {
            let mut fields = Vec::new();
            chunk.by_ref().take(FORMAT_BYTES).read_to_end(&mut fields)?;
            format = Some(parse_format(&fields)?);
        }
        io::copy(&mut chunk, &mut io::sink())?;
    }
}

fn parse_format(fields: &[u8]) -> Result<(Header, Encoding)> {
    let half = |at: usize| bytes(&mut fields.get(at..).unwrap_or(&[])).map(u16::from_le_bytes);
    let tag = if half(0)? == EXTENSIBLE { half(24)? } else { half(0)? };
    let kind = match tag {
        PCM => Kind::Pcm,
        FLOAT => Kind::Float,
        _ => bail!("it is compressed (format {tag:#x}); convert it to PCM"),
    };
    let width = check_width(half(2)?.into())?;
    let rate_hz = u32::from(half(4)?) | u32::from(half(6)?) << 16;
    ensure!(rate_hz > 0, "its sample rate is 0");
    // Samples fill their containers from the top, so the count of valid bits does not matter.
    let frame_bytes = usize::from(half(12)?);
    ensure!(frame_bytes.is_multiple_of(width), "its frame size does not suit its channels");
    let header = Header { width, rate_hz: Some(rate_hz.into()), ..Header::default() };
    Ok((header, Encoding::new(kind, frame_bytes / width, false)?))
}
