//! The operators that lead to a tensor, and how its formulas become more of them.

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ndarray::{Array1, Array2, Axis};

use super::super::errors::DAMAGED;
use super::{Element, Tensor};
use crate::fit::curve::{Curve, Line};
use crate::fit::network::{Activation, Layer};
use crate::fit::operator::{Convolution, Gather, Operator, Source};

/// A scale for each of this many values or fewer is a dense layer, which needs no further operator.
const SMALL_DIAGONAL: usize = 64;
/// A last line that is this near to the identity moves no scaled feature by a count.
const NEGLIGIBLE: f64 = 0.5 / 1024.0;

/// Operators from the features on.
pub struct Chain {
    operators: Vec<Rc<Operator>>,
    features: usize,
}

impl Chain {
    pub fn start(features: usize) -> Rc<Self> {
        Rc::new(Self { operators: Vec::new(), features })
    }

    pub fn last(&self) -> Option<&Operator> {
        self.operators.last().map(|last| &**last)
    }

    pub fn outputs(&self) -> usize {
        self.last().map_or(self.features, Operator::outputs)
    }

    /// The last layer, unless an activation has ended it.
    pub fn open_layer(&self) -> Option<&Convolution> {
        self.last()?.convolution().filter(|last| last.is_linear())
    }

    pub fn then(&self, operator: Operator) -> Rc<Self> {
        let operators = [&self.operators[..], &[operator.into()]].concat();
        Rc::new(Self { operators, ..*self })
    }

    fn with(&self, index: usize, layer: Convolution) -> Rc<Self> {
        let mut operators = self.operators.clone();
        operators[index] = Operator::Convolution(layer).into();
        Rc::new(Self { operators, ..*self })
    }

    fn with_last(&self, layer: Convolution) -> Rc<Self> {
        self.with(self.operators.len() - 1, layer)
    }

    /// The chain whose outputs are these `sources`, in places of `channels`.
    pub fn arranged(self: &Rc<Self>, sources: Vec<Source>, channels: usize) -> Rc<Self> {
        let input =
            |source: &Source| if let Source::Input(index) = *source { Some(index) } else { None };
        let rows: Option<Vec<usize>> = sources.iter().map(input).collect();
        match (rows, self.last().and_then(Operator::convolution)) {
            (Some(rows), _) if rows.iter().copied().eq(0..self.outputs()) => self.clone(),
            // Repeating rows would store their weights again.
            (Some(rows), Some(last)) if last.is_dense() && rows.len() <= self.outputs() => {
                let mut last = last.clone();
                last.layer.weights = last.layer.weights.select(Axis(0), &rows);
                last.layer.bias = last.layer.bias.select(Axis(0), &rows);
                self.with_last(last)
            }
            _ => self.then(Operator::Gather(Gather { inputs: self.outputs(), channels, sources })),
        }
    }

    /// The chain whose outputs have been through a line for each channel, if its last layer can do that.
    fn absorbing(&self, lines: &[Line]) -> Option<Rc<Self>> {
        let mut last = self.last()?.convolution()?.clone();
        let commutes = |line: &Line| line.scale > 0.0 && line.shift == 0.0;
        if last.is_linear()
            || (last.layer.activation == Activation::Relu && lines.iter().all(commutes))
        {
            let Layer { weights, bias, .. } = &mut last.layer;
            for ((mut weights, bias), line) in
                weights.rows_mut().into_iter().zip(bias).zip(lines.iter().cycle())
            {
                weights.mapv_inplace(|weight| (f64::from(weight) * line.scale) as f32);
                *bias = line.at((*bias).into()) as f32;
            }
        } else {
            let curve =
                last.curve.as_ref().filter(|_| lines.iter().all(|line| *line == lines[0]))?;
            last.curve = Some(curve.then(lines[0]));
        }
        Some(self.with_last(last))
    }

    /// The chain with one more layer, which puts each channel through its line.
    fn then_lines(&self, lines: &[Line]) -> Rc<Self> {
        let scales = Array1::from_iter(lines.iter().map(|line| line.scale as f32));
        let bias = Array1::from_iter(lines.iter().map(|line| line.shift as f32));
        let places = self.outputs() / lines.len();
        let (weights, groups) = match lines.len() {
            ..=SMALL_DIAGONAL if places == 1 => (Array2::from_diag(&scales), 1),
            channels => (scales.insert_axis(Axis(1)), channels),
        };
        let layer = Layer { weights, bias, activation: Activation::Linear };
        self.then(Operator::Convolution(Convolution::pointwise(layer, places, groups)))
    }

    /// The chain whose outputs have been through `curve`.
    fn activated(&self, curve: Curve) -> Rc<Self> {
        let activation = curve.activation();
        // The greatest of some ReLUs is the ReLU of the greatest.
        let commutes = |operator: &Operator| match operator {
            Operator::Pool { is_average, .. } => {
                !is_average && activation == Some(Activation::Relu)
            }
            _ => false,
        };
        let index = self.operators.iter().rposition(|operator| !commutes(operator));
        let open = index.and_then(|index| Some((index, self.operators[index].convolution()?)));
        let Some((index, layer)) = open.filter(|(_, layer)| layer.is_linear()) else {
            let channels = self.last().map_or(1, Operator::channels);
            return self.then_lines(&vec![Line::IDENTITY; channels]).activated(curve);
        };
        let mut layer = layer.clone();
        layer.layer.activation = activation.unwrap_or(Activation::Linear);
        layer.curve = activation.is_none().then_some(curve);
        self.with(index, layer)
    }
}

