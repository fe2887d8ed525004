//! The training windows' features, from the front end that runs on the device.

use anyhow::{Result, ensure};
use misfit_core::internals::features::Recipe;
use misfit_core::internals::network::ONE;
use misfit_core::internals::{Arena, FrontEnd, Sampling, Scale, scale_features};
use ndarray::{Array2, Axis};

use super::split::Splitter;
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
/// Centres and principal components have settled by this many windows.
const SAMPLED_WINDOWS: usize = 8000;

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
    origins: Vec<Origin>,
    glitches: Vec<(Origin, usize)>,
    length: usize,
}

/// The features as the network sees them, one row a window, in the order of time.
pub struct ScaledWindows {
    /// Every value is a whole number of 1/1024ths.
    pub rows: Array2<f32>,
    pub scales: Vec<Scale>,
    pub origins: Vec<Origin>,
    /// The windows left out for a wild reading, and the channel that has it.
    pub glitches: Vec<(Origin, usize)>,
    /// The dataset's rows in a window.
    length: usize,
}

/// Streams each unbroken stretch of rows through the front end. If that makes very many windows,
/// an even share of them is kept.
pub fn extract(
    dataset: &Dataset,
    sampling: &Sampling,
    recipe: &Recipe,
    progress: &mut OnProgress,
) -> Result<Windows> {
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
            if is_kept.next() == Some(false) {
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
    Ok(Windows { features, origins, glitches, length })
}

fn check_enough(dataset: &Dataset, windows: usize, length: usize) -> Result<()> {
    ensure!(
        windows >= MIN_WINDOWS,
        "the data makes {} of {}, and training needs at least {MIN_WINDOWS}; {}",
        words::count(windows, "window"),
        words::count(length, "row"),
        match dataset.typical_stretch() {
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
    /// Scales each column as the device does.
    pub fn scaled(self, scales: Vec<Scale>) -> ScaledWindows {
        let Self { features, origins, glitches, length } = self;
        let shape = features.raw_dim();
        let (mut values, mut scaled) =
            (features.into_raw_vec_and_offset().0, vec![0; scales.len()]);
        for row in values.chunks_mut(scales.len()) {
            scale_features(row, scales.iter().copied(), &mut scaled);
            row.iter_mut().zip(&scaled).for_each(|(value, &count)| *value = count.into());
        }
        // Collecting from the vector reuses its memory, which matters for large image sets.
        let values = values.into_iter().map(|count| count as f32 / f32::from(ONE)).collect();
        let rows = Array2::from_shape_vec(shape, values).expect("the shape is unchanged");
        ScaledWindows { rows, scales, origins, glitches, length }
    }
}

impl ScaledWindows {
    pub fn count(&self) -> usize {
        self.origins.len()
    }

    /// The index of every window.
    pub fn all(&self) -> Vec<usize> {
        (0..self.count()).collect()
    }

    pub fn splitter(&self) -> Splitter<'_> {
        Splitter { origins: &self.origins, window: self.length }
    }

    /// The rows of the windows with these indices.
    pub fn select(&self, windows: &[usize]) -> Array2<f32> {
        self.rows.select(Axis(0), windows)
    }

    /// The rows of at most [`SAMPLED_WINDOWS`] of `windows`, evenly spread.
    pub fn sample(&self, windows: &[usize]) -> Array2<f32> {
        let count = windows.len().min(SAMPLED_WINDOWS);
        self.select(&Vec::from_iter((0..count).map(|i| windows[i * windows.len() / count])))
    }
}
