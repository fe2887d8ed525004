//! Which features made a window anomalous.

use super::square;
use crate::verdict::Cause;

/// A feature is named only if it is at least half as far off as the worst: a quarter, squared.
const MINOR: u32 = 4;

/// The features that are furthest from what was `expected`.
pub fn furthest(features: &[i16], expected: &[i16]) -> Cause {
    let mut top = [(0, Cause::UNUSED); Cause::MAX_FEATURES];
    for (index, (&feature, &expected)) in features.iter().zip(expected).enumerate() {
        let mut entry = (square(feature, expected), index as u16);
        for place in &mut top {
            if entry.0 > place.0 {
                core::mem::swap(place, &mut entry);
            }
        }
    }
    let [(worst, _), ..] = top;
    Cause(
        top.map(
            |(energy, index)| if energy >= worst.div_ceil(MINOR) { index } else { Cause::UNUSED },
        ),
    )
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
