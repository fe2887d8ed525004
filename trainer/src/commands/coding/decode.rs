//! `misfit decode`.

use std::path::PathBuf;

use anyhow::Result;

use super::destination::Destination;
use super::picture::Picture;
use crate::commands::warn;
use crate::data::{self, ReadOptions};
use crate::model::ModelFile;
use crate::output::Guard;
use crate::{progress, tasks};

/// Write the example that each code stands for
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit decode pump.misfit codes.csv -o features.csv")]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// One code a row, as `encode` writes them; `-` is standard input
    #[arg(required = true)]
    codes: Vec<PathBuf>,
    /// The columns that hold the code, by name or by number from 1
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    columns: Vec<String>,
    /// A .csv, .npy or .png file [default: CSV on standard output]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let sources = data::sources(&args.codes)?;
    let destination = Destination::new(
        args.output.as_deref(),
        args.guard,
        &args.model,
        &sources,
        Picture::of(&file),
    )?;

    let options = ReadOptions { columns: args.columns, ..ReadOptions::default() };
    let table = tasks::decode(&file, &sources, &options, &mut progress::ignore)?;
    warn(&table.warnings);
    destination.write(&table)
}
