//! `misfit score`.

use std::io;
use std::path::PathBuf;

use anyhow::Result;
use misfit_core::Detector;

use super::{Data, print_warnings};
use crate::model::ModelFile;
use crate::stream::{self, Event, VerdictWriter};

/// Print a verdict for each window, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit score pump.misfit today.csv > verdicts.csv")]
pub struct Args {
    /// The model file
    model: PathBuf,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let (model, sources) = (file.model(), args.data.sources()?);
    let mut memory = vec![0; model.ram_bytes()];
    let mut detector = Detector::new(&model, &mut memory)?;
    let mut verdicts = VerdictWriter::new(&model, &sources, io::stdout().lock());
    stream::feed(&model, &sources, &args.data.read, &mut print_warnings, |event| match event {
        Event::Row(source, row) => match stream::push(&mut detector, &row) {
            Some(verdict) => Ok(verdicts.write(source, row.index, &verdict)?),
            None => Ok(()),
        },
        Event::Waiting => Ok(verdicts.flush()?),
    })?;
    Ok(verdicts.flush()?)
}
