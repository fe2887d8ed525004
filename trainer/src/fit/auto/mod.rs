//! The default detector: nearest neighbours in a learned code, and limits for each state.
//!
//! ```text
//! windows → metric (the code) → grouping (the states) → state (centres and limits)
//! ```
//!
//! The centres take whatever flash is left. A model of an image, or with no
//! room for one state's limits gets the same code with a plain codebook.

mod grouping;
mod metric;
mod rare;
mod state;

use anyhow::{Context, Result};
use metric::Metric;
use misfit_core::internals::States;
use ndarray::{Array2, Axis};
pub use state::State;

use super::{Balance, FitOptions, Fitted, Terms};
use crate::findings::Finding;
use crate::plan::{Budget, LinearSize, ScaledWindows, Tolerance};

/// A longer code would leave too little flash for centres. The residual covers the rest.
const LONGEST_CODE: usize = 32;
/// A plant's channels are tied by its physics, which shows in the directions that vary least. So
/// slow data keeps every direction, up to this many.
const LONGEST_SLOW_CODE: usize = States::MAX_CODE_LEN;
/// A code is shortened until there is room for this many centres for each of its values.
const CENTRES_PER_VALUE: usize = 4;
/// More centres, or more values in all of them, would cost more time than they gain.
const MOST_CENTRES: usize = 1024;
const MOST_CENTRE_VALUES: usize = 12_288;
/// A plain codebook has no radii to guard against stray windows, so its centres each need more.
const WINDOWS_PER_PLAIN_CENTRE: usize = 10;
/// It is also slower to search.
const MOST_PLAIN_CENTRES: usize = 128;
/// The most states, and the most of the free flash that their limits may take.
const MOST_STATES: usize = 16;
const STATES_SHARE: usize = 3;
/// A state needs this many windows before a fit can be said to know it.
const FEWEST_TO_KNOW: usize = 3;

/// What is settled on all the windows, so that fits to parts of them can be compared.
pub struct Design {
    examples: Array2<f32>,
    /// The window that each example is, ascending.
    windows: Vec<usize>,
    /// Each example's state.
    labels: Vec<usize>,
    tolerances: Vec<Tolerance>,
    size: LinearSize,
    is_table: bool,
    seed: u64,
}

impl Design {
    /// Finds the states, and the largest model that the `budget` allows.
    pub fn new(windows: &ScaledWindows, budget: &Budget, options: &FitOptions) -> Result<Self> {
        let (seed, asked) = (options.seed, options.centres.unwrap_or(MOST_CENTRES));
        let (indices, examples) = windows.examples();
        let tolerances = windows.tolerances.clone();
        let features = tolerances.len();
        let keeps_all = windows.is_slow && features <= LONGEST_SLOW_CODE;
        let longest = if keeps_all { features } else { features.min(LONGEST_CODE) };
        let largest = |states| largest_size(budget, longest, states, indices.len(), asked);

        let mut labels = vec![0; indices.len()];
        let size = match largest(1).filter(|_| !windows.is_image) {
            None => largest(0),
            Some(size) => {
                let free = size.centres * States::centre_len(size.code_len);
                let room = budget.spare_flash(size).map_or(usize::MAX, |spare| {
                    1 + (free + spare) / STATES_SHARE / States::state_len(features, size.code_len)
                });
                let most = room.min(MOST_STATES).min(asked);
                // A window's other version belongs to the same state, so states are found without.
                let rows = windows.select(&indices);
                let resolutions = Vec::from_iter(tolerances.iter().map(|it| it.resolution()));
                let (codes, _) = Metric::fit(rows.view(), &tolerances, longest).encode(rows.view());
                labels = grouping::states(rows.view(), codes.view(), &resolutions, most, seed);
                let with_passages = grouping::members(&labels).len() + 1;
                if windows.is_signal && largest(with_passages).is_some() {
                    grouping::set_passages_apart(rows.view(), &resolutions, &mut labels);
                }
                largest(grouping::members(&labels).len())
            }
        };
        let size = size.context("no model fits the budget; raise --flash or --ram")?;
        let is_table = !windows.is_signal;
        Ok(Self { examples, windows: indices, labels, tolerances, size, is_table, seed })
    }

    /// Fits to the windows with these ascending indices.
    pub fn fit(&self, windows: &[usize]) -> Fitted {
        let LinearSize { code_len, centres, states } = self.size;
        let examples = self.examples_among(windows);
        let rows = self.examples.select(Axis(0), &examples);
        let metric = Metric::fit(rows.view(), &self.tolerances, code_len);
        let mut findings = Vec::new();
        let terms = if states == 0 {
            findings.push(Finding::Score { centres, code_len, has_limits: false });
            Terms::Codebook { centres, balance: Balance::Whitened(metric.residual_weight) }
        } else {
            let labels = Vec::from_iter(examples.iter().map(|&example| self.labels[example]));
            let rows = Vec::from_iter(grouping::members(&labels).into_iter().map(|members| {
                let rows = Vec::from_iter(members.iter().map(|&member| examples[member]));
                (labels[members[0]], self.examples.select(Axis(0), &rows))
            }));
            let share = |rows: &Array2<f32>| rows.nrows() as f64 / examples.len() as f64;
            let mut states = state::fit_all(&rows, &metric, centres, self.seed);
            state::mark_strict(&mut states, &self.tolerances, self.is_table);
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

    /// Those of `held` whose state is also among the windows that are `fitted`. The others would
    /// show how a new state scores, and not how a known one does.
    pub fn known_states(&self, fitted: &[usize], held: &[usize]) -> Vec<usize> {
        let mut counts = [0; MOST_STATES + 1];
        self.examples_among(fitted)
            .into_iter()
            .for_each(|example| counts[self.labels[example]] += 1);
        held.iter().copied().filter(|&at| counts[self.label(at)] >= FEWEST_TO_KNOW).collect()
    }

    /// A window's state: its own if it is an example, or else the next example's.
    fn label(&self, window: usize) -> usize {
        let next = self.windows.partition_point(|&other| other < window);
        self.labels[next.min(self.labels.len() - 1)]
    }

    fn examples_among(&self, windows: &[usize]) -> Vec<usize> {
        let is_among = |&example: &usize| windows.binary_search(&self.windows[example]).is_ok();
        (0..self.windows.len()).filter(is_among).collect()
    }
}

/// The longest code up to `longest` that leaves room for enough centres, or else the shortest, with
/// as many centres as fit. With no `states` they are those of a plain codebook.
fn largest_size(
    budget: &Budget,
    longest: usize,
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
    let lengths = (1..=longest.div_ceil(4)).rev().map(|fours| (4 * fours).min(longest));
    let sizes = Vec::from_iter(lengths.filter_map(with_code));
    let has_enough = |size: &&LinearSize| {
        size.centres >= supported.min(CENTRES_PER_VALUE * size.code_len.min(LONGEST_CODE))
    };
    sizes.iter().find(has_enough).or(sizes.last()).copied()
}
