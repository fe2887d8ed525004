//! The layers that training starts from.

use anyhow::{Result, bail, ensure};
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::posterior;
use crate::fit::network::{Activation, Layer};
use crate::fit::widths::within_budget;
use crate::fit::{Covariance, Examples, FitOptions, Kind};

/// More than any microcontroller holds, and hours of training.
const MOST_WEIGHTS: usize = 50_000_000;
/// Training holds each weight, Adam's two moments, two gradients, and the best weight twice.
const FLOATS_PER_WEIGHT: usize = 7;

/// The encoder's layers and then as many of the decoder's, with random weights.
///
/// A variational code layer is wider: it is the head of a [`posterior`].
pub(super) fn initial_layers(
    options: &FitOptions,
    examples: Examples,
    budget_bytes: Option<usize>,
) -> Result<Vec<Layer>> {
    let features = examples.training.ncols();
    let output = options.output(examples.is_image);
    check_reach(output, examples.training)?;

    let mut widths = options.layers.clone();
    if widths.is_empty() {
        widths = within_budget(default_widths(features, examples.is_image), features, budget_bytes);
    }
    let hidden = options.activation.unwrap_or(Activation::Relu);
    let depth = widths.len();
    widths.insert(0, features);

    let is_full = options.posterior == Some(Covariance::Full);
    check_size(&widths, is_full)?;

    let rng = &mut ChaCha8Rng::seed_from_u64(options.seed);
    let mut layers = Vec::new();
    for pair in widths[..depth].windows(2) {
        layers.push(random_layer(pair[0], pair[1], hidden, rng));
    }
    let (inputs, code) = (widths[depth - 1], widths[depth]);
    layers.push(match (options.kind, options.activation) {
        (Kind::Vae, _) if is_full => {
            posterior::with_correlations(&random_layer(inputs, 2 * code, Activation::Linear, rng))
        }
        (Kind::Vae, _) => random_layer(inputs, 2 * code, Activation::Linear, rng),
        (_, Some(activation)) if depth == 1 => random_layer(inputs, code, activation, rng),
        _ => random_layer(inputs, code, Activation::Linear, rng),
    });
    for pair in widths[1..].windows(2).rev() {
        layers.push(random_layer(pair[1], pair[0], hidden, rng));
    }
    let last = random_layer(widths[1], features, output, rng);
    layers.push(starting_at_the_mean(last, examples.training));
    Ok(layers)
}

/// Refuses, before anything is allocated, a network that cannot be trained.
fn check_size(widths: &[usize], has_correlations: bool) -> Result<()> {
    let mut weights: usize = widths.array_windows().map(|[a, b]| 2 * a * b).sum();
    if let ([.., inputs, code], true) = (widths, has_correlations) {
        weights += inputs * code * code / 2;
    }
    let (millions, floats) = (weights / 1_000_000, weights * FLOATS_PER_WEIGHT);
    ensure!(
        weights <= MOST_WEIGHTS,
        "these layers have {millions} million weights, and the limit is {} million; give --layers \
         fewer or narrower ones",
        MOST_WEIGHTS / 1_000_000
    );
    ensure!(
        Vec::<f32>::new().try_reserve_exact(floats).is_ok(),
        "training {millions} million weights needs {} MB of memory, which is not free; give \
         --layers fewer or narrower ones",
        floats * size_of::<f32>() / 1_000_000
    );
    Ok(())
}

/// Refuses an output that could never equal some of the data.
fn check_reach(output: Activation, rows: ArrayView2<f32>) -> Result<()> {
    let (name, reach, range) = match output {
        Activation::Linear => return Ok(()),
        Activation::Relu => ("relu", "0 and above", 0.0..=f32::MAX),
        Activation::Sigmoid => ("sigmoid", "0 to 1", 0.0..=1.0),
        Activation::Tanh => ("tanh", "-1 to 1", -1.0..=1.0),
    };
    let (low, high) = rows.fold((f32::MAX, f32::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    if !range.contains(&low) || !range.contains(&high) {
        bail!(
            "a {name} output reaches only {reach}, and the scaled data's range is \
             {low:.3} to {high:.3}; use --output linear with --loss mse"
        );
    }
    Ok(())
}

/// A hidden layer with room to bend the features, and a code too short to copy them.
fn default_widths(features: usize, is_image: bool) -> Vec<usize> {
    let (hidden, code) = if is_image { (128, 32) } else { (64, 16) };
    vec![(2 * features).clamp(16, hidden), features.div_ceil(4).min(code)]
}

/// Weights that keep the size of a signal about the same (Glorot and Bengio).
fn random_layer(
    inputs: usize,
    outputs: usize,
    activation: Activation,
    rng: &mut ChaCha8Rng,
) -> Layer {
    let limit = (6.0 / (inputs + outputs) as f32).sqrt();
    let weights =
        Array2::from_shape_simple_fn((outputs, inputs), || rng.random_range(-limit..limit));
    // A ReLU that is off for every example gets no gradient, so each starts slightly on.
    let bias = Array1::from_elem(outputs, if activation == Activation::Relu { 0.1 } else { 0.0 });
    Layer { weights, bias, activation }
}

/// Makes the last layer give nearly the mean example. Otherwise the first updates all push towards
/// that mean, and switch off hidden units for good on the way.
fn starting_at_the_mean(mut last: Layer, rows: ArrayView2<f32>) -> Layer {
    let mean = rows.sum_axis(Axis(0)) / rows.nrows() as f32;
    last.weights *= 0.1;
    last.bias = match last.activation {
        // The sigmoid's inverse, kept finite for a pixel that is always 0 or 1.
        Activation::Sigmoid => mean.mapv(|p| ((p + 1e-3) / (1.0 - p + 1e-3)).ln()),
        _ => mean,
    };
    last
}
