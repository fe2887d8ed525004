//! The speeds between two trained ones.
//!
//! A path is the straight line from one state's means to another's. A window is placed on it where
//! it is nearest, and measured against limits that go over from the one state's to the other's. No
//! feature follows the speed in a straight line, so in the middle its limits are wider by the whole
//! gap between its two means. A limit lies about 4 deviations out, so that is a quarter of the gap
//! for each deviation.

use serde::{Deserialize, Serialize};

use super::limits::Limit;
use super::product::fixed_product;
use super::states::{State, States};

/// The fraction bits of a place on a path, and of a share of a limit.
const BITS: u32 = 8;
const ONE: i32 = 1 << BITS;

/// The paths between a model's [`States`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Paths<'a> {
    /// What turns the sum of the squared shares of the limits into a total, with 8 fraction bits.
    pub gain: u64,
    /// Two bytes for each path: the numbers of the states at its ends.
    pub ends: &'a [u8],
}

impl Paths<'_> {
    /// If the scaled `features` have a total below `least` on any path, gives the least such total
    /// and the state at the nearer end, and writes the features that are `usual` at that place.
    pub fn nearest(
        self,
        (states, code_len): (States, usize),
        features: &[i16],
        mut least: u64,
        usual: &mut [i16],
    ) -> Option<(u64, u8)> {
        let state = |index: u8| states.iter(features.len(), code_len).nth(index.into());
        let mut nearer_end = None;
        for &[from, to] in self.ends.as_chunks().0 {
            let path = Path(state(from)?, state(to)?);
            let Some(place) = path.place(features) else { continue };
            let total = fixed_product(path.distance(place, features), self.gain, 3 * BITS);
            if total < least {
                (least, nearer_end) = (total, Some(if place < ONE / 2 { from } else { to }));
                for (usual, (from, to)) in usual.iter_mut().zip(path.limits()) {
                    *usual = between(from.mean, to.mean, place) as i16;
                }
            }
        }
        Some((least, nearer_end?))
    }
}

struct Path<'a>(State<'a>, State<'a>);

impl Path<'_> {
    fn limits(&self) -> impl Iterator<Item = (Limit, Limit)> {
        self.0.limits().zip(self.1.limits())
    }

    /// The place nearest to `features`, from 0 to [`ONE`], with each feature in units of its wider
    /// upper limit. Within one limit of either end there is none: that is a trained speed, which its
    /// own state judges more finely.
    fn place(&self, features: &[i16]) -> Option<i32> {
        // Dot products with the path: of the window's offset from its start, and of the path itself.
        // A share has at most 24 bits and there are at most 2^14 features, so neither overflows.
        let (mut along, mut whole) = (0i64, 0i64);
        for ((from, to), &feature) in self.limits().zip(features) {
            let reciprocal = from.above.value().min(to.above.value());
            let share = |value: i16| {
                let scaled = (i64::from(value) - i64::from(from.mean)) * i64::from(reciprocal);
                scaled >> (Limit::RECIPROCAL_ONE.ilog2() - BITS)
            };
            along += share(feature) * share(to.mean);
            whole += share(to.mean) * share(to.mean);
        }
        if along <= 0 || along >= whole {
            return None;
        }
        // Both are cut to 24 bits, so that the division has 32.
        let (along, whole) = (along as u64, whole as u64);
        let cut = (whole | 1).ilog2().saturating_sub(23);
        let place = (((along >> cut) as u32) << BITS).checked_div((whole >> cut) as u32)?;
        let to_end = place.min(ONE as u32 - place.min(ONE as u32));
        // The squared length is `whole`, so this is the squared distance to that end.
        let squared = fixed_product(whole, (to_end * to_end).into(), 2 * BITS);
        (squared > 1 << (2 * BITS)).then_some(place as i32)
    }

    /// The sum of the squares of how far each feature has gone towards its limit at this `place`,
    /// with 16 fraction bits.
    fn distance(&self, place: i32, features: &[i16]) -> u64 {
        // 4 · place · (1 − place): 0 at the ends and 1 in the middle.
        let bulge = (4 * place * (ONE - place)) >> BITS;
        let squares = self.limits().zip(features).map(|((from, to), &feature)| {
            let offset = i32::from(feature) - between(from.mean, to.mean, place);
            let range = between(from.range(offset > 0), to.range(offset > 0), place)
                + ((i32::from(from.mean.abs_diff(to.mean)) * bulge) >> BITS);
            let share = (offset.unsigned_abs() << BITS) / (range as u32).max(1);
            u64::from(share.min(u16::MAX.into()).pow(2))
        });
        squares.sum()
    }
}

fn between(from: i16, to: i16, place: i32) -> i32 {
    i32::from(from) + (((i32::from(to) - i32::from(from)) * place) >> BITS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::score::Minifloat;

    /// A state of two features with these means, whose limits are `range` away.
    fn state(means: [i16; 2], range: u32) -> Vec<u8> {
        let side = Minifloat::nearest(f64::from(Limit::RECIPROCAL_ONE / range));
        let limits = means.map(|mean| Limit { mean, above: side, below: side }.emit());
        [&[1, 0, 0, 0, 0], limits.as_flattened(), &[0; 4]].concat()
    }

    /// The total, of which one feature on its limit gives 100; the nearer state; and what is usual.
    fn nearest(records: &[u8], ends: &[u8], features: [i16; 2]) -> Option<(u64, u8, [i16; 2])> {
        let (states, mut usual) = (States { limit_total: 0, records }, [0; 2]);
        let paths = Paths { gain: 100 << BITS, ends };
        let (total, state) = paths.nearest((states, 1), &features, u64::MAX, &mut usual)?;
        Some((total, state, usual))
    }

    #[test]
    fn a_feature_that_ignores_the_speed_keeps_its_limits() {
        let records = [state([0, 50], 64), state([4096, 50], 64)].concat();
        assert_eq!(nearest(&records, &[0, 1], [1024, 50]), Some((0, 0, [1024, 50])));
        assert_eq!(nearest(&records, &[0, 1], [3072, 178]), Some((400, 1, [3072, 50])));
    }

    #[test]
    fn in_the_middle_a_limit_is_wider_by_the_gap() {
        let records = [state([0, 0], 64), state([1024, 1024], 64)].concat();
        let on_both_limits = [512 + 1088, 512 - 1088];
        assert_eq!(nearest(&records, &[0, 1], on_both_limits), Some((200, 1, [512, 512])));
    }

    #[test]
    fn trained_speeds_and_those_beyond_are_left_to_the_states() {
        let records = [state([0, 0], 64), state([4096, 0], 64)].concat();
        for speed in [-500, 0, 60, 4040, 5000] {
            assert_eq!(nearest(&records, &[0, 1], [speed, 0]), None, "{speed}");
        }
        assert!(nearest(&records, &[0, 1], [90, 0]).is_some());
    }

    #[test]
    fn extreme_values_do_not_wrap_and_a_missing_state_has_no_path() {
        let records = [state([i16::MIN; 2], 2), state([i16::MAX, i16::MIN], 2)].concat();
        let total = nearest(&records, &[0, 1], [0, i16::MAX]).unwrap().0;
        assert_eq!(total, 100 * 65_535 * 65_535 / 65_536);
        assert_eq!(nearest(&records, &[0, 2], [0, 0]), None);
    }
}
