//! The data that a network is to take, and the units that it may take it in.

use misfit_core::internals::Scale;
use misfit_core::internals::features::LOG_ONE;
use misfit_core::internals::network::{Amplitude, ONE};
use ndarray::{Array2, ArrayView1, ArrayView2};

use crate::fit::curve::Line;

/// A doubling is at least 2¹¹ counts of a scaled logarithm, which then reaches 96 dB each way.
const LEAST_SHIFT: f64 = 11.0;
/// And at most so many that a count is still a step of the feature.
const MOST_SHIFT: f64 = 16.0;

/// The windows that a network is to take.
pub struct Readings<'a> {
    /// One row a window, as the front end gives it.
    pub features: ArrayView2<'a, i32>,
    /// For each feature, the line from that to its reading or, for a logarithm, to decibels.
    pub lines: Vec<Line>,
    /// For each logarithm, the amplitude that its 0 stands for.
    pub amplitudes: Vec<Option<f64>>,
    pub channels: usize,
    /// Whether they are whole numbers up to 255.
    pub are_bytes: bool,
    pub is_image: bool,
}

/// From a feature to what a network takes.
#[derive(Clone, Copy)]
pub enum Unit {
    Line(Line),
    /// The feature is a logarithm, whose 0 stands for this.
    Amplitude(f64),
}

/// How a feature is scaled on the device.
pub struct Scaled {
    pub scale: Scale,
    pub amplitude: Amplitude,
    /// From what the network then gets, as a float, to its own unit.
    pub line: Line,
}

impl Unit {
    pub fn at(self, feature: i32) -> f64 {
        match self {
            Self::Line(line) => line.at(feature.into()),
            Self::Amplitude(at_zero) => at_zero * (f64::from(feature) / f64::from(LOG_ONE)).exp2(),
        }
    }

    /// The scaling of these `features` whose line is nearest to the `wanted` one.
    pub fn scaled(self, features: ArrayView1<i32>, wanted: Line) -> Scaled {
        let (one, unit_gain) = (f64::from(ONE), f64::from(Scale::UNIT_GAIN));
        match self {
            Self::Line(unit) => {
                let gain = (unit_gain * one * unit.scale / wanted.scale).round() as i32;
                let centre = unit.inverse().at(wanted.shift).round() as i32;
                let scale = Scale { centre, gain: gain.max(1) };
                let back =
                    Line { scale: one * unit_gain / f64::from(scale.gain), shift: centre.into() };
                Scaled { scale, amplitude: Amplitude::default(), line: back.then(unit) }
            }
            Self::Amplitude(_) => {
                let centre = features.mapv(f64::from).mean().unwrap_or(0.0) as i32;
                let counts = |amplitude: f64| amplitude * one / wanted.scale;
                let level = counts(self.at(centre)).log2();
                // Near the centre, a count of the logarithm is then no coarser than one of the amplitude.
                let shift = level.round().clamp(LEAST_SHIFT, MOST_SHIFT) as u8;
                let scale = Scale { centre, gain: 1 << shift };
                let amplitude = Amplitude {
                    level: (level * f64::from(LOG_ONE)).round() as i32,
                    offset: counts(wanted.shift).round() as i32,
                    floor: scale.apply(features.fold(centre, |least, &it| least.min(it))),
                    shift,
                };
                Scaled { scale, amplitude, line: wanted }
            }
        }
    }
}

/// The `features`, one window a row, each in its unit.
pub fn in_units(features: ArrayView2<i32>, units: &[Unit]) -> Array2<f32> {
    Array2::from_shape_fn(features.dim(), |at| units[at.1].at(features[at]) as f32)
}
