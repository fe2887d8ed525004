//! The integer network: layers of int8 weights, read in place from the model file. They are dense,
//! unless the network was imported with further [`operators`].
//!
//! Values travel between layers as `i16`. A layer sums its products in 32 bits, which is the work
//! of a [`kernel`], then scales each sum to its output's units and applies the activation.
//!
//! Every operation borrows `scratch_words()` words of working memory. Given less, or a slice
//! shorter than its shape, it does nothing. Sums wrap, identically on every CPU; the trainer
//! proves that those of its own models never do.

mod activation;
mod autoencoder;
mod kernel;
mod layer;
mod layout;
mod operators;
mod sizes;
mod variational;

pub use activation::Activation;
pub use autoencoder::Network;
pub(crate) use kernel::Kernels;
pub use layer::{Layer, Layers};
pub use layout::Layout;
#[cfg(feature = "internals")]
pub use layout::padded;
#[cfg(feature = "internals")]
pub use operators::{Amplitude, Axis, Tag, Window};
pub(crate) use sizes::ChainSizes;
pub use sizes::{LayerShape, NetworkSizes};
pub use variational::{Likelihood, Random, Variational};

/// The scaled feature that stands for 1.0.
pub const ONE: i16 = 1024;
