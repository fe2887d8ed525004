//! How long work reports to its caller, and how the caller stops it.

use std::fmt;

use crate::findings::Warning;

/// Called every so often, always on the caller's thread. If it returns [`Cancelled`], the work
/// stops and fails with that error.
pub type OnProgress<'a> = dyn FnMut(Progress) -> Result<(), Cancelled> + 'a;

/// How far the work has come.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress<'a> {
    /// The rows of a source are being read, or run through a model.
    Reading {
        /// The sources before this one.
        done: usize,
        /// All the sources.
        total: usize,
    },
    /// Models are being fitted, each with another part of the data held back.
    Fitting {
        /// The fits that are finished.
        done: usize,
        /// The fits in this round.
        total: usize,
    },
    /// A network has been through its examples once more.
    Epoch(Epoch),
    /// A stream, which may never end, has a warning. The work's result holds it too.
    Warning(&'a Warning),
}

/// One point of the learning curve. Losses are those of the mean example.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epoch {
    /// Counted from 1.
    pub number: usize,
    /// The number of the last epoch, unless training stops early.
    pub limit: usize,
    /// The loss on examples that the weights are fitted to.
    pub training_loss: f32,
    /// The loss on examples that they are not fitted to.
    pub validation_loss: f32,
}

/// The error of work that its caller stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cancelled;

impl fmt::Display for Cancelled {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("cancelled")
    }
}

impl std::error::Error for Cancelled {}

/// The callback of a caller that neither watches nor cancels.
pub fn ignore(_: Progress) -> Result<(), Cancelled> {
    Ok(())
}

/// A loop over rows reports once in this many: often enough to stop within a moment, and seldom
/// enough to cost nothing.
pub(crate) const ROWS_PER_REPORT: usize = 4096;
