//! A word times half a word, keeping the top 32 of the 48 bits: one cycle with Arm's DSP extension.

/// `sum` + ⌊`value` × the low half of `halves` / 2¹⁶⌋
#[inline(always)]
pub fn add_times_low(sum: i32, value: i32, halves: i32) -> i32 {
    sum + times_low(value, halves)
}

/// `sum` + ⌊`value` × the high half of `halves` / 2¹⁶⌋
#[inline(always)]
pub fn add_times_high(sum: i32, value: i32, halves: i32) -> i32 {
    sum + times_high(value, halves)
}

/// ⌊`value` × the low half of `halves` / 2¹⁶⌋
#[inline(always)]
pub fn times_low(value: i32, halves: i32) -> i32 {
    times_high(value, halves << 16)
}

/// ⌊`value` × the high half of `halves` / 2¹⁶⌋
#[inline(always)]
pub fn times_high(value: i32, halves: i32) -> i32 {
    // In two parts, since a Cortex-M0 has no 64-bit product.
    let factor = halves >> 16;
    (value >> 16) * factor + (((value & 0xffff) * factor) >> 16)
}
