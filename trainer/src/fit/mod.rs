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
pub mod descent;
pub mod imported;
pub(crate) mod kmeans;
mod linalg;
pub mod network;
mod noise;
mod options;
mod spectrum;
mod subspace;
#[cfg(test)]
mod tests;
mod widths;

use anyhow::{Result, ensure};
pub use auto::State;
use ndarray::ArrayView2;
use network::Autoencoder;
pub use noise::Noise;
pub use options::{FitOptions, Kind, Loss};

use crate::findings::{Finding, Warning};
use crate::plan::{Budget, LinearSize, ScaledWindows, Split};
use crate::progress::{Epoch, OnProgress};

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
pub struct Fitted {
    /// The result.
    pub autoencoder: Autoencoder,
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

/// Fits the kind of model that `options` describe to any part of some windows. The same arguments
/// give the same bits, whatever the number of threads.
pub(crate) struct Fitter<'a> {
    pub options: &'a FitOptions,
    pub windows: &'a ScaledWindows,
    budget: Budget<'a>,
    /// For the default kind.
    design: Option<auto::Design>,
}

impl<'a> Fitter<'a> {
    pub fn new(
        options: &'a FitOptions,
        windows: &'a ScaledWindows,
        budget: Budget<'a>,
    ) -> Result<Self> {
        if !options.layers.is_empty() {
            budget.check_network(&options.layers, options.kind() == Kind::Vae, NETWORK_CENTRES)?;
        }
        let design =
            (options.kind() == Kind::Auto).then(|| auto::Design::new(windows, &budget, options));
        Ok(Self { options, windows, budget, design: design.transpose()? })
    }

    /// The windows of a signal that are in a state which neither lasts nor recurs.
    pub fn in_rare_states(&self) -> Vec<usize> {
        let design = self.design.as_ref().filter(|_| self.windows.is_signal);
        design.map_or(Vec::new(), |design| design.in_rare_states(self.windows))
    }

    /// Fits a model to the windows with these indices. Also gives those that its weights rest on.
    pub fn fit(
        &self,
        indices: &[usize],
        progress: &mut OnProgress,
    ) -> Result<(Fitted, Vec<usize>)> {
        let (options, windows) = (self.options, self.windows);
        let fitted = match &self.design {
            Some(design) => design.fit(indices),
            None if options.kind().has_closed_form() => {
                subspace::fit(options, windows.select(indices).view(), self.layer_bytes())?
            }
            None => return self.descend(indices, progress),
        };
        Ok((fitted, indices.to_vec()))
    }

    /// Whether [`Self::refit`] is quick, and gives models whose scores can be compared. Networks
    /// from different starts score on different scales.
    pub fn can_refit(&self) -> bool {
        match self.options.kind() {
            Kind::Auto => true,
            kind => {
                let (count, features) = self.windows.rows.dim();
                kind.has_closed_form()
                    && count < MANY_WINDOWS
                    && count.min(features) <= LARGEST_REFITTED
            }
        }
    }

    /// Fits a model of the same size as `like` to other windows.
    pub fn refit(&self, like: &Fitted, indices: &[usize]) -> Result<Fitted> {
        if let Some(design) = &self.design {
            return Ok(design.fit(indices));
        }
        // Fewer windows may span fewer directions.
        let rank = like.autoencoder.decoder[0].weights.ncols().min(indices.len() - 1);
        let (kind, layers) = (self.options.kind(), vec![rank]);
        let options = FitOptions { kind, layers, ..FitOptions::default() };
        subspace::fit(&options, self.windows.select(indices).view(), None)
    }

    /// Stops holding back the windows of a state that a fit would not know at all, unless most are.
    pub fn keep_known_states(&self, splits: &mut [Split]) {
        let Some(design) = self.design.as_ref().filter(|_| self.windows.is_signal) else { return };
        let known = Vec::from_iter(splits.iter().map(|it| design.known_states(&it.fit, &it.held)));
        if 2 * known.iter().map(Vec::len).sum::<usize>() > self.windows.count() {
            splits.iter_mut().zip(known).for_each(|(split, known)| split.held = known);
        }
    }

    fn descend(
        &self,
        indices: &[usize],
        progress: &mut OnProgress,
    ) -> Result<(Fitted, Vec<usize>)> {
        let share = VALIDATION_SHARE.min(MOST_VALIDATION_WINDOWS / self.windows.count() as f64);
        let Split { fit, held } = match indices.len() {
            ..FEWEST_FOR_VALIDATION => Split { fit: indices.to_vec(), held: Vec::new() },
            _ => self.windows.splitter().hold_out(indices, share),
        };
        let (training, validation) = (self.windows.select(&fit), self.windows.select(&held));
        let (training, validation) = (training.view(), validation.view());
        let examples = Examples { training, validation, is_image: self.windows.is_image };
        Ok((descent::fit(self.options, examples, self.layer_bytes(), progress)?, fit))
    }

    /// The flash for layers whose widths the options leave open. An eighth is kept back for what
    /// the sum of plain layers misses: a variational model's second head, the padding before each
    /// layer, and the centres of a code that is longer than usual.
    fn layer_bytes(&self) -> Option<usize> {
        let usual = LinearSize { code_len: USUAL_CODE_LEN, centres: NETWORK_CENTRES, states: 0 };
        self.budget.layer_bytes(usual).map(|bytes| bytes * 7 / 8)
    }
}
