//! Operators that only move elements.

use anyhow::{Context, Result, bail, ensure};
use ndarray::{ArrayD, Axis};

use super::super::errors::{BRANCHES, DAMAGED};
use super::{Element, Tensor, checked_len, index_within, sides};

/// What lies beyond the end of an axis.
#[derive(Clone, Copy)]
pub enum Border {
    Constant(f64),
    /// The last element, again and again.
    Edge,
    /// `c b | a b c`.
    Reflect,
    /// `b a | a b c`.
    Symmetric,
    Wrap,
}

impl Tensor {
    /// One side may be −1, for whatever is left.
    pub fn reshape(&self, shape: &[i64]) -> Result<Self> {
        let mut sides =
            sides(&Vec::from_iter(shape.iter().map(|&side| if side == -1 { 1 } else { side })))?;
        let known = checked_len(&sides)?;
        if let Some(open) = shape.iter().position(|&side| side == -1) {
            sides[open] = self.len().checked_div(known).context(DAMAGED)?;
        }
        self.with_shape(&sides)
    }

    /// The same for a `shape` that may have been written for a `batch` of several examples.
    pub fn reshape_from_batch(&self, shape: &[i64], batch: i64) -> Result<Self> {
        match shape {
            [first, rest @ ..] if !self.is_constant() && *first > 0 && first % batch == 0 => {
                self.reshape(&[&[first / batch], rest].concat()).or_else(|_| self.reshape(shape))
            }
            _ => self.reshape(shape),
        }
    }

    /// As [`Self::squeeze`], where a `batch` of several examples would have kept its axis.
    pub fn squeeze_examples(&self, axes: &[i64], batch: i64) -> Result<Self> {
        let squeezed = self.squeeze(axes)?;
        if axes.is_empty() && batch > 1 && !self.is_constant() {
            squeezed.unsqueeze(&[0])
        } else {
            Ok(squeezed)
        }
    }

    pub fn with_shape(&self, shape: &[usize]) -> Result<Self> {
        let elements = ArrayD::from_shape_vec(shape, self.elements.iter().copied().collect());
        Ok(self.with(elements.ok().with_context(|| self.misfit(shape))?))
    }

    /// With no `axes`, it drops every side of 1.
    pub fn squeeze(&self, axes: &[i64]) -> Result<Self> {
        let axes = axes.iter().map(|&axis| self.axis(axis)).collect::<Result<Vec<_>>>()?;
        let stays = |&(axis, &side): &(usize, &usize)| {
            if axes.is_empty() { side != 1 } else { !axes.contains(&axis) }
        };
        self.with_shape(&Vec::from_iter(
            self.shape().iter().enumerate().filter(stays).map(|it| *it.1),
        ))
    }

    pub fn unsqueeze(&self, axes: &[i64]) -> Result<Self> {
        let rank = self.rank() + axes.len();
        let axes = axes.iter().map(|&axis| index_within(axis, rank)).collect::<Result<Vec<_>>>()?;
        let mut sides = self.shape().iter().copied();
        let side = |axis| if axes.contains(&axis) { 1 } else { sides.next().unwrap_or(1) };
        self.with_shape(&Vec::from_iter((0..rank).map(side)))
    }

    pub fn transpose(&self, order: &[i64]) -> Result<Self> {
        let order = order.iter().map(|&axis| self.axis(axis)).collect::<Result<Vec<_>>>()?;
        ensure!(
            order.len() == self.rank() && (0..self.rank()).all(|axis| order.contains(&axis)),
            DAMAGED
        );
        Ok(Self { elements: self.elements.clone().permuted_axes(order), ..self.clone() })
    }

    /// Repeats sides of 1, so that it and `shape` fit each other.
    pub fn broadcast(&self, shape: &[usize]) -> Result<Self> {
        let rank = self.rank().max(shape.len());
        let side = |shape: &[usize], axis: usize| {
            (axis + shape.len()).checked_sub(rank).map_or(1, |at| shape[at])
        };
        let both = |axis| {
            if side(self.shape(), axis) == 1 { side(shape, axis) } else { side(self.shape(), axis) }
        };
        let both = Vec::from_iter((0..rank).map(both));
        if both == self.shape() {
            return Ok(self.clone());
        }
        checked_len(&both)?;
        Ok(self.with(self.elements.broadcast(both).with_context(|| self.misfit(shape))?.to_owned()))
    }

    /// Makes `axis` this long, of the elements that `source` names, or else of `fill`.
    fn pick(
        &self,
        axis: usize,
        len: usize,
        fill: f64,
        source: impl Fn(usize) -> Option<usize>,
    ) -> Result<Self> {
        let mut shape = self.shape().to_vec();
        let side = std::mem::replace(shape.get_mut(axis).context(DAMAGED)?, len);
        checked_len(&shape)?;
        let mut elements = ArrayD::from_elem(shape, Element::constant(fill));
        for (index, mut slice) in elements.axis_iter_mut(Axis(axis)).enumerate() {
            if let Some(source) = source(index) {
                ensure!(source < side, DAMAGED);
                slice.assign(&self.elements.index_axis(Axis(axis), source));
            }
        }
        Ok(self.with(elements))
    }

    /// Makes `axis` this long, of the elements that `source` names.
    pub fn select(&self, axis: usize, len: usize, source: impl Fn(usize) -> usize) -> Result<Self> {
        self.pick(axis, len, 0.0, |index| Some(source(index)))
    }

