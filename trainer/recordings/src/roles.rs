//! What a column is for, judged by its name and by how its first values behave.
//!
//! Where a name leaves doubt (`t`, `cycle time`), the values must agree with it. Values alone make
//! a column no sensor only if no reading behaves so: a reading falls now and then, and a clock or
//! a counter only ever rises.

use crate::names::{plain, words};
use crate::preview::{CONVINCING_STEPS, Preview};
use crate::steps::{Pace, count, nearly_all, only_rises, rises, ticks};
use crate::table::{Cell, Header};
use crate::time_unit::TimeUnit;

const TIMES: [&str; 5] = ["time", "timestamp", "datetime", "date", "secondselapsed"];
const TIME_WORDS: [&str; 16] = [
    "time",
    "stamp",
    "clock",
    "tick",
    "ticks",
    "timestamp",
    "elapsed",
    "uptime",
    "epoch",
    "millis",
    "micros",
    "zeit",
    "zeitstempel",
    "tiempo",
    "tempo",
    "tijd",
];
/// These mean time only as the first word of the first column.
const SHORT_TIMES: [&str; 9] =
    ["t", "ts", "ms", "us", "ns", "sec", "secs", "seconds", "milliseconds"];
/// These are indices only if they hold natural numbers: `id` is also a motor's current.
const INDICES: [&str; 3] = ["index", "idx", "id"];
const COUNTERS: [&str; 11] =
    ["", "i", "n", "no", "nr", "row", "sample", "samples", "seq", "sequence", "counter"];
const LABELS: [&str; 7] =
    ["label", "labels", "anomaly", "isanomaly", "anomalous", "changepoint", "groundtruth"];
/// These are labels only if they hold small whole numbers.
const CLASSES: [&str; 6] = ["class", "target", "fault", "outlier", "attack", "failure"];
/// In the other labels, a 1 may as well stand for a class of normal rows.
const FAULTS: [&str; 7] =
    ["anomaly", "isanomaly", "anomalous", "fault", "outlier", "attack", "failure"];

/// The share by which a clock's steps may differ. Where a clock is less expected than in the first
/// column, they must be more even, or a smooth rise of a reading would pass for one.
const FIRST_JITTER: f64 = 0.5;
const OTHER_JITTER: f64 = 0.1;

/// The part that a column plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Readings.
    Sensor,
    /// A clock.
    Time,
    /// A row number or another counter.
    Index,
    /// Whether the row is anomalous.
    Label,
    /// Computed from other columns by the logging app.
    Derived,
    /// Words.
    Text,
    /// Nothing, or only a few notes beside the first rows.
    Empty,
}

/// Judges a column by its name and the kind of its values.
pub fn named(header: &Header, preview: &Preview, column: usize) -> Role {
    let count = |test: fn(&Cell) -> bool| preview.column(column).filter(test).count();
    let numbers = count(|cell| matches!(cell, Cell::Number(_)));
    let (name, words) = (plain(header.name(column)), words(header.name(column)));
    let name = name.as_str();
    let steps = || preview.steps(column);
    let all = |test: fn(f64) -> bool| preview.quantities(column).all(test);

    if count(|cell| matches!(cell, Cell::Instant(_))) > numbers || TIMES.contains(&name) {
        Role::Time
    } else if LABELS.contains(&name) {
        Role::Label
    } else if count(|cell| *cell == Cell::Text) > numbers
        || (numbers == 0 && count(|cell| matches!(cell, Cell::Flag(_))) > 0)
    {
        Role::Text
    } else if header.names.is_empty() {
        Role::Sensor
    } else if numbers == 0 {
        Role::Empty
    } else if suggests_time(header, column) && rises(&steps()) {
        Role::Time
    } else if (INDICES.contains(&name) && all(|value| value.fract() == 0.0 && value >= 0.0))
        || name == "unnamed0"
        || (COUNTERS.contains(&name) && nearly_all(&steps(), |step| step == 1.0))
        || (column == 0 && header.name(0).is_empty() && all(|value| value.fract() == 0.0))
    {
        Role::Index
    } else if CLASSES.contains(&name) && all(|value| value.fract() == 0.0 && value.abs() < 16.0) {
        Role::Label
    } else if words.first().is_some_and(|word| word == "absolute") && follows_xyz(header, column) {
        Role::Derived
    } else {
        Role::Sensor
    }
}

/// Whether a column can only mean that its rows are anomalous or not.
pub fn marks_faults(header: &Header, preview: &Preview, column: usize) -> bool {
    let is_mark = |cell| matches!(cell, Cell::Number(0.0 | 1.0) | Cell::Flag(_) | Cell::Missing);
    FAULTS.contains(&plain(header.name(column)).as_str()) && preview.column(column).all(is_mark)
}