impl Tensor {
    /// The operators that give just this tensor, in the order of its elements.
    pub fn operators(&self) -> Result<Vec<Operator>> {
        let mut tensor = self.without_curve()?;
        let is_negligible =
            |it: &Element| (it.line.scale - 1.0).abs().max(it.line.shift.abs()) < NEGLIGIBLE;
        if !tensor.elements.iter().filter(|it| it.source.is_some()).all(is_negligible) {
            tensor = tensor.without_lines()?;
        }
        let chain = tensor.chain()?.arranged(tensor.sources(&[Line::IDENTITY]), 1);
        Ok(chain.operators.iter().map(|operator| (**operator).clone()).collect())
    }

    /// The same tensor, with its curve in the chain.
    pub(super) fn without_curve(&self) -> Result<Self> {
        let through = |tensor: &Self, line| {
            let elements =
                tensor.elements.mapv(|it| if it.source.is_some() { it.then(line) } else { it });
            Self { curve: Line::IDENTITY.into(), ..tensor.with(elements) }
        };
        if let Some(line) = self.curve.line() {
            return Ok(through(self, line));
        }
        let (before, curve, after) = self.curve.factors();
        let mut tensor = through(self, before);
        if curve.activation() != Some(Activation::Linear) {
            tensor = tensor.without_lines()?;
            tensor.chain = Some(tensor.chain()?.activated(curve));
        }
        Ok(through(&tensor, after))
    }

    /// The same tensor, with its lines in the chain. It must have no curve.
    pub(super) fn without_lines(&self) -> Result<Self> {
        let chain = self.chain()?;
        if self.elements.iter().all(|it| it.source.is_none() || it.line == Line::IDENTITY) {
            return Ok(self.clone());
        }
        let lines_of = |channels: usize| {
            common_lines(
                channels,
                self.elements.iter().filter_map(|it| Some((it.source()? % channels, it.line))),
            )
        };
        let by_channel = lines_of(chain.last().map_or(1, Operator::channels));
        let absorbed = by_channel.as_ref().and_then(|lines| chain.absorbing(lines));
        let scaled = absorbed
            .or_else(|| Some(chain.then_lines(&by_channel.or_else(|| lines_of(chain.outputs()))?)));
        let Some(scaled) = scaled else {
            // One output goes through several lines, so each gets a copy.
            let copies = self.elements.iter().map(|it| Source::Input(it.source().unwrap_or(0)));
            let own = |(index, it): (usize, &Element)| {
                it.source.map_or(*it, |_| Element::output(index, it.line))
            };
            let elements = self.elements.iter().enumerate().map(own).collect();
            return Self::of(chain.arranged(copies.collect(), 1), self.shape(), elements)?
                .without_lines();
        };
        let elements = self
            .elements
            .mapv(|it| it.source().map_or(it, |index| Element::output(index, Line::IDENTITY)));
        Ok(Self { chain: Some(scaled), ..self.with(elements) })
    }

    /// The chain that gives this tensor in order, but for a line for each channel that `suits`.
    /// The channels come last, and it must have no curve.
    pub(super) fn in_order(&self, suits: fn(Line) -> bool) -> Result<(Rc<Chain>, Vec<Line>)> {
        let channels = *self.shape().last().context(DAMAGED)?;
        ensure!(self.len() > 0, DAMAGED);
        let of_channels =
            (0..channels).cycle().zip(&self.elements).filter(|(_, it)| it.source.is_some());
        match common_lines(channels, of_channels.map(|(channel, it)| (channel, it.line))) {
            Some(lines) if lines.iter().all(|&line| suits(line)) => {
                Ok((self.chain()?.arranged(self.sources(&lines), channels), lines))
            }
            _ => self.without_lines()?.in_order(suits),
        }
    }

    /// Where each element comes from, before the line of its channel.
    fn sources(&self, lines: &[Line]) -> Vec<Source> {
        let source = |(it, line): (&Element, &Line)| {
            it.source()
                .map_or(Source::Constant(line.inverse().at(it.line.shift) as f32), Source::Input)
        };
        self.elements.iter().zip(lines.iter().cycle()).map(source).collect()
    }
}

/// The line of each of `count` channels, if no channel has two.
fn common_lines(count: usize, lines: impl Iterator<Item = (usize, Line)>) -> Option<Vec<Line>> {
    let mut common = vec![None; count];
    for (channel, line) in lines {
        // A scale of features is rounded, and so differs a little from its neighbour's.
        let Line { scale, shift } = *common[channel].get_or_insert(line);
        let slack = 1e-6 * scale.abs();
        if (line.scale - scale).abs() > slack || (line.shift - shift).abs() > slack {
            return None;
        }
    }
    Some(common.into_iter().map(|line| line.unwrap_or(Line::IDENTITY)).collect())
}
