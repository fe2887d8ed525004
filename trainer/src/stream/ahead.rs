//! Reads files on a second thread, because parsing a row can cost as much as scoring it.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::{mem, panic, thread};

use anyhow::Result;

use crate::data::{
    Follows, ReadOptions, Recording, Row, Source, Succession, Wanted, reading_order,
};
use crate::findings::Warning;

/// Large enough that waking the other thread costs little, and small enough to stay in the cache.
const BATCH_VALUES: usize = 8192;
/// Enough that neither thread waits for a moment's delay of the other.
const BATCHES_AHEAD: usize = 4;

/// Successive rows of one source.
#[derive(Default)]
pub struct Batch {
    pub source: usize,
    /// The rows without their values, which lie end to end in `values`.
    rows: Vec<Row<'static>>,
    values: Vec<f32>,
    /// Whether a live source had no further row ready.
    pub is_waiting: bool,
    /// The last batch of a source has its warnings.
    pub warnings: Vec<Warning>,
}

impl Batch {
    fn of(source: usize) -> Self {
        Self { source, ..Self::default() }
    }

    pub fn rows(&self, channels: usize) -> impl Iterator<Item = Row<'_>> {
        let values = self.values.chunks_exact(channels);
        self.rows.iter().zip(values).map(|(row, values)| Row { values, ..*row })
    }
}

/// Gives `each` the rows of `sources` in order, up to the first error of either side.
pub fn read_ahead(
    sources: &[Source],
    options: &ReadOptions,
    wanted: Wanted,
    each: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    let (sender, receiver) = sync_channel(BATCHES_AHEAD);
    let (sources, options) = (sources.to_vec(), options.clone());
    // Not a scoped thread: if `each` fails, nobody should wait for a silent standard input.
    let reader = thread::Builder::new().spawn(move || {
        let mut succession = Succession::default();
        let order = reading_order(&sources, &options, Some(&wanted));
        order.into_iter().enumerate().try_for_each(|(done, index)| {
            let recording = Recording::open(&sources[index], &options, Some(&wanted))?.after(done);
            let mut batch = Batch::of(index);
            let outcome = read(recording, &wanted, &mut succession, &mut batch, &sender);
            sender.send(batch)?;
            outcome
        })
    })?;
    receiver.into_iter().try_for_each(each)?;
    reader.join().unwrap_or_else(|payload| panic::resume_unwind(payload))
}

/// Leaves the last rows unsent in `batch`, also when it fails.
fn read(
    mut recording: Recording,
    wanted: &Wanted,
    succession: &mut Succession,
    batch: &mut Batch,
    sender: &SyncSender<Batch>,
) -> Result<()> {
    let mut rows = 0;
    loop {
        batch.is_waiting = recording.would_wait();
        if batch.is_waiting || batch.values.len() >= BATCH_VALUES {
            sender.send(mem::replace(batch, Batch::of(batch.source)))?;
        }
        let Some(Row { index, values, time, stamp, label, follows }) = recording.next_row()? else {
            break;
        };
        // The alarm and the trend carry on from burst to burst, but not to another machine.
        let follows =
            if succession.goes_back(index == 0, stamp) { Follows::Start } else { follows };
        batch.rows.push(Row { index, values: &[], time, stamp, label, follows });
        batch.values.extend(values);
        rows += 1;
    }
    batch.warnings = Warning::all_of(&recording);
    if let Some(window) = wanted.window.filter(|&window| rows < window) {
        let problem = format!("{rows} rows make no window of {window}; record for longer");
        batch.warnings.push(Warning::Reading { source: recording.name().into(), problem });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::sources;

    #[test]
    fn every_row_before_an_error_arrives_once_and_in_order() {
        const ROWS: usize = 3 * BATCH_VALUES + 7;
        let folder = tempfile::tempdir().unwrap();
        let good = String::from_iter((0..ROWS).map(|row| format!("{},-1,0\n", row % 97)));
        for (name, end) in [("a.csv", ""), ("b.csv", "5,5,what\n6,6,0\n")] {
            std::fs::write(folder.path().join(name), format!("x,y,bad\n{good}{end}")).unwrap();
        }
        let sources = sources(&[folder.path().to_owned()]).unwrap();
        let options = ReadOptions { label: Some("bad".into()), ..ReadOptions::default() };
        let mut seen = Vec::new();
        let error =
            read_ahead(&sources, &options, Wanted { count: 2, ..Wanted::default() }, |batch| {
                seen.extend(
                    batch.rows(2).map(|row| (batch.source, row.index, row.values.to_vec())),
                );
                Ok(())
            });
        assert!(format!("{:#}", error.unwrap_err()).contains(&format!("line {}", ROWS + 2)));
        let rows_of =
            |source| (0..ROWS as u64).map(move |row| (source, row, vec![(row % 97) as f32, -1.0]));
        assert!(seen.into_iter().eq((0..2).flat_map(rows_of)));
    }
}
