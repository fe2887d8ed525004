//! The float autoencoder that every kind of model lowers to, before it is quantized.

use std::f32::consts::{LN_2, LOG2_E};

use ndarray::{Array1, Array2, ArrayView2};

use super::operator::Operator;

/// The function that ends a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    /// The identity.
    Linear,
    /// `max(x, 0)`.
    Relu,
    /// `1 / (1 + exp(-x))`.
    Sigmoid,
    /// The hyperbolic tangent.
    Tanh,
}

impl Activation {
    /// The function's value at `x`.
    #[inline]
    pub fn apply(self, x: f32) -> f32 {
        match self {
            Self::Linear => x,
            Self::Relu => x.max(0.0),
            Self::Sigmoid => 1.0 / (1.0 + exp(-x)),
            Self::Tanh => 2.0 / (1.0 + exp(-2.0 * x)) - 1.0,
        }
    }
}

/// `e^x` for `x` held within ±40, to 3 parts in a million. Unlike `f32::exp` it vectorises.
#[inline]
fn exp(x: f32) -> f32 {
    /// Adding this rounds to an integer, which it leaves in the low bits.
    const ROUNDER: f32 = (3 << 22) as f32;
    let x = x.clamp(-40.0, 40.0);
    let octaves = x * LOG2_E + ROUNDER;
    let r = x - (octaves - ROUNDER) * LN_2;
    let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    let power_of_two = f32::from_bits(octaves.to_bits().wrapping_add(127) << 23);
    (1.0 + r * (1.0 + r * (0.5 + r * tail))) * power_of_two
}

/// `activation(weights · input + bias)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    /// One row an output.
    pub weights: Array2<f32>,
    /// One value an output.
    pub bias: Array1<f32>,
    /// Applied to each output.
    pub activation: Activation,
}

impl Layer {
    /// The outputs for `rows`, which hold one example each.
    pub fn apply(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let sums = rows.dot(&self.weights.t()) + &self.bias;
        // A loop for each activation, so that each is vectorised.
        match self.activation {
            Activation::Linear => sums,
            Activation::Relu => sums.mapv_into(|x| Activation::Relu.apply(x)),
            Activation::Sigmoid => sums.mapv_into(|x| Activation::Sigmoid.apply(x)),
            Activation::Tanh => sums.mapv_into(|x| Activation::Tanh.apply(x)),
        }
    }
}

/// What an autoencoder is a list of: dense [`Layer`]s, or any [`Operator`]s.
pub trait Step: Sync {
    /// The outputs for `rows`, which hold one example each.
    fn apply(&self, rows: ArrayView2<f32>) -> Array2<f32>;
    /// The same step in its most general form.
    fn operator(&self) -> Operator;
}

impl Step for Layer {
    fn apply(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        Layer::apply(self, rows)
    }

    fn operator(&self) -> Operator {
        self.clone().into()
    }
}

/// The distribution whose mean a variational decoder gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Likelihood {
    /// Independent normal noise on every output.
    Gaussian {
        /// In scaled units.
        deviation: f32,
    },
    /// Every output is the probability of a one.
    Bernoulli,
}

/// What a variational autoencoder has beyond a plain one.
#[derive(Clone, Debug, PartialEq)]
pub struct Variational {
    /// Takes the place of the encoder's last layer, and gives the posterior's log variances.
    pub log_variance: Layer,
    /// How examples scatter round the decoder's output.
    pub likelihood: Likelihood,
}

/// Layers, split at the code. Neither half is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoencoder<S = Layer> {
    /// From scaled features to the code, or to the posterior's mean.
    pub encoder: Vec<S>,
    /// From the code back to scaled features.
    pub decoder: Vec<S>,
    /// Present if codes can be sampled.
    pub variational: Option<Variational>,
}

impl<S: Step> Autoencoder<S> {
    /// The code of each row.
    pub fn encode(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        run(&self.encoder, rows)
    }

    /// The row that each code stands for.
    pub fn decode(&self, codes: ArrayView2<f32>) -> Array2<f32> {
        run(&self.decoder, codes)
    }

    /// Each row, encoded and decoded.
    pub fn reconstruct(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        self.decode(self.encode(rows).view())
    }
}

fn run(layers: &[impl Step], rows: ArrayView2<f32>) -> Array2<f32> {
    layers.iter().fold(rows.to_owned(), |rows, layer| layer.apply(rows.view()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_keeps_its_stated_error() {
        for x in (-40_000..=40_000).map(|step| step as f32 / 1000.0) {
            let error = f64::from(exp(x)) / f64::from(x).exp() - 1.0;
            assert!(error.abs() < 3e-6, "{error} at {x}");
        }
    }

    #[test]
    fn sigmoid_and_tanh_match_the_standard_library() {
        for x in (-1000..=1000).map(|step| step as f32 / 10.0) {
            assert!((Activation::Sigmoid.apply(x) - 1.0 / (1.0 + (-x).exp())).abs() < 3e-7);
            assert!((Activation::Tanh.apply(x) - x.tanh()).abs() < 3e-7);
        }
    }
}
