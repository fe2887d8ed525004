//! A machine's normal states, such as its speeds. Each has centres and limits of its own.
//!
//! The centres stand for the training windows, as in a search for nearest neighbours. They notice
//! when features that belong together part, but all states share the code that they lie in. The
//! limits are each state's alone, so learning another state never loosens them.

use serde::{Deserialize, Serialize};

use super::cause::Ranking;
use super::limits::{Limit, share_of_limit};
use super::marks::Marked;
use super::minifloat::Minifloat;
use super::offsets::{self, Offsets};
use super::sums::{RULES_OUT, skip_far, survey};
use super::{Coded, fixed_product};
use crate::verdict::Cause;

/// The fraction bits of a state's or a centre's weight.
pub const WEIGHT_BITS: u32 = 12;
/// The fraction bits of a centre's radius.
pub const RADIUS_BITS: u32 = 4;
/// A weight has up to 20 bits, and a squared distance 38. So the earlier terms may have 43.
const MAX_EARLIER: u64 = (1 << 43) - 1;

/// The bits of a centre's shift that count.
const MAX_SHIFT: u8 = 7;

/// The states, back to back. `docs/format.md` gives the bytes of one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct States<'a> {
    /// The total of a window that has a feature exactly on a limit.
    pub limit_total: u64,
    /// At least one state, and at most 255.
    pub records: &'a [u8],
}

/// One state.
#[derive(Clone, Copy, Debug)]
pub struct State<'a> {
    /// Makes its normal windows score as those of the other states do.
    weight: Minifloat,
    /// The code that its centres are measured from. So states that lie far apart each keep their
    /// fine detail, though a centre has only eight bits a value.
    origin: &'a [[u8; 2]],
    limits: &'a [[u8; 4]],
    centres: &'a [u8],
}

/// A few training windows that are alike. Its bytes are:
///
/// - a shift, since a count is two to that power of the code's;
/// - a weight, which is larger where normal windows lie closer together;
/// - a radius, which is how far its windows scatter. That counts as distance, so that a centre among
///   a few far-flung windows does not make its surroundings look well known;
/// - its `i8` counts from the state's origin.
type Centre<'a> = &'a [u8];

/// The state and the centre that a window is most like.
#[derive(Clone, Copy, Debug)]
pub struct NearestState<'a> {
    /// The state's place among the model's.
    pub index: u8,
    /// The state.
    pub state: State<'a>,
    /// The total that the centres alone give.
    pub by_centre: u64,
    /// The greatest [`Limit::deviation`] of any feature.
    pub deviation: u32,
    centre: Centre<'a>,
}

impl<'a> States<'a> {
    /// The most values in a code.
    pub const MAX_CODE_LEN: usize = offsets::MAX_LEN;

    /// The bytes of a state without its centres: their count, its weight, origin and limits.
    pub const fn state_len(features: usize, code_len: usize) -> usize {
        3 + 2 * code_len + 4 * features
    }

    /// The bytes of a centre: its shift, weight, radius and counts.
    pub const fn centre_len(code_len: usize) -> usize {
        3 + code_len
    }

    /// Each whole state in turn.
    pub fn iter(self, features: usize, code_len: usize) -> impl Iterator<Item = State<'a>> {
        let mut rest = self.records;
        core::iter::from_fn(move || State::split_off(&mut rest, features, code_len))
    }

    pub(super) fn fits(self, features: usize, code_len: usize) -> bool {
        let mut rest = self.records;
        for _ in 0..u8::MAX {
            match State::split_off(&mut rest, features, code_len) {
                Some(state) if state.centres.is_empty() => break,
                Some(_) if rest.is_empty() => return code_len <= Self::MAX_CODE_LEN,
                Some(_) => {}
                None => break,
            }
        }
        false
    }

    /// The new total of a window that `earlier` terms have given one. Where it belongs goes
    /// in `matched`, which may say where an earlier window did.
    #[inline(always)]
    pub(super) fn measure(
        self,
        window: &mut Coded,
        earlier: u64,
        matched: &mut Option<NearestState<'a>>,
    ) -> Option<u64> {
        let mut hunt = Hunt { earlier: earlier.min(MAX_EARLIER), least: u64::MAX };
        // The last window's centre is a good guess, against which most others are soon ruled out. One
        // is added so that the search still finds the first of the nearest.
        if let Some(NearestState { state, centre, .. }) = matched.as_mut().filter(|_| RULES_OUT) {
            state.centres = centre;
            state.nearest(window, &mut hunt);
            hunt.least = hunt.least.saturating_add(1);
        }
        #[cfg(feature = "index")]
        let found = window.index.map(|index| index.nearest(window.code, hunt.earlier));
        for (index, state) in (0..u8::MAX).zip(self.iter(window.features.len(), window.code.len()))
        {
            #[cfg(feature = "index")]
            let state = state.narrowed(index, found);
            if let Some(centre) = state.nearest(window, &mut hunt) {
                *matched = Some(NearestState { index, state, by_centre: 0, deviation: 0, centre });
            }
        }
        let NearestState { state, by_centre, deviation, .. } = matched.as_mut()?;
        // The state's weight has no say in the search, or a loose state would claim every fault.
        *by_centre =
            fixed_product(hunt.least >> WEIGHT_BITS, state.weight.value().into(), WEIGHT_BITS);
        *deviation = state.survey(window);
        Some(fixed_product(share_of_limit(*deviation), self.limit_total, 16).max(*by_centre))
    }
}

