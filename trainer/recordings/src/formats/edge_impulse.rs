//! Edge Impulse's data acquisition format, in JSON or CBOR.

use std::fmt;
use std::io::Cursor;

use anyhow::{Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::packed::{self, Encoding, Kind, Length};
use super::{Input, Opened, buffered, check_width, held};
use crate::read_log::ReadLog;
use crate::table::{Cell, Header, RecordReader};

#[derive(Deserialize)]
struct Document {
    payload: Payload,
}

#[derive(Deserialize)]
struct Payload {
    /// CBOR tells whole numbers from floats, and this may be either.
    interval_ms: Number,
    sensors: Vec<Sensor>,
    values: Samples,
}

#[derive(Deserialize)]
struct Sensor {
    name: String,
    units: Option<String>,
}

/// All samples in one list, which takes a tenth of the memory of a list of lists.
#[derive(Default)]
struct Samples {
    values: Vec<f32>,
    width: usize,
    rows_read: usize,
    /// The type of the numbers that follow the document, as in `Ref-BINARY-i16`, if they are not in it.
    binary: Option<String>,
}

/// A first line of JSON that is longer is a whole document.
pub const LONGEST_SAMPLE: u64 = 1 << 14;

/// Whether some JSON begins with a line that is a sample, as in JSON Lines, and no part of a document.
pub fn is_one_sample(start: &[u8]) -> bool {
    let Some(line) = memchr::memchr2(b'\r', b'\n', start).map(|end| &start[..end]) else {
        return false;
    };
    let has = |key: &str| memchr::memmem::find(line, key.as_bytes()).is_some();
    matches!(line.trim_ascii(), [.., b'}'] | [.., b'}', b','])
        && !(has("interval_ms") && has("sensors"))
}

pub fn from_json(input: Input) -> Result<Opened> {
    open(serde_json::from_slice(&held(input)?)?, &[])
}

pub fn from_cbor(input: Input) -> Result<Opened> {
    let bytes = held(input)?;
    let mut rest = &bytes[..];
    let document = ciborium::from_reader(&mut rest).map_err(|error| match error {
        ciborium::de::Error::Semantic(_, cause) => anyhow!(cause),
        _ => anyhow!("it is damaged or cut short; export it again"),
    })?;
    open(document, rest)
}

/// The `rest` is what follows the document in its file.
fn open(
    Document { payload: Payload { interval_ms, sensors, values } }: Document,
    rest: &[u8],
) -> Result<Opened> {
    let width = check_width(sensors.len() as u64)?;
    ensure!(
        values.values.is_empty() || values.width == width,
        "it names {width} sensors but its samples have {} values",
        values.width
    );
    let names = sensors.iter().map(|sensor| sensor.name.replace(char::is_control, " ")).collect();
    // Data that is no time series has an interval of 0.
    let rate_hz = interval_ms.as_f64().filter(|&ms| ms > 0.0).map(|ms| 1e3 / ms);
    let units = sensors.into_iter().map(|sensor| sensor.units.unwrap_or_default()).collect();
    let header = Header { width, names, units, rate_hz, ..Header::default() };
    let Some(binary) = &values.binary else { return Ok((header, Box::new(values))) };
    let (kind, size) = match (binary.get(..1), binary.get(1..).map(str::parse::<usize>)) {
        (Some("i"), Some(Ok(bits))) => (Kind::Signed, bits / 8),
        (Some("u"), Some(Ok(bits))) => (Kind::Unsigned, bits / 8),
        (Some("f"), Some(Ok(bits))) => (Kind::Float, bits / 8),
        _ => bail!("its binary type {binary:?} is unknown; export it as JSON or WAV"),
    };
    let body = buffered(Box::new(Cursor::new(rest.to_vec())));
    Ok(packed::open(body, header, Encoding::new(kind, size, false)?, Length::Unknown))
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self::default())
    }
}

impl<'de> Visitor<'de> for Samples {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of samples")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut samples: A) -> Result<Self, A::Error> {
        while let Some(sample) = samples.next_element::<Value>()? {
            let text = sample.as_str().map(|text| text.trim().to_lowercase());
            if let Some(kind) = text.as_ref().and_then(|text| text.strip_prefix("ref-binary-")) {
                self.binary = Some(kind.into());
                continue;
            }
            // With one sensor, a sample may be a bare number.
            let row = sample.as_array().map_or(std::slice::from_ref(&sample), Vec::as_slice);
            if !row.iter().all(|value| value.is_number() || value.is_null()) {
                return Err(A::Error::custom("a sample must be a number or a list of numbers"));
            }
            if row.is_empty() || (self.width != 0 && self.width != row.len()) {
                return Err(A::Error::custom("its samples differ in length"));
            }
            self.width = row.len();
            self.values.extend(row.iter().map(|value| value.as_f64().unwrap_or(f64::NAN) as f32));
        }
        Ok(self)
    }
}

impl RecordReader for Samples {
    fn read(&mut self, cells: &mut [Cell], _: &mut ReadLog) -> Result<Option<u64>> {
        let Some(row) = self.values.chunks_exact(cells.len()).nth(self.rows_read) else {
            return Ok(None);
        };
        cells.iter_mut().zip(row).for_each(|(cell, &value)| *cell = Cell::number(value.into()));
        self.rows_read += 1;
        Ok(Some(self.rows_read as u64))
    }
}
