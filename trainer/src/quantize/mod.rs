//! From float layers to the integer network that `misfit-core` runs.
//!
//! All constant work happens here: offsets and rounding are folded into biases, weights are packed
//! for a CPU, and every sum is proved to fit its accumulator.

mod autoencoder;
mod file;
mod layer;
mod pack;

pub use autoencoder::{OwnedNetwork, quantize};
pub use file::serialize;
pub use pack::{Cpu, IntegerLayer, OwnedLayer, layer_bytes};
