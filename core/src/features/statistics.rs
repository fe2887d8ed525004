//! Level, RMS, peak and kurtosis.

use super::log::log2;
use super::moments::{FRACTION, Moments, for_each};
use super::{LEVEL_ONE, LOG_ONE};

/// Level, RMS, peak and kurtosis, in that order.
#[inline(never)]
pub fn measure(samples: &[i16], moments: &Moments) -> [i32; 4] {
    let count = samples.len() as u32;
    // The added noise has a variance of 1/4.
    let noise_energy = u64::from(count << (FRACTION - 2));
    let energy = moments.energy + noise_energy;

    // Distances are scaled so that their squares add up to between 2²⁸ and 2³⁰. Then the fourth
    // powers add up within 64 bits, and a faint window is as precise as a loud one.
    let shift = ((energy | 1).ilog2().saturating_sub(FRACTION - 2) / 2).min(24);
    let (greatest_square, fourth_powers) = powers(samples, moments.mean, shift);
    let times_noise_variance = |value: u64| (value << (2 * FRACTION - 2)) >> (2 * shift);

    // Noise of variance v adds 3v(v + 2·variance) to the mean fourth power. Its peak is taken
    // to be three deviations.
    let both = 2 * energy - noise_energy;
    let both =
        if shift < 8 { both << FRACTION >> (2 * shift) } else { both >> (2 * shift - FRACTION) };
    let fourth_powers = fourth_powers + times_noise_variance(3 * both);
    let peak_square = u64::from(greatest_square) + times_noise_variance(9);

    let log_scale = (FRACTION as i32 - shift as i32) * LOG_ONE;
    let log_count = log2(count.into());
    let log_variance = log2(energy) - FRACTION as i32 * LOG_ONE - log_count;
    [
        moments.mean >> (FRACTION - LEVEL_ONE.ilog2()),
        log_variance >> 1,
        (log2(peak_square) >> 1) - log_scale,
        log2(fourth_powers) - 4 * log_scale - log_count - 2 * log_variance,
    ]
}

/// The greatest square and the sum of the fourth powers of the scaled distances from the mean.
#[inline(never)]
fn powers(samples: &[i16], mean: i32, shift: u32) -> (u32, u64) {
    // No overflow: the more energy, and so shift, the further the mean is from the ends of the range.
    let rounded_mean = mean - (1 << shift >> 1);
    let (mut greatest_square, mut fourth_powers) = (0, 0);
    for_each(samples, |x| {
        let distance = ((x << FRACTION) - rounded_mean) >> shift;
        let square = (distance * distance) as u32;
        greatest_square = square.max(greatest_square);
        fourth_powers += u64::from(square) * u64::from(square);
    });
    (greatest_square, fourth_powers)
}
