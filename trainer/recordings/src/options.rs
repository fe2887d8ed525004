//! The flags that settle what a file lacks or leaves ambiguous.

use clap::builder::ArgPredicate;
use encoding_rs::Encoding;
use serde::{Deserialize, Serialize};

use crate::time_unit::TimeUnit;

/// How to read data files. Most files need none of this.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Reading data", about = None, long_about = None)]
pub struct ReadOptions {
    /// Samples a second, for files without a time column
    #[arg(long, value_name = "HZ", value_parser = above_zero)]
    pub rate: Option<f32>,

    /// The sensor columns, by name or by number from 1
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub columns: Vec<String>,

    /// Names for channels that have none, as in a WAV file
    #[arg(long, value_name = "X,Y,Z", value_delimiter = ',')]
    pub names: Vec<String>,

    /// The reading that a file's 1.0 stands for, such as 8 for a WAV file of ±8 g [default: the
    /// model's]
    #[arg(long, value_name = "F", value_parser = above_zero)]
    pub scale: Option<f32>,

    /// The column that marks rows as normal (0) or anomalous (1), or `none` to take all as normal
    #[arg(long, value_name = "COLUMN")]
    pub label: Option<String>,

    /// Without a `label`, takes for one any column that plainly marks faults.
    #[arg(skip)]
    pub finds_label: bool,

    /// The number in that column that means normal, if it is not 0, as with labels of -1 and 1
    #[arg(long, value_name = "N", requires = "label", allow_negative_numbers = true)]
    pub normal_label: Option<f64>,

    /// Each line is a whole window of this many interleaved axes (NanoEdge AI Studio)
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub axes: Option<u16>,

    /// The time column, or `none` to ignore the file's clock
    #[arg(long, value_name = "COLUMN")]
    pub time: Option<String>,

    /// What the time column counts
    #[arg(long, value_name = "UNIT")]
    pub time_unit: Option<TimeUnit>,

    /// What comes first in a date such as 05/03/24
    #[arg(long, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,

    /// The files, and the stretches between pauses in a file, are successive snapshots of one
    /// machine: a pause is no fault, and the alarm and the trend carry on across it
    #[arg(long, default_value_if("every", ArgPredicate::IsPresent, "true"))]
    pub bursts: bool,

    /// The time from one file's start to the next, such as 10min, for bursts that have no dates
    #[arg(long, value_name = "TIME", value_parser = seconds)]
    pub every: Option<f64>,

    /// What separates values: one character, `tab` or `space`
    #[arg(long, value_name = "CHAR", value_parser = delimiter)]
    pub delimiter: Option<u8>,

    /// The decimal mark: `point` or `comma`
    #[arg(long, value_name = "MARK", value_parser = decimal)]
    pub decimal: Option<u8>,

    /// The encoding of text that is not UTF-8, such as `windows-1252` or `shift_jis`
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
}

/// The order of the three numbers in a date.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub enum DateOrder {
    /// Day, month, year.
    #[default]
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

fn encoding(name: &str) -> Result<&'static Encoding, &'static str> {
    let encoding = Encoding::for_label_no_replacement(name.as_bytes());
    encoding.ok_or("expected a name such as windows-1252, latin1, utf-16le or shift_jis")
}

fn above_zero(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok().filter(|it: &f32| it.is_normal() && *it > 0.0);
    number.ok_or("expected a number above zero, such as 400 or 0.5")
}

/// Reads a flag's value such as `10min`.
pub fn seconds(text: &str) -> Result<f64, &'static str> {
    let seconds = text.parse().ok().map(|time: jiff::SignedDuration| time.as_secs_f64());
    seconds.filter(|&seconds| seconds > 0.0).ok_or("expected a time such as 30s, 10min or 24h")
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        b"space" | b" " => Ok(b' '),
        &[mark] if mark.is_ascii_punctuation() && !b"\".-+".contains(&mark) => Ok(mark),
        _ => Err("expected `tab`, `space` or one character such as `;`"),
    }
}

fn decimal(text: &str) -> Result<u8, &'static str> {
    match text {
        "point" | "." => Ok(b'.'),
        "comma" | "," => Ok(b','),
        _ => Err("expected `point` or `comma`"),
    }
}
