//! What a model needs to know of a row beyond its readings: the hour of the day, and where an event ends.

use std::borrow::Cow;
use std::mem;

use anyhow::Result;
use misfit_core::Model;
use misfit_core::internals::contents;

use crate::data::{Dataset, Follows, HOUR, Row, hour_at};

/// A row on its way to a detector.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    /// The row.
    pub row: Row<'a>,
    /// Whether it is the last of a recording that holds one event.
    pub ends_event: bool,
}

/// Turns the rows that are read into steps.
pub struct Steps {
    has_hour: bool,
    is_told: bool,
    /// Only the next row shows whether one ends its event, so it waits here with its source.
    waiting: Option<(usize, Row<'static>)>,
    /// The readings of the latest row, and of the one before.
    values: [Vec<f32>; 2],
}

impl Steps {
    /// For this `model`.
    pub fn new(model: &Model) -> Self {
        let has_hour = model.channel_names().last() == Some(HOUR);
        Self { has_hour, is_told: is_told(model), waiting: None, values: Default::default() }
    }

    /// The step that is due after a `row` of the source with this index and `name`, and its source.
    pub fn after<'s>(
        &'s mut self,
        source: usize,
        name: &str,
        row: Row<'s>,
    ) -> Result<Option<(usize, Step<'s>)>> {
        if !self.has_hour && !self.is_told {
            return Ok(Some((source, Step { row, ends_event: false })));
        }
        let [latest, before] = &mut self.values;
        mem::swap(latest, before);
        row.values.clone_into(latest);
        if self.has_hour {
            latest.push(hour_at(row.stamp, name)?);
        }
        if !self.is_told {
            return Ok(Some((
                source,
                Step { row: Row { values: latest, ..row }, ends_event: false },
            )));
        }
        let ends_event = matches!(row.follows, Follows::Start | Follows::Pause);
        let due = self.waiting.replace((source, Row { values: &[], ..row }));
        Ok(due
            .map(|(source, row)| (source, Step { row: Row { values: before, ..row }, ends_event })))
    }

    /// The step that is due when the rows have run out.
    pub fn at_the_end(&mut self) -> Option<(usize, Step<'_>)> {
        let (source, row) = self.waiting.take()?;
        Some((source, Step { row: Row { values: &self.values[0], ..row }, ends_event: true }))
    }
}

/// A `dataset` that was read for `model`, with any channel that the model takes from its clock.
pub fn completed<'d>(model: &Model, dataset: &'d Dataset) -> Result<Cow<'d, Dataset>> {
    Ok(match dataset.layout.count < model.channel_count() {
        true => Cow::Owned(dataset.with_hour()?),
        false => Cow::Borrowed(dataset),
    })
}

/// The steps of a [`completed`] `dataset`.
pub fn replay<'d>(
    model: &Model,
    dataset: &'d Dataset,
) -> impl Iterator<Item = (usize, Step<'d>)> + use<'d> {
    let (is_told, mut rows) = (is_told(model), dataset.replay().peekable());
    std::iter::from_fn(move || {
        let (source, mut row) = rows.next()?;
        let is_last = rows.peek().is_none_or(|(_, next)| next.follows != Follows::Directly);
        if is_told && row.follows == Follows::Start {
            row.follows = Follows::Pause;
        }
        Some((source, Step { row, ends_event: is_told && is_last }))
    })
}

/// Whether each of the model's recordings holds one event.
fn is_told(model: &Model) -> bool {
    contents(model).recipe.event().is_some_and(|event| event.rule().is_told == 1)
}
