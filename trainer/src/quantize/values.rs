//! Quantizing one operator after another, on the values that those before it really give.

use anyhow::{Result, ensure};
use misfit_core::internals::network::{self as integer, Layers, ONE, Window};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::layer::Counts;
use super::pack::OwnedLayer;
use super::rounding::Feedback;
use super::units::{Role, Units};
use super::{operators, table};
use crate::fit::network::{Activation, Step};
use crate::fit::operator::{Convolution, Operator, Source};
use crate::fit::ties::alike;
use crate::plan::Cpu;

/// A covariance is taken from this many windows for each of its columns, or not at all.
const WINDOWS_PER_COLUMN: usize = 8;
/// Its work grows with the cube of the columns.
const MOST_COVARIANCE_COLUMNS: usize = 512;

/// The calibration rows at one place in the network, as both versions of it compute them.
#[derive(Clone)]
pub struct Values {
    pub exact: Array2<f32>,
    pub counts: Array2<i16>,
    pub units: Units,
}

/// What quantizing an operator depends on, beside the values that come in.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    /// What its outputs are for, if it has weights.
    pub role: Role,
    pub following: &'a [Operator],
    /// Whether its chain is dense layers alone.
    pub is_dense: bool,
    pub cpu: Cpu,
}

impl Values {
    /// Scaled features, one example a row.
    pub fn of_features(rows: ArrayView2<f32>) -> Self {
        let counts = rows.mapv(|x| (x * f32::from(ONE)).round() as i16);
        Self {
            exact: counts.mapv(|count| f32::from(count) / f32::from(ONE)),
            counts: counts.as_standard_layout().into_owned(),
            units: Units::of_features(rows.ncols()),
        }
    }

    /// Quantizes the next operator, and passes the rows through it.
    pub fn through(&self, operator: &Operator, setting: Setting) -> Result<(Vec<u8>, Self)> {
        let sources = alike(operator);
        let moved = |bytes| (bytes, operator.apply(self.exact.view()), self.units.select(&sources));
        let (bytes, exact, units) = match operator {
            Operator::Convolution(layer) => {
                let (bytes, exact, units) = self.convolve(layer, setting)?;
                (bytes, exact, units.select(&sources))
            }
            Operator::Pool { window, is_average } => moved(operators::pool(window, *is_average)),
            Operator::Amplitudes { each, is_inverse } => {
                moved(operators::amplitudes(each, *is_inverse))
            }
            Operator::Gather(gather) => {
                let constants = gather.sources.iter().zip(&sources).filter_map(
                    |(source, &like)| match *source {
                        Source::Constant(value) => Some(self.units.count(like, value)),
                        Source::Input(_) => None,
                    },
                );
                moved(operators::gather(gather, &Vec::from_iter(constants))?)
            }
        };

        let layers = Layers::new(&bytes);
        ensure!(
            layers.outputs() == exact.ncols(),
            "a layer is too large for a microcontroller; use a smaller network"
        );
        let (mut counts, mut scratch) = (vec![0; exact.len()], vec![0; layers.scratch_words()]);
        let rows = self.counts.as_slice().expect("counts are stored row by row");
        for (input, output) in
            rows.chunks(self.counts.ncols()).zip(counts.chunks_mut(exact.ncols()))
        {
            layers.apply(input, output, &mut scratch);
        }
        let counts = Array2::from_shape_vec(exact.dim(), counts)?;
        Ok((bytes, Self { exact, counts, units }))
    }

