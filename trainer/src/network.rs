//! The float autoencoder that every kind of model lowers to, before it is quantized.

use ndarray::{Array1, Array2, ArrayView2};

/// The function that ends a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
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
    pub fn apply(self, x: f32) -> f32 {
        match self {
            Self::Linear => x,
            Self::Relu => x.max(0.0),
            Self::Sigmoid => 1.0 / (1.0 + (-x).exp()),
            Self::Tanh => x.tanh(),
        }
    }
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
        (rows.dot(&self.weights.t()) + &self.bias).mapv_into(|x| self.activation.apply(x))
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

/// Dense layers, split at the code. Neither half is empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Autoencoder {
    /// From scaled features to the code, or to the posterior's mean.
    pub encoder: Vec<Layer>,
    /// From the code back to scaled features.
    pub decoder: Vec<Layer>,
    /// Present if codes can be sampled.
    pub variational: Option<Variational>,
}

impl Autoencoder {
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

fn run(layers: &[Layer], rows: ArrayView2<f32>) -> Array2<f32> {
    layers.iter().fold(rows.to_owned(), |rows, layer| layer.apply(rows.view()))
}
