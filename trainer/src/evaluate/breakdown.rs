//! The shares over the threshold, broken down by threshold and by file.

use misfit_core::Status;
use serde::Serialize;

use super::evaluation::{Evaluation, Track};
use super::outcome::Outcome;

/// The thresholds that are tried. Scores grow as a power of a fault's size, so these grow by factors.
const THRESHOLDS: [f64; 8] = [0.25, 0.5, 0.7, 1.0, 1.5, 2.0, 4.0, 10.0];

/// What `misfit tune --threshold` would give.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct AtThreshold {
    /// The score that would become 1.0.
    pub threshold: f64,
    /// The share of normal windows over it.
    pub false_alarm_rate: Option<f64>,
    /// The share of anomalous windows over it.
    pub detection_rate: Option<f64>,
}

/// The figures of one recording.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FileFigures {
    /// Its name.
    pub file: String,
    /// Windows known to be normal.
    pub normal_windows: usize,
    /// Windows known to be anomalous.
    pub anomalous_windows: usize,
    /// The share of normal windows over the threshold.
    pub false_alarm_rate: Option<f64>,
    /// The share of anomalous windows over the threshold.
    pub detection_rate: Option<f64>,
    /// The middle score of all its windows.
    pub median_score: f32,
    /// The highest.
    pub max_score: f32,
    /// The row at which the alarm first came on, if it did.
    pub first_alarm_row: Option<u64>,
}

/// The share that `is_over` among those of the `outcomes` whose truth is `anomalous`, if there are any.
pub(super) fn share<'a>(
    outcomes: impl Iterator<Item = &'a Outcome>,
    anomalous: bool,
    is_over: impl Fn(&Outcome) -> bool,
) -> Option<f64> {
    let of_kind = outcomes.filter(|outcome| outcome.anomalous == Some(anomalous));
    let (over, all) =
        of_kind.fold((0, 0), |(over, all), o| (over + u64::from(is_over(o)), all + 1));
    (all > 0).then(|| over as f64 / f64::from(all))
}

impl AtThreshold {
    pub(super) fn table(evaluation: &Evaluation) -> Vec<Self> {
        let row = |threshold: f64| {
            // A sensor fault is over any threshold.
            let is_over = |&Outcome { verdict, .. }: &Outcome| {
                f64::from(verdict.score.to_f32()) > threshold
                    || (verdict.anomalous && verdict.status != Status::Ok)
            };
            let [false_alarm_rate, detection_rate] =
                [false, true].map(|anomalous| share(evaluation.outcomes(), anomalous, is_over));
            Self { threshold, false_alarm_rate, detection_rate }
        };
        THRESHOLDS.map(row).to_vec()
    }
}

impl FileFigures {
    /// Sums up a track, which has at least one window.
    pub(super) fn of(Track { name, outcomes, .. }: &Track) -> Self {
        let count = |kind| outcomes.iter().filter(|o| o.anomalous == Some(kind)).count();
        let over = |kind| share(outcomes.iter(), kind, |outcome| outcome.verdict.anomalous);
        let mut scores = Vec::from_iter(outcomes.iter().map(|outcome| outcome.verdict.score));
        scores.sort_unstable();
        Self {
            file: name.clone(),
            normal_windows: count(false),
            anomalous_windows: count(true),
            false_alarm_rate: over(false),
            detection_rate: over(true),
            median_score: scores[scores.len() / 2].to_f32(),
            max_score: scores[scores.len() - 1].to_f32(),
            first_alarm_row: outcomes.iter().find(|o| o.verdict.alarm).map(|outcome| outcome.row),
        }
    }
}
