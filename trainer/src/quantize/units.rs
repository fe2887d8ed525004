//! Choosing the unit of each value, from the range that real data gives it.

use misfit_core::internals::network::ONE;
use ndarray::{Array1, Array2, Axis};

use crate::fit::network::Activation;
use crate::fit::operator::{Convolution, Operator};
use crate::fit::ties::Ties;

/// How far beyond the calibration's range a 16-bit value can go, so that anomalies seldom clip.
const WORD_HEADROOM: f64 = 16.0;
/// The same for a byte, which has little to spare.
const BYTE_HEADROOM: f64 = 1.5;

/// For each value or filter, `count = value / step + zero`.
#[derive(Clone)]
pub struct Units {
    pub steps: Array1<f64>,
    pub zeros: Array1<f64>,
    pub bytes: bool,
}

/// What a layer's outputs are for.
#[derive(Clone, Copy)]
pub enum Role {
    /// `bytes` says whether they may be bytes.
    Hidden {
        bytes: bool,
    },
    /// `sampled` says whether codes are also drawn from a prior.
    Code {
        sampled: bool,
    },
    Features,
}

impl Units {
    pub fn uniform(len: usize, step: f64) -> Self {
        Self { steps: Array1::from_elem(len, step), zeros: Array1::zeros(len), bytes: false }
    }

    pub fn of_features(len: usize) -> Self {
        Self::uniform(len, 1.0 / f64::from(ONE))
    }

    /// Those of sums as large as `reach`, for a table. A power of two puts its knots on round numbers,
    /// where activations have their corners.
    pub fn of_sums(filters: usize, reach: f64) -> Self {
        Self::uniform(filters, (reach * WORD_HEADROOM / 32768.0).log2().ceil().exp2())
    }

    /// Those of a `layer`'s filters, given its `outputs` and the operators that follow it.
    pub fn of_filters(
        layer: &Convolution,
        outputs: &Array2<f32>,
        role: Role,
        following: &[Operator],
    ) -> Self {
        let (filters, activation) = (layer.filters(), layer.layer.activation);
        let mut ties = Ties::new(filters);
        let constants =
            ties.follow((0..outputs.ncols()).map(|output| output % filters).collect(), following);
        let least = match role {
            Role::Features => return Self::of_features(filters),
            _ if matches!(activation, Activation::Sigmoid | Activation::Tanh) => {
                return Self::of_features(filters);
            }
            Role::Hidden { bytes } if layer.curve.is_none() => {
                let sets = Vec::from_iter((0..filters).map(|filter| ties.set_of(filter)));
                return Self::of_hidden(
                    outputs,
                    &sets,
                    &constants,
                    activation == Activation::Relu,
                    bytes,
                );
            }
            // A sampled code has the prior's range, however little of it the data uses.
            Role::Code { sampled: true } => 1.0,
            _ => 1.0 / f32::from(ONE),
        };
        // One table serves every filter. And with one step, distances between codes keep their meaning.
        let largest = outputs.fold(least, |most, value| most.max(value.abs()));
        let reach =
            constants.iter().fold(largest * WORD_HEADROOM as f32, |most, it| most.max(it.1.abs()));
        Self::uniform(filters, (reach / 32768.0).into())
    }

    /// Each set of filters gets its own range, which the next layer's weights absorb. It holds the
    /// `constants` of each filter too.
    fn of_hidden(
        outputs: &Array2<f32>,
        sets: &[usize],
        constants: &[(usize, f32)],
        is_relu: bool,
        bytes: bool,
    ) -> Self {
        let mut ranges = vec![[if is_relu { 0.0 } else { f64::MAX }, f64::MIN]; sets.len()];
        let widen = |[low, high]: &mut [f64; 2], value: f32| {
            (*low, *high) = (low.min(value.into()), high.max(value.into()))
        };
        for row in outputs.rows() {
            row.iter()
                .zip(sets.iter().cycle())
                .for_each(|(&value, &set)| widen(&mut ranges[set], value));
        }
        let spans = |ranges: &[[f64; 2]]| {
            Array1::from_iter(sets.iter().map(|&set| ranges[set][1] - ranges[set][0]))
        };
        // An output that the calibration hardly moved may yet move on other data.
        let least = (spans(&ranges).mean().unwrap_or(0.0) / 2.0).max(1e-6);
        constants.iter().for_each(|&(filter, value)| widen(&mut ranges[sets[filter]], value));

        // As a byte, a ReLU is no more than the saturation at its lowest count.
        let bytes = bytes && !(is_relu && constants.iter().any(|it| it.1 < 0.0));
        let per_count = if bytes { BYTE_HEADROOM / 255.0 } else { WORD_HEADROOM / 32767.0 };
        let steps = spans(&ranges).mapv(|span| span.max(least) * per_count);
        let zeros = match is_relu {
            true => Array1::from_elem(steps.len(), if bytes { -128.0 } else { 0.0 }),
            false => {
                Array1::from_iter(sets.iter().map(|&set| -(ranges[set][1] + ranges[set][0]) / 2.0))
                    / &steps
            }
        };
        Self { steps, zeros, bytes }
    }

    /// For each of the `indices`, the unit that it has here.
    pub fn select(&self, indices: &[usize]) -> Self {
        let [steps, zeros] = [&self.steps, &self.zeros].map(|it| it.select(Axis(0), indices));
        Self { steps, zeros, bytes: self.bytes }
    }

    /// The count nearest to `value` in the unit with this index.
    pub fn count(&self, index: usize, value: f32) -> i16 {
        let count = (f64::from(value) / self.steps[index] + self.zeros[index]).round();
        if self.bytes { (count as i8).into() } else { count as i16 }
    }
}
