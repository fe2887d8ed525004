//! Makes a detector, and scores windows that it has not seen: the evidence for its threshold.

use anyhow::Result;
use rayon::prelude::*;

use super::margins::Weighting;
use crate::data::Dataset;
use crate::findings::Finding;
use crate::fit::{Fitted, Fitter};
use crate::plan::neighbours::{quantile, spread_evenly};
use crate::plan::{Cpu, ScaledWindows, Split};
use crate::progress::{OnProgress, Progress};
use crate::quantize::{Parts, Scorer};

/// A single hold-out is large enough to have this many windows over the threshold,
const WINDOWS_OVER: f64 = 20.0;
/// but takes no more than this share from the fit.
const MOST_HELD: f64 = 0.25;
/// While a machine runs in, its distance from the centres counts next to nothing.
const RUNNING_IN_WEIGHT: f64 = 1.0 / 64.0;
/// Between two reports of progress, each thread fits this many folds. With one, the threads would
/// often wait for the slowest.
const FOLDS_PER_REPORT: usize = 2;
/// Balancing needs quantiles up to 99.5 %, for which this many windows of each fold are enough.
const BALANCING_WINDOWS: usize = 500;
/// Held back whole, a recording is a speed or a load of its own if its median window scores this
/// many times the threshold. The others show how a new recording of a known state will score.
const OWN_STATE: f64 = 1.5;
/// As many as a user will open and look at.
const UNUSUAL_RECORDINGS: usize = 3;

/// A detector, and how it scores what it has not seen.
pub struct Evidence {
    pub fitted: Fitted,
    pub scorer: Scorer,
    /// The integer misfits of windows that the model which scored them had not seen, in order.
    pub unseen: Vec<f64>,
    /// The index of each of those windows.
    pub unseen_windows: Vec<usize>,
    /// The misfits of some windows of every recording that was held back whole.
    pub unseen_recordings: Vec<f64>,
}

