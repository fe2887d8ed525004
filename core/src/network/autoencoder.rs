//! The one representation that every kind of model lowers to.

use super::kernel::Dense;
use super::layer::{Layer, Layers};
use super::operators::Tag;
use super::sizes::{ChainSizes, NetworkSizes};
use super::variational::Variational;
use crate::error::{Error, require};

/// Layers, split at the code.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Network<'a> {
    /// From scaled features to the code, or to the posterior's mean.
    pub encoder: Layers<'a>,
    /// From the code back to scaled features.
    pub decoder: Layers<'a>,
    /// The real value of one count of the code.
    pub code_step: f32,
    /// Present if codes can be sampled.
    pub variational: Option<Variational<'a>>,
}

impl<'a> Network<'a> {
    /// That of a model which has no use for one. It has no layers, and writes nothing.
    pub const NONE: Self = Self {
        encoder: Layers::new(&[]),
        decoder: Layers::new(&[]),
        code_step: 1.0,
        variational: None,
    };

    /// Proves that the layers are whole and that their shapes fit together.
    #[inline(never)]
    pub fn check(&self) -> Result<NetworkSizes, Error> {
        let (encoder, decoder, head) = self.check_layers().map_err(refusal)?;
        require(decoder.inputs == encoder.outputs && decoder.outputs == encoder.inputs)?;
        // Positive and finite. Compared as bits, so that a CPU without floats links no routine.
        require((1..f32::INFINITY.to_bits()).contains(&self.code_step.to_bits()))?;
        // Only dense layers can have a second head.
        let is_dense = |it: Variational| {
            !self.encoder.are_operators() && !Layers::new(it.log_variance.bytes()).are_operators()
        };
        require(self.variational.is_none_or(is_dense))?;
        require(head.is_none_or(|head| {
            head.layers == 1
                && head.inputs == encoder.last_inputs
                && head.outputs == encoder.outputs
        }))?;
        Ok(NetworkSizes::new(&encoder, &decoder, head))
    }

    #[inline(always)]
    fn check_layers(&self) -> Result<(ChainSizes, ChainSizes, Option<ChainSizes>), &[u8]> {
        let head = self.variational.map(|it| Layers::new(it.log_variance.bytes()));
        Ok((self.encoder.check()?, self.decoder.check()?, head.map(Layers::check).transpose()?))
    }

    /// The layers that a window goes through.
    pub(crate) fn layers(&self) -> impl Iterator<Item = Layer<'a>> {
        self.encoder.iter().chain(self.decoder.iter())
    }

    /// Whether it sees logarithmic features as amplitudes.
    pub(crate) fn takes_amplitudes(&self) -> bool {
        cfg!(feature = "convolution") && Tag::of(self.encoder.bytes()) == Some(Tag::Amplitudes)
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
        self.check().map_or(0, |sizes| sizes.scratch_words)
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

/// The error for the layer that `bytes` start with, which was refused.
fn refusal(bytes: &[u8]) -> Error {
    match Tag::of(bytes) {
        None => Dense::refusal(bytes),
        Some(_) if cfg!(feature = "convolution") => Error::Malformed,
        Some(_) => Error::MissingFeature { name: "convolution" },
    }
}
