//! Each problem as a sentence: what is doubtful, and then the next step.

use std::fmt::{self, Display, Formatter};

use crate::problem::{Detail, Irregularity, Occurrence, ReadProblem, SensorSign};

/// `1 window`, `2 windows`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many more there are.
pub fn list(names: &[impl AsRef<str>]) -> String {
    const SHOWN: usize = 12;
    let shown = Vec::from_iter(names.iter().take(SHOWN).map(AsRef::as_ref)).join(", ");
    if names.len() > SHOWN { format!("{shown} and {} more", names.len() - SHOWN) } else { shown }
}

impl Display for ReadProblem {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Irregular { kind, times, first, is_text } => {
                let (noun, what) = match kind {
                    Irregularity::Preamble => ("line", "above the data skipped"),
                    Irregularity::Blank => ("blank line", "skipped"),
                    Irregularity::Torn => ("torn or unreadable line", "skipped"),
                    Irregularity::Missing => ("row", "with an empty or NaN value"),
                    Irregularity::Unreadable => ("row", "with text in place of a number"),
                    Irregularity::Untimed => ("row", "without a time"),
                    Irregularity::Unlabelled => ("row", "without a label"),
                    Irregularity::Gap => ("gap", "in time"),
                    Irregularity::LostSample => ("lost sample", "in a steady clock"),
                };
                let place = if *is_text { "line" } else { "row" };
                match times {
                    1 => write!(f, "1 {noun} {what}, at {place} {first}"),
                    _ => write!(f, "{times} {noun}s {what}, the first at {place} {first}"),
                }
            }
            Self::MayBeWindows(channels) => {
                write!(
                    f,
                    "it is read as {channels} channels; if each line is a window, give --axes"
                )
            }
            Self::ArrayOfWindows { samples, axes, is_transposed } => write!(
                f,
                "it is read as images, but looks like windows of {samples} samples; if so, {}give \
                 --axes {axes}",
                if *is_transposed { "transpose it to put the axes last, and " } else { "" }
            ),
            Self::Transposed { rows, columns } => write!(
                f,
                "it looks transposed, with {} of {columns} values; if each row is a channel, \
                 transpose it to one sample a row, and if each is a window, give --axes",
                count(*rows, "row")
            ),
            Self::NoSensors(columns) => write!(
                f,
                "taken for a counter or a clock, and not for a sensor: {}; to overrule that, list \
                 the sensors with --columns, or name the clock with --time",
                list(columns)
            ),
            Self::LongTable { column, sensors } => write!(
                f,
                "a long table in which {column} names {}, now side by side and aligned in time; \
                 --columns chooses among them",
                count(*sensors, "sensor")
            ),
            Self::Bunches { rate_hz } => write!(
                f,
                "its time stamps come in bunches, taken for the arrival of steady samples at \
                 {rate_hz} Hz; if the sensor really pauses, give --bursts"
            ),
            Self::OtherTables { read, others } => write!(
                f,
                "read {} but not {}; to use that, save it as a file of its own",
                list(read),
                list(others)
            ),
            Self::OtherSensor { than, sign, is_left_out } => write!(
                f,
                "{} a different sensor from {than}, since {}; train a model for each sensor, or \
                 put their columns side by side in one file",
                if *is_left_out { "left out as" } else { "pooled with the rest, but it may be" },
                match sign {
                    SensorSign::SameTime => "the two cover the same time",
                    SensorSign::Units => "their units differ",
                    SensorSign::FileName => "their names say so",
                }
            ),
            Self::ClockStandsStill(column) => {
                write!(f, "{column} does not advance, so it gives no rate")
            }
            Self::TimeUnitAssumed { column, step, rate_hz } => write!(
                f,
                "{column} advances by {step} a row in no stated unit, taken to mean {rate_hz} Hz; \
                 if that is wrong, give --time-unit"
            ),
            Self::WrongRate { rate_hz, expected_hz } => write!(
                f,
                "it was sampled at {rate_hz} Hz, more than 5 % from the expected {expected_hz} Hz, \
                 so healthy windows may look anomalous; record at {expected_hz} Hz"
            ),
            Self::UnsteadyRate { start_hz, overall_hz } => write!(
                f,
                "it starts at {start_hz} Hz but averages {overall_hz} Hz; record at a steady rate"
            ),
            Self::EndsEarly { rows, announced } => {
                write!(f, "it ends after {rows} of the {announced} rows it announces")
            }
            Self::NoWindow { rows, window } => {
                write!(f, "{rows} rows make no window of {window}; record for longer")
            }
            Self::CopyOf(original) => write!(f, "left out, since it holds the same as {original}"),
        }
    }
}

/// For instance `7 (ax)`.
impl Display for Occurrence {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let place = self.place;
        match &self.detail {
            Detail::Nothing => write!(f, "{place}"),
            Detail::Excerpt(text) | Detail::Column(text) => write!(f, "{place} ({text})"),
            Detail::TextForTime => write!(f, "{place} (text in place of a time)"),
            Detail::Step(seconds) => write!(f, "{place} (a step of {seconds} s)"),
        }
    }
}
