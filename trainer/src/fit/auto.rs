//! `--kind auto`: a linear autoencoder whose code is measured in units of normal scatter.
//!
//! Normal data lies in a few clumps, one for each speed or load. The encoder keeps the directions
//! in which the data varies most, and stretches them so that the scatter *within* a clump is about
//! round. The distance from a code to the nearest centre then means the same in every direction,
//! and the residual, weighted likewise, covers the directions that the code leaves out.

use anyhow::{Context, Result};
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::linalg::{Covariance, eigen};
use super::{Balance, Fitted, kmeans};
use crate::findings::Finding;
use crate::fit::network::{Activation, Autoencoder, Layer};
use crate::plan::{Budget, LinearSize, ScaledWindows, Split};

/// The numbers of centres to choose among.
const CENTRE_COUNTS: [usize; 9] = [1, 2, 4, 8, 16, 32, 48, 64, 96];
/// A centre needs this many windows.
const WINDOWS_PER_CENTRE: usize = 10;
/// What doubling the centres must gain in log-likelihood, in units of `ln 2`. Above 1, so that one
/// smooth cloud is not cut up, which would lose the sense of how far out a window is.
const CENTRE_COST: f64 = 1.5;
/// Added to each direction's variance, in units of the mean one. Directions of very little scatter
/// are mostly noise, and would otherwise rule the score.
const SHRINKAGE: f64 = 2.0;
/// The least mean variance, in standardised units: tighter clumps than this are below the
/// resolution of 8-bit weights.
const LEAST_SCATTER: f64 = 1e-3;
/// The share of the windows on which the numbers of centres are compared.
const HELD_SHARE: f64 = 0.25;

/// The longest code that the budget allows beside this many centres.
fn largest_size(features: usize, centres: usize, budget: &Budget) -> Option<LinearSize> {
    // Beyond half of the directions, the rest lose nothing as part of the residual.
    let full = (features / 2).next_multiple_of(4).max(8).min(features);
    // Kernels work on four rows at a time, so the lengths in between would cost the same.
    let lengths = (1..=full.div_ceil(4)).map(|fours| (4 * fours).min(full));
    let sizes = lengths.map(|code_len| LinearSize { code_len, centres });
    sizes.take_while(|&size| budget.allows(size)).last()
}

/// The number of centres that best describes windows which it was not fitted to, with the longest
/// code that the budget then allows.
pub fn choose_size(
    windows: &ScaledWindows,
    indices: &[usize],
    budget: &Budget,
    seed: u64,
) -> Result<LinearSize> {
    let Split { fit, held } = windows.splitter().hold_out(indices, HELD_SHARE);
    let (fit, held) = (windows.sample(&fit), windows.sample(&held));
    let fit = fit.view();
    let supported = |&count: &usize| count == 1 || count * WINDOWS_PER_CENTRE <= fit.nrows();
    let affordable = |centres| largest_size(fit.ncols(), centres, budget);
    let sizes = Vec::from_iter(CENTRE_COUNTS.into_iter().filter(supported).filter_map(affordable));
    let space = Space::of(fit);
    let cost = |&size: &LinearSize| {
        let basis = space.basis(size.code_len);
        let centres =
            kmeans::centres(space.project(fit, basis).view(), size.centres, seed).dot(&basis);
        let deviations = kmeans::deviations((&held - &space.mean).view(), centres.view());
        let scatter = f64::from(deviations.pow2().mean().unwrap_or(0.0)).max(LEAST_SCATTER);
        (0.5 * fit.ncols() as f64 * scatter.ln() + CENTRE_COST * (size.centres as f64).ln(), size)
    };
    let costs: Vec<_> = sizes.par_iter().map(cost).collect();
    let best = costs.into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    Ok(best.context("no model fits the budget; raise --flash or --ram")?.1)
}

/// The model of this size for `rows`.
pub fn fit(rows: ArrayView2<f32>, size: LinearSize, seed: u64) -> Fitted {
    let space = Space::of(rows);
    let basis = space.basis(size.code_len);
    let codes = space.project(rows, basis);
    let centres = kmeans::centres(codes.view(), size.centres, seed);
    let within = kmeans::deviations(codes.view(), centres.view());
    let scatter = eigen(Covariance::of(within.view()).matrix().view());

    let left_out = space.variances.slice(s![size.code_len..]);
    let mean = ((scatter.values.sum() + left_out.sum()) / rows.ncols() as f64).max(LEAST_SCATTER);
    let shrunk = |variance: f64| variance.max(0.0) + SHRINKAGE * mean;
    let spreads =
        scatter.values.mapv(|variance| shrunk(variance).sqrt() as f32).insert_axis(Axis(1));
    let directions = scatter.vectors.mapv(|x| x as f32).dot(&basis);

    let (encoder, decoder) = (&directions / &spreads, (&directions * &spreads).t().to_owned());
    let activation = Activation::Linear;
    let autoencoder = Autoencoder {
        encoder: vec![Layer { bias: -encoder.dot(&space.mean), weights: encoder, activation }],
        decoder: vec![Layer { weights: decoder, bias: space.mean, activation }],
        variational: None,
    };
    let balance = Balance::Whitened(1.0 / shrunk(left_out.mean().unwrap_or(0.0)));
    let LinearSize { code_len, centres } = size;
    let findings = vec![Finding::Score { centres, code_len }];
    Fitted { centres, balance, ..Fitted::new(autoencoder, rows.nrows(), findings) }
}

/// The principal components of some rows.
struct Space {
    mean: Array1<f32>,
    variances: Array1<f64>,
    directions: Array2<f32>,
}

impl Space {
    fn of(rows: ArrayView2<f32>) -> Self {
        let covariance = Covariance::of(rows);
        let components = eigen(covariance.matrix().view());
        Self {
            mean: covariance.mean().mapv(|x| x as f32),
            variances: components.values,
            directions: components.vectors.mapv(|x| x as f32),
        }
    }

    fn basis(&self, rank: usize) -> ArrayView2<'_, f32> {
        self.directions.slice(s![..rank, ..])
    }

    fn project(&self, rows: ArrayView2<f32>, basis: ArrayView2<f32>) -> Array2<f32> {
        (&rows - &self.mean).dot(&basis.t())
    }
}
