//! What the end-to-end tests share: the real `misfit` binary, and data to give it.

pub mod firmware;
pub mod onnx;
pub mod qmp;
pub mod renode;
mod scratch;
pub mod signals;
pub mod stored;

pub use scratch::{Line, Outcome, Scratch, example, misfit};
