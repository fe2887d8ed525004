//! The linear autoencoder whose code makes distances meaningful.
//!
//! Standardised features give every direction the same say, though normal windows scatter widely in
//! some and hardly at all in others. The code stretches each direction by how little windows differ
//! there from their *neighbours*. Unlike the scatter of all the data, that does not grow when a
//! distant state is added.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::fit::linalg::{Covariance, eigen};
use crate::fit::network::{Activation, Autoencoder, Layer};
use crate::plan::Tolerance;
use crate::plan::neighbours::{for_each_distances, least, spread_evenly};

/// The scatter is that of this many windows,
const SAMPLED_WINDOWS: usize = 1000;
/// each round the mean of this many neighbours, or of a third of all windows if that is fewer.
const NEIGHBOURS: usize = 20;
/// A squared distance is divided by the direction's scatter to this power. At 1, which is
/// Mahalanobis's distance, the many directions of mere noise drown the rest. At 0, two channels that
/// stop moving together go unnoticed.
const WHITENING: f64 = 0.75;
/// Added to each direction's scatter, as a share of the mean one, so that none is stretched without
/// bound;
const SHRINKAGE: f64 = 0.01;
/// and this much more for each feature a window. Few windows make the least scatters look smaller still.
const SHRINKAGE_OF_FEW: f64 = 0.5;
/// The least mean scatter: the square of two counts of a scaled feature.
const LEAST_SCATTER: f64 = 4e-6;

/// An autoencoder, and how its reconstruction error compares with distances between its codes.
pub struct Metric {
    pub autoencoder: Autoencoder,
    /// What the squared error is multiplied by.
    pub residual_weight: f64,
}

impl Metric {
    /// Keeps the `code_len` directions in which `rows` vary most. Each feature is credited with its
    /// slack on top of its own scatter.
    pub fn fit(rows: ArrayView2<f32>, tolerances: &[Tolerance], code_len: usize) -> Self {
        let features = rows.ncols();
        let covariance = Covariance::of(rows);
        let components = eigen(covariance.matrix().view()).vectors;
        let basis = components.slice(s![..code_len, ..]);

        let mut scatter = local_scatter(rows);
        let mean = (scatter.diag().sum() / features as f64).max(LEAST_SCATTER);
        let left_out = scatter.diag().sum() - (&basis.dot(&scatter) * &basis).sum();
        let slacks = Array1::from_iter(tolerances.iter().map(|it| f64::from(it.slack).powi(2)));
        scatter.diag_mut().scaled_add(1.0, &slacks);
        let shrinkage = SHRINKAGE + SHRINKAGE_OF_FEW * features as f64 / rows.nrows() as f64;
        let weight = |variance: f64| (variance.max(0.0) / mean + shrinkage).powf(-WHITENING);
        let kept = eigen(basis.dot(&scatter).dot(&basis.t()).view());
        let residual_weight = match features - code_len {
            0 => 1.0,
            count => weight(left_out / count as f64),
        };

        let stretches = kept.values.mapv(|variance| weight(variance).sqrt()).insert_axis(Axis(1));
        let directions = kept.vectors.dot(&basis);
        let layer = |weights: Array2<f64>, bias: Array1<f64>| Layer {
            weights: weights.as_standard_layout().mapv(|weight| weight as f32),
            bias: bias.mapv(|bias| bias as f32),
            activation: Activation::Linear,
        };
        let (mut encoder, decoder) = (&directions * &stretches, &directions / &stretches);
        // A constant channel has no scatter to measure a flicker by. Its limits judge it, or its error.
        for (mut weights, tolerance) in encoder.columns_mut().into_iter().zip(tolerances) {
            weights *= if tolerance.is_constant { 0.0 } else { 1.0 };
        }
        let autoencoder = Autoencoder {
            encoder: vec![layer(encoder.clone(), -encoder.dot(covariance.mean()))],
            decoder: vec![layer(decoder.reversed_axes(), covariance.mean().clone())],
            variational: None,
        };
        Self { autoencoder, residual_weight }
    }

    /// The code of each row, and its weighted squared reconstruction error.
    pub fn encode(&self, rows: ArrayView2<f32>) -> (Array2<f32>, Array1<f64>) {
        let codes = self.autoencoder.encode(rows);
        let errors = (self.autoencoder.decode(codes.view()) - rows).pow2().sum_axis(Axis(1));
        (codes, errors.mapv(|error| self.residual_weight * f64::from(error)))
    }
}

/// The mean outer product of each row's difference from the mean of its neighbours.
fn local_scatter(rows: ArrayView2<f32>) -> Array2<f64> {
    let sampled = spread_evenly(&Vec::from_iter(0..rows.nrows()), SAMPLED_WINDOWS);
    let (queries, count) =
        (rows.select(Axis(0), &sampled), NEIGHBOURS.min(rows.nrows().div_ceil(3)));
    let mut differences = queries.clone();
    for_each_distances(queries.view(), rows, |query, distances| {
        // The nearest of all is the row itself.
        for &neighbour in least(distances, count + 1).iter().skip(1) {
            differences.row_mut(query).scaled_add(-1.0 / count as f32, &rows.row(neighbour));
        }
    });
    Covariance::of(differences.view()).second_moment()
}
