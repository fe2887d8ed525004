//! A quantized network with its score terms: a detector that lacks only a threshold.
//!
//! A window's *misfit* is the sum of the terms. Divided by the threshold, it is the score.

use anyhow::Result;
use misfit_core::internals::network::{Network, ONE};
use misfit_core::internals::{Arena, BackEnd, Centres, Outcome, Scoring, States, energy};
use ndarray::{Array1, Array2, ArrayView2, s};

use super::autoencoder::{OwnedNetwork, quantize};
use super::codebook::{Encoded, OwnedCodebook, ROUNDING_COUNTS};
use super::states::{Margins, QuantizedState};
use crate::findings::Finding;
use crate::fit::network::Autoencoder;
use crate::fit::{Fitted, Terms};
use crate::plan::{self, Cpu, ScaledWindows, Tolerance};

/// This error in one scaled feature is harmless: a twentieth of its usual deviation,
const HARMLESS_ERROR: f64 = 0.05;
/// or, if a channel was constant, this error, which scaling makes larger than a flicker of one count.
const FLICKER_ERROR: f64 = 0.25;
/// A flicker goes at most half way to its limit, which scores a sixteenth of what the limit does.
const FLICKER_OF_LIMIT: f64 = 0.08;
/// The reconstruction error is reported to three digits, for which this many windows are enough.
const ERROR_WINDOWS: usize = 2000;

/// The float autoencoder, its integer twin, and the terms for that.
pub struct Scorer {
    /// The network before quantization.
    pub autoencoder: Autoencoder,
    network: OwnedNetwork,
    residual_weight: f64,
    /// Empty if it has a plain codebook.
    states: Vec<QuantizedState>,
    tolerances: Vec<Tolerance>,
    /// Whether a sensor's channel was constant.
    may_flicker: bool,
    /// The misfit of a window that is on a limit.
    limit_misfit: f64,
    codebook: Option<OwnedCodebook>,
    /// The states, as the model file holds them.
    records: Vec<u8>,
}

/// What a window's misfit is made of, before the parts are balanced.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    /// The label of the state that it is most like.
    pub state: usize,
    /// Its misfit by the centres alone.
    pub distance: f64,
    /// The most deviations that a feature with strict limits is from that state's mean.
    pub strict: f64,
    /// The same for every other feature.
    pub others: f64,
}

impl Scorer {
    /// Quantizes what was `fitted` to the `windows` with these `indices`.
    pub(crate) fn new(
        fitted: &Fitted,
        (windows, indices): (&ScaledWindows, &[usize]),
        cpu: Cpu,
        seed: u64,
    ) -> Result<Self> {
        let mut rows = windows.sample(indices);
        if let Terms::States { states, .. } = &fitted.terms {
            // The code's range must hold every centre, and a few rows show that as well as many.
            let centres = Vec::from_iter(states.iter().map(|state| state.centres.view()));
            rows = ndarray::concatenate(ndarray::Axis(0), &centres)?;
        }
        let network = quantize(&fitted.autoencoder, rows.view(), cpu)?;
        let (autoencoder, tolerances) = (fitted.autoencoder.clone(), windows.tolerances.clone());
        // An image's constant pixels are its empty border, not a sensor at rest.
        let may_flicker = !windows.is_image && tolerances.iter().any(|it| it.is_constant);
        let (residual_weight, states, limit_misfit, codebook, records) = Default::default();
        let mut scorer = Self {
            autoencoder,
            network,
            residual_weight,
            states,
            tolerances,
            may_flicker,
            limit_misfit,
            codebook,
            records,
        };
        match &fitted.terms {
            &Terms::Codebook { centres, balance } => {
                let (codebook, weight) =
                    OwnedCodebook::new(&scorer.encode(rows.view()), centres, balance, seed);
                scorer.residual_weight = weight;
                scorer.codebook = Some(codebook);
            }
            Terms::States { states, residual_weight } => {
                let quantize = |state: &crate::fit::State| {
                    let Encoded { codes, code_step, .. } = scorer.encode(state.centres.view());
                    QuantizedState::new(state, (codes / code_step).round(), code_step)
                };
                scorer.states = states.iter().map(quantize).collect();
                scorer.residual_weight = *residual_weight;
                scorer.balance(&[], 0.0);
            }
        }
        Ok(scorer)
    }

