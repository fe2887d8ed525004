//! The one search over all that is known: which state is a window most like, and how does it differ?
//!
//! Training finds states, with or without paths between them, or a codebook; and lessons add states of
//! their own. Only this module tells them apart. Everything after it uses the [`Match`].

use crate::back_end::BackEnd;
use crate::features::LOG_ONE;
use crate::front_end::FrontEnd;
use crate::memory::Arena;
use crate::model::Model;
use crate::network::ONE;
use crate::scale::{Scale, scale_round_centres};
use crate::score::learned::{LIMIT_DEVIATIONS, LearnedState};
use crate::score::observation::{Kind, Observation};
use crate::score::{self, Centres, Limit, Measurement, State, fixed_product};
use crate::verdict::{Cause, Score};
use crate::window::Fault;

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
    pub learned_states: Option<&'static LearnedKernel>,
}

/// All that a search does with learned states.
#[derive(Debug)]
#[allow(clippy::type_complexity, reason = "each is the signature of one function")]
pub struct LearnedKernel {
    search: for<'m> fn(&mut Match<'m, '_>, &'m [u8]),
    cause: fn(LearnedState, &Observation) -> Cause,
    /// A feature's mean, and the distance from there to its limit, unscaled.
    usual: fn(LearnedState, &Observation, usize) -> Option<(i32, i32)>,
}

impl Kernels {
    pub const NONE: Self =
        Self { extrapolation: None, paths: None, envelope_cause: None, learned_states: None };
    pub const ALL: Self = Self {
        extrapolation: Some(|found| found.extrapolate()),
        paths: Some(|found| found.try_paths()),
        envelope_cause: Some(|found, cause| found.add_envelope_band(cause)),
        learned_states: Some(&LearnedKernel {
            search: |found, added| found.try_learned_states(added),
            cause: |state, window| score::largest(&mut state.deviations(window)),
            usual: |state, window, index| {
                let range = (LIMIT_DEVIATIONS * state.deviation(index)?) as i32;
                window.unscaled(index, state.mean(index)?.into()).zip(window.unscaled(index, range))
            },
        }),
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
    learned_kernel: Option<&'static LearnedKernel>,
}

/// The known state that a window is most like.
pub struct Match<'m, 'a> {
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
    nearest: Nearest<'m>,
    search: &'m mut Search<'a>,
}

enum Nearest<'m> {
    /// The back end's measurement has it.
    Trained,
    Learned(LearnedState<'m>),
    /// The model is blank.
    Nothing,
}

/// How one feature differs from a state, unscaled.
#[derive(Clone, Copy, Debug)]
pub struct Departure {
    pub kind: Kind,
    /// From the state's mean; above zero for a rise.
    pub distance: i32,
    /// From the mean to the state's limit on that side.
    pub range: i32,
}

impl<'a> Search<'a> {
    #[inline(always)]
    pub fn new(model: &'a Model<'a>, memory: &mut Arena<'a>) -> Self {
        let Model { contents, sizes, steps, kernels, .. } = model;
        let (scaled, scratch) = (memory.take(sizes.features), memory.take(sizes.scratch_words));
        let (network, scoring) = (&contents.network, &contents.scoring);
        Self {
            model,
            back_end: BackEnd::in_memory(
                network,
                scoring,
                (&kernels.network, &kernels.score),
                scaled,
                scratch,
                sizes.code_len,
            ),
            observation: Observation::new(steps, [model.channel_count(), sizes.features], memory),
            is_clipped: false,
            learned_kernel: kernels.search.learned_states,
        }
    }

    /// Comes before any state is added, so that only firmware which can add one links their search.
    #[inline(always)]
    pub fn expect_added_states(&mut self) {
        if cfg!(feature = "learn") {
            self.learned_kernel = const { Kernels::ALL.learned_states };
        }
    }

