//! `misfit reconstruct`.

use std::path::PathBuf;

use anyhow::Result;

use super::destination::Destination;
use super::picture::Picture;
use super::table::{Table, feature_names};
use crate::commands::Data;
use crate::model::ModelFile;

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
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let file = ModelFile::load(&args.model)?;
    let sources = args.data.sources()?;
    let destination =
        Destination::new(args.output.as_deref(), &args.model, &sources, Picture::of(&file))?;

    let model = file.model();
    let with_inputs = matches!(destination, Destination::Png(..));
    let mut table = Table::new(vec![feature_names(&model); 1 + usize::from(with_inputs)].concat());
    table.add_windows(&model, &sources, &args.data.read, |detector, row| {
        let (input, reconstruction) = row.split_at_mut(row.len() - model.feature_count());
        if with_inputs {
            detector.features(input)?;
        }
        detector.reconstruct(reconstruction)
    })?;
    destination.write(&table)
}
