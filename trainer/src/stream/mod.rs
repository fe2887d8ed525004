//! Runs a model over users' files, as a device would see them.

mod ahead;
mod verdicts;

use anyhow::Result;
use misfit_core::{Detector, Model, Verdict};
pub use verdicts::VerdictWriter;

use crate::data::{Follows, ReadOptions, Row, Source, Wanted};
use crate::findings::Warning;
use crate::progress::{OnProgress, Progress};

/// What [`feed`] reports.
pub enum Event<'a> {
    /// A row of the source with this index, in the model's channel order.
    Row(usize, Row<'a>),
    /// Standard input has no row ready, so this is the moment to flush output.
    Waiting,
}

/// What a file must hold to go with `model`.
pub fn wanted_by(model: &Model) -> Wanted {
    Wanted {
        names: model.channel_names().map(String::from).collect(),
        count: model.channel_count(),
        rate_hz: model.rate_hz(),
        window: Some(model.window()),
    }
}

/// Reads every row of `sources` for `model`, and gives the readers' warnings. `progress` gets each
/// warning too, as soon as its source has ended.
pub fn feed(
    model: &Model,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
    mut each: impl FnMut(Event) -> Result<()>,
) -> Result<Vec<Warning>> {
    let mut warnings = Vec::new();
    ahead::read_ahead(sources, options, wanted_by(model), |batch| {
        progress(Progress::Reading { done: batch.source, total: sources.len() })?;
        for row in batch.rows(model.channel_count()) {
            each(Event::Row(batch.source, row))?;
        }
        for warning in batch.warnings {
            progress(Progress::Warning(&warning))?;
            warnings.push(warning);
        }
        if batch.is_waiting { each(Event::Waiting) } else { Ok(()) }
    })?;
    Ok(warnings)
}

/// Tells `detector` how `row` follows the one before, and pushes it.
pub fn push(detector: &mut Detector, row: &Row) -> Option<Verdict> {
    match row.follows {
        _ if row.index == 0 => detector.reset(),
        Follows::Start => detector.restart(),
        Follows::Gap => detector.gap(),
        Follows::Directly => {}
    }
    detector.push(row.values)
}

/// Pushes every row of `sources` into a new detector. `each` gets the source's index, the row, the
/// verdict if the row made one, and the detector, which holds that window's features and code.
pub fn detect(
    model: &Model,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
    mut each: impl FnMut(usize, &Row, Option<Verdict>, &mut Detector) -> Result<()>,
) -> Result<Vec<Warning>> {
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(model, &mut memory)?;
    feed(model, sources, options, progress, |event| match event {
        Event::Row(source, row) => each(source, &row, push(&mut detector, &row), &mut detector),
        Event::Waiting => Ok(()),
    })
}
