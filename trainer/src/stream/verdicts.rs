//! The CSV that `score` and `emulate` print.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use misfit_core::{Model, Verdict};

use crate::data::Source;
use crate::output::csv_text;

/// Writes `file,row,score,anomaly,alarm,cause,status`, one line a verdict.
pub struct VerdictWriter<'a, W: Write> {
    model: &'a Model<'a>,
    files: Vec<String>,
    feature_names: HashMap<u16, String>,
    has_header: bool,
    out: BufWriter<W>,
}

impl<'a, W: Write> VerdictWriter<'a, W> {
    /// Writes nothing yet, so that a command that fails at once prints only its error.
    pub fn new(model: &'a Model<'a>, sources: &[Source], out: W) -> Self {
        let files = sources.iter().map(|source| csv_text(&source.name)).collect();
        let out = BufWriter::with_capacity(1 << 16, out);
        Self { model, files, feature_names: HashMap::new(), has_header: false, out }
    }

    /// Adds the verdict of the window that ends at `row` of the source with this index.
    pub fn write(&mut self, source: usize, row: u64, verdict: &Verdict) -> io::Result<()> {
        self.write_header()?;
        let mut cause = String::new();
        for index in verdict.cause.features() {
            let name = || self.model.feature_name(index).to_string();
            cause += if cause.is_empty() { "" } else { " + " };
            cause += self.feature_names.entry(index).or_insert_with(name);
        }
        let Verdict { score, anomalous, alarm, status, .. } = *verdict;
        let flags =
            [[",0,0,", ",0,1,"], [",1,0,", ",1,1,"]][usize::from(anomalous)][usize::from(alarm)];
        let (file, cause, status) = (&self.files[source], csv_text(&cause), status.name());
        // With a verdict for every row, one `writeln!` would take a fifth of the time.
        let put = |out: &mut BufWriter<W>, parts: &[&str]| {
            parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
        };
        put(&mut self.out, &[file, ",", itoa::Buffer::new().format(row), ","])?;
        write!(self.out, "{score}")?;
        put(&mut self.out, &[flags, &cause, ",", status, "\n"])
    }

    /// Passes on what has been written. Call it at the end.
    pub fn flush(&mut self) -> io::Result<()> {
        self.write_header()?;
        self.out.flush()
    }

    fn write_header(&mut self) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            writeln!(self.out, "file,row,score,anomaly,alarm,cause,status")?;
        }
        Ok(())
    }
}
