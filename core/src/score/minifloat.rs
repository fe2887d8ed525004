//! A positive number in one byte, for tables that hold one for every centre or feature.

/// `(16 + the low four bits) · 2^(the high four bits)`: from 16 to about 2^20, in steps of 3 to 6 %.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Minifloat(pub u8);

impl Minifloat {
    /// From 16 to 31.
    pub fn mantissa(self) -> u32 {
        u32::from(16 | self.0 & 15)
    }

    /// From 0 to 15.
    pub fn exponent(self) -> u32 {
        (self.0 >> 4).into()
    }

    /// The number.
    pub fn value(self) -> u32 {
        self.mantissa() << self.exponent()
    }

    /// The greatest that does not exceed `value`, or else the least of all.
    pub fn at_most(value: u32) -> Self {
        let value = value.max(Self(0).value()).min(Self(u8::MAX).value());
        let exponent = (u32::BITS - 5).saturating_sub(value.leading_zeros());
        Self((16 * exponent + (value >> exponent & 15)) as u8)
    }

    /// The one nearest to `value`.
    #[cfg(any(test, feature = "internals"))]
    pub fn nearest(value: f64) -> Self {
        let value = (value as u32).clamp(Self(0).value(), Self(u8::MAX).value());
        let exponent = value.ilog2() - 4;
        // A mantissa that rounds up to 32 carries into the exponent.
        let mantissa = (value + (1 << exponent >> 1)) >> exponent;
        Self((16 * exponent + mantissa - 16) as u8)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nearest_is_within_a_thirty_second_and_the_ends_hold() {
        for value in 16..=Minifloat(u8::MAX).value() {
            assert!(Minifloat::nearest(value.into()).value().abs_diff(value) <= value / 32);
            assert!(value - Minifloat::at_most(value).value() <= value / 16);
        }
        assert_eq!([0.0, f64::NAN, 1e30].map(Minifloat::nearest), [0, 0, 255].map(Minifloat));
    }
}
