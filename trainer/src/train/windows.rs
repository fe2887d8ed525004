//! The training windows' features, computed by the code that runs on the device.

use misfit_core::internals::features::Recipe;
use misfit_core::internals::{Arena, Sampling, Window};
use ndarray::Array2;

use super::corpus::Corpus;

/// More windows than this teach nothing new, and more values would not fit in memory.
const MAX_WINDOWS: usize = 200_000;
const MAX_VALUES: usize = 64_000_000;
/// When windows must be left out, this many in succession are kept or left, so that bursts show.
const STRETCH: usize = 64;

/// Where a window comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub source: usize,
    /// Its first row in the corpus.
    pub row: usize,
}

/// Unscaled features, one row a window, in the order of time.
pub struct Windows {
    pub features: Array2<i32>,
    pub origins: Vec<Origin>,
    /// The windows left out for a wild reading, and the channel that has it.
    pub glitches: Vec<(Origin, usize)>,
}

/// Cuts the corpus into windows, evenly thinned if there are very many.
pub fn cut(corpus: &Corpus, sampling: &Sampling, recipe: Recipe) -> Windows {
    let (length, hop) = (usize::from(sampling.window), sampling.hop as usize);
    let per_channel = recipe.features_per_channel(sampling.window);
    let width = corpus.layout.count * per_channel;
    let thinning = corpus.window_count(length, hop).div_ceil(MAX_WINDOWS.min(MAX_VALUES / width));

    let mut memory = vec![0; Window::words(sampling)];
    let mut window = Window::new(sampling, &mut Arena(&mut memory));
    let mut scratch = vec![0; recipe.scratch_words(sampling.window)];
    let (mut features, mut origins, mut glitches) = (Vec::new(), Vec::new(), Vec::new());
    let all = corpus.runs.iter().flat_map(|run| {
        let starts = run.rows.start..(run.rows.end + 1).saturating_sub(length);
        starts.step_by(hop).map(|row| Origin { source: run.source, row })
    });
    for (_, origin) in
        all.enumerate().filter(|(index, _)| (index / STRETCH).is_multiple_of(thinning))
    {
        window.clear();
        for row in corpus.rows(origin.row..origin.row + length) {
            window.push(row);
        }
        if let Some(fault) = window.inspect() {
            glitches.push((origin, fault.channel.into()));
            continue;
        }
        let start = features.len();
        features.resize(start + width, 0);
        for (samples, out) in window.channels().zip(features[start..].chunks_mut(per_channel)) {
            recipe.extract(samples, out, &mut scratch);
        }
        origins.push(origin);
    }
    let features =
        Array2::from_shape_vec((origins.len(), width), features).expect("rows are whole");
    Windows { features, origins, glitches }
}
