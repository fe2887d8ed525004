//! What a machine's bursts add up to. Its size does not depend on how many there were.

use std::collections::VecDeque;

use anyhow::Result;
use misfit_core::internals::{contents, overall_rise};
use misfit_core::{Changes, Detector, Level, Model, Status, Verdict};
use serde::{Deserialize, Serialize};

use super::outlook::Outlook;
use super::series::{Point, Series};
use crate::data::{Follows, ReadOptions, Recording, Source};
use crate::model::{ModelFile, absolute_limits};
use crate::stream::{self, Memory};

/// The pauses of which the middle one is the usual.
const PAUSES: usize = 9;
/// A long recording counts as one burst for each so many seconds.
const LONGEST_BURST: f64 = 600.0;
/// A rise of under this many decibels has not begun.
const LEAST_RISE: f32 = 1.0;

/// When a window ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Moment {
    /// By the bursts' dates or by `--every`, if there is either.
    pub seconds: Option<f64>,
    pub is_date: bool,
    /// When its file was written, in seconds since 1970.
    pub modified: f64,
}

/// The latest window.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Latest {
    pub verdict: Verdict,
    pub changes: Changes,
    pub velocity: Option<f32>,
    pub at: Moment,
    /// From when it has had this level.
    pub since: Moment,
}

/// A machine's story so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Record {
    /// The detector's, after the latest file.
    history: Vec<u8>,
    files: usize,
    pub(super) latest: Option<Latest>,
    /// The name of the latest file that had a window.
    latest_file: String,
    /// The seconds from each of the latest files to the next.
    pauses: VecDeque<f64>,
    /// All the bursts, and those since the rise began.
    pub(super) past: Series,
    climb: Series,
    /// How many files could not be used, and why not the latest of them.
    pub(super) faults: (usize, String),
    /// What the reader noticed in the latest file.
    pub(super) warnings: Vec<String>,
}

impl Record {
    /// Adds the next file, which was `modified` so many seconds after 1970. An error is noted too.
    pub fn score(
        &mut self,
        file: &ModelFile,
        source: &Source,
        read: &ReadOptions,
        modified: f64,
    ) -> Result<()> {
        let (model, mut memory) = (file.model(), Memory::default());
        let mut detector = memory.detector(&model)?;
        if !self.history.is_empty() {
            detector.resume(&self.history)?;
        }
        let before = self.latest.as_ref().map(|latest| latest.at);
        let outcome = self.read(file, &mut detector, source, read, modified);
        (self.history, self.files) = (detector.history().into(), self.files + 1);
        match outcome {
            Ok(None) => {}
            Ok(Some(now)) => self.follow_on(before, now, &source.name),
            Err(ref error) => self.add_fault(format!("{error:#}")),
        }
        outcome.map(drop)
    }

    /// The latest verdict's level.
    pub fn level(&self) -> Option<Level> {
        Some(self.latest.as_ref()?.verdict.level)
    }

    /// Where the rise leads.
    pub fn outlook(&self) -> Outlook {
        match &self.latest {
            Some(Latest { at: Moment { seconds: Some(now), .. }, verdict, .. }) => {
                Outlook::of(self.climb.points(), *now, verdict.level)
            }
            _ => Outlook::default(),
        }
    }

    /// The usual seconds from one file to the next.
    pub(super) fn usual_pause(&self) -> Option<f64> {
        let mut pauses = Vec::from(self.pauses.clone());
        pauses.sort_by(f64::total_cmp);
        pauses.get(pauses.len() / 2).copied()
    }

    pub(super) fn with_fault(mut self, fault: Option<String>) -> Self {
        fault.into_iter().for_each(|fault| self.add_fault(fault));
        self
    }

    fn add_fault(&mut self, fault: String) {
        self.faults = (self.faults.0 + 1, fault);
    }

    fn follow_on(&mut self, before: Option<Moment>, now: Moment, name: &str) {
        if let Some(before) = before {
            // Files without dates are read first, though they may be the newest.
            if now.is_date && !before.is_date {
                self.add_fault(format!("{}: it has no date, as the others do", self.latest_file));
            }
            let time = |moment: Moment| moment.seconds.unwrap_or(moment.modified);
            self.pauses.push_front(time(now) - time(before));
            self.pauses.truncate(PAUSES);
        }
        self.latest_file = name.into();
    }

