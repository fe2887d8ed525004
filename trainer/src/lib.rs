//! Trains anomaly detectors for microcontrollers.

pub mod calibrate;
pub mod commands;
pub mod data;
pub mod device;
pub mod evaluate;
pub mod fit;
pub mod import;
pub mod model;
pub mod network;
pub mod output;
pub mod quantize;
pub mod report;
pub mod stream;
pub mod train;
pub mod words;
