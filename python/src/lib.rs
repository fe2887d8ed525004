//! The Rust half of the package in `python/misfit`, which is the interface.
//!
//! A model crosses the border as the bytes of its file, and options as the text of their flags.
//! Only `native` needs PyO3, so every build of the workspace checks the rest against the trainer.

pub mod caller;
pub mod keywords;
#[cfg(feature = "extension")]
mod native;
pub mod tasks;
