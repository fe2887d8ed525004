//! Balances the default detector's parts on held-back windows: state against state, and each state's
//! limits against its centres.
//!
//! One threshold serves them all. If a state that scatters widely scored higher than the others, it
//! would lift that threshold and blind the detector in every other state.

use crate::plan::neighbours::quantile;
use crate::quantize::{Margins, Parts};

/// The parts are balanced where this share of normal windows is over the threshold. Another share
/// of false alarms then moves them all together, as tuning does.
const REFERENCE_SHARE: f64 = 0.01;
/// Each kind of limit is first put where this share passes it,
const LIMIT_SHARE: f64 = 0.005;
/// and then this much further out. The centres are the better judge of small changes, and should get
/// most of the false alarms;
const OTHERS_ROOM: f64 = 1.2;
/// but some features they hardly notice, and one is loudness, the commonest sign of a fault.
const STRICT_ROOM: f64 = 1.05;
/// A table's columns are often skewed, and its states are mere clumps, with more anomalies near the
/// loose ones. So its limits get this room, and only this share of the difference between its states
/// is evened out.
const TABLE_ROOM: f64 = 1.6;
const TABLE_EVENED: f64 = 0.5;
/// States are compared at this quantile: high enough to show a tail, and still known from few windows.
const COMPARED_AT: f64 = 0.8;
/// A state's level is pulled towards the common one, as if by this many more windows.
const PRIOR_WINDOWS: f64 = 10.0;

/// How a model's parts are balanced.
pub struct Weighting {
    /// Each state's, by its label.
    pub margins: Vec<Margins>,
    /// The misfit of a window that is on a limit.
    pub limit_misfit: f64,
}

impl Weighting {
    /// From the `parts` of at least one held-back window.
    pub fn of(parts: &[Parts], states: usize, is_signal: bool) -> Self {
        let (evened, room) =
            if is_signal { (1.0, OTHERS_ROOM) } else { (TABLE_EVENED, TABLE_ROOM) };
        let (distances, limit_misfit) =
            levels(parts, states, |part| part.distance, evened, REFERENCE_SHARE);
        let limits = |deviations: fn(&Parts) -> f64, room: f64| {
            let (relative, level) = levels(parts, states, deviations, 1.0, LIMIT_SHARE);
            relative.into_iter().map(move |relative| (relative * level * room) as f32)
        };
        let strict = limits(|part| part.strict, STRICT_ROOM);
        let others = limits(|part| part.others, room);
        let margins = (distances.into_iter().zip(strict).zip(others))
            .map(|((distance, strict), others)| Margins { weight: 1.0 / distance, strict, others });
        Self { margins: margins.collect(), limit_misfit }
    }
}

/// How high each state's values are beside those of all, and the value that `share` of all windows
/// exceed once they are divided by that.
fn levels(
    parts: &[Parts],
    states: usize,
    value: fn(&Parts) -> f64,
    evened: f64,
    share: f64,
) -> (Vec<f64>, f64) {
    let common = quantile(parts.iter().map(value), COMPARED_AT);
    let relative = Vec::from_iter((0..states).map(|state| {
        let own = Vec::from_iter(parts.iter().filter(|part| part.state == state).map(value));
        let trust = own.len() as f64 / (own.len() as f64 + PRIOR_WINDOWS);
        let ratio = if own.is_empty() { 1.0 } else { quantile(own, COMPARED_AT) / common };
        if ratio.is_normal() { ratio.powf(evened * trust) } else { 1.0 }
    }));
    let level = quantile(parts.iter().map(|part| value(part) / relative[part.state]), 1.0 - share);
    (relative, level)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_state_leaves_the_tight_ones_threshold_where_it_was() {
        let state = |state: usize, size: f64| {
            (1..=1000).map(move |rank| {
                let value = size * f64::from(rank) / 1000.0;
                Parts { state, distance: value, strict: value, others: value }
            })
        };
        let threshold = |it: &Weighting| it.limit_misfit / it.margins[0].weight;
        let alone = Weighting::of(&Vec::from_iter(state(0, 1.0)), 1, true);
        let both = Weighting::of(&Vec::from_iter(state(0, 1.0).chain(state(1, 50.0))), 2, true);
        assert!((threshold(&both) / threshold(&alone) - 1.0).abs() < 0.05);
        assert!((both.margins[0].others / alone.margins[0].others - 1.0).abs() < 0.05);
    }
}
