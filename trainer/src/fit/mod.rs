//! Fitting float autoencoders.
