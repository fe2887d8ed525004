//! The one representation that every kind of model lowers to.

use serde::{Deserialize, Serialize};

use super::layer::Layers;
use super::variational::Variational;
use crate::error::{Error, require};

/// Dense layers, split at the code.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Network<'a> {
    /// From scaled features to the code, or to the posterior's mean.
    #[serde(borrow)]
    pub encoder: Layers<'a>,
    /// From the code back to scaled features.
    #[serde(borrow)]
    pub decoder: Layers<'a>,
    /// The real value of one count of the code.
    pub code_step: f32,
    /// Present if codes can be sampled.
    #[serde(borrow)]
    pub variational: Option<Variational<'a>>,
}

/// The lengths of what a network reads and writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of inputs, and of outputs.
    pub features: usize,
    /// The length of a code.
    pub code_len: usize,
    /// The working memory that is enough for any of the network's operations.
    pub scratch_words: usize,
}

impl Network<'_> {
    /// Proves that the layers are whole and that their shapes fit together.
    #[inline(always)]
    pub fn check(&self) -> Result<Shape, Error> {
        let encoder = self.encoder.survey().ok_or(Error::Malformed)?;
        let decoder = self.decoder.survey().ok_or(Error::Malformed)?;
        let (features, code_len) = (encoder.inputs, encoder.outputs);
        require(decoder.inputs == code_len && decoder.outputs == features)?;
        // Compared as bits, so that a CPU without floats links no routine for it.
        require((1..f32::INFINITY.to_bits()).contains(&self.code_step.to_bits()))?;
        let mut encoder_words = encoder.scratch_words;
        if let Some(variational) = &self.variational {
            let head = variational.log_variance.survey().ok_or(Error::Malformed)?;
            require(head.inputs == encoder.last_inputs && head.outputs == code_len)?;
            encoder_words += head.scratch_words + code_len;
        }
        Ok(Shape { features, code_len, scratch_words: encoder_words.max(decoder.scratch_words) })
    }

    /// The number of inputs, and of outputs.
    pub fn features(&self) -> usize {
        self.encoder.inputs()
    }

    /// The length of a code.
    pub fn code_len(&self) -> usize {
        self.decoder.inputs()
    }

    /// The working memory that is enough for any of the network's operations.
    pub fn scratch_words(&self) -> usize {
        self.check().map_or(0, |shape| shape.scratch_words)
    }

    /// The code of scaled `features`, in counts of [`code_step`](Self::code_step).
    pub fn encode(&self, features: &[i16], code: &mut [i16], scratch: &mut [i32]) {
        self.encoder.apply(features, code, scratch);
    }

    /// The scaled features that `code` stands for.
    pub fn decode(&self, code: &[i16], features: &mut [i16], scratch: &mut [i32]) {
        self.decoder.apply(code, features, scratch);
    }
}
