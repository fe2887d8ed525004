//! The `misfit` command, which trains anomaly detectors for microcontrollers.
//!
//! ```text
//! data → train (fit or import, quantize, calibrate) → model → stream → evaluate, report, device
//! ```
//!
//! The command line is the interface. The modules that are public serve this project's own tests and
//! benchmarks, and change without notice.

mod calibrate;
#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod evaluate;
#[doc(hidden)]
pub mod fit;
#[doc(hidden)]
pub mod import;
#[doc(hidden)]
pub mod model;
mod network;
mod output;
#[doc(hidden)]
pub mod quantize;
mod report;
#[doc(hidden)]
pub mod stream;
#[doc(hidden)]
pub mod train;
mod words;
