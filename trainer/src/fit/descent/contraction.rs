//! The contractive penalty: the squared Frobenius norm of the encoder's Jacobian `J`.
//!
//! For a vector `v` of random signs the mean of `‖vᵀJ‖²` is `‖J‖²` (Hutchinson). So one extra
//! backward pass estimates the norm without bias at any depth, where the whole Jacobian would take
//! one pass for each number in the code.

use ndarray::{Array2, Zip};

use super::calculus::{Gradient, curvature, through};
use crate::fit::network::Layer;

/// `vᵀJ` for each example, with the steps that led to it.
pub(super) struct Contraction {
    /// The gradient of `v · code` by each layer's input, and last by the code, which is `v`.
    pulls: Vec<Array2<f32>>,
}

impl Contraction {
    /// `outputs` are those of the `encoder`'s layers, and `signs` holds one `v` a row.
    pub fn new(encoder: &[Layer], outputs: &[Array2<f32>], signs: Array2<f32>) -> Self {
        let mut pulls = vec![signs];
        for (layer, output) in encoder.iter().zip(outputs).rev() {
            pulls
                .insert(0, through(layer.activation, output, pulls[0].clone()).dot(&layer.weights));
        }
        Self { pulls }
    }

    /// The estimate of `‖J‖²`, summed over examples.
    pub fn norm(&self) -> f64 {
        self.pulls[0].fold(0.0, |sum, &pull| sum + f64::from(pull).powi(2))
    }

    /// Differentiates `weight · norm` by retracing [`Contraction::new`] from its end.
    ///
    /// `J` depends on the weights directly, which is added to `gradients`, and through the slopes
    /// of the activations. That part is returned, by each layer's sums, for backpropagation.
    pub fn backward(
        &self,
        encoder: &[Layer],
        outputs: &[Array2<f32>],
        weight: f32,
        gradients: &mut [Gradient],
    ) -> Vec<Array2<f32>> {
        let mut by_pull = &self.pulls[0] * (2.0 * weight);
        let mut by_sums = Vec::new();
        for (index, layer) in encoder.iter().enumerate() {
            let (output, pull) = (&outputs[index], &self.pulls[index + 1]);
            let sloped = through(layer.activation, output, pull.clone());
            gradients[index].add_to_weights(&sloped, &by_pull);
            let by_sloped = by_pull.dot(&layer.weights.t());
            by_sums.push(Zip::from(&by_sloped).and(pull).and(output).map_collect(
                |by_sloped, pull, &output| by_sloped * pull * curvature(layer.activation, output),
            ));
            by_pull = through(layer.activation, output, by_sloped);
        }
        by_sums
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Axis, array};

    use super::*;
    use crate::fit::network::Activation;
    use crate::fit::tests::normal;

    #[test]
    fn the_mean_over_all_signs_is_the_frobenius_norm() {
        let layer = |shape: (usize, usize), activation| Layer {
            weights: normal(shape, 1) * 0.5,
            bias: normal(shape, 2).column(0).to_owned(),
            activation,
        };
        let encoder = [layer((4, 5), Activation::Tanh), layer((2, 4), Activation::Sigmoid)];
        let outputs = |rows: Array2<f32>| {
            let hidden = encoder[0].apply(rows.view());
            [hidden.clone(), encoder[1].apply(hidden.view())]
        };
        let point = normal((1, 5), 3);
        let steps = Array2::<f32>::eye(5) * 0.01;
        let jacobian = (&outputs(&point + &steps)[1] - &outputs(&point - &steps)[1]) / 0.02;

        let signs = array![[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
        let estimate = Contraction::new(&encoder, &outputs(point.select(Axis(0), &[0; 4])), signs)
            .norm()
            / 4.0;
        assert!((estimate / f64::from(jacobian.pow2().sum()) - 1.0).abs() < 1e-3);
    }
}
