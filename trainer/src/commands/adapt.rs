//! `misfit adapt`.

use std::path::PathBuf;

use anyhow::Result;

use super::{Data, print_lines, warn};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::tasks::{self, FEWEST_LESSON_WINDOWS};
use crate::{progress, words};

/// Relearn what is normal, exactly as a device does when it is told to
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  misfit adapt pump.misfit after-remounting.csv -o remounted.misfit"
)]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The model file to write, which may be the same
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    /// Learn from the first N windows only [default: all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(i64::from(FEWEST_LESSON_WINDOWS)..))]
    windows: Option<u16>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let sources = args.data.sources()?;
    let output = args.guard.output(
        &args.output,
        Kind::MODEL,
        sources.iter().flat_map(|source| source.path()),
    )?;
    let dataset = args.data.read_for(&file, &sources)?;
    let adapted = tasks::adapt(&file, &dataset, args.windows, &mut progress::ignore)?;
    warn(&adapted.warnings);
    output.write(adapted.file.bytes())?;
    Ok(print_lines(&[
        ("relearned", format!("from {}", words::count(adapted.windows, "window"))),
        ("threshold", format!("{} times the trained one", words::number(adapted.moved_to))),
    ])?)
}
