//! How a channel's readings become 16-bit samples.

use crate::encoding::Record;

/// What the model knows about one channel: `reading = (sample + offset) · 2^exponent`.
///
/// The step is a power of two so that floats and sensor counts round to the same sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    /// The reading that becomes sample 0, in steps.
    pub offset: i32,
    /// The step is two to this power.
    pub exponent: i8,
    /// The channel is frozen after two to this power of equal samples; 0 means never.
    pub frozen_log2: u8,
    /// Whether it is no acceleration though others are, as a gyroscope's axis is not. Every channel
    /// has the same features, so in place of a velocity it has a measure of its low frequencies.
    pub lacks_velocity: bool,
}

impl Channel {
    /// Steps further from 1 than this power of two would leave the normal range of `f32`.
    pub const MAX_EXPONENT: i8 = 120;
    /// Keeps sums with the offset inside `i32`.
    pub const MAX_OFFSET: i32 = 1 << 29;

    pub(crate) fn is_valid(self) -> bool {
        self.exponent.unsigned_abs() <= Self::MAX_EXPONENT.unsigned_abs()
            && self.offset.unsigned_abs() <= Self::MAX_OFFSET.unsigned_abs()
            && self.frozen_log2 < 32
    }

    /// The reading that one sample count stands for.
    pub fn step(self) -> f32 {
        power_of_two(self.exponent)
    }

    /// The sample nearest to a finite `reading`, halves rounded up, before it is cut to 16 bits.
    #[inline(always)]
    pub fn sample(self, reading: f32) -> i32 {
        // A float is a 24-bit mantissa times 2^(biased − 127 − 23). Shifting that needs no float
        // routine, and is faster than an FPU's rounding too. A subnormal is under half of any step.
        let bits = reading.to_bits() as i32;
        let (magnitude, sign) = (bits & 0x7f_ffff | 0x80_0000, bits >> 31);
        let mantissa = (magnitude ^ sign) - sign;
        let nearest = match 150 + i32::from(self.exponent) - (bits >> 23 & 0xff) {
            // Adding one to the half steps rounds halves up.
            shift @ 1.. => ((mantissa >> (shift - 1).min(31)) + 1) >> 1,
            shift @ -7..=0 => mantissa << -shift,
            _ => i32::MAX ^ sign,
        };
        nearest.saturating_sub(self.offset)
    }

    /// The reading that `sample` stands for.
    pub fn reading(self, sample: f32) -> f32 {
        (sample + self.offset as f32) * self.step()
    }
}

/// An `f32` with no mantissa bits: its exponent lies above those 23, and is stored plus 127.
fn power_of_two(exponent: i8) -> f32 {
    f32::from_bits(((127 + i32::from(exponent)) as u32) << 23)
}

impl Record<6> for Channel {
    fn parse(&[a, b, c, d, exponent, last]: &[u8; 6]) -> Self {
        let (offset, exponent) = (i32::from_le_bytes([a, b, c, d]), exponent as i8);
        Self { offset, exponent, frozen_log2: last & 0x7f, lacks_velocity: last >> 7 == 1 }
    }

    #[cfg(feature = "internals")]
    fn emit(&self) -> [u8; 6] {
        let [a, b, c, d] = self.offset.to_le_bytes();
        [a, b, c, d, self.exponent as u8, self.frozen_log2 | u8::from(self.lacks_velocity) << 7]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readings_round_to_the_nearest_step_with_halves_up() {
        let channel = Channel { offset: 8, exponent: -2, frozen_log2: 0, lacks_velocity: false };
        let samples = [2.0, 2.124, 2.125, 1.875, -0.125, 1e30, -1e30].map(|x| channel.sample(x));
        assert_eq!(samples, [0, 0, 1, 0, -8, i32::MAX - 8, i32::MIN]);
        assert_eq!(channel.reading(3.0), 2.75);
    }

    #[test]
    fn floats_of_every_size_round_as_in_exact_arithmetic() {
        for exponent in [-Channel::MAX_EXPONENT, -9, 0, 30, Channel::MAX_EXPONENT] {
            let channel = Channel { offset: 0, exponent, frozen_log2: 0, lacks_velocity: false };
            let ends = (0..1 << 13).flat_map(|top: u32| [top << 19, top << 19 | 1, !(top << 19)]);
            for reading in ends.map(f32::from_bits).filter(|reading| reading.is_finite()) {
                let steps = f64::from(reading) / f64::from(channel.step());
                assert_eq!(channel.sample(reading), (steps + 0.5).floor() as i32, "{reading:e}");
            }
        }
    }
}
