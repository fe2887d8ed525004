//! Decides whether the data is one of events, how they are found, and which features they get.
//!
//! | the data | events are found by |
//! | --- | --- |
//! | Long recordings in which the machine stands, acts and stands again | a `trigger` |
//! | One event a recording | the recording's ends; on a device, firmware tells them |
//! | The same, with more rest than action in each | both |

mod shape;
mod trigger;

use std::ops::Range;

use anyhow::{Result, bail, ensure};
use misfit_core::internals::features::{Block, Event, EventRule};
use misfit_core::internals::{Channel, List};
use shape::Shape;
use trigger::{FEWEST_EVENTS, Trigger};

use super::front_end::{FeatureChoice, MOST_FEATURES, SLOW_HZ};
use super::summary::ChannelSummary;
use crate::data::Dataset;
use crate::findings::Finding;
use crate::numeric::quantile;

/// An event's course is described by up to this many equal parts.
const MOST_PARTS: usize = 16;
/// The search looks at the first so many readings if events were asked for, and otherwise at fewer.
const MOST_READINGS: usize = 8_000_000;
const READINGS_UNASKED: usize = 400_000;
/// Unasked, it takes this many events to see a habit.
const PLAIN_EVENTS: usize = 30;
/// Recordings that have this much of their course in common are each one action,
const ALIKE: f64 = 0.25;
/// unless each holds this many bursts.
const BURSTS_IN_AN_ACTION: usize = 4;
/// A channel rests if it varies a tenth as far between the events as in them.
const AT_REST: f64 = 0.01;
/// An event is overdue when it has taken this many times as long as the longest that recur.
const OVERDUE: usize = 2;

/// The first rows of a dataset, channel by channel.
struct Readings {
    columns: Vec<Vec<f32>>,
    stretches: Vec<Range<usize>>,
}

/// The events in a dataset.
#[derive(Clone, Debug)]
pub struct Events {
    trigger: Option<Trigger>,
    /// Whether each stretch of rows holds one.
    is_told: bool,
    /// Their samples, ascending.
    lengths: Vec<usize>,
    period: usize,
    /// Of each channel that changes and is no context.
    shapes: Vec<Option<Shape>>,
}

impl Readings {
    fn of(dataset: &Dataset, most: usize) -> Self {
        let count = dataset.row_count().min((most / dataset.layout.count).max(1));
        let column = |channel| dataset.rows(0..count).map(|row: &[f32]| row[channel]).collect();
        let begun = dataset.stretches.iter().filter(|stretch| stretch.rows.start < count);
        Self {
            columns: (0..dataset.layout.count).map(column).collect(),
            stretches: begun
                .map(|stretch| stretch.rows.start..stretch.rows.end.min(count))
                .collect(),
        }
    }

    fn row_count(&self) -> usize {
        self.columns[0].len()
    }
}

impl Events {
    /// The events that the caller has said are there. No `context` channel shows them.
    pub fn asked_for(dataset: &Dataset, context: &[usize]) -> Result<Self> {
        ensure!(dataset.layout.image.is_none(), "images hold no events; drop --events");
        match Self::find(dataset, context, MOST_READINGS) {
            Some(events) => Ok(events),
            None => bail!(
                "no channel shows a machine that stands, acts and stands again {FEWEST_EVENTS} times \
                 or more; record more events with the pauses between them, or one event a file"
            ),
        }
    }

    /// The events, if windows would plainly miss the point. Otherwise a finding, if there may be some.
    pub fn unasked(dataset: &Dataset, context: &[usize]) -> (Option<Self>, Option<Finding>) {
        let is_signal = dataset.layout.rate_hz.is_some() && dataset.layout.example_len.is_none();
        let found = is_signal.then(|| Self::find(dataset, context, READINGS_UNASKED)).flatten();
        let Some(events) = found.filter(|events| events.lengths.len() >= PLAIN_EVENTS) else {
            return (None, None);
        };
        let all = |holds: fn(&Shape) -> bool| events.shapes.iter().flatten().all(holds);
        let any = |holds: fn(&Shape) -> bool| events.shapes.iter().flatten().any(holds);
        let [short, long] = [1, 9].map(|tenths| events.lengths[events.lengths.len() * tenths / 10]);
        let (is_likely, is_plain) = match &events.trigger {
            // Shaking has a spectrum, which events have not. And nothing is watched between events.
            Some(trigger) => (
                trigger.is_plain && long <= 2 * short,
                all(|it| it.is_curve() && it.at_rest <= AT_REST) && 3 * long <= events.period,
            ),
            // Slow recordings of one length are cycles, which have a front end of their own.
            None if short == long && dataset.layout.rate_hz.is_some_and(|hz| hz < SLOW_HZ) => {
                (false, false)
            }
            None => (
                any(|it| it.likeness >= 2.0 * ALIKE && it.in_common >= ALIKE),
                all(|it| it.in_common >= ALIKE),
            ),
        };
        match is_likely {
            true if is_plain && !dataset.is_bursts => {
                let events = Self::find(dataset, context, MOST_READINGS).unwrap_or(events);
                (Some(events), Some(Finding::EventsChosen))
            }
            true => (None, Some(Finding::EventsLikely)),
            false => (None, None),
        }
    }

