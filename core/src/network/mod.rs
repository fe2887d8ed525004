//! The quantized autoencoder.
