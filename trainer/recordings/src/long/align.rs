//! Puts the sensors of a long table side by side.

use anyhow::{Result, ensure};

use super::HELD_CELLS;
use super::sensors::{Sensors, times};
use crate::formats::check_width;
use crate::limits::HELD_STEPS;
use crate::preview::{Preview, steps};
use crate::steps::Pace;
use crate::table::{Cell, Header};

/// A table that was found to be long.
pub struct Long {
    /// The column that names the sensors.
    pub column: usize,
    pub sensors: Sensors,
    pub values: Vec<usize>,
    /// The time and label columns, which the sensors share.
    pub time: Option<usize>,
    pub label: Option<usize>,
}

impl Long {
    /// Goes through the records in time order. A row ends when one of its sensors reports again,
    /// or when the fastest one is due to. A sensor that has not reported keeps its last reading.
    pub fn widened(&self, long: Header, preview: &Preview) -> Result<(Header, Preview)> {
        let Self { sensors, values, .. } = self;
        let shared = Vec::from_iter(self.time.into_iter().chain(self.label));
        let header = self.header(&shared, long)?;
        let times = match self.time {
            Some(column) => times(preview, column),
            None => (0..preview.len()).map(|at| at as f64).collect(),
        };
        let periods = Vec::from_iter(sensors.split(&times).into_iter().map(|mut own| {
            own.sort_by(f64::total_cmp);
            Pace::of(&steps(own.into_iter())).map_or(f64::INFINITY, |pace| pace.step)
        }));
        let row_span = 0.99 * periods.iter().copied().fold(f64::INFINITY, f64::min);
        let mut order = Vec::from_iter(0..preview.len());
        order.sort_by(|&a, &b| times[a].total_cmp(&times[b]));

        let (mut cells, mut places) = (Vec::new(), Vec::new());
        // For each sensor, its latest record and the row that this went into.
        let mut latest: Vec<Option<(usize, usize)>> = vec![None; sensors.names.len()];
        let mut order = order.into_iter().peekable();
        while let Some(&first) = order.peek() {
            let row = places.len();
            while let Some(at) = order.next_if(|&at| {
                let is_new = latest[sensors.of_record[at]].is_none_or(|(_, its)| its != row);
                at == first || (is_new && times[at] - times[first] < row_span)
            }) {
                latest[sensors.of_record[at]] = Some((at, row));
            }
            cells.extend(shared.iter().map(|&column| preview.record(first)[column]));
            for (latest, period) in latest.iter().zip(&periods) {
                let fresh = latest
                    .filter(|&(at, _)| times[first] - times[at] <= HELD_STEPS as f64 * period);
                let cell = |&column: &usize| {
                    fresh.map_or(Cell::Missing, |(at, _)| preview.record(at)[column])
                };
                cells.extend(values.iter().map(cell));
            }
            places.push(preview.places[first]);
            ensure!(
                cells.len() <= HELD_CELLS,
                "it is a long table of {} sensors, too large to align; export fewer of them",
                sensors.names.len()
            );
        }
        let preview = Preview::of(header.width, cells, places);
        Ok((header, preview))
    }

    fn header(&self, shared: &[usize], long: Header) -> Result<Header> {
        let mut columns = Vec::from_iter(shared.iter().map(|&column| (long.title(column), column)));
        let width =
            check_width((shared.len() + self.sensors.names.len() * self.values.len()) as u64)?;
        for sensor in &self.sensors.names {
            columns.extend(self.values.iter().map(|&column| match self.values.len() {
                1 => (sensor.clone(), column),
                _ => (format!("{sensor} {}", long.title(column)), column),
            }));
        }
        let units = columns.iter().map(|(_, column)| long.unit(*column).to_owned()).collect();
        let names = columns.into_iter().map(|(name, _)| name).collect();
        Ok(Header { width, names, units, ..long })
    }
}
