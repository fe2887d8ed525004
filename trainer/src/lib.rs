//! Trains anomaly detectors for microcontrollers.

pub mod commands;
pub mod data;
pub mod device;
pub mod fit;
pub mod import;
pub mod network;
pub mod quantize;
