//! The training windows' features, from the front end that runs on the device.

use anyhow::{Result, ensure};
use misfit_core::internals::{Arena, FrontEnd};
use ndarray::{Array2, Axis};

use super::neighbours::spread_evenly;
use super::resample::Resampler;
use super::scaled::scale_rows;
use super::{Plan, Scaling, outliers, scaling};
use crate::data::Dataset;
use crate::progress::{OnProgress, Progress, ROWS_PER_REPORT};
use crate::words;

/// The fewest windows that can be split into some to fit and some to judge by.
const MIN_WINDOWS: usize = 4;
/// More windows than this teach nothing new, and more values would not fit in memory.
const MAX_WINDOWS: usize = 200_000;
const MAX_VALUES: usize = 64_000_000;
/// When windows must be left out, this many in succession are kept or left together. The alarm
/// rule is chosen from how high scores follow one another, and no rule spans more.
const THINNING_BLOCK: usize = 64;
/// A wandering clock is tried on at most this many runs of windows, each at most this long. With half
/// of them used, that is about half of the windows that a fit looks at.
const CLOCK_RUNS: usize = 192;
const CLOCK_RUN_WINDOWS: usize = 32;
/// Its error swings through its range once in this many window lengths: slowly enough to be nearly
/// steady within one.
const CLOCK_PERIOD: f64 = 21.0;
/// Each run starts this share of a swing after the last. The golden ratio spreads them most evenly.
const CLOCK_PHASE_STEP: f64 = 0.618;

/// Where a window comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub source: usize,
    /// Its first row in the dataset.
    pub row: usize,
}

/// Unscaled features, one row a window, in the order of time.
pub struct Windows {
    pub features: Array2<i32>,
    pub origins: Vec<Origin>,
    /// The windows left out for a reading out of range, and the channel that has it.
    pub glitches: Vec<(Origin, usize)>,
    /// The windows left out for being unlike the rest.
    pub outliers: Vec<Origin>,
}

/// Streams each unbroken stretch of rows through the front end. If that makes very many windows,
/// an even share of them is kept.
pub fn extract(plan: &Plan, progress: &mut OnProgress) -> Result<Windows> {
    let (dataset, sampling, recipe) = (plan.dataset, &plan.sampling(), &plan.recipe());
    let length = usize::from(sampling.window);
    let width = dataset.layout.count * recipe.features_per_channel(sampling.window);
    let most = MAX_WINDOWS.min(MAX_VALUES / width);
    let thinning = dataset.window_count(length, sampling.hop as usize).div_ceil(most);
    let mut is_kept = (0..).map(|window: usize| (window / THINNING_BLOCK).is_multiple_of(thinning));

    let mut memory = vec![0; FrontEnd::words(sampling, recipe)];
    let mut scratch = vec![0; FrontEnd::scratch_words(sampling, recipe)];
    let mut front_end = FrontEnd::new(sampling, recipe, &mut Arena(&mut memory));
    let (mut features, mut origins, mut glitches) = (Vec::new(), Vec::new(), Vec::new());
    for stretch in &dataset.stretches {
        front_end.restart();
        for (index, row) in stretch.rows.clone().zip(dataset.rows(stretch.rows.clone())) {
            if index.is_multiple_of(ROWS_PER_REPORT) {
                progress(Progress::Reading { done: stretch.source, total: dataset.sources.len() })?;
            }
            if !front_end.push(row) {
                continue;
            }
            let is_wild = dataset.wild_rows.range(index + 1 - length..=index).next().is_some();
            if is_kept.next() == Some(false) || is_wild {
                front_end.skip(&mut scratch);
                continue;
            }
            let origin = Origin { source: stretch.source, row: index + 1 - length };
            match front_end.extract(&mut scratch, |channel, _| features.extend(channel)) {
                None => origins.push(origin),
                Some(fault) => {
                    glitches.push((origin, fault.channel.into()));
                    features.truncate(origins.len() * width);
                }
            }
        }
    }
    check_enough(dataset, origins.len(), length)?;
    let features = Array2::from_shape_vec((origins.len(), width), features)?;
    Ok(Windows { features, origins, glitches, outliers: Vec::new() })
}

