//! A quantized network with its score terms.
//!
//! A [`Quantized`] model and the [`Weighting`] that calibration finds for it make a [`Scorer`]: a
//! detector that lacks only a threshold.
//!
//! A window's *misfit* is the sum of the terms. Divided by the threshold, it is the score.

use anyhow::Result;
use misfit_core::internals::network::{Network, ONE};
use misfit_core::internals::{Arena, BackEnd, Centres, Outcome, Scoring, States};
use ndarray::{Array1, Array2, ArrayView2, s};

use super::autoencoder::{OwnedNetwork, quantize};
use super::codebook::{Encoded, OwnedCodebook, ROUNDING_COUNTS};
use super::states::{Margins, QuantizedState};
use crate::findings::Finding;
use crate::fit::network::{Autoencoder, Step};
use crate::fit::{Fit, Terms};
use crate::numeric::{FITTED_WINDOWS, SAMPLE_SIZE, spread_evenly};
use crate::plan::{self, Cpu, NoiseFloor, ScaledWindows};

/// This error in one scaled feature is harmless: a twentieth of its usual deviation,
const HARMLESS_ERROR: f64 = 0.05;
/// or, if a channel was constant, this error, which scaling makes larger than a flicker of one count.
const FLICKER_ERROR: f64 = 0.25;
/// A flicker goes at most half way to its limit, which scores a sixteenth of what the limit does.
const FLICKER_OF_LIMIT: f64 = 0.08;

/// A fitted model in integers, whose parts are yet to be weighed against each other.
pub struct Quantized {
    network: OwnedNetwork,
    residual_weight: f64,
    centres: OwnedCentres,
    floors: Vec<NoiseFloor>,
    /// Whether a sensor's channel was constant.
    may_flicker: bool,
}

enum OwnedCentres {
    Plain(OwnedCodebook),
    InStates(Vec<QuantizedState>),
}

/// What a window's misfit is made of, before the parts are weighed.
#[derive(Clone, Copy, Debug)]
pub struct Parts {
    /// The label of the state that it is most like.
    pub state: usize,
    /// Its misfit by the centres alone.
    pub distance: f64,
    /// The most deviations that a feature is from that state's mean, grouped as in [`Margins`].
    pub deviations: [f64; 2],
}

/// How the parts are weighed. By default every state alike.
#[derive(Default)]
pub struct Weighting {
    /// Each state's, by its label.
    pub margins: Vec<Margins>,
    /// The misfit of a window that is on a limit.
    pub limit_misfit: f64,
}

/// A model whose parts have been weighed.
pub struct Scorer<'a> {
    model: &'a Quantized,
    /// The states, as the model file holds them.
    records: Vec<u8>,
    limit_misfit: f64,
    /// The misfit that rounding can give, or the flicker of a sensor's last digit.
    pub harmless_misfit: f64,
}

impl Quantized {
    /// Quantizes a `fit` to some of the `windows`.
    pub fn new(fit: &Fit<impl Step>, windows: &ScaledWindows, cpu: Cpu, seed: u64) -> Result<Self> {
        let rows = match &fit.fitted.terms {
            Terms::Codebook { .. } => {
                windows.select(&spread_evenly(&fit.split.fit, FITTED_WINDOWS))
            }
            // The code's range must hold every centre, and a few rows show that as well as many.
            Terms::States { states, .. } => {
                let centres = Vec::from_iter(states.iter().map(|state| state.centres.view()));
                ndarray::concatenate(ndarray::Axis(0), &centres)?
            }
        };
        let network = quantize(&fit.fitted.autoencoder, rows.view(), cpu)?;
        let (centres, residual_weight) = match &fit.fitted.terms {
            &Terms::Codebook { centres, balance } => {
                let (codebook, weight) =
                    OwnedCodebook::new(&encode(&network, rows.view()), centres, balance, seed);
                (OwnedCentres::Plain(codebook), weight)
            }
            Terms::States { states, residual_weight } => {
                let states = states.iter().map(|state| {
                    let Encoded { codes, code_step, .. } = encode(&network, state.centres.view());
                    QuantizedState::new(state, (codes / code_step).round(), code_step)
                });
                (OwnedCentres::InStates(states.collect()), *residual_weight)
            }
        };
        let floors = windows.floors.clone();
        // An image's constant pixels are its empty border, not a sensor at rest.
        let may_flicker = !windows.is_image && floors.iter().any(|floor| floor.is_constant);
        Ok(Self { network, residual_weight, centres, floors, may_flicker })
    }

