//! A quantized network with its score terms: a detector that lacks only a threshold.
//!
//! A window's *misfit* is the sum of the terms. Divided by the threshold, it is the score.

use anyhow::Result;
use misfit_core::internals::network::Network;
use misfit_core::internals::network::ONE;
use misfit_core::internals::{Arena, BackEnd, Codebook, List, Outcome, Scoring, Term, energy};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

use super::autoencoder::{OwnedNetwork, quantize};
use crate::findings::Finding;
use crate::fit::network::Autoencoder;
use crate::fit::{Balance, Fitted, kmeans};
use crate::plan::{self, Cpu};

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
const ROUNDING_COUNTS: f32 = 8.0;
/// The same for a feature's squared error: a hundredth of a scaled unit, which 8-bit weights leave.
const LEAST_RESIDUAL: f64 = 1e-4;
/// The reconstruction error is reported to three digits, for which this many windows are enough.
const ERROR_WINDOWS: usize = 2000;

/// The float autoencoder, its integer twin, and the terms for both.
pub struct Scorer {
    /// The network before quantization.
    pub autoencoder: Autoencoder,
    network: OwnedNetwork,
    residual_weight: f64,
    centres: Array2<f32>,
    weights: Vec<f64>,
    /// The terms, as the model file holds them.
    terms: Vec<u8>,
}

impl Scorer {
    /// Quantizes what was `fitted`, and places its centres among the integer codes of `rows`.
    pub(crate) fn new(fitted: &Fitted, rows: ArrayView2<f32>, cpu: Cpu, seed: u64) -> Result<Self> {
        let Fitted { balance, centres, .. } = *fitted;
        let autoencoder = fitted.autoencoder.clone();
        let network = quantize(&autoencoder, rows, cpu)?;
        let code_step = network.network().code_step;
        let (mut codes, mut residuals) = (Vec::new(), Vec::new());
        run(&network, &Scoring::default(), rows, |features, outcome| {
            codes.extend(outcome.code.iter().map(|&count| f32::from(count) * code_step));
            residuals.push(squared_error(features, &outcome));
        });
        let codes = Array2::from_shape_vec((rows.nrows(), codes.len() / rows.nrows()), codes)?;
        let centres = kmeans::centres(codes.view(), centres, seed);
        let distances = kmeans::deviations(codes.view(), centres.view()).pow2().sum_axis(Axis(1));
        let (distances, residuals) = (distances.mapv(f64::from), Array1::from(residuals));

        let (residual_weight, weights) = match balance {
            Balance::Whitened(weight) => {
                let groups = kmeans::nearest(codes.view(), centres.view());
                (
                    weight,
                    centre_weights(&(distances + weight * residuals), &groups, centres.nrows()),
                )
            }
            Balance::Residual => {
                // The floors keep rounding noise from ruling a network that reconstructs exactly.
                let residual =
                    residuals.mean().unwrap_or(0.0).max(LEAST_RESIDUAL * rows.ncols() as f64);
                let distance = distances
                    .mean()
                    .unwrap_or(0.0)
                    .max(f64::from(ROUNDING_COUNTS * code_step).powi(2));
                (distance / (CODE_SHARE * residual), vec![1.0; centres.nrows()])
            }
        };
        let terms = terms(residual_weight, &centres, &weights, code_step);
        Ok(Self { autoencoder, network, residual_weight, centres, weights, terms })
    }

