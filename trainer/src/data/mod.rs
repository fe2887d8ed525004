//! The normal rows of several recordings, in memory. `misfit-recordings` reads each of them.

mod dataset;
mod hour;
#[cfg(test)]
mod tests;

pub use dataset::Dataset;
pub(crate) use hour::{HOUR, hour_at, without_hour};
pub use misfit_recordings::*;
