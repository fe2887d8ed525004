//! Autoencoders trained elsewhere.
//!
//! Each format (`tflite`, `onnx`) is followed from its output back to its input, which gives a list
//! of `step`s. Those are folded into dense layers (`fold`), and split at the narrowest. `rescale`
//! then makes the network work on scaled features in place of readings.

mod fold;
mod onnx;
mod rescale;
mod step;
mod tflite;

use std::path::Path;

use anyhow::{Context, Result};
pub(crate) use rescale::{rescaled, scaling};

use crate::fit::network::Autoencoder;

/// Reads a dense autoencoder from a TFLite or ONNX file. It works in the units it was trained in.
pub fn read(path: &Path) -> Result<Autoencoder> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let steps = match bytes.get(4..8) {
        Some(b"TFL3") => tflite::steps(&bytes),
        _ => onnx::steps(&bytes, path.parent().unwrap_or(path)),
    };
    steps.and_then(fold::fold).with_context(|| path.display().to_string())
}
