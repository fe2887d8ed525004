//! Chooses a window's match: what training found nearest, unless a path or a learned state is nearer.

use core::ops::Deref;

use super::{Comparison, Search, is_clipped};
use crate::score::learned::LearnedState;
use crate::score::{Centres, Measurement, fixed_product};
use crate::verdict::Score;

/// The known state that a window is most like.
#[derive(Clone, Copy, Default)]
pub struct Found {
    /// The window's distance from it, which the model's gain turns into a score.
    pub total: u64,
    /// Its number: trained states come first, and then learned ones. A codebook has none.
    pub state: Option<u8>,
    /// Whether it is the machine standing still.
    pub standstill: bool,
    /// The share of the score that goes into the trend, with 16 fraction bits.
    pub trend_share: u32,
    /// Whether the window is so far out that the total understates it.
    pub is_beyond_scale: bool,
    /// There is none for a trained state, which the back end's measurement has, or for a blank model.
    pub(super) comparison: Option<&'static Comparison>,
}

/// What a search has [`Found`], with all that says how the window differs from it.
pub struct Match<'m, 'a> {
    pub(super) search: &'m mut Search<'a>,
    /// The states that lessons have added to those in the model file.
    added: &'m [u8],
}

impl Deref for Match<'_, '_> {
    type Target = Found;

    fn deref(&self) -> &Found {
        &self.search.found
    }
}

impl<'a> Search<'a> {
    /// Finds the match of a window that has been measured. `added` holds the states that lessons have
    /// added to those in the model file. With any learned state, the whole window must be observed.
    #[inline(never)]
    pub fn find(&mut self, added: &[u8]) -> &Found {
        let (model, Measurement { total, matched, .. }) = (self.model, &self.back_end.measurement);
        let (kernels, state) = (&model.kernels.search, matched.as_ref().map(|it| it.index));
        self.found = Found {
            total: *total,
            state,
            standstill: state.is_some_and(|state| model.contents.trend.is_standstill(state)),
            trend_share: 1 << 16,
            is_beyond_scale: self.is_clipped,
            comparison: kernels.output.filter(|_| state.is_none()),
        };
        let found = &mut self.matched(added);
        if let Some(extrapolate) = kernels.extrapolation.filter(|_| found.is_beyond_scale) {
            extrapolate(found);
        }
        if let Some(try_paths) = kernels.paths {
            try_paths(found);
        }
        if let Some(try_learned_states) = found.search.learned_kernel {
            try_learned_states(found);
        }
        &self.found
    }

    /// The latest match. The `added` states are those that [`Self::find`] was given.
    #[inline(always)]
    pub fn matched<'m>(&'m mut self, added: &'m [u8]) -> Match<'m, 'a> {
        Match { search: self, added }
    }

    /// What [`Self::find`] found last, for those who need not know how the window differs from it.
    pub fn found(&self) -> &Found {
        &self.found
    }
}

impl<'m, 'a: 'm> Match<'m, 'a> {
    /// The total is a squared distance. So it grows with the square of how far beyond the end of its
    /// scale the furthest feature lies, from no less than the threshold.
    #[cold]
    pub(super) fn extrapolate(&mut self) {
        let Search { model, back_end, observation, .. } = &*self.search;
        // With 8 fraction bits.
        let mut ratio = 1 << 8;
        for (index, scale) in model.contents.scales.iter().take(back_end.scaled.len()).enumerate() {
            if back_end.scaled.get(index).is_some_and(|&scaled| is_clipped(scaled)) {
                let distance = observation.distance(index).unwrap_or(0).unsigned_abs();
                // The gain has 16 fraction bits, and the scale ends at 2^15.
                ratio = ratio.max(fixed_product(distance.into(), scale.gain as u64, 16 + 15 - 8));
            }
        }
        let mut total = self.total.max(1);
        while model.contents.scoring.score(total) < Score::THRESHOLD && total < 1 << 48 {
            total *= 2;
        }
        self.search.found.total = fixed_product(fixed_product(total, ratio, 8), ratio, 8);
    }

    /// On a path, what is usual takes the place of the reconstruction. So the cause and the departures
    /// count from there, as they do for a codebook.
    #[inline(never)]
    pub(super) fn try_paths(&mut self) {
        let Search { model, back_end, found, .. } = &mut *self.search;
        let (scoring, (scaled, space)) = (&model.contents.scoring, back_end.split());
        if let (Centres::States(states), false) = (scoring.centres, found.is_beyond_scale)
            && let Some((total, state)) =
                scoring.paths.nearest((states, space.code.len()), scaled, found.total, space.output)
        {
            (found.total, found.state, found.standstill) = (total, Some(state), false);
            found.comparison = Some(&Comparison::OUTPUT);
        }
    }

    #[inline(never)]
    pub(super) fn try_learned_states(&mut self) {
        let states = self.learned_states();
        let Search { model, observation, found, .. } = &mut *self.search;
        for (index, state) in (model.trained_states..u8::MAX).zip(states) {
            let total = state.total(observation);
            // What training found cannot tell how far out a clipped window is.
            if total < found.total || found.is_beyond_scale {
                *found = Found {
                    total,
                    state: Some(index),
                    standstill: state.trend_share() == 0,
                    trend_share: state.trend_share(),
                    is_beyond_scale: false,
                    comparison: Some(&Comparison::LEARNED),
                };
            }
        }
    }

    fn learned_states(&self) -> impl Iterator<Item = LearnedState<'m>> + use<'m> {
        let model = self.search.model;
        LearnedState::each([model.learned().records, self.added], model.sizes.features)
    }

    /// The state, if it is a learned one.
    #[inline(never)]
    pub(super) fn learned(&self) -> LearnedState<'m> {
        let place =
            self.state.and_then(|state| state.checked_sub(self.search.model.trained_states));
        place.and_then(|place| self.learned_states().nth(place.into())).unwrap_or(LearnedState(&[]))
    }
}
