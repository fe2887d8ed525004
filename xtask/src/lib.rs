//! Project chores. The end-to-end tests use [`setup`] and [`cross`] too.

pub mod bench;
pub mod checks;
pub mod cross;
pub mod demo;
pub mod dist;
pub mod header;
pub mod images;
pub mod libraries;
pub mod prebuilt;
pub mod setup;
pub mod workspace;