/// Every other one of some of the windows at `origins`, by its index, with the features that a
/// sensor whose clock is slightly off would give.
pub fn with_wandering_clock(plan: &Plan, origins: &[Origin]) -> Vec<(usize, Vec<i32>)> {
    let (sampling, recipe) = (&plan.sampling(), &plan.recipe());
    let (length, hop) = (usize::from(sampling.window), sampling.hop as usize);
    let mut memory = vec![0; FrontEnd::words(sampling, recipe)];
    let mut scratch = vec![0; FrontEnd::scratch_words(sampling, recipe)];
    let mut front_end = FrontEnd::new(sampling, recipe, &mut Arena(&mut memory));

    // Windows that follow on in one stretch share rows, or have only skipped ones between them.
    let all = Vec::from_iter(0..origins.len());
    let follows = |&a: &usize, &b: &usize| {
        origins[a].row + hop == origins[b].row
            && plan.dataset.stretch_of(origins[a].row).rows.contains(&origins[b].row)
    };
    let runs = Vec::from_iter(all.chunk_by(follows).flat_map(|run| run.chunks(CLOCK_RUN_WINDOWS)));
    let most_runs = CLOCK_RUNS * CLOCK_RUN_WINDOWS * runs.len() / origins.len();
    let (resampler, mut versions) = (Resampler::new(), Vec::new());
    for (number, run) in spread_evenly(&runs, most_runs).into_iter().enumerate() {
        let rows = origins[run[0]].row..origins[run[run.len() - 1]].row + length;
        let rows = Vec::from_iter(plan.dataset.rows(rows));
        let (period, phase) = (CLOCK_PERIOD * length as f64, CLOCK_PHASE_STEP * number as f64);
        let mut windows = run.iter();
        front_end.restart();
        for row in resampler.with_wandering_clock(&rows, period, phase).chunks(rows[0].len()) {
            if front_end.push(row) {
                let mut features = Vec::new();
                let fault = front_end.extract(&mut scratch, |channel, _| features.extend(channel));
                let window = windows.next().filter(|&window| window % 2 == 1 && fault.is_none());
                versions.extend(window.map(|&window| (window, features)));
            }
        }
    }
    versions
}

fn check_enough(dataset: &Dataset, windows: usize, length: usize) -> Result<()> {
    ensure!(
        windows >= MIN_WINDOWS,
        "the data makes {} of {}, and training needs at least {MIN_WINDOWS}; {}",
        words::count(windows, "window"),
        words::count(length, "row"),
        match dataset.typical_stretch() {
            _ if !dataset.wild_rows.is_empty() => format!(
                "the rest hold error codes or other wild readings, as in {}, so check the sensor \
                 or give --keep-all",
                words::count(dataset.wild_rows.len(), "row")
            ),
            _ if length == 1 => "record more".into(),
            rows if rows < length => format!(
                "its unbroken stretches have about {rows} rows, so record longer ones or use a \
                 shorter --window"
            ),
            _ => "record more, or use a shorter --window".into(),
        }
    );
    Ok(())
}

impl Windows {
    /// Moves the windows that are unlike the rest, and those that share rows with one, to `outliers`.
    pub fn set_outliers_aside(&mut self, plan: &Plan) {
        let (scales, tolerances) =
            scaling::scales(self.features.view(), plan.units(), Scaling::Standard);
        let rows = scale_rows(self.features.clone(), &scales);
        let (length, hop) = (usize::from(plan.choice.window), plan.choice.hop as usize);
        let apart = plan.choice.is_signal.then_some(length.div_ceil(hop));
        let slacks = Vec::from_iter(tolerances.iter().map(|tolerance| tolerance.slack));
        let found = outliers::find(rows.view(), apart, &slacks);

        let starts = Vec::from_iter(found.iter().map(|&window| self.origins[window].row));
        let shares_rows = |origin: &Origin| {
            let next = starts.partition_point(|&start| start + length <= origin.row);
            starts.get(next).is_some_and(|&start| start < origin.row + length)
        };
        let kept = (0..self.origins.len()).filter(|&window| !shares_rows(&self.origins[window]));
        let kept = Vec::from_iter(kept);
        // Windows that overlap very much could take most of short data with them.
        if 2 * kept.len() > self.origins.len() {
            self.features = self.features.select(Axis(0), &kept);
            (self.outliers, self.origins) = self.origins.iter().copied().partition(shares_rows);
        }
    }
}
