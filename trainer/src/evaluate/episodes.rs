//! The stretches of time in which the warning or the alarm was on, and what the sensor saw then.

use std::collections::VecDeque;

use misfit_core::internals::features_in_units;
use misfit_core::{Detector, Model, Status};

use super::outcome::Outcome;

/// The most episodes that are kept: the longest.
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

/// Windows in a row that have the warning or the alarm on.
#[derive(Clone, Debug)]
pub struct Episode {
    /// Its first window.
    pub start: Moment,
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

/// The longest episodes, in the order of time.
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
        if self.latest_samples.len() == model.window() * values.len() {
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
        let moment = || Moment { file: file.to_owned(), outcome };
        let samples = || Vec::from_iter(self.latest_samples.iter().copied());
        let episode = self.open.get_or_insert_with(|| Episode {
            start: moment(),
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
        if matches!(verdict.status, Status::Ok | Status::OutOfRange) {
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
            let shortest = (0..self.kept.len()).rev().min_by_key(|&at| self.kept[at].windows);
            self.kept.remove(shortest.expect("some are kept"));
        }
    }
}
