//! Scores windows by models that have not seen them, which is what a threshold can rest on.

use rayon::prelude::*;

use super::margins;
use crate::data::Dataset;
use crate::findings::Finding;
use crate::fit::Fit;
use crate::fit::network::Step;
use crate::numeric::{SAMPLE_SIZE, quantile, spread_evenly};
use crate::plan::ScaledWindows;
use crate::quantize::{Quantized, Weighting};

/// As many as a user will open and look at.
const UNUSUAL_RECORDINGS: usize = 3;

/// What the windows that were held back say about a model.
pub struct HeldBack {
    pub weighting: Weighting,
    /// Their integer misfits with that weighting, in the order of time.
    pub misfits: Vec<f64>,
    /// The index of each.
    windows: Vec<usize>,
}

impl HeldBack {
    /// Scores the `windows` that each of the `fits` held back, by its twin among the `models`.
    pub fn score(fits: &[Fit<impl Step>], models: &[Quantized], windows: &ScaledWindows) -> Self {
        let folds = || models.par_iter().zip(fits).map(|(model, fit)| (model, &fit.split.held));
        let parts = folds().flat_map_iter(|(model, held)| {
            model.parts(windows.with_offsets(&spread_evenly(held, SAMPLE_SIZE)).view())
        });
        let parts: Vec<_> = parts.collect();
        let weighting = margins::weighting(&parts, windows.states.count(), windows.is_signal);

        let scored = folds().flat_map_iter(|(model, held)| {
            held.iter()
                .copied()
                .zip(model.scorer(&weighting).misfits(windows.with_offsets(held).view()))
        });
        let mut scored: Vec<_> = scored.collect();
        scored.sort_unstable_by_key(|&(window, _)| window);
        let (windows, misfits) = scored.into_iter().unzip();
        Self { weighting, misfits, windows }
    }

    /// The recordings whose median window came nearest to the misfit that is the `threshold`.
    pub fn unusual_recordings(
        &self,
        dataset: &Dataset,
        windows: &ScaledWindows,
        threshold: f64,
    ) -> Option<Finding> {
        let sources = self.windows.iter().map(|&window| windows.origins[window].source);
        let scored = Vec::from_iter(sources.zip(&self.misfits));
        let mut medians = Vec::from_iter(scored.chunk_by(|a, b| a.0 == b.0).map(|recording| {
            let median = quantile(recording.iter().map(|(_, misfit)| **misfit), 0.5);
            (dataset.sources[recording[0].0].clone(), median / threshold)
        }));
        medians.sort_by(|a, b| b.1.total_cmp(&a.1));
        // Only a minority can be unusual.
        medians.truncate(UNUSUAL_RECORDINGS.min(medians.len() / 3));
        (!medians.is_empty()).then_some(Finding::UnusualRecordings(medians))
    }
}
