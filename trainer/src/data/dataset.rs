//! Normal data, in memory, to train or adjust a model on.

use std::collections::{BTreeSet, HashMap};
use std::mem;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use misfit_core::internals::MAX_CHANNELS;
use misfit_recordings::{
    Follows, Layout, LeftOut, Origin, ReadOptions, Recording, Row, Source, Stamp, Wanted,
    reading_order,
};

use super::hour::{HOUR, hour_at};
use crate::findings::{Place, Warning};
use crate::progress::{Cancelled, OnProgress, Progress, ROWS_PER_REPORT};

/// Every normal, finite row of some recordings.
#[derive(Clone)]
pub struct Dataset {
    /// The first recording's columns and rate, to which the others were matched.
    pub layout: Layout,
    /// The recordings' names.
    pub sources: Vec<String>,
    /// What the readers noticed.
    pub warnings: Vec<Warning>,
    /// The rows left out because they were labelled anomalous.
    pub anomalous_rows: usize,
    /// Whether the stretches are successive snapshots of one machine.
    pub is_bursts: bool,
    pub(crate) stretches: Vec<Stretch>,
    values: Vec<f32>,
    /// The rows in which a wild reading was replaced. No window may hold one.
    pub(crate) wild_rows: BTreeSet<usize>,
}

/// Rows that follow one another with nothing lost in between. No window leaves its stretch.
#[derive(Clone)]
pub(crate) struct Stretch {
    pub source: usize,
    pub rows: Range<usize>,
    /// The first row's index in its file.
    first_row: u64,
    first_stamp: Option<Stamp>,
}

impl Dataset {
    /// Reads all of `sources`, whose columns are matched to the first one's.
    pub fn read(
        sources: &[Source],
        options: &ReadOptions,
        progress: &mut OnProgress,
    ) -> Result<Self> {
        Self::read_as(sources, options, None, progress)
    }

    /// Reads all of `sources`, whose columns are matched to what is `wanted`.
    pub fn read_as(
        sources: &[Source],
        options: &ReadOptions,
        mut wanted: Option<Wanted>,
        progress: &mut OnProgress,
    ) -> Result<Self> {
        let options = &ReadOptions { finds_label: true, ..options.clone() };
        let (mut dataset, mut originals) = (None, HashMap::new());
        let (mut origins, mut has_doubted, mut incomplete) = (Vec::new(), false, None);
        for (done, index) in
            reading_order(sources, options, wanted.as_ref()).into_iter().enumerate()
        {
            let source = &sources[index];
            let mut recording = Recording::open(source, options, wanted.as_ref())?.after(done);
            let channels = recording.layout().count;
            ensure!(
                channels <= MAX_CHANNELS,
                "{}: {channels} columns are more than a model's {MAX_CHANNELS}; choose some with \
                 --columns, give --axes if each line is a window, or transpose it if each is a channel",
                source.name
            );
            wanted.get_or_insert_with(|| recording.layout().wanted());
            let dataset = dataset.get_or_insert_with(|| Self {
                layout: recording.layout().clone(),
                sources: Vec::new(),
                warnings: Vec::from_iter(unused_label(&recording, options)),
                anomalous_rows: 0,
                is_bursts: options.bursts,
                stretches: Vec::new(),
                values: Vec::new(),
                wild_rows: BTreeSet::new(),
            });
            dataset.layout.is_counts |= recording.layout().is_counts;
            let start = dataset.row_count();
            let reading = Progress::Reading { done, total: sources.len() };
            let origin = dataset.append(source, &mut recording, || progress(reading))?;
            incomplete = incomplete.or(recording.incomplete_column());
            let original = dataset.original_of(start, &mut originals);
            let copy =
                original.map(|name| (format!("left out, since it holds the same as {name}"), true));
            match copy.or_else(|| origin.conflict(&origins)) {
                None => origins.push(origin),
                Some((problem, false)) => {
                    // A fleet of machines that were logged at once needs no warning for each.
                    if !mem::replace(&mut has_doubted, true) {
                        dataset
                            .warnings
                            .push(Warning::Reading { source: source.name.clone(), problem });
                    }
                }
                Some((problem, true)) => {
                    dataset.drop_latest(start, problem);
                    originals.retain(|_, (source, _)| *source < dataset.sources.len());
                }
            }
        }
        let dataset = dataset.context("there is no data; name a file or a folder")?;
        ensure!(
            dataset.row_count() > 0,
            "no row is both normal and complete; {}",
            match incomplete {
                Some(name) if dataset.anomalous_rows == 0 =>
                    format!("{name} lacks values, so leave it out with --columns"),
                _ => "check --label, or give --label none to take every row as normal".to_owned(),
            }
        );
        Ok(dataset)
    }

