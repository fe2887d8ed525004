//! A variational encoder's head: a normal distribution over codes, with a standard normal prior.
//!
//! The head gives the means, the log variances and, for a full covariance, the entries below the
//! diagonal of a triangular matrix whose diagonal is 1. With its rows scaled to length 1, that is the
//! Cholesky factor `L` of the correlations, and a code is `mean + deviation · (L · draw)`. So the
//! variances are each value's own, and a device needs no more of the head than for a diagonal one.

use ndarray::{Array2, ArrayView2, Axis, Zip, concatenate, s};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use crate::fit::network::Layer;

/// One code drawn for each example, as a function of the head that can be differentiated.
pub(super) struct Posterior {
    mean: Array2<f32>,
    deviation: Array2<f32>,
    /// Below the diagonal, row by row. A diagonal posterior has none.
    entries: Array2<f32>,
    /// Those of the triangle's rows.
    lengths: Array2<f32>,
    draw: Array2<f32>,
    /// `L · draw`.
    mixed: Array2<f32>,
}

impl Posterior {
    /// Each row of `head` is for a code of this length.
    pub fn draw(head: ArrayView2<f32>, code: usize, rng: &mut ChaCha8Rng) -> Self {
        let [mean, log_variance, entries] = [0..code, code..2 * code, 2 * code..head.ncols()]
            .map(|columns| head.slice(s![.., columns]).to_owned());
        let draw = Array2::from_shape_simple_fn(mean.dim(), || rng.sample(StandardNormal));
        let (mut squares, mut sums) = (Array2::<f32>::ones(mean.dim()), draw.clone());
        for ((row, column), entry) in below_the_diagonal().zip(entries.columns()) {
            Zip::from(squares.column_mut(row))
                .and(sums.column_mut(row))
                .and(entry)
                .and(draw.column(column))
                .for_each(|square, sum, entry, draw| {
                    (*square, *sum) = (*square + entry * entry, *sum + entry * draw);
                });
        }
        let (deviation, lengths) = (log_variance.mapv(|x| (0.5 * x).exp()), squares.sqrt());
        Self { mean, deviation, entries, mixed: sums / &lengths, lengths, draw }
    }

    pub fn codes(&self) -> Array2<f32> {
        &self.deviation * &self.mixed + &self.mean
    }

    /// The Kullback–Leibler divergence from the prior, summed over examples.
    pub fn divergence(&self) -> f64 {
        Zip::from(&self.mean).and(&self.deviation).and(&self.lengths).fold(
            0.0,
            |sum, &mean, &deviation, &length| {
                // The diagonal of `L` is one over the lengths.
                sum + f64::from(
                    0.5 * (mean * mean + deviation * deviation - 1.0) - (deviation / length).ln(),
                )
            },
        )
    }

    /// Carries a gradient from the codes back to the head, and adds `weight` times the divergence's.
    pub fn backward(&self, by_code: &Array2<f32>, weight: f32) -> Array2<f32> {
        let by_mean = by_code + &self.mean * weight;
        let through_codes = by_code * &self.mixed * &self.deviation;
        let by_log_variance = (&through_codes + (self.deviation.pow2() - 1.0) * weight) * 0.5;

        let by_sum = by_code * &self.deviation / &self.lengths;
        // An entry lengthens its row by `entry / length`.
        let by_length = (weight - through_codes) / self.lengths.pow2();
        let mut by_entries = self.entries.clone();
        for ((row, column), mut entry) in below_the_diagonal().zip(by_entries.columns_mut()) {
            entry *= &by_length.column(row);
            entry += &(&by_sum.column(row) * &self.draw.column(column));
        }
        concatenate![Axis(1), by_mean, by_log_variance, by_entries]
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

/// The row and the column of each entry.
fn below_the_diagonal() -> impl Iterator<Item = (usize, usize)> {
    (1..).flat_map(|row| (0..row).map(move |column| (row, column)))
}

/// Gives a diagonal `head` the further outputs of a full one. They start at no correlation.
pub(super) fn with_correlations(head: &Layer) -> Layer {
    let code = head.bias.len() / 2;
    let zeros = Array2::zeros((code * (code - 1) / 2, head.weights.ncols()));
    let (weights, bias) = (
        concatenate![Axis(0), head.weights, zeros],
        concatenate![Axis(0), head.bias, zeros.column(0)],
    );
    Layer { weights, bias, activation: head.activation }
}

/// The layer of a head that gives the means of a code of this length, and the one that gives the log
/// variances.
pub(super) fn split(head: &Layer, code: usize) -> [Layer; 2] {
    [0..code, code..2 * code].map(|rows| Layer {
        weights: head.weights.slice_axis(Axis(0), rows.clone().into()).to_owned(),
        bias: head.bias.slice_axis(Axis(0), rows.into()).to_owned(),
        activation: head.activation,
    })
}
