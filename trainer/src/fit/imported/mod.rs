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

use anyhow::{Context, Result, ensure};
pub(crate) use rescale::{rescaled, scaling};

use self::step::{DAMAGED, Route};
use crate::fit::network::Autoencoder;

/// Reads a dense autoencoder from a TFLite or ONNX file. It works in the units it was trained in.
pub fn read(path: &Path) -> Result<Autoencoder> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let routes = match bytes.get(4..8) {
        Some(b"TFL3") => tflite::routes(&bytes),
        _ => onnx::routes(&bytes, path.parent().unwrap_or(path)),
    };
    routes.and_then(reconstruction).with_context(|| path.display().to_string())
}

/// The one route that is an autoencoder. Other outputs, such as the code, are of no use here.
fn reconstruction(routes: Vec<Route>) -> Result<Autoencoder> {
    let folded = routes.into_iter().map(|route| fold::fold(route?));
    let (networks, errors): (Vec<_>, Vec<_>) = folded.partition(Result::is_ok);
    let mut networks: Vec<Autoencoder> = networks.into_iter().flatten().collect();
    networks.dedup();
    ensure!(
        networks.len() <= 1,
        "{} of the network's outputs could be the reconstruction; export it as the only output",
        networks.len()
    );
    networks.into_iter().map(Ok).chain(errors).next().context(DAMAGED)?
}
