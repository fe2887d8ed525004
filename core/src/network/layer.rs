//! Layers, alone and in a row.

use super::activation::Activation;
use super::kernel::{self, Dense, Kernels};
use super::operators::{self, Operator, Tag};
use super::sizes::{ChainSizes, LayerShape};

/// Runs the layers in `bytes`, with `head`, if there is one, in place of the last.
///
/// The sums go at the end of `scratch`. Its front holds the hidden values that a layer reads, and
/// then those that it writes.
#[inline(never)]
fn run<'a>(
    kernels: &Kernels,
    mut bytes: &'a [u8],
    mut head: Option<&'a [u8]>,
    input: &[i16],
    output: &mut [i16],
    scratch: &mut [i32],
) -> Option<()> {
    let mut first = true;
    loop {
        let (layer, rest) = Dense::split(bytes)?;
        let last = rest.is_empty();
        if last && let Some(head) = head.take() {
            bytes = head;
            continue;
        }
        let front = scratch.len().checked_sub(layer.biases().len())?;
        let (front, sums) = scratch.split_at_mut_checked(front)?;
        let (source, spare) = if first {
            (input, &mut *front)
        } else {
            let (hidden, spare) = front.split_at_mut_checked(layer.columns().div_ceil(2))?;
            (bytemuck::try_cast_slice(hidden).ok()?, spare)
        };
        kernel::accumulate(kernels, &layer, source.get(..layer.columns())?, spare, sums);
        if layer.boost != 0 {
            boost(sums, layer.boost);
        }
        let hidden = bytemuck::try_cast_slice_mut(front).ok()?;
        let target = if last { &mut *output } else { hidden }.get_mut(..layer.rows())?;
        let byte = layer.activation == Activation::Byte;
        kernel::rescale(sums, layer.multipliers(), layer.shift.into(), byte, target);
        if layer.activation.is_curve() {
            kernels.curves?(layer.activation, target);
        }
        if last {
            return Some(());
        }
        (bytes, first) = (rest, false);
    }
}

/// Serves the rare layer whose sums are coarser than its outputs.
#[cold]
pub(super) fn boost(sums: &mut [i32], doublings: u8) {
    for sum in sums {
        for _ in 0..doublings {
            *sum = sum.saturating_add(*sum);
        }
    }
}

/// One dense layer: `activation(((bias + weights · input) << boost) · multiplier >> (16 + shift))`.
///
/// | bytes | holds |
/// | --- | --- |
/// | 2, 2 | rows and columns, from 1 to 32,768; all numbers are little-endian |
/// | 1, 1, 1, 1 | operator and layout (four bits each), activation, boost and shift |
/// | rows × columns, each padded to a multiple of four | weights |
/// | 4 a padded row | biases, with every offset and the rounding folded in |
/// | 2 a padded row | multipliers |
///
/// Or one of the `operators`, which have headers of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layer<'a>(Layers<'a>);

impl<'a> Layer<'a> {
    /// Borrows packed bytes, unchecked.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(Layers::new(bytes))
    }

    fn parts(&self) -> Option<Dense<'a>> {
        Dense::split(self.bytes()).and_then(|(parts, rest)| rest.is_empty().then_some(parts))
    }

    /// The packed bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.0.bytes()
    }

    /// Whether it lies where every tuned kernel can read it.
    pub(crate) fn is_aligned(&self) -> bool {
        self.bytes().as_ptr().addr().is_multiple_of(4)
    }

    /// The kernel's work without its numbers, if there is any and the layer is whole.
    pub fn shape(&self) -> Option<LayerShape> {
        match self.operator() {
            Some(_) => Operator::split(self.bytes())?.0.shape(),
            None => self.parts().map(|parts| parts.shape()),
        }
    }

    /// What it does, unless it is a dense layer.
    pub fn operator(&self) -> Option<Tag> {
        Tag::of(self.bytes())
    }

    /// The multiplications of one run.
    #[cfg(feature = "internals")]
    pub fn products(&self) -> usize {
        Operator::split(self.bytes()).map_or(self.rows() * self.columns(), |it| it.0.products())
    }

    /// The number of outputs.
    pub fn rows(&self) -> usize {
        self.0.outputs()
    }

    /// The number of inputs.
    pub fn columns(&self) -> usize {
        self.0.inputs()
    }

    /// The function that ends the layer.
    pub fn activation(&self) -> Activation {
        self.parts().map_or(Activation::Linear, |parts| parts.activation)
    }

    /// The working memory that [`apply`](Self::apply) needs.
    pub fn scratch_words(&self) -> usize {
        self.0.scratch_words()
    }

    /// Computes the outputs, which saturate.
    pub fn apply(&self, input: &[i16], output: &mut [i16], scratch: &mut [i32]) {
        self.0.apply(input, output, scratch);
    }
}

