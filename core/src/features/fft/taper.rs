//! The Hann taper, for a frame of any length and with no table.

use super::super::moments::FRACTION;
use crate::multiply::{add_times_high, add_times_low, times_high};

/// Removes the mean from one sample after another, and weighs it by (1 − cos) / 2.
///
/// The cosine comes from an oscillator that turns once in a frame. Each step shears the sine by the
/// cosine, then the cosine by the new sine. Unlike a rounded rotation, a pair of shears keeps area
/// exactly, so the amplitude cannot drift.
#[repr(C)]
pub struct Taper {
    /// With 30 fraction bits.
    cosine: i32,
    /// Half a step behind the cosine.
    sine: i32,
    /// 2 sin(π / length) with 16 fraction bits in the low half, and its negative in the high half.
    shears: i32,
    /// With 13 fraction bits.
    mean: i32,
}

impl Taper {
    /// Leaves the samples as they are.
    #[cfg(any(test, feature = "internals"))]
    pub const NONE: Self = Self { cosine: -1 << 30, sine: 0, shears: 0, mean: 0 };

    /// For a frame of at least 16 samples, whose mean has [`FRACTION`] fraction bits.
    pub fn hann(length: u16, mean: i32) -> Self {
        let length = u32::from(length).max(1);
        // Both shears add up to 2¹⁸ sin(π / length). Two terms of the sine's series give that, with
        // the factors 2¹⁸π and 2¹⁸π³/6; half the length rounds the division.
        let both = ((823_550 - 1_354_685 / length / length + length / 2) / length) as i32;
        // The period depends on the product of the shears, so rounding them apart gains a bit.
        let (first, second) = (both >> 1, (both + 1) >> 1);
        let shears = (-second << 16) | first;
        Self { cosine: 1 << 30, sine: -(first << 13), shears, mean: mean >> (FRACTION - 13) }
    }

    /// The next sample tapered, with 12 fraction bits, and so within ±2²⁸.
    #[inline(always)]
    pub fn apply(&mut self, sample: i16) -> i32 {
        let distance = (i32::from(sample) << 13) - self.mean;
        let tapered = (distance >> 2) - times_high(distance, self.cosine);
        self.sine = add_times_low(self.sine, self.cosine, self.shears);
        self.cosine = add_times_high(self.cosine, self.sine, self.shears);
        tapered
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_hann_curve_at_every_length() {
        for length in 16..=4096 {
            let mut taper = Taper::hann(length, 0);
            for n in 0..length {
                let angle = std::f64::consts::PI * f64::from(n) / f64::from(length);
                let weight = f64::from(taper.apply(1 << 14)) / f64::from(1 << 26);
                // Rounding the shears stretches a long taper by up to 0.25 %.
                let bound = 1e-4 + 1.6e-6 * f64::from(length);
                assert!((weight - angle.sin().powi(2)).abs() < bound, "{n} of {length}");
            }
        }
    }
}
