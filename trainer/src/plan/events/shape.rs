//! What the events of a channel look like.

use std::ops::Range;

use ndarray::{Array1, Array2, Axis};

use super::MOST_PARTS;
use crate::numeric::{SAMPLE_SIZE, quantile, spread_evenly};

/// One channel's events, summed up. Shares are of the variance round the channel's mean.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The share that the means of each event's parts keep: near 1 for a curve, and 0 for shaking.
    pub in_means: f64,
    /// The share that the mean course of all the events keeps.
    pub in_common: f64,
    /// How much of the course of their means, or else of their ripple, the events have in common.
    pub likeness: f64,
    /// The variance outside the events, over that inside.
    pub at_rest: f64,
    /// How far from the mean a usual event goes.
    pub reach: f32,
}

impl Shape {
    /// Of the `events` in a `column`, unless that never changes.
    pub fn of(column: &[f32], events: &[Range<usize>]) -> Option<Self> {
        let mean = average(column.iter().map(|&reading| reading.into()));
        let centred = |rows: Range<usize>| column[rows].iter().map(move |&it| f64::from(it) - mean);
        let pauses = events.array_windows().flat_map(|[a, b]| centred(a.end..b.start));
        let at_rest = average(pauses.clone().map(|it| it * it)) - average(pauses).powi(2);

        let sampled = spread_evenly(&Vec::from_iter(events), SAMPLE_SIZE);
        let power = average(sampled.iter().map(|&it| average(centred(it.clone()).map(|x| x * x))));
        let course = |value: &dyn Fn(usize) -> f64| {
            Array2::from_shape_fn((sampled.len(), MOST_PARTS), |(event, part)| {
                let edge = |part| sampled[event].start + sampled[event].len() * part / MOST_PARTS;
                average((edge(part)..edge(part + 1).max(edge(part) + 1)).map(value))
            })
        };
        let means = course(&|row| f64::from(column[row]) - mean);
        let ripples = course(&|row| (column[row] - column[row.saturating_sub(1)]).abs().into());
        let common =
            |course: &Array2<f64>| course.mean_axis(Axis(0)).unwrap_or(Array1::zeros(1)).var(0.0);
        let likeness =
            |course: &Array2<f64>| common(course) / course.var(0.0).max(f64::MIN_POSITIVE);
        let reaches =
            sampled.iter().map(|&it| centred(it.clone()).fold(0.0, |a, b| b.abs().max(a)));
        column.iter().any(|&reading| reading != column[0]).then(|| Self {
            in_means: average(means.iter().map(|mean| mean * mean)) / power,
            in_common: common(&means) / power,
            likeness: likeness(&means).max(likeness(&ripples)),
            at_rest: at_rest / power,
            reach: quantile(reaches, 0.5) as f32,
        })
    }

    /// Whether the means of its parts describe an event better than their ripple does.
    pub fn is_curve(&self) -> bool {
        self.in_means >= 0.5
    }
}

fn average(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0), |(sum, count), value| (sum + value, count + 1));
    sum / f64::from(count.max(1))
}
