//! How a channel's readings become 16-bit samples.

use bytemuck::{Pod, Zeroable};

use crate::records::Record;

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
    pub fn sample(self, reading: f32) -> i32 {
        let steps = reading * power_of_two(self.exponent.wrapping_neg());
        let whole = steps as i32;
        let rest = steps - whole as f32;
        let nearest = whole.saturating_add(i32::from(rest >= 0.5) - i32::from(rest < -0.5));
        nearest.saturating_sub(self.offset)
    }

    /// The reading that `sample` stands for.
    pub fn reading(self, sample: f32) -> f32 {
        (sample + self.offset as f32) * self.step()
    }
}

fn power_of_two(exponent: i8) -> f32 {
    f32::from_bits(((127 + i32::from(exponent)) as u32) << 23)
}

impl Record<6> for Channel {
    fn parse(&[a, b, c, d, exponent, frozen_log2]: &[u8; 6]) -> Self {
        Self { offset: i32::from_le_bytes([a, b, c, d]), exponent: exponent as i8, frozen_log2 }
    }

    #[cfg(feature = "internals")]
    fn emit(&self) -> [u8; 6] {
        let [a, b, c, d] = self.offset.to_le_bytes();
        [a, b, c, d, self.exponent as u8, self.frozen_log2]
    }
}

/// Turns a sensor's integers into a channel's samples with no float arithmetic.
///
/// A count is `whole + fraction / 2^32` steps. The fraction is signed, so that both parts are
/// plain 32 × 32 → 64-bit products and no count can wrap.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CountScale {
    whole: i32,
    fraction: i32,
    /// The sample of a count of zero.
    zero: i32,
}

impl CountScale {
    /// `None` unless `count_size` is positive and between 2^-32 and 2^30 of the channel's steps.
    pub fn new(channel: Channel, count_size: f32) -> Option<Self> {
        // A positive `f32` is `mantissa · 2^(biased − 150)`. A sign bit makes `biased` too large.
        let bits = count_size.to_bits();
        let (biased, mantissa) = ((bits >> 23) as i32, i64::from(bits & 0x7f_ffff | 0x80_0000));
        let ratio = match biased - 150 - i32::from(channel.exponent) + 32 {
            _ if !(1..255).contains(&biased) => return None,
            shift @ 0..=38 => mantissa << shift,
            shift @ -23..0 => mantissa >> -shift,
            _ => return None,
        };
        let fraction = ratio as i32;
        let whole = ((ratio - i64::from(fraction)) >> 32) as i32;
        Some(Self { whole, fraction, zero: channel.offset.wrapping_neg() })
    }

    /// Like [`Channel::sample`] of `count` times the count size.
    #[inline(always)]
    pub fn sample(&self, count: i32) -> i64 {
        // A Cortex-M0 calls a routine for each 64-bit product. Tests take this path too.
        if cfg!(any(kernel = "thumb1", test))
            && let (Ok(_), Ok(_)) = (i16::try_from(count), i16::try_from(self.whole))
        {
            let (high, low) = (count * (self.fraction >> 16), count * (self.fraction & 0xffff));
            let rounded = (high + (low >> 16) + (1 << 15)) >> 16;
            return (count * self.whole + rounded).wrapping_add(self.zero).into();
        }
        let count = i64::from(count);
        let rounded = ((count * i64::from(self.fraction) + (1 << 31)) >> 32) as i32;
        count * i64::from(self.whole) + i64::from(rounded.wrapping_add(self.zero))
    }

    /// Fills `samples` from every `stride`th count, up to one that does not fit. Gives how many.
    #[cfg(not(has_dsp))]
    #[inline(never)]
    pub fn convert(&self, counts: &[i32], stride: usize, samples: &mut [i16]) -> usize {
        for (done, slot) in samples.iter_mut().enumerate() {
            match counts.get(done * stride).map(|&count| i16::try_from(self.sample(count))) {
                Some(Ok(sample)) => *slot = sample,
                _ => return done,
            }
        }
        samples.len()
    }

    /// The same in half the cycles that the compiler's loop takes.
    #[cfg(has_dsp)]
    #[allow(unsafe_code)]
    #[inline(always)]
    pub fn convert(&self, counts: &[i32], stride: usize, samples: &mut [i16]) -> usize {
        let last = samples.len().checked_sub(1).and_then(|last| last.checked_mul(stride));
        let Some(last) = last.filter(|&last| last < counts.len() && (1..1 << 16).contains(&stride))
        else {
            return 0;
        };
        let (start, span) = (samples.as_mut_ptr(), last + stride);
        let mut slot = start;
        // SAFETY: the offset runs from −span up to zero in one stride a sample, so it reads the
        // counts from the first to `last`, and writes at most every sample.
        unsafe {
            core::arch::asm!(
                "2:",
                "ldr r0, [{end}, {offset}]",
                "smmlar r1, r0, {fraction}, {zero}",
                "asrs r2, r1, #31",
                "smlal r1, r2, r0, {whole}",
                "orrs r2, r2, r1, lsr #16",
                "bne 3f",
                "eor r1, #0x8000",
                "strh r1, [{slot}], #2",
                "adds {offset}, {stride}",
                "bne 2b",
                "3:",
                end = in(reg) counts.as_ptr().wrapping_add(span),
                offset = inout(reg) span.wrapping_mul(4).wrapping_neg() => _,
                stride = in(reg) 4 * stride,
                whole = in(reg) self.whole,
                fraction = in(reg) self.fraction,
                // Samples that count from the least need one comparison, not two.
                zero = in(reg) self.zero.wrapping_add(0x8000),
                slot = inout(reg) slot,
                out("r0") _, out("r1") _, out("r2") _,
                options(nostack),
            );
        }
        (slot.addr() - start.addr()) / 2
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn readings_round_to_the_nearest_step_with_halves_up() {
        let channel = Channel { offset: 8, exponent: -2, frozen_log2: 0 };
        let samples = [2.0, 2.124, 2.125, 1.875, -0.125, 1e30, -1e30].map(|x| channel.sample(x));
        assert_eq!(samples, [0, 0, 1, 0, -8, i32::MAX - 8, i32::MIN]);
        assert_eq!(channel.reading(3.0), 2.75);
    }

    #[test]
    fn counts_give_the_sample_of_their_exact_reading() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..20_000 {
            let (offset, exponent) =
                (random.random_range(-9999..9999), random.random_range(-20..4));
            let channel = Channel { offset, exponent, frozen_log2: 0 };
            let size = channel.step() * random.random_range(-8.0..8.0f32).exp2();
            let count = random.random::<i32>() >> random.random_range(4..32);
            let steps = f64::from(count) * f64::from(size) / f64::from(channel.step());
            let expected = (steps + 0.5).floor() as i64 - i64::from(offset);
            assert_eq!(CountScale::new(channel, size).unwrap().sample(count), expected);
        }
    }

    #[test]
    fn the_largest_counts_do_not_wrap() {
        let channel = Channel { offset: -Channel::MAX_OFFSET, exponent: 0, frozen_log2: 0 };
        let scale = CountScale::new(channel, 1e9).unwrap();
        assert!(scale.sample(i32::MAX) > 1 << 60 && scale.sample(i32::MIN) < -(1 << 60));
    }

    #[test]
    fn impossible_count_sizes_are_refused() {
        let channel = Channel { offset: 0, exponent: 0, frozen_log2: 0 };
        for size in [0.0, -1.0, f32::NAN, f32::INFINITY, 1e-30, 1e30] {
            assert!(CountScale::new(channel, size).is_none(), "{size}");
        }
    }
}
