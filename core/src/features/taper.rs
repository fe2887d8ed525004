//! The Hann taper, for a frame of any length and with no table.

use super::multiply::{add_times_high, add_times_low, times_high};

/// An oscillator that turns once in a frame.
///
/// Each step shears the sine by the cosine, then the cosine by the new sine. Unlike a rounded
/// rotation, a pair of shears keeps area exactly, so the amplitude cannot drift.
pub struct Taper {
    cosine: i32,
    /// Half a step behind the cosine.
    sine: i32,
    /// 2 sin(π / length) with 16 fraction bits in the low half, and its negative in the high half.
    shears: i32,
}

impl Taper {
    /// For a frame of at least 16 samples.
    pub fn new(length: u16) -> Self {
        let length = u32::from(length).max(1);
        // Two terms of the sine's series: 2¹⁸π and 2¹⁸π³/6.
        let both = ((823_550 - 1_354_685 / length / length + length / 2) / length) as i32;
        // The period depends on the product of the shears, so rounding them apart gains a bit.
        let (first, second) = (both / 2, both - both / 2);
        Self { cosine: 1 << 30, sine: -(first << 13), shears: (-second << 16) | first }
    }

    /// Half of `value` times the next weight, which is (1 − cos) / 2.
    #[inline(always)]
    pub fn apply(&mut self, value: i32) -> i32 {
        let tapered = (value >> 2) - times_high(value, self.cosine);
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
            let mut taper = Taper::new(length);
            for n in 0..length {
                let angle = std::f64::consts::PI * f64::from(n) / f64::from(length);
                let weight = f64::from(taper.apply(1 << 30)) / f64::from(1 << 29);
                // Rounding the shears stretches a long taper by up to 0.25 %.
                let bound = 1e-4 + 1.6e-6 * f64::from(length);
                assert!((weight - angle.sin().powi(2)).abs() < bound, "{n} of {length}");
            }
        }
    }
}
