//! The derivatives of one layer. A variable named `by_x` holds the loss's gradient by `x`.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array1, Array2};

use crate::fit::network::{Activation, Layer};

/// A gradient by the parameters of one layer.
#[derive(Clone, Debug)]
pub(super) struct Gradient {
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
}

impl Gradient {
    pub fn zero(layer: &Layer) -> Self {
        Self { weights: Array2::zeros(layer.weights.dim()), bias: Array1::zeros(layer.bias.len()) }
    }

    /// Adds the gradient of `sums = inputs · weightsᵀ`.
    pub fn add_to_weights(&mut self, by_sums: &Array2<f32>, inputs: &Array2<f32>) {
        general_mat_mul(1.0, &by_sums.t(), inputs, 1.0, &mut self.weights);
    }
}

/// Carries a gradient back through an activation that gave `output`.
pub(super) fn through(
    activation: Activation,
    output: &Array2<f32>,
    mut by: Array2<f32>,
) -> Array2<f32> {
    match activation {
        Activation::Linear => {}
        Activation::Relu => by.zip_mut_with(output, |by, &y| *by = if y > 0.0 { *by } else { 0.0 }),
        Activation::Sigmoid => by.zip_mut_with(output, |by, y| *by *= y * (1.0 - y)),
        Activation::Tanh => by.zip_mut_with(output, |by, y| *by *= 1.0 - y * y),
    }
    by
}

/// The second derivative of an activation where it gives `y`.
pub(super) fn curvature(activation: Activation, y: f32) -> f32 {
    match activation {
        Activation::Linear | Activation::Relu => 0.0,
        Activation::Sigmoid => y * (1.0 - y) * (1.0 - 2.0 * y),
        Activation::Tanh => -2.0 * y * (1.0 - y * y),
    }
}
