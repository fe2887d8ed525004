//! The rise over any length of time, in a fixed number of points.

use misfit_core::{Level, Verdict};
use serde::{Deserialize, Serialize};

/// At this many points, each two become one.
const MOST_POINTS: usize = 128;

/// The mean of some windows, or of some bursts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// In seconds or, if the bursts have no times, in files.
    pub time: f64,
    /// That of the verdicts, in decibels.
    pub rise: f32,
    /// That of the RMS and the velocity alone.
    pub overall: f32,
    /// The share of the way from an absolute limit's warning to its danger.
    pub limit: f32,
    /// The worst among them.
    pub level: Level,
    count: u32,
}

impl Point {
    pub(super) fn new(time: f64, verdict: &Verdict, overall: f32, limit: f32) -> Self {
        Self { time, rise: verdict.rise.to_f32(), overall, limit, level: verdict.level, count: 1 }
    }

    pub(super) fn joined(self, later: Self) -> Self {
        let count = self.count + later.count;
        let share = f64::from(later.count) / f64::from(count);
        let mean = |a: f32, b: f32| a + (b - a) * share as f32;
        Self {
            time: self.time + (later.time - self.time) * share,
            rise: mean(self.rise, later.rise),
            overall: mean(self.overall, later.overall),
            limit: mean(self.limit, later.limit),
            level: self.level.max(later.level),
            count,
        }
    }

    /// The same with the weight of one, as a burst has however many its windows.
    pub(super) fn as_one(self) -> Self {
        Self { count: 1, ..self }
    }
}

/// Points that each stand for equally many bursts, but for the last.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Series(Vec<Point>);

impl Series {
    pub fn points(&self) -> &[Point] {
        &self.0
    }

    pub fn push(&mut self, burst: Point) {
        let full = self.0.first().map_or(1, |first| first.count);
        if self.0.len() == MOST_POINTS && self.0[MOST_POINTS - 1].count == full {
            self.0 = self.0.as_chunks().0.iter().map(|&[a, b]| a.joined(b)).collect();
        }
        match self.0.last_mut() {
            Some(last) if last.count < full => *last = last.joined(burst),
            _ => self.0.push(burst),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_series_stays_short_and_even() {
        let mut series = Series::default();
        (0..1000).for_each(|at| series.push(Point::new(at.into(), &Verdict::default(), 0.0, 0.0)));
        let times = series.points().iter().map(|point| (2.0 * point.time).round() / 2.0);
        assert!(times.eq((0..125).map(|at| 3.5 + 8.0 * f64::from(at))));
    }
}
