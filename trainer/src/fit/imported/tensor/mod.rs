//! What a tensor of the graph is, in terms of the device's operators.
//!
//! A tensor is a chain of operators, and a formula for each of its elements: which output of the
//! chain it is, through which line, and then through which curve. Transposes, reshapes, scales and
//! shifts change only the formulas. The next layer absorbs those into its weights, so that they
//! cost nothing on the device. Constants are tensors too, and shapes are worked out by the same code.

mod chain;
mod elementwise;
mod layers;
mod movement;
mod slide;

use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use ndarray::{ArcArray, Array1, ArrayD, IxDyn};

use self::chain::Chain;
pub use self::elementwise::Arithmetic;
pub use self::movement::Border;
pub use self::slide::Slide;
use super::errors::{DAMAGED, unsupported};
use crate::fit::curve::{Curve, Line};

/// No tensor that an operator makes has more elements. It is far more than a microcontroller holds.
const MAX_ELEMENTS: usize = 1 << 22;

/// A `line` of one of the chain's outputs, or a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Element {
    source: Option<u32>,
    line: Line,
}

impl Element {
    fn constant(value: f64) -> Self {
        Self { source: None, line: Line::constant(value) }
    }

    fn output(index: usize, line: Line) -> Self {
        Self { source: Some(index as u32), line }
    }

    fn source(&self) -> Option<usize> {
        self.source.map(|index| index as usize)
    }

    fn then(self, next: Line) -> Self {
        match self.source {
            // A constant may be infinite, and its scale must stay 0.
            None => Self::constant(next.at(self.line.shift)),
            Some(_) => Self { line: self.line.then(next), ..self },
        }
    }
}

#[derive(Clone)]
pub struct Tensor {
    /// `None` for a constant.
    chain: Option<Rc<Chain>>,
    elements: ArcArray<Element, IxDyn>,
    /// Follows the line of every element that is no constant.
    curve: Curve,
    /// Whether it is a constant whose division drops the remainder.
    is_integer: bool,
}

impl Tensor {
    /// The network's input. Each element is a line of a feature, or with no `features` that of its
    /// own index as it is.
    pub fn input(shape: &[usize], features: &[(usize, Line)]) -> Result<Self> {
        let len = checked_len(shape)?;
        ensure!(len > 0, DAMAGED);
        let feature = |index| features.get(index).copied().unwrap_or((index, Line::IDENTITY));
        let elements = (0..len).map(feature).map(|(index, line)| Element::output(index, line));
        Self::of(Chain::start(len), shape, elements.collect())
    }

    /// `values` in the `shape` that a file gives them.
    pub fn constant(shape: &[i64], values: Vec<f64>, is_integer: bool) -> Result<Self> {
        let values = ArrayD::from_shape_vec(sides(shape)?, values).ok().context(DAMAGED)?;
        Ok(Self { is_integer, ..Self::from(values) })
    }

    pub fn scalar(value: f64) -> Self {
        ndarray::arr0(value).into_dyn().into()
    }

    pub fn list(values: impl IntoIterator<Item = i64>) -> Self {
        let values = Array1::from_iter(values.into_iter().map(|value| value as f64));
        Self { is_integer: true, ..values.into_dyn().into() }
    }

    pub fn shape(&self) -> &[usize] {
        self.elements.shape()
    }

    /// The shape, as operators that work one out have it.
    pub fn sides(&self) -> Vec<i64> {
        self.shape().iter().map(|&side| side as i64).collect()
    }

    pub fn rank(&self) -> usize {
        self.elements.ndim()
    }

    pub fn len(&self) -> usize {
        self.elements.len()
    }

    pub fn is_constant(&self) -> bool {
        self.chain.is_none()
    }

    /// Whether it is the network's input, with no more than a scale and a shift.
    pub fn is_scaled_input(&self) -> bool {
        self.chain.as_ref().is_some_and(|chain| chain.last().is_none())
            && self.curve.line().is_some()
    }

    /// Whether it comes from a layer that no activation has ended.
    pub fn is_sum(&self) -> bool {
        self.chain.as_ref().is_some_and(|chain| chain.open_layer().is_some())
            && self.curve.line().is_some()
    }

    /// For a scaled input, each element's feature and its line of that.
    pub fn lines(&self) -> impl Iterator<Item = (usize, Line)> {
        let next = self.curve.line().unwrap_or(Line::IDENTITY);
        self.elements.iter().filter_map(move |it| Some((it.source()?, it.line.then(next))))
    }

    pub fn values(&self) -> Result<ArrayD<f64>> {
        ensure!(self.is_constant(), unsupported("a weight or a shape that depends on the input"));
        Ok(self.elements.map(|element| element.line.shift))
    }

    pub fn integers(&self) -> Result<Vec<i64>> {
        Ok(self.values()?.iter().map(|&value| value as i64).collect())
    }

    /// An axis that may be counted from the end.
    pub fn axis(&self, axis: i64) -> Result<usize> {
        index_within(axis, self.rank())
    }

    fn of(chain: Rc<Chain>, shape: &[usize], elements: Vec<Element>) -> Result<Self> {
        let elements = ArcArray::from_shape_vec(shape, elements).ok().context(DAMAGED)?;
        Ok(Self { chain: Some(chain), elements, curve: Line::IDENTITY.into(), is_integer: false })
    }

    fn with(&self, elements: ArrayD<Element>) -> Self {
        Self { elements: elements.into_shared(), ..self.clone() }
    }

    fn chain(&self) -> Result<&Rc<Chain>> {
        self.chain.as_ref().ok_or_else(|| unsupported("a layer that does not depend on the input"))
    }

    fn has_chain_of(&self, other: &Self) -> bool {
        self.chain.as_ref().map(Rc::as_ptr) == other.chain.as_ref().map(Rc::as_ptr)
    }
}

impl From<ArrayD<f64>> for Tensor {
    fn from(values: ArrayD<f64>) -> Self {
        let elements = values.mapv(Element::constant).into_shared();
        Self { chain: None, elements, curve: Line::IDENTITY.into(), is_integer: false }
    }
}

/// Numbers from a file, as lengths.
pub fn sides(shape: &[i64]) -> Result<Vec<usize>> {
    let side = |&side: &i64| usize::try_from(side).ok().filter(|&side| side <= MAX_ELEMENTS);
    shape.iter().map(side).collect::<Option<_>>().context(DAMAGED)
}

/// Reads numbers of `N` bytes each.
pub fn numbers<const N: usize, T>(bytes: &[u8], read: impl Fn([u8; N]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&chunk| read(chunk)).collect()
}

/// The elements in a tensor of this shape, if they are not too many.
fn checked_len(shape: &[usize]) -> Result<usize> {
    let len = shape.iter().try_fold(1_usize, |len, &side| len.checked_mul(side.max(1)));
    ensure!(
        len.is_some_and(|len| len <= MAX_ELEMENTS),
        "a tensor of shape {shape:?} is too large for a microcontroller; use a smaller network"
    );
    Ok(shape.iter().product())
}

fn index_within(index: i64, len: usize) -> Result<usize> {
    let index = if index < 0 { index.saturating_add(len as i64) } else { index };
    usize::try_from(index).ok().filter(|&index| index < len).context(DAMAGED)
}
