//! What layers take in flash and RAM, which follows from their shapes alone.

use super::layout::{Layout, padded};
use crate::memory::words;

/// A dense layer without its numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayerShape {
    /// The outputs.
    pub rows: usize,
    /// The inputs.
    pub columns: usize,
    /// How the weights are packed.
    pub layout: Layout,
}

impl LayerShape {
    /// The bytes before a layer's weights.
    pub(super) const HEADER_LEN: usize = 8;

    /// The layer's bytes in a model file.
    pub fn stored_len(&self) -> usize {
        let bias_and_multiplier = size_of::<i32>() + size_of::<i16>();
        Self::HEADER_LEN + padded(self.rows) * (padded(self.columns) + bias_and_multiplier)
    }

    /// Room for the inputs as the layout's kernel rearranges them.
    pub(super) fn prepared_words(&self) -> usize {
        match self.layout {
            Layout::Thumb1 => padded(self.columns) + 1,
            Layout::Dsp | Layout::DspBytes => padded(self.columns) / 2,
            Layout::Helium | Layout::HeliumBytes => 0,
        }
    }
}

/// What a chain of layers reads, writes and needs.
#[derive(Clone, Copy, Default)]
pub(crate) struct ChainSizes {
    pub layers: usize,
    pub inputs: usize,
    pub outputs: usize,
    /// The inputs of the last layer.
    pub last_inputs: usize,
    pub scratch_words: usize,
}

impl ChainSizes {
    pub fn of(layers: &[LayerShape]) -> Self {
        let mut sizes = Self::default();
        for (index, layer) in layers.iter().enumerate() {
            sizes.append(layer, index + 1 == layers.len());
        }
        sizes
    }

    /// A layer needs a sum for each padded row. Beside them are first its inputs and then its
    /// outputs, except for those of the whole chain, which the caller holds.
    #[inline(always)]
    pub(super) fn append(&mut self, layer: &LayerShape, last: bool) {
        let first = self.layers == 0;
        let inputs = if first { 0 } else { words::<i16>(layer.columns) };
        let outputs = if last { 0 } else { words::<i16>(layer.rows) };
        let scratch_words = (inputs + layer.prepared_words()).max(outputs) + padded(layer.rows);
        *self = Self {
            layers: self.layers + 1,
            inputs: if first { layer.columns } else { self.inputs },
            outputs: layer.rows,
            last_inputs: layer.columns,
            scratch_words: self.scratch_words.max(scratch_words),
        };
    }
}

/// The lengths of what a network reads and writes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct NetworkSizes {
    /// The number of inputs, and of outputs.
    pub features: usize,
    /// The length of a code.
    pub code_len: usize,
    /// The working memory that is enough for any of the network's operations.
    pub scratch_words: usize,
    /// How many layers the encoder and the decoder have.
    pub layers: [usize; 2],
}

impl NetworkSizes {
    /// `head` is a variational model's layer of log variances.
    #[inline(always)]
    pub(crate) fn new(
        encoder: &ChainSizes,
        decoder: &ChainSizes,
        head: Option<ChainSizes>,
    ) -> Self {
        let code_len = encoder.outputs;
        // The head runs after the encoder's hidden layers, and its outputs need room too.
        let head_words = head.map_or(0, |head| head.scratch_words + code_len);
        Self {
            features: encoder.inputs,
            code_len,
            scratch_words: (encoder.scratch_words + head_words).max(decoder.scratch_words),
            layers: [encoder.layers, decoder.layers],
        }
    }
}
