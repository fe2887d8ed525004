//! The changes that are no fault, however steady the training data was.
//!
//! A few minutes of data cannot show how a sensor's offset creeps, or how much a healthy machine's
//! vibration varies from day to day. Without these floors, a steadier recording would make a more
//! nervous detector.

use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use ndarray::ArrayView2;

use super::front_end::SHORTEST_RMS;
use super::neighbours::quantile;
use super::scaling::FeatureUnits;

/// A limit usually lies about this many deviations from its mean.
pub const LIMIT_DEVIATIONS: f32 = 4.0;
/// A doubling of an amplitude, in decibels.
const DOUBLING_DB: f64 = 6.02;
/// Vibration may rise by 15 %. It may fall by more, since wear seldom makes a machine quieter.
const RISE_DB: f64 = 1.2;
const FALL_DB: f64 = 2.0;
/// The mean of a fast signal may move by this share of the mean of its sensor's axes together: for
/// an accelerometer 80 mg, which is a tilt of 5° and several times the drift of its offset.
const LEVEL_SHARE: f64 = 0.08;
/// It may also move by this many times the signal's RMS, since a microphone has no mean to speak of.
const LEVEL_RMS: f64 = 2.0;
/// A reading may be off by its last digit, and then by a little more than as much again.
const COUNTS: f64 = 2.5;
/// A constant channel's step is half a count to a count, so a flicker is under half of this.
const CONSTANT_STEPS: f64 = 4.0;
/// Its logarithms rest on rounding noise, and jump by up to three doublings at a flicker.
const CONSTANT_DOUBLINGS: f64 = 4.0;
/// The RMS of a few rows varies by chance by about a doubling, and at a jump by several.
const SHORT_RMS_DOUBLINGS: f64 = 2.0;

/// What one feature may do without being anomalous.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    /// The least distance from a state's mean to its upper limit.
    pub above: f32,
    /// The same to its lower limit.
    pub below: f32,
    /// The least deviation that it is credited with when windows are compared with each other.
    pub slack: f32,
    /// Whether it is a channel's RMS.
    pub is_loudness: bool,
    /// Whether its channel never changed.
    pub is_constant: bool,
}

impl Tolerance {
    /// The least scatter that means anything: half a count of a reading, or else the slack.
    pub fn resolution(self) -> f32 {
        self.slack.max(self.above / (2.0 * COUNTS as f32))
    }

    /// The same for a feature whose true deviation is thought to be `drift` times what it showed.
    pub fn with_drift(self, deviation: f64, drift: f64) -> Self {
        let unseen = (deviation * (drift * drift - 1.0).sqrt()) as f32;
        let [above, below] = [self.above, self.below].map(|own| own.max(LIMIT_DEVIATIONS * unseen));
        Self { above, below, slack: self.slack.max(unseen), ..self }
    }

    /// The same for a feature that is multiplied by `gain`.
    pub fn times(self, gain: f32) -> Self {
        Self {
            above: self.above * gain,
            below: self.below * gain,
            slack: self.slack * gain,
            ..self
        }
    }
}

/// The tolerance of each column of the unscaled `features`, in its own units.
pub fn tolerances(features: ArrayView2<i32>, units: FeatureUnits) -> Vec<Tolerance> {
    let level_steps = level_steps(features, units);
    let is_short = units.choice.window < SHORTEST_RMS;
    let tolerance = |index: usize| {
        let (channel, feature) = units.feature(index);
        let summary = &units.summaries[channel];
        let per_step = match feature {
            Feature::Sample(_) => Some(1.0),
            Feature::Level | Feature::Segment { .. } => Some(f64::from(LEVEL_ONE)),
            _ => None,
        };
        let log = |decibels: f64| decibels / DOUBLING_DB * f64::from(LOG_ONE);
        let count_steps = f64::from(summary.count / units.channels[channel].step());
        let level = level_steps[channel].filter(|_| feature == Feature::Level);
        // A logarithm's slack is a sixth of its limit, so that the limit lies well outside the scatter.
        // That of a fast signal's mean is so large that the limit is nearly its only judge.
        let either_way = |limit: f64| (limit, limit, limit);
        let (above, below, slack) = match (per_step, summary.is_constant()) {
            (None, false) if is_short => either_way(SHORT_RMS_DOUBLINGS * f64::from(LOG_ONE)),
            (None, false) => (log(RISE_DB), log(FALL_DB), log(RISE_DB) / 6.0),
            (None, true) => either_way(CONSTANT_DOUBLINGS * f64::from(LOG_ONE)),
            (Some(per_step), true) => either_way(CONSTANT_STEPS * per_step),
            (Some(per_step), false) => {
                let limit = per_step * level.unwrap_or(0.0).max(COUNTS * count_steps);
                (limit, limit, level.map_or(0.0, |_| limit / 1.5))
            }
        };
        let [above, below, slack] = [above, below, slack].map(|value| value as f32);
        Tolerance {
            above,
            below,
            slack,
            is_loudness: feature == Feature::Rms && !is_short,
            is_constant: summary.is_constant(),
        }
    };
    (0..features.ncols()).map(tolerance).collect()
}

/// For each channel of a fast signal, how many of its steps its mean may move.
fn level_steps(features: ArrayView2<i32>, units: FeatureUnits) -> Vec<Option<f64>> {
    let mut rms_steps = vec![None; units.channels.len()];
    for (index, column) in features.columns().into_iter().enumerate() {
        if let ((channel, Feature::Rms), false) = (units.feature(index), units.choice.is_slow) {
            let log = quantile(column.iter().map(|&log| log.into()), 0.5);
            rms_steps[channel] = Some((log / f64::from(LOG_ONE)).exp2());
        }
    }
    let mut steps = Vec::new();
    for axes in sensors(units.names, units.channels.len()) {
        let squares = axes.clone().map(|axis| f64::from(units.summaries[axis].median).powi(2));
        let shift = LEVEL_SHARE * squares.sum::<f64>().sqrt();
        steps.extend(axes.map(|axis| {
            let step = f64::from(units.channels[axis].step());
            rms_steps[axis].map(|rms| (LEVEL_RMS * rms).max(shift / step))
        }));
    }
    steps
}

/// The channels of each sensor: up to three in a row whose names differ in one character, as `accX`
/// and `accY` do, or that have no names.
fn sensors(names: &[String], channels: usize) -> Vec<std::ops::Range<usize>> {
    let are_axes = |a: usize, b: usize| match (names.get(a), names.get(b)) {
        (Some(a), Some(b)) => {
            a.len() == b.len() && a.bytes().zip(b.bytes()).filter(|(a, b)| a != b).count() == 1
        }
        _ => true,
    };
    let mut sensors: Vec<std::ops::Range<usize>> = Vec::new();
    for channel in 0..channels {
        match sensors.last_mut() {
            Some(axes) if axes.len() < 3 && are_axes(axes.start, channel) => axes.end += 1,
            _ => sensors.push(channel..channel + 1),
        }
    }
    sensors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn axes_are_told_from_other_channels_by_their_names() {
        let names = Vec::from_iter("ax ay az wx wy wz current".split(' ').map(String::from));
        assert_eq!(sensors(&names, 7), [0..3, 3..6, 6..7]);
        assert_eq!(sensors(&[], 4), [0..3, 3..4]);
    }
}
