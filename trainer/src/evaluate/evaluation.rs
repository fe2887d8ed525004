//! A model's verdicts on some recordings, beside the truth.

use std::mem;

use anyhow::{Context, Result};
use misfit_core::internals::contents;
use misfit_core::link::Mark;
use misfit_core::{Detector, Model, Verdict};

use super::episodes::Episodes;
use super::kept::KeptWindows;
use super::outcome::Outcome;
use super::ranking::Ranking;
use super::standing::Standing;
use crate::data::{Dataset, Follows, ReadOptions, Row, Source, Stamp, Succession};
use crate::progress::OnProgress;
use crate::stream;

/// Where the truth about a recording comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Truth {
    /// All of it is normal.
    Normal,
    /// All of it is anomalous.
    Anomalous,
    /// The label column says, row by row.
    Labelled,
}

/// One recording.
#[derive(Clone, Debug, Default)]
pub struct Track {
    /// The file's name.
    pub name: String,
    /// Its place among the inputs.
    pub source: usize,
    /// How often the dates went back before it. In time order, that counts the machines before its own.
    pub machine: usize,
    /// Its windows, in order.
    pub outcomes: Vec<Outcome>,
    /// For each stretch of anomalous windows, the row at which the anomaly began.
    pub onsets: Vec<u64>,
}

/// The verdicts on all recordings.
pub struct Evaluation {
    /// The recordings that gave any window.
    pub tracks: Vec<Track>,
    /// The model's sample rate.
    pub rate_hz: Option<f64>,
    /// Whether rows follow each other in time, rather than being separate examples.
    pub is_signal: bool,
    /// A few windows in full.
    pub kept: KeptWindows,
    /// Whether the recordings are successive snapshots, over which the alarm carries on.
    pub is_bursts: bool,
    /// When the warning or the alarm was on.
    pub episodes: Episodes,
    /// How the machine is at the end.
    pub standing: Standing,
    /// What has moved by then, such as `z RMS up 9 dB`.
    pub change: String,
}

impl Evaluation {
    /// Scores the recordings, each with the truth about it.
    pub fn score(
        model: &Model<'_>,
        inputs: &[(Source, Truth)],
        options: &ReadOptions,
        progress: &mut OnProgress,
    ) -> Result<Self> {
        let sources: Vec<Source> = inputs.iter().map(|(source, _)| source.clone()).collect();
        let mut collector = Collector::new(model, sources.iter().map(|source| &source.name));
        stream::detect(model, &sources, options, progress, |source, row, verdict, detector| {
            let label = match inputs[source].1 {
                Truth::Normal => Some(false),
                Truth::Anomalous => Some(true),
                Truth::Labelled => row.label,
            };
            collector.add(source, &Row { label, ..*row }, verdict, detector)
        })?;
        collector.finish(stream::at_its_pace(model, options).bursts)
    }

    /// Scores the rows that the model was trained on, all of which are normal.
    pub fn of_training(model: &Model<'_>, dataset: &Dataset) -> Result<Self> {
        let mut memory = stream::Memory::default();
        let mut detector = memory.detector(model)?;
        let mut collector = Collector::new(model, dataset.sources.iter());
        for (source, step) in stream::replay(model, &*stream::completed(model, dataset)?) {
            let verdict = stream::push(&mut detector, &step);
            collector.add(source, &step.row, verdict, &mut detector)?;
        }
        collector.finish(dataset.is_bursts)
    }

    /// Every window, file after file.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.tracks.iter().flat_map(|track| &track.outcomes)
    }

    /// The recordings of each machine.
    pub fn machines(&self) -> impl Iterator<Item = &[Track]> {
        self.tracks.chunk_by(|a, b| a.machine == b.machine)
    }

    /// Whether the truth about any window is known.
    pub fn is_labelled(&self) -> bool {
        self.outcomes().any(|outcome| outcome.anomalous.is_some())
    }

    /// Every window's stamp, if they follow one another on one clock.
    pub fn common_clock(&self) -> Option<Vec<Stamp>> {
        let stamps: Vec<Stamp> =
            self.outcomes().map(|outcome| outcome.stamp).collect::<Option<_>>()?;
        stamps
            .array_windows()
            .all(|[a, b]| a.seconds < b.seconds && a.is_date == b.is_date)
            .then_some(stamps)
    }

    /// The time that the recordings cover, up to their last windows.
    pub fn seconds(&self) -> Option<f64> {
        Some(self.outcomes().map(|outcome| outcome.rows).sum::<u64>() as f64 / self.rate_hz?)
    }

    /// The windows ranked by score, if there are normal and anomalous ones.
    pub fn ranking(&self) -> Option<Ranking> {
        Ranking::new(self.outcomes().filter_map(|o| Some((o.verdict.score, o.anomalous?))))
    }
}

/// Builds an evaluation, row by row.
struct Collector<'a> {
    model: &'a Model<'a>,
    names: Vec<String>,
    /// In the order in which they are read.
    tracks: Vec<Track>,
    succession: Succession,
    kept: KeptWindows,
    episodes: Episodes,
    standing: Option<Standing>,
    latest_stamp: Option<Stamp>,
    labels: Labels,
    /// The rows since the latest window.
    rows: u64,
}