    /// As `[start:end:step]` does in Python.
    pub fn slice(&self, axis: usize, start: i64, end: i64, step: i64) -> Result<Self> {
        let side = *self.sides().get(axis).context(DAMAGED)?;
        let step = step.clamp(-side - 1, side + 1);
        ensure!(step != 0, DAMAGED);
        let least = if step < 0 { -1 } else { 0 };
        let [start, end] =
            [start, end].map(|at| (if at < 0 { at + side } else { at }).clamp(least, side + least));
        let len = ((end - start + step - step.signum()) / step).max(0);
        self.select(axis, len as usize, |index| (start + index as i64 * step) as usize)
    }

    /// The elements along `axis` that the `indices` name, in their shape.
    pub fn gather(&self, axis: usize, indices: &Self) -> Result<Self> {
        let within = |index| index_within(index, self.shape()[axis]);
        let sources = indices.integers()?.into_iter().map(within).collect::<Result<Vec<_>>>()?;
        let shape = [&self.shape()[..axis], indices.shape(), &self.shape()[axis + 1..]].concat();
        self.select(axis, sources.len(), |index| sources[index])?.with_shape(&shape)
    }

    /// Parts of these lengths. One may be −1, for whatever is left.
    pub fn split(&self, axis: usize, lengths: &[i64]) -> Result<Vec<Self>> {
        let known: usize =
            sides(&Vec::from_iter(lengths.iter().map(|&len| len.max(0))))?.iter().sum();
        let mut end = 0;
        let part = |&len: &i64| {
            let start = end;
            end += if len < 0 { self.shape()[axis] as i64 - known as i64 } else { len };
            self.slice(axis, start, end, 1)
        };
        lengths.iter().map(part).collect()
    }

    pub fn tile(&self, repeats: &[i64]) -> Result<Self> {
        let mut axes = sides(repeats)?.into_iter().zip(self.shape()).enumerate();
        axes.try_fold(self.clone(), |tensor, (axis, (times, side))| {
            tensor.select(axis, times * side, |index| index % side)
        })
    }

    /// Adds this many elements before and after each axis. A negative number crops.
    pub fn pad(&self, amounts: &[[i64; 2]], border: Border) -> Result<Self> {
        let mut axes = amounts
            .iter()
            .zip(self.sides())
            .enumerate()
            .filter(|(_, (amounts, _))| **amounts != [0; 2]);
        axes.try_fold(self.clone(), |tensor, (axis, (&[before, after], side))| {
            let len = sides(&[side.saturating_add(before).saturating_add(after)])?[0];
            ensure!(side > 0 && before.unsigned_abs() < 1 << 31, DAMAGED);
            let mirrored = |at: i64, period: i64, last: i64| {
                at.rem_euclid(period).min(last - at.rem_euclid(period))
            };
            let fill = if let Border::Constant(fill) = border { fill } else { 0.0 };
            tensor.pick(axis, len, fill, |index| {
                let at = index as i64 - before;
                let source = match border {
                    Border::Constant(_) => Some(at).filter(|at| (0..side).contains(at))?,
                    Border::Edge => at.clamp(0, side - 1),
                    Border::Reflect => mirrored(at, (2 * side - 2).max(1), (2 * side - 2).max(1)),
                    Border::Symmetric => mirrored(at, 2 * side, 2 * side - 1),
                    Border::Wrap => at.rem_euclid(side),
                };
                Some(source as usize)
            })
        })
    }

    /// The `parts` may be constants, and pieces of one tensor.
    pub fn concatenate(parts: &[&Self], axis: i64) -> Result<Self> {
        let mut varying = parts.iter().filter(|part| !part.is_constant());
        let first = varying.next().or(parts.first()).context(DAMAGED)?;
        ensure!(
            varying.all(|part| part.has_chain_of(first) && part.curve == first.curve),
            BRANCHES
        );
        checked_len(&[parts.iter().map(|part| part.len()).sum()])?;
        ensure!(parts.iter().all(|part| part.rank() == first.rank()), DAMAGED);
        let views = Vec::from_iter(parts.iter().map(|part| part.elements.view()));
        Ok(first.with(ndarray::concatenate(Axis(first.axis(axis)?), &views).ok().context(DAMAGED)?))
    }

    /// Deals the places of an image, whose channels come last, into a batch of coarser images.
    pub fn space_to_batch(&self, [down, across]: [i64; 2]) -> Result<Self> {
        let &[1, height, width, channels] = &self.sides()[..] else { bail!(DAMAGED) };
        ensure!(down > 0 && across > 0, DAMAGED);
        let parted = self.reshape(&[height / down, down, width / across, across, channels])?;
        parted.transpose(&[1, 3, 0, 2, 4])?.reshape(&[-1, height / down, width / across, channels])
    }

    /// Undoes [`Self::space_to_batch`].
    pub fn batch_to_space(&self, [down, across]: [i64; 2]) -> Result<Self> {
        let &[_, height, width, channels] = &self.sides()[..] else { bail!(DAMAGED) };
        let parted = self.reshape(&[down, across, height, width, channels])?;
        parted.transpose(&[2, 0, 3, 1, 4])?.reshape(&[1, height * down, width * across, channels])
    }

    fn misfit(&self, shape: &[usize]) -> String {
        format!("a tensor of shape {:?} does not fit the shape {shape:?}", self.shape())
    }
}
