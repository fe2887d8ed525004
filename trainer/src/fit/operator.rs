//! The float twins of the device's operators. A dense layer is a convolution with a single step.
//!
//! Values lie line by line with their channels last.

use misfit_core::internals::network::{Amplitude, Axis, ONE, Window};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2};

use super::curve::Curve;
use super::network::{Activation, Layer, Step};

/// One step from a row of values to the next.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "most operators are the large kind")]
pub enum Operator {
    /// A dense layer over each window.
    Convolution(Convolution),
    /// Each channel's greatest or mean value in each window. Padding does not count.
    Pool {
        /// It has one phase.
        window: Window,
        /// Whether it takes the mean.
        is_average: bool,
    },
    /// The same values in another order.
    Gather(Gather),
    /// Logarithmic features as amplitudes. It counts as the device does.
    Amplitudes {
        /// One for each feature.
        each: Vec<Amplitude>,
        /// Whether it goes from a network's amplitudes back to features.
        is_inverse: bool,
    },
}

/// A dense layer over each window.
#[derive(Clone, Debug, PartialEq)]
pub struct Convolution {
    /// How it slides.
    pub window: Window,
    /// Each of this many shares of the filters sees only its share of the channels.
    pub groups: usize,
    /// A row for each filter of each phase, and a column for each of a group's channels at each tap.
    pub layer: Layer,
    /// Takes the place of the layer's activation, which is then linear.
    pub curve: Option<Curve>,
    /// What each channel reads as beyond the input.
    pub padding: Array1<f32>,
}

/// The same values in another order, perhaps repeated, left out or among constants.
#[derive(Clone, Debug, PartialEq)]
pub struct Gather {
    /// The length of the input.
    pub inputs: usize,
    /// The values at each place of the output.
    pub channels: usize,
    /// One for each output.
    pub sources: Vec<Source>,
}

/// Where an output of a [`Gather`] comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    /// The input with this index.
    Input(usize),
    /// Nowhere.
    Constant(f32),
}

impl Operator {
    /// The length of a row that goes in.
    pub fn inputs(&self) -> usize {
        match self {
            Self::Convolution(Convolution { window, .. }) | Self::Pool { window, .. } => {
                window.down.inputs * window.across.inputs * window.channels
            }
            Self::Gather(gather) => gather.inputs,
            Self::Amplitudes { each, .. } => each.len(),
        }
    }

    /// The length of a row that comes out.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Convolution(Convolution { window, .. }) | Self::Pool { window, .. } => {
                window.down.outputs * window.across.outputs * self.channels()
            }
            Self::Gather(gather) => gather.sources.len(),
            Self::Amplitudes { each, .. } => each.len(),
        }
    }

    /// The values at each place of the output.
    pub fn channels(&self) -> usize {
        match self {
            Self::Convolution(convolution) => convolution.filters(),
            Self::Pool { window, .. } => window.channels,
            Self::Gather(gather) => gather.channels,
            Self::Amplitudes { each, .. } => each.len(),
        }
    }

    /// Features or their reconstructions in the units that a network's error is measured in, if this
    /// is its first operator.
    pub fn compared(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        match self {
            Self::Amplitudes { each, .. } => in_counts(rows, each, Amplitude::of_reconstruction),
            _ => rows.to_owned(),
        }
    }

    /// Its weights and all that goes with them, if it has any.
    pub fn convolution(&self) -> Option<&Convolution> {
        if let Self::Convolution(convolution) = self { Some(convolution) } else { None }
    }
}

impl Step for Operator {
    fn operator(&self) -> Operator {
        self.clone()
    }

    fn apply(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let shape = (rows.nrows(), self.outputs());
        match self {
            Self::Convolution(convolution) => convolution.activate(convolution.sums(rows)),
            Self::Pool { window, is_average } => Array2::from_shape_fn(shape, |(row, output)| {
                let (place, channel) = (output / window.channels, output % window.channels);
                let step = [place / window.across.outputs, place % window.across.outputs];
                let values = taps(window, step).flatten().map(|start| rows[(row, start + channel)]);
                let (count, sum, most) = values
                    .fold((0.0, 0.0, f32::MIN), |(count, sum, most), x| {
                        (count + 1.0, sum + x, most.max(x))
                    });
                if *is_average { sum / count } else { most }
            }),
            Self::Gather(gather) => {
                Array2::from_shape_fn(shape, |(row, output)| match gather.sources[output] {
                    Source::Input(index) => rows[(row, index)],
                    Source::Constant(value) => value,
                })
            }
            Self::Amplitudes { each, is_inverse: false } => in_counts(rows, each, Amplitude::of),
            Self::Amplitudes { each, .. } => in_counts(rows, each, Amplitude::reconstruction),
        }
    }
}

fn in_counts(
    rows: ArrayView2<f32>,
    each: &[Amplitude],
    function: fn(&Amplitude, i16) -> i16,
) -> Array2<f32> {
    let one = f32::from(ONE);
    Array2::from_shape_fn(rows.dim(), |at| {
        f32::from(function(&each[at.1], (rows[at] * one).round() as i16)) / one
    })
}

