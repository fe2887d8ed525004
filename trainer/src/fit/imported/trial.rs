//! Finds how a network takes its data.
//!
//! Its file need not say in what order it takes a window, whether bytes were first divided by 255,
//! whether logarithms were undone, or whether its scaler is undone at the end. But an autoencoder
//! reconstructs its data only when all are right, so each way is tried.

use anyhow::Result;
use ndarray::{Array1, ArrayView2, Axis, s};

use super::readings::{Readings, Unit, in_units};
use super::{Boundary, Imported};
use crate::findings::{InputOrder, InputUnit};
use crate::fit::curve::Line;
use crate::fit::network::{Activation, Autoencoder};
use crate::fit::operator::{Convolution, Operator};
use crate::fit::ties::{Ties, alike};

/// A wrong order or unit multiplies the error, so this many windows are plenty to tell.
const TRIAL_WINDOWS: usize = 100;

/// One way to give a network its features.
pub struct Trial {
    pub boundary: Boundary,
    pub order: Option<InputOrder>,
    pub unit: InputUnit,
    /// That of each feature.
    pub units: Vec<Unit>,
    /// It works in those units.
    pub network: Autoencoder<Operator>,
    /// Its squared error over that of the data's mean.
    pub error: f64,
}

pub fn best(imported: &Imported, readings: &Readings) -> Result<Trial> {
    let features =
        readings.features.slice(s![..;readings.features.nrows().div_ceil(TRIAL_WINDOWS), ..]);
    let mut trials = Vec::new();
    for (order, features_in_order) in orders(imported, readings.channels) {
        let inputs =
            Vec::from_iter(features_in_order.into_iter().map(|feature| (feature, Line::IDENTITY)));
        let plain = Boundary { inputs, is_output_scaled: false };
        let scaler = imported.scaler(&plain)?;
        let has_scaler = scaler.iter().any(|&line| line != Line::IDENTITY)
            && scaler.iter().all(|line| line.scale != 0.0);
        let scaled = has_scaler.then(|| Boundary { is_output_scaled: true, ..plain.clone() });
        for boundary in [plain].into_iter().chain(scaled) {
            let network = imported.autoencoder(&boundary)?;
            for unit in possible_units(readings, &network) {
                let units = units(readings, unit);
                let error = error(&network, features, &units, &scaler);
                let (boundary, network) = (boundary.clone(), network.clone());
                trials.push(Trial { boundary, order, unit, units, network, error });
            }
        }
    }
    // A convolution's channels should be the data's own. And an output is what it seems to be,
    // unless it is then useless and otherwise is not.
    let per_channel = features.ncols() / readings.channels;
    let mixes_channels = |trial: &Trial| {
        let mut ties = ties(&trial.network).0;
        (0..features.ncols())
            .any(|feature| ties.set_of(feature) / per_channel != feature / per_channel)
    };
    let is_excused =
        trials.iter().any(|trial| !trial.boundary.is_output_scaled && trial.error < 1.0);
    trials.retain(|trial| !trial.boundary.is_output_scaled || (trial.error < 1.0 && !is_excused));
    trials.sort_by(|a, b| {
        mixes_channels(a).cmp(&mixes_channels(b)).then(a.error.total_cmp(&b.error))
    });
    Ok(trials.swap_remove(0))
}

fn possible_units(readings: &Readings, network: &Autoencoder<Operator>) -> Vec<InputUnit> {
    if readings.amplitudes.iter().any(Option::is_some) {
        vec![InputUnit::Decibels, InputUnit::Amplitudes]
    } else if readings.are_bytes && (readings.is_image || is_bounded(network)) {
        vec![InputUnit::Readings, InputUnit::DividedBy255]
    } else {
        vec![InputUnit::Readings]
    }
}

fn units(readings: &Readings, unit: InputUnit) -> Vec<Unit> {
    let of_feature = |(&line, &amplitude): (&Line, &Option<f64>)| match (unit, amplitude) {
        (InputUnit::Amplitudes, Some(at_zero)) => Unit::Amplitude(at_zero),
        (InputUnit::DividedBy255, _) => {
            Unit::Line(line.then(Line { scale: 1.0 / 255.0, shift: 0.0 }))
        }
        _ => Unit::Line(line),
    };
    readings.lines.iter().zip(&readings.amplitudes).map(of_feature).collect()
}

/// Each feature counts as much as the network's own `scaler` makes it.
fn error(
    network: &Autoencoder<Operator>,
    features: ArrayView2<i32>,
    units: &[Unit],
    scaler: &[Line],
) -> f64 {
    let weights = Array1::from_iter(scaler.iter().map(|line| line.scale.powi(2)));
    let rows = in_units(features, units);
    let squares =
        (network.reconstruct(rows.view()) - &rows).mapv(f64::from).pow2().sum_axis(Axis(0));
    let variance = rows.mapv(f64::from).var_axis(Axis(0), 0.0).dot(&weights);
    // A NaN may be negative, and would then sort first.
    (squares.dot(&weights) / rows.nrows() as f64 / variance.max(f64::MIN_POSITIVE)).min(f64::MAX)
}

pub fn last_layer(network: &Autoencoder<Operator>) -> &Convolution {
    network.decoder.iter().rev().find_map(Operator::convolution).expect("a decoder has a layer")
}

pub fn is_bounded(network: &Autoencoder<Operator>) -> bool {
    matches!(last_layer(network).layer.activation, Activation::Sigmoid | Activation::Tanh)
}

/// The orders in which the network may take a window, each with the feature of every input.
fn orders(imported: &Imported, channels: usize) -> Vec<(Option<InputOrder>, Vec<usize>)> {
    let (inputs, samples) = (imported.inputs(), imported.inputs() / channels);
    if channels == 1 || samples == 1 {
        return vec![(None, (0..inputs).collect())];
    }
    let by_channel = (Some(InputOrder::ByChannel), (0..inputs).collect());
    let by_sample = (
        Some(InputOrder::BySample),
        (0..inputs).map(|at| at % channels * samples + at / channels).collect(),
    );
    let sides = Vec::from_iter(imported.shape.iter().filter(|&&side| side > 1));
    match (sides.first() == Some(&&channels), sides.last() == Some(&&channels)) {
        (true, false) => vec![by_channel],
        (false, true) => vec![by_sample],
        _ => vec![by_channel, by_sample],
    }
}

/// The features that must share a scale, and the readings of padding that a feature's must reach.
pub fn ties(network: &Autoencoder<Operator>) -> (Ties, Vec<(usize, f32)>) {
    let features = network.encoder[0].inputs();
    let mut ties = Ties::new(features);
    let padding = ties.follow((0..features).collect(), &network.encoder);
    // So must those that one filter reconstructs.
    let last = network
        .decoder
        .iter()
        .rposition(|operator| operator.convolution().is_some())
        .expect("a decoder has a layer");
    let mut filters = alike(&network.decoder[last]);
    for operator in &network.decoder[last + 1..] {
        filters = alike(operator).into_iter().map(|input| filters[input]).collect();
    }
    let mut firsts = vec![None; network.decoder[last].channels()];
    for (feature, filter) in filters.into_iter().enumerate() {
        ties.join(feature, *firsts[filter].get_or_insert(feature));
    }
    (ties, padding)
}
