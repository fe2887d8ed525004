//! Operators that work on each element alone.

use anyhow::{Context, Result, ensure};
use ndarray::{ArrayD, Zip};

use super::super::errors::{BRANCHES, DAMAGED, unsupported};
use super::{Element, Tensor};
use crate::fit::curve::{Curve, Function, Line};

/// Several times what the longest activation takes when it is spelled out.
const MAX_FUNCTIONS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Tensor {
    pub fn add(&self, other: &Self) -> Result<Self> {
        self.arithmetic(Arithmetic::Add, other)
    }

    pub fn multiply(&self, other: &Self) -> Result<Self> {
        self.arithmetic(Arithmetic::Multiply, other)
    }

    pub fn arithmetic(&self, operation: Arithmetic, other: &Self) -> Result<Self> {
        use Arithmetic::{Add, Divide, Multiply, Subtract};
        let line: fn(f64) -> Line = match (operation, self.is_constant(), other.is_constant()) {
            (Add, ..) => |c| Line { scale: 1.0, shift: c },
            (Multiply, ..) => |c| Line { scale: c, shift: 0.0 },
            (Subtract, _, true) => |c| Line { scale: 1.0, shift: -c },
            (Subtract, ..) => |c| Line { scale: -1.0, shift: c },
            (Divide, ..) => |c| Line { scale: c.recip(), shift: 0.0 },
        };
        match (self.is_constant(), other.is_constant()) {
            (false, true) => return self.through_lines(&other.values()?.mapv(line)),
            (true, false) if operation != Divide => {
                return other.through_lines(&self.values()?.mapv(line));
            }
            _ => {}
        }
        let function: Function = match operation {
            Add => |[a, b, _]| a + b,
            Subtract => |[a, b, _]| a - b,
            Multiply => |[a, b, _]| a * b,
            Divide if self.is_integer && other.is_integer => |[a, b, _]| (a / b).trunc(),
            Divide => |[a, b, _]| a / b,
        };
        Self::map(function, &[self, other])
    }

    /// Each element through the line at its place.
    pub fn through_lines(&self, lines: &ArrayD<Line>) -> Result<Self> {
        let first = *lines.first().context(DAMAGED)?;
        let mut tensor = self.broadcast(lines.shape())?;
        if lines.iter().all(|&line| line == first) {
            // It may be the start of an activation that is spelled out.
            let elements =
                tensor.elements.mapv(|it| if it.source.is_none() { it.then(first) } else { it });
            return Ok(Self { curve: tensor.curve.then(first), ..tensor.with(elements) });
        }
        tensor = tensor.without_curve()?;
        let lines = lines.broadcast(tensor.shape()).context(DAMAGED)?;
        Ok(tensor
            .with(Zip::from(&tensor.elements).and(lines).map_collect(|it, &line| it.then(line))))
    }

    /// `function` of this tensor and up to two numbers.
    pub fn apply(&self, function: Function, settings: &[f64]) -> Result<Self> {
        let settings = Vec::from_iter(settings.iter().map(|&setting| Self::scalar(setting)));
        Self::map(function, &Vec::from_iter([self].into_iter().chain(&settings)))
    }

    /// `function` of up to three tensors. Those that depend on the input must be functions of the
    /// same values.
    pub fn map(function: Function, operands: &[&Self]) -> Result<Self> {
        ensure!((1..=3).contains(&operands.len()), DAMAGED);
        let first = operands.iter().find(|it| !it.is_constant()).unwrap_or(&operands[0]);
        let first =
            operands.iter().try_fold((*first).clone(), |first, it| first.broadcast(it.shape()))?;
        let operands =
            operands.iter().map(|it| it.broadcast(first.shape())).collect::<Result<Vec<_>>>()?;

        let mut columns = Vec::from_iter(operands.iter().map(|it| it.elements.iter()));
        let elements = first.elements.iter().map(|element| {
            let values = [0, 1, 2].map(|at| {
                columns.get_mut(at).and_then(Iterator::next).map_or(0.0, |it| it.line.shift)
            });
            if element.source.is_none() { Element::constant(function(values)) } else { *element }
        });
        let mut result = first.with(ArrayD::from_shape_vec(first.shape(), elements.collect())?);
        result.is_integer = operands.iter().all(|it| it.is_integer);
        if !first.is_constant() {
            let curves = operands.iter().map(|operand| operand.curve_of(&first));
            result.curve = Curve::of(function, curves.collect::<Result<_>>()?);
            ensure!(result.curve.functions() <= MAX_FUNCTIONS, unsupported("so long a formula"));
        }
        Ok(result)
    }

    /// As a cast to an integer or a float leaves it.
    pub fn cast(&self, to_integer: bool) -> Result<Self> {
        let tensor = if to_integer { self.apply(|[x, ..]| x.trunc(), &[])? } else { self.clone() };
        Ok(Self { is_integer: to_integer && self.is_constant(), ..tensor })
    }

    /// This tensor as a curve of the values that the curve of `other` starts from.
    fn curve_of(&self, other: &Self) -> Result<Curve> {
        if self.is_constant() {
            let value = self.elements.first().context(DAMAGED)?.line.shift;
            ensure!(
                self.elements.iter().all(|it| it.line.shift == value),
                unsupported(
                    "an activation that differs from channel to channel, such as a PReLU with several slopes,"
                )
            );
            return Ok(Line::constant(value).into());
        }
        let is_same = |(a, b): (&Element, &Element)| a == b || a.source.or(b.source).is_none();
        ensure!(self.has_chain_of(other), BRANCHES);
        ensure!(
            self.elements.iter().zip(&other.elements).all(is_same),
            unsupported(
                "arithmetic between a layer's own values, as in PyTorch's 1-D linear upsampling,"
            )
        );
        Ok(self.curve.clone())
    }
}
