//! The default detector's states, as the bytes of their score term.

use misfit_core::internals::network::ONE;
use misfit_core::internals::{Limit, Minifloat, RADIUS_BITS, WEIGHT_BITS};
use ndarray::{Array2, ArrayView1, Axis};

use crate::fit::State;
use crate::numeric::quantile;
use crate::plan::{LIMIT_DEVIATIONS, NoiseFloor};

/// No limit is closer to its mean than this many counts of a scaled feature, which rounding can give.
const LEAST_COUNTS: f32 = 4.0;

/// What held-back windows say about one state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Margins {
    /// What its distances from centres are multiplied by.
    pub weight: f64,
    /// How many deviations out its limits lie: on most features, and on loudness.
    pub deviations: [f32; 2],
}

impl Margins {
    /// For a state that is yet to be measured.
    pub const NEUTRAL: Self = Self { weight: 1.0, deviations: [1.0; 2] };
}

/// A state whose centres are in the code's counts.
pub struct QuantizedState {
    pub float: State,
    origin: Vec<i16>,
    centres: Vec<u8>,
}

impl QuantizedState {
    /// `codes` are the integer encoder's for the state's centres, in steps of `code_step`.
    pub fn new(float: &State, codes: Array2<f32>, code_step: f32) -> Self {
        let median =
            |values: ArrayView1<f32>| quantile(values.iter().map(|&x| x.into()), 0.5) as f32;
        let origin = codes.map_axis(Axis(0), median);
        let mut centres = Vec::new();
        let each = codes.rows().into_iter().zip(&float.weights).zip(&float.squared_radii);
        for ((code, &weight), squared_radius) in each {
            let offsets = &code - &origin;
            let reach = offsets.fold(1.0f32, |most, offset| most.max(offset.abs()));
            let shift = (reach / f32::from(i8::MAX)).log2().ceil().max(0.0);
            let radius = squared_radius.sqrt() / f64::from(code_step) * f64::from(1 << RADIUS_BITS);
            centres.extend([shift as u8, weight_byte(weight), Minifloat::nearest(radius).0]);
            centres
                .extend(offsets.iter().map(|offset| (offset / shift.exp2()).round() as i8 as u8));
        }
        Self {
            float: float.clone(),
            origin: origin.iter().map(|&count| count as i16).collect(),
            centres,
        }
    }

    /// The most deviations that any feature of `row` is from its mean, grouped as in [`Margins`].
    pub fn deviations(&self, row: ArrayView1<f32>, floors: &[NoiseFloor]) -> [f32; 2] {
        let mut most = [0.0f32; 2];
        for (feature, floor) in floors.iter().enumerate() {
            let change = row[feature] - self.float.mean[feature];
            let [above, below] = self.widths(feature, floor, LIMIT_DEVIATIONS);
            let most = &mut most[usize::from(floor.is_loudness)];
            *most = most.max(LIMIT_DEVIATIONS * (change / above).max(-change / below));
        }
        most
    }

    /// Appends its record.
    pub fn emit(&self, margins: Margins, floors: &[NoiseFloor], bytes: &mut Vec<u8>) {
        bytes.extend((self.float.weights.len() as u16).to_le_bytes());
        bytes.push(weight_byte(margins.weight));
        bytes.extend(self.origin.iter().flat_map(|count| count.to_le_bytes()));
        for (feature, floor) in floors.iter().enumerate() {
            let deviations = margins.deviations[usize::from(floor.is_loudness)];
            let [above, below] = self.widths(feature, floor, deviations).map(|width| {
                let counts = f64::from(width) * f64::from(ONE);
                Minifloat::nearest(f64::from(Limit::RECIPROCAL_ONE) / counts)
            });
            let mean = (self.float.mean[feature] * f32::from(ONE)).round() as i16;
            bytes.extend(Limit { mean, above, below }.emit());
        }
        bytes.extend(&self.centres);
    }

    /// How far above and below its mean a feature's limits lie, if they are `deviations` out.
    fn widths(&self, feature: usize, floor: &NoiseFloor, deviations: f32) -> [f32; 2] {
        let width = deviations * self.float.deviations[feature];
        [floor.above, floor.below].map(|least| width.max(least).max(LEAST_COUNTS / f32::from(ONE)))
    }
}

fn weight_byte(weight: f64) -> u8 {
    Minifloat::nearest(weight * f64::from(1 << WEIGHT_BITS)).0
}