impl<'a> Collector<'a> {
    fn new<'n>(model: &'a Model<'a>, names: impl Iterator<Item = &'n String>) -> Self {
        let kept = KeptWindows::new(model.feature_count());
        Self {
            model,
            names: names.cloned().collect(),
            tracks: Vec::new(),
            succession: Succession::default(),
            kept,
            episodes: Episodes::default(),
            standing: None,
            latest_stamp: None,
            labels: Labels::new(model),
            rows: 0,
        }
    }

    fn add(
        &mut self,
        source: usize,
        row: &Row<'_>,
        verdict: Option<Verdict>,
        detector: &mut Detector<'_>,
    ) -> Result<()> {
        let is_new = self.tracks.last().is_none_or(|track| track.source != source);
        let goes_back = self.succession.goes_back(is_new, row.stamp);
        if is_new {
            let machine = self.tracks.last().map_or(0, |it| it.machine) + usize::from(goes_back);
            let name = self.names[source].clone();
            self.tracks.push(Track { name, source, machine, ..Track::default() });
        }
        match row.follows {
            Follows::Start => (self.labels, self.rows) = (Labels::new(self.model), 0),
            Follows::Pause => {
                (self.labels, self.rows) =
                    (Labels::new(self.model), self.rows + self.slept(row).unwrap_or(0));
            }
            _ => {}
        }
        if stream::mark(row) == Some(Mark::Reset) {
            self.episodes.close();
        }
        self.episodes.push(self.model, row.values);
        self.latest_stamp = row.stamp;
        self.rows += 1;
        self.labels.push(row.index, row.label);
        let Some(verdict) = verdict else { return Ok(()) };
        let rows = mem::take(&mut self.rows);
        let outcome = Outcome {
            row: row.index,
            stamp: row.stamp,
            rows,
            verdict,
            anomalous: self.labels.truth(),
        };
        let track = self.tracks.last_mut().expect("the source has begun one");
        let before = track.outcomes.last().and_then(|last| last.anomalous);
        if outcome.anomalous == Some(true) && before != Some(true) {
            track.onsets.push(self.labels.onset);
        }
        track.outcomes.push(outcome);
        let changes = detector.changes(&verdict);
        self.standing = Some(Standing::after(self.standing.take(), &track.name, outcome, changes));
        self.episodes.offer(&track.name, outcome, detector);
        self.kept.offer(&track.name, outcome, detector)
    }

    /// The rows that the pause before `row` would have held, if the clock shows that.
    fn slept(&self, row: &Row) -> Option<u64> {
        let pause = row.stamp?.seconds - self.latest_stamp?.seconds;
        ((pause * f64::from(self.model.rate_hz()?)).round() as u64).checked_sub(1)
    }

    fn finish(self, is_bursts: bool) -> Result<Evaluation> {
        let Self { model, mut tracks, kept, mut episodes, standing, .. } = self;
        episodes.close();
        tracks.retain(|track| !track.outcomes.is_empty());
        let window = model.window();
        let standing = standing.with_context(|| match model.has_events() {
            true => {
                "no file holds an event with a pause before and after it; record for longer".into()
            }
            false => format!("no file holds a window of {window} rows; record for longer"),
        })?;
        let rate_hz = model.rate_hz().map(f64::from);
        Ok(Evaluation {
            tracks,
            rate_hz,
            is_signal: rate_hz.is_some() || window > 1,
            kept,
            is_bursts,
            episodes,
            change: stream::changes_text(model, &standing.changes),
            standing,
        })
    }
}

/// Turns the labels of rows into those of windows.
///
/// A window is anomalous if a row that it adds to the window before is. With a hop of 1 that is
/// its last row; with a longer hop, a brief event between two window ends still counts.
struct Labels {
    rows_added: u64,
    row: u64,
    label: Option<bool>,
    /// The first and last row of the latest anomaly.
    onset: u64,
    last_anomalous: Option<u64>,
}

impl Labels {
    fn new(model: &Model<'_>) -> Self {
        let rows_added = match contents(model).recipe.event().map(|event| event.rule()) {
            // An event's verdict comes a hold after its last row.
            Some(rule) => u64::from(rule.usual) + u64::from(rule.hold),
            None => model.hop().min(model.window()) as u64,
        };
        Self { rows_added, row: 0, label: None, onset: 0, last_anomalous: None }
    }

    fn push(&mut self, row: u64, label: Option<bool>) {
        (self.row, self.label) = (row, label);
        if label == Some(true) {
            if self.last_anomalous.is_none_or(|last| row - last > self.rows_added) {
                self.onset = row;
            }
            self.last_anomalous = Some(row);
        }
    }

    /// The label of a window that ends at the latest row.
    fn truth(&self) -> Option<bool> {
        let is_recent = self.last_anomalous.is_some_and(|last| self.row - last < self.rows_added);
        if is_recent { Some(true) } else { self.label }
    }
}
