//! Project chores.

pub mod bench;
