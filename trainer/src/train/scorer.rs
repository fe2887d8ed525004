//! A quantized network with its score terms: a detector that lacks only a threshold.

use anyhow::Result;
use misfit_core::internals::network::ONE;
use misfit_core::internals::{Codebook, Scoring, Term, energy};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use super::{kmeans, scaling};
use crate::network::Autoencoder;
use crate::quantize::{Cpu, OwnedNetwork, quantize};

/// A centre's weight is its scatter, relative to all, to this power. At −1 every state would have
/// the same mean score, but a loose group of stragglers would then hide anomalies.
const SCATTER_POWER: f64 = -0.4;
const LEAST_WEIGHT: f64 = 0.7;
/// Each centre's scatter is pulled towards the common one, as if by this many more windows.
const PRIOR_WINDOWS: f64 = 5.0;
/// With [`Balance::Residual`], the mean code term as a share of the mean residual.
const CODE_SHARE: f64 = 0.1;

/// How the residual and the distance from the nearest centre are weighed.
#[derive(Clone, Copy, Debug)]
pub enum Balance {
    /// The code is in units of normal scatter, and this factor brings the squared residual to them.
    Whitened(f64),
    /// The score is the reconstruction error, with enough of the distance to catch far-away codes.
    Residual,
}

/// The float autoencoder, its integer twin, and the terms for both.
pub struct Scorer {
    /// The network before quantization.
    pub autoencoder: Autoencoder,
    pub(super) network: OwnedNetwork,
    residual_weight: f64,
    centres: Array2<f32>,
    weights: Vec<f64>,
    steps: Vec<u8>,
    packed_centres: Vec<u8>,
}

impl Scorer {
    /// Quantizes `autoencoder`, and places up to `centres` among the integer codes of `rows`.
    pub(super) fn fit(
        autoencoder: Autoencoder,
        rows: ArrayView2<f32>,
        (balance, centres): (Balance, usize),
        cpu: Cpu,
        seed: u64,
    ) -> Result<Self> {
        let network = quantize(&autoencoder, rows, cpu)?;
        let code_step = network.network().code_step;
        let (mut codes, mut residuals) = (Vec::new(), Vec::new());
        run(&network, rows, |features, code, output| {
            codes.extend(code.iter().map(|&count| f32::from(count) * code_step));
            residuals.push(energy(features, output) as f64 / f64::from(ONE).powi(2));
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
                let residual = residuals.mean().unwrap_or(0.0).max(1e-4 * rows.ncols() as f64);
                let distance =
                    distances.mean().unwrap_or(0.0).max(f64::from(8.0 * code_step).powi(2));
                (distance / (CODE_SHARE * residual), vec![1.0; centres.nrows()])
            }
        };
        let (steps, packed_centres) = pack(&(&centres / code_step), &weights);
        Ok(Self { autoencoder, network, residual_weight, centres, weights, steps, packed_centres })
    }

    /// The threshold for data that hardly varied: above rounding, and above the flicker of one
    /// count in a channel that was constant, if there is one.
    pub(super) fn least_threshold(&self, may_flicker: bool) -> f64 {
        let scaled_error: f64 = if may_flicker { 0.25 } else { 0.05 };
        (self.residual_weight * scaled_error.powi(2)).max(64.0 * self.unit())
    }

    /// The terms, with the gain that makes a misfit of `threshold` score 1.0.
    pub(super) fn scoring(&self, threshold: f64) -> Scoring<'_> {
        let weight = self.residual_weight / f64::from(ONE).powi(2) / self.unit() * 2f64.powi(16);
        let codebook = Codebook { steps: &self.steps, centres: &self.packed_centres };
        let terms = [Term::Residual { weight: weight.round() as u64 }, Term::Centre(codebook)];
        let gain = 2f64.powi(48) * self.unit() / threshold;
        Scoring { terms: terms.map(Some), gain: gain as u64 }
    }

    /// The integer model's sum of terms for each row, in the float model's units.
    pub(super) fn misfits(&self, rows: ArrayView2<f32>) -> Vec<f64> {
        let (scoring, unit, mut misfits) = (self.scoring(1.0), self.unit(), Vec::new());
        run(&self.network, rows, |features, code, output| {
            misfits.push(scoring.measure(features, code, output).total as f64 * unit);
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
    pub(super) fn errors(&self, rows: ArrayView2<f32>) -> (f64, f64) {
        let float = (self.autoencoder.reconstruct(rows) - rows).mapv(f64::from).pow2().sum();
        let mut integer = 0.0;
        run(&self.network, rows, |features, _, output| integer += energy(features, output) as f64);
        (float / rows.len() as f64, integer / f64::from(ONE).powi(2) / rows.len() as f64)
    }

    /// What one count of a term stands for.
    fn unit(&self) -> f64 {
        f64::from(self.network.network().code_step).powi(2)
    }
}

/// Gives `each` row's scaled features, code and reconstruction, as the device computes them.
fn run(
    network: &OwnedNetwork,
    rows: ArrayView2<f32>,
    mut each: impl FnMut(&[i16], &[i16], &[i16]),
) {
    let network = network.network();
    let (mut code, mut output) = (vec![0; network.code_len()], vec![0; network.features()]);
    let mut scratch = vec![0; network.scratch_words()];
    for features in rows.rows().into_iter().map(scaling::counts) {
        network.encode(&features, &mut code, &mut scratch);
        network.decode(&code, &mut output, &mut scratch);
        each(&features, &code, &output);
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
        .map(|(sum, count)| (sum / count).powf(SCATTER_POWER).clamp(LEAST_WEIGHT, 4.0))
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
