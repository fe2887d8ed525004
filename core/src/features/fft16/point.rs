//! A complex number in one word.

/// The real part in the low half and the imaginary part in the high half, both signed.
pub type Point = i32;

/// Cuts each part to 16 bits.
#[inline(always)]
pub const fn pack([re, im]: [i32; 2]) -> Point {
    (im << 16) | (re & 0xffff)
}

#[inline(always)]
pub const fn unpack(point: Point) -> [i32; 2] {
    [point as i16 as i32, point >> 16]
}
