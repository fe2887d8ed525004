//! Every verdict on some sources, in memory. For input that never ends, there is [`stream::feed`].

use anyhow::Result;
use misfit_core::Verdict;

use crate::data::{ReadOptions, Source};
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::progress::OnProgress;
use crate::stream;

/// What a model made of some sources.
pub struct Scores {
    /// Each window, in order.
    pub windows: Vec<ScoredWindow>,
    /// What the reader noticed.
    pub warnings: Vec<Warning>,
}

/// One window's verdict, and where the window ends.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ScoredWindow {
    /// The index of its source.
    pub source: usize,
    /// The index of its last row in that source.
    pub row: u64,
    /// Seconds from the source's first row to that one, if it has a clock.
    pub time: Option<f64>,
    /// What the detector said.
    pub verdict: Verdict,
}

/// Runs the model over `sources`, each from a fresh start, as a device would.
pub fn score(
    file: &ModelFile,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
) -> Result<Scores> {
    let mut windows = Vec::new();
    let warnings =
        stream::detect(&file.model(), sources, options, progress, |source, row, verdict, _| {
            let (row, time) = (row.index, row.time);
            windows.extend(verdict.map(|verdict| ScoredWindow { source, row, time, verdict }));
            Ok(())
        })?;
    Ok(Scores { windows, warnings })
}
