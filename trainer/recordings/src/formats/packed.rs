//! Rows of binary numbers: the body of a WAV, NumPy or IDX file.

use std::io::{self, ErrorKind, Read};

use anyhow::{Context, Result, bail, ensure};
use half::f16;

use super::{Input, Opened, check_width};
use crate::read_log::ReadLog;
use crate::table::{Cell, Header, RecordReader};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Unsigned,
    Signed,
    Float,
    /// An integer sound sample, read as -1..1. Those of one byte are centred on 128.
    Pcm,
    /// The same in the lowest so many bytes of a larger container.
    LowPcm {
        bytes: usize,
    },
    /// The two logarithmic codes of telephone sound (ITU-T G.711), read as -1..1.
    ALaw,
    MuLaw,
}

/// How one number is stored.
#[derive(Clone, Copy)]
pub struct Encoding {
    pub kind: Kind,
    pub size: usize,
    pub big_endian: bool,
}

impl Encoding {
    pub fn new(kind: Kind, size: usize, big_endian: bool) -> Result<Self> {
        let known =
            if kind == Kind::Float { matches!(size, 2 | 4 | 8) } else { matches!(size, 1..=8) };
        ensure!(known, "its numbers of {size} bytes are not supported; save them as 32-bit floats");
        Ok(Self { kind, size, big_endian })
    }

    pub fn decode(self, bytes: &[u8]) -> f64 {
        let bits = unsigned(bytes, self.big_endian);
        let spare = 64 - 8 * self.size;
        let at_top = (bits << spare).cast_signed();
        match (self.kind, self.size) {
            (Kind::Unsigned, _) => bits as f64,
            (Kind::Signed, _) => (at_top >> spare) as f64,
            (Kind::Pcm, 1) => bits as f64 / 128.0 - 1.0,
            (Kind::Pcm, _) => at_top as f64 / -(i64::MIN as f64),
            (Kind::LowPcm { bytes }, _) => {
                (bits << (64 - 8 * bytes)).cast_signed() as f64 / -(i64::MIN as f64)
            }
            (Kind::ALaw, _) => a_law(bits as u8),
            (Kind::MuLaw, _) => mu_law(bits as u8),
            (Kind::Float, 2) => f16::from_bits(bits as u16).to_f64(),
            (Kind::Float, 4) => f64::from(f32::from_bits(bits as u32)),
            (Kind::Float, _) => f64::from_bits(bits),
        }
    }
}

/// The whole number in up to eight bytes.
pub fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, append) } else { bytes.iter().rev().fold(0, append) }
}

/// A sign, three bits of exponent and four of mantissa, with every other bit inverted.
fn a_law(byte: u8) -> f64 {
    let code = i32::from(byte ^ 0x55);
    let size = match (code >> 4 & 7, (code & 15) * 16 + 8) {
        (0, mantissa) => mantissa,
        (exponent, mantissa) => (mantissa + 256) << (exponent - 1),
    };
    f64::from(if code < 0x80 { -size } else { size }) / 32_768.0
}

/// The same fields with every bit inverted, and a bias that makes the first segment start at 0.
fn mu_law(byte: u8) -> f64 {
    const BIAS: i32 = 132;
    let code = i32::from(!byte);
    let size = (((code & 15) * 8 + BIAS) << (code >> 4 & 7)) - BIAS;
    f64::from(if code < 0x80 { size } else { -size }) / 32_768.0
}

/// How many rows to expect.
#[derive(Clone, Copy)]
pub enum Length {
    Exactly(u64),
    /// A recorder that loses power leaves fewer, and those are still worth having.
    AtMost(u64),
    Unknown,
}

struct Packed {
    input: Input,
    encoding: Encoding,
    length: Length,
    bytes: Vec<u8>,
    rows: u64,
}

/// A table of `header.width` numbers a row. Nothing is allocated on the word of `length`.
pub fn open(input: Input, header: Header, encoding: Encoding, length: Length) -> Opened {
    let bytes = vec![0; header.width * encoding.size];
    let header = Header { is_integer: encoding.kind != Kind::Float, ..header };
    (header, Box::new(Packed { input, encoding, length, bytes, rows: 0 }))
}

/// The row count and header of an array: one channel, a table, or a stack of images.
pub fn describe(shape: &[u64]) -> Result<(u64, Header)> {
    let (&rows, row) = shape.split_first().context("it is a single number")?;
    let width = check_width(row.iter().fold(1, |width: u64, &n| width.saturating_mul(n)))?;
    let sides: Vec<usize> = row.iter().filter(|&&n| n > 1).map(|&n| n as usize).collect();
    let image = if let [height, width] = sides[..] { Some((height, width)) } else { None };
    Ok((rows, Header { width, image, ..Header::default() }))
}

impl RecordReader for Packed {
    fn read(&mut self, cells: &mut [Cell], log: &mut ReadLog) -> Result<Option<u64>> {
        if matches!(self.length, Length::Exactly(n) | Length::AtMost(n) if n == self.rows) {
            // Only a read past the end makes gzip verify its checksum.
            io::copy(&mut self.input, &mut io::sink())?;
            return Ok(None);
        }
        match self.input.read_exact(&mut self.bytes) {
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => {
                let rows = self.rows;
                match self.length {
                    Length::Exactly(announced) => bail!(
                        "it ends after {rows} of the {announced} rows it announces; save or copy \
                         it again"
                    ),
                    Length::AtMost(announced) => {
                        log.remarks.push(format!(
                            "it ends after {rows} of the {announced} rows it announces"
                        ));
                    }
                    Length::Unknown => {}
                }
                self.length = Length::Exactly(self.rows);
                return Ok(None);
            }
            other => other?,
        }
        for (cell, bytes) in cells.iter_mut().zip(self.bytes.chunks_exact(self.encoding.size)) {
            *cell = Cell::number(self.encoding.decode(bytes));
        }
        self.rows += 1;
        Ok(Some(self.rows))
    }

    fn is_ready(&mut self) -> bool {
        self.input.buffer().len() >= self.bytes.len()
    }
}
