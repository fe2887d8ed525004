//! A variational encoder's head: a normal distribution over codes, with a standard normal prior.

use ndarray::{Array2, ArrayView2, Axis, Zip, concatenate};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::fit::network::Layer;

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

    /// Carries a gradient from the codes back to the head, and adds `weight` times the divergence's.
    pub fn backward(&self, by_code: &Array2<f32>, weight: f32) -> Array2<f32> {
        let by_mean = by_code + &self.mean * weight;
        let through_codes = by_code * &self.draw * &self.deviation;
        let by_log_variance = (through_codes + (self.deviation.pow2() - 1.0) * weight) * 0.5;
        concatenate![Axis(1), by_mean, by_log_variance]
    }

    /// Gives these examples' codes the prior's mean and variance, by changing the `head` and
    /// undoing the change in the `next` layer.
    ///
    /// No reconstruction changes and the divergence can only fall. Descent is slow to find this,
    /// because both layers must move together.
    pub fn standardise(&self, head: &mut Layer, next: &mut Layer) {
        let (count, code) = self.mean.dim();
        let centre = self.mean.sum_axis(Axis(0)) / count as f32;
        let squares = (&self.mean - &centre).pow2() + self.deviation.pow2();
        let spread = (squares.sum_axis(Axis(0)) / count as f32).sqrt();
        for (index, (centre, &spread)) in centre.iter().zip(&spread).enumerate() {
            head.weights.row_mut(index).mapv_inplace(|weight| weight / spread);
            head.bias[index] = (head.bias[index] - centre) / spread;
            head.bias[code + index] -= 2.0 * spread.ln();
        }
        next.bias += &next.weights.dot(&centre);
        next.weights *= &spread;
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
