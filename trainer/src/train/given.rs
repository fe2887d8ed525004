//! Fits a network that was trained elsewhere to this crate's scaled features.
//!
//! Its file does not say in what order it takes a window, nor whether bytes were first divided by
//! 255. But an autoencoder reconstructs its data only when both are right, so each is tried.

use misfit_core::internals::Scale;
use misfit_core::internals::network::ONE;
use ndarray::{Array1, ArrayView2, Axis, s};

use super::scaling::{Meaning, Method};
use crate::fit::Fitted;
use crate::network::{Activation, Autoencoder};

const BYTES: Method = Method::Unit(Some(255.0));

/// One unit for all features keeps the network's own idea of error, and its weights' proportions.
/// Only a linear output can absorb an offset, and only an unbounded one a change of unit.
pub fn scaling(given: &Autoencoder, is_image: bool, are_bytes: bool) -> Method {
    if are_bytes && (is_image || is_bounded(given)) {
        BYTES
    } else if is_bounded(given) {
        Method::Unit(Some(1.0))
    } else if is_image || output(given) == Activation::Relu {
        Method::Unit(None)
    } else {
        Method::Common
    }
}

/// `given`, which works on readings, as a network that works on the scaled `rows`.
pub fn fitted(
    given: &Autoencoder,
    rows: ArrayView2<f32>,
    scales: &[Scale],
    meaning: Meaning,
    method: Method,
) -> Fitted {
    let divisors: &[f64] = match method {
        BYTES if is_bounded(given) => &[255.0],
        BYTES => &[1.0, 255.0],
        _ => &[1.0],
    };
    let channels = meaning.channels.len();
    let mut orders = vec![("", given.clone())];
    if channels > 1 && channels < scales.len() {
        orders[0].0 = ", channel by channel";
        orders.push((", sample by sample", deinterleaved(given, channels)));
    }

    let rows = rows.slice(s![..;rows.nrows().div_ceil(500), ..]);
    let ways =
        orders.iter().flat_map(|order| divisors.iter().map(move |&divisor| (order, divisor)));
    let tried = ways.map(|((order, network), divisor)| {
        let network = in_scaled_units(network, scales, meaning, divisor);
        let error = (network.reconstruct(rows) - rows).pow2().sum() / rows.nrows() as f32;
        let units = if divisor == 1.0 { "as they are" } else { "divided by 255" };
        (error, network, format!("the network takes the readings {units}{order}"))
    });
    let (error, autoencoder, how) =
        tried.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always one way");

    // One short recording varies so little that a sound network may only equal its mean.
    let is_useless = error > 4.0 * rows.var_axis(Axis(0), 0.0).sum();
    let warning = "the network reconstructs this data far worse than its mean does; \
                   give the data in the units and column order that the network was trained on";
    let warnings = Vec::from_iter(is_useless.then(|| warning.to_owned()));
    Fitted { autoencoder, curve: Vec::new(), findings: vec![("input", how)], warnings }
}

fn output(network: &Autoencoder) -> Activation {
    network.decoder[network.decoder.len() - 1].activation
}

fn is_bounded(network: &Autoencoder) -> bool {
    matches!(output(network), Activation::Sigmoid | Activation::Tanh)
}

/// A network that takes a window sample by sample, as one that takes it channel by channel.
fn deinterleaved(given: &Autoencoder, channels: usize) -> Autoencoder {
    let mut network = given.clone();
    let first = &mut network.encoder[0];
    let inputs = first.weights.ncols();
    let order = Vec::from_iter((0..channels).flat_map(|start| (start..inputs).step_by(channels)));
    first.weights = first.weights.select(Axis(1), &order);
    let last = network.decoder.last_mut().expect("a decoder has a layer");
    (last.weights, last.bias) =
        (last.weights.select(Axis(0), &order), last.bias.select(Axis(0), &order));
    network
}

/// `given` works on readings over `divisor`, and the result on scaled features.
fn in_scaled_units(
    given: &Autoencoder,
    scales: &[Scale],
    meaning: Meaning,
    divisor: f64,
) -> Autoencoder {
    // input = scaled · slope + intercept
    let (slopes, intercepts): (Vec<f32>, Vec<f32>) = (scales.iter().enumerate())
        .map(|(index, scale)| {
            let (unit, zero) = meaning.units(index);
            let one = f64::from(ONE) * f64::from(Scale::UNIT_GAIN) / f64::from(scale.gain);
            let centre = f64::from(scale.centre) - zero;
            ((one * unit / divisor) as f32, (centre * unit / divisor) as f32)
        })
        .unzip();
    let (slopes, intercepts) = (Array1::from(slopes), Array1::from(intercepts));

    let mut scaled = given.clone();
    let first = &mut scaled.encoder[0];
    first.bias += &first.weights.dot(&intercepts);
    first.weights *= &slopes;
    let last = scaled.decoder.last_mut().expect("a decoder has a layer");
    last.bias = (&last.bias - &intercepts) / &slopes;
    last.weights /= &slopes.insert_axis(Axis(1));
    scaled
}
