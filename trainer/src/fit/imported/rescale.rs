//! Fits a network that was trained elsewhere to this crate's scaled features.
//!
//! Its file does not say in what order it takes a window, nor whether bytes were first divided by
//! 255. But an autoencoder reconstructs its data only when both are right, so each is tried.

use misfit_core::internals::Scale;
use misfit_core::internals::network::ONE;
use ndarray::{Array1, Axis, s};

use crate::findings::{Finding, InputOrder, Warning};
use crate::fit::network::{Activation, Autoencoder};
use crate::fit::{Balance, Fitted, Terms};
use crate::plan::{FeatureUnits, ScaledWindows, Scaling};

const BYTES: Scaling = Scaling::Unit(Some(255.0));
/// A wrong order or unit multiplies the error, so this many windows are plenty to tell.
const TRIAL_WINDOWS: usize = 500;
/// A network is useless with this many times the squared error of the data's mean. It is above 1
/// because one short recording varies so little that a good network may only equal its mean.
const USELESS_ERROR: f32 = 4.0;

/// One unit for all features keeps the network's own idea of error, and its weights' proportions.
/// Only a linear output can absorb an offset, and only an unbounded one a change of unit.
pub fn scaling(imported: &Autoencoder, is_image: bool, are_bytes: bool) -> Scaling {
    if are_bytes && (is_image || is_bounded(imported)) {
        BYTES
    } else if is_bounded(imported) {
        Scaling::Unit(Some(1.0))
    } else if is_image || output(imported) == Activation::Relu {
        Scaling::Unit(None)
    } else {
        Scaling::Common
    }
}

/// `imported`, which works on readings, as a network that works on the scaled `windows`.
pub fn rescaled(
    imported: &Autoencoder,
    windows: &ScaledWindows,
    units: FeatureUnits,
    scaling: Scaling,
) -> Fitted {
    let divisors: &[f64] = match scaling {
        BYTES if is_bounded(imported) => &[255.0],
        BYTES => &[1.0, 255.0],
        _ => &[1.0],
    };
    let (channels, scales) = (units.channels.len(), &windows.scales);
    let mut orders = vec![(None, imported.clone())];
    if channels > 1 && channels < scales.len() {
        orders[0].0 = Some(InputOrder::ByChannel);
        orders.push((Some(InputOrder::BySample), deinterleaved(imported, channels)));
    }

    let rows = windows.rows.slice(s![..;windows.count().div_ceil(TRIAL_WINDOWS), ..]);
    let ways =
        orders.iter().flat_map(|order| divisors.iter().map(move |&divisor| (order, divisor)));
    let tried = ways.map(|(&(order, ref network), divisor)| {
        let network = in_scaled_units(network, scales, units, divisor);
        let error = (network.reconstruct(rows) - rows).pow2().sum() / rows.nrows() as f32;
        (error, network, Finding::ImportedInput { divided_by_255: divisor != 1.0, order })
    });
    let (error, autoencoder, input) =
        tried.min_by(|a, b| a.0.total_cmp(&b.0)).expect("there is always one way");

    let is_useless = error > USELESS_ERROR * rows.var_axis(Axis(0), 0.0).sum();
    let warnings = Vec::from_iter(is_useless.then_some(Warning::ImportDoesNotFit));
    // The windows must stay unseen, to set the threshold. One centre learns only their mean.
    let terms = Terms::Codebook { centres: 1, balance: Balance::Residual };
    Fitted { terms, warnings, ..Fitted::new(autoencoder, rows.nrows(), vec![input]) }
}

fn output(network: &Autoencoder) -> Activation {
    network.decoder[network.decoder.len() - 1].activation
}

fn is_bounded(network: &Autoencoder) -> bool {
    matches!(output(network), Activation::Sigmoid | Activation::Tanh)
}

/// A network that takes a window sample by sample, as one that takes it channel by channel.
fn deinterleaved(imported: &Autoencoder, channels: usize) -> Autoencoder {
    let mut network = imported.clone();
    let first = &mut network.encoder[0];
    let inputs = first.weights.ncols();
    let order = Vec::from_iter((0..channels).flat_map(|start| (start..inputs).step_by(channels)));
    first.weights = first.weights.select(Axis(1), &order);
    let last = network.decoder.last_mut().expect("a decoder has a layer");
    (last.weights, last.bias) =
        (last.weights.select(Axis(0), &order), last.bias.select(Axis(0), &order));
    network
}

/// `imported` works on readings over `divisor`, and the result on scaled features.
fn in_scaled_units(
    imported: &Autoencoder,
    scales: &[Scale],
    units: FeatureUnits,
    divisor: f64,
) -> Autoencoder {
    // input = scaled · slope + intercept
    let (slopes, intercepts): (Vec<f32>, Vec<f32>) = (scales.iter().enumerate())
        .map(|(index, scale)| {
            let (unit, zero) = units.unit_and_zero(index);
            let one = f64::from(ONE) * f64::from(Scale::UNIT_GAIN) / f64::from(scale.gain);
            let centre = f64::from(scale.centre) - zero;
            ((one * unit / divisor) as f32, (centre * unit / divisor) as f32)
        })
        .unzip();
    let (slopes, intercepts) = (Array1::from(slopes), Array1::from(intercepts));

    let mut scaled = imported.clone();
    let first = &mut scaled.encoder[0];
    first.bias += &first.weights.dot(&intercepts);
    first.weights *= &slopes;
    let last = scaled.decoder.last_mut().expect("a decoder has a layer");
    last.bias = (&last.bias - &intercepts) / &slopes;
    last.weights /= &slopes.insert_axis(Axis(1));
    scaled
}
