//! Finds the cycle that slow data repeats, if it has one, and spans it with a window.
//!
//! Row by row, an ordinary reading at the wrong moment of a cycle looks normal.

use std::f64::consts::GOLDEN_RATIO;
use std::ops::RangeInclusive;

use misfit_core::internals::List;
use misfit_core::internals::features::{Block, Statistics};
use ndarray::{Array1, Array2, ArrayView1, Axis};

use super::FeatureChoice;
use crate::data::Dataset;
use crate::findings::Cycle;
use crate::numeric::SAMPLE_SIZE;

/// With fewer cycles than this, whole ones are too few examples to learn from.
const FEWEST_CYCLES: usize = 16;
/// A shorter cycle has no course to follow.
const FEWEST_ROWS: usize = 8;
/// A window that spans a cycle is silent for as long after a reset, and anomalous for as long after
/// a blip. That suits a machine's cycle, but not a shift or a day.
const LONGEST_SECONDS: f32 = 3600.0;
/// The readings of one cycle take 8 KB of RAM at most.
const MOST_READINGS: usize = 4096;
/// One in this many of the channels that vary must follow the cycle. Others may drift or be noise.
const ONE_CHANNEL_IN: usize = 5;
/// They follow it if it leaves at most this share of their variation unexplained.
const MOST_UNEXPLAINED: f64 = 0.4;
/// Recordings of single cycles have lengths within this share of the typical one.
const LENGTH_SLACK: f64 = 0.1;
/// Every multiple of a cycle repeats too. So the shortest lag is taken whose mismatch is at most
/// twice the least, plus this much for a cycle that is no whole number of rows.
const ROUNDING_MISMATCH: f64 = 0.05;
/// Two levels explain this share of a switch's variance. They explain 81 % of a sine's.
const SWITCH_SHARE: f64 = 0.95;
/// A cycle is cut into as many segments as the budget allows, out of these.
const SEGMENTS: [u16; 3] = [16, 8, 4];

/// The front ends that span the cycle of `dataset`, the finest first. None if it has no cycle.
pub fn front_ends(dataset: &Dataset) -> Vec<FeatureChoice> {
    let Some(cycle) = find(dataset) else { return Vec::new() };
    let window = cycle.rows as u16;
    // A stream may start at any point of a cycle, so training must see a window start at each.
    let hop = if cycle.is_one_a_recording { window.into() } else { 1 };
    let front_end = |segments: u16| {
        // The peak shows a brief fault that a segment's mean would hide.
        let blocks = [Block::Segments(segments.min(window)), Block::Statistics(Statistics::PEAK)];
        let (cycle, blocks) = (Some(cycle), List::emit(&blocks));
        FeatureChoice { is_signal: true, is_slow: true, window, hop, cycle, blocks }
    };
    SEGMENTS.map(front_end).into()
}

/// The cycle of `dataset`, whether each recording is one or they follow on.
fn find(dataset: &Dataset) -> Option<Cycle> {
    let places = places(dataset);
    let rows = Array2::from_shape_fn((places.len(), dataset.layout.count), |(place, channel)| {
        f64::from(row(dataset, places[place])[channel])
    });
    let variances = rows.var_axis(Axis(0), 0.0);
    let varying = Vec::from_iter((0..variances.len()).filter(|&channel| variances[channel] > 0.0));
    if let Some(rows) = one_a_recording(dataset, &variances, &varying) {
        return Some(Cycle { rows, is_one_a_recording: true });
    }
    // What is merely switched on and off has two states, and may stay in either for longer.
    let gradual = Vec::from_iter(varying.into_iter().filter(|&at| !is_switch(rows.column(at))));
    Some(Cycle { rows: period(dataset, &places, &gradual)?, is_one_a_recording: false })
}

fn row(dataset: &Dataset, index: usize) -> &[f32] {
    dataset.rows(index..index + 1).next().expect("the row exists")
}

