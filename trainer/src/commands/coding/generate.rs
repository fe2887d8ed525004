//! `misfit generate`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use misfit_core::Draw;

use super::destination::Destination;
use super::picture::Picture;
use crate::model::ModelFile;
use crate::output::Guard;
use crate::tasks;

/// Draw new examples from a variational model
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit generate digits.misfit -n 64 -o new.png")]
pub struct Args {
    /// The model file, trained with --kind vae
    model: PathBuf,
    /// How many examples to draw
    #[arg(short = 'n', long, value_name = "N", default_value_t = 16,
          value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,
    /// Draw from the decoder's distribution, in place of giving its mean
    #[arg(long)]
    sample: bool,
    /// The same seed gives the same examples
    #[arg(long, value_name = "N", default_value_t)]
    seed: u32,
    /// A .csv, .npy or .png file [default: CSV on standard output]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    ensure!(
        file.contents().network.variational.is_some(),
        "{} is not variational, so it has no prior to draw from; train it with --kind vae",
        args.model.display()
    );
    let destination =
        Destination::new(args.output.as_deref(), args.guard, &args.model, &[], Picture::of(&file))?;

    let draw = if args.sample { Draw::Sample } else { Draw::Mean };
    destination.write(&tasks::generate(&file, args.count, draw, args.seed)?)
}
