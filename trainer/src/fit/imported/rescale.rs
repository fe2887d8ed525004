//! Fits a network that was trained elsewhere to a model's scaled features.

use anyhow::Result;
use misfit_core::internals::Scale;
use ndarray::{Array2, Axis};

use super::readings::{Readings, in_units};
use super::reference::Reference;
use super::trial::{self, Trial};
use super::{Boundary, Imported, scales};
use crate::findings::{Finding, InputUnit, Warning};
use crate::fit::operator::Operator;
use crate::fit::{Balance, Fitted, Terms};
use crate::numeric::spread_evenly;

/// A difference is reported to two digits, for which this many are enough.
const COMPARED_WINDOWS: usize = 500;
/// A network is useless with this many times the squared error of the data's mean. It is above 1
/// because one short recording varies so little that a good network may only equal its mean.
const USELESS_ERROR: f64 = 4.0;

/// The network as one of scaled features, the scales that suit it, and what it should give.
pub fn fit(
    imported: &Imported,
    readings: &Readings,
) -> Result<(Fitted<Operator>, Vec<Scale>, Reference)> {
    let trial = trial::best(imported, readings)?;
    let wanted = scales::lines(imported, &trial, readings)?;
    let Trial {
        boundary: Boundary { inputs, is_output_scaled },
        order,
        unit,
        units,
        network,
        error,
    } = trial;
    let each = units.iter().zip(readings.features.columns()).zip(wanted);
    let scaled =
        Vec::from_iter(each.map(|((unit, features), wanted)| unit.scaled(features, wanted)));
    let amplitudes = Vec::from_iter(scaled.iter().map(|it| it.amplitude));

    // Features that share a scale may differ by its rounding, and must be taken to be alike.
    let mut ties = trial::ties(&network).0;
    let inputs = inputs.iter().map(|&(feature, _)| (feature, scaled[ties.set_of(feature)].line));
    let mut autoencoder =
        imported.autoencoder(&Boundary { inputs: inputs.collect(), is_output_scaled })?;
    if unit == InputUnit::Amplitudes {
        let operator = |is_inverse| Operator::Amplitudes { each: amplitudes.clone(), is_inverse };
        autoencoder.encoder.insert(0, operator(false));
        autoencoder.decoder.push(operator(true));
    }

    let windows = spread_evenly(&Vec::from_iter(0..readings.features.nrows()), COMPARED_WINDOWS);
    let inputs = in_units(readings.features.select(Axis(0), &windows).view(), &units);
    let rows = [&inputs, &network.reconstruct(inputs.view())].map(|rows| {
        Array2::from_shape_fn(rows.dim(), |at| scaled[at.1].line.inverse().at(rows[at].into()))
    });

    let fitted = Fitted {
        autoencoder,
        // The windows must stay unseen, to set the threshold. One centre learns only their mean.
        terms: Terms::Codebook { centres: 1, balance: Balance::Residual },
        curve: Vec::new(),
        findings: vec![Finding::ImportedInput { unit, order, is_output_scaled }],
        warnings: Vec::from_iter((error > USELESS_ERROR).then_some(Warning::ImportDoesNotFit)),
    };
    Ok((
        fitted,
        scaled.iter().map(|it| it.scale).collect(),
        Reference { windows, rows, amplitudes },
    ))
}