    fn find(dataset: &Dataset, context: &[usize], most_readings: usize) -> Option<Self> {
        let readings = &Readings::of(dataset, most_readings);
        let channels = Vec::from_iter((0..dataset.layout.count).filter(|it| !context.contains(it)));
        let shapes = |events: &[Range<usize>]| {
            let each = readings.columns.iter().enumerate();
            let shape = |(channel, column): (usize, &Vec<f32>)| {
                channels.contains(&channel).then(|| Shape::of(column, events))?
            };
            Vec::from_iter(each.map(shape))
        };
        let (stretches, rows) = (&readings.stretches, readings.row_count());
        let has_several = stretches.len() >= FEWEST_EVENTS;
        let mut is_told = true;
        let trigger = trigger::find(readings, &channels).filter(|Trigger { events, .. }| {
            let holds_one = |rows: &&Range<usize>| {
                let [first, end] =
                    [rows.start, rows.end].map(|row| events.partition_point(|it| it.start < row));
                end - first == 1
            };
            let are_single = 10 * stretches.iter().filter(holds_one).count() >= 9 * stretches.len();
            if has_several && are_single {
                // Otherwise the trigger has found just one part of each action.
                let is_all = |it: &Shape| !it.is_curve() || it.at_rest <= AT_REST.sqrt();
                return 2 * events.iter().map(Range::len).sum::<usize>() < rows
                    && shapes(events).iter().flatten().all(is_all);
            }
            // Unrelated recordings have one part in their number in common, by chance.
            let alike = ALIKE + 1.0 / stretches.len() as f64;
            is_told = has_several
                && events.len() < BURSTS_IN_AN_ACTION * stretches.len()
                && shapes(stretches).iter().flatten().any(|shape| shape.likeness >= alike);
            !is_told
        });
        let events = match &trigger {
            Some(trigger) => &trigger.events,
            None => Some(stretches).filter(|_| has_several)?,
        };
        let mut lengths = match &trigger {
            Some(_) => Vec::from_iter(events.iter().map(Range::len)),
            None => dataset.stretches.iter().map(|stretch| stretch.rows.len()).collect(),
        };
        lengths.sort_unstable();
        let starts = events.array_windows().map(|[a, b]| (b.start - a.start) as f64);
        let (period, shapes) = (quantile(starts, 0.5) as usize, shapes(events));
        let events = Self { trigger, is_told, lengths, period, shapes };
        (events.usual() > 1 && events.shapes.iter().any(Option::is_some)).then_some(events)
    }

    fn usual(&self) -> usize {
        self.lengths[self.lengths.len() / 2]
    }

    /// Corrects what the `summaries` say of readings that are mostly at rest. However rare the events
    /// are, their readings need room, and an error code gets none.
    pub fn amend(&self, summaries: &mut [ChannelSummary]) {
        for (summary, shape) in summaries.iter_mut().zip(&self.shapes) {
            let Some(shape) = shape else { continue };
            summary.usual_reach = summary.usual_reach.max(shape.reach);
            if summary.usual_reach > 0.0 {
                summary.min = summary.min.max(summary.median - 4.0 * summary.usual_reach);
                summary.max = summary.max.min(summary.median + 4.0 * summary.usual_reach);
            }
            summary.is_clipped = false;
        }
    }

    /// The front ends for these `channels`: the best first, then ever smaller ones.
    pub fn front_ends(&self, channels: &[Channel]) -> Vec<FeatureChoice> {
        let shapes = || self.shapes.iter().flatten();
        // A curve's ripple, and the mean of a shaking, get a part for every four of the other.
        let quarters = match (shapes().any(Shape::is_curve), shapes().all(Shape::is_curve)) {
            (true, true) => [4, 1],
            (true, false) => [4, 4],
            (false, _) => [0, 4],
        };
        let counts = |parts: usize| quarters.map(|it| (parts * it / 4).max(1));
        let fits = |&parts: &usize| {
            let features = 3 + counts(parts).iter().sum::<usize>();
            parts <= 2 || (2 * parts <= self.usual() && features * channels.len() <= MOST_FEATURES)
        };
        let front_end = |parts| {
            let [means, ripples] = counts(parts).map(|count| count as u8);
            let rule = EventRule { means, ripples, ..self.rule(channels) };
            FeatureChoice::of_events(List::emit(&[Block::Event(Event(rule.as_bytes()))]))
        };
        [MOST_PARTS, 12, 8, 4, 2].into_iter().filter(fits).map(front_end).collect()
    }

    fn rule(&self, channels: &[Channel]) -> EventRule {
        let count = self.lengths.len();
        let recurring = self.lengths[count - 1 - (count / 100).min(2)];
        let rule = EventRule {
            usual: self.usual() as u32,
            longest: (OVERDUE * recurring) as u32,
            period: self.period as u32,
            hold: 1,
            trigger: EventRule::ALWAYS,
            is_told: self.is_told.into(),
            ..EventRule::NONE
        };
        let Some(Trigger { activity, threshold, hold, .. }) = self.trigger else { return rule };
        let channel = channels[activity.channel];
        EventRule {
            hold: hold as u32,
            channel: activity.channel as u16,
            rest: activity.rest.map_or(0, |rest| channel.sample(rest) as i16),
            threshold: (threshold / channel.step()) as u16,
            trigger: if activity.rest.is_some() { EventRule::BY_LEVEL } else { EventRule::BY_STEP },
            smoothing_log2: activity.smoothing_log2,
            ..rule
        }
    }
}
