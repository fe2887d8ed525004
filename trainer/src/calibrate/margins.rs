//! Balances the default detector's parts on held-back windows: state against state, and each state's
//! limits against its centres.
//!
//! One threshold serves them all. If a state that scatters widely scored higher than the others, it
//! would lift that threshold and blind the detector in every other state.

use crate::numeric::quantile;
use crate::quantize::{Margins, Parts, Weighting};

/// The parts are balanced where this share of normal windows is over the threshold. Another share
/// of false alarms then moves them all together, as tuning does.
const REFERENCE_SHARE: f64 = 0.01;
/// The limits are first put where half of that share passes them, and then this much further out.
/// The centres are the better judge of small changes, and should get most of the false alarms.
const ROOM: f64 = 1.2;
/// States are compared at this quantile: high enough to show a tail, and still known from few windows.
const COMPARED_AT: f64 = 0.8;
/// A state's level is pulled towards the common one, as if by this many more windows.
const PRIOR_WINDOWS: f64 = 10.0;

/// The weighting that the `parts` of some held-back windows call for.
pub fn weighting(parts: &[Parts], states: usize, is_signal: bool) -> Weighting {
    if parts.is_empty() {
        return Weighting::default();
    }
    let level = |value: fn(&Parts) -> f64, relative: &[f64], share: f64| {
        quantile(parts.iter().map(|part| value(part) / relative[part.state]), 1.0 - share)
    };
    let mut distances = relative_levels(parts, states, |part| part.distance);
    // The states of a table are mere clumps, with more anomalies near the loose ones. So they are
    // evened out only half way. Without that, the AUC on `tab-campaign` is 0.73.
    if !is_signal {
        distances.iter_mut().for_each(|distance| *distance = distance.sqrt());
    }
    let limit_misfit = level(|part| part.distance, &distances, REFERENCE_SHARE);
    let limits = |value: fn(&Parts) -> f64| {
        let relative = relative_levels(parts, states, value);
        let limit = ROOM * level(value, &relative, REFERENCE_SHARE / 2.0);
        relative.into_iter().map(move |relative| (relative * limit) as f32)
    };
    // Loudness is the commonest sign of a fault, and as one feature among dozens it hardly moves the
    // code. So its limits are placed apart from the others, which brings them nearer. Without that,
    // the AUC on `mimii-fan-00` is 0.83.
    let deviations = limits(|part| part.deviations[0]).zip(limits(|part| part.deviations[1]));
    let margins = (distances.into_iter().zip(deviations)).map(|(distance, deviations)| Margins {
        weight: 1.0 / distance,
        deviations: deviations.into(),
    });
    Weighting { margins: margins.collect(), limit_misfit }
}

/// How high each state's values are beside those of all.
fn relative_levels(parts: &[Parts], states: usize, value: fn(&Parts) -> f64) -> Vec<f64> {
    let common = quantile(parts.iter().map(value), COMPARED_AT);
    Vec::from_iter((0..states).map(|state| {
        let own = Vec::from_iter(parts.iter().filter(|part| part.state == state).map(value));
        let trust = own.len() as f64 / (own.len() as f64 + PRIOR_WINDOWS);
        let ratio = if own.is_empty() { 1.0 } else { quantile(own, COMPARED_AT) / common };
        if ratio.is_normal() { ratio.powf(trust) } else { 1.0 }
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_state_leaves_the_tight_ones_threshold_where_it_was() {
        let state = |state: usize, size: f64| {
            (1..=1000).map(move |rank| {
                let value = size * f64::from(rank) / 1000.0;
                Parts { state, distance: value, deviations: [value; 2] }
            })
        };
        let threshold = |it: &Weighting| it.limit_misfit / it.margins[0].weight;
        let alone = weighting(&Vec::from_iter(state(0, 1.0)), 1, true);
        let both = weighting(&Vec::from_iter(state(0, 1.0).chain(state(1, 50.0))), 2, true);
        assert!((threshold(&both) / threshold(&alone) - 1.0).abs() < 0.05);
        assert!(
            (both.margins[0].deviations[0] / alone.margins[0].deviations[0] - 1.0).abs() < 0.05
        );
    }
}
