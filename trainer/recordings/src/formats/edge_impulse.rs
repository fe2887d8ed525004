//! Edge Impulse's data acquisition format, in JSON or CBOR.

use std::fmt;

use anyhow::{Result, anyhow, ensure};
use serde::Deserialize;
use serde::de::{Deserializer, Error, SeqAccess, Visitor};
use serde_json::{Number, Value};

use super::{Input, Opened, check_width, held};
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
}

pub fn from_json(input: Input) -> Result<Opened> {
    open(serde_json::from_slice(&held(input)?)?)
}

pub fn from_cbor(input: Input) -> Result<Opened> {
    open(ciborium::from_reader(&held(input)?[..]).map_err(|error| match error {
        ciborium::de::Error::Semantic(_, cause) => anyhow!(cause),
        _ => anyhow!("it is damaged or cut short; export it again"),
    })?)
}

fn open(
    Document { payload: Payload { interval_ms, sensors, values } }: Document,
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
    Ok((Header { width, names, units, rate_hz, ..Header::default() }, Box::new(values)))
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

    fn is_ready(&mut self) -> bool {
        true
    }
}
