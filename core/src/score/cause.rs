//! Which features made a window anomalous.

use super::sums::count_within;
use crate::verdict::Cause;

/// The largest deviations so far with their features, the very largest first.
#[derive(Clone, Copy, Debug)]
pub struct Ranking([(u32, u16); Cause::MAX_FEATURES]);

impl Ranking {
    const EMPTY: Self = Self([(0, Cause::UNUSED); _]);

    /// Ranks each feature's deviation, which comes after its index.
    #[inline(always)]
    pub fn of(deviations: impl Iterator<Item = (usize, u32)>) -> Self {
        let (mut ranking, mut floor) = (Self::EMPTY, 0);
        for (index, deviation) in deviations {
            if deviation > floor {
                floor = ranking.insert(deviation, index);
            }
        }
        ranking
    }

    /// Gives the floor: a deviation must now exceed it to be named.
    #[cold]
    #[inline(never)]
    fn insert(&mut self, deviation: u32, index: usize) -> u32 {
        let ([first, second, _], new) = (self.0, (deviation, index as u16));
        if deviation > first.0 {
            self.0 = [new, first, second];
        } else if deviation > second.0 {
            self.0 = [first, new, second];
        } else {
            self.0[2] = new;
        }
        self.0[2].0.max(self.worst().wrapping_sub(1) / 2)
    }

    /// The very largest deviation.
    fn worst(&self) -> u32 {
        self.0[0].0
    }

    /// The ranked features, but none with under half of the very largest deviation.
    #[inline(never)]
    pub fn cause(&self) -> Cause {
        let named =
            |(size, index)| if size >= self.worst().div_ceil(2) { index } else { Cause::UNUSED };
        Cause([named(self.0[0]), named(self.0[1]), named(self.0[2])])
    }
}

/// The features that are furthest from what was `expected`.
#[inline(never)]
pub fn furthest(features: &[i16], expected: &[i16]) -> Cause {
    let (mut ranking, mut floor, mut index) = (Ranking::EMPTY, 0, 0);
    while let Some((features, expected)) = features.get(index..).zip(expected.get(index..)) {
        let passed = count_within(features, expected, floor as u16);
        let Some((feature, &expected)) = features.get(passed).zip(expected.get(passed)) else {
            break;
        };
        let deviation = feature.abs_diff(expected).into();
        if deviation > floor {
            floor = ranking.insert(deviation, index + passed);
        }
        index += passed + 1;
    }
    ranking.cause()
}

/// The cause that a `Ranking` finds among these `deviations`.
pub fn largest(deviations: &mut dyn Iterator<Item = u32>) -> Cause {
    Ranking::of(deviations.enumerate()).cause()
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
