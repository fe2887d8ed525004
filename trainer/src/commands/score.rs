//! `misfit score`.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;

use super::flags::Fields;
use super::{Data, print_warnings};
use crate::data::{ReadOptions, Source};
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::progress::OnProgress;
use crate::stream::{self, Event, Field, Memory, Place, VerdictWriter};

/// Print a verdict for each window, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit score pump.misfit today.csv > verdicts.csv")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    fields: Fields,
}

pub(super) fn run(args: Args) -> Result<()> {
    let (file, sources) = (ModelFile::load(&args.model)?, args.data.sources()?);
    let (fields, out) = (args.fields.chosen(), &mut io::stdout().lock());
    write(&file, &sources, &args.data.read, fields, &mut print_warnings, out).map(drop)
}

/// Writes the CSV, and gives the reader's warnings.
pub fn write(
    file: &ModelFile,
    sources: &[Source],
    read: &ReadOptions,
    fields: &[Field],
    progress: &mut OnProgress,
    out: &mut dyn Write,
) -> Result<Vec<Warning>> {
    let (model, mut memory) = (file.model(), Memory::default());
    let mut detector = memory.detector(&model)?;
    let mut verdicts = VerdictWriter::new(&model, sources, fields, out);
    let warnings = stream::feed(&model, sources, read, progress, |event| match event {
        Event::Row(source, row) => match stream::push(&mut detector, &row) {
            Some(verdict) => {
                let changes = fields.contains(&Field::Change).then(|| detector.changes(&verdict));
                Ok(verdicts.write(
                    Place::of(source, &row),
                    &verdict,
                    &changes.unwrap_or_default(),
                )?)
            }
            None => Ok(()),
        },
        Event::Waiting => Ok(verdicts.flush()?),
    })?;
    verdicts.flush()?;
    Ok(warnings)
}
