//! Fitting float autoencoders.
//!
//! PCA and SVD have a closed form (`subspace`). Every other kind is a list of layers (`shape`)
//! that one loop (`descent`) moves downhill, and differs from the rest only in its `objective`.

mod adam;
mod calculus;
mod contraction;
mod descent;
mod linalg;
mod noise;
mod objective;
mod options;
mod posterior;
mod shape;
mod subspace;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use ndarray::ArrayView2;

pub use descent::Epoch;
pub use linalg::{Covariance, Eigen, eigen};
pub use noise::Noise;
pub use options::{Kind, Loss, Options, Scaling};

use crate::network::Autoencoder;

/// The examples to learn from, one a row, scaled as [`Options::scaling`] asks.
#[derive(Clone, Copy, Debug)]
pub struct Examples<'a> {
    /// What the weights are fitted to.
    pub training: ArrayView2<'a, f32>,
    /// Decides when to stop. If it is empty the training rows decide.
    pub validation: ArrayView2<'a, f32>,
    /// Whether the features are pixels.
    pub is_image: bool,
}

/// A float autoencoder, and what was learned about the data on the way to it.
#[derive(Clone, Debug)]
pub struct Fitted {
    /// The result.
    pub autoencoder: Autoencoder,
    /// The loss after each epoch; empty for PCA and SVD.
    pub curve: Vec<Epoch>,
    /// Lines for the summary: a short label and plain words.
    pub findings: Vec<(&'static str, String)>,
    /// Reasons to doubt the result, each with the next step.
    pub warnings: Vec<String>,
}

/// Fits the kind of autoencoder that `options` describe; for [`Kind::Auto`], a plain one.
///
/// Widths that `options` leave open are chosen so that the quantized layers take about
/// `budget_bytes` at most. The same arguments give the same bits, whatever the number of threads.
pub fn fit(
    options: &Options,
    examples: Examples,
    budget_bytes: Option<usize>,
    progress: &mut dyn FnMut(Epoch),
) -> Result<Fitted> {
    options.check()?;
    let (count, features) = examples.training.dim();
    ensure!(features > 0, "the examples have no features; give at least one column");
    ensure!(count >= 2, "training needs at least 2 examples and has {count}; record more data");
    ensure!(
        examples.training.iter().chain(&examples.validation).all(|value| value.is_finite()),
        "a feature is not a finite number; remove the rows that hold NaN or infinity"
    );
    match options.kind() {
        Kind::Pca => subspace::pca(options, examples.training, budget_bytes),
        Kind::Svd => subspace::svd(options, examples.training, budget_bytes),
        _ => {
            let layers = shape::initial_layers(options, examples, budget_bytes)?;
            descent::descend(options, layers, examples, progress)
        }
    }
}
