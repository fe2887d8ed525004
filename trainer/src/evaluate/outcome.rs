//! One window's verdict, beside the truth.

use misfit_core::Verdict;

use crate::data::Stamp;

/// One window.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The index of its last row.
    pub row: u64,
    /// When that was sampled.
    pub stamp: Option<Stamp>,
    /// The rows since the window before, which is the time that it stands for. Between bursts, those
    /// that the sensor slept through count too.
    pub rows: u64,
    /// What the detector said.
    pub verdict: Verdict,
    /// What it should have said, if that is known.
    pub anomalous: Option<bool>,
}
