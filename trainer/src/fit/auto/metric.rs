//! The linear autoencoder whose code makes distances meaningful.
//!
//! Standardised features give every direction the same say, though normal windows scatter widely in
//! some and hardly at all in others. The code stretches each direction by how little windows differ
//! there from their *neighbours*. Unlike the scatter of all the data, that does not grow when a
//! distant state is added.

use misfit_core::internals::network::ONE;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::fit::linalg::{eigen, leading_directions};
use crate::fit::network::{Activation, Autoencoder, Layer};
use crate::numeric::{SAMPLE_SIZE, for_each_distances, least, sample_indices};
use crate::plan::NoiseFloor;

/// A window's scatter is round the mean of this many neighbours, or of a third of all if that is fewer.
const NEIGHBOURS: usize = 20;
/// A squared distance is divided by the direction's scatter to this power. At 1, which is
/// Mahalanobis's distance, the many directions of mere noise drown the rest. At 0, two channels that
/// stop moving together go unnoticed, as in the trap `two_channels_stop_moving_together`.
const WHITENING: f64 = 0.75;
/// Added to each direction's scatter, as a share of the mean one, so that none is stretched without
/// bound;
const SHRINKAGE: f64 = 0.01;
/// and this much more for each feature a window. Few windows make the least scatters look smaller still.
/// Needed by `tab-waveform`, `dcase-pump-00` and `tab-cover`.
const SHRINKAGE_OF_FEW: f64 = 0.5;

/// An autoencoder, and how its reconstruction error compares with distances between its codes.
pub struct Metric {
    pub autoencoder: Autoencoder,
    /// What the squared error is multiplied by.
    pub residual_weight: f64,
}

impl Metric {
    /// Keeps the `code_len` directions in which `rows` vary most. Each feature is credited with its
    /// least deviation on top of its own scatter.
    pub fn fit(rows: ArrayView2<f32>, floors: &[NoiseFloor], code_len: usize) -> Self {
        let features = rows.ncols();
        let mut centred = rows.mapv(f64::from);
        let centre = centred.mean_axis(Axis(0)).expect("there is a row");
        centred -= &centre;
        let basis = leading_directions(centred.view(), code_len);

        // The scatter is needed only along the basis, so the cost is linear in the features.
        let differences = differences_from_neighbours(rows).mapv(f64::from);
        let along = differences.dot(&basis.t());
        let scatter = along.t().dot(&along) / differences.nrows() as f64;
        let total = differences.pow2().sum() / differences.nrows() as f64;
        let left_out = total - scatter.diag().sum();
        let least = Array1::from_iter(floors.iter().map(|it| f64::from(it.deviation).powi(2)));
        let kept = eigen((scatter + (&basis * &least).dot(&basis.t())).view());

        // Equal windows still scatter by the count that a scaled feature is rounded to.
        let mean = (total / features as f64).max(f64::from(ONE).powi(-2));
        let shrinkage = SHRINKAGE + SHRINKAGE_OF_FEW * features as f64 / rows.nrows() as f64;
        let weight = |variance: f64| (variance.max(0.0) / mean + shrinkage).powf(-WHITENING);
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
        for (mut weights, floor) in encoder.columns_mut().into_iter().zip(floors) {
            weights *= if floor.is_constant { 0.0 } else { 1.0 };
        }
        let autoencoder = Autoencoder {
            encoder: vec![layer(encoder.clone(), -encoder.dot(&centre))],
            decoder: vec![layer(decoder.reversed_axes(), centre)],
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

/// Some of the rows, each less the mean of its neighbours.
fn differences_from_neighbours(rows: ArrayView2<f32>) -> Array2<f32> {
    let sampled = sample_indices(rows.nrows(), SAMPLE_SIZE);
    let (queries, count) =
        (rows.select(Axis(0), &sampled), NEIGHBOURS.min(rows.nrows().div_ceil(3)));
    let mut differences = queries.clone();
    for_each_distances(queries.view(), rows, |query, distances| {
        // The nearest of all is the row itself.
        for &neighbour in least(distances, count + 1).iter().skip(1) {
            differences.row_mut(query).scaled_add(-1.0 / count as f32, &rows.row(neighbour));
        }
    });
    differences
}
