//! Chooses each feature's centre and gain.

use misfit_core::internals::network::ONE;
use misfit_core::internals::{Scale, scale_features};
use ndarray::{Array2, ArrayView1, ArrayView2};

use super::noise_floor::NoiseFloor;
use super::units::FeatureUnits;
use crate::numeric::quantile;

/// No training value lies more deviations out than this, which is half of what 16 bits hold.
const MOST_DEVIATIONS: f64 = 16.0;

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

/// The scale of each column of `features`, and its noise floor once it is scaled.
pub fn scales(
    features: ArrayView2<i32>,
    floors: &[NoiseFloor],
    feature_units: FeatureUnits,
    scaling: Scaling,
) -> (Vec<Scale>, Vec<NoiseFloor>) {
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
    let scale = |(index, (moments, &(unit, zero))): (usize, (&Moments, &(f64, f64)))| {
        let (centre, one) = match scaling {
            Scaling::Standard => {
                let deviation = match feature_units.choice.cycle {
                    Some(cycle) if !cycle.is_one_a_recording => {
                        moments.deviation_between_cycles(features.column(index), cycle.rows)
                    }
                    _ => moments.deviation(),
                };
                (moments.mean, deviation.max(floors[index].deviation.into()))
            }
            Scaling::Common => (moments.mean, shared / unit),
            Scaling::Unit(_) => (zero, shared / unit),
        };
        // Rounded down, so that the largest reading does not pass 1.0.
        let gain = f64::from(Scale::UNIT_GAIN) * f64::from(ONE) / one;
        let scale = Scale { centre: centre.round() as i32, gain: (gain as i32).max(1) };
        (scale, floors[index].times(one.recip() as f32))
    };
    moments.iter().zip(&units).enumerate().map(scale).unzip()
}

/// Scales that were chosen elsewhere, and the `floors` once they are scaled.
pub fn with_floors(scales: Vec<Scale>, floors: &[NoiseFloor]) -> (Vec<Scale>, Vec<NoiseFloor>) {
    let per_feature = |scale: &Scale| scale.gain as f32 / Scale::UNIT_GAIN as f32 / f32::from(ONE);
    let floors =
        scales.iter().zip(floors).map(|(scale, floor)| floor.times(per_feature(scale))).collect();
    (scales, floors)
}

/// Scales each column as the device does.
pub fn scale_rows(features: Array2<i32>, scales: &[Scale]) -> Array2<f32> {
    let shape = features.raw_dim();
    let (mut values, mut scaled) = (features.into_raw_vec_and_offset().0, vec![0; scales.len()]);
    for row in values.chunks_mut(scales.len()) {
        scale_features(row, scales.iter().copied(), &mut scaled);
        row.iter_mut().zip(&scaled).for_each(|(value, &count)| *value = count.into());
    }
    // Collecting from the vector reuses its memory, which matters for large image sets.
    let values = values.into_iter().map(|count| count as f32 / f32::from(ONE)).collect();
    Array2::from_shape_vec(shape, values).expect("the shape is unchanged")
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