    /// The integer network.
    pub fn network(&self) -> Network<'_> {
        self.network.network()
    }

    /// What each row's misfit is made of. A plain codebook has no parts to weigh, and gives none.
    pub fn parts(&self, rows: ArrayView2<f32>) -> Vec<Parts> {
        let OwnedCentres::InStates(states) = &self.centres else { return Vec::new() };
        let (unweighed, mut parts) = (self.scorer(&Weighting::default()), Vec::new());
        run(&self.network, &unweighed.scoring(1.0), rows, |_, Outcome { measurement, .. }| {
            let matched = measurement.matched.expect("every window has a nearest state");
            let state = &states[usize::from(matched.index)];
            parts.push(Parts {
                state: state.float.label,
                distance: matched.by_centre as f64 * self.unit(),
                deviations: state.deviations(rows.row(parts.len()), &self.floors).map(f64::from),
            });
        });
        parts
    }

    /// The detector that this `weighting` makes of it.
    pub fn scorer(&self, weighting: &Weighting) -> Scorer<'_> {
        let error = if self.may_flicker { FLICKER_ERROR } else { HARMLESS_ERROR };
        let rounding = f64::from(ROUNDING_COUNTS).powi(2) * self.unit();
        let by_centres = (self.residual_weight * error * error).max(rounding);
        let limit_misfit = weighting.limit_misfit.max(by_centres);
        let by_limits = if self.may_flicker { FLICKER_OF_LIMIT * limit_misfit } else { 0.0 };
        let mut records = Vec::new();
        if let OwnedCentres::InStates(states) = &self.centres {
            for state in states {
                let margins = weighting.margins.get(state.float.label);
                state.emit(*margins.unwrap_or(&Margins::NEUTRAL), &self.floors, &mut records);
            }
        }
        Scorer { model: self, records, limit_misfit, harmless_misfit: by_centres.max(by_limits) }
    }

    /// The mean squared reconstruction error of the `float` network and of this one.
    pub fn reconstruction_error(
        &self,
        float: &Autoencoder<impl Step>,
        rows: ArrayView2<f32>,
    ) -> Finding {
        let rows = rows.slice(s![..;rows.nrows().div_ceil(SAMPLE_SIZE), ..]);
        let first = float.encoder[0].operator();
        let errors = first.compared(float.reconstruct(rows).view()) - first.compared(rows);
        let float = errors.mapv(f64::from).pow2().sum();
        let (integer, values) = (encode(&self.network, rows).residuals.sum(), rows.len() as f64);
        Finding::ReconstructionError { float: float / values, integer: integer / values }
    }

    /// What one count of a term stands for.
    fn unit(&self) -> f64 {
        f64::from(self.network().code_step).powi(2)
    }
}

impl Scorer<'_> {
    /// The terms, with the gain that makes a misfit of `threshold` score 1.0.
    pub fn scoring(&self, threshold: f64) -> Scoring<'_> {
        let (model, unit) = (self.model, self.model.unit());
        // The gain has 32 fraction bits, and the score that it gives has 16.
        let gain = 2f64.powi(48) * unit / threshold;
        // Terms count in squared steps of the code, and the weight has 16 fraction bits.
        let per_count = model.residual_weight / f64::from(ONE).powi(2) / unit;
        let residual_weight = (per_count * 2f64.powi(16)).round() as u64;
        let centres = match &model.centres {
            OwnedCentres::Plain(codebook) => Centres::Codebook(codebook.codebook()),
            OwnedCentres::InStates(_) => {
                let limit_total = (self.limit_misfit / unit) as u64;
                Centres::States(States { limit_total, records: &self.records })
            }
        };
        Scoring {
            residual_weight,
            centres,
            extrapolates: true,
            gain: gain as u64,
            ..Scoring::default()
        }
    }

    /// The integer model's sum of terms for each row, in the float model's units.
    pub fn misfits(&self, rows: ArrayView2<f32>) -> Vec<f64> {
        let (unit, mut misfits) = (self.model.unit(), Vec::new());
        run(&self.model.network, &self.scoring(1.0), rows, |_, outcome| {
            misfits.push(outcome.measurement.total as f64 * unit);
        });
        misfits
    }
}

fn encode(network: &OwnedNetwork, rows: ArrayView2<f32>) -> Encoded {
    let code_step = network.network().code_step;
    let (mut codes, mut residuals) = (Vec::new(), Vec::new());
    run(network, &Scoring::default(), rows, |_, outcome| {
        codes.extend(outcome.code.iter().map(|&count| f32::from(count) * code_step));
        residuals.push(outcome.energy as f64 / f64::from(ONE).powi(2));
    });
    let codes = Array2::from_shape_vec((rows.nrows(), codes.len() / rows.nrows()), codes);
    let (codes, residuals) = (codes.expect("rows are whole"), Array1::from(residuals));
    Encoded { codes, code_step, residuals, features: rows.ncols() }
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
