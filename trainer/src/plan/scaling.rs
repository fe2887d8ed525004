//! Chooses each feature's centre and gain.

use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use misfit_core::internals::network::ONE;
use misfit_core::internals::{Channel, Scale};
use ndarray::{ArrayView1, ArrayView2};

use super::front_end::FeatureChoice;
use super::neighbours::quantile;
use super::summary::ChannelSummary;
use super::tolerance::{Tolerance, tolerances};

/// No training value lies more deviations out than this, which is half of what 16 bits hold.
const MOST_DEVIATIONS: f64 = 16.0;
/// A drifting channel counts this many times less than a steady one, at most.
const MOST_DRIFT: f64 = 10.0;
/// A smooth channel with less trend than this has come back several times, and so has shown its
/// range. With twice as much, it counts as drifting in full.
const LEAST_TREND: f64 = 0.125;

/// What becomes 1.0 when a feature is scaled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scaling {
    /// Each feature's own deviation, round its mean.
    Standard,
    /// The largest deviation of any feature, round each one's mean.
    Common,
    /// This reading, or else the largest; and zero stays zero.
    Unit(Option<f64>),
}

/// What the features are, to turn them into the sensor's units.
#[derive(Clone, Copy)]
pub struct FeatureUnits<'a> {
    pub choice: &'a FeatureChoice,
    pub channels: &'a [Channel],
    pub summaries: &'a [ChannelSummary],
    /// The channels' names, if they have any.
    pub names: &'a [String],
}

impl FeatureUnits<'_> {
    /// The channel of the feature with this index, and what it measures.
    pub fn feature(&self, index: usize) -> (usize, Feature) {
        let per_channel = self.choice.features_per_channel();
        (
            index / per_channel,
            self.choice.recipe().describe(self.choice.window, index % per_channel),
        )
    }

    /// `(unit, zero)` such that a feature stands for the reading `(feature − zero) · unit`.
    /// Logarithms count doublings.
    pub fn unit_and_zero(&self, index: usize) -> (f64, f64) {
        let (channel, feature) = self.feature(index);
        let Channel { offset, exponent, .. } = self.channels[channel];
        let per_step = match feature {
            Feature::Sample(_) => 1.0,
            Feature::Level | Feature::Segment { .. } => f64::from(LEVEL_ONE),
            _ => return (1.0 / f64::from(LOG_ONE), 0.0),
        };
        (f64::from(exponent).exp2() / per_step, -f64::from(offset) * per_step)
    }

    /// The least deviation that a feature is credited with. A constant channel gets enough that a
    /// flicker of one count stays normal.
    fn least_deviation(&self, index: usize) -> f64 {
        let (channel, feature) = self.feature(index);
        // A feature that varies gets about its own resolution: one step of a sample, a sixteenth
        // of one for their mean, and a fiftieth of a doubling (0.1 dB) for a logarithm. A constant
        // channel's step is at least half a count, so twelve steps bring a flicker within the
        // threshold's floor; its logarithms jump by several doublings at the first flicker.
        let (varying, constant) = match feature {
            Feature::Sample(_) => (1.0, 12.0),
            Feature::Level | Feature::Segment { .. } => {
                (f64::from(LEVEL_ONE) / 16.0, 12.0 * f64::from(LEVEL_ONE))
            }
            _ => (f64::from(LOG_ONE) / 50.0, 4.0 * f64::from(LOG_ONE)),
        };
        if self.summaries[channel].is_constant() { constant } else { varying }
    }

    /// How many times less each channel counts. A temperature that wandered smoothly through the
    /// training data has shown only part of its range, and will leave it with nothing wrong. One
    /// that went from one level to another has shown two states.
    pub fn drift(&self) -> Vec<f64> {
        let drift = |summary: &ChannelSummary| match self.choice.is_slow && !summary.has_levels {
            true => (1.0 / summary.roughness)
                .clamp(1.0, MOST_DRIFT)
                .powf((summary.trend / LEAST_TREND - 1.0).clamp(0.0, 1.0)),
            false => 1.0,
        };
        let varying = self.summaries.iter().filter(|summary| !summary.is_constant());
        let least = varying.map(drift).fold(f64::INFINITY, f64::min);
        self.summaries.iter().map(|summary| (drift(summary) / least).max(1.0)).collect()
    }
}

