//! Makes a detector, and scores windows that it has not seen: the evidence for its threshold.

use anyhow::Result;
use rayon::prelude::*;

use crate::fit::{Fitted, Fitter, Kind};
use crate::plan::{Cpu, ScaledWindows, Split};
use crate::progress::{OnProgress, Progress};
use crate::quantize::Scorer;

/// A single hold-out is large enough to have this many windows over the threshold,
const WINDOWS_OVER: f64 = 20.0;
/// but takes no more than this share from the fit.
const MOST_HELD: f64 = 0.25;
/// Between two reports of progress, each thread fits this many folds. With one, the threads would
/// often wait for the slowest.
const FOLDS_PER_REPORT: usize = 2;

/// A detector, and how it scores what it has not seen.
pub struct Evidence {
    pub fitted: Fitted,
    pub scorer: Scorer,
    /// The integer misfits of windows that the model which scored them had not seen, in order.
    pub unseen: Vec<f64>,
    /// The same with whole recordings held back, if that was tried.
    pub unseen_recordings: Vec<f64>,
}

/// For a network that was trained elsewhere, to which every window is unseen.
pub fn of_imported(fitted: Fitted, windows: &ScaledWindows, cpu: Cpu) -> Result<Evidence> {
    // Its one centre is the mean, whatever the seed.
    let scorer = Scorer::new(&fitted, windows.sample(&windows.all()).view(), cpu, 0)?;
    let unseen = scorer.misfits(windows.rows.view());
    Ok(Evidence { fitted, scorer, unseen, unseen_recordings: Vec::new() })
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
        Scorer::new(fitted, windows.sample(indices).view(), cpu, fitter.options.seed)
    };
    if !fitter.can_refit() {
        let share = (WINDOWS_OVER / false_alarms / windows.count() as f64).min(MOST_HELD);
        let Split { fit, held } = splitter.hold_out(&windows.all(), share);
        let (fitted, used) = fitter.fit(&fit, progress)?;
        let scorer = quantize(&fitted, &used)?;
        let unseen = scorer.misfits(windows.select(&held).view());
        return Ok(Evidence { fitted, scorer, unseen, unseen_recordings: Vec::new() });
    }

    let (fitted, used) = fitter.fit(&windows.all(), progress)?;
    let refit = |indices: &[usize]| quantize(&fitter.refit(&fitted, indices)?, indices);
    let unseen = cross_fit(windows, &splitter.folds(), refit, progress)?;
    // Only the default detector says whether recordings differ.
    let is_default = fitter.options.kind() == Kind::Auto;
    let by_recording = if is_default { splitter.folds_by_recording() } else { Vec::new() };
    let unseen_recordings = cross_fit(windows, &by_recording, refit, progress)?;
    Ok(Evidence { scorer: quantize(&fitted, &used)?, fitted, unseen, unseen_recordings })
}

/// Scores each window with a model that was fitted without it. The final model sees a little more
/// data than these, and so fits new windows no worse.
fn cross_fit(
    windows: &ScaledWindows,
    folds: &[Split],
    refit: impl Fn(&[usize]) -> Result<Scorer> + Sync,
    progress: &mut OnProgress,
) -> Result<Vec<f64>> {
    let score = |fold: &Split| Ok(refit(&fold.fit)?.misfits(windows.select(&fold.held).view()));
    let mut scored: Vec<Vec<f64>> = Vec::new();
    for batch in folds.chunks(FOLDS_PER_REPORT * rayon::current_num_threads()) {
        progress(Progress::Fitting { done: scored.len(), total: folds.len() })?;
        scored.extend(batch.par_iter().map(score).collect::<Result<Vec<_>>>()?);
    }
    let mut unseen = vec![0.0; folds.iter().map(|fold| fold.held.len()).sum()];
    for (fold, misfits) in folds.iter().zip(scored) {
        fold.held.iter().zip(misfits).for_each(|(&window, misfit)| unseen[window] = misfit);
    }
    Ok(unseen)
}
