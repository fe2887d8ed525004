//! How a sensor's integers become a channel's samples.

use bytemuck::{Pod, Zeroable};

use super::channel::Channel;
use crate::multiply::{add_top_word, times_low};

/// A sensor's integer: `i16` or `i32`. The tuned loops load these two by their size.
pub trait Count: Copy + Into<i32> {}
impl Count for i16 {}
impl Count for i32 {}

/// Turns a sensor's integers into a channel's samples, exactly and with no float arithmetic.
///
/// A count is `multiplier / 2^31 · 2^doublings` steps.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CountScale {
    pub(super) multiplier: i32,
    /// Negative only if a count is under 2^-8 steps.
    pub(super) doublings: i32,
    /// The sample of a count of zero.
    pub(super) zero: i32,
}

impl CountScale {
    /// `None` unless `count_size` is positive and between 2^-32 and 2^30 of the channel's steps.
    pub fn new(channel: Channel, count_size: f32) -> Option<Self> {
        // A positive `f32` is `mantissa / 2^24 · 2^(biased − 126)`, where the mantissa is its low 23
        // bits under an implied one. A sign bit makes `biased` too large.
        let bits = count_size.to_bits();
        let (biased, mantissa) = ((bits >> 23) as i32, (bits & 0x7f_ffff | 0x80_0000) as i32);
        let exponent = biased - 126 - i32::from(channel.exponent);
        if !(1..255).contains(&biased) || !(-31..=30).contains(&exponent) {
            return None;
        }
        // The multiplier has seven bits to spare, so it can be halved that often with no loss.
        let halvings = (-exponent).clamp(0, 7);
        let (multiplier, doublings) = (mantissa << (7 - halvings), exponent + halvings);
        Some(Self { multiplier, doublings, zero: channel.offset.wrapping_neg() })
    }

    /// Like [`Channel::sample`] of `count` times the count size. One that is beyond 16 bits may be
    /// cut short, but stays beyond them on the same side.
    #[inline(never)]
    pub fn sample(&self, count: i32) -> i32 {
        let product = i64::from(count) * i64::from(self.multiplier);
        let half_steps = product >> ((30 - self.doublings) & 63);
        // Adding one to the half steps rounds halves up.
        (((half_steps + 1) >> 1) + i64::from(self.zero)).clamp(-1 << 16, 1 << 16) as i32
    }

    /// Whether a count is between 2^-8 and 2^14 steps. The loops for blocks take only such scales.
    #[inline(always)]
    pub fn is_usual(&self) -> bool {
        (0..=14).contains(&self.doublings)
    }

    /// [`Self::sample`] for a usual scale, and a count of 16 bits.
    #[inline(always)]
    pub fn usual_sample(&self, count: i32) -> i32 {
        if cfg!(not(any(kernel = "thumb1", test))) {
            // The product's top word has one fraction bit fewer than the multiplier.
            return add_top_word(
                self.zero,
                (count << 1).wrapping_shl(self.doublings as u32),
                self.multiplier,
            );
        }
        // A Cortex-M0 has only 32-bit products. Tests take this path too.
        let half_steps = times_low(self.multiplier, count) >> ((14 - self.doublings) & 31);
        ((half_steps + 1) >> 1).wrapping_add(self.zero)
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn counts_give_the_sample_of_their_exact_reading() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..100_000 {
            let (offset, exponent) =
                (random.random_range(-9999..9999), random.random_range(-20..4));
            let channel = Channel { offset, exponent, frozen_log2: 0, lacks_velocity: false };
            let size = channel.step() * random.random_range(-20.0..16.0f32).exp2();
            let count = random.random::<i32>() >> random.random_range(4..32);
            let steps = f64::from(count) * f64::from(size) / f64::from(channel.step());
            let expected = ((steps + 0.5).floor() - f64::from(offset)) as i32;
            let scale = CountScale::new(channel, size).unwrap();
            let found = match i16::try_from(count) {
                Ok(count) if scale.is_usual() && random.random() => {
                    scale.usual_sample(count.into())
                }
                _ => scale.sample(count),
            };
            assert_eq!(found.clamp(-1 << 16, 1 << 16), expected.clamp(-1 << 16, 1 << 16));
        }
    }

    #[test]
    fn the_largest_counts_do_not_wrap() {
        let channel = Channel {
            offset: -Channel::MAX_OFFSET,
            exponent: 0,
            frozen_log2: 0,
            lacks_velocity: false,
        };
        let scale = CountScale::new(channel, 1e9).unwrap();
        assert!(scale.sample(i32::MAX) > 1 << 15 && scale.sample(i32::MIN) < -(1 << 15));
    }

    #[test]
    fn impossible_count_sizes_are_refused() {
        let channel = Channel { offset: 0, exponent: 0, frozen_log2: 0, lacks_velocity: false };
        for size in [0.0, -1.0, f32::NAN, f32::INFINITY, 1e-30, 1e30] {
            assert!(CountScale::new(channel, size).is_none(), "{size}");
        }
    }
}
