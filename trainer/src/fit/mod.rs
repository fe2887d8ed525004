//! From scaled windows to a float autoencoder, by one of four methods.
//!
//! | module | kinds |
//! | --- | --- |
//! | `auto` | The default detector. |
//! | `subspace` | PCA and SVD, which have a closed form. |
//! | [`descent`] | Every network that is trained by gradient descent. |
//! | [`imported`] | A network that another tool trained. |
//!
//! Each gives a [`Fitted`], and the later stages do not know which.

mod auto;
pub mod curve;
pub mod descent;
pub mod imported;
mod linalg;
pub mod network;
mod noise;
pub mod operator;
mod options;
mod spectrum;
mod subspace;
#[cfg(test)]
pub(crate) mod tests;
pub mod ties;
mod widths;

use anyhow::{Result, ensure};
pub use auto::State;
use ndarray::ArrayView2;
use network::{Autoencoder, Layer};
pub use noise::Noise;
pub use options::{Covariance, FitOptions, Kind, Loss};
use rayon::prelude::*;

use crate::findings::{Finding, Warning};
use crate::plan::{Budget, LinearSize, Plan, ScaledWindows, Split};
use crate::progress::{Epoch, OnProgress, Progress};

/// The codes of any kind but the default get this many centres, which is enough to tell when a code
/// is far from all,
const NETWORK_CENTRES: usize = 8;
/// unless a centre would then rest on fewer windows than this.
const WINDOWS_PER_CENTRE: usize = 50;
/// The longest code that such a kind gets by default, images aside.
const USUAL_CODE_LEN: usize = 16;
/// With this many windows a hold-out costs little, and fitting PCA once a fold would cost much.
const MANY_WINDOWS: usize = 10_000;
/// So would decomposing a matrix with a longer side than this, whose cost grows with its cube.
const LARGEST_REFITTED: usize = 700;
/// Early stopping is judged on this share of the windows, but on no more than are needed for a
/// steady loss, and not at all if so few would be left to it that the loss would be noise.
const VALIDATION_SHARE: f64 = 0.1;
const MOST_VALIDATION_WINDOWS: f64 = 1000.0;
const FEWEST_FOR_VALIDATION: usize = 30;
/// A single hold-out is large enough to have this many windows over the threshold,
const WINDOWS_OVER: f64 = 20.0;
/// but takes no more than this share from the fit.
const MOST_HELD: f64 = 0.25;

/// The examples to learn from, one a row, in scaled units.
#[derive(Clone, Copy, Debug)]
pub struct Examples<'a> {
    /// What the weights are fitted to.
    pub training: ArrayView2<'a, f32>,
    /// Decides when to stop. If it is empty the training rows decide.
    pub validation: ArrayView2<'a, f32>,
    /// Whether the features are pixels.
    pub is_image: bool,
}

impl Examples<'_> {
    fn check(&self) -> Result<()> {
        let (count, features) = self.training.dim();
        ensure!(features > 0, "the examples have no features; give at least one column");
        ensure!(count >= 2, "training needs at least 2 examples and has {count}; record more data");
        ensure!(
            self.training.iter().chain(&self.validation).all(|value| value.is_finite()),
            "a feature is not a finite number; remove the rows that hold NaN or infinity"
        );
        Ok(())
    }
}

/// A float autoencoder, how to score with it, and what was learned about the data on the way.
#[derive(Clone, Debug)]
pub struct Fitted<S = Layer> {
    /// The result.
    pub autoencoder: Autoencoder<S>,
    /// What the score is made of.
    pub terms: Terms,
    /// The loss after each epoch; empty unless it was trained by descent.
    pub curve: Vec<Epoch>,
    /// Facts for the summary.
    pub findings: Vec<Finding>,
    /// Reasons to doubt the result.
    pub warnings: Vec<Warning>,
}

/// What is added to the reconstruction error to make a score.
#[derive(Clone, Debug)]
pub enum Terms {
    /// The distance from the nearest of some centres, which are yet to be placed among the codes.
    Codebook {
        /// The most that there may be.
        centres: usize,
        /// How to weigh the two.
        balance: Balance,
    },
    /// The distance from the centres of these states, and their limits.
    States {
        /// At least one.
        states: Vec<State>,
        /// What brings the squared reconstruction error to the code's units.
        residual_weight: f64,
    },
}

/// How the residual and the distance from the nearest centre are weighed.
#[derive(Clone, Copy, Debug)]
pub enum Balance {
    /// The code is in units of normal scatter, and this factor brings the squared residual to them.
    Whitened(f64),
    /// The score is the reconstruction error, with enough of the distance to catch far-away codes.
    Residual,
}

impl Fitted {
    /// An autoencoder that is scored by its reconstruction error, fitted to this many `examples`.
    fn new(autoencoder: Autoencoder, examples: usize, findings: Vec<Finding>) -> Self {
        let centres = NETWORK_CENTRES.min(examples.div_ceil(WINDOWS_PER_CENTRE));
        let (curve, warnings) = Default::default();
        let terms = Terms::Codebook { centres, balance: Balance::Residual };
        Self { autoencoder, terms, curve, findings, warnings }
    }
}