/// One layer or more, back to back, each feeding the next. They are found anew on every run, which
/// costs a few instructions and no RAM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layers<'a>(&'a [u8]);

impl<'a> Layers<'a> {
    /// Borrows packed bytes, unchecked.
    pub const fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// The packed bytes.
    pub fn bytes(&self) -> &'a [u8] {
        self.0
    }

    /// Whether they are [`operators`], and this build has those.
    #[inline(always)]
    pub fn are_operators(&self) -> bool {
        cfg!(feature = "convolution") && Tag::of(self.0).is_some()
    }

    /// Proves that the bytes are whole layers whose shapes chain, or gives them from the first layer
    /// that is not.
    #[inline(never)]
    pub(super) fn check(self) -> Result<ChainSizes, &'a [u8]> {
        if self.are_operators() {
            return operators::check(self.0);
        }
        let (mut sizes, mut bytes) = (ChainSizes::default(), self.0);
        loop {
            let (layer, rest) = Dense::split(bytes).ok_or(bytes)?;
            if sizes.layers > 0 && sizes.outputs != layer.columns() {
                return Err(bytes);
            }
            sizes.append(&layer.shape(), rest.is_empty());
            if rest.is_empty() {
                return Ok(sizes);
            }
            bytes = rest;
        }
    }

    /// The number of inputs to the first layer.
    pub fn inputs(&self) -> usize {
        self.check().map_or(0, |sizes| sizes.inputs)
    }

    /// The number of outputs of the last layer.
    pub fn outputs(&self) -> usize {
        self.check().map_or(0, |sizes| sizes.outputs)
    }

    /// The working memory that [`apply`](Self::apply) needs.
    pub fn scratch_words(&self) -> usize {
        self.check().map_or(0, |sizes| sizes.scratch_words)
    }

    /// Each layer in turn.
    pub fn iter(&self) -> impl Iterator<Item = Layer<'a>> + use<'a> {
        let mut bytes = self.0;
        core::iter::from_fn(move || {
            let rest = if Layers(bytes).are_operators() {
                Operator::split(bytes)?.1
            } else {
                Dense::split(bytes)?.1
            };
            let layer = bytes.get(..bytes.len() - rest.len())?;
            bytes = rest;
            Some(Layer::new(layer))
        })
    }

    /// Computes the last layer's outputs.
    pub fn apply(&self, input: &[i16], output: &mut [i16], scratch: &mut [i32]) {
        self.apply_with(&Kernels::ALL, input, output, scratch);
    }

    /// The same with no more than these `kernels`.
    #[inline(always)]
    pub(crate) fn apply_with(
        &self,
        kernels: &Kernels,
        input: &[i16],
        output: &mut [i16],
        scratch: &mut [i32],
    ) {
        match kernels.operators.filter(|_| self.are_operators()) {
            Some(run) => run(self.0, input, output, scratch),
            None => run(kernels, self.0, None, input, output, scratch),
        };
    }

    /// As [`apply`](Self::apply), with `head` in place of the last layer.
    pub(super) fn apply_with_head(
        &self,
        head: Layer,
        input: &[i16],
        output: &mut [i16],
        scratch: &mut [i32],
    ) {
        run(&Kernels::ALL, self.0, Some(head.bytes()), input, output, scratch);
    }
}
