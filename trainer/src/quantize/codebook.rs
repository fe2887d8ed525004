//! A plain codebook: a few centres among a network's codes, as every kind but the default has.

use misfit_core::internals::Codebook;
use ndarray::{Array1, Array2, ArrayView2, Axis};

use crate::fit::Balance;
use crate::numeric::kmeans;

/// A centre's weight is its scatter, relative to all, to this power. At −1 every state would have
/// the same mean score, but a loose group of stragglers would then hide anomalies.
const SCATTER_POWER: f64 = -0.4;
/// A window is scored against the centre that gives it the least total, so the centre of least
/// weight takes every window that is far from all. This bounds how much it can hide.
const LEAST_WEIGHT: f64 = 0.7;
/// Keeps a very tight state from raising alarms at the slightest change.
const MOST_WEIGHT: f64 = 4.0;
/// Each centre's scatter is pulled towards the common one, as if by this many more windows.
const PRIOR_WINDOWS: f64 = 5.0;
/// With [`Balance::Residual`], the mean code term as a share of the mean residual.
const CODE_SHARE: f64 = 0.1;
/// A code this many counts from a centre may be there by rounding alone.
pub const ROUNDING_COUNTS: f32 = 8.0;
/// The same for a feature's squared error: a hundredth of a scaled unit, which 8-bit weights leave.
const LEAST_RESIDUAL: f64 = 1e-4;

/// The bytes of a [`Codebook`].
pub struct OwnedCodebook {
    steps: Vec<u8>,
    centres: Vec<u8>,
}

/// What the integer network makes of some training windows.
pub struct Encoded {
    /// One row a window, as real values.
    pub codes: Array2<f32>,
    /// The real value of one count of a code.
    pub code_step: f32,
    /// Each window's squared reconstruction error, in scaled units.
    pub residuals: Array1<f64>,
    pub features: usize,
}

impl OwnedCodebook {
    /// Places up to `count` centres. Also gives what brings the residual to their distances' units.
    pub fn new(encoded: &Encoded, count: usize, balance: Balance, seed: u64) -> (Self, f64) {
        let Encoded { ref codes, code_step, ref residuals, features } = *encoded;
        let centres = kmeans::centres(codes.view(), count, seed);
        let distances = kmeans::deviations(codes.view(), centres.view()).pow2().sum_axis(Axis(1));
        let distances = distances.mapv(f64::from);
        let (residual_weight, weights) = match balance {
            Balance::Whitened(weight) => {
                let groups = kmeans::nearest(codes.view(), centres.view());
                let misfits = distances + weight * residuals;
                (weight, centre_weights(&misfits, &groups, centres.nrows()))
            }
            Balance::Residual => {
                // The floors keep rounding noise from ruling a network that reconstructs exactly.
                let residual =
                    residuals.mean().unwrap_or(0.0).max(LEAST_RESIDUAL * features as f64);
                let rounding = f64::from(ROUNDING_COUNTS * code_step).powi(2);
                let distance = distances.mean().unwrap_or(0.0).max(rounding);
                (distance / (CODE_SHARE * residual), vec![1.0; centres.nrows()])
            }
        };
        (pack((&centres / code_step).view(), &weights), residual_weight)
    }

    /// Lends the codebook.
    pub fn codebook(&self) -> Codebook<'_> {
        Codebook { steps: &self.steps, centres: &self.centres }
    }
}

fn centre_weights(misfits: &Array1<f64>, groups: &[usize], centres: usize) -> Vec<f64> {
    let mean = misfits.mean().unwrap_or(0.0);
    let mut sums = vec![(PRIOR_WINDOWS, PRIOR_WINDOWS); centres];
    for (misfit, &group) in misfits.iter().zip(groups) {
        let relative = if mean > 0.0 { misfit / mean } else { 1.0 };
        sums[group] = (sums[group].0 + relative, sums[group].1 + 1.0);
    }
    sums.into_iter()
        .map(|(sum, count)| (sum / count).powf(SCATTER_POWER).clamp(LEAST_WEIGHT, MOST_WEIGHT))
        .collect()
}

/// Rounds centres, which are in code counts, to bytes.
fn pack(centres: ArrayView2<f32>, weights: &[f64]) -> OwnedCodebook {
    let reach = centres.fold_axis(Axis(0), 1.0f32, |most, value| most.max(value.abs()));
    let steps = reach.mapv(|reach| (reach / 127.0).ceil().min(255.0));
    let mut packed = Vec::new();
    for (centre, weight) in (&centres / &steps).rows().into_iter().zip(weights) {
        packed.push((weight * f64::from(Codebook::UNIT_WEIGHT)).round() as u8);
        packed.extend(centre.iter().map(|count| count.round() as i8 as u8));
    }
    OwnedCodebook { steps: steps.iter().map(|&step| step as u8).collect(), centres: packed }
}
