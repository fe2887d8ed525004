//! The training windows as the network sees them.

use misfit_core::internals::Scale;
use ndarray::{Array2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::correlation::correlation_time;
use super::noise_floor::{NoiseFloor, noise_floors};
use super::split::Splitter;
use super::windows::{Origin, Windows, as_timed};
use super::{Plan, scaling};
use crate::screen::{self, States};

/// Scaled features, one row a window, in the order of time.
pub struct ScaledWindows {
    /// Every value is a whole number of 1/1024ths.
    pub rows: Array2<f32>,
    pub scales: Vec<Scale>,
    /// What the context took off each window before it was scaled. It has no rows if there is none.
    pub explained: Array2<i32>,
    /// Each feature's, in scaled units.
    pub floors: Vec<NoiseFloor>,
    pub origins: Vec<Origin>,
    pub states: States,
    /// The windows left out for a reading out of range, and the channel that has it.
    pub out_of_range: Vec<(Origin, usize)>,
    /// The windows left out for being unlike the rest.
    pub set_aside: Vec<Origin>,
    /// Whether they follow one another in time.
    pub is_signal: bool,
    /// Whether the features are pixels.
    pub is_image: bool,
    /// How many windows in succession make one independent one.
    pub correlation_time: usize,
    /// The dataset's rows in a window, and from one to the next.
    pub length: usize,
    hop: usize,
}

impl ScaledWindows {
    /// Screens the `windows`, and scales those that are kept, by the `given` scales if there are any.
    pub(super) fn new(
        windows: Windows,
        plan: &Plan,
        keep_all: bool,
        given: Option<Vec<Scale>>,
    ) -> Self {
        let Windows { mut features, origins, mut explained, out_of_range, .. } = windows;
        let is_signal = plan.choice.is_signal;
        let (length, hop) = (
            usize::from(plan.choice.window),
            as_timed(&plan.sampling(), &plan.recipe()).hop as usize,
        );
        let apart = is_signal.then_some(length.div_ceil(hop));
        let is_image = plan.dataset.layout.image.is_some();

        let floors = noise_floors(features.view(), &origins, plan);
        let unscreened = screen::Windows {
            features: features.view(),
            least_deviations: floors.iter().map(|floor| floor.deviation).collect(),
            starts: origins.iter().map(|origin| origin.row).collect(),
            length,
            // Each event is an example by itself, as a row of a table is.
            apart: apart.filter(|_| plan.recipe().event().is_none()),
            are_bursts: plan.dataset.is_bursts,
        };
        // An image that is unlike all others is as good an example as any.
        let (kept, states) = match is_image || given.is_some() {
            true => ((0..origins.len()).collect(), States::one(origins.len())),
            false => screen::windows(&unscreened, keep_all),
        };
        if kept.len() < origins.len() {
            features = features.select(Axis(0), &kept);
            if !explained.is_empty() {
                explained = explained.select(Axis(0), &kept);
            }
        }
        let set_aside = (0..origins.len()).filter(|window| kept.binary_search(window).is_err());

        let (scales, floors) = match given {
            Some(scales) => scaling::with_floors(scales, &floors),
            None => scaling::scales(features.view(), &floors, plan.units(), plan.scaling),
        };
        let rows = scaling::scale_rows(features, &scales);
        let least_deviations = floors.iter().map(|floor| floor.deviation);
        Self {
            correlation_time: apart
                .map_or(1, |apart| correlation_time(rows.view(), apart, least_deviations)),
            set_aside: set_aside.map(|window| origins[window]).collect(),
            origins: kept.iter().map(|&window| origins[window]).collect(),
            rows,
            scales,
            explained,
            floors,
            states,
            out_of_range,
            is_signal,
            is_image,
            length,
            hop,
        }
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
        let Self { origins, states, is_signal, .. } = self;
        Splitter { origins, labels: &states.labels, gap_rows, is_signal: *is_signal }
    }

    /// The rows of the windows with these indices.
    pub fn select(&self, windows: &[usize]) -> Array2<f32> {
        self.rows.select(Axis(0), windows)
    }

    /// The same as new recordings might give them, each with a random [`NoiseFloor::offset`]. A
    /// threshold that is set on these allows for levels that training never had.
    pub fn with_offsets(&self, windows: &[usize]) -> Array2<f32> {
        let mut rows = self.select(windows);
        let mut random = ChaCha8Rng::seed_from_u64(windows.first().map_or(0, |&at| at as u64));
        for (mut column, floor) in rows.columns_mut().into_iter().zip(&self.floors) {
            if floor.offset > 0.0 {
                column
                    .mapv_inplace(|it| it + floor.offset * random.sample::<f32, _>(StandardNormal));
            }
        }
        rows
    }
}
