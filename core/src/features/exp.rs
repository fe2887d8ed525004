//! The inverse of the logarithm, where a few digits are enough.

/// Two to the power `log`, which has 16 fraction bits, within 0.3 % or one. It saturates.
#[inline(never)]
pub fn exp2(log: i32) -> u32 {
    // From 0 to 1, 2^x is near 1 + x · (0.66 + 0.34 · x).
    let x = log as u32 & 0xffff;
    let mantissa = (1 << 16) + ((x * (43_254 + ((x * 22_282) >> 16))) >> 16);
    match (log >> 16) - 16 {
        doublings @ ..0 => mantissa.checked_shr(doublings.unsigned_abs()).unwrap_or(0),
        doublings @ 0..16 => mantissa << doublings,
        _ => u32::MAX,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_keeps_its_bound_and_saturates() {
        for log in (-40 << 16..32 << 16).step_by(997) {
            let exact = (f64::from(log) / 65536.0).exp2();
            assert!((f64::from(super::exp2(log)) - exact).abs() <= 1.0 + 0.003 * exact, "{log}");
        }
        assert_eq!([i32::MIN, 32 << 16, i32::MAX].map(super::exp2), [0, u32::MAX, u32::MAX]);
    }
}