    /// One more than the highest label of its states; 0 if it has a plain codebook.
    pub(crate) fn state_labels(&self) -> usize {
        self.states.last().map_or(0, |state| state.float.label + 1)
    }

    /// Gives each state the `margins` at its label, and a window on a limit this misfit.
    pub(crate) fn balance(&mut self, margins: &[Margins], limit_misfit: f64) {
        if self.states.is_empty() {
            return;
        }
        let mut records = Vec::new();
        for state in &self.states {
            let margins = margins.get(state.float.label).unwrap_or(&Margins::NEUTRAL);
            state.emit(*margins, &self.tolerances, &mut records);
        }
        self.limit_misfit = limit_misfit.max(self.harmless_misfit());
        self.records = records;
    }

    fn encode(&self, rows: ArrayView2<f32>) -> Encoded {
        let code_step = self.network().code_step;
        let (mut codes, mut residuals) = (Vec::new(), Vec::new());
        run(&self.network, &Scoring::default(), rows, |features, outcome| {
            codes.extend(outcome.code.iter().map(|&count| f32::from(count) * code_step));
            residuals.push(squared_error(features, &outcome));
        });
        let codes = Array2::from_shape_vec((rows.nrows(), codes.len() / rows.nrows()), codes);
        let (codes, residuals) = (codes.expect("rows are whole"), Array1::from(residuals));
        Encoded { codes, code_step, residuals, features: rows.ncols() }
    }

    /// The integer network.
    pub(crate) fn network(&self) -> Network<'_> {
        self.network.network()
    }

    /// The misfit that rounding can give, or the flicker of a sensor's last digit.
    pub(crate) fn harmless_misfit(&self) -> f64 {
        let error = if self.may_flicker { FLICKER_ERROR } else { HARMLESS_ERROR };
        let by_limit = if self.may_flicker { FLICKER_OF_LIMIT * self.limit_misfit } else { 0.0 };
        let rounding = f64::from(ROUNDING_COUNTS).powi(2) * self.unit();
        (self.residual_weight * error * error).max(by_limit).max(rounding)
    }

    /// The terms, with the gain that makes a misfit of `threshold` score 1.0.
    pub(crate) fn scoring(&self, threshold: f64) -> Scoring<'_> {
        // The gain has 32 fraction bits, and the score that it gives has 16.
        let gain = 2f64.powi(48) * self.unit() / threshold;
        // Terms count in squared steps of the code, and the weight has 16 fraction bits.
        let per_count = self.residual_weight / f64::from(ONE).powi(2) / self.unit();
        let residual_weight = (per_count * 2f64.powi(16)).round() as u64;
        let limit_total = (self.limit_misfit / self.unit()) as u64;
        let centres = match &self.codebook {
            Some(codebook) => Centres::Codebook(codebook.codebook()),
            None => Centres::States(States { limit_total, records: &self.records }),
        };
        Scoring { residual_weight, centres, learned: None, extrapolates: true, gain: gain as u64 }
    }

    /// The integer model's sum of terms for each row, in the float model's units.
    pub(crate) fn misfits(&self, rows: ArrayView2<f32>) -> Vec<f64> {
        let (unit, mut misfits) = (self.unit(), Vec::new());
        run(&self.network, &self.scoring(1.0), rows, |_, outcome| {
            misfits.push(outcome.measurement.total as f64 * unit);
        });
        misfits
    }

    /// What each row's misfit is made of. With a plain codebook it is all distance.
    pub(crate) fn parts(&self, rows: ArrayView2<f32>) -> Vec<Parts> {
        let (unit, mut parts) = (self.unit(), Vec::new());
        run(&self.network, &self.scoring(1.0), rows, |_, Outcome { measurement, .. }| {
            let (state, total, (strict, others)) = match measurement.matched {
                None => (0, measurement.total, (0.0, 0.0)),
                Some(matched) => {
                    let state = &self.states[usize::from(matched.index)];
                    let deviations = state.deviations(rows.row(parts.len()), &self.tolerances);
                    (state.float.label, matched.by_centre, deviations)
                }
            };
            let (strict, others) = (strict.into(), others.into());
            parts.push(Parts { state, distance: total as f64 * unit, strict, others });
        });
        parts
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
