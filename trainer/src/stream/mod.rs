//! Runs a model over users' files, as a device would see them.

mod ahead;
mod index;
mod steps;
mod verdicts;

use anyhow::{Result, ensure};
use misfit_core::internals::{contents, lend_index};
use misfit_core::link::Mark;
use misfit_core::{Detector, Model, Verdict};
pub use steps::{Step, Steps, completed, replay};
pub use verdicts::{Field, Place, VerdictWriter, cause_text, changes_text, time_text};

use crate::calibrate::Pace;
use crate::data::{Follows, ReadOptions, Row, Source, Wanted, without_hour};
use crate::findings::Warning;
use crate::model::Notes;
use crate::progress::{OnProgress, Progress};

/// Why a blank model is refused.
pub const BLANK: &str =
    "this model is blank, so nothing is normal to it; teach it with `misfit adapt`";

/// What [`feed`] reports.
pub enum Event<'a> {
    /// A row of the source with this index, in the model's channel order.
    Row(usize, Step<'a>),
    /// Standard input has no row ready, so this is the moment to flush output.
    Waiting,
}

/// The memory of a detector that keeps its features as measured, and has an index of its centres.
#[derive(Default)]
pub struct Memory {
    working: Vec<u8>,
    measured: Vec<i32>,
    centres: Option<index::CentreTree>,
}

impl Memory {
    /// A new detector in this memory.
    pub fn detector<'a>(&'a mut self, model: &'a Model<'a>) -> Result<Detector<'a>> {
        (self.working, self.measured) =
            (vec![0; model.ram_bytes()], vec![0; model.feature_count()]);
        let mut detector = Detector::new(model, &mut self.working)?;
        detector.keep_measured(&mut self.measured)?;
        self.centres = index::CentreTree::of(model);
        self.centres.iter().for_each(|centres| lend_index(&mut detector, centres));
        Ok(detector)
    }
}

/// What a file must hold to go with `model`.
pub fn wanted_by(model: &Model) -> Wanted {
    let notes = Notes::parse(contents(model).notes);
    without_hour(Wanted {
        scale: notes.as_ref().and_then(|notes| notes.scale),
        has_unit: notes.is_some_and(|notes| notes.unit.is_some()),
        names: model.channel_names().map(String::from).collect(),
        count: model.channel_count(),
        rate_hz: model.rate_hz(),
        window: (!model.has_events()).then(|| model.window()),
    })
}

/// `options`, with bursts if `model` was made for them.
pub fn at_its_pace(model: &Model, options: &ReadOptions) -> ReadOptions {
    let pace = Notes::parse(contents(model).notes).map(|notes| notes.pace);
    let bursts = options.bursts || pace.is_some_and(Pace::is_bursts);
    ReadOptions { bursts, ..options.clone() }
}

/// Reads every row of `sources` for `model`, and gives the readers' warnings. `progress` gets each
/// warning too, as soon as its source has ended.
pub fn feed(
    model: &Model,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
    each: impl FnMut(Event) -> Result<()>,
) -> Result<Vec<Warning>> {
    ensure!(!model.is_blank(), BLANK);
    read(model, sources, options, progress, each)
}

fn read(
    model: &Model,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
    mut each: impl FnMut(Event) -> Result<()>,
) -> Result<Vec<Warning>> {
    let (mut warnings, mut steps, wanted) = (Vec::new(), Steps::new(model), wanted_by(model));
    let columns = wanted.count;
    ahead::read_ahead(sources, &at_its_pace(model, options), wanted, |batch| {
        progress(Progress::Reading { done: batch.source, total: sources.len() })?;
        for row in batch.rows(columns) {
            if let Some((source, step)) =
                steps.after(batch.source, &sources[batch.source].name, row)?
            {
                each(Event::Row(source, step))?;
            }
        }
        for warning in batch.warnings {
            progress(Progress::Warning(&warning))?;
            warnings.push(warning);
        }
        if batch.is_waiting { each(Event::Waiting) } else { Ok(()) }
    })?;
    if let Some((source, step)) = steps.at_the_end() {
        each(Event::Row(source, step))?;
    }
    Ok(warnings)
}

/// What a detector must be told before `row`.
pub fn mark(row: &Row) -> Option<Mark> {
    match row.follows {
        Follows::Pause => Some(Mark::Restart),
        _ if row.index == 0 => Some(Mark::Reset),
        Follows::Start => Some(Mark::Restart),
        Follows::Gap => Some(Mark::Gap),
        Follows::Directly => None,
    }
}

/// Tells `detector` how the row follows the one before, and pushes it.
pub fn push(detector: &mut Detector, Step { row, ends_event }: &Step) -> Option<Verdict> {
    match mark(row) {
        Some(Mark::Reset) => detector.reset(),
        Some(Mark::Gap) => detector.gap(),
        Some(_) => detector.restart(),
        None => {}
    }
    let verdict = detector.push(row.values);
    if *ends_event { detector.end_event().or(verdict) } else { verdict }
}

/// The highest velocity of any channel in the latest window, in mm/s.
pub fn velocity(model: &Model, detector: &Detector) -> Option<f32> {
    (0..model.channel_count()).filter_map(|channel| detector.velocity(channel)).reduce(f32::max)
}

/// Pushes every row of `sources` into a new detector. `each` gets the source's index, the row, the
/// verdict if the row made one, and the detector, which holds that window's features and code.
pub fn detect(
    model: &Model,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
    each: impl FnMut(usize, &Row, Option<Verdict>, &mut Detector) -> Result<()>,
) -> Result<Vec<Warning>> {
    ensure!(!model.is_blank(), BLANK);
    measure(model, sources, options, progress, each)
}

/// [`detect`] for a caller that wants only the features, which a blank model has too.
pub fn measure(
    model: &Model,
    sources: &[Source],
    options: &ReadOptions,
    progress: &mut OnProgress,
    mut each: impl FnMut(usize, &Row, Option<Verdict>, &mut Detector) -> Result<()>,
) -> Result<Vec<Warning>> {
    let mut memory = Memory::default();
    let mut detector = memory.detector(model)?;
    read(model, sources, options, progress, |event| match event {
        Event::Row(source, step) => {
            each(source, &step.row, push(&mut detector, &step), &mut detector)
        }
        Event::Waiting => Ok(()),
    })
}
