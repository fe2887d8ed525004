//! Autoencoders trained elsewhere.