/// A model, the windows that its weights rest on, and some that it has not seen.
pub(crate) struct Fit<S = Layer> {
    pub fitted: Fitted<S>,
    pub split: Split,
}

/// Fits the kind of model that `options` describe. The first fit is the model itself, and any others
/// stand in for it, each without some windows. Together they hold back enough windows to set a
/// threshold for this share of `false_alarms`.
///
/// The same arguments give the same bits, whatever the number of threads.
pub(crate) fn fit(
    options: &FitOptions,
    plan: &Plan,
    windows: &ScaledWindows,
    false_alarms: f64,
    progress: &mut OnProgress,
) -> Result<Vec<Fit>> {
    let (kind, budget) = (options.kind(), plan.budget());
    if !options.layers.is_empty() {
        budget.check_network(&options.layers, kind == Kind::Vae, NETWORK_CENTRES)?;
    }
    if kind == Kind::Auto {
        let design = auto::Design::new(plan, windows, options)?;
        let model = design.fit(&windows.all());
        return with_folds(model, windows, progress, |indices| Ok(design.fit(indices)));
    }

    let layer_bytes = layer_bytes(&budget);
    let subspace = |options: &FitOptions, indices: &[usize], layer_bytes| {
        subspace::fit(options, windows.select(indices).view(), layer_bytes)
    };
    let (count, features) = windows.rows.dim();
    if kind.has_closed_form() && count < MANY_WINDOWS && count.min(features) <= LARGEST_REFITTED {
        let model = subspace(options, &windows.all(), layer_bytes)?;
        let rank = model.autoencoder.decoder[0].weights.ncols();
        return with_folds(model, windows, progress, |indices| {
            // Fewer windows may span fewer directions.
            let layers = vec![rank.min(indices.len() - 1)];
            subspace(&FitOptions { kind, layers, ..FitOptions::default() }, indices, None)
        });
    }

    // Networks from different starts score on different scales, so none can stand in for another.
    let share = (WINDOWS_OVER / false_alarms / count as f64).min(MOST_HELD);
    let Split { fit, held } = windows.splitter().hold_out(&windows.all(), share);
    let (fitted, fit) = match kind.has_closed_form() {
        true => (subspace(options, &fit, layer_bytes)?, fit),
        false => descend(options, windows, &fit, layer_bytes, progress)?,
    };
    Ok(vec![Fit { fitted, split: Split { fit, held } }])
}

/// The `model` of all windows, and one that `refit` makes for each fold. The model has seen a little
/// more data than those, and so fits new windows no worse.
fn with_folds(
    model: Fitted,
    windows: &ScaledWindows,
    progress: &mut OnProgress,
    refit: impl Fn(&[usize]) -> Result<Fitted> + Sync,
) -> Result<Vec<Fit>> {
    let mut fits = vec![Fit { fitted: model, split: Split { fit: windows.all(), held: vec![] } }];
    let splits = windows.splitter().folds();
    // With one fold a thread between reports, the threads would often wait for the slowest.
    for batch in splits.chunks(2 * rayon::current_num_threads()) {
        progress(Progress::Fitting { done: fits.len() - 1, total: splits.len() })?;
        let fold = |split: &Split| Ok(Fit { fitted: refit(&split.fit)?, split: split.clone() });
        fits.extend(batch.par_iter().map(fold).collect::<Result<Vec<_>>>()?);
    }
    Ok(fits)
}

/// Trains a network on the windows with these indices. Also gives those that its weights rest on.
fn descend(
    options: &FitOptions,
    windows: &ScaledWindows,
    indices: &[usize],
    layer_bytes: Option<usize>,
    progress: &mut OnProgress,
) -> Result<(Fitted, Vec<usize>)> {
    let share = VALIDATION_SHARE.min(MOST_VALIDATION_WINDOWS / windows.count() as f64);
    let Split { fit, held } = match indices.len() {
        ..FEWEST_FOR_VALIDATION => Split { fit: indices.to_vec(), held: Vec::new() },
        _ => windows.splitter().hold_out(indices, share),
    };
    let (training, validation) = (windows.select(&fit), windows.select(&held));
    let (training, validation) = (training.view(), validation.view());
    let examples = Examples { training, validation, is_image: windows.is_image };
    Ok((descent::fit(options, examples, layer_bytes, progress)?, fit))
}

/// The flash for layers whose widths the options leave open. An eighth is kept back for what the sum
/// of plain layers misses: a variational model's second head, the padding before each layer, and the
/// centres of a code that is longer than usual.
fn layer_bytes(budget: &Budget) -> Option<usize> {
    let usual = LinearSize { code_len: USUAL_CODE_LEN, centres: NETWORK_CENTRES, states: 0 };
    budget.layer_bytes(usual).map(|bytes| bytes * 7 / 8)
}