impl Evidence {
    /// The recordings whose median window came nearest to the misfit that is the `threshold`.
    pub fn unusual_recordings(
        &self,
        dataset: &Dataset,
        windows: &ScaledWindows,
        threshold: f64,
    ) -> Option<Finding> {
        let sources = self.unseen_windows.iter().map(|&window| windows.origins[window].source);
        let scored = Vec::from_iter(sources.zip(&self.unseen));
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

/// A model, and the windows that it has not seen.
struct Fold {
    scorer: Scorer,
    held: Vec<usize>,
    /// For some of those, the index and what the misfit is made of.
    parts: Vec<(usize, Parts)>,
}

/// For a network that was trained elsewhere, to which every window is unseen.
pub fn of_imported(fitted: Fitted, windows: &ScaledWindows, cpu: Cpu) -> Result<Evidence> {
    // Its one centre is the mean, whatever the seed.
    let scorer = Scorer::new(&fitted, (windows, &windows.all()), cpu, 0)?;
    let (unseen, unseen_windows) = (scorer.misfits(windows.rows.view()), windows.all());
    Ok(Evidence { fitted, scorer, unseen, unseen_windows, unseen_recordings: Vec::new() })
}

/// Fits a detector whose threshold is to allow this share of `false_alarms`.
pub fn of_fit(
    fitter: &Fitter,
    cpu: Cpu,
    false_alarms: f64,
    progress: &mut OnProgress,
) -> Result<Evidence> {
    let (windows, splitter) = (fitter.windows, fitter.windows.splitter());
    let quantize = |fitted: &Fitted, indices: &[usize]| {
        Scorer::new(fitted, (windows, indices), cpu, fitter.options.seed)
    };
    if !fitter.can_refit() {
        let share = (WINDOWS_OVER / false_alarms / windows.count() as f64).min(MOST_HELD);
        let Split { fit, held } = splitter.hold_out(&windows.all(), share);
        let (fitted, used) = fitter.fit(&fit, progress)?;
        let scorer = quantize(&fitted, &used)?;
        let (unseen, unseen_recordings) =
            (scorer.misfits(windows.select(&held).view()), Vec::new());
        return Ok(Evidence { fitted, scorer, unseen, unseen_windows: held, unseen_recordings });
    }

    // Each window is scored by a model that was fitted without it. The final model sees a little
    // more data than these, and so fits new windows no worse.
    let (fitted, used) = fitter.fit(&windows.all(), progress)?;
    let mut splits = splitter.folds();
    fitter.keep_known_states(&mut splits);
    let block_folds = splits.len();
    splits.extend(splitter.folds_by_recording());
    let mut folds = in_batches(&splits, progress, |Split { fit, held }| {
        let scorer = quantize(&fitter.refit(&fitted, fit)?, fit)?;
        let some = spread_evenly(held, BALANCING_WINDOWS);
        let parts = scorer.parts(windows.select(&some).view());
        Ok(Fold { scorer, held: held.clone(), parts: some.into_iter().zip(parts).collect() })
    })?;

    // A recording is judged whole where it can be, and otherwise block by block.
    let source = |window: usize| windows.origins[window].source;
    let whole = known_recordings(folds.split_at(block_folds), source);
    let counts =
        |fold: usize, window: usize| whole.contains(&source(window)) == (fold >= block_folds);
    let parts = folds.iter().enumerate().flat_map(|(index, fold)| {
        fold.parts.iter().filter(move |(window, _)| counts(index, *window)).map(|(_, parts)| *parts)
    });
    let mut scorer = quantize(&fitted, &used)?;
    let Weighting { mut margins, limit_misfit } =
        Weighting::of(&Vec::from_iter(parts), scorer.state_labels().max(1), windows.is_signal);
    if windows.is_running_in {
        margins.iter_mut().for_each(|margins| margins.weight *= RUNNING_IN_WEIGHT);
    }
    scorer.balance(&margins, limit_misfit);
    folds.iter_mut().for_each(|fold| fold.scorer.balance(&margins, limit_misfit));

    let unseen_recordings = Vec::from_iter(folds[block_folds..].iter().flat_map(|fold| {
        fold.scorer.misfits(windows.select(&spread_evenly(&fold.held, BALANCING_WINDOWS)).view())
    }));
    for (index, fold) in folds.iter_mut().enumerate() {
        fold.held.retain(|&window| counts(index, window));
    }
    let misfits = in_batches(&folds, progress, |fold| {
        Ok(fold.scorer.misfits(windows.select(&fold.held).view()))
    })?;
    let held = folds.iter().flat_map(|fold| fold.held.iter().copied());
    let mut unseen = Vec::from_iter(held.zip(misfits.into_iter().flatten()));
    unseen.sort_unstable_by_key(|&(window, _)| window);
    let (unseen_windows, unseen) = unseen.into_iter().unzip();
    Ok(Evidence { fitted, scorer, unseen, unseen_windows, unseen_recordings })
}

/// The sources that, held back whole, still look like something that the other recordings have.
fn known_recordings(
    (by_block, by_recording): (&[Fold], &[Fold]),
    source: impl Fn(usize) -> usize,
) -> Vec<usize> {
    let usual = Vec::from_iter(by_block.iter().flat_map(|fold| &fold.parts).map(|(_, it)| it));
    let threshold = |part: fn(&Parts) -> f64| {
        quantile(usual.iter().map(|parts| part(parts)), 0.99).max(f64::MIN_POSITIVE)
    };
    let (distance, others) = (threshold(|it| it.distance), threshold(|it| it.others));
    let score = |parts: &Parts| (parts.distance / distance).max((parts.others / others).powi(2));
    let recordings =
        by_recording.iter().flat_map(|fold| fold.parts.chunk_by(|a, b| source(a.0) == source(b.0)));
    let known = recordings
        .filter(|windows| quantile(windows.iter().map(|(_, parts)| score(parts)), 0.5) < OWN_STATE);
    known.map(|windows| source(windows[0].0)).collect()
}

/// Does the `work` for each of `items` on all threads, with reports of progress in between.
fn in_batches<T: Sync, R: Send>(
    items: &[T],
    progress: &mut OnProgress,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    for batch in items.chunks(FOLDS_PER_REPORT * rayon::current_num_threads()) {
        progress(Progress::Fitting { done: results.len(), total: items.len() })?;
        results.extend(batch.par_iter().map(&work).collect::<Result<Vec<_>>>()?);
    }
    Ok(results)
}
