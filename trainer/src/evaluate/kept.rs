//! Keeps a few windows in full, to show what the network made of them.

use anyhow::Result;
use misfit_core::{Detector, Status};

use super::outcome::Outcome;

/// The most normal windows that are kept.
const KEPT: usize = 256;

/// One window's features and their reconstruction, in the sensor's units or decibels.
#[derive(Clone, Debug)]
pub struct KeptWindow {
    /// The recording that it is from.
    pub file: String,
    /// Where it is, and its verdict.
    pub outcome: Outcome,
    /// The network's input.
    pub features: Vec<f32>,
    /// The network's output.
    pub reconstruction: Vec<f32>,
}

/// The highest-scoring window, and an even sample of the normal ones in bounded memory.
pub struct KeptWindows {
    feature_count: usize,
    worst: Option<KeptWindow>,
    normal: Vec<KeptWindow>,
    /// One normal window in `stride` is kept.
    stride: u64,
    seen: u64,
}

impl KeptWindows {
    pub(super) fn new(feature_count: usize) -> Self {
        Self { feature_count, worst: None, normal: Vec::new(), stride: 1, seen: 0 }
    }

    /// Considers the window that `detector` has just judged.
    pub(super) fn offer(
        &mut self,
        file: &str,
        outcome: Outcome,
        detector: &mut Detector<'_>,
    ) -> Result<()> {
        let verdict = outcome.verdict;
        if !matches!(verdict.status, Status::Ok | Status::OutOfRange) {
            return Ok(());
        }
        let count = self.feature_count;
        let mut take = || -> Result<KeptWindow> {
            let (mut features, mut reconstruction) = (vec![0.0; count], vec![0.0; count]);
            detector.features(&mut features)?;
            detector.reconstruct(&mut reconstruction)?;
            Ok(KeptWindow { file: file.to_owned(), outcome, features, reconstruction })
        };
        if self.worst.as_ref().is_none_or(|worst| verdict.score > worst.outcome.verdict.score) {
            self.worst = Some(take()?);
        }
        if outcome.anomalous == Some(false) {
            if self.seen.is_multiple_of(self.stride) {
                self.normal.push(take()?);
            }
            self.seen += 1;
            if self.normal.len() == KEPT {
                self.normal = self.normal.drain(..).step_by(2).collect();
                self.stride *= 2;
            }
        }
        Ok(())
    }

    /// The window with the highest score.
    pub fn worst(&self) -> Option<&KeptWindow> {
        self.worst.as_ref()
    }

    /// The normal window with the median score.
    pub fn typical(&self) -> Option<&KeptWindow> {
        let mut ranked: Vec<&KeptWindow> = self.normal.iter().collect();
        ranked.sort_by_key(|window| window.outcome.verdict.score);
        ranked.get(ranked.len() / 2).copied()
    }

    /// The mean and standard deviation of a feature in normal windows.
    pub fn spread(&self, feature: usize) -> (f64, f64) {
        let count = self.normal.len().max(1) as f64;
        let values = || self.normal.iter().map(|window| f64::from(window.features[feature]));
        let mean = values().sum::<f64>() / count;
        (mean, (values().map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt())
    }
}
