//! Rounding for running means.
//!
//! After many windows, a step of a mean is under one count. Rounded in any fixed way, it would be
//! lost every time. Rounded up with a chance equal to its fraction, it is right on average.

/// Pseudo-random fractions, the same on every CPU.
pub struct Dither(u32);

impl Dither {
    /// The fractions for the window with this number.
    pub fn new(window: u32) -> Self {
        // A prime near 2³² over the golden ratio spreads successive numbers evenly.
        Self(window.wrapping_mul(0x9e37_79b1))
    }

    /// `value / 2^15`, rounded down or up. The value must be 2^15 or more below the largest.
    pub fn round(&mut self, value: i32) -> i32 {
        // The linear congruential generator in Numerical Recipes, whose high bits are the good ones.
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        value.wrapping_add((self.0 >> 17) as i32) >> 15
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn small_steps_add_up() {
        for value in [100, -100, 40_000] {
            let sum: i32 = (0..100_000).map(|at| Dither::new(at).round(value)).sum();
            let exact = 1e5 * f64::from(value) / 32_768.0;
            assert!((f64::from(sum) / exact - 1.0).abs() < 0.05, "{sum} for {exact}");
        }
    }
}
