//! Plays windows as a sensor with a slightly wrong clock would have taken it.
//!
//! The oscillator in a MEMS sensor drifts by a per cent or two, and so does a motor's speed with its
//! load. Either moves a tone across the edge of a band. Trained on both, a detector knows that this
//! is no fault, as the trap `an_offset_and_a_slow_clock_are_no_fault_…` requires.

use std::f64::consts::PI;

use ndarray::{Array1, Array2, Axis};

use super::Plan;
use super::scaled::ScaledWindows;
use super::scaling::scale_rows;
use super::windows::features_of;

/// The most that the clock is off.
const CLOCK_ERROR: f64 = 0.02;
/// A value between samples is made from this many of them, by a sinc under a Hann taper. That keeps
/// the spectrum flat to nine tenths of the way to half the rate.
const TAPS: usize = 32;
/// The places between two samples that have taps. Their rounding adds noise 55 dB below the signal.
const PHASES: usize = 512;

impl Plan<'_> {
    /// The rows of the `windows` with these `indices`. If they have a spectrum, every other one is
    /// from a clock that is off. It takes the original's place: both would look like a recurrence.
    pub fn with_clock_errors(&self, windows: &ScaledWindows, indices: &[usize]) -> Array2<f32> {
        let mut rows = windows.select(indices);
        if self.recipe().spectrum().is_none() || self.choice.is_slow {
            return rows;
        }
        let resampler = Resampler::new();
        for (number, &window) in indices.iter().enumerate().skip(1).step_by(2) {
            let start = windows.origins[window].row;
            let original = Vec::from_iter(self.dataset.rows(start..start + windows.length));
            // The sines of whole numbers spread over the whole range, in no fixed order.
            let values = resampler.played(&original, 1.0 + CLOCK_ERROR * (number as f64).sin());
            let played = Vec::from_iter(values.chunks(self.channels.len()));
            let mut features = Array1::from(features_of(self, &self.choice, &played));
            if !windows.explained.is_empty() {
                features -= &windows.explained.row(window);
                for (index, (feature, scale)) in
                    features.iter_mut().zip(&windows.scales).enumerate()
                {
                    if self.explanation.context().owns(index) {
                        *feature = scale.centre;
                    }
                }
            }
            let scaled = scale_rows(features.insert_axis(Axis(0)), &windows.scales);
            rows.row_mut(number).assign(&scaled.row(0));
        }
        rows
    }
}

/// Interpolates between samples.
struct Resampler {
    taps: Vec<[f32; TAPS]>,
}

impl Resampler {
    fn new() -> Self {
        let taps = |phase: usize| {
            let taps: [f64; TAPS] = std::array::from_fn(|tap| {
                let away =
                    PI * ((tap + 1) as f64 - (TAPS / 2) as f64 - phase as f64 / PHASES as f64);
                let sinc = if away == 0.0 { 1.0 } else { away.sin() / away };
                sinc * (away / TAPS as f64).cos().powi(2)
            });
            // They must sum to one, or a channel's level would turn into vibration.
            let sum: f64 = taps.iter().sum();
            taps.map(|tap| (tap / sum) as f32)
        };
        Self { taps: (0..=PHASES).map(taps).collect() }
    }

    /// As many rows again as `rows`, played at `speed` round their middle.
    fn played(&self, rows: &[&[f32]], speed: f64) -> Vec<f32> {
        let middle = (rows.len() / 2) as f64;
        // Beyond its ends the recording is mirrored.
        let last = rows.len() as isize - 1;
        let mirrored = |row: isize| rows[(last - (last - row.abs()).abs()).max(0) as usize];
        let mut values = Vec::with_capacity(rows.len() * rows[0].len());
        for row in 0..rows.len() {
            let time = middle + speed * (row as f64 - middle);
            let taps = &self.taps[((time - time.floor()) * PHASES as f64).round() as usize];
            let first = time.floor() as isize + 1 - (TAPS / 2) as isize;
            let sources: [&[f32]; TAPS] = std::array::from_fn(|tap| mirrored(first + tap as isize));
            // Summed as changes from one reading, so that a large level costs no precision.
            for (channel, &base) in sources[TAPS / 2].iter().enumerate() {
                let changes =
                    taps.iter().zip(sources).map(|(tap, row)| tap * (row[channel] - base));
                values.push(base + changes.sum::<f32>());
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tone_keeps_its_size_and_moves_by_the_clocks_error() {
        let tone = |time: f64| (1000.0 + (2.0 * time).sin()) as f32;
        let rows = Vec::from_iter((0..400).map(|row| [tone(row.into()), 7.1]));
        let rows = Vec::from_iter(rows.iter().map(|row| &row[..]));
        let slow = Resampler::new().played(&rows, 0.98);
        for (row, values) in slow.chunks(2).enumerate().skip(TAPS).take(300) {
            assert!((values[0] - tone(200.0 + 0.98 * (row as f64 - 200.0))).abs() < 0.005, "{row}");
            assert_eq!(values[1], 7.1);
        }
    }
}
