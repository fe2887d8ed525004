//! The training data, in memory.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use misfit_core::internals::MAX_CHANNELS;

use crate::data::{Follows, Layout, LeftOut, ReadOptions, Recording, Row, Source};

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
    /// Reads all of `sources`.
    pub fn read<'s>(
        sources: impl IntoIterator<Item = &'s Source>,
        options: &ReadOptions,
    ) -> Result<Self> {
        let mut corpus: Option<Self> = None;
        for source in sources {
            let wanted = corpus.as_ref().map(|corpus| corpus.layout.wanted());
            let recording = Recording::open(source, options, wanted.as_ref())?;
            let channels = recording.layout().count;
            ensure!(
                channels <= MAX_CHANNELS,
                "{}: {channels} columns are more than a model's {MAX_CHANNELS}; choose some with \
                 --columns, or give --axes if each line is a window",
                source.name
            );
            let corpus = corpus.get_or_insert_with(|| Self {
                layout: recording.layout().clone(),
                sources: Vec::new(),
                warnings: Vec::from_iter(unused_label(recording.layout(), options)),
                anomalous_rows: 0,
                runs: Vec::new(),
                values: Vec::new(),
            });
            corpus.append(source, recording)?;
        }
        corpus.filter(|corpus| corpus.len() > 0).context(
            "no row is both normal and complete; check --label, and leave out empty columns with \
             --columns",
        )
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
