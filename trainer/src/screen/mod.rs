//! Sets bad data aside, and groups what is left into states.
//!
//! Learned as normal, a little bad data would hide the faults that resemble it. One rule decides:
//! what is far from the rest is set aside, unless it lasts or recurs. It is applied to single
//! [`readings`], before anything is planned from them, and to [`windows`], before they are scaled.

mod outliers;
mod readings;
mod states;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use outliers::Slots;
pub use readings::readings;
pub use states::{FEWEST_WINDOWS, States};

use crate::numeric::quantile;

/// What happens this many times, or lasts for this many rows or slots, is part of the process.
const RECURRENCES: usize = 6;
/// With fewer readings or windows there is no telling what is usual.
const FEWEST_TO_JUDGE: usize = 40;
/// More than this share of the windows is not a little bad data, but the way that the machine is.
const MOST_SET_ASIDE: f64 = 0.05;

/// Windows in the order of time, before scaling.
pub struct Windows<'a> {
    /// One row a window.
    pub features: ArrayView2<'a, i32>,
    /// For each feature, the least deviation that means anything.
    pub least_deviations: Array1<f32>,
    /// Each window's first row in the dataset, and the rows that it spans.
    pub starts: Vec<usize>,
    pub length: usize,
    /// In a signal, windows this many apart share no rows. The rows of a table have no such number.
    pub apart: Option<usize>,
    /// Whether they are from snapshots, with pauses between.
    pub are_bursts: bool,
}

/// The indices of the windows to learn from, ascending, and the states that those are in.
pub fn windows(windows: &Windows, keep_all: bool) -> (Vec<usize>, States) {
    let count = windows.starts.len();
    let slots = Slots::new(count, windows.apart.unwrap_or(1));
    let (rows, least_deviations) = in_deviations(windows, slots);
    let most = if keep_all { 0 } else { (MOST_SET_ASIDE * count as f64) as usize };

    let kept = windows.clear_of(&outliers::find(rows.view(), slots, most));
    let is_signal = windows.apart.is_some();
    let separation =
        if windows.are_bursts { states::SEPARATION_IN_BURSTS } else { states::SEPARATION };
    let mut groups = states::group(rows.view(), &kept, &least_deviations, separation);
    let mut passages = is_signal
        .then(|| states::take_passages(rows.view(), &mut groups, &least_deviations))
        .flatten();

    // A faint new tone changes one feature in sixty, which hardly isolates its windows. But they are
    // alike, so they make a state. The states of a table have no time in which to recur.
    // Needed by the trap `a_few_recordings_of_the_fault_do_not_teach_it`.
    let is_rare = |group: &Vec<usize>| is_signal && slots.touched_by(group) < RECURRENCES;
    let rare: usize =
        groups.iter().chain(&passages).filter(|group| is_rare(group)).map(Vec::len).sum();
    if rare + count - kept.len() <= most {
        groups.retain(|group| !is_rare(group));
        passages.take_if(|group| is_rare(group));
    }
    States::of(rows.view(), groups, passages, &least_deviations)
}

impl Windows<'_> {
    /// The windows that share no row with any of the ascending `outliers`.
    fn clear_of(&self, outliers: &[usize]) -> Vec<usize> {
        let Self { starts, length, .. } = self;
        let is_clear = |&window: &usize| {
            let next = outliers.partition_point(|&it| starts[it] + length <= starts[window]);
            outliers.get(next).is_none_or(|&it| starts[it] >= starts[window] + length)
        };
        let clear = Vec::from_iter((0..starts.len()).filter(is_clear));
        // Windows that overlap very much could take most of short data with them.
        if 2 * clear.len() > starts.len() { clear } else { (0..starts.len()).collect() }
    }
}

/// The features round their means, each in units of its usual deviation; and their least
/// deviations in those units.
fn in_deviations(windows: &Windows, slots: Slots) -> (Array2<f32>, Array1<f32>) {
    let features = windows.features;
    let sums = features.fold_axis(Axis(0), 0, |sum, &value| sum + i64::from(value));
    let means = sums / features.nrows() as i64;
    let mut rows = Array2::from_shape_fn(features.dim(), |(window, feature)| {
        (i64::from(features[[window, feature]]) - means[feature]) as f32
    });
    // In a signal that is the deviation within a state: changes of state are too few to move the
    // median change, which for normal noise is 0.95 deviations.
    let lag = slots.len.min(rows.nrows() / 2);
    let median_change = |column: ArrayView1<f32>| {
        let pairs = column.iter().zip(column.slice(s![lag..]));
        quantile(pairs.map(|(a, b)| (a - b).abs().into()), 0.5) as f32
    };
    let mut usual = match windows.apart {
        Some(_) => rows.map_axis(Axis(0), median_change),
        None => rows.std_axis(Axis(0), 0.0),
    };
    usual.zip_mut_with(&windows.least_deviations, |usual, &least| *usual = usual.max(least));
    rows /= &usual;
    (rows, &windows.least_deviations / usual)
}