    /// The earlier source, if any, that has the same rows as the latest, which begin at `start`.
    /// A window cannot be held back from a fit that has its copy.
    fn original_of(
        &self,
        start: usize,
        originals: &mut HashMap<u32, (usize, Range<usize>)>,
    ) -> Option<String> {
        let (source, rows) = (self.sources.len() - 1, start..self.row_count());
        let mut crc = flate2::Crc::new();
        crc.update(bytemuck::cast_slice(&self.values[start * self.layout.count..]));
        let (original, its_rows) = originals.entry(crc.sum()).or_insert((source, rows.clone()));
        let is_copy = *original != source
            && !rows.is_empty()
            && self.rows(rows).eq(self.rows(its_rows.clone()));
        is_copy.then(|| self.sources[*original].clone())
    }

    /// Takes the latest source out again, whose rows begin at `start`, and says why.
    fn drop_latest(&mut self, start: usize, problem: String) {
        let latest = self.sources.len() - 1;
        self.warnings.push(Warning::Reading { source: self.sources.remove(latest), problem });
        self.stretches.truncate(self.stretches.partition_point(|stretch| stretch.source < latest));
        self.values.truncate(start * self.layout.count);
    }

    fn append(
        &mut self,
        source: &Source,
        recording: &mut Recording,
        mut report: impl FnMut() -> Result<(), Cancelled>,
    ) -> Result<Origin> {
        let mut seconds = None;
        let (mut index, mut continues) = (self.row_count(), false);
        while let Some(row) = recording.next_row()? {
            if row.index.is_multiple_of(ROWS_PER_REPORT as u64) {
                report()?;
            }
            seconds = row.time;
            let anomalous = row.label == Some(true);
            self.anomalous_rows += usize::from(anomalous);
            if anomalous || !row.values.iter().all(|value| value.is_finite()) {
                continues = false;
                continue;
            }
            match self.stretches.last_mut() {
                Some(stretch) if continues && row.follows == Follows::Directly => {
                    stretch.rows.end += 1
                }
                _ => self.stretches.push(Stretch {
                    source: self.sources.len(),
                    rows: index..index + 1,
                    first_row: row.index,
                    first_stamp: row.stamp,
                }),
            }
            self.values.try_reserve(row.values.len()).with_context(|| {
                format!("{}: no memory for row {}; train on less data", source.name, row.index)
            })?;
            self.values.extend(row.values);
            (index, continues) = (index + 1, true);
        }
        self.warnings.extend(Warning::all_of(recording));
        self.sources.push(source.name.clone());
        Ok(Origin::new(&source.name, recording.layout(), seconds))
    }

    /// The same with the hour of the day as one more channel.
    pub(crate) fn with_hour(&self) -> Result<Self> {
        let mut values = Vec::with_capacity(self.values.len() + self.row_count());
        for (source, row) in self.replay() {
            values.extend(row.values);
            values.push(hour_at(row.stamp, &self.sources[source])?);
        }
        let mut layout = self.layout.clone();
        layout.names =
            (0..layout.count).map(|it| self.channel_name(it)).chain([HOUR.into()]).collect();
        layout.count += 1;
        layout.units.extend((!layout.units.is_empty()).then(String::new));
        Ok(Self { layout, values, ..self.clone() })
    }

    /// The rows again, each with the index of its source.
    pub fn replay(&self) -> impl Iterator<Item = (usize, Row<'_>)> {
        self.stretches.iter().flat_map(|stretch| {
            self.rows(stretch.rows.clone()).zip(stretch.first_row..).map(|(values, index)| {
                let follows = match index - stretch.first_row {
                    0 if self.is_bursts => Follows::Pause,
                    0 => Follows::Start,
                    _ => Follows::Directly,
                };
                let stamp = self.stamp(stretch, index - stretch.first_row);
                (
                    stretch.source,
                    Row { index, values, time: None, stamp, label: Some(false), follows },
                )
            })
        })
    }

