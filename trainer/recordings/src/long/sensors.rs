//! The sensor and the time that each record of a long table belongs to.

use std::collections::{HashMap, HashSet};

use crate::preview::Preview;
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