/// The rows that a cycle may have.
fn lengths(dataset: &Dataset) -> RangeInclusive<usize> {
    let by_time = dataset.layout.rate_hz.map_or(usize::MAX, |hz| (LONGEST_SECONDS * hz) as usize);
    FEWEST_ROWS..=by_time.min(MOST_READINGS / dataset.layout.count)
}

/// Some rows. Steps of the golden ratio spread them evenly over the phases of any cycle.
fn places(dataset: &Dataset) -> Vec<usize> {
    let place = |step| ((step as f64 * GOLDEN_RATIO).fract() * dataset.row_count() as f64) as usize;
    (0..SAMPLE_SIZE).map(place).collect()
}

/// The share that the cycle leaves unexplained in the worst of the `channels` that must follow it.
fn mismatch(channels: &[usize], unexplained: impl Fn(usize) -> f64) -> f64 {
    let mut shares = Vec::from_iter(channels.iter().map(|&channel| unexplained(channel)));
    shares.sort_by(f64::total_cmp);
    shares.get(channels.len().saturating_sub(1) / ONE_CHANNEL_IN).copied().unwrap_or(1.0)
}

/// The rows that all recordings have, if they are about equally long and take the same course.
fn one_a_recording(dataset: &Dataset, variances: &Array1<f64>, varying: &[usize]) -> Option<usize> {
    let typical = dataset.typical_stretch();
    let is_whole = |rows: usize| rows.abs_diff(typical) as f64 <= LENGTH_SLACK * typical as f64;
    let cycles = Vec::from_iter(dataset.stretches.iter().filter(|it| is_whole(it.rows.len())));
    let length = cycles.iter().map(|cycle| cycle.rows.len()).min()?;
    let are_most = 2 * cycles.len() * length > dataset.row_count();
    if !(are_most && cycles.len() >= FEWEST_CYCLES && lengths(dataset).contains(&length)) {
        return None;
    }
    let mut course = Array2::<f64>::zeros((length, dataset.layout.count));
    for cycle in &cycles {
        for (mean, &reading) in course.iter_mut().zip(dataset.rows(cycle.rows.clone()).flatten()) {
            *mean += f64::from(reading) / cycles.len() as f64;
        }
    }
    let explained = course.var_axis(Axis(0), 0.0) / variances;
    (mismatch(varying, |channel| 1.0 - explained[channel]) <= MOST_UNEXPLAINED).then_some(length)
}

/// The lag at which the `channels` repeat, and do so again at twice the lag, as a resonance that
/// noise drives does not.
fn period(dataset: &Dataset, places: &[usize], channels: &[usize]) -> Option<usize> {
    let longest = (dataset.row_count() / FEWEST_CYCLES).min(*lengths(dataset).end());
    // A quarter of a stretch is left to compare at the longest lag.
    let longest = longest.min(dataset.typical_stretch() * 3 / 8);
    let changes = relative_changes(dataset, places, 2 * longest + 1);
    let mismatches =
        Vec::from_iter(changes.rows().into_iter().map(|at| mismatch(channels, |it| at[it])));
    let repeats_twice = |lag: usize| {
        mismatches[2 * lag - 1..=2 * lag + 1].iter().any(|&again| again <= MOST_UNEXPLAINED)
    };
    let dips = Vec::from_iter((2..=longest).filter(|&lag| {
        let least = MOST_UNEXPLAINED.min(mismatches[lag - 1]).min(mismatches[lag + 1]);
        mismatches[lag] <= least && repeats_twice(lag)
    }));
    let best = dips.iter().map(|&lag| mismatches[lag]).reduce(f64::min)?;
    let first = dips.into_iter().find(|&lag| mismatches[lag] <= 2.0 * best + ROUNDING_MISMATCH);
    first.filter(|lag| lengths(dataset).contains(lag))
}

