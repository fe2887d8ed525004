//! Operators that mix elements. An image's shape is `[1, height, width, channels]`, and a signal is
//! an image of one line.

use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use misfit_core::internals::network::{Axis as DeviceAxis, Window};
use ndarray::{Array1, Array2, Array4, Axis};

use super::super::errors::{DAMAGED, unsupported};
use super::chain::Chain;
use super::{Border, Element, Slide, Tensor, checked_len};
use crate::fit::curve::Line;
use crate::fit::network::{Activation, Layer};
use crate::fit::operator::{Convolution, Operator};

impl Tensor {
    /// A matrix product along the last axis. The `weights` have a row for each output.
    pub fn dense(&self, weights: &Self) -> Result<Self> {
        let weights: Array2<f64> = weights
            .values()?
            .into_dimensionality()
            .context("a dense layer's weights are not a matrix")?;
        let (rows, columns) = weights.dim();
        let (&width, others) = self.shape().split_last().context(DAMAGED)?;
        ensure!(
            width == columns && self.len() > 0,
            "a dense layer of {columns} inputs follows a layer of {width} values"
        );
        let (shape, places) = ([others, &[rows]].concat(), self.len() / columns);
        if places > 1 {
            let kernel = weights.insert_axis(Axis(1)).insert_axis(Axis(1));
            let slides = [Slide::NONE, Slide::NONE.over(places, [0; 2])?];
            return self
                .with_shape(&[1, 1, places, columns])?
                .convolve(kernel, slides)?
                .with_shape(&shape);
        }
        let tensor = self.without_curve()?;
        let chain = tensor.chain()?;
        ensure!(rows > 0 && rows * chain.outputs() <= 1 << 26, unsupported("so large a layer"));
        let (mut folded, mut bias) = (Array2::zeros((rows, chain.outputs())), Array1::zeros(rows));
        for (element, column) in tensor.elements.iter().zip(weights.columns()) {
            bias.scaled_add(element.line.shift, &column);
            if let Some(source) = element.source() {
                folded.column_mut(source).scaled_add(element.line.scale, &column);
            }
        }
        Self::after(&chain.then(linear(folded, bias).into()), &shape, &[Line::IDENTITY])
    }

    /// The `kernel` is `[filters, height, width, channels of a group]`.
    pub fn convolve(&self, kernel: Array4<f64>, mut slides: [Slide; 2]) -> Result<Self> {
        let (filters, _, _, width) = kernel.dim();
        let mut image = self.image()?;
        let channels = image.shape()[3];
        ensure!(
            !kernel.is_empty()
                && channels.is_multiple_of(width)
                && filters.is_multiple_of(channels / width),
            "a convolution of {width} channels follows a layer of {channels}"
        );
        ensure!(kernel.shape()[1..3] == slides.map(|slide| slide.taps), DAMAGED);
        for (axis, slide) in (1..).zip(&mut slides) {
            image = image.without_zeros(axis, slide)?;
        }
        let mut repeats = [1; 2];
        for ((axis, slide), repeats) in (1..).zip(&slides).zip(&mut repeats) {
            *repeats = image.repeats(axis, slide);
            image = image.slice(axis, 0, i64::MAX, *repeats as i64)?;
        }
        // The padding is what a channel's line turns into 0, so the line must have an inverse.
        let (chain, lines) = image.in_order(|line| line.scale != 0.0)?;
        let [(down, rows), (across, columns)] =
            [0, 1].map(|at| slides[at].on_device(image.shape()[at + 1], repeats[at]));

        let shape = [down.phases * across.phases * filters, down.taps * across.taps * width];
        checked_len(&shape)?;
        let (mut weights, mut bias) = (Array2::zeros(shape), Array1::zeros(shape[0]));
        let members = filters / (channels / width);
        for (y, x) in rows.iter().flat_map(|y| columns.iter().map(move |x| (y, x))) {
            let (phase, tap) = (y.phase * across.phases + x.phase, y.tap * across.taps + x.tap);
            for ((filter, channel), weight) in
                kernel.slice(ndarray::s![.., y.original, x.original, ..]).indexed_iter()
            {
                let (row, line) =
                    (phase * filters + filter, lines[filter / members * width + channel]);
                weights[(row, tap * width + channel)] += weight * line.scale;
                bias[row] += weight * line.shift;
            }
        }
        let convolution = Convolution {
            window: window(down, across, channels)?,
            groups: channels / width,
            layer: linear(weights, bias),
            curve: None,
            padding: lines.iter().map(|line| line.inverse().shift as f32).collect(),
        };
        let shape = [1, down.outputs, across.outputs, filters];
        Self::after(&chain.then(Operator::Convolution(convolution)), &shape, &[Line::IDENTITY])
    }

    /// A transposed convolution, with a kernel as for [`Self::convolve`].
    pub fn spread(&self, mut kernel: Array4<f64>, slides: [Slide; 2]) -> Result<Self> {
        kernel.invert_axis(Axis(1));
        kernel.invert_axis(Axis(2));
        self.convolve(kernel, slides)
    }

    /// The maximum or the mean of each window, in which padding does not count.
    pub fn pool(&self, slides: [Slide; 2], is_average: bool) -> Result<Self> {
        let image = self.image()?;
        // A mean commutes with any line, and a maximum with a rising one.
        let (chain, lines) = image.in_order(if is_average {
            |line| line.scale != 0.0
        } else {
            |line| line.scale > 0.0
        })?;
        let [down, across] = [0, 1].map(|at| slides[at].on_device(image.shape()[at + 1], 1).0);
        let reads = |axis: &DeviceAxis| {
            (0..axis.outputs).all(|step| (0..axis.taps).any(|tap| axis.source(step, tap).is_some()))
        };
        ensure!(reads(&down) && reads(&across), unsupported("pooling of nothing but padding"));
        ensure!(
            down.taps * across.taps <= DeviceAxis::LIMIT,
            unsupported("pooling of so many values")
        );
        let pool = Operator::Pool { window: window(down, across, lines.len())?, is_average };
        Self::after(&chain.then(pool), &[1, down.outputs, across.outputs, lines.len()], &lines)
    }

