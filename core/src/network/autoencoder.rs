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

impl Network<'_> {
    /// Proves that the layers are whole and that their shapes fit together.
    pub fn check(&self) -> Result<(), Error> {
        let encoder = self.encoder.survey().ok_or(Error::Malformed)?;
        let decoder = self.decoder.survey().ok_or(Error::Malformed)?;
        require(encoder.outputs == decoder.inputs && decoder.outputs == encoder.inputs)?;
        // Compared as bits, so that a CPU without floats links no routine for it.
        require((1..f32::INFINITY.to_bits()).contains(&self.code_step.to_bits()))?;
        if let Some(Variational { log_variance: head, .. }) = &self.variational {
            head.check()?;
            require(head.columns() == encoder.last_inputs && head.rows() == encoder.outputs)?;
        }
        Ok(())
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
        let head = self.variational.as_ref().map_or(0, |variational| {
            variational.log_variance.scratch_words() + self.code_len().div_ceil(2)
        });
        (self.encoder.scratch_words() + head).max(self.decoder.scratch_words())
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