    /// The integer network.
    pub(crate) fn network(&self) -> Network<'_> {
        self.network.network()
    }

    /// The misfit of a window that is normal but for this error in one scaled feature.
    pub(crate) fn misfit_of_error(&self, scaled_error: f64) -> f64 {
        self.residual_weight * scaled_error.powi(2)
    }

    /// The misfit that rounding alone can give.
    pub(crate) fn rounding_misfit(&self) -> f64 {
        f64::from(ROUNDING_COUNTS).powi(2) * self.unit()
    }

    /// The terms, with the gain that makes a misfit of `threshold` score 1.0.
    pub(crate) fn scoring(&self, threshold: f64) -> Scoring<'_> {
        // The gain has 32 fraction bits, and the score that it gives has 16.
        let gain = 2f64.powi(48) * self.unit() / threshold;
        Scoring { terms: List::new(&self.terms), gain: gain as u64 }
    }

    /// The integer model's sum of terms for each row, in the float model's units.
    pub(crate) fn misfits(&self, rows: ArrayView2<f32>) -> Vec<f64> {
        let (unit, mut misfits) = (self.unit(), Vec::new());
        run(&self.network, &self.scoring(1.0), rows, |_, outcome| {
            misfits.push(outcome.measurement.total as f64 * unit);
        });
        misfits
    }

    /// The same sum with nothing quantized, to measure what quantizing costs.
    pub fn float_misfits(&self, rows: ArrayView2<f32>) -> Vec<f64> {
        let codes = self.autoencoder.encode(rows);
        let residuals = (self.autoencoder.decode(codes.view()) - rows).pow2().sum_axis(Axis(1));
        let misfit = |(code, &residual): (ArrayView1<f32>, &f32)| {
            let distances = (&self.centres - &code).pow2().sum_axis(Axis(1));
            let total =
                |&distance| f64::from(distance) + self.residual_weight * f64::from(residual);
            distances
                .iter()
                .map(total)
                .zip(&self.weights)
                .map(|(a, b)| a * b)
                .fold(f64::MAX, f64::min)
        };
        codes.rows().into_iter().zip(&residuals).map(misfit).collect()
    }

    /// The mean squared reconstruction error of the float and of the integer network.
    pub(crate) fn reconstruction_error(&self, rows: ArrayView2<f32>) -> Finding {
        let rows = rows.slice(s![..;rows.nrows().div_ceil(ERROR_WINDOWS), ..]);
        let float = (self.autoencoder.reconstruct(rows) - rows).mapv(f64::from).pow2().sum();
        let mut integer = 0.0;
        run(&self.network, &Scoring::default(), rows, |features, outcome| {
            integer += squared_error(features, &outcome);
        });
        let values = rows.len() as f64;
        Finding::ReconstructionError { float: float / values, integer: integer / values }
    }

    /// What one count of a term stands for.
    fn unit(&self) -> f64 {
        f64::from(self.network.network().code_step).powi(2)
    }
}

/// Gives `each` row's scaled features, and what the device's back end makes of them.
fn run(
    network: &OwnedNetwork,
    scoring: &Scoring,
    rows: ArrayView2<f32>,
    mut each: impl FnMut(&[i16], Outcome),
) {
    let network = network.network();
    let mut memory = vec![0; BackEnd::words(&network)];
    let mut back_end = BackEnd::new(&network, scoring, &mut Arena(&mut memory));
    for features in rows.rows().into_iter().map(plan::counts) {
        each(&features, back_end.run(&features));
    }
}

/// The squared reconstruction error, in scaled units.
fn squared_error(features: &[i16], outcome: &Outcome) -> f64 {
    energy(features, outcome.reconstruction) as f64 / f64::from(ONE).powi(2)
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

/// The two tables of a [`Codebook`], for centres in code counts.
fn pack(centres: &Array2<f32>, weights: &[f64]) -> (Vec<u8>, Vec<u8>) {
    let reach = centres.fold_axis(Axis(0), 1.0f32, |most, value| most.max(value.abs()));
    let steps = reach.mapv(|reach| (reach / 127.0).ceil().min(255.0));
    let mut packed = Vec::new();
    for (centre, weight) in (centres / &steps).rows().into_iter().zip(weights) {
        packed.push((weight * f64::from(Codebook::UNIT_WEIGHT)).round() as u8);
        packed.extend(centre.iter().map(|count| count.round() as i8 as u8));
    }
    (steps.iter().map(|&step| step as u8).collect(), packed)
}

/// The bytes of the score's terms, which count in squared steps of the code.
fn terms(residual_weight: f64, centres: &Array2<f32>, weights: &[f64], code_step: f32) -> Vec<u8> {
    let per_count = residual_weight / f64::from(ONE).powi(2) / f64::from(code_step).powi(2);
    // With 16 fraction bits.
    let weight = (per_count * 2f64.powi(16)).round() as u64;
    let (steps, centres) = pack(&(centres / code_step), weights);
    let codebook = Codebook { steps: &steps, centres: &centres };
    List::emit(&[Term::Residual { weight }, Term::Centre(codebook)])
}