/// The role of a column that behaves as no sensor does, for at least `fewest` steps, and whether it
/// does so beyond doubt.
pub fn behaving(
    header: &Header,
    preview: &Preview,
    column: usize,
    fewest: usize,
) -> Option<(Role, bool)> {
    let has_no_name = header.is_unnamed(column);
    let mut later = preview.column(column).skip(CONVINCING_STEPS).peekable();
    if has_no_name && later.peek().is_some() && later.all(|cell| cell == Cell::Missing) {
        return Some((Role::Empty, true));
    }
    let steps = Some(preview.steps(column)).filter(|steps| rises(steps))?;
    let (first, pace) = (preview.quantities(column).next()?, Pace::of(&steps)?);
    let is_even = ticks(&steps, fewest, if column == 0 { FIRST_JITTER } else { OTHER_JITTER });
    let moves = count(&steps, |step| step > 0.0);
    let unit_of_date = TimeUnit::of_date("", first, pace);
    // Stamps may arrive a little out of order, but no reading is as large as seconds since 1970.
    let is_sure = is_even || (unit_of_date.is_some() && first >= 1e9 && moves >= fewest);
    if !(is_sure || only_rises(&preview.all_steps(column), fewest)) {
        return None;
    }
    // A log without a header often starts each line with `millis()`. A meter also stands still.
    let is_whole = preview.quantities(column).all(|value| value.fract() == 0.0);
    let is_bare_clock = match column {
        0 => (!is_whole || pace.step > 1.0) && (is_even || 2 * moves > steps.len()),
        _ => !is_whole && is_even,
    };
    let is_time = (is_sure && unit_of_date.is_some()) || (has_no_name && is_bare_clock);
    Some((if is_time { Role::Time } else { Role::Index }, is_sure))
}

/// Whether a supposed sensor has only risen so far, as a temperature may while a machine warms up.
pub fn is_in_doubt(header: &Header, preview: &Preview) -> bool {
    let is_doubted = |column| {
        matches!(behaving(header, preview, column, CONVINCING_STEPS), Some((_, false)))
            && named(header, preview, column) == Role::Sensor
    };
    header.rate_hz.is_none() && header.image.is_none() && (0..header.width).any(is_doubted)
}

/// Whether, going by the first record alone, the file may turn out to have a clock.
pub fn may_be_clock(header: &Header, first: &[Cell]) -> bool {
    let is_named_so = |column| {
        TIMES.contains(&plain(header.name(column)).as_str()) || suggests_time(header, column)
    };
    header.is_unnamed(0)
        || first
            .iter()
            .enumerate()
            .any(|(c, cell)| matches!(cell, Cell::Instant(_)) || is_named_so(c))
}

fn suggests_time(header: &Header, column: usize) -> bool {
    let words = words(header.name(column));
    let is_temperature = words.iter().any(|word| ["c", "f", "k", "degc"].contains(&word.as_str()));
    let is_short = words.first().is_some_and(|word| SHORT_TIMES.contains(&word.as_str()));
    let has_time_unit = TimeUnit::spelled(header.unit(column)).is_some();
    words.iter().any(|word| TIME_WORDS.contains(&word.as_str()))
        || (has_time_unit && (column == 0 || header.is_unnamed(column)))
        || (column == 0 && is_short && !is_temperature)
}

/// Tells phyphox's `Absolute acceleration` from an `Absolute pressure`.
fn follows_xyz(header: &Header, column: usize) -> bool {
    let has = |column, axis: &str| words(header.name(column)).iter().any(|word| word == axis);
    column >= 3 && has(column - 3, "x") && has(column - 2, "y") && has(column - 1, "z")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn role_of(name: &str, values: [f64; 4]) -> Role {
        let header = Header { width: 1, names: vec![name.into()], ..Header::default() };
        let cells = values.map(Cell::number).to_vec();
        named(&header, &Preview::of(1, cells, vec![1, 2, 3, 4]), 0)
    }

    #[test]
    fn name_and_values_must_agree() {
        let (rising, wandering) = ([1.0, 2.0, 3.0, 4.0], [20.5, 20.1, 20.7, 20.2]);
        for (name, if_rising, if_wandering) in [
            ("Time", Role::Time, Role::Time),
            ("t", Role::Time, Role::Sensor),
            ("cycleTime", Role::Time, Role::Sensor),
            ("T (°C)", Role::Sensor, Role::Sensor),
            ("t000", Role::Sensor, Role::Sensor),
            ("temperature", Role::Sensor, Role::Sensor),
            ("Absolute pressure", Role::Sensor, Role::Sensor),
            ("sample", Role::Index, Role::Sensor),
            ("id", Role::Index, Role::Sensor),
            ("Unnamed: 0", Role::Index, Role::Index),
            ("target", Role::Label, Role::Sensor),
            ("is_anomaly", Role::Label, Role::Label),
        ] {
            assert_eq!(role_of(name, rising), if_rising, "{name}");
            assert_eq!(role_of(name, wandering), if_wandering, "{name}");
        }
    }
}