/// How far a search has got.
struct Hunt {
    /// What the window's earlier terms came to.
    earlier: u64,
    /// The least `(earlier + radius² + distance²) · weight` of any centre so far.
    least: u64,
}

impl<'a> State<'a> {
    /// A model has at most 2^14 features and values in a code, so no length overflows.
    #[inline]
    fn split_off(bytes: &mut &'a [u8], features: usize, code_len: usize) -> Option<Self> {
        let (&[low, high, weight], rest) = bytes.split_first_chunk()?;
        let (origin, rest) = rest.split_at_checked(2 * code_len)?;
        let (limits, rest) = rest.split_at_checked(4 * features)?;
        let count = usize::from(u16::from_le_bytes([low, high]));
        let centres;
        (centres, *bytes) = rest.split_at_checked(count * States::centre_len(code_len))?;
        let (origin, limits) = (origin.as_chunks().0, limits.as_chunks().0);
        Some(Self { weight: Minifloat(weight), origin, limits, centres })
    }

    /// Gives its centre that is nearest, if that is nearer than any so far.
    #[inline(never)]
    fn nearest(&self, window: &mut Coded, hunt: &mut Hunt) -> Option<Centre<'a>> {
        let offsets = Offsets::new(window.code, self.origin, window.spare)?;
        let (common, mut rest, mut bound) =
            (hunt.earlier + offsets.energy, self.centres, hunt.least);
        let mut nearest = core::cfg_select! {
            kernel = "helium" => {
                super::sums::search_centres(offsets.values, common, &mut rest, &mut bound)
            }
            _ => { None }
        };
        while let Some(centre @ &[shift, weight, radius, ref counts @ ..]) = {
            rest = skip_far(offsets.values, rest, hunt.earlier as u32, bound);
            rest.split_off(..States::centre_len(offsets.len()))
        } {
            let sum =
                common.wrapping_add_signed(offsets.change_of_energy(counts, shift & MAX_SHIFT));
            let radius = Minifloat(radius).value() >> RADIUS_BITS;
            let weighted =
                (sum + u64::from(radius * radius)) * u64::from(Minifloat(weight).value());
            if weighted < bound {
                (bound, nearest) = (weighted, Some(centre));
            }
        }
        hunt.least = bound;
        nearest
    }

    /// Marks the window's unusual features, and gives the greatest [`Limit::deviation`].
    #[cfg_attr(has_dsp, inline(always))]
    #[cfg_attr(not(has_dsp), inline(never))]
    fn survey(&self, window: &mut Coded) -> u32 {
        let (mut limits, mut features, mut greatest) = (self.limits, window.features, 0);
        for marks in &mut *window.unusual {
            let count = limits.len().min(32);
            let Some((limits, features)) =
                limits.split_off(..count).zip(features.split_off(..count))
            else {
                break;
            };
            let deviation;
            (deviation, *marks) = survey(limits, features);
            greatest = greatest.max(deviation);
        }
        greatest
    }

    /// The features that have gone furthest towards their limits, if any has passed one. All that can
    /// be named are then among the `unusual` ones.
    #[inline(never)]
    pub fn cause(&self, features: &[i16], unusual: &[u32]) -> Cause {
        let deviation = |index| Some((index, self.limit(index)?.deviation(*features.get(index)?)));
        Ranking::of(Marked::new(unusual).map_while(deviation)).cause()
    }

    /// The state at this `place`, with no centre but the one that an index has `found`.
    #[cfg(feature = "index")]
    fn narrowed(self, place: u8, found: Option<(u8, usize)>) -> Self {
        let Some((state, centre)) = found else { return self };
        let centre = self.centres().nth(centre).filter(|_| state == place);
        Self { centres: centre.unwrap_or_default(), ..self }
    }

    /// The bytes of each centre.
    #[cfg(feature = "index")]
    pub fn centres(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.centres.chunks_exact(States::centre_len(self.origin.len()))
    }

    /// The code that its centres are measured from.
    #[cfg(feature = "index")]
    pub fn origin(&self) -> impl Iterator<Item = i16> + use<'a> {
        self.origin.iter().map(|&bytes| i16::from_le_bytes(bytes))
    }

    /// Each feature's mean and limits.
    pub fn limits(&self) -> impl Iterator<Item = Limit> + use<'a> {
        self.limits.iter().map(Limit::parse)
    }

    /// Those of the feature at `index`.
    pub fn limit(&self, index: usize) -> Option<Limit> {
        self.limits.get(index).map(Limit::parse)
    }

    /// How many centres it has.
    pub fn centre_count(&self) -> usize {
        self.centres.len() / States::centre_len(self.origin.len())
    }
}

