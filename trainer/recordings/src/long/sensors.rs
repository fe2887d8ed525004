//! The sensor and the time that each record of a long table belongs to.

use std::collections::{HashMap, HashSet};

use crate::preview::{CONVINCING_STEPS, Preview};
use crate::table::Cell;

/// Which sensor each record belongs to.
pub struct Sensors {
    pub names: Vec<String>,
    pub of_record: Vec<usize>,
}

/// The time of every record. One that has none gets that of the record before.
pub fn times(preview: &Preview, column: usize) -> Vec<f64> {
    let mut last = preview.quantities(column).next().unwrap_or(0.0);
    let time = |at| {
        last = preview.record(at)[column].quantity().unwrap_or(last);
        last
    };
    (0..preview.len()).map(time).collect()
}

/// Whether a column counts round and round, like the number of sensors that take turns, while some other
/// column is far more like its value a round ago than like that of the row before. A repeated time stamp
/// shows the same.
pub fn is_turn_number(preview: &Preview, column: usize) -> bool {
    const MOST_SENSORS: usize = 16;
    let codes = Vec::from_iter(preview.quantities(column));
    let Some(round) =
        (1..codes.len().min(MOST_SENSORS + 1)).find(|&at| codes[..at].contains(&codes[at]))
    else {
        return false;
    };
    let in_turn = codes.iter().zip(&codes[round..]).filter(|(a, b)| a == b).count();
    let tells_apart = |other: usize| {
        let values = Vec::from_iter(preview.quantities(other));
        let changes =
            |lag: usize| values.iter().zip(values.iter().skip(lag)).map(|(a, b)| (a - b).abs());
        let repeats = changes(1).filter(|&change| change == 0.0).count();
        let is_stamp = values.is_sorted()
            && repeats.abs_diff(values.len() - values.len() / round) <= values.len() / 20;
        is_stamp || changes(1).sum::<f64>() > 3.0 * changes(round).sum::<f64>()
    };
    round > 1
        && codes.len() > CONVINCING_STEPS
        && 5 * in_turn >= 4 * codes.len()
        && (0..preview.width).any(|other| other != column && tells_apart(other))
}

impl Sensors {
    pub fn named_by(columns: &[usize], preview: &Preview) -> Self {
        let (mut names, mut numbers) = (Vec::new(), HashMap::new());
        let sensor = |at: usize| {
            let part = |&column: &usize| match preview.record(at)[column] {
                Cell::Number(code) => format!("#{code}"),
                _ => preview.word(at, column).unwrap_or_default().to_owned(),
            };
            let name = Vec::from_iter(columns.iter().map(part)).join(" ");
            *numbers.entry(name).or_insert_with_key(|name| {
                names.push(name.clone());
                names.len() - 1
            })
        };
        let of_record = (0..preview.len()).map(sensor).collect();
        Self { names, of_record }
    }

    /// Whether the names come again, as those of sensors do and free text does not.
    pub fn recur(&self) -> bool {
        2 * self.names.len() <= self.of_record.len()
    }

    /// Whether the sensors report in turn, round after round, but for a few lost lines.
    pub fn take_turns(&self) -> bool {
        let count = self.names.len();
        let out_of_turn = self.of_record.array_windows().filter(|&&[a, b]| (a + 1) % count != b);
        count > 1 && self.recur() && out_of_turn.count() <= self.of_record.len() / 20
    }

    /// The records that have the same sensor and time as an earlier one.
    pub fn clashes(&self, times: &[f64]) -> usize {
        let pairs = self.of_record.iter().zip(times).map(|(sensor, time)| (sensor, time.to_bits()));
        times.len() - HashSet::<_>::from_iter(pairs).len()
    }

    /// Each sensor's own times.
    pub fn split(&self, times: &[f64]) -> Vec<Vec<f64>> {
        let mut own = vec![Vec::new(); self.names.len()];
        self.of_record.iter().zip(times).for_each(|(&sensor, &time)| own[sensor].push(time));
        own
    }
}
