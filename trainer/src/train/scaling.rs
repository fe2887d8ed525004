//! Chooses each feature's centre and gain.

use misfit_core::internals::features::{Feature, LEVEL_ONE, LOG_ONE};
use misfit_core::internals::network::ONE;
use misfit_core::internals::{Channel, Scale};
use ndarray::{Array2, ArrayView1, ArrayView2};

use super::front_end::FrontEnd;
use super::survey::Survey;

/// No training value lies more deviations out than this, which is half of what 16 bits hold.
const MOST_DEVIATIONS: f64 = 16.0;
/// A drifting channel counts this many times less than a steady one, at most.
const MOST_DRIFT: f64 = 10.0;
/// A smooth channel with less trend than this has come back several times, and so has shown its range.
const CLEAR_TREND: f64 = 0.25;

/// What becomes 1.0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    /// Each feature's own deviation, round its mean.
    Standard,
    /// The largest deviation of any feature, round each one's mean.
    Common,
    /// This reading, or else the largest; and zero stays zero.
    Unit(Option<f64>),
}

/// What the features are, to turn them into the sensor's units.
#[derive(Clone, Copy)]
pub struct Meaning<'a> {
    pub front_end: &'a FrontEnd,
    pub channels: &'a [Channel],
    pub surveys: &'a [Survey],
}

impl Meaning<'_> {
    fn feature(&self, index: usize) -> (usize, Feature) {
        let per_channel = self.front_end.features_per_channel();
        (index / per_channel, self.front_end.recipe().describe(index % per_channel))
    }

    /// `(unit, zero)` such that a feature stands for the reading `(feature − zero) · unit`.
    /// Logarithms count doublings.
    pub fn units(&self, index: usize) -> (f64, f64) {
        let (channel, feature) = self.feature(index);
        let Channel { offset, exponent, .. } = self.channels[channel];
        let per_step = match feature {
            Feature::Sample(_) => 1.0,
            Feature::Level => f64::from(LEVEL_ONE),
            _ => return (1.0 / f64::from(LOG_ONE), 0.0),
        };
        (f64::from(exponent).exp2() / per_step, -f64::from(offset) * per_step)
    }

    /// The least deviation that a feature is credited with. A constant channel gets enough that a
    /// flicker of one count stays normal.
    fn least_deviation(&self, index: usize) -> f64 {
        let (channel, feature) = self.feature(index);
        let (varying, constant) = match feature {
            Feature::Sample(_) => (1.0, 12.0),
            Feature::Level => (f64::from(LEVEL_ONE) / 16.0, 12.0 * f64::from(LEVEL_ONE)),
            _ => (f64::from(LOG_ONE) / 50.0, 4.0 * f64::from(LOG_ONE)),
        };
        if self.surveys[channel].is_constant() { constant } else { varying }
    }

    /// How many times less each channel counts. A temperature that wandered smoothly through the
    /// training data has shown only part of its range, and will leave it with nothing wrong.
    pub fn drift(&self) -> Vec<f64> {
        let drift = |survey: &Survey| match self.front_end.is_slow {
            true => (1.0 / survey.roughness)
                .clamp(1.0, MOST_DRIFT)
                .powf((survey.trend / CLEAR_TREND).min(1.0)),
            false => 1.0,
        };
        let varying = self.surveys.iter().filter(|survey| !survey.is_constant());
        let least = varying.map(drift).fold(f64::INFINITY, f64::min);
        self.surveys.iter().map(|survey| (drift(survey) / least).max(1.0)).collect()
    }
}

/// The scale of each column of `features`.
pub fn scales(features: ArrayView2<i32>, meaning: Meaning, method: Method) -> Vec<Scale> {
    let moments = Moments::of_columns(features);
    let units = Vec::from_iter((0..moments.len()).map(|index| meaning.units(index)));
    let largest = |size: fn(&Moments, f64) -> f64| {
        let sizes =
            moments.iter().zip(&units).map(|(moments, (unit, zero))| size(moments, *zero) * unit);
        Some(sizes.fold(0.0, f64::max)).filter(|&largest| largest > 0.0).unwrap_or(1.0)
    };
    let shared = match method {
        Method::Unit(Some(reading)) => reading,
        Method::Unit(None) => largest(|moments, zero| (moments.max - zero).max(zero - moments.min)),
        _ => largest(|moments, _| moments.deviation()),
    };
    let drift = meaning.drift();
    let scale = |(index, (moments, &(unit, zero))): (usize, (&Moments, &(f64, f64)))| {
        let (centre, one) = match method {
            Method::Standard => {
                let deviation = moments.deviation().max(meaning.least_deviation(index));
                (moments.mean, deviation * drift[meaning.feature(index).0])
            }
            Method::Common => (moments.mean, shared / unit),
            Method::Unit(_) => (zero, shared / unit),
        };
        // Rounded down, so that the largest reading does not pass 1.0.
        let gain = f64::from(Scale::UNIT_GAIN) * f64::from(ONE) / one;
        Scale { centre: centre.round() as i32, gain: (gain as i32).max(1) }
    };
    moments.iter().zip(&units).enumerate().map(scale).collect()
}

/// The features as the network sees them. Every value is a whole number of 1/1024ths.
pub fn apply(features: Array2<i32>, scales: &[Scale]) -> Array2<f32> {
    let shape = features.raw_dim();
    // Collecting from the vector reuses its memory, which matters for large image sets.
    let values = features.into_raw_vec_and_offset().0.into_iter().enumerate();
    let scaled = values.map(|(i, x)| f32::from(scales[i % scales.len()].apply(x)) / f32::from(ONE));
    Array2::from_shape_vec(shape, scaled.collect()).expect("the shape is unchanged")
}

/// One row of [`apply`], as the integers that it stands for.
pub fn counts(row: ArrayView1<f32>) -> Vec<i16> {
    row.iter().map(|value| (value * f32::from(ONE)) as i16).collect()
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
        self.variance.sqrt().max((self.max - self.mean).max(self.mean - self.min) / MOST_DEVIATIONS)
    }
}
