//! The rotations that the FFT applies.

use super::multiply::{add_times_high, times_high, times_low};

/// Real and imaginary part.
pub type Complex = [i32; 2];

/// Angles are counted in steps, this many to a turn.
pub const TURN: usize = 4096;
/// Steps between two entries of the table. An FFT of up to 256 samples needs none in between.
const COARSE: usize = 16;

/// A clockwise rotation: cos in the low half and −sin in the high half, with 14 fraction bits.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Twiddle(i32);

/// Three quarters of a turn, which is as far as a radix-4 butterfly goes.
static TABLE: [Twiddle; 193] = {
    let mut table = [Twiddle(0); 193];
    // The cosine and sine of 1/256 turn.
    let (step_cos, step_sin) = (0.999_698_818_696_204_2, 0.024_541_228_522_912_288);
    let (mut cos, mut sin, mut index) = (16384.0_f64, 0.0_f64, 0);
    while index < table.len() {
        table[index] = Twiddle::new(nearest(cos), nearest(-sin));
        (cos, sin) = (cos * step_cos - sin * step_sin, sin * step_cos + cos * step_sin);
        index += 1;
    }
    table
};

const fn nearest(value: f64) -> i32 {
    (value + 0.5_f64.copysign(value)) as i32
}

impl Twiddle {
    const fn new(re: i32, im: i32) -> Self {
        Self((im << 16) | (re & 0xffff))
    }

    /// The rotation by up to three quarters of a [`TURN`], each part within 1.5 × 2⁻¹⁴.
    #[inline(always)]
    pub fn at(angle: usize) -> Self {
        if angle.is_multiple_of(COARSE) { Self::entry(angle) } else { Self::between_entries(angle) }
    }

    #[inline(always)]
    fn entry(angle: usize) -> Self {
        TABLE.get(angle / COARSE).copied().unwrap_or(Self(0))
    }

    #[inline(never)]
    fn between_entries(angle: usize) -> Self {
        let Self(below) = Self::entry(angle);
        let (re, im) = (i32::from(below as i16), below >> 16);
        // The rest is so small that sin x = x and 1 − cos x = x²/2, here with 20 fraction bits.
        let sin = (angle % COARSE) as i32 * 1608;
        let sag = (sin * sin) >> 21;
        let round = |value: i32| (value + (1 << 19)) >> 20;
        Self::new(re + round(im * sin - re * sag), im - round(re * sin + im * sag))
    }

    /// A quarter of `value`, rotated.
    #[inline(always)]
    pub fn turn_quarter_of(self, [re, im]: Complex) -> Complex {
        [
            times_low(re, self.0) - times_high(im, self.0),
            add_times_high(times_low(im, self.0), re, self.0),
        ]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_circle() {
        for angle in 0..TURN * 3 / 4 {
            let (sin, cos) = (std::f64::consts::TAU * angle as f64 / TURN as f64).sin_cos();
            let [re, im] = Twiddle::at(angle).turn_quarter_of([1 << 16, 0]).map(f64::from);
            assert!(
                (re - 16384.0 * cos).abs() < 1.5 && (im + 16384.0 * sin).abs() < 1.5,
                "{angle}"
            );
        }
    }
}