impl Convolution {
    /// `layer` at each of this many `places`, with no neighbours.
    pub fn pointwise(layer: Layer, places: usize, groups: usize) -> Self {
        let axis = |len| Axis {
            inputs: len,
            outputs: len,
            taps: 1,
            stride: 1,
            dilation: 1,
            phases: 1,
            crop: 0,
            start: 0,
        };
        let channels = layer.weights.ncols() * groups;
        let window = Window { down: axis(1), across: axis(places), channels };
        Self { window, groups, layer, curve: None, padding: Array1::zeros(channels) }
    }

    /// Whether every row gives just one output, from all the inputs.
    pub fn is_dense(&self) -> bool {
        let is_point = |axis: Axis| {
            [axis.inputs, axis.outputs, axis.taps, axis.phases] == [1; 4] && axis.start == 0
        };
        self.groups == 1 && is_point(self.window.down) && is_point(self.window.across)
    }

    /// Whether no activation ends it.
    pub fn is_linear(&self) -> bool {
        self.layer.activation == Activation::Linear && self.curve.is_none()
    }

    /// The channels of the output.
    pub fn filters(&self) -> usize {
        self.layer.bias.len() / (self.window.down.phases * self.window.across.phases)
    }

    /// Which of a window's values a weight multiplies.
    pub fn seen_by(&self, (row, column): (usize, usize)) -> usize {
        let (width, filters) = (self.window.channels / self.groups, self.filters());
        let group = row % filters / (filters / self.groups);
        column / width * self.window.channels + group * width + column % width
    }

    /// The values of each window of `input`, one window a row.
    pub fn windows<T: Copy>(&self, input: ArrayView1<T>, padding: ArrayView1<T>) -> Array2<T> {
        let Window { down, across, channels } = self.window;
        let (input, padding, mut values) = (input.to_vec(), padding.to_vec(), Vec::new());
        for tap in steps(&self.window).flat_map(|step| taps(&self.window, step)) {
            values.extend_from_slice(tap.map_or(&padding, |start| &input[start..][..channels]));
        }
        let shape = (down.steps() * across.steps(), down.taps * across.taps * channels);
        Array2::from_shape_vec(shape, values).expect("every tap gave its channels")
    }

    /// The outputs of a step whose rows have one sum each: the place of each, and its row.
    pub fn outputs_of(&self, [y, x]: [usize; 2]) -> impl Iterator<Item = (usize, usize)> {
        let (Window { down, across, .. }, filters) = (self.window, self.filters());
        let ((lines, top), (phases, left)) = (down.kept(y), across.kept(x));
        lines.zip(top..).flat_map(move |(phase, line)| {
            let first = (phase * across.phases + phases.start) * filters;
            ((line * across.outputs + left) * filters..).zip(first..first + phases.len() * filters)
        })
    }

    /// What goes into the activation, for `rows` that hold one example each.
    pub fn sums(&self, rows: ArrayView2<f32>) -> Array2<f32> {
        let (Layer { weights, bias, .. }, Window { down, across, .. }) = (&self.layer, self.window);
        if self.is_dense() {
            return rows.dot(&weights.t()) + bias;
        }
        let seen = Array2::from_shape_fn(weights.dim(), |weight| self.seen_by(weight));
        let mut sums =
            Array2::zeros((rows.nrows(), down.outputs * across.outputs * self.filters()));
        for (input, mut output) in rows.rows().into_iter().zip(sums.rows_mut()) {
            let windows = self.windows(input, self.padding.view());
            let products = match self.groups {
                1 => windows.dot(&weights.t()),
                _ => Array2::from_shape_fn((windows.nrows(), bias.len()), |(step, row)| {
                    let pairs = weights.row(row).into_iter().zip(seen.row(row));
                    pairs.map(|(weight, &at)| weight * windows[(step, at)]).sum()
                }),
            };
            for (step, products) in steps(&self.window).zip(products.rows()) {
                self.outputs_of(step)
                    .for_each(|(place, row)| output[place] = products[row] + bias[row]);
            }
        }
        sums
    }

    /// The outputs for these `sums`.
    pub fn activate(&self, sums: Array2<f32>) -> Array2<f32> {
        match &self.curve {
            Some(curve) => sums.mapv_into(|sum| curve.at(sum.into()) as f32),
            None => sums.mapv_into(|sum| self.layer.activation.apply(sum)),
        }
    }
}

impl From<Layer> for Operator {
    fn from(layer: Layer) -> Self {
        Self::Convolution(Convolution::pointwise(layer, 1, 1))
    }
}

/// Every step of a window, in the order in which the device takes them.
pub fn steps(window: &Window) -> impl Iterator<Item = [usize; 2]> + use<> {
    let across = window.across.steps();
    (0..window.down.steps()).flat_map(move |y| (0..across).map(move |x| [y, x]))
}

/// Where the channels of each tap of a step start, unless it reads padding.
pub fn taps(window: &Window, step: [usize; 2]) -> impl Iterator<Item = Option<usize>> {
    let line = move |y| (0..window.across.taps).map(move |x| window.source(step, [y, x]));
    (0..window.down.taps).flat_map(line)
}