impl NearestState<'_> {
    /// Writes the nearest centre's code. The trainer's shifts never make it wrap.
    pub fn write_code(&self, code: &mut [i16]) {
        let [shift, _weight, _radius, counts @ ..] = self.centre else { return };
        for (value, (&origin, &count)) in code.iter_mut().zip(self.state.origin.iter().zip(counts))
        {
            *value = i16::from_le_bytes(origin)
                .wrapping_add(i16::from(count as i8) << (shift & MAX_SHIFT));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: f64 = (1 << WEIGHT_BITS) as f64;

    /// A state of one feature and one value in the code, whose limits are 64 from its origin.
    /// A centre is its shift, weight and count, and has a radius of 1.
    fn state(origin: i16, weight: f64, centres: &[(u8, f64, i8)]) -> Vec<u8> {
        let side = Minifloat::nearest(f64::from(Limit::RECIPROCAL_ONE / 64));
        let mut bytes = vec![centres.len() as u8, 0, Minifloat::nearest(weight * ONE).0];
        bytes.extend(origin.to_le_bytes());
        bytes.extend(Limit { mean: origin, above: side, below: side }.emit());
        for &(shift, weight, count) in centres {
            bytes.extend([shift, Minifloat::nearest(weight * ONE).0, 0, count as u8]);
        }
        bytes
    }

    /// The total, the state and the centre's code.
    fn measure(records: &[u8], value: i16, earlier: u64) -> (u64, u8, i16) {
        let states = States { limit_total: 1000, records };
        assert!(states.fits(1, 1));
        let (mut matched, mut code) = (None, [0]);
        let (values, spare, unusual) = (&[value], &mut [0], &mut [0]);
        let window = &mut Coded::new(values, values, spare, unusual);
        let total = states.measure(window, earlier, &mut matched).unwrap();
        let found = matched.unwrap();
        found.write_code(&mut code);
        (total, found.index, code[0])
    }

    #[test]
    fn far_apart_states_keep_every_count() {
        let centres = [(0, 1.0, 0), (0, 1.0, 9)];
        let records = [state(-30_000, 1.0, &centres), state(30_000, 2.0, &centres)].concat();
        assert_eq!(measure(&records, -29_997, 0), (3 * 3 + 1, 0, -30_000));
        assert_eq!(measure(&records, 30_007, 5), (2 * (5 + 2 * 2 + 1), 1, 30_009));
    }

    #[test]
    fn a_centres_weight_sways_the_search_and_a_states_does_not() {
        let one_state = state(0, 1.0, &[(0, 1.0, 0), (2, 0.25, 10)]);
        assert_eq!(measure(&one_state, 15, 0), ((25 * 25 + 1) / 4, 0, 40));
        let two_states = [state(0, 1.0, &[(0, 1.0, 0)]), state(40, 0.25, &[(0, 1.0, 0)])].concat();
        assert_eq!(measure(&two_states, 15, 0), (15 * 15 + 1, 0, 0));
    }

    #[test]
    fn a_feature_beyond_its_limit_counts_however_near_a_centre_is() {
        let records = state(0, 1.0, &[(1, 1.0, 64)]);
        assert_eq!(measure(&records, 128, 0), (4 * 1000, 0, 128));
    }

    #[test]
    fn a_worse_window_never_gets_a_smaller_total() {
        let records = state(i16::MIN, 200.0, &[(0, 200.0, 0)]);
        let totals = [0, 1 << 30, 1 << 43, 1 << 48].map(|at| measure(&records, i16::MAX, at).0);
        assert!(totals.is_sorted() && totals[0] < totals[2]);
    }

    #[test]
    fn states_must_be_whole_and_have_centres() {
        let fits = |records: &[u8]| States { limit_total: 0, records }.fits(1, 1);
        let whole = state(0, 1.0, &[(0, 1.0, 0)]);
        assert!(!fits(&[]) && !fits(&whole[..whole.len() - 1]) && !fits(&state(0, 1.0, &[])));
        assert!(fits(&whole.repeat(255)) && !fits(&whole.repeat(256)));
    }
}
