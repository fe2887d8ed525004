//! Products that saturate, so that a worse window never scores less.

/// `value · factor / 2^fraction_bits`, saturating before the shift.
pub fn fixed_product(value: u64, factor: u64, fraction_bits: u32) -> u64 {
    saturating_product(value, factor) >> fraction_bits
}

#[inline(never)]
fn saturating_product(a: u64, b: u64) -> u64 {
    a.saturating_mul(b)
}
