//! The `misfit` command, which trains anomaly detectors for microcontrollers, and the library under it.
//!
//! ```text
//! data → screen → plan → fit → quantize → calibrate → model → stream → tasks → commands
//! ```
//!
//! Each module uses only those before it. `tasks` has the functions that callers want, which return
//! `findings` and report `progress`. `evaluate`, `report`, `export`, `fleet`, `mqtt` and `device` serve
//! single commands.
//!
//! The command line is the interface. The modules that are public serve this project's own crates,
//! and change without notice.

#[doc(hidden)]
pub mod calibrate;
#[doc(hidden)]
pub mod commands;
#[doc(hidden)]
pub mod data;
#[doc(hidden)]
pub mod device;
#[doc(hidden)]
pub mod evaluate;
#[doc(hidden)]
pub mod export;
#[doc(hidden)]
pub mod findings;
#[doc(hidden)]
pub mod fit;
#[doc(hidden)]
pub mod fleet;
mod interrupt;
#[doc(hidden)]
pub mod model;
mod mqtt;
mod numeric;
#[doc(hidden)]
pub mod output;
#[doc(hidden)]
pub mod plan;
#[doc(hidden)]
pub mod progress;
#[doc(hidden)]
pub mod quantize;
mod report;
mod screen;
#[doc(hidden)]
pub mod stream;
#[doc(hidden)]
pub mod tasks;
mod words;
