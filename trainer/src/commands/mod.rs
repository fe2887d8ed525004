//! The command line.

pub mod board;
