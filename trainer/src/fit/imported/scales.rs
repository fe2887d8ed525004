//! Chooses the scale of each feature of an imported network.

use anyhow::Result;
use ndarray::{Array2, Axis};

use super::Imported;
use super::readings::Readings;
use super::trial::{Trial, is_bounded, last_layer, ties};
use crate::findings::InputUnit;
use crate::fit::curve::Line;
use crate::fit::network::Autoencoder;
use crate::fit::operator::Operator;
use crate::fit::ties::alike;

/// No value of the data, and no padding, lies further out than this, which is half of what 16 bits hold.
const MOST_SCALED: f64 = 16.0;
/// Without a scaler, weights differ from column to column by less than this factor.
const USUAL_GAIN_SPREAD: f64 = 2.0;

/// For each feature, the line from its scaled value to what the network takes.
///
/// The score is the squared error of the scaled features. So each is counted in the unit in which the
/// network itself sees it, which also keeps the resolution of a column of small numbers.
pub fn lines(imported: &Imported, trial: &Trial, readings: &Readings) -> Result<Vec<Line>> {
    let (mut ties, padding) = ties(&trial.network);
    let sets = Vec::from_iter((0..trial.units.len()).map(|feature| ties.set_of(feature)));
    let mut moments = vec![Moments::default(); sets.len()];
    for row in readings.features.rows() {
        for ((&feature, unit), &set) in row.iter().zip(&trial.units).zip(&sets) {
            moments[set].add(unit.at(feature));
        }
    }
    let moments = Vec::from_iter(sets.iter().map(|&set| moments[set]));
    let gains = match readings.is_image {
        true => vec![1.0; sets.len()],
        false => own_gains(&imported.scaler(&trial.boundary)?, &trial.network, &moments),
    };
    let gains = Vec::from_iter(sets.iter().map(|&set| gains[set]));

    // Only a linear output can absorb an offset, and only an unbounded one a change of unit. Any
    // other would need one more layer. An image goes from 0 to 1, as one that is trained here does.
    let is_centred = last_layer(&trial.network).is_linear() && !readings.is_image;
    let centre = |feature: usize| if is_centred { moments[feature].mean } else { 0.0 };
    let reach = |feature: usize, reading: f64| (reading - centre(feature)).abs() * gains[feature];
    let extremes = moments
        .iter()
        .enumerate()
        .flat_map(|(feature, it)| it.range.map(|reading| reach(feature, reading)));
    let furthest = extremes
        .chain(padding.iter().map(|&(feature, reading)| reach(feature, reading.into())))
        .fold(0.0, f64::max);
    let deviation =
        moments.iter().zip(&gains).map(|(it, gain)| it.variance.sqrt() * gain).fold(0.0, f64::max);
    let one = match (is_bounded(&trial.network), readings.is_image) {
        (true, _) => gains[0],
        (_, true) if readings.are_bytes => {
            gains[0] * if trial.unit == InputUnit::DividedBy255 { 1.0 } else { 255.0 }
        }
        (_, true) => furthest,
        _ => deviation,
    };
    let one = Some(one.max(furthest / MOST_SCALED)).filter(|&one| one > 0.0).unwrap_or(1.0);

    let line = |feature| Line { scale: one / gains[feature], shift: centre(feature) };
    Ok((0..sets.len()).map(line).collect())
}

/// What the network multiplies each reading by before its first layer. A converter may have folded
/// that into the layer, whose weights then fall as the columns' deviations rise.
fn own_gains(scaler: &[Line], network: &Autoencoder<Operator>, moments: &[Moments]) -> Vec<f64> {
    let gains = Vec::from_iter(scaler.iter().map(|line| line.scale.abs()));
    if gains.iter().any(|&gain| gain != gains[0]) && gains.iter().all(|&gain| gain > 0.0) {
        return gains;
    }
    let mut features = Vec::from_iter(0..moments.len());
    let mut operators = network.encoder.iter();
    let first = loop {
        match operators.next().expect("an encoder has a layer") {
            Operator::Convolution(first) => break first,
            other => features = alike(other).into_iter().map(|input| features[input]).collect(),
        }
    };
    let mut squares = vec![0.0; first.window.channels];
    for (at, &weight) in first.layer.weights.indexed_iter() {
        squares[first.seen_by(at) % first.window.channels] += f64::from(weight).powi(2);
    }
    let logs = squares.iter().zip(features).map(|(square, feature)| {
        [square.ln() / 2.0, (square * moments[feature].variance).ln() / 2.0]
    });
    let logs = Array2::from(Vec::from_iter(logs.filter(|logs| logs[1].is_finite())));
    // How much the weights differ, and how much they do times the deviations.
    let is_folded = logs.nrows() > 1 && {
        let spreads = logs.std_axis(Axis(0), 0.0);
        spreads[0] > USUAL_GAIN_SPREAD.ln() && spreads[1] < spreads[0] / 2.0
    };
    let gain = |it: &Moments| {
        if is_folded && it.variance > 0.0 { it.variance.sqrt().recip() } else { 1.0 }
    };
    moments.iter().map(gain).collect()
}

#[derive(Clone, Copy, Default)]
struct Moments {
    count: f64,
    mean: f64,
    variance: f64,
    range: [f64; 2],
}

impl Moments {
    fn add(&mut self, value: f64) {
        let [least, most] = if self.count == 0.0 { [value; 2] } else { self.range };
        let change = value - self.mean;
        (self.count, self.range) = (self.count + 1.0, [least.min(value), most.max(value)]);
        self.mean += change / self.count;
        self.variance += (change * (value - self.mean) - self.variance) / self.count;
    }
}
