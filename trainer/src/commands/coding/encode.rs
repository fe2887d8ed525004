//! `misfit encode`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::destination::Destination;
use crate::commands::{Data, print_warnings};
use crate::model::ModelFile;
use crate::output::Guard;
use crate::tasks;

/// Write the code of each example
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit encode pump.misfit today.csv -o codes.csv")]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// Add the posterior's deviation of each value (vae only)
    #[arg(long)]
    spread: bool,
    /// A .csv or .npy file [default: CSV on standard output]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    ensure!(
        !args.spread || file.contents().network.variational.is_some(),
        "{} is not variational, so its codes have no spread; train it with --kind vae",
        args.model.display()
    );
    let sources = args.data.sources()?;
    let destination =
        Destination::new(args.output.as_deref(), args.guard, &args.model, &sources, None)?;

    let table = tasks::encode(&file, &sources, &args.data.read, args.spread, &mut print_warnings)?;
    destination.write(&table)
}
