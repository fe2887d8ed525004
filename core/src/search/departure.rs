//! How a window differs from its match: which features stand out, and how far each is from usual.

use core::num::NonZero;

use super::{Match, Search};
use crate::features::{Kind, LOG_ONE};
use crate::network::ONE;
use crate::score::learned::LIMIT_DEVIATIONS;
use crate::score::marks::Marked;
use crate::score::{self, Limit, State};
use crate::verdict::Cause;

/// A codebook or a path has no fixed limits. It allows a feature this many of its deviations in all the training data,
const CODEBOOK_DEVIATIONS: i16 = 3;
/// and a logarithm no more than 9 dB, since those deviations span every speed.
const CODEBOOK_LOG_RANGE: i32 = 3 * LOG_ONE / 2;

/// How one feature differs from a state.
#[derive(Clone, Copy, Debug)]
pub struct Departure {
    pub kind: Kind,
    /// From the state's mean; above zero for a rise.
    pub distance: i32,
    /// From the mean to the state's limit on that side.
    pub range: i32,
    /// The gain that both have been scaled by, if they have. Undoing it takes a division, which few need.
    gain: Option<NonZero<u32>>,
}

impl Departure {
    /// A `length` of no more than its distance, unscaled.
    #[inline(always)]
    pub fn unscale(&self, length: u32) -> i32 {
        self.gain.map_or(length, |gain| (length << 16) / gain).min(i32::MAX as u32) as i32
    }
}

/// How a window differs from a match that is no trained state.
#[derive(Debug)]
#[allow(clippy::type_complexity, reason = "each is the signature of one function")]
pub struct Comparison {
    cause: fn(&mut Match) -> Cause,
    /// A feature's usual value, and the distance from there to its limit, unscaled.
    usual: fn(&Match, usize) -> Option<(i32, i32)>,
}

impl Comparison {
    /// With what the decoder, or a path, has left in the back end's output.
    pub(super) const OUTPUT: Self = Self {
        cause: |found| found.search.back_end.explain_by_output(),
        usual: |Match { search, .. }, index| {
            let scale = search.model.contents.scales.get(index)?;
            let range = scale.distance(CODEBOOK_DEVIATIONS * ONE);
            let is_logarithm = search.observation.kinds.get(index)?.is_logarithm();
            let most = if is_logarithm { CODEBOOK_LOG_RANGE } else { range };
            Some((scale.distance(*search.back_end.output().get(index)?), range.min(most)))
        },
    };
    /// With the learned state that it matched.
    pub(super) const LEARNED: Self = Self {
        cause: |found| score::largest(&mut found.learned().deviations(&found.search.observation)),
        usual: |found, index| {
            let (window, learned) = (&found.search.observation, found.learned());
            let range = LIMIT_DEVIATIONS * learned.deviation(index)?;
            window
                .unscaled(index, learned.mean(index)?.into())
                .zip(window.unscaled(index, range as i32))
        },
    };
}

impl<'m, 'a: 'm> Match<'m, 'a> {
    /// The features that stand out. A codebook's departures count from what this compared them with,
    /// so it comes first.
    #[inline(never)]
    pub fn cause(&mut self) -> Cause {
        if let Some(comparison) = self.comparison {
            return (comparison.cause)(self);
        }
        let mut cause = self.search.back_end.explain_by_state().unwrap_or_default();
        if let Some(add_envelope_band) = self.search.model.kernels.search.envelope_cause {
            add_envelope_band(self, &mut cause);
        }
        cause
    }

    /// An envelope's band says which part knocks, and so has a place in the cause even when the
    /// ringing itself has risen more.
    pub(super) fn add_envelope_band(&self, cause: &mut Cause) {
        if let Some(band) = self.envelope_band().filter(|band| !cause.0.contains(band)) {
            let [.., last] = cause.0;
            let place = cause.0.iter_mut().find(|index| **index == last);
            place.into_iter().for_each(|index| *index = band);
        }
    }

    /// The band of an envelope that is furthest above its limit.
    fn envelope_band(&self) -> Option<u16> {
        let Search { back_end, observation, .. } = &*self.search;
        let features = self.trained_state()?.limits().zip(&*back_end.scaled).zip(observation.kinds);
        let mut furthest = (Limit::REACHED, None);
        for (index, ((limit, &value), &kind)) in (0..u16::MAX).zip(features) {
            if kind == Kind::ENVELOPE && value > limit.mean && limit.deviation(value) > furthest.0 {
                furthest = (limit.deviation(value), Some(index));
            }
        }
        furthest.1
    }

    #[inline(always)]
    fn trained_state(&self) -> Option<&State<'_>> {
        let matched = self.search.back_end.measurement.matched.as_ref();
        Some(&matched.filter(|_| self.comparison.is_none())?.state)
    }

    /// How far the feature at `index` is from its centre, unscaled.
    pub fn distance(&self, index: usize) -> Option<i32> {
        self.search.distance(index)
    }

    /// How the feature at `index` differs from the state, unscaled.
    #[inline(never)]
    pub fn departure(&self, index: usize) -> Option<Departure> {
        let Search { model, back_end, observation, .. } = &*self.search;
        let (&kind, value) = (observation.kinds.get(index)?, self.distance(index)?);
        let (usual, range) = match self.comparison {
            Some(comparison) => (comparison.usual)(self, index)?,
            None => {
                let limit = back_end.measurement.matched.as_ref()?.state.limit(index)?;
                let scale = model.contents.scales.get(index)?;
                let usual = scale.distance(limit.mean);
                (usual, scale.distance(limit.range(value >= usual)))
            }
        };
        Some(Departure { kind, distance: value.saturating_sub(usual), range, gain: None })
    }

    /// Gives `each` feature that has gone a third of the way to its limit, with its index.
    #[inline(always)]
    pub fn unusual(&self, mut each: impl FnMut(usize, &Departure)) {
        let Search { model, back_end, observation, is_clipped, .. } = &*self.search;
        // A trained state has marked them, unless any is clipped.
        let state = self.trained_state().filter(|_| !is_clipped);
        let scaled_departure = |state: &State, index: usize| {
            let (limit, &kind) = (state.limit(index)?, observation.kinds.get(index)?);
            let distance = i32::from(*back_end.scaled.get(index)?) - i32::from(limit.mean);
            let gain = NonZero::new(model.contents.scales.get(index)?.gain as u32);
            Some(Departure { kind, distance, range: limit.range(distance >= 0).into(), gain })
        };
        let (mut marked, mut all) = (Marked::new(back_end.unusual), 0..back_end.scaled.len());
        while let Some(index) = if state.is_some() { marked.next() } else { all.next() } {
            let departure = match state {
                Some(state) => scaled_departure(state, index),
                None => {
                    self.departure(index).filter(|it| it.distance.saturating_abs() > it.range / 3)
                }
            };
            departure.into_iter().for_each(|departure| each(index, &departure));
        }
    }
}
