//! `misfit reconstruct`.

use std::path::PathBuf;

use anyhow::Result;

use super::destination::Destination;
use super::picture::Picture;
use crate::commands::{Data, print_warnings};
use crate::model::ModelFile;
use crate::output::Guard;
use crate::tasks;

/// Write what the model makes of each example; a denoising model denoises it
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit reconstruct digits.misfit noisy.npy -o denoised.png")]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// A .csv or .npy file, or a .png with inputs above reconstructions [default: CSV on standard output]
    #[arg(short = 'o', value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let sources = args.data.sources()?;
    let destination = Destination::new(
        args.output.as_deref(),
        args.guard,
        &args.model,
        &sources,
        Picture::of(&file),
    )?;

    let with_inputs = destination.is_picture();
    let table =
        tasks::reconstruct(&file, &sources, &args.data.read, with_inputs, &mut print_warnings)?;
    destination.write(&table)
}
