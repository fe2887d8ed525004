//! A variational encoder's head: a normal distribution over codes, with a standard normal prior.

use ndarray::{Array2, ArrayView2, Axis, Zip, concatenate};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::network::Layer;

/// One code drawn for each example, as `mean + deviation · draw` so that it can be differentiated.
pub(super) struct Posterior {
    mean: Array2<f32>,
    deviation: Array2<f32>,
    draw: Array2<f32>,
}

impl Posterior {
    /// Each row of `head` holds the means and then the log variances.
    pub fn draw(head: ArrayView2<f32>, rng: &mut ChaCha8Rng) -> Self {
        let (mean, log_variance) = head.split_at(Axis(1), head.ncols() / 2);
        Self {
            mean: mean.to_owned(),
            deviation: log_variance.mapv(|x| (0.5 * x).exp()),
            draw: Array2::from_shape_simple_fn(mean.dim(), || rng.sample(StandardNormal)),
        }
    }

    pub fn codes(&self) -> Array2<f32> {
        &self.deviation * &self.draw + &self.mean
    }

    /// The Kullback–Leibler divergence from the prior, summed over examples.
    pub fn divergence(&self) -> f64 {
        Zip::from(&self.mean).and(&self.deviation).fold(0.0, |sum, &mean, &deviation| {
            sum + f64::from(0.5 * (mean * mean + deviation * deviation - 1.0) - deviation.ln())
        })
    }

    /// Carries a gradient from the codes back to the head, and adds the divergence's own.
    pub fn backward(&self, by_code: &Array2<f32>) -> Array2<f32> {
        let by_log_variance = Zip::from(by_code).and(&self.deviation).and(&self.draw).map_collect(
            |by_code, deviation, draw| 0.5 * (deviation * (by_code * draw + deviation) - 1.0),
        );
        concatenate![Axis(1), by_code + &self.mean, by_log_variance]
    }
}

/// Parts a head into the layer that gives the means and the one that gives the log variances.
pub(super) fn split(head: &Layer) -> [Layer; 2] {
    let code = head.bias.len() / 2;
    [0..code, code..2 * code].map(|rows| Layer {
        weights: head.weights.slice_axis(Axis(0), rows.clone().into()).to_owned(),
        bias: head.bias.slice_axis(Axis(0), rows.into()).to_owned(),
        activation: head.activation,
    })
}
