//! The normal rows of several recordings, in memory. `misfit-recordings` reads each of them.

mod dataset;
#[cfg(test)]
mod tests;

pub use dataset::Dataset;
pub use misfit_recordings::*;
