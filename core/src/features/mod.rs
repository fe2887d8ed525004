//! From a window of samples to its features.
