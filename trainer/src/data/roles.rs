//! What a column is for, judged by its name and its first values.
//!
//! A named column is a sensor unless its name says otherwise: a temperature that rises steadily
//! is not a clock. Where the name leaves doubt (`t`, `cycle time`), the values must agree with it.

use super::table::{Cell, Header, Preview};

const TIMES: [&str; 5] = ["time", "timestamp", "datetime", "date", "secondselapsed"];
const TIME_WORDS: [&str; 8] =
    ["time", "timestamp", "elapsed", "uptime", "epoch", "millis", "micros", "zeit"];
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

/// The part that a column plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Readings.
    Sensor,
    /// A clock.
    Time,
    /// A row number.
    Index,
    /// Whether the row is anomalous.
    Label,
    /// Computed from other columns by the logging app.
    Derived,
    /// Words.
    Text,
    /// Nothing.
    Empty,
}

/// A name without its case, spacing and punctuation.
pub fn plain(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The lower-case words of a name: `timeMs`, `time_ms` and `Time (ms)` give the same two.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for letter in name.chars() {
        if letter.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        // A letter lost to a legacy encoding still belongs to its word: `µs` is not `s`.
        let belongs = letter.is_alphanumeric() || letter == char::REPLACEMENT_CHARACTER;
        spaced.push(if belongs { letter } else { ' ' });
        previous = letter;
    }
    spaced.split_whitespace().map(str::to_lowercase).collect()
}

/// Judges one column.
pub fn role(header: &Header, preview: &Preview, column: usize) -> Role {
    let count = |test: fn(&Cell) -> bool| preview.column(column).filter(test).count();
    let numbers = count(|cell| matches!(cell, Cell::Number(_)));
    let (name, words) = (plain(header.name(column)), words(header.name(column)));
    let name = name.as_str();
    let steps = || preview.steps(column);
    let all = |test: fn(f64) -> bool| preview.column(column).filter_map(Cell::quantity).all(test);

    if count(|cell| matches!(cell, Cell::Instant(_))) > numbers || TIMES.contains(&name) {
        Role::Time
    } else if LABELS.contains(&name) {
        Role::Label
    } else if numbers == 0 && count(|cell| matches!(cell, Cell::Text | Cell::Flag(_))) > 0 {
        Role::Text
    } else if header.names.is_empty() {
        Role::Sensor
    } else if numbers == 0 {
        Role::Empty
    } else if suggests_time(&words, column) && rises(&steps()) {
        Role::Time
    } else if (INDICES.contains(&name) && all(|value| value.fract() == 0.0 && value >= 0.0))
        || name == "unnamed0"
        || (column == 0 && header.name(0).is_empty())
        || (COUNTERS.contains(&name) && counts(&steps()))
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

/// The role of a first column without a name, if it ticks as only a counter or a clock does.
pub fn ticking(steps: &[f64]) -> Option<Role> {
    let mut sorted = steps.to_vec();
    sorted.sort_by(f64::total_cmp);
    let median = *sorted.get(sorted.len() / 2)?;
    let even = |step: f64| (step - median).abs() <= median / 2.0;
    if counts(steps) {
        Some(Role::Index)
    } else {
        (median > 0.0 && nearly_all(steps, even)).then_some(Role::Time)
    }
}

/// Whether, going by the first record alone, the file may turn out to have a clock.
pub fn may_be_clock(header: &Header, first: &[Cell]) -> bool {
    let is_named_so = |column| {
        let name = header.name(column);
        TIMES.contains(&plain(name).as_str()) || suggests_time(&words(name), column)
    };
    header.names.is_empty()
        || first
            .iter()
            .enumerate()
            .any(|(c, cell)| matches!(cell, Cell::Instant(_)) || is_named_so(c))
}

/// Whether a column goes forward, give or take a restart.
pub fn rises(steps: &[f64]) -> bool {
    let forward = steps.iter().filter(|&&step| step > 0.0).count();
    let back = steps.iter().filter(|&&step| step < 0.0).count();
    forward > 4 * back
}

fn counts(steps: &[f64]) -> bool {
    nearly_all(steps, |step| step == 1.0)
}

fn nearly_all(steps: &[f64], test: impl Fn(f64) -> bool) -> bool {
    !steps.is_empty() && steps.iter().filter(|&&step| !test(step)).count() <= steps.len() / 20
}

fn suggests_time(words: &[String], column: usize) -> bool {
    let is_temperature = words.iter().any(|word| ["c", "f", "k", "degc"].contains(&word.as_str()));
    let is_short = words.first().is_some_and(|word| SHORT_TIMES.contains(&word.as_str()));
    words.iter().any(|word| TIME_WORDS.contains(&word.as_str()))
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
        role(&header, &Preview { width: 1, cells, places: vec![1, 2, 3, 4] }, 0)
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
