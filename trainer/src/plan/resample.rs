//! Plays a recording as a sensor with a slightly wrong clock would have taken it.
//!
//! The oscillator in a MEMS sensor drifts by a per cent or two, and so does a motor's speed with its
//! load. Either moves a tone across the edge of a band. Trained on both versions, a detector knows
//! that this is no fault.

use std::f64::consts::{PI, TAU};

/// The most that the clock is off.
const CLOCK_ERROR: f64 = 0.02;
/// A value between samples is made from this many of them, by a sinc under a Hann taper. That keeps
/// the spectrum flat to nine tenths of the way to half the rate.
const TAPS: usize = 32;
/// The places between two samples that have taps. Their rounding adds noise 55 dB below the signal.
const PHASES: usize = 512;

/// Interpolates between samples.
pub struct Resampler {
    taps: Vec<[f32; TAPS]>,
}

impl Resampler {
    pub fn new() -> Self {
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

    /// As many rows again as `rows`, from a clock whose error swings through its whole range once in
    /// `period` rows, starting at `phase` turns. So a row stays near its old place.
    pub fn with_wandering_clock(&self, rows: &[&[f32]], period: f64, phase: f64) -> Vec<f32> {
        let swing = |row: f64| CLOCK_ERROR * period / TAU * (TAU * (row / period + phase)).sin();
        // Beyond its ends the recording is mirrored.
        let last = rows.len() as isize - 1;
        let mirrored = |row: isize| rows[(last - (last - row.abs()).abs()).max(0) as usize];
        let mut values = Vec::with_capacity(rows.len() * rows[0].len());
        for row in 0..rows.len() {
            let time = row as f64 + swing(row as f64) - swing(0.0);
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
        // Over so long a period the error stays at its least.
        let slow = Resampler::new().with_wandering_clock(&rows, 1e9, 0.5);
        for (row, values) in slow.chunks(2).enumerate().skip(TAPS).take(300) {
            assert!((values[0] - tone(0.98 * row as f64)).abs() < 0.005, "{row}");
            assert_eq!(values[1], 7.1);
        }
    }
}
