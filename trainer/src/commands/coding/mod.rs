//! `encode`, `decode`, `reconstruct` and `generate`: the autoencoder for its own sake.

pub mod decode;
mod destination;
pub mod encode;
pub mod generate;
mod picture;
pub mod reconstruct;
mod table;
