//! `misfit features`.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Result;
use misfit_core::Status;
use misfit_core::internals::features_in_units;

use super::{Data, print_warnings};
use crate::data::{ReadOptions, Source};
use crate::findings::Warning;
use crate::model::ModelFile;
use crate::output::csv_text;
use crate::progress::OnProgress;
use crate::stream;

/// Print each window's measured features with their units, as CSV
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit features pump.misfit today.csv > features.csv")]
pub(super) struct Args {
    /// The model file
    model: PathBuf,
    /// Print amplitudes in decibels, which suits most networks better
    #[arg(long)]
    decibels: bool,
    #[command(flatten)]
    data: Data,
}

pub(super) fn run(args: Args) -> Result<()> {
    let (file, sources) = (ModelFile::load(&args.model)?, args.data.sources()?);
    write(
        &file,
        &sources,
        &args.data.read,
        args.decibels,
        &mut print_warnings,
        &mut io::stdout().lock(),
    )
    .map(drop)
}

/// Writes the CSV, and gives the reader's warnings.
pub fn write(
    file: &ModelFile,
    sources: &[Source],
    read: &ReadOptions,
    in_decibels: bool,
    progress: &mut OnProgress,
    out: &mut dyn Write,
) -> Result<Vec<Warning>> {
    let model = file.model();
    let titles = file.titles(in_decibels).into_iter().map(|title| csv_text(&title));
    // Held back, so that a command that fails at once prints only its error.
    let mut header = Some(format!("file,row,time,{}\n", Vec::from_iter(titles).join(",")));
    let mut out = BufWriter::new(out);
    let mut values = vec![0.0; model.feature_count()];

    let warnings =
        stream::measure(&model, sources, read, progress, |source, row, verdict, detector| {
            // A gap has no window, and one with a missing reading has no true features.
            if verdict.is_none_or(|verdict| matches!(verdict.status, Status::Gap | Status::Invalid))
            {
                return Ok(());
            }
            if in_decibels {
                values = features_in_units(detector).collect();
            } else {
                detector.measured(&mut values)?;
            }
            let (name, time) = (csv_text(&sources[source].name), row.stamp.map(stream::time_text));
            write!(out, "{}", header.take().unwrap_or_default())?;
            write!(out, "{name},{},{}", row.index, time.unwrap_or_default())?;
            values.iter().try_for_each(|value| write!(out, ",{value}"))?;
            Ok(writeln!(out)?)
        })?;
    write!(out, "{}", header.unwrap_or_default())?;
    out.flush()?;
    Ok(warnings)
}
