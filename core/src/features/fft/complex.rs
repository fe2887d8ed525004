//! Complex integers.

/// Real and imaginary part.
pub type Complex = [i32; 2];

/// `[a + b, a − b]`
#[inline(always)]
pub fn sum_and_difference(a: Complex, b: Complex) -> [Complex; 2] {
    [[a[0] + b[0], a[1] + b[1]], [a[0] - b[0], a[1] - b[1]]]
}

#[inline(always)]
pub fn shrink([re, im]: Complex, bits: u32) -> Complex {
    [re >> bits, im >> bits]
}

#[inline(always)]
pub fn conjugate([re, im]: Complex) -> Complex {
    [re, -im]
}

#[inline(always)]
pub fn times_minus_i([re, im]: Complex) -> Complex {
    [im, -re]
}

/// The transform of four points, given in bit-reversed order.
#[inline(always)]
pub fn four_point([a, b, c, d]: [Complex; 4]) -> [Complex; 4] {
    let ([a, b], [c, d]) = (sum_and_difference(a, b), sum_and_difference(c, d));
    let ([a, c], [b, d]) = (sum_and_difference(a, c), sum_and_difference(b, times_minus_i(d)));
    [a, b, c, d]
}
