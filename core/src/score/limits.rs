//! How far each feature may stray from its mean in one state of the machine.

use super::minifloat::Minifloat;

/// [`Limit::RECIPROCAL_ONE`] over each mantissa from 16 up. A Cortex-M0 takes 200 cycles to divide.
static RANGES: [u32; 16] = {
    let (mut table, mut at) = ([0; _], 0);
    while at < table.len() {
        table[at] = Limit::RECIPROCAL_ONE / (16 + at as u32);
        at += 1;
    }
    table
};

/// A feature's mean in a state, and its limits on either side, in scaled units.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limit {
    /// The usual value.
    pub mean: i16,
    /// [`Self::RECIPROCAL_ONE`] over the distance to the upper limit, so that no device divides.
    pub above: Minifloat,
    /// The same for the lower limit.
    pub below: Minifloat,
}

impl Limit {
    /// The reciprocal of a limit that is one count from the mean.
    pub const RECIPROCAL_ONE: u32 = 1 << 20;
    /// The [`Self::deviation`] of a feature that is exactly on its limit.
    pub const REACHED: u32 = 1 << 16;
    /// From this deviation on, a feature is more than a third of the way there. A limit lies about
    /// 4 standard deviations out, so one normal window in ten goes that far on either side.
    pub const UNUSUAL: u32 = Self::REACHED / 3 + 1;

    /// Decodes the four bytes that a model file holds.
    pub fn parse(&[low, high, above, below]: &[u8; 4]) -> Self {
        let mean = i16::from_le_bytes([low, high]);
        Self { mean, above: Minifloat(above), below: Minifloat(below) }
    }

    /// The bytes that [`Self::parse`] reads.
    #[cfg(any(test, feature = "internals"))]
    pub fn emit(self) -> [u8; 4] {
        let [low, high] = self.mean.to_le_bytes();
        [low, high, self.above.0, self.below.0]
    }

    /// The distance from the mean to the upper limit, or else to the lower.
    pub fn range(self, is_above: bool) -> i16 {
        let reciprocal = if is_above { self.above } else { self.below };
        let range = RANGES[reciprocal.mantissa() as usize % 16] >> reciprocal.exponent();
        range.min(i16::MAX as u32) as i16
    }

    /// How far `feature` has gone towards the limit on its side, with 16 fraction bits.
    #[inline]
    pub fn deviation(self, feature: i16) -> u32 {
        let reciprocal = if feature < self.mean { self.below } else { self.above };
        // distance · reciprocal / 2^4, in an order that keeps within 32 bits: the distance has 16
        // and the mantissa 5, which leaves room for 11 of the exponent's 15 doublings.
        let product = u32::from(feature.abs_diff(self.mean)) * reciprocal.mantissa();
        product << 11 >> (15 - reciprocal.exponent())
    }
}

/// What a [`Limit::deviation`] scores, as a share of what the limit itself does, with 16 fraction
/// bits. Beyond the limit that is its square, like any other distance. Inside, it is the fourth
/// power: one feature that is merely high says little, and must not outweigh the other terms.
pub fn share_of_limit(deviation: u32) -> u64 {
    let square = (u64::from(deviation) * u64::from(deviation)) >> 16;
    match u16::try_from(square) {
        Ok(inside) => ((u32::from(inside) * u32::from(inside)) >> 16).into(),
        Err(_) => square,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_side_has_its_own_limit() {
        let [above, below] = [64.0, 256.0].map(|width| Minifloat::nearest(1_048_576.0 / width));
        let limit = Limit::parse(&Limit { mean: -100, above, below }.emit());
        let deviations = [-100, -68, -36, -356, -612].map(|feature| limit.deviation(feature));
        assert_eq!(deviations, [0, 1, 2, 2, 4].map(|halves| halves * Limit::REACHED / 2));
    }

    #[test]
    fn a_range_is_one_over_its_reciprocal() {
        for above in (0..=u8::MAX).map(Minifloat) {
            let expected = (Limit::RECIPROCAL_ONE / above.value()).min(32_767);
            assert_eq!(Limit { mean: 0, above, below: above }.range(true), expected as i16);
        }
    }

    #[test]
    fn the_widest_deviation_does_not_wrap() {
        let limit = Limit { mean: i16::MIN, above: Minifloat(u8::MAX), below: Minifloat(0) };
        assert_eq!(u64::from(limit.deviation(i16::MAX)), (65_535 * (31 << 15)) >> 4);
    }

    #[test]
    fn the_share_rises_steadily_through_the_limit() {
        let shares = [1, 2, 4].map(|halves| share_of_limit(halves * Limit::REACHED / 2));
        assert_eq!(shares, [1 << 12, 1 << 16, 1 << 18]);
        assert!((0..3 * Limit::REACHED).map(share_of_limit).is_sorted());
    }
}
