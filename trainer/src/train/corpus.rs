//! The training data, in memory.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use misfit_core::internals::MAX_CHANNELS;

use crate::data::{Follows, Layout, LeftOut, ReadOptions, Recording, Row, Source, Wanted};

/// Every normal, finite row of some recordings.
pub struct Corpus {
    /// The first recording's columns and rate, to which the others were matched.
    pub layout: Layout,
    /// The recordings' names.
    pub sources: Vec<String>,
    /// What the readers noticed.
    pub warnings: Vec<String>,
    /// The rows left out because they were labelled anomalous.
    pub anomalous_rows: usize,
    pub(super) runs: Vec<Run>,
    values: Vec<f32>,
}

/// Rows that follow one another with nothing lost in between. No window leaves its run.
pub(super) struct Run {
    pub source: usize,
    pub rows: Range<usize>,
    /// The first row's index in its file.
    first_row: u64,
}

impl Corpus {
    /// Reads all of `sources`, whose columns are matched to the first one's.
    pub fn read<'s>(
        sources: impl IntoIterator<Item = &'s Source>,
        options: &ReadOptions,
    ) -> Result<Self> {
        Self::read_as(sources, options, None)
    }

    /// Reads all of `sources`, whose columns are matched to what is `wanted`.
    pub fn read_as<'s>(
        sources: impl IntoIterator<Item = &'s Source>,
        options: &ReadOptions,
        mut wanted: Option<Wanted>,
    ) -> Result<Self> {
        let (mut corpus, mut originals) = (None, HashMap::new());
        for source in sources {
            let recording = Recording::open(source, options, wanted.as_ref())?;
            let channels = recording.layout().count;
            ensure!(
                channels <= MAX_CHANNELS,
                "{}: {channels} columns are more than a model's {MAX_CHANNELS}; choose some with \
                 --columns, or give --axes if each line is a window",
                source.name
            );
            wanted.get_or_insert_with(|| recording.layout().wanted());
            let corpus = corpus.get_or_insert_with(|| Self {
                layout: recording.layout().clone(),
                sources: Vec::new(),
                warnings: Vec::from_iter(unused_label(recording.layout(), options)),
                anomalous_rows: 0,
                runs: Vec::new(),
                values: Vec::new(),
            });
            let start = corpus.len();
            corpus.append(source, recording)?;
            corpus.drop_if_copy(start, &mut originals);
        }
        let corpus = corpus.context("there is no data; name a file or a folder")?;
        ensure!(
            corpus.len() > 0,
            "no row is both normal and complete; check --label, and leave out empty columns with \
             --columns{}",
            corpus.warnings.first().map(|warning| format!(" ({warning})")).unwrap_or_default()
        );
        Ok(corpus)
    }

    /// Takes the latest source out again if its rows, which begin at `start`, are an earlier one's.
    /// A window cannot be held back from a fit that has its copy.
    fn drop_if_copy(&mut self, start: usize, originals: &mut HashMap<u32, (usize, Range<usize>)>) {
        let (source, rows) = (self.sources.len() - 1, start..self.len());
        let mut crc = flate2::Crc::new();
        crc.update(bytemuck::cast_slice(&self.values[start * self.layout.count..]));
        let (original, its_rows) = originals.entry(crc.sum()).or_insert((source, rows.clone()));
        if *original != source
            && !rows.is_empty()
            && self.rows(rows).eq(self.rows(its_rows.clone()))
        {
            let (copy, original) = (self.sources.remove(source), &self.sources[*original]);
            self.warnings.push(format!("{copy}: left out, since it holds the same as {original}"));
            self.runs.truncate(self.runs.partition_point(|run| run.source < source));
            self.values.truncate(start * self.layout.count);
        }
    }

    fn append(&mut self, source: &Source, mut recording: Recording) -> Result<()> {
        let (mut index, mut continues) = (self.len(), false);
        while let Some(row) = recording.next_row()? {
            let anomalous = row.label == Some(true);
            self.anomalous_rows += usize::from(anomalous);
            if anomalous || !row.values.iter().all(|value| value.is_finite()) {
                continues = false;
                continue;
            }
            match self.runs.last_mut() {
                Some(run) if continues && row.follows == Follows::Directly => run.rows.end += 1,
                _ => self.runs.push(Run {
                    source: self.sources.len(),
                    rows: index..index + 1,
                    first_row: row.index,
                }),
            }
            self.values.try_reserve(row.values.len()).with_context(|| {
                format!("{}: no memory for row {}; train on less data", source.name, row.index)
            })?;
            self.values.extend(row.values);
            (index, continues) = (index + 1, true);
        }
        self.warnings.extend(recording.warnings());
        self.sources.push(source.name.clone());
        Ok(())
    }

    /// The rows again, each with the index of its source.
    pub fn replay(&self) -> impl Iterator<Item = (usize, Row<'_>)> {
        self.runs.iter().flat_map(|run| {
            self.rows(run.rows.clone()).zip(run.first_row..).map(|(values, index)| {
                let is_first = index == run.first_row;
                let follows = if is_first { Follows::Start } else { Follows::Directly };
                (run.source, Row { index, values, time: None, label: Some(false), follows })
            })
        })
    }

    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.values.len() / self.layout.count
    }

    pub(super) fn rows(&self, rows: Range<usize>) -> std::slice::ChunksExact<'_, f32> {
        let width = self.layout.count;
        self.values[rows.start * width..rows.end * width].chunks_exact(width)
    }

    /// The length of the run that the middle row is in, were the runs sorted by length.
    pub(super) fn typical_run(&self) -> usize {
        let mut lengths = Vec::from_iter(self.runs.iter().map(|run| run.rows.len()));
        lengths.sort_unstable();
        let mut rows = 0;
        let middle = lengths.into_iter().find(|length| {
            rows += length;
            2 * rows >= self.len()
        });
        middle.unwrap_or(0)
    }

    pub(super) fn window_count(&self, window: usize, hop: usize) -> usize {
        let spare = self.runs.iter().filter_map(|run| run.rows.len().checked_sub(window));
        spare.map(|spare| spare / hop + 1).sum()
    }

    pub(super) fn channel_name(&self, channel: usize) -> String {
        self.layout.names.get(channel).cloned().unwrap_or_else(|| format!("column {}", channel + 1))
    }
}

fn unused_label(layout: &Layout, options: &ReadOptions) -> Option<String> {
    let name =
        layout.left_out.iter().find_map(LeftOut::label).filter(|_| options.label.is_none())?;
    Some(format!(
        "every row is learned as normal, whatever {name} says; give --label {name} to obey it"
    ))
}
