//! The logarithm in fixed point.

use super::feature::LOG_ONE;
use super::multiply::add_times_low;

/// log₂ `value` in units of [`LOG_ONE`], within 0.00025. Zero counts as one.
#[inline(never)]
pub fn log2(value: u64) -> i32 {
    log2_inlined(value)
}

/// [`log2`] for a loop, which can then keep the coefficients in registers.
#[inline(always)]
pub fn log2_inlined(value: u64) -> i32 {
    let (high, low) = ((value >> 32) as u32, value as u32);
    let (whole, top, rest) = if high == 0 { (31, low.max(1), 0) } else { (63, high, low) };
    let zeros = top.leading_zeros();
    // The 15 bits after the leading one.
    let x = ((top << zeros | rest >> 1 >> (31 - zeros)) << 1 >> 17) as i32;
    // log₂(1 + x) by Horner's rule, as a quartic fitted from 0 to 1. Its coefficients have 16
    // fraction bits and add up to 1, within a count, so that it is right at both ends. A product
    // with the 15 bits of x halves its result, so each is doubled for every product that follows.
    let sum = add_times_low(21_050 << 3, -5_383 << 4, x);
    let sum = add_times_low(-44_419 << 2, sum, x);
    let sum = add_times_low(94_289 << 1, sum, x);
    add_times_low((whole - zeros as i32) * LOG_ONE, sum, x)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn follows_the_real_logarithm() {
        let values = (1..1 << 17).flat_map(|x: u64| [x, x * 0x7fff, x * 0x7fff_ffff_ffff]);
        for value in values.chain([u64::MAX]) {
            let error = f64::from(log2(value)) / f64::from(LOG_ONE) - (value as f64).log2();
            assert!(error.abs() < 0.00025, "{value}: {error}");
        }
        assert_eq!([0, 1, 2, 1 << 40].map(log2), [0, 0, LOG_ONE, 40 * LOG_ONE]);
    }
}