/// The scale of each column of `features`, and its tolerance once it is scaled.
pub fn scales(
    features: ArrayView2<i32>,
    feature_units: FeatureUnits,
    scaling: Scaling,
) -> (Vec<Scale>, Vec<Tolerance>) {
    let moments = Moments::of_columns(features);
    let units = Vec::from_iter((0..moments.len()).map(|index| feature_units.unit_and_zero(index)));
    let largest = |size: fn(&Moments, f64) -> f64| {
        let sizes =
            moments.iter().zip(&units).map(|(moments, (unit, zero))| size(moments, *zero) * unit);
        Some(sizes.fold(0.0, f64::max)).filter(|&largest| largest > 0.0).unwrap_or(1.0)
    };
    let shared = match scaling {
        Scaling::Unit(Some(reading)) => reading,
        Scaling::Unit(None) => {
            largest(|moments, zero| (moments.max - zero).max(zero - moments.min))
        }
        _ => largest(|moments, _| moments.deviation()),
    };
    let drift = feature_units.drift();
    let tolerances = tolerances(features, feature_units);
    let scale = |(index, (moments, &(unit, zero))): (usize, (&Moments, &(f64, f64)))| {
        let drift = drift[feature_units.feature(index).0];
        let tolerance = tolerances[index].with_drift(moments.deviation(), drift);
        let (centre, one) = match scaling {
            Scaling::Standard => {
                let deviation = match feature_units.choice.cycle {
                    Some(cycle) if !cycle.is_one_a_recording => {
                        moments.deviation_between_cycles(features.column(index), cycle.rows)
                    }
                    _ => moments.deviation(),
                };
                let deviation = deviation.max(feature_units.least_deviation(index));
                (moments.mean, (deviation * drift).max(tolerance.slack.into()))
            }
            Scaling::Common => (moments.mean, shared / unit),
            Scaling::Unit(_) => (zero, shared / unit),
        };
        // Rounded down, so that the largest reading does not pass 1.0.
        let gain = f64::from(Scale::UNIT_GAIN) * f64::from(ONE) / one;
        let scale = Scale { centre: centre.round() as i32, gain: (gain as i32).max(1) };
        (scale, tolerance.times(one.recip() as f32))
    };
    moments.iter().zip(&units).enumerate().map(scale).unzip()
}

/// A row of scaled features, as the integers that it stands for.
pub fn counts(row: ArrayView1<f32>) -> Vec<i16> {
    row.iter().map(|value| (value * f32::from(ONE)).round() as i16).collect()
}

#[derive(Clone)]
struct Moments {
    min: f64,
    max: f64,
    mean: f64,
    variance: f64,
}

impl Moments {
    fn of_columns(features: ArrayView2<i32>) -> Vec<Self> {
        let empty = Self { min: f64::MAX, max: f64::MIN, mean: 0.0, variance: 0.0 };
        let mut all = vec![empty; features.ncols()];
        for (row, count) in features.rows().into_iter().zip(1..) {
            let weight = 1.0 / f64::from(count);
            for (moments, &value) in all.iter_mut().zip(row) {
                let (value, change) = (f64::from(value), f64::from(value) - moments.mean);
                (moments.min, moments.max) = (moments.min.min(value), moments.max.max(value));
                moments.mean += weight * change;
                moments.variance += weight * (change * (value - moments.mean) - moments.variance);
            }
        }
        all
    }

    fn deviation(&self) -> f64 {
        self.variance.sqrt().max(self.least_that_fits())
    }

    /// The deviation among `values` that are a `cycle` apart. Windows start at every point of a
    /// cycle, so their whole deviation is its swing, beside which a fault would look small.
    fn deviation_between_cycles(&self, values: ArrayView1<i32>, cycle: usize) -> f64 {
        let pairs = values.iter().zip(values.iter().skip(cycle));
        let changes = Vec::from_iter(pairs.map(|(&a, &b)| f64::from(a.abs_diff(b))));
        // For normal noise the median change is 0.95 deviations.
        let usual = if changes.is_empty() { f64::MAX } else { quantile(changes, 0.5) };
        usual.clamp(self.least_that_fits(), self.deviation())
    }

    fn least_that_fits(&self) -> f64 {
        (self.max - self.mean).max(self.mean - self.min) / MOST_DEVIATIONS
    }
}