    /// The maximum or the mean over whole `axes`.
    pub fn reduce(&self, axes: &[i64], keeps_axes: bool, is_average: bool) -> Result<Self> {
        let axes = axes.iter().map(|&axis| self.axis(axis)).collect::<Result<Vec<_>>>()?;
        let (reduced, kept): (Vec<_>, Vec<_>) =
            (0..self.rank()).partition(|axis| axes.is_empty() || axes.contains(axis));
        let places: usize = reduced.iter().map(|&axis| self.shape()[axis]).product();
        let order = Vec::from_iter(reduced.iter().chain(&kept).map(|&axis| axis as i64));
        let signal = self.transpose(&order)?.reshape(&[1, 1, places as i64, -1])?;
        let whole = Slide::new(places as i64, 1, 1)?.over(places, [0; 2])?;
        let side = |axis| {
            if kept.contains(&axis) { Some(self.shape()[axis]) } else { keeps_axes.then_some(1) }
        };
        signal
            .pool([Slide::NONE, whole], is_average)?
            .with_shape(&Vec::from_iter((0..self.rank()).filter_map(side)))
    }

    /// Enlarges an image by whole `factors`, with straight lines between the middles of its places.
    pub fn interpolate(&self, factors: [usize; 2]) -> Result<Self> {
        let image = self.image()?;
        let slide = |at: usize| {
            let (factor, side) = (factors[at] as i64, image.sides()[at + 1]);
            let (taps, cropped) =
                if factor == 1 { (1, 0) } else { (2 * factor, 2 * factor - factor / 2) };
            Slide::new(taps, factor, 1)?.transposed(cropped, factor * side)
        };
        let slides = [slide(0)?, slide(1)?];
        let share = |factor: usize, tap: usize| match factor {
            1 => 1.0,
            _ => (1.0 - (((tap + factor / 2) as f64 + 0.5) / factor as f64 - 1.5).abs()).max(0.0),
        };
        let shape = (image.shape()[3], slides[0].taps, slides[1].taps, 1);
        checked_len(&[shape.0, shape.1, shape.2])?;
        let kernel = Array4::from_shape_fn(shape, |(_, y, x, _)| {
            share(factors[0], y) * share(factors[1], x)
        });
        let [down, across] = factors.map(|factor| [i64::from(factor > 1); 2]);
        image.pad(&[[0; 2], down, across], Border::Edge)?.spread(kernel, slides)
    }

    /// The outputs of `chain` in order, each through the line of its channel.
    fn after(chain: &Rc<Chain>, shape: &[usize], lines: &[Line]) -> Result<Self> {
        let outputs = (0..checked_len(shape)?).zip(lines.iter().cycle());
        Self::of(
            chain.clone(),
            shape,
            outputs.map(|(index, &line)| Element::output(index, line)).collect(),
        )
    }

    fn image(&self) -> Result<Self> {
        match self.shape() {
            [1, _, _, _] if self.len() > 0 => self.without_curve(),
            shape => bail!(unsupported(&format!("a convolution or pooling of shape {shape:?}"))),
        }
    }

    /// Leaves the zeros at both ends of an axis to the `slide`'s own padding.
    fn without_zeros(&self, axis: usize, slide: &mut Slide) -> Result<Self> {
        let slices = || self.elements.axis_iter(Axis(axis));
        let counts = |slice: ndarray::ArrayViewD<Element>| {
            slice.iter().any(|it| *it != Element::constant(0.0))
        };
        let (first, last) =
            slices().position(counts).zip(slices().rposition(counts)).context(DAMAGED)?;
        slide.before += (first * slide.spread) as i64;
        self.slice(axis, first as i64, last as i64 + 1, 1)
    }

    /// How often each slice of an axis is repeated, as far as the `slide` can absorb that.
    fn repeats(&self, axis: usize, slide: &Slide) -> usize {
        let (side, slice) =
            (self.shape()[axis], |index| self.elements.index_axis(Axis(axis), index));
        let run = (1..side).find(|&index| slice(index) != slice(0)).unwrap_or(side);
        let holds = |&times: &usize| {
            side.is_multiple_of(times)
                && slide.can_absorb(times)
                && (0..side).all(|index| slice(index) == slice(index - index % times))
        };
        (2..=run).rev().find(holds).unwrap_or(1)
    }
}

fn linear(weights: Array2<f64>, bias: Array1<f64>) -> Layer {
    let narrow = |value: f64| value as f32;
    Layer { weights: weights.mapv(narrow), bias: bias.mapv(narrow), activation: Activation::Linear }
}

/// An image of one column lies in memory as one of one line does, and only that is read in place.
fn window(down: DeviceAxis, across: DeviceAxis, channels: usize) -> Result<Window> {
    let fits = |axis: &DeviceAxis| {
        axis.inputs.max(axis.taps).max(axis.start.unsigned_abs()) < DeviceAxis::LIMIT
    };
    ensure!(fits(&down) && fits(&across), unsupported("so long a signal"));
    let is_column = [across.inputs, across.outputs, across.taps, across.phases] == [1; 4];
    let (down, across) = if is_column { (across, down) } else { (down, across) };
    Ok(Window { down, across, channels })
}
