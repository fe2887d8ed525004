//! Fits a network that was trained elsewhere to this crate's scaled features.

use anyhow::{Result, ensure};
use misfit_core::internals::Scale;
use misfit_core::internals::network::ONE;
use ndarray::{Array1, Axis};

use super::scaling::{Meaning, Method};
use crate::network::{Activation, Autoencoder};

/// One unit for all features keeps the network's own idea of error, and its weights' proportions.
/// Only a linear output can absorb an offset, and only an unbounded one a change of unit.
pub fn scaling(given: &Autoencoder) -> Method {
    match given.decoder[given.decoder.len() - 1].activation {
        Activation::Linear => Method::Common,
        Activation::Relu => Method::Unit(None),
        Activation::Sigmoid | Activation::Tanh => Method::Unit(Some(1.0)),
    }
}

/// `given`, which works on readings, as a network that works on scaled features.
pub fn in_scaled_units(
    given: &Autoencoder,
    scales: &[Scale],
    meaning: Meaning,
) -> Result<Autoencoder> {
    let inputs = given.encoder[0].weights.ncols();
    ensure!(
        inputs == scales.len(),
        "the network takes {inputs} values and the data gives {}; check --columns and --window",
        scales.len()
    );
    // reading = scaled · slope + intercept
    let (slopes, intercepts): (Vec<f32>, Vec<f32>) = (scales.iter().enumerate())
        .map(|(index, scale)| {
            let (unit, zero) = meaning.units(index);
            let one = f64::from(ONE) * f64::from(Scale::UNIT_GAIN) / f64::from(scale.gain);
            ((one * unit) as f32, ((f64::from(scale.centre) - zero) * unit) as f32)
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
    Ok(scaled)
}
