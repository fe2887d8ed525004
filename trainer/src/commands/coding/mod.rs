//! `encode`, `decode`, `reconstruct` and `generate`: the autoencoder for its own sake.
//!
//! All four call `misfit-core`, so they give what a device would.

pub mod decode;
mod destination;
pub mod encode;
pub mod generate;
mod picture;
pub mod reconstruct;
mod table;
