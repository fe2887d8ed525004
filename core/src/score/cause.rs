//! Which features made a window anomalous.

use crate::verdict::Cause;

/// The features that are furthest from what was `expected`.
pub fn furthest(features: &[i16], expected: &[i16]) -> Cause {
    largest(&mut features.iter().zip(expected).map(|(a, &b)| a.abs_diff(b).into()))
}

/// The features that have the largest `deviations`, but none with under half of the very largest.
pub fn largest(deviations: &mut dyn Iterator<Item = u32>) -> Cause {
    let mut top = [(0, Cause::UNUSED); Cause::MAX_FEATURES];
    for (index, deviation) in deviations.enumerate() {
        let mut entry = (deviation, index as u16);
        for place in &mut top {
            if entry.0 > place.0 {
                core::mem::swap(place, &mut entry);
            }
        }
    }
    let [(worst, _), ..] = top;
    Cause(top.map(|(size, index)| if size >= worst.div_ceil(2) { index } else { Cause::UNUSED }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_differences_are_named_in_order_and_minor_ones_left_out() {
        let named = |features: &[i16]| Vec::from_iter(furthest(features, &[1; 5]).features());
        assert_eq!(named(&[61, 1, -99, 71, 81]), [2, 4, 3]);
        assert_eq!(named(&[1, 40, 1, 101, 1]), [3]);
        assert_eq!(named(&[1; 5]), []);
    }
}
