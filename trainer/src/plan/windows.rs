//! The training windows' features, from the front end that runs on the device.

use std::ops::Range;

use anyhow::{Result, ensure};
use misfit_core::internals::features::Recipe;
use misfit_core::internals::{Arena, FrontEnd, Sampling};
use ndarray::Array2;

use super::Plan;
use super::front_end::FeatureChoice;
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

/// Where a window comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub source: usize,
    /// Its first row in the dataset. An event has only that of its verdict.
    pub row: usize,
}

/// Unscaled features, one row a window, in the order of time.
pub struct Windows {
    pub features: Array2<i32>,
    pub origins: Vec<Origin>,
    /// The windows that follow one another with none left out in between.
    pub runs: Vec<Range<usize>>,
    /// What the context has taken off the features. It has no rows if there is none.
    pub explained: Array2<i32>,
    /// The windows left out for a reading out of range, and the channel that has it.
    pub out_of_range: Vec<(Origin, usize)>,
}

/// Streams each unbroken stretch of rows through the front end. If that makes very many windows,
/// an even share of them is kept.
pub fn extract(plan: &Plan, progress: &mut OnProgress) -> Result<Windows> {
    let (dataset, sampling, recipe) = (plan.dataset, &plan.sampling(), &plan.recipe());
    let length = usize::from(sampling.window);
    let width = dataset.layout.count * recipe.features_per_channel(sampling.window);
    let most = MAX_WINDOWS.min(MAX_VALUES / width);
    let (event, hop) = (recipe.event(), as_timed(sampling, recipe).hop as usize);
    let thinning = dataset.window_count(length, hop).div_ceil(most);
    let mut is_kept = (0..).map(|window: usize| (window / THINNING_BLOCK).is_multiple_of(thinning));

    let mut memory = vec![0; FrontEnd::words(sampling, recipe)];
    let mut scratch = vec![0; FrontEnd::scratch_words(sampling, recipe)];
    let mut front_end = FrontEnd::new(sampling, recipe, &mut Arena(&mut memory));
    let (mut features, mut origins, mut out_of_range) = (Vec::new(), Vec::new(), Vec::new());
    for stretch in &dataset.stretches {
        front_end.restart();
        for (index, row) in stretch.rows.clone().zip(dataset.rows(stretch.rows.clone())) {
            if index.is_multiple_of(ROWS_PER_REPORT) {
                progress(Progress::Reading { done: stretch.source, total: dataset.sources.len() })?;
            }
            let is_full = front_end.push(row);
            let is_due = event.map_or(is_full, |event| {
                let mut trigger = front_end.trigger(event);
                let is_told = event.rule().is_told == 1 && index + 1 == stretch.rows.end;
                // An event that is overdue is no example of a normal one.
                (trigger.take_row() || (is_told && trigger.end())) && !trigger.is_overdue()
            });
            if !is_due {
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
                    out_of_range.push((origin, fault.channel.into()));
                    features.truncate(origins.len() * width);
                }
            }
        }
    }
    ensure!(
        event.is_none() || origins.len() >= MIN_WINDOWS,
        "the data holds {}, and training needs at least {MIN_WINDOWS}; record more",
        words::count(origins.len(), "whole event")
    );
    check_enough(dataset, origins.len(), length)?;
    let features = Array2::from_shape_vec((origins.len(), width), features)?;
    let follows = |a: &Origin, b: &Origin| {
        event.is_none() && a.row + hop == b.row && dataset.stretch_of(a.row).rows.contains(&b.row)
    };
    let runs = origins.chunk_by(follows).scan(0, |end, run| {
        *end += run.len();
        Some(*end - run.len()..*end)
    });
    Ok(Windows {
        runs: runs.collect(),
        features,
        origins,
        explained: Array2::default((0, 0)),
        out_of_range,
    })
}

/// The sampling, with the hop from one verdict to the next. For events that is not the window's.
pub fn as_timed<'a>(sampling: &Sampling<'a>, recipe: &Recipe) -> Sampling<'a> {
    Sampling { hop: recipe.event().map_or(sampling.hop, |event| event.rule().period), ..*sampling }
}

/// The features that `choice` makes of one window's `rows`, with nothing before it.
pub fn features_of(plan: &Plan, choice: &FeatureChoice, rows: &[&[f32]]) -> Vec<i32> {
    let (recipe, mut features) = (choice.recipe(), vec![0; plan.feature_count()]);
    let sizes = recipe.sizes(choice.window);
    let mut scratch = vec![0; sizes.scratch_words];
    for (index, out) in features.chunks_mut(sizes.features).enumerate() {
        let samples = rows.iter().map(|row| plan.channels[index].sample(row[index]));
        let samples = samples.map(|sample| sample.clamp(i16::MIN.into(), i16::MAX.into()) as i16);
        let state = &mut vec![0; sizes.state_words];
        recipe.extract(&Vec::from_iter(samples), state, out, &mut scratch);
    }
    features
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