    /// The stamp of the row that lies so many `rows` into a stretch.
    fn stamp(&self, stretch: &Stretch, rows: u64) -> Option<Stamp> {
        let (first, rate_hz) = stretch.first_stamp.zip(self.layout.rate_hz)?;
        Some(Stamp {
            seconds: first.seconds + rows as f64 / f64::from(rate_hz),
            written: None,
            ..first
        })
    }

    /// When each stretch begins and ends, in seconds, if that is known.
    pub(crate) fn stretch_times(&self) -> Vec<[f64; 2]> {
        let times = |stretch: &Stretch| {
            Some([
                self.stamp(stretch, 0)?.seconds,
                self.stamp(stretch, stretch.rows.len() as u64)?.seconds,
            ])
        };
        self.stretches.iter().filter_map(times).collect()
    }

    /// The number of rows, which is never zero.
    pub fn row_count(&self) -> usize {
        self.values.len() / self.layout.count
    }

    pub(crate) fn rows(&self, rows: Range<usize>) -> std::slice::ChunksExact<'_, f32> {
        let width = self.layout.count;
        self.values[rows.start * width..rows.end * width].chunks_exact(width)
    }

    pub(crate) fn replace_wild(&mut self, row: usize, channel: usize, stand_in: f32) {
        self.values[row * self.layout.count + channel] = stand_in;
        self.wild_rows.insert(row);
    }

    /// Where in their files the spans of `length` rows lie that begin at the ascending `starts`.
    pub(crate) fn places(&self, starts: impl Iterator<Item = usize>, length: usize) -> Vec<Place> {
        let source = |row: usize| self.stretch_of(row).source;
        let place = |starts: &[usize]| {
            let runs = starts.chunk_by(|a, b| *b <= a + length).map(|run| {
                self.row_in_source(run[0])..=self.row_in_source(run[run.len() - 1] + length - 1)
            });
            Place { source: self.sources[source(starts[0])].clone(), rows: runs.collect() }
        };
        Vec::from_iter(starts).chunk_by(|&a, &b| source(a) == source(b)).map(place).collect()
    }

    /// The stretch that holds this row.
    pub(crate) fn stretch_of(&self, row: usize) -> &Stretch {
        &self.stretches[self.stretches.partition_point(|stretch| stretch.rows.end <= row)]
    }

    /// A row's index in its own file.
    pub(crate) fn row_in_source(&self, row: usize) -> u64 {
        let stretch = self.stretch_of(row);
        stretch.first_row + (row - stretch.rows.start) as u64
    }

    /// The length of the stretch that the middle row is in, were the stretches sorted by length.
    pub(crate) fn typical_stretch(&self) -> usize {
        self.stretch_at(0.5)
    }

    /// The length that the stretches of all but a twentieth of the rows have.
    pub(crate) fn short_stretch(&self) -> usize {
        self.stretch_at(0.05)
    }

    fn stretch_at(&self, share_of_rows: f64) -> usize {
        let mut lengths = Vec::from_iter(self.stretches.iter().map(|stretch| stretch.rows.len()));
        lengths.sort_unstable();
        let mut rows = 0;
        let middle = lengths.into_iter().find(|length| {
            rows += length;
            rows as f64 >= share_of_rows * self.row_count() as f64
        });
        middle.unwrap_or(0)
    }

    pub(crate) fn window_count(&self, window: usize, hop: usize) -> usize {
        let spare =
            self.stretches.iter().filter_map(|stretch| stretch.rows.len().checked_sub(window));
        spare.map(|spare| spare / hop + 1).sum()
    }

    pub(crate) fn channel_name(&self, channel: usize) -> String {
        self.layout.names.get(channel).cloned().unwrap_or_else(|| format!("column {}", channel + 1))
    }
}

fn unused_label(recording: &Recording, options: &ReadOptions) -> Option<Warning> {
    let name = recording.layout().left_out.iter().find_map(LeftOut::label)?;
    (options.label.is_none() && !recording.has_label()).then(|| Warning::UnusedLabel(name.into()))
}
