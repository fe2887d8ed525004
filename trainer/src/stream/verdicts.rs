//! The CSV that `score` and `emulate` print.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use misfit_core::{Changes, Model, Verdict};

use crate::data::{Row, Source, Stamp};
use crate::output::csv_text;

/// A column. Its name in the header is its own, in lower case.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// The source's name.
    File,
    /// The index of the window's last row.
    Row,
    /// That row's time.
    Time,
    /// See [`Verdict::score`].
    Score,
    /// See [`Verdict::anomalous`].
    Anomaly,
    /// See [`Verdict::alarm`].
    Alarm,
    /// The names of the features in [`Verdict::cause`].
    Cause,
    /// See [`Verdict::status`].
    Status,
    /// See [`Verdict::trend`].
    Trend,
    /// See [`Verdict::warning`].
    Warning,
    /// See [`Verdict::state`].
    State,
    /// See [`Verdict::standstill`].
    Standstill,
    /// See [`Verdict::level`].
    Level,
    /// See [`Verdict::rise`].
    Rise,
    /// The cause, with which way and how far each feature has moved.
    Change,
}

impl Field {
    /// The columns unless others are chosen.
    pub const USUAL: [Self; 7] =
        [Self::File, Self::Row, Self::Score, Self::Anomaly, Self::Alarm, Self::Cause, Self::Status];
}

/// Where a window ends.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    source: usize,
    row: u64,
    stamp: Option<Stamp>,
}

impl Place {
    /// At `row` of the source with this index.
    pub fn of(source: usize, row: &Row) -> Self {
        Self { source, row: row.index, stamp: row.stamp }
    }
}

/// Writes one line a verdict.
pub struct VerdictWriter<'a, W: Write> {
    model: &'a Model<'a>,
    fields: &'a [Field],
    files: Vec<String>,
    feature_names: HashMap<u16, String>,
    has_header: bool,
    out: BufWriter<W>,
}

impl<'a, W: Write> VerdictWriter<'a, W> {
    /// Writes nothing yet, so that a command that fails at once prints only its error.
    pub fn new(model: &'a Model<'a>, sources: &[Source], fields: &'a [Field], out: W) -> Self {
        let files = sources.iter().map(|source| csv_text(&source.name)).collect();
        let out = BufWriter::with_capacity(1 << 16, out);
        Self { model, fields, files, feature_names: HashMap::new(), has_header: false, out }
    }

    /// Adds a verdict. Only [`Field::Change`] reads its `changes`.
    pub fn write(&mut self, place: Place, verdict: &Verdict, changes: &Changes) -> io::Result<()> {
        self.write_header()?;
        for (column, &field) in self.fields.iter().enumerate() {
            self.write_cell(field, place, verdict, changes)?;
            self.out.write_all(if column + 1 == self.fields.len() { b"\n" } else { b"," })?;
        }
        Ok(())
    }

    /// With a verdict for every row, formatting the usual columns would take a fifth of the time.
    fn write_cell(
        &mut self,
        field: Field,
        place: Place,
        verdict: &Verdict,
        changes: &Changes,
    ) -> io::Result<()> {
        let Self { model, files, feature_names, out, .. } = self;
        let mut put = |text: &str| out.write_all(text.as_bytes());
        let flag = |on: bool| if on { "1" } else { "0" };
        match field {
            Field::File => put(&files[place.source]),
            Field::Row => put(itoa::Buffer::new().format(place.row)),
            Field::Time => put(&place.stamp.map(time_text).unwrap_or_default()),
            Field::Score => write!(out, "{}", verdict.score),
            Field::Anomaly => put(flag(verdict.anomalous)),
            Field::Alarm => put(flag(verdict.alarm)),
            Field::Status => put(verdict.status.name()),
            Field::Trend => write!(out, "{}", verdict.trend),
            Field::Warning => put(flag(verdict.warning)),
            Field::Level => put(verdict.level.name()),
            Field::Rise => write!(out, "{}", verdict.rise),
            Field::State => verdict.state.map_or(Ok(()), |state| write!(out, "{state}")),
            Field::Standstill => put(flag(verdict.standstill)),
            Field::Cause => {
                let mut cause = String::new();
                for index in verdict.cause.features() {
                    let name = || model.feature_name(index).to_string();
                    cause += if cause.is_empty() { "" } else { " + " };
                    cause += feature_names.entry(index).or_insert_with(name);
                }
                put(&csv_text(&cause))
            }
            Field::Change => put(&csv_text(&changes_text(model, changes))),
        }
    }

    /// Passes on what has been written. Call it at the end.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_header()?;
        self.out.flush()
    }

    fn write_header(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            let names = self.fields.iter().map(|field| format!("{field:?}").to_lowercase());
            writeln!(self.out, "{}", Vec::from_iter(names).join(","))?;
        }
        Ok(())
    }
}

/// Such as `z 13–16 Hz + z RMS`.
pub fn cause_text(model: &Model, verdict: &Verdict) -> String {
    Vec::from_iter(verdict.cause.features().map(|it| model.feature_name(it).to_string()))
        .join(" + ")
}

/// Such as `z 13–16 Hz up 9 dB + z RMS up 4 dB`.
pub fn changes_text(model: &Model, changes: &Changes) -> String {
    let each = changes.iter().flatten();
    Vec::from_iter(each.map(|it| format!("{} {it}", model.feature_name(it.feature)))).join(" + ")
}

/// The time column's own number, or else a date as in ISO 8601, or else seconds.
pub fn time_text(stamp: Stamp) -> String {
    match (stamp.written, stamp.date()) {
        (Some(number), _) => number.to_string(),
        (None, Some(date)) => date.to_string(),
        (None, None) => ((stamp.seconds * 1e6).round() / 1e6).to_string(),
    }
}