    /// Gives the moment of the file's last window.
    fn read(
        &mut self,
        file: &ModelFile,
        detector: &mut Detector,
        source: &Source,
        read: &ReadOptions,
        modified: f64,
    ) -> Result<Option<Moment>> {
        let model = file.model();
        let (wanted, limits) = (stream::wanted_by(&model), absolute_limits(&model));
        self.warnings.clear();
        let mut recording = Recording::open(source, read, Some(&wanted))?.after(self.files);
        let (mut burst, mut last) = (None::<Point>, None);
        let (mut steps, mut is_read) = (stream::Steps::new(&model), false);
        while !is_read {
            let row = recording.next_row()?;
            is_read = row.is_none();
            let due = match row {
                Some(row) => steps.after(0, &source.name, row)?,
                None => steps.at_the_end(),
            };
            let Some((_, step @ stream::Step { row, .. })) = due else { continue };
            if row.follows == Follows::Pause {
                self.end_burst(burst.take());
            }
            let Some(verdict) = stream::push(detector, &step) else { continue };
            let stamp = row.stamp.filter(|stamp| stamp.is_date || read.every.is_some());
            let (seconds, is_date) =
                (stamp.map(|it| it.seconds), stamp.is_some_and(|it| it.is_date));
            let at = *last.insert(Moment { seconds, is_date, modified });
            self.take(&model, verdict, detector, at);
            // Neither a broken sensor nor a machine that stands says anything of wear.
            if verdict.status == Status::Ok && !verdict.standstill {
                let time = seconds.unwrap_or(self.files as f64);
                let limit = nearest_limit(detector, model.feature_count(), &limits)?;
                let is_rising = verdict.rise.to_f32() >= LEAST_RISE;
                let overall = if is_rising { overall_rise(detector) } else { 0.0 };
                let window = Point::new(time, &verdict, overall, limit);
                let so_far = *burst.insert(burst.map_or(window, |it| it.joined(window)));
                // Its time is that of its middle.
                if time - so_far.time >= LONGEST_BURST / 2.0 {
                    self.end_burst(burst.take());
                }
            }
        }
        self.end_burst(burst);
        let short = wanted.window.filter(|_| last.is_none());
        let short = short.map(|window| format!("it holds no window of {window} rows"));
        let problems = recording.problems().into_iter().chain(short);
        self.warnings = problems.map(|problem| format!("{}: {problem}", source.name)).collect();
        Ok(last)
    }

    fn take(&mut self, model: &Model, verdict: Verdict, detector: &Detector, at: Moment) {
        let has_limits = !contents(model).bounds.0.is_empty();
        let (before, mut changes) = (self.latest.take(), detector.changes(&verdict));
        // A detector's history keeps no distances, so after a pause a calm window cannot tell what
        // the level or the alarm is about.
        let is_telling = verdict.anomalous || has_limits || verdict.level == Level::Changed;
        let is_lasting =
            verdict.status == Status::Ok && (verdict.alarm || verdict.level > Level::Normal);
        if let Some(before) = before.as_ref().filter(|it| it.changes[0].is_some() && is_lasting)
            && (changes[0].is_none() || !is_telling)
        {
            changes = before.changes;
        }
        let since = before.filter(|it| it.verdict.level == verdict.level).map_or(at, |it| it.since);
        self.latest = Some(Latest {
            verdict,
            changes,
            velocity: stream::velocity(model, detector),
            at,
            since,
        });
    }

    fn end_burst(&mut self, burst: Option<Point>) {
        let Some(burst) = burst.map(Point::as_one) else { return };
        self.past.push(burst);
        if burst.rise >= LEAST_RISE || burst.level >= Level::Warning {
            self.climb.push(burst);
        } else {
            self.climb = Series::default();
        }
    }
}

/// How far the latest window is on the way from any absolute limit's warning (0) to its danger (1).
fn nearest_limit(detector: &Detector, features: usize, limits: &[(u16, [f64; 2])]) -> Result<f32> {
    if limits.is_empty() {
        return Ok(0.0);
    }
    let mut values = vec![0.0; features];
    detector.measured(&mut values)?;
    let share = |&(index, [warning, danger]): &(u16, [f64; 2])| {
        ((f64::from(values[usize::from(index)]) - warning) / (danger - warning)) as f32
    };
    Ok(limits.iter().map(share).filter(|it| it.is_finite()).reduce(f32::max).unwrap_or(0.0))
}