    /// The bytes of a layer and any table after it, its exact outputs, and its filters' units.
    fn convolve(
        &self,
        layer: &Convolution,
        setting: Setting,
    ) -> Result<(Vec<u8>, Array2<f32>, Units)> {
        let sums = layer.sums(self.exact.view());
        let reach = sums.fold(1.0 / f32::from(ONE), |most, sum| most.max(sum.abs())).into();
        let exact = layer.activate(sums);
        ensure!(
            exact.iter().all(|value| value.is_finite()),
            "the network gives a value that is not a finite number; train it again"
        );
        let units = Units::of_filters(layer, &exact, setting.role, setting.following);
        let of_sums =
            if layer.curve.is_some() { &Units::of_sums(layer.filters(), reach) } else { &units };

        let padding = Array1::from_iter(
            layer
                .padding
                .iter()
                .enumerate()
                .map(|(channel, &value)| self.units.count(channel, value)),
        );
        let packed = self.round(layer, &padding, of_sums, setting.cpu)?;
        if setting.is_dense {
            return Ok((packed.0, exact, units));
        }
        let mut bytes = operators::convolution(layer, &packed, &padding.to_vec());
        if let Some(curve) = &layer.curve {
            let (before, after) = (of_sums.steps[0], units.steps[0]);
            bytes.extend(table::table(
                |count| curve.at(f64::from(count) * before) / after,
                reach / before,
                exact.ncols(),
            ));
        }
        Ok((bytes, exact, units))
    }

    /// The dense layer of a convolution whose filters' sums are to have these `units`.
    fn round(
        &self,
        layer: &Convolution,
        padding: &Array1<i16>,
        units: &Units,
        cpu: Cpu,
    ) -> Result<OwnedLayer> {
        let mean_window = |means: Array1<f64>, padding: Array1<f64>| {
            column_means(&layer.windows(means.view(), padding.view()))
        };
        let exact = mean_window(column_means(&self.exact), layer.padding.mapv(f64::from));
        let counts = mean_window(column_means(&self.counts), padding.mapv(f64::from));
        let by_weight = |of: &dyn Fn(usize) -> f64| {
            Array2::from_shape_fn(layer.layer.weights.dim(), |at| of(layer.seen_by(at)))
        };

        let rows = units
            .select(&Vec::from_iter((0..layer.layer.bias.len()).map(|row| row % layer.filters())));
        let weights = layer.layer.weights.mapv(f64::from);
        // Matching the two means cancels the average error of this layer and all before it.
        let mean_sums = (by_weight(&|at| exact[at]) * &weights).sum_axis(Axis(1))
            + layer.layer.bias.mapv(f64::from);
        let counts = Counts {
            weights: weights * by_weight(&|at| self.units.steps[at % layer.window.channels])
                / rows.steps.view().insert_axis(Axis(1)),
            centres: by_weight(&|at| counts[at]),
            level: mean_sums / &rows.steps + &rows.zeros,
            feedback: self.feedback(layer, padding),
            byte_inputs: self.units.bytes,
            activation: match layer.layer.activation {
                _ if units.bytes => integer::Activation::Byte,
                Activation::Linear => integer::Activation::Linear,
                Activation::Relu => integer::Activation::Relu,
                Activation::Sigmoid => integer::Activation::Sigmoid,
                Activation::Tanh => integer::Activation::Tanh,
            },
        };
        // Groups have one loop for every CPU, which reads the simplest layout.
        counts.round()?.pack(if layer.groups > 1 { Cpu::M0 } else { cpu })
    }

    /// What lets the rounding errors of a convolution's neighbouring weights cancel.
    fn feedback(&self, layer: &Convolution, padding: &Array1<i16>) -> Option<Feedback> {
        let (columns, Window { down, across, .. }) = (layer.layer.weights.ncols(), layer.window);
        if layer.is_dense() || layer.groups > 1 || columns > MOST_COVARIANCE_COLUMNS {
            return None;
        }
        let needed = (WINDOWS_PER_COLUMN * columns).div_ceil(down.steps() * across.steps());
        // Windows of one example are too much alike, so some more examples are taken if there are any.
        let stride = Some(self.counts.nrows() / needed).filter(|&stride| stride > 0)?;
        let examples =
            self.counts.rows().into_iter().step_by(stride.min(self.counts.nrows().div_ceil(32)));
        let windows = Vec::from_iter(examples.map(|row| layer.windows(row, padding.view())));
        let windows =
            ndarray::concatenate(Axis(0), &Vec::from_iter(windows.iter().map(|it| it.view())));
        Feedback::of(windows.ok()?.mapv(f64::from).view())
    }
}

pub fn column_means<T: Copy + Into<f64>>(rows: &Array2<T>) -> Array1<f64> {
    rows.fold_axis(Axis(0), 0.0, |sum, &value| sum + value.into()) / rows.nrows() as f64
}