/// For each lag and channel, the squared change over that lag, divided by its mean over all
/// shorter lags (as in the YIN pitch estimator). That is 1 for noise and more for whatever wanders,
/// and falls towards 0 only where readings come back.
fn relative_changes(dataset: &Dataset, places: &[usize], longest_lag: usize) -> Array2<f64> {
    let mut changes = Array2::<f64>::zeros((longest_lag + 1, dataset.layout.count));
    // Every lag gets the same places, or the end of a restless recording would look like a return.
    let has_every_lag = |&&place: &&usize| place + longest_lag < dataset.stretch_of(place).rows.end;
    for &place in places.iter().filter(has_every_lag) {
        let (first, later) = (row(dataset, place), dataset.rows(place..place + longest_lag + 1));
        for (mut sums, later) in changes.rows_mut().into_iter().zip(later) {
            for ((sum, a), b) in sums.iter_mut().zip(first).zip(later) {
                *sum += f64::from(a - b).powi(2);
            }
        }
    }
    for mut channel in changes.columns_mut() {
        let mut total = 0.0;
        for (lag, change) in channel.iter_mut().enumerate() {
            total += *change;
            *change = if total > 0.0 { *change * lag as f64 / total } else { 1.0 };
        }
    }
    changes
}

/// Whether the readings keep to two levels.
fn is_switch(readings: ArrayView1<f64>) -> bool {
    let mean = readings.sum() / readings.len() as f64;
    let (low, high): (Vec<f64>, Vec<f64>) = readings.iter().partition(|&&reading| reading < mean);
    let scatter = |level: Vec<f64>| match level.len() {
        0 => 0.0,
        count => Array1::from(level).var(0.0) * count as f64,
    };
    scatter(low) + scatter(high) <= (1.0 - SWITCH_SHARE) * scatter(readings.to_vec())
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;
    use rand_distr::StandardNormal;

    use super::*;
    use crate::data::{MemoryTable, ReadOptions, Source};
    use crate::progress::ignore;

    /// The cycle in recordings of two channels of noise, and one that `reading` makes from the row's
    /// number over all recordings and some more noise.
    fn cycle_of(
        (recordings, rows): (usize, usize),
        mut reading: impl FnMut(f64, f64) -> f64,
    ) -> Option<(usize, bool)> {
        let mut random = ChaCha8Rng::seed_from_u64(0);
        let sources = Vec::from_iter((0..recordings).map(|recording| {
            let values = Array2::from_shape_fn((rows, 3), |(row, channel)| {
                let noise = random.sample(StandardNormal);
                if channel == 1 { reading((recording * rows + row) as f64, noise) } else { noise }
            });
            Source::memory("rows", MemoryTable { names: Vec::new(), values })
        }));
        let dataset = Dataset::read(&sources, &ReadOptions::default(), &mut ignore).unwrap();
        find(&dataset).map(|cycle| (cycle.rows, cycle.is_one_a_recording))
    }

    fn saw(period: f64) -> impl Fn(f64, f64) -> f64 {
        move |row, noise| (row / period).fract() + 0.05 * noise
    }

    #[test]
    fn a_cycle_is_found_in_single_recordings_and_in_long_ones() {
        assert_eq!(cycle_of((30, 60), saw(60.0)), Some((60, true)));
        assert_eq!(cycle_of((1, 3000), saw(60.0)), Some((60, false)));
        assert_eq!(cycle_of((20, 230), saw(50.0)), Some((50, false)));
        let day = |row: f64, noise| (TAU * row / 24.3).sin() + 0.2 * noise;
        assert_eq!(cycle_of((1, 2000), day), Some((24, false)));
    }

    #[test]
    fn noise_wandering_a_ramp_and_a_switch_are_no_cycles() {
        for shape in [(1, 400), (1, 5000), (40, 60)] {
            assert_eq!(cycle_of(shape, |_, noise| noise), None);
            assert_eq!(cycle_of(shape, |row, noise| row + 10.0 * noise), None);
            for memory in [0.9, 0.99, 1.0] {
                let mut level = 0.0;
                let wander = |_, noise| {
                    level = memory * level + noise;
                    level
                };
                assert_eq!(cycle_of(shape, wander), None);
            }
        }
        let pump = |row: f64, noise| (row / 100.0).floor() % 2.0 + 0.02 * noise;
        assert_eq!(cycle_of((1, 5000), pump), None);
    }
}
