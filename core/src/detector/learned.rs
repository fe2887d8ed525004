//! Learned states at work: the memory that they take, and their say in a window's score.

use super::Detector;
use super::baseline::{stored_len, times};
use crate::learn::{Learner, Observation, State};
use crate::model::Model;
use crate::score::{self, Centres, Learned, Measurement};
use crate::verdict::{Cause, Score};

impl<'a> Model<'a> {
    /// Whether it has a front end and no knowledge, as `misfit blank` writes it.
    pub fn is_blank(&self) -> bool {
        self.is_self_taught() && self.learned().is_some_and(|learned| learned.records.is_empty())
    }

    /// The working memory with which a [`Detector`] can also [`learn`](Detector::learn), and restore
    /// what it has learned. For a blank model it is [`Self::ram_bytes`].
    pub fn learning_ram_bytes(&self) -> usize {
        super::ram_bytes(&self.contents.sampling, &self.sizes)
            + size_of::<i32>() * self.learning_words()
    }

    /// The greatest length of a [`Detector::baseline`], which has as many states as there is room for.
    pub fn max_baseline_bytes(&self) -> usize {
        stored_len(self.sizes.features, self.room_to_learn())
    }

    /// What learned states add to [`Self::ram_bytes`].
    #[inline(always)]
    pub(super) fn watching_words(&self) -> usize {
        match self.learned() {
            None => 0,
            Some(_) if self.is_blank() => self.learning_words(),
            Some(_) => Observation::words(self.sizes.features),
        }
    }

    pub(super) fn learning_words(&self) -> usize {
        let features = self.sizes.features;
        let words = Observation::words(features) + Learner::words(features, self.room_to_learn());
        if cfg!(feature = "learn") { words } else { 0 }
    }

    /// How many states a device can add.
    pub(super) fn room_to_learn(&self) -> usize {
        let learned = self.learned().unwrap_or(Learned::NONE);
        let room = usize::from(learned.room).saturating_sub(learned.count(self.sizes.features));
        if cfg!(feature = "learn") { room } else { 0 }
    }

    #[inline(always)]
    pub(super) fn learned(&self) -> Option<Learned<'a>> {
        if cfg!(feature = "learn") { self.contents.scoring.learned } else { None }
    }

    /// The states that training found.
    fn trained_states(&self) -> usize {
        let Centres::States(states) = self.contents.scoring.centres else { return 0 };
        states.iter(self.sizes.features, self.sizes.code_len).count()
    }

    /// Whether it began blank, so that learned states are all that it has. It has no network.
    pub fn is_self_taught(&self) -> bool {
        cfg!(feature = "learn") && self.contents.scoring.is_self_taught()
    }
}

impl<'a> Detector<'a> {
    /// Whether it knows nothing: its model is blank, and it has learned and restored nothing. Outside
    /// a lesson every window is then anomalous.
    pub fn is_blank(&self) -> bool {
        self.baseline.is_observing() && self.baseline.added == 0 && self.model.is_blank()
    }

    /// Scores what the back end has just reconstructed, by the trained terms or by a learned state,
    /// whichever finds it more normal.
    #[inline(always)]
    pub(super) fn measure(&mut self) -> Measurement<'a> {
        let mut measurement = self.back_end.measure();
        if self.baseline.is_observing()
            && let Some(total) = self.search_learned(measurement.total)
        {
            measurement = Measurement { total, ..Measurement::default() };
        }
        measurement
    }

    /// The total by the learned states, if it takes the place of the `trained` one.
    #[inline(never)]
    fn search_learned(&mut self, trained: u64) -> Option<u64> {
        let (in_file, is_self_taught) = (self.records_in_file(), self.model.is_self_taught());
        // The trained terms cannot tell how far out a clipped window is.
        let mut least =
            if is_self_taught || self.back_end.is_clipped() { u64::MAX } else { trained };
        let ((added, window), mut nearest) = (self.baseline.added_states(), None);
        for (index, state) in (0..u8::MAX).zip(State::each([in_file, added], window.values.len())) {
            let total = state.total(&window);
            if total < least {
                (least, nearest) = (total, Some(index));
            }
        }
        self.baseline.nearest = nearest;
        (nearest.is_some() || is_self_taught).then_some(least)
    }

    /// Whether a learned state gave the latest window its score.
    #[inline(always)]
    pub(super) fn is_in_learned_state(&self) -> bool {
        self.baseline.is_observing() && self.baseline.nearest.is_some()
    }

    /// That state, and the window.
    #[inline(never)]
    fn nearest_learned(&mut self) -> Option<(State<'_>, Observation<'_>)> {
        let (index, in_file) = (self.baseline.nearest?, self.records_in_file());
        let (added, window) = self.baseline.added_states();
        Some((State::each([in_file, added], window.values.len()).nth(index.into())?, window))
    }

    fn records_in_file(&self) -> &'a [u8] {
        self.model.learned().unwrap_or(Learned::NONE).records
    }

    /// The features that are furthest from that state.
    #[inline(never)]
    pub(super) fn explain_learned(&mut self) -> Cause {
        let nearest = self.nearest_learned();
        nearest
            .map_or(Cause::NONE, |(state, window)| score::largest(&mut state.deviations(&window)))
    }

    /// Notes that state, numbered after the trained ones, and gives the `score` for the trend.
    #[inline(never)]
    pub(super) fn enter_learned_state(&mut self, score: Score) -> Score {
        let first = self.model.trained_states() as u8;
        self.health.state = self.baseline.nearest.map(|index| index.saturating_add(first));
        self.nearest_learned().map_or(score, |(state, _)| times(score, state.trend_share()))
    }

    /// How far the unscaled feature at `index` is from its centre in the latest window, however far
    /// that is. Only a detector that observes for learned states knows.
    pub(super) fn observed(&mut self, index: usize) -> Option<i32> {
        let window = self.baseline.parts().observation;
        window.distance(index, *window.values.get(index)?)
    }

    /// The same for its mean in the nearest state. If that is a trained one, the back end must have
    /// written it out.
    pub(super) fn usual(&mut self, index: usize) -> Option<i32> {
        if self.is_in_learned_state() {
            let (state, window) = self.nearest_learned()?;
            return window.distance(index, state.mean(index)?);
        }
        let usual = *self.back_end.split().2.output.get(index)?;
        Some(self.model.contents.scales.get(index)?.distance(usual))
    }
}

/// The records of the states that lessons have added to those in the model file.
#[cfg(feature = "internals")]
pub fn added_states<'d>(detector: &'d mut Detector) -> &'d [u8] {
    detector.baseline.added_states().0
}

/// Whether the latest window is anomalous whatever the threshold, because scaling has clipped it.
#[cfg(feature = "internals")]
pub fn is_beyond_scale(detector: &Detector) -> bool {
    detector.back_end.is_clipped() && !detector.is_in_learned_state()
}
