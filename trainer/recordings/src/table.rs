//! What every format yields: a header, then records of cells.

use anyhow::Result;

use crate::count_size::CountSize;
use crate::read_log::ReadLog;

/// One value as the file states it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    /// A finite number.
    Number(f64),
    /// A date or a time of day, in seconds: since 1970 if the date is beyond doubt.
    Instant(f64),
    /// A word for yes or no, such as `true` or `normal`.
    Flag(bool),
    /// Nothing, or a stand-in for nothing such as `NaN`.
    Missing,
    /// Anything else.
    Text,
}

impl Cell {
    pub fn number(value: f64) -> Self {
        if value.is_finite() { Self::Number(value) } else { Self::Missing }
    }

    /// The number or instant, if the cell is one.
    pub fn quantity(self) -> Option<f64> {
        match self {
            Self::Number(value) | Self::Instant(value) => Some(value),
            _ => None,
        }
    }
}

/// What a file says about itself.
#[derive(Clone, Debug, Default)]
pub struct Header {
    /// Cells in a record.
    pub width: usize,
    /// One name a column, or none at all.
    pub names: Vec<String>,
    /// One unit a column, or none at all.
    pub units: Vec<String>,
    /// The rate that the format itself gives, as a WAV file does.
    pub rate_hz: Option<f64>,
    /// The rate in a note such as `Sample rate: 64 Hz`. It yields to a time column.
    pub noted_rate_hz: Option<f64>,
    pub image: Option<(usize, usize)>,
    pub full_scale: Option<f32>,
    pub count_size: Option<CountSize>,
    /// Whether the format stores integers, as most WAV files do.
    pub is_integer: bool,
    /// Whether records are lines of text, rather than rows of an array.
    pub is_text: bool,
}

impl Header {
    pub fn name(&self, column: usize) -> &str {
        self.names.get(column).map_or("", String::as_str)
    }

    /// The unit that the file states for a column, or that its name has in brackets.
    pub fn unit(&self, column: usize) -> &str {
        let stated = self.units.get(column).map(String::as_str).filter(|unit| !unit.is_empty());
        let bracketed =
            || Some(self.name(column).strip_suffix([')', ']'])?.rsplit_once(['(', '['])?.1);
        stated.or_else(bracketed).unwrap_or_default().trim()
    }

    /// Whether a column has no name but its number.
    pub fn is_unnamed(&self, column: usize) -> bool {
        self.title(column) == format!("column {}", column + 1)
    }

    /// What to call a column in a message.
    pub fn title(&self, column: usize) -> String {
        match self.name(column) {
            "" => format!("column {}", column + 1),
            name => name.to_owned(),
        }
    }
}

/// The records of an open file.
pub trait RecordReader {
    /// Fills `cells` with the next record and returns its line or row number, counted from 1.
    /// Whatever is passed over on the way goes into `log`.
    fn read(&mut self, cells: &mut [Cell], log: &mut ReadLog) -> Result<Option<u64>>;

    /// Whether the next record is known to have arrived, so that `read` will not wait for it.
    fn is_ready(&mut self) -> bool {
        true
    }

    /// A field of the record last read, as it is written. Only text has words.
    fn spelling(&self, _column: usize) -> &[u8] {
        b""
    }
}
