//! The one search over all that is known: which state is a window most like, and how does it differ?
//!
//! Training finds states, with or without paths between them, or a codebook; and lessons add states of
//! their own. Only this module tells them apart. Everything after it uses the [`Match`].

use core::num::NonZero;
use core::ops::{Deref, DerefMut};

use crate::back_end::BackEnd;
use crate::features::{Kind, LOG_ONE};
use crate::memory::Arena;
use crate::model::Model;
use crate::network::ONE;
use crate::scale::{Scale, scale_round_centres};
use crate::score::learned::{LIMIT_DEVIATIONS, LearnedState};
use crate::score::marks::Marked;
use crate::score::observation::Observation;
use crate::score::{self, Centres, Limit, Measurement, State, fixed_product};
use crate::verdict::{Cause, Score};

/// A codebook or a path has no fixed limits. It allows a feature this many of its deviations in all the training data,
const CODEBOOK_DEVIATIONS: i16 = 3;
/// and a logarithm no more than 9 dB, since those deviations span every speed.
const CODEBOOK_LOG_RANGE: i32 = 3 * LOG_ONE / 2;

/// The parts of the search that only some models run. `plan` says which.
#[derive(Clone, Copy, Debug)]
pub struct Kernels {
    pub extrapolation: Option<fn(&mut Match)>,
    pub paths: Option<fn(&mut Match)>,
    pub envelope_cause: Option<fn(&Match, &mut Cause)>,
    pub learned_states: Option<fn(&mut Match)>,
    /// For a model with a network and no states.
    pub output: Option<&'static Comparison>,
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
    const OUTPUT: Self = Self {
        cause: |found| found.search.back_end.explain_by_output(),
        usual: |Match { search, .. }, index| {
            let scale = search.model.contents.scales.get(index)?;
            let range = scale.distance(CODEBOOK_DEVIATIONS * ONE);
            let is_logarithm = search.observation.kinds.get(index)?.is_logarithm();
            let most = if is_logarithm { CODEBOOK_LOG_RANGE } else { range };
            Some((scale.distance(*search.back_end.output().get(index)?), range.min(most)))
        },
    };
    const LEARNED: Self = Self {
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

impl Kernels {
    pub const NONE: Self = Self {
        extrapolation: None,
        paths: None,
        envelope_cause: None,
        learned_states: None,
        output: None,
    };
    pub const ALL: Self = Self {
        extrapolation: Some(|found| found.extrapolate()),
        paths: Some(|found| found.try_paths()),
        envelope_cause: Some(|found, cause| found.add_envelope_band(cause)),
        learned_states: Some(|found| found.try_learned_states()),
        output: Some(&Comparison::OUTPUT),
    };
}

/// The latest window, and the memory to search in.
pub struct Search<'a> {
    model: &'a Model<'a>,
    pub back_end: BackEnd<'a>,
    /// It holds the features that scaling clipped, and the others too if the caller asked.
    pub observation: Observation<'a>,
    /// Whether scaling has cut any feature short.
    pub is_clipped: bool,
    learned_kernel: Option<fn(&mut Match)>,
    /// It is kept here so that the steps which use it can take turns with the stack.
    found: Found,
}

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
    comparison: Option<&'static Comparison>,
}

/// What a search has [`Found`], with all that says how the window differs from it.
pub struct Match<'m, 'a> {
    search: &'m mut Search<'a>,
    /// The states that lessons have added to those in the model file.
    added: &'m [u8],
}

impl Deref for Match<'_, '_> {
    type Target = Found;

    fn deref(&self) -> &Found {
        &self.search.found
    }
}

impl DerefMut for Match<'_, '_> {
    fn deref_mut(&mut self) -> &mut Found {
        &mut self.search.found
    }
}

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

impl<'a> Search<'a> {
    #[inline(always)]
    pub fn new(model: &'a Model<'a>, memory: &mut Arena<'a>) -> Self {
        let Model { contents, sizes, steps, kernels, .. } = model;
        let lengths = [sizes.features, sizes.code_len, sizes.scratch_words];
        let back_end_kernels = (&kernels.network, &kernels.score);
        let (network, scoring) = (&contents.network, &contents.scoring);
        Self {
            model,
            back_end: BackEnd::with_lengths(network, scoring, back_end_kernels, lengths, memory),
            observation: Observation::new(steps, sizes.features, memory),
            is_clipped: false,
            learned_kernel: kernels.search.learned_states,
            found: Found::default(),
        }
    }

