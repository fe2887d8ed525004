//! Any function of one value, as the formula that a network's graph spells out.

use std::sync::Arc;

use super::network::Activation;

/// A function of up to three operands, such as a value and the bounds that clip it.
pub type Function = fn([f64; 3]) -> f64;

/// `scale · x + shift`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    /// The slope.
    pub scale: f64,
    /// The value at 0.
    pub shift: f64,
}

impl Line {
    /// `x` itself.
    pub const IDENTITY: Self = Self { scale: 1.0, shift: 0.0 };

    /// The same `value` everywhere.
    pub fn constant(value: f64) -> Self {
        Self { scale: 0.0, shift: value }
    }

    /// Its value at `x`.
    pub fn at(self, x: f64) -> f64 {
        self.scale * x + self.shift
    }

    /// This, and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self { scale: next.scale * self.scale, shift: next.at(self.shift) }
    }

    /// The line that undoes it.
    pub fn inverse(self) -> Self {
        Self { scale: self.scale.recip(), shift: -self.shift / self.scale }
    }
}

/// A line, or a line of a function of further curves.
#[derive(Clone, Debug)]
pub struct Curve {
    outer: Line,
    inner: Option<Arc<(Function, Vec<Curve>)>>,
}

impl From<Line> for Curve {
    fn from(outer: Line) -> Self {
        Self { outer, inner: None }
    }
}

/// Curves are equal if they were made by the same steps.
impl PartialEq for Curve {
    fn eq(&self, other: &Self) -> bool {
        let address = |curve: &Self| curve.inner.as_ref().map(Arc::as_ptr);
        self.outer == other.outer && address(self) == address(other)
    }
}

impl Curve {
    /// `function` of the `operands`.
    pub fn of(function: Function, operands: Vec<Self>) -> Self {
        Self { outer: Line::IDENTITY, inner: Some(Arc::new((function, operands))) }
    }

    /// Its value at `x`.
    pub fn at(&self, x: f64) -> f64 {
        self.outer.at(self.inner.as_deref().map_or(x, |(function, operands)| {
            function([0, 1, 2].map(|index| operands.get(index).map_or(0.0, |it| it.at(x))))
        }))
    }

    /// This, and then `next`.
    pub fn then(&self, next: Line) -> Self {
        Self { outer: self.outer.then(next), inner: self.inner.clone() }
    }

    /// The line that it is, if it is no more than that.
    pub fn line(&self) -> Option<Line> {
        self.inner.is_none().then_some(self.outer)
    }

    /// How many functions one value goes through.
    pub fn functions(&self) -> usize {
        let inner = self.inner.as_deref();
        inner.map_or(0, |(_, operands)| 1 + operands.iter().map(Self::functions).sum::<usize>())
    }

    /// A line, a curve and a line that together are this curve. Layers can absorb the lines.
    pub fn factors(&self) -> (Line, Self, Line) {
        let first = self.first_line().unwrap_or(Line::IDENTITY);
        (first, Self { outer: Line::IDENTITY, ..self.after(first.inverse()) }, self.outer)
    }

    /// The activation that it equals, if one does. Exporters have many ways to write a ReLU.
    pub fn activation(&self) -> Option<Activation> {
        let probes = (-40..=80).map(|step| 1.25_f64.powi(step)).flat_map(|x| [x, -x]);
        let equals = |activation: &Activation| {
            let error = |x: f64| self.at(x) - f64::from(activation.apply(x as f32));
            probes.clone().all(|x| error(x).abs() <= 1e-6 * (1.0 + self.at(x).abs()))
        };
        [Activation::Linear, Activation::Relu, Activation::Sigmoid, Activation::Tanh]
            .into_iter()
            .find(equals)
    }

    /// The first line that the value itself goes through.
    fn first_line(&self) -> Option<Line> {
        match self.inner.as_deref() {
            Some((_, operands)) => operands.iter().find_map(Self::first_line),
            None => Some(self.outer).filter(|line| line.scale != 0.0),
        }
    }

    fn after(&self, first: Line) -> Self {
        let Some((function, operands)) = self.inner.as_deref() else {
            return first.then(self.outer).into();
        };
        Self::of(*function, operands.iter().map(|it| it.after(first)).collect()).then(self.outer)
    }
}
