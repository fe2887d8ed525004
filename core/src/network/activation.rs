//! The functions that end a layer.

use super::ONE;

/// The function that ends a layer. All of them saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// The identity.
    Linear = 0,
    /// Keeps to −128..=127, for a next layer that reads bytes. With zero at −128 it is a ReLU.
    Byte = 1,
    /// `max(x, 0)`.
    Relu = 2,
    /// `1 / (1 + exp(-x))`, in and out in units of [`ONE`], within 1.5 counts.
    Sigmoid = 3,
    /// The hyperbolic tangent, in and out in units of [`ONE`], within 2.5 counts.
    Tanh = 4,
}

/// `32768 · tanh(i / 8)`.
const TANH: [u16; 41] = [
    0, 4075, 8025, 11743, 15143, 18173, 20813, 23066, 24956, 26519, 27797, 28830, 29660, 30322,
    30847, 31262, 31589, 31846, 32048, 32206, 32329, 32426, 32501, 32560, 32606, 32642, 32670,
    32691, 32708, 32721, 32732, 32740, 32746, 32751, 32755, 32758, 32760, 32762, 32763, 32764,
    32765,
];

/// `32768 · tanh(x / 2048)`, by straight lines between the table's entries.
fn tanh(x: i32) -> i32 {
    let (index, fraction) = (x.unsigned_abs() as usize / 256, x.abs() % 256);
    let magnitude = match TANH.get(index..) {
        Some(&[low, high, ..]) => i32::from(low) + ((i32::from(high - low) * fraction) >> 8),
        _ => 32768,
    };
    if x < 0 { -magnitude } else { magnitude }
}

impl Activation {
    pub(super) fn from_tag(tag: u8) -> Option<Self> {
        match tag {
            0 => Some(Self::Linear),
            1 => Some(Self::Byte),
            2 => Some(Self::Relu),
            3 => Some(Self::Sigmoid),
            4 => Some(Self::Tanh),
            _ => None,
        }
    }

    /// Whether the kernel's saturation leaves anything to do.
    #[inline(always)]
    pub(crate) fn is_curve(self) -> bool {
        !matches!(self, Self::Linear | Self::Byte)
    }

    #[inline(never)]
    pub(super) fn apply_curve(self, values: &mut [i16]) {
        // The sigmoid is (1 + tanh(x / 2)) / 2.
        let (doublings, middle) = match self {
            Self::Sigmoid => (0, ONE / 2),
            Self::Tanh => (1, 0),
            _ => return values.iter_mut().for_each(|value| *value = (*value).max(0)),
        };
        for value in values {
            let curve = tanh(i32::from(*value) << doublings) << doublings;
            // The table's 32,768 is to become `ONE / 2`, which is a shift by 6; the 32 rounds it.
            *value = middle + ((curve + 32) >> 6) as i16;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn worst_error(activation: Activation, exact: fn(f64) -> f64) -> f64 {
        let mut values: Vec<i16> = (i16::MIN..=i16::MAX).collect();
        activation.apply_curve(&mut values);
        assert!(values.is_sorted());
        let one = f64::from(ONE);
        let errors = (i16::MIN..=i16::MAX).zip(values);
        errors
            .map(|(x, y)| (exact(f64::from(x) / one) * one - f64::from(y)).abs())
            .fold(0.0, f64::max)
    }

    #[test]
    fn curves_keep_their_documented_bounds() {
        assert_eq!(worst_error(Activation::Relu, |x| x.max(0.0)), 0.0);
        assert!(worst_error(Activation::Sigmoid, |x| 1.0 / (1.0 + (-x).exp())) <= 1.5);
        assert!(worst_error(Activation::Tanh, f64::tanh) <= 2.5);
    }
}
