//! From float layers to the integer network and score terms that `misfit-core` runs.
//!
//! All constant work happens here: offsets and rounding are folded into biases, weights are packed
//! for a CPU, and every sum is proved to fit its accumulator.

mod autoencoder;
mod codebook;
mod layer;
mod operators;
mod pack;
mod rounding;
mod scorer;
mod states;
mod table;
mod units;
mod values;

pub use autoencoder::{OwnedNetwork, quantize};
pub use pack::{IntegerLayer, OwnedLayer};
pub(crate) use scorer::{Parts, Quantized, Weighting};
pub(crate) use states::Margins;

pub use crate::plan::Cpu;
