//! `misfit score`.

use std::io;
use std::path::PathBuf;

use anyhow::Result;

use super::flags::Fields;
use super::{Data, print_warnings};
use crate::model::ModelFile;
use crate::stream::{self, Event, Field, Memory, Place, VerdictWriter};

/// Print a verdict for each window, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit score pump.misfit today.csv > verdicts.csv")]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    fields: Fields,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (model, sources) = (file.model(), args.data.sources()?);
    let mut memory = Memory::default();
    let (mut detector, fields) = (memory.detector(&model)?, args.fields.chosen());
    let mut verdicts = VerdictWriter::new(&model, &sources, fields, io::stdout().lock());
    stream::feed(&model, &sources, &args.data.read, &mut print_warnings, |event| match event {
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
    Ok(verdicts.flush()?)
}
