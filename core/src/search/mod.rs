//! The one search over all that is known: which state is a window most like, and how does it differ?
//!
//! Training finds states, with or without paths between them, or a codebook; and lessons add states of
//! their own. Only this module tells them apart. Everything after it uses the [`Match`].
//!
//! A [`Search`] takes in a window and measures it, `find` chooses its match, and `departure` says how
//! the two differ.

mod departure;
mod find;

pub use departure::{Comparison, Departure};
pub use find::{Found, Match};

use crate::back_end::BackEnd;
use crate::features::Kind;
use crate::memory::Arena;
use crate::model::Model;
use crate::scale::{Scale, scale_round_centres};
use crate::score::observation::Observation;
use crate::verdict::Cause;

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
}

fn is_clipped(scaled: i16) -> bool {
    matches!(scaled, i16::MIN | i16::MAX)
}