    /// Takes the front end's window, with each feature round its place in `centres`, and gives any
    /// sensor fault. `measured` gets the features as they are, if it has room.
    #[inline(always)]
    pub fn take_window(
        &mut self,
        front_end: &mut FrontEnd,
        mut centres: &[i32],
        measured: &mut [i32],
        observes_all: bool,
    ) -> Option<Fault> {
        let Self { model, back_end, observation, is_clipped, .. } = self;
        let (mut measured, mut first) = (measured.iter_mut(), 0);
        *is_clipped = false;
        front_end.follow(
            (&model.steps, &model.kernels.features),
            back_end.scratch,
            |features, _| {
                features.iter().zip(&mut measured).for_each(|(&feature, slot)| *slot = feature);
                let centres = centres.split_off(..features.len()).unwrap_or_default();
                let scaled = back_end.scaled.get_mut(first..).unwrap_or_default();
                let in_range = scale_round_centres(
                    (features, first),
                    (model.contents.scales, centres),
                    scaled,
                );
                *is_clipped |= !in_range;
                if observes_all || !in_range {
                    observation.set(first, features, centres);
                }
                first += features.len();
            },
        )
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
    #[inline(never)]
    pub fn distance(&self, index: usize) -> Option<i32> {
        match *self.back_end.scaled.get(index)? {
            scaled if is_clipped(scaled) => self.observation.distance(index),
            scaled => Some(self.model.contents.scales.get(index)?.distance(scaled)),
        }
    }

    /// Runs the network, calls `between`, and measures the window against what training found. This is
    /// a step of its own, so that no [`Match`] lies on the stack meanwhile.
    #[inline(always)]
    pub fn measure(&mut self, between: impl FnOnce()) {
        self.back_end.reconstruct();
        between();
        if !self.model.is_self_taught() {
            self.back_end.measure();
        }
    }

    /// The match of a window that has been measured. `added` holds the states that lessons have added
    /// to those in the model file. With any learned state, the whole window must be observed.
    #[inline(always)]
    pub fn find<'m>(&'m mut self, added: &'m [u8]) -> Match<'m, 'a> {
        let (model, is_beyond_scale) = (self.model, self.is_clipped);
        let (total, state, nearest) = if model.is_self_taught() {
            (u64::MAX, None, Nearest::Nothing)
        } else {
            let measurement = &self.back_end.measurement;
            let state = measurement.matched.as_ref().map(|matched| matched.index);
            (measurement.total, state, Nearest::Trained)
        };
        let standstill = state.is_some_and(|state| model.contents.trend.is_standstill(state));
        let (trend_share, search) = (1 << 16, self);
        let mut found =
            Match { total, state, standstill, trend_share, is_beyond_scale, nearest, search };
        if let Some(extrapolate) = model.kernels.search.extrapolation.filter(|_| is_beyond_scale) {
            extrapolate(&mut found);
        }
        if let Some(try_paths) = model.kernels.search.paths {
            try_paths(&mut found);
        }
        if let Some(kernel) = found.search.learned_kernel {
            (kernel.search)(&mut found, added);
        }
        found
    }
}

impl<'m> Match<'m, '_> {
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
        let Search { model, back_end, .. } = &mut *self.search;
        let (scoring, (scaled, code, space)) = (&model.contents.scoring, back_end.split());
        if let (Centres::States(states), false) = (scoring.centres, self.is_beyond_scale)
            && let Some((total, state)) =
                scoring.paths.nearest((states, code.len()), scaled, self.total, space.output)
        {
            (self.total, self.state, self.standstill) = (total, Some(state), false);
            // It keeps the total, so that a lesson can find this match again.
            back_end.measurement = Measurement { total, ..Measurement::default() };
        }
    }

    #[inline(never)]
    fn try_learned_states(&mut self, added: &'m [u8]) {
        let Search { model, observation, .. } = &*self.search;
        let states = LearnedState::each([model.learned().records, added], model.sizes.features);
        for (index, state) in (model.trained_states..u8::MAX).zip(states) {
            let total = state.total(observation);
            // What training found cannot tell how far out a clipped window is.
            if total < self.total || self.is_beyond_scale {
                (self.total, self.state, self.nearest) =
                    (total, Some(index), Nearest::Learned(state));
                (self.trend_share, self.is_beyond_scale) = (state.trend_share(), false);
                self.standstill = self.trend_share == 0;
            }
        }
    }

    /// The features that stand out. A codebook's departures count from what this compared them with,
    /// so it comes first.
    #[inline(never)]
    pub fn cause(&mut self) -> Cause {
        match &self.nearest {
            Nearest::Nothing => Cause::NONE,
            Nearest::Learned(state) => (self.search.learned_kernel)
                .map_or(Cause::NONE, |kernel| (kernel.cause)(*state, &self.search.observation)),
            Nearest::Trained => {
                let mut cause = self.search.back_end.explain();
                if let Some(add_envelope_band) = self.search.model.kernels.search.envelope_cause {
                    add_envelope_band(self, &mut cause);
                }
                cause
            }
        }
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
        let Nearest::Trained = self.nearest else { return None };
        Some(&self.search.back_end.measurement.matched.as_ref()?.state)
    }

    /// How far the feature at `index` is from its centre, unscaled.
    pub fn distance(&self, index: usize) -> Option<i32> {
        self.search.distance(index)
    }

    /// How the feature at `index` differs from the state.
    #[inline(never)]
    pub fn departure(&self, index: usize) -> Option<Departure> {
        let search = &*self.search;
        let (scale, &kind) =
            (search.model.contents.scales.get(index)?, search.observation.kinds.get(index)?);
        let value = match *search.back_end.scaled.get(index)? {
            scaled if is_clipped(scaled) => search.observation.distance(index)?,
            scaled => scale.distance(scaled),
        };
        let (usual, range) = match (&self.nearest, self.trained_state()) {
            (_, Some(state)) => {
                let limit = state.limit(index)?;
                let usual = scale.distance(limit.mean);
                (usual, scale.distance(limit.range(value >= usual)))
            }
            (Nearest::Nothing, _) => return None,
            (Nearest::Learned(state), _) => {
                (search.learned_kernel?.usual)(*state, &search.observation, index)?
            }
            (Nearest::Trained, None) => {
                let range = scale.distance(CODEBOOK_DEVIATIONS * ONE);
                let most = if kind.is_logarithm() { CODEBOOK_LOG_RANGE } else { range };
                (scale.distance(*search.back_end.output().get(index)?), range.min(most))
            }
        };
        Some(Departure { kind, distance: value.saturating_sub(usual), range })
    }

    /// Gives `each` feature that has gone a third of the way to its limit, with its index. A limit
    /// lies about 4 deviations out, so one normal window in ten goes that far on either side.
    ///
    /// It may leave out one that is not `wanted`, given its kind and whether it may have risen. That
    /// spares four divisions.
    #[inline(always)]
    pub fn unusual(
        &self,
        wanted: impl Fn(Kind, bool) -> bool,
        mut each: impl FnMut(usize, Departure),
    ) {
        let Search { back_end, observation, is_clipped: has_clipped, .. } = &*self.search;
        let (features, state) = (&*back_end.scaled, self.trained_state());
        // A trained state rules most features out at once, unless they are clipped.
        let next_beyond =
            |start| state.map_or(start, |it| it.next_beyond(features, start, Limit::REACHED / 3));
        let (mut index, mut beyond) = (0, next_beyond(0));
        loop {
            index = if *has_clipped { index } else { beyond };
            let Some((&scaled, &kind)) = features.get(index).zip(observation.kinds.get(index))
            else {
                return;
            };
            let is_above = state.and_then(|it| it.limit(index)).is_none_or(|it| scaled > it.mean);
            if (index == beyond || is_clipped(scaled))
                && wanted(kind, is_above || is_clipped(scaled))
                && let Some(departure) = self.departure(index)
                && departure.distance.saturating_abs() > departure.range / 3
            {
                each(index, departure);
            }
            index += 1;
            if index > beyond {
                beyond = next_beyond(index);
            }
        }
    }
}

fn is_clipped(scaled: i16) -> bool {
    matches!(scaled, i16::MIN | i16::MAX)
}
