//! Trains on one data set, and judges the model on its test data.

use std::path::Path;

use anyhow::{Context, Result};
use misfit_core::Status;
use misfit_trainer::evaluate::Ranking;

use crate::trial::{Trial, percent};

/// How well a detector tells test windows apart.
#[derive(Clone, Copy)]
pub struct Detection {
    pub auc: f64,
    /// The normal windows over the threshold, in per cent.
    pub false_alarms: f64,
    /// The anomalous ones, likewise.
    pub caught: f64,
}

impl Detection {
    /// The mean AUC, the median false alarms and the mean share caught; None of no sets.
    pub fn over_sets(sets: impl Iterator<Item = Self>) -> Option<Self> {
        let mut sets = Vec::from_iter(sets);
        sets.sort_by(|a, b| a.false_alarms.total_cmp(&b.false_alarms));
        let middle = [sets.len().checked_sub(1)? / 2, sets.len() / 2];
        let mean = |of: fn(&Self) -> f64| sets.iter().map(of).sum::<f64>() / sets.len() as f64;
        Some(Self {
            auc: mean(|set| set.auc),
            false_alarms: sets[middle[0]].false_alarms.midpoint(sets[middle[1]].false_alarms),
            caught: mean(|set| set.caught),
        })
    }
}

/// What one set's model achieves and costs.
#[derive(Clone, Copy)]
pub struct Figures {
    pub detection: Detection,
    /// The normal windows during which the alarm is on, in per cent.
    pub needless_alarm: f64,
    pub bytes: usize,
    pub seconds: f64,
}

impl Figures {
    /// `folder` holds `train.csv` and a labelled `test.csv`, or `train`, `test/normal` and
    /// `test/anomaly`.
    pub fn of(folder: &Path, flags: &str) -> Result<Self> {
        let is_table = folder.join("train.csv").exists();
        let (train, tests): (_, &[_]) = match is_table {
            true => ("train.csv", &[("test.csv", None)]),
            false => ("train", &[("test/normal", Some(false)), ("test/anomaly", Some(true))]),
        };
        let trial = Trial::train(&[folder.join(train)], flags)?;
        let mut windows = Vec::new();
        for &(part, label) in tests {
            let scored = trial.score(&[folder.join(part)], is_table.then_some("anomaly"))?;
            // A gap is a report of lost samples, and no window.
            let scored = scored.into_iter().filter(|it| it.verdict.status != Status::Gap);
            windows.extend(scored.filter_map(|it| Some((it.verdict, label.or(it.label)?))));
        }

        let scores = windows.iter().map(|(it, label)| (u64::from(it.score.to_bits()), *label));
        let auc = Ranking::new(scores).context("the test data needs both labels")?.auc();
        let [false_alarms, caught] = [false, true].map(|wanted| {
            percent(windows.iter().filter(|it| it.1 == wanted).map(|it| it.0.anomalous))
        });
        Ok(Self {
            detection: Detection { auc, false_alarms, caught },
            needless_alarm: percent(windows.iter().filter(|it| !it.1).map(|it| it.0.alarm)),
            bytes: trial.trained.file.bytes().len(),
            seconds: trial.seconds,
        })
    }
}
