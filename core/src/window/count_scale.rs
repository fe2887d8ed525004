//! How a sensor's integers become a channel's samples.

use bytemuck::{Pod, Zeroable};

use super::channel::Channel;

/// A sensor's integer: `i16` or `i32`. The tuned loop loads these two by their size.
pub trait Count: Copy + Into<i32> {}
impl Count for i16 {}
impl Count for i32 {}

/// How near a count may come to a tie between two samples before the rounding errors of its
/// reading as an `f32` could tip it over, in 2^-16 steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct TieMargin(pub(super) u16);

impl TieMargin {
    /// No count is near a tie.
    pub const NONE: Self = Self(0);
    /// Half a step, so every count is.
    pub(super) const ALL: Self = Self(1 << 15);
}

/// Turns a sensor's integers into a channel's samples with no float arithmetic.
///
/// A count is `whole + fraction / 2^32` steps. The fraction is signed, so that both parts are
/// plain 32 × 32 → 64-bit products and no count can wrap.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct CountScale {
    pub(super) whole: i32,
    pub(super) fraction: i32,
    /// The sample of a count of zero.
    pub(super) zero: i32,
}

impl CountScale {
    /// `None` unless `count_size` is positive and between 2^-32 and 2^30 of the channel's steps.
    pub fn new(channel: Channel, count_size: f32) -> Option<Self> {
        // A positive `f32` is `mantissa · 2^(biased − 127 − 23)`, where the mantissa is its low 23
        // bits under an implied one. A sign bit makes `biased` too large. The ratio of the size to
        // the step gets 32 fraction bits; 24 bits shifted by up to 38 stay below 2^62.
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
        // A Cortex-M0 calls a routine for each 64-bit product, so it multiplies a 16-bit count by
        // the fraction's two halves instead. Tests take this path too.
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

    /// The margin for readings that are computed from the count in three `f32` operations, when
    /// the count size was rounded to an `f32` too.
    pub fn tie_margin(&self) -> TieMargin {
        // Each of the four roundings is off by at most 2^-24 of its result, which makes 2^10 units
        // of 2^-32. A ratio below one may also have lost a unit of its fraction.
        let lost = if self.whole == 0 { u32::MAX / (self.fraction as u32).max(1) } else { 0 };
        let relative_error = (1 << 10) + u64::from(lost) + 1;
        // A reading that is further from zero is out of range, however it is rounded.
        let most_steps = u64::from(self.zero.unsigned_abs()) + (1 << 15) + 1;
        let margin = ((most_steps * relative_error) >> 16) + 1;
        TieMargin(margin.min(TieMargin::ALL.0.into()) as u16)
    }

    /// Whether the reading of `count` as an `f32` might round to another sample than `count` does.
    /// `margin` is for the greatest count, and the count's own is usually far narrower.
    #[inline(always)]
    pub fn is_near_tie(&self, count: i32, margin: TieMargin) -> bool {
        let beyond_whole = count.wrapping_mul(self.fraction).unsigned_abs();
        self.is_within(count, margin) && self.may_tip(count.unsigned_abs(), beyond_whole)
    }

    /// Whether `count` lies within `margin` of the middle between two samples.
    #[inline(always)]
    pub(super) fn is_within(&self, count: i32, margin: TieMargin) -> bool {
        // The product's low word is the part beyond a whole step, where 2^31 is a tie. The sum
        // moves the start of the margin to zero, so that one comparison tests both of its ends.
        let margin = u32::from(margin.0);
        let start = (1u32 << 31).wrapping_add(margin << 16);
        (count.wrapping_mul(self.fraction) as u32).wrapping_add(start) >> 16 < 2 * margin
    }

    /// Whether the errors of a count of this magnitude can carry it to a tie from `beyond_whole`,
    /// its distance from the nearest whole step in units of 2^-32.
    #[inline(always)]
    pub(super) fn may_tip(&self, magnitude: u32, beyond_whole: u32) -> bool {
        self.whole >= 1 << 13
            || (1 << 31) - beyond_whole <= self.error_per_count().saturating_mul(magnitude)
    }

    /// The most that each count adds to the error of a reading as an `f32`, in 2^-32 steps.
    #[inline(always)]
    pub(super) fn error_per_count(&self) -> u32 {
        // As in `tie_margin`: 2^10 units for each step of a count. One unit each is for rounding
        // that down, for a lost unit of the ratio, and for the errors of the errors.
        (self.whole << 10).wrapping_add((self.fraction >> 22) + 3) as u32
    }

    /// [`Self::convert`] from one `column` of the counts, by a loop that may stop sooner: it is
    /// tuned for counts of 16 bits.
    #[cfg_attr(tuned, allow(unsafe_code))]
    #[inline(always)]
    pub fn convert_quickly<C: Count, const TIES: bool>(
        &self,
        margin: TieMargin,
        (counts, stride, column): (&[C], u16, usize),
        samples: &mut [i16],
    ) -> usize {
        let stride = usize::from(stride);
        let wanted = u16::try_from(samples.len()).map_or(0, |len| usize::from(len) * stride);
        if column >= stride || wanted == 0 || wanted > counts.len() {
            return 0;
        }
        core::cfg_select! {
            tuned => {{
                let counts = (counts.as_ptr().wrapping_add(column), stride);
                // SAFETY: there is a whole stride for each sample, and the column is within it.
                unsafe { super::tuned::convert_counts::<C, TIES>(self, margin, counts, samples) }
            }}
            _ => {{
                let counts = counts.get(column..).unwrap_or_default();
                self.convert::<C, TIES>(margin, counts, stride, samples)
            }}
        }
    }

    /// Fills `samples` from every `stride`th count, up to one that does not fit or, if `TIES` is
    /// set, that is within `margin` of a tie. Gives how many.
    #[cfg(not(has_dsp))]
    #[inline(never)]
    pub fn convert<C: Count, const TIES: bool>(
        &self,
        margin: TieMargin,
        counts: &[C],
        stride: usize,
        samples: &mut [i16],
    ) -> usize {
        for (done, slot) in samples.iter_mut().enumerate() {
            let Some(&count) = counts.get(done.wrapping_mul(stride)) else { return done };
            match i16::try_from(self.sample(count.into())) {
                Ok(sample) if !(TIES && self.is_within(count.into(), margin)) => *slot = sample,
                _ => return done,
            }
        }
        samples.len()
    }

    /// The same in half the cycles that the compiler's loop takes.
    #[cfg(has_dsp)]
    #[allow(unsafe_code)]
    #[inline(never)]
    pub fn convert<C: Count, const TIES: bool>(
        &self,
        margin: TieMargin,
        counts: &[C],
        stride: usize,
        samples: &mut [i16],
    ) -> usize {
        let last = samples.len().checked_sub(1).and_then(|last| last.checked_mul(stride));
        let Some(last) = last.filter(|&last| last < counts.len() && (1..1 << 16).contains(&stride))
        else {
            return 0;
        };
        // The loop compares with twice the margin, which for half a step would wrap to zero.
        if TIES && margin == TieMargin::ALL {
            return 0;
        }
        let (start, span) = (samples.as_mut_ptr(), last + stride);
        let mut slot = start;
        // SAFETY: the offset runs from −span up to zero in one stride a sample, so it reads the
        // counts from the first to `last`, each at its own size, and writes at most every sample.
        unsafe {
            core::arch::asm!(
                env!("MISFIT_ALLOW_DSP"),
                "2:",
                ".if {size} == 2",
                "ldrsh r0, [{end}, {offset}]",
                ".else",
                "ldr r0, [{end}, {offset}]",
                ".endif",
                // As in `is_within`. Doubling the start drops its 2^31 and leaves two margins.
                ".if {ties}",
                "mla r1, r0, {fraction}, {tie_start}",
                "cmp r1, {tie_start}, lsl #1",
                "blo 3f",
                ".endif",
                // As in `sample`, with the 64-bit result in r2 and r1.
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
                size = const size_of::<C>(),
                ties = const TIES as u8,
                end = in(reg) counts.as_ptr().wrapping_add(span),
                offset = inout(reg) span.wrapping_mul(size_of::<C>()).wrapping_neg() => _,
                stride = in(reg) size_of::<C>() * stride,
                whole = in(reg) self.whole,
                fraction = in(reg) self.fraction,
                tie_start = in(reg) 1 << 31 | u32::from(margin.0) << 16,
                // Samples that count from the least need one comparison, not two. The `eor` takes
                // the 0x8000 off again.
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
