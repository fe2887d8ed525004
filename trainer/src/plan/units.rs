//! What each feature measures, and in what unit.

use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use misfit_core::internals::{Channel, in_units};

use super::front_end::FeatureChoice;
use super::summary::ChannelSummary;

/// What the features are, to turn them into the sensor's units.
#[derive(Clone, Copy)]
pub struct FeatureUnits<'a> {
    pub choice: &'a FeatureChoice,
    pub channels: &'a [Channel],
    pub summaries: &'a [ChannelSummary],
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

    /// What one step of its channel adds to a feature, unless that is a logarithm.
    pub fn per_step(&self, index: usize) -> Option<f64> {
        match self.feature(index).1 {
            Feature::Sample(_) => Some(1.0),
            feature if feature.is_level() => Some(LEVEL_ONE.into()),
            _ => None,
        }
    }

    /// `[unit, offset]` such that `feature · unit + offset` is a reading, or for a logarithm decibels.
    pub fn reading(&self, index: usize) -> [f64; 2] {
        let (channel, feature) = self.feature(index);
        if self.per_step(index).is_some() {
            let (unit, zero) = self.unit_and_zero(index);
            return [unit, -zero * unit];
        }
        let decibels = |value| f64::from(in_units(feature, self.channels[channel], value));
        let far = 1024.0 * LOG_ONE as f32;
        [(decibels(far) - decibels(0.0)) / f64::from(far), decibels(0.0)]
    }

    /// What a logarithm of 0 stands for, if the feature is one.
    pub fn amplitude(&self, index: usize) -> Option<f64> {
        let (channel, feature) = self.feature(index);
        let exponent =
            if feature == Feature::Kurtosis { 0 } else { self.channels[channel].exponent };
        feature.is_logarithm().then(|| f64::from(exponent).exp2())
    }

    /// `(unit, zero)` such that a feature stands for the reading `(feature − zero) · unit`.
    /// Logarithms count doublings.
    pub fn unit_and_zero(&self, index: usize) -> (f64, f64) {
        let Channel { offset, exponent, .. } = self.channels[self.feature(index).0];
        match self.per_step(index) {
            Some(per_step) => {
                (f64::from(exponent).exp2() / per_step, -f64::from(offset) * per_step)
            }
            None => (1.0 / f64::from(LOG_ONE), 0.0),
        }
    }
}
