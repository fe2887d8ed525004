//! The stretches of time in which the warning or the alarm was on, and what the sensor saw then.

use std::collections::VecDeque;

use misfit_core::internals::features_in_units;
use misfit_core::{Detector, Level, Model, Status, Verdict};

use super::outcome::Outcome;

/// The most episodes that are kept: the latest, and then the gravest and longest.
const KEPT: usize = 6;
/// An episode's beginning is the mean of this many windows, since one alone is noisy.
const FIRST_WINDOWS: usize = 32;

/// A window, and the file that it is from.
#[derive(Clone, Debug)]
pub struct Moment {
    /// The file's name.
    pub file: String,
    /// Where it is in the file, and its verdict.
    pub outcome: Outcome,
}

/// Windows in a row that have the warning or the alarm on. Each escalation begins another.
#[derive(Clone, Debug)]
pub struct Episode {
    /// Its first window.
    pub start: Moment,
    /// Its highest level. That is `Changed` for an alarm without a warning.
    pub level: Level,
    /// The first with the alarm on, if any has.
    pub alarm: Option<Moment>,
    /// Its last window.
    pub end: Outcome,
    /// How many it has.
    pub windows: usize,
    /// The samples of the window that raised the alarm, or else of the first; channels interleaved.
    pub samples: Vec<f32>,
    /// The features of its first windows.
    pub beginning: MeanFeatures,
    /// The features of all its windows.
    pub whole: MeanFeatures,
}

impl Episode {
    fn level_of(verdict: Verdict) -> Level {
        verdict.level.max(Level::Changed)
    }
}

/// The mean features of some windows, in the sensor's units or decibels.
#[derive(Clone, Debug, Default)]
pub struct MeanFeatures {
    /// One a feature, or none if there were no windows.
    pub values: Vec<f32>,
    /// How many windows there were.
    pub windows: usize,
}

impl MeanFeatures {
    fn add(&mut self, features: &[f32]) {
        self.values.resize(features.len(), 0.0);
        self.windows += 1;
        for (mean, value) in self.values.iter_mut().zip(features) {
            *mean += (value - *mean) / self.windows as f32;
        }
    }
}

/// The episodes that matter most, in the order of time.
#[derive(Default)]
pub struct Episodes {
    /// At most a few.
    pub kept: Vec<Episode>,
    /// How many there were.
    pub total: usize,
    open: Option<Episode>,
    latest_samples: VecDeque<f32>,
}

impl Episodes {
    /// Takes note of a row.
    pub(super) fn push(&mut self, model: &Model, values: &[f32]) {
        // An event may be longer than usual, and its verdict comes a little after its end.
        let rows = model.window() * if model.has_events() { 2 } else { 1 };
        if self.latest_samples.len() == rows * values.len() {
            self.latest_samples.drain(..values.len());
        }
        self.latest_samples.extend(values);
    }

    /// Considers the window that `detector` has just judged.
    pub(super) fn offer(&mut self, file: &str, outcome: Outcome, detector: &mut Detector) {
        let verdict = outcome.verdict;
        if !verdict.alarm && !verdict.warning {
            return self.close();
        }
        let level = Episode::level_of(verdict);
        if self.open.as_ref().is_some_and(|episode| level > episode.level) {
            self.close();
        }
        let moment = || Moment { file: file.to_owned(), outcome };
        let samples = || Vec::from_iter(self.latest_samples.iter().copied());
        let episode = self.open.get_or_insert_with(|| Episode {
            start: moment(),
            level,
            alarm: None,
            end: outcome,
            windows: 0,
            samples: samples(),
            beginning: MeanFeatures::default(),
            whole: MeanFeatures::default(),
        });
        (episode.end, episode.windows) = (outcome, episode.windows + 1);
        if verdict.alarm && episode.alarm.is_none() {
            (episode.alarm, episode.samples) = (Some(moment()), samples());
        }
        // A stop says nothing of what was wrong while it ran.
        let is_idle = verdict.standstill && episode.whole.windows > 0;
        if matches!(verdict.status, Status::Ok | Status::OutOfRange) && !is_idle {
            let features = Vec::from_iter(features_in_units(detector));
            episode.whole.add(&features);
            if episode.beginning.windows < FIRST_WINDOWS {
                episode.beginning.add(&features);
            }
        }
    }

    /// Ends the episode that is under way, if any.
    pub(super) fn close(&mut self) {
        self.total += usize::from(self.open.is_some());
        self.kept.extend(self.open.take());
        if self.kept.len() > KEPT {
            let weight = |&at: &usize| (self.kept[at].level, self.kept[at].windows);
            self.kept.remove((0..KEPT).rev().min_by_key(weight).expect("some are kept"));
        }
    }
}
