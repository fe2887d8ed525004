//! `misfit encode`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::destination::Destination;
use super::table::{Table, numbered};
use crate::commands::Data;
use crate::model::ModelFile;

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
    let destination = Destination::new(args.output.as_deref(), &args.model, &sources, None)?;

    let model = file.model();
    let mut names = numbered("code", &model);
    if args.spread {
        names.extend(numbered("spread", &model));
    }
    let mut table = Table::new(names);
    table.add_windows(&model, &sources, &args.data.read, |detector, row| {
        let (code, spread) = row.split_at_mut(model.code_len());
        for (value, &count) in code.iter_mut().zip(detector.code()) {
            *value = f32::from(count) * model.code_step();
        }
        if args.spread { detector.spread(spread) } else { Ok(()) }
    })?;
    destination.write(&table)
}
