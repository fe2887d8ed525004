//! Level, RMS, peak and kurtosis.

use core::ops::BitOr;

use serde::{Deserialize, Serialize};

use super::feature::{Feature, LEVEL_ONE, LOG_ONE};
use super::log::log2_each;
use super::moments::{FRACTION, Input};
use super::passes::{Distance, fourth_powers};

/// A set of statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Statistics(u8);

impl Statistics {
    /// The empty set.
    pub const NONE: Self = Self(0);
    /// See [`Feature::Level`].
    pub const LEVEL: Self = Self(1);
    /// See [`Feature::Rms`].
    pub const RMS: Self = Self(2);
    /// See [`Feature::Peak`].
    pub const PEAK: Self = Self(4);
    /// See [`Feature::Kurtosis`].
    pub const KURTOSIS: Self = Self(8);
    /// All four.
    pub const ALL: Self = Self(Self::LEVEL.0 | Self::RMS.0 | Self::PEAK.0 | Self::KURTOSIS.0);

    pub(crate) fn from_bits(bits: u8) -> Self {
        Self(bits)
    }

    pub(crate) fn to_bits(self) -> u8 {
        self.0
    }

    /// Whether each of `other` is in this set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub(super) fn len(self) -> usize {
        self.0.count_ones() as usize
    }

    /// The places of the chosen ones among level, RMS, peak and kurtosis.
    fn members(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |index| self.0 >> index & 1 == 1)
    }

    /// What the chosen one at `index` measures.
    pub(crate) fn describe(self, index: usize) -> Feature {
        match self.members().nth(index) {
            Some(0) => Feature::Level,
            Some(1) => Feature::Rms,
            Some(2) => Feature::Peak,
            _ => Feature::Kurtosis,
        }
    }
}

impl BitOr for Statistics {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// Writes those that are chosen, in that order.
#[inline(always)]
pub fn measure(chosen: Statistics, input: &mut Input, out: &mut [i32]) {
    let (samples, moments) = (input.samples, input.moments());
    let count = samples.len() as u32;
    // The added noise has a variance of 1/4.
    let noise_energy = u64::from(count << (FRACTION - 2));
    let energy = moments.energy + noise_energy;
    // Distances are scaled so that their squares add up to between 2²⁸ and 2³⁰. Then the
    // fourth powers add up within 64 bits, and a faint window is as precise as a loud one.
    let shift = ((((energy >> FRACTION) | 1).ilog2() / 2) + 1).min(24);

    let (mut peak, mut fourths) = (0, 0);
    if chosen.contains(Statistics::PEAK) || chosen.contains(Statistics::KURTOSIS) {
        let distance = Distance { shift, start: -(moments.mean >> shift) };
        let [least, greatest] = moments.extremes;
        let greatest_square = distance.of(least).abs().max(distance.of(greatest)).pow(2);
        // Noise of variance v adds 3v(v + 2·variance) to the mean fourth power. Its peak is taken
        // to be three deviations. Beside a window so loud that v rounds to 0, neither matters.
        let v = 1 << (2 * FRACTION - 2) >> shift >> shift;
        let both = ((2 * energy - noise_energy) << FRACTION.saturating_sub(shift) >> shift) as u32;
        peak = greatest_square as u32 + 9 * v;
        fourths = u64::from(3 * v) * u64::from(both);
        fourths += fourth_powers(samples, distance, greatest_square);
    }
    let [log_energy, log_count, log_peak, log_fourths] =
        log2_each([energy, count.into(), peak.into(), fourths]);
    let log_variance = log_energy - FRACTION as i32 * LOG_ONE - log_count;
    let log_scale = (FRACTION as i32 - shift as i32) * LOG_ONE;
    let all = [
        moments.mean >> (FRACTION - LEVEL_ONE.ilog2()),
        log_variance >> 1,
        (log_peak >> 1) - log_scale,
        log_fourths - 4 * log_scale - log_count - 2 * log_variance,
    ];
    match out.first_chunk_mut() {
        Some(out) if chosen == Statistics::ALL => *out = all,
        _ => chosen.members().zip(out).for_each(|(index, out)| *out = all[index % 4]),
    }
}