    /// Comes before any state is added, so that only firmware which can add one links their search.
    #[inline(always)]
    pub fn expect_added_states(&mut self) {
        if cfg!(feature = "learn") {
            self.learned_kernel = const { Kernels::ALL.learned_states };
        }
    }

    /// Takes the `count` features that lie in the scratch space, as the window's from `first` on. Each
    /// goes round its place in `centres`, and as it is into `measured`, if that has room.
    #[inline(always)]
    pub fn take_features(
        &mut self,
        (first, count): (usize, usize),
        centres: &[i32],
        measured: &mut [i32],
        observes_all: bool,
    ) -> Option<()> {
        let Self { model, back_end, observation, is_clipped, .. } = self;
        let (features, centres) = (back_end.scratch.get(..count)?, centres.get(first..)?);
        let (scales, scaled) = (model.contents.scales, back_end.scaled.get_mut(first..)?);
        let in_range = scale_round_centres((features, first), (scales, centres), scaled);
        *is_clipped |= !in_range;
        if observes_all || !in_range {
            observation.set(first, features, centres);
        }
        measured.get_mut(first..)?.iter_mut().zip(features).for_each(|(slot, it)| *slot = *it);
        Some(())
    }

    /// Replaces the window's feature at `index`, which has this `centre`.
    pub fn set_feature(&mut self, index: usize, feature: i32, centre: i32) {
        let scale = self.model.contents.scales.get(index);
        if let Some((scaled, scale)) = self.back_end.scaled.get_mut(index).zip(scale) {
            *scaled = Scale { centre, ..scale }.apply(feature);
            self.is_clipped |= is_clipped(*scaled);
        }
        self.observation.set(index, &[feature], &[centre]);
    }

    /// Replaces the window with what `value` makes of each feature's kind and observed value.
    pub fn change_window(&mut self, value: &mut dyn FnMut(Kind, i16) -> i16) {
        let Observation { values, kinds } = &mut self.observation;
        let features = values.iter_mut().zip(*kinds).zip(&mut *self.back_end.scaled);
        self.is_clipped = false;
        for (((observed, &kind), scaled), scale) in features.zip(self.model.contents.scales.iter())
        {
            *observed = value(kind, *observed);
            *scaled =
                scale.apply(scale.centre.saturating_add(i32::from(*observed) << kind.shift()));
            self.is_clipped |= is_clipped(*scaled);
        }
    }

    /// How far the feature at `index` is from its centre, unscaled, however far that is.
    #[inline(always)]
    pub fn distance(&self, index: usize) -> Option<i32> {
        match *self.back_end.scaled.get(index)? {
            scaled if is_clipped(scaled) => self.observation.distance(index),
            scaled => Some(self.model.contents.scales.get(index)?.distance(scaled)),
        }
    }

    /// Runs the network, calls `between`, and measures the window against what training found.
    #[inline(always)]
    pub fn measure(&mut self, between: impl FnOnce()) {
        self.back_end.reconstruct();
        between();
        if self.model.has_network() {
            self.back_end.measure();
        }
    }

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

    /// What [`Self::find`] found last, with the same `added` states.
    #[inline(always)]
    pub fn matched<'m>(&'m mut self, added: &'m [u8]) -> Match<'m, 'a> {
        Match { search: self, added }
    }

    /// The same without them.
    pub fn found(&self) -> &Found {
        &self.found
    }
}

impl<'m, 'a: 'm> Match<'m, 'a> {
    /// The total is a squared distance. So it grows with the square of how far beyond the end of its
    /// scale the furthest feature lies, from no less than the threshold.
    #[cold]
    fn extrapolate(&mut self) {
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
        self.total = fixed_product(fixed_product(total, ratio, 8), ratio, 8);
    }

    /// On a path, what is usual takes the place of the reconstruction. So the cause and the departures
    /// count from there, as they do for a codebook.
    #[inline(never)]
    fn try_paths(&mut self) {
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
    fn try_learned_states(&mut self) {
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
    fn learned(&self) -> LearnedState<'m> {
        let place =
            self.state.and_then(|state| state.checked_sub(self.search.model.trained_states));
        place.and_then(|place| self.learned_states().nth(place.into())).unwrap_or(LearnedState(&[]))
    }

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
    fn add_envelope_band(&self, cause: &mut Cause) {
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

fn is_clipped(scaled: i16) -> bool {
    matches!(scaled, i16::MIN | i16::MAX)
}
