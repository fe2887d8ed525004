//! The training windows as the network sees them.

use misfit_core::internals::network::ONE;
use misfit_core::internals::{Scale, scale_features};
use ndarray::{Array2, Axis};

use super::correlation::correlation_time;
use super::neighbours::spread_evenly;
use super::split::Splitter;
use super::tolerance::Tolerance;
use super::windows::{Origin, Windows};
use super::{Plan, outliers, scaling};

/// Centres and principal components have settled by this many windows.
const SAMPLED_WINDOWS: usize = 6000;

/// Scaled features, one row a window, in the order of time.
pub struct ScaledWindows {
    /// Every value is a whole number of 1/1024ths.
    pub rows: Array2<f32>,
    pub scales: Vec<Scale>,
    pub tolerances: Vec<Tolerance>,
    pub origins: Vec<Origin>,
    /// The windows left out for a reading out of range, and the channel that has it.
    pub glitches: Vec<(Origin, usize)>,
    /// The windows left out for being unlike the rest.
    pub outliers: Vec<Origin>,
    /// Whether they follow one another in time, and whether they are a process's levels.
    pub is_signal: bool,
    pub is_slow: bool,
    /// Whether the features are pixels.
    pub is_image: bool,
    /// Whether the machine grew quieter meanwhile, and so is to be judged by its limits alone.
    pub is_running_in: bool,
    /// How many windows in succession make one independent one.
    pub correlation_time: usize,
    /// The dataset's rows in a window, and from one to the next.
    pub length: usize,
    hop: usize,
    /// Other versions of the windows with these ascending indices, which are as normal as they.
    versions: (Vec<usize>, Array2<f32>),
}

impl ScaledWindows {
    pub(super) fn new(windows: Windows, plan: &Plan) -> Self {
        let Windows { features, origins, glitches, outliers } = windows;
        let (scales, tolerances) = scaling::scales(features.view(), plan.units(), plan.scaling);
        let rows = scale_rows(features, &scales);
        let (is_signal, is_slow) = (plan.choice.is_signal, plan.choice.is_slow);
        let (length, hop) = (usize::from(plan.choice.window), plan.choice.hop as usize);
        let slacks = tolerances.iter().map(|tolerance| tolerance.slack);
        Self {
            correlation_time: if is_signal {
                correlation_time(rows.view(), length.div_ceil(hop), slacks)
            } else {
                1
            },
            versions: (Vec::new(), Array2::zeros((0, scales.len()))),
            length,
            hop,
            is_image: plan.dataset.layout.image.is_some(),
            rows,
            scales,
            tolerances,
            origins,
            glitches,
            outliers,
            is_signal,
            is_slow,
            is_running_in: false,
        }
    }

    /// Takes other versions of some windows: each one's index, and its unscaled features.
    pub(super) fn add_versions(&mut self, versions: Vec<(usize, Vec<i32>)>) {
        let (indices, features): (Vec<_>, Vec<_>) = versions.into_iter().unzip();
        let features =
            Array2::from_shape_vec((indices.len(), self.scales.len()), features.concat());
        self.versions = (indices, scale_rows(features.expect("rows are whole"), &self.scales));
    }

    /// The windows of those `groups` of indices that neither last nor recur.
    pub fn too_rare(&self, groups: Vec<Vec<usize>>) -> Vec<usize> {
        outliers::too_rare(
            groups,
            self.count(),
            self.outliers.len(),
            self.length.div_ceil(self.hop),
        )
    }

    /// Moves the windows with these ascending indices to the outliers. The scales stay as they are.
    pub fn set_aside(&mut self, windows: &[usize]) {
        let mut kept = self.all();
        kept.retain(|window| windows.binary_search(window).is_err());
        self.outliers.extend(windows.iter().map(|&window| self.origins[window]));
        self.outliers.sort_by_key(|origin| origin.row);
        self.origins = kept.iter().map(|&window| self.origins[window]).collect();
        self.rows = self.select(&kept);

        let (varied, versions) = &self.versions;
        let renumbered = |(version, window)| Some((version, kept.binary_search(window).ok()?));
        let (staying, varied): (Vec<_>, _) =
            varied.iter().enumerate().filter_map(renumbered).unzip();
        self.versions = (varied, versions.select(Axis(0), &staying));
    }

    pub fn count(&self) -> usize {
        self.origins.len()
    }

    /// The index of every window.
    pub fn all(&self) -> Vec<usize> {
        (0..self.count()).collect()
    }

    pub fn splitter(&self) -> Splitter<'_> {
        // A window half a correlation time away is still much like the one that is held back.
        let gap_rows = self.length.max(self.correlation_time / 2 * self.hop);
        Splitter { origins: &self.origins, gap_rows, is_signal: self.is_signal }
    }

    /// The rows of the windows with these indices.
    pub fn select(&self, windows: &[usize]) -> Array2<f32> {
        self.rows.select(Axis(0), windows)
    }

    /// The rows of at most [`SAMPLED_WINDOWS`] of `windows`, evenly spread.
    pub fn sample(&self, windows: &[usize]) -> Array2<f32> {
        self.select(&spread_evenly(windows, SAMPLED_WINDOWS))
    }

    /// About as many windows from all of them, by index and as rows. A window that has another
    /// version gives that one in its place: both together would look like a recurrence.
    pub fn examples(&self) -> (Vec<usize>, Array2<f32>) {
        let (varied, versions) = &self.versions;
        let plain =
            Vec::from_iter((0..self.count()).filter(|at| varied.binary_search(at).is_err()));
        let most = SAMPLED_WINDOWS - varied.len().min(SAMPLED_WINDOWS / 2);
        let mut indices = [spread_evenly(&plain, most), varied.clone()].concat();
        indices.sort_unstable();
        let mut rows = self.select(&indices);
        for (window, mut row) in indices.iter().zip(rows.rows_mut()) {
            if let Ok(version) = varied.binary_search(window) {
                row.assign(&versions.row(version));
            }
        }
        (indices, rows)
    }
}

/// Scales each column as the device does.
pub(super) fn scale_rows(features: Array2<i32>, scales: &[Scale]) -> Array2<f32> {
    let shape = features.raw_dim();
    let (mut values, mut scaled) = (features.into_raw_vec_and_offset().0, vec![0; scales.len()]);
    for row in values.chunks_mut(scales.len()) {
        scale_features(row, scales.iter().copied(), &mut scaled);
        row.iter_mut().zip(&scaled).for_each(|(value, &count)| *value = count.into());
    }
    // Collecting from the vector reuses its memory, which matters for large image sets.
    let values = values.into_iter().map(|count| count as f32 / f32::from(ONE)).collect();
    Array2::from_shape_vec(shape, values).expect("the shape is unchanged")
}
