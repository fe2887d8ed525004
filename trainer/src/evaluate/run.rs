//! A model's verdicts on some recordings, beside the truth.

use std::mem;

use anyhow::{Result, ensure};
use misfit_core::{Detector, Model, Verdict};

use super::ranking::Ranking;
use super::specimens::Specimens;
use crate::data::{Follows, ReadOptions, Row, Source};
use crate::stream;
use crate::train::Corpus;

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

/// One recording.
#[derive(Clone, Debug, Default)]
pub struct Track {
    /// The file's name.
    pub name: String,
    /// Its windows, in order.
    pub outcomes: Vec<Outcome>,
    /// For each stretch of anomalous windows, the row at which the anomaly began.
    pub onsets: Vec<u64>,
}

/// The verdicts on all recordings.
pub struct Run {
    /// The recordings that gave any window.
    pub tracks: Vec<Track>,
    /// The model's sample rate.
    pub rate_hz: Option<f64>,
    /// Whether rows follow each other in time, rather than being separate examples.
    pub is_signal: bool,
    /// A few windows in full.
    pub specimens: Specimens,
}

impl Run {
    /// Scores the recordings, each with the truth about it.
    pub fn score(
        model: &Model<'_>,
        inputs: &[(Source, Truth)],
        options: &ReadOptions,
    ) -> Result<Self> {
        let sources: Vec<Source> = inputs.iter().map(|(source, _)| source.clone()).collect();
        let mut recorder = Recorder::new(model, sources.iter().map(|source| &source.name));
        stream::detect(model, &sources, options, |source, row, verdict, detector| {
            let label = match inputs[source].1 {
                Truth::Normal => Some(false),
                Truth::Anomalous => Some(true),
                Truth::Labelled => row.label,
            };
            recorder.add(source, &Row { label, ..*row }, verdict, detector)
        })?;
        recorder.finish()
    }

    /// Scores the rows that the model was trained on, all of which are normal.
    pub fn of_training(model: &Model<'_>, corpus: &Corpus) -> Result<Self> {
        let mut memory = vec![0; model.ram_bytes()];
        let mut detector = Detector::new(model, &mut memory)?;
        let mut recorder = Recorder::new(model, corpus.sources.iter());
        for (source, row) in corpus.replay() {
            let verdict = stream::push(&mut detector, &row);
            recorder.add(source, &row, verdict, &mut detector)?;
        }
        recorder.finish()
    }

    /// Every window, file after file.
    pub fn outcomes(&self) -> impl Iterator<Item = &Outcome> {
        self.tracks.iter().flat_map(|track| &track.outcomes)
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

/// Builds a run, row by row.
struct Recorder<'a> {
    model: &'a Model<'a>,
    tracks: Vec<Track>,
    specimens: Specimens,
    labels: Labels,
    /// The rows since the latest window.
    rows: u64,
}

impl<'a> Recorder<'a> {
    fn new<'n>(model: &'a Model<'a>, names: impl Iterator<Item = &'n String>) -> Self {
        let tracks = names.map(|name| Track { name: name.clone(), ..Track::default() }).collect();
        let specimens = Specimens::new(model.feature_count());
        Self { model, tracks, specimens, labels: Labels::new(model), rows: 0 }
    }

    fn add(
        &mut self,
        source: usize,
        row: &Row<'_>,
        verdict: Option<Verdict>,
        detector: &mut Detector<'_>,
    ) -> Result<()> {
        if row.follows == Follows::Start {
            (self.labels, self.rows) = (Labels::new(self.model), 0);
        }
        self.rows += 1;
        self.labels.push(row.index, row.label);
        let Some(verdict) = verdict else { return Ok(()) };
        let rows = mem::take(&mut self.rows);
        let outcome = Outcome { row: row.index, rows, verdict, anomalous: self.labels.truth() };
        let track = &mut self.tracks[source];
        let before = track.outcomes.last().and_then(|last| last.anomalous);
        if outcome.anomalous == Some(true) && before != Some(true) {
            track.onsets.push(self.labels.onset);
        }
        track.outcomes.push(outcome);
        self.specimens.offer(&track.name, outcome, detector)
    }

    fn finish(self) -> Result<Run> {
        let Self { model, mut tracks, specimens, .. } = self;
        tracks.retain(|track| !track.outcomes.is_empty());
        let window = model.window();
        ensure!(!tracks.is_empty(), "no file holds a window of {window} rows; record for longer");
        let rate_hz = model.rate_hz().map(f64::from);
        Ok(Run { tracks, rate_hz, is_signal: rate_hz.is_some() || window > 1, specimens })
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
        let rows_added = model.hop().min(model.window()) as u64;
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
