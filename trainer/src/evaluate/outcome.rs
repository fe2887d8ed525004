//! One window's verdict, beside the truth.

use misfit_core::Verdict;

/// One window.
#[derive(Clone, Copy, Debug)]
pub struct Outcome {
    /// The index of its last row.
    pub row: u64,
    /// The rows since the window before, which is the time that it stands for.
    pub rows: u64,
    /// What the detector said.
    pub verdict: Verdict,
    /// What it should have said, if that is known.
    pub anomalous: Option<bool>,
}
