//! The default detector: nearest neighbours in a learned code, and limits for each state.
//!
//! ```text
//! windows and their states → metric (the code) → state (centres and limits)
//! ```
//!
//! The centres take whatever flash is left. A model of an image, or with no room for one state's
//! limits, gets the same code with a plain codebook.

mod metric;
mod state;

use anyhow::{Context, Result};
use metric::Metric;
use misfit_core::internals::States;
use ndarray::{Array2, Axis};
pub use state::State;

use super::{Balance, FitOptions, Fitted, Terms};
use crate::findings::Finding;
use crate::numeric::{FITTED_WINDOWS, members, sample_indices};
use crate::plan::{Budget, LinearSize, NoiseFloor, Plan, ScaledWindows};

/// A longer code would leave too little flash for centres. The residual covers the rest.
const LONGEST_CODE: usize = 32;
/// A code is shortened until there is room for this many centres for each of its values.
const CENTRES_PER_VALUE: usize = 4;
/// More centres, or more values in all of them, would cost more time than they gain.
const MOST_CENTRES: usize = 1024;
const MOST_CENTRE_VALUES: usize = 12_288;
/// A plain codebook has no radii to guard against stray windows, so its centres each need more.
const WINDOWS_PER_PLAIN_CENTRE: usize = 10;
/// It is also slower to search.
const MOST_PLAIN_CENTRES: usize = 128;
/// The states' limits may take one part in this many of the flash that is free for centres.
const STATES_SHARE: usize = 3;

/// What is settled on all the windows, so that fits to parts of them can be compared.
pub struct Design {
    examples: Array2<f32>,
    /// The window that each example is, ascending.
    windows: Vec<usize>,
    /// Each example's state.
    labels: Vec<usize>,
    floors: Vec<NoiseFloor>,
    size: LinearSize,
    seed: u64,
}

impl Design {
    /// Finds the largest model that the budget of `plan` allows.
    pub fn new(plan: &Plan, windows: &ScaledWindows, options: &FitOptions) -> Result<Self> {
        let (mut budget, asked) = (plan.budget(), options.centres.unwrap_or(MOST_CENTRES));
        budget.has_paths = options.variable_speed;
        let indices = sample_indices(windows.count(), FITTED_WINDOWS);
        let features = windows.floors.len();
        let largest = |states| largest_size(&budget, features, states, indices.len(), asked);

        let states = largest(1).filter(|_| !windows.is_image).map_or(0, |size| {
            let centres = size.centres * States::centre_len(size.code_len);
            let room = budget.spare_flash(size).map_or(usize::MAX, |spare| {
                1 + (centres + spare) / STATES_SHARE / States::state_len(features, size.code_len)
            });
            room.min(windows.states.count()).min(asked)
        });
        let size = largest(states).context("no model fits the budget; raise --flash or --ram")?;
        let label = |&window: &usize| windows.states.label_among(states.max(1), window);
        Ok(Self {
            examples: plan.with_clock_errors(windows, &indices),
            labels: indices.iter().map(label).collect(),
            windows: indices,
            floors: windows.floors.clone(),
            size,
            seed: options.seed,
        })
    }

    /// Fits to the windows with these ascending indices.
    pub fn fit(&self, windows: &[usize]) -> Fitted {
        let LinearSize { code_len, centres, states } = self.size;
        let examples = self.examples_among(windows);
        let rows = self.examples.select(Axis(0), &examples);
        let metric = Metric::fit(rows.view(), &self.floors, code_len);
        let mut findings = Vec::new();
        let terms = if states == 0 {
            findings.push(Finding::Score { centres, code_len, has_limits: false });
            Terms::Codebook { centres, balance: Balance::Whitened(metric.residual_weight) }
        } else {
            let labels = Vec::from_iter(examples.iter().map(|&example| self.labels[example]));
            let rows = Vec::from_iter(members(&labels).into_iter().map(|members| {
                let rows = Vec::from_iter(members.iter().map(|&member| examples[member]));
                (labels[members[0]], self.examples.select(Axis(0), &rows))
            }));
            let share = |rows: &Array2<f32>| rows.nrows() as f64 / examples.len() as f64;
            let states = state::fit_all(&rows, &metric, centres, self.seed);
            let centres = states.iter().map(|state| state.weights.len()).sum();
            findings.push(Finding::Score { centres, code_len, has_limits: true });
            findings.push(Finding::States(rows.iter().map(|(_, rows)| share(rows)).collect()));
            // A code that keeps every direction leaves only rounding to the residual.
            let residual_weight =
                if code_len < self.examples.ncols() { metric.residual_weight } else { 0.0 };
            Terms::States { states, residual_weight }
        };
        let (curve, warnings) = Default::default();
        Fitted { autoencoder: metric.autoencoder, terms, curve, findings, warnings }
    }

    fn examples_among(&self, windows: &[usize]) -> Vec<usize> {
        let is_among = |&example: &usize| windows.binary_search(&self.windows[example]).is_ok();
        (0..self.windows.len()).filter(is_among).collect()
    }
}

/// The longest code for so many `features` that leaves room for enough centres, or else the shortest, with
/// as many centres as fit. With no `states` they are those of a plain codebook.
fn largest_size(
    budget: &Budget,
    features: usize,
    states: usize,
    windows: usize,
    most_centres: usize,
) -> Option<LinearSize> {
    let supported = most_centres.min(if states == 0 {
        windows.div_ceil(WINDOWS_PER_PLAIN_CENTRE).min(MOST_PLAIN_CENTRES)
    } else {
        windows
    });
    let with_code = |code_len: usize| {
        let most = supported.min(MOST_CENTRES).min(MOST_CENTRE_VALUES / code_len);
        let sizes = (states.max(1)..=most).map(|centres| LinearSize { code_len, centres, states });
        let sizes = Vec::from_iter(sizes);
        sizes[..sizes.partition_point(|&size| budget.allows(size))].last().copied()
    };
    // Kernels work on four rows at a time, so the lengths in between would cost the same.
    let longest = features.min(LONGEST_CODE);
    let lengths = (1..=longest.div_ceil(4)).rev().map(|fours| (4 * fours).min(longest));
    let sizes = Vec::from_iter(lengths.filter_map(with_code));
    let has_enough =
        |size: &&LinearSize| size.centres >= supported.min(CENTRES_PER_VALUE * size.code_len);
    sizes.iter().find(has_enough).or(sizes.last()).copied()
}
