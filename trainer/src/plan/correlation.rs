//! How many successive windows make one independent one.
//!
//! A temperature that wanders gives thousands of rows and only a few pieces of evidence. It shows in
//! the variogram: the squared change of a feature, which for noise is the same over any lag, keeps
//! growing with the lag.

use ndarray::{ArrayView1, ArrayView2};

use crate::numeric::SAMPLE_SIZE;

/// The longest lag is this share of the data. Anything slower looks like a change of state.
const LONGEST_LAG_SHARE: usize = 40;
/// In a short recording the lags still go this far, since growth over fewer is lost in the noise.
const LEAST_LONGEST_LAG: usize = 16;
/// But never beyond this share of it, or too few changes would be independent.
const UTMOST_LAG_SHARE: usize = 8;

/// The correlation time, in windows, of the slowest feature. The detector ignores a change of a
/// feature's least deviation. Windows less than `apart` share samples, which is not counted.
pub fn correlation_time(
    rows: ArrayView2<f32>,
    apart: usize,
    least_deviations: impl Iterator<Item = f32>,
) -> usize {
    let lags = std::iter::successors(Some(1), |lag| Some(2 * lag));
    let count = rows.nrows();
    let longest = (count / LONGEST_LAG_SHARE).max(LEAST_LONGEST_LAG).min(count / UTMOST_LAG_SHARE);
    let lags = Vec::from_iter(lags.take_while(|&lag| lag <= longest));
    let of_feature = |(column, least): (ArrayView1<f32>, f32)| {
        let changes = Vec::from_iter(lags.iter().map(|&lag| squared_change(column, lag)));
        // The lesser of the last two, since a machine that alternates may be out of step at one.
        let settled = changes.iter().rev().take(2).copied().fold(f32::MAX, f32::min);
        let half_way = changes.iter().position(|&change| change + least * least >= settled / 2.0);
        // Windows up to that lag on either side tell much the same.
        half_way.map(|index| lags[index]).filter(|&lag| lag > apart).map_or(1, |lag| 2 * lag - 1)
    };
    rows.columns().into_iter().zip(least_deviations).map(of_feature).max().unwrap_or(1)
}

/// The mean of the lesser half of the squared changes, which leaves out the changes of state.
fn squared_change(column: ArrayView1<f32>, lag: usize) -> f32 {
    let pairs = column.len() - lag;
    let starts = (0..pairs).step_by(pairs.div_ceil(SAMPLE_SIZE));
    let mut squares = Vec::from_iter(starts.map(|at| (column[at + lag] - column[at]).powi(2)));
    let middle = squares.len() / 2;
    let (lesser, ..) = squares.select_nth_unstable_by(middle, f32::total_cmp);
    lesser.iter().sum::<f32>() / lesser.len().max(1) as f32
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, Axis};
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Of noise that keeps `memory` of its last value, on top of a `level`.
    fn time(memory: f32, level: fn(usize) -> f32, least: f32) -> usize {
        let (mut random, mut noise) = (ChaCha8Rng::seed_from_u64(0), 0.0);
        let rows = Array2::from_shape_fn((8000, 1), |(row, _)| {
            noise = memory * noise + random.random_range(-1.0..1.0);
            level(row) + noise
        });
        correlation_time(rows.view(), 1, [least].into_iter())
    }

    #[test]
    fn only_wandering_that_matters_counts() {
        assert_eq!(time(0.0, |_| 0.0, 0.0), 1);
        assert_eq!(time(0.0, |row| (row / 400 % 2 * 50) as f32, 0.0), 1);
        assert!((7..32).contains(&time(0.9, |_| 0.0, 0.0)));
        assert!(time(0.999, |_| 0.0, 0.0) > 60);
        assert_eq!(time(0.999, |_| 0.0, 10.0), 1);
    }

    #[test]
    fn a_short_recording_tells_wandering_from_noise() {
        let is_slow = |rows: &Array2<f32>| correlation_time(rows.view(), 1, [0.0].into_iter()) > 1;
        let mistakes = [200, 300, 500].map(|count| {
            let (mut noise_taken_for_slow, mut walks_missed) = (0, 0);
            for seed in 0..1000 {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                let mut rows =
                    Array2::from_shape_fn((count, 1), |_| random.random_range(-1.0..1.0));
                noise_taken_for_slow += u32::from(is_slow(&rows));
                rows.accumulate_axis_inplace(Axis(0), |before, step| *step += before);
                walks_missed += u32::from(!is_slow(&rows));
            }
            [noise_taken_for_slow, walks_missed]
        });
        // It is an estimate from few changes, so one in a hundred may be wrong.
        assert!(mistakes.as_flattened().iter().all(|&count| count <= 10), "{mistakes:?} in 1,000");
    }
}
