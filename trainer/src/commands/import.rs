//! `misfit import`.

use std::path::PathBuf;

use anyhow::Result;

use super::train::summarise;
use super::{Data, warn};
use crate::fit::imported::Imported;
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::progress::ignore;
use crate::tasks::{self, ImportOptions};

/// Make a model of an autoencoder from TFLite or ONNX, calibrated on normal data
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  misfit import network.onnx normal.csv -o pump.misfit\n  \
                        misfit import spectra.onnx normal.csv --front-end blank.misfit -o pump.misfit")]
pub struct Args {
    /// A .tflite or .onnx file, or C source with one as an array
    network: PathBuf,
    /// The model file to write
    #[arg(short = 'o', value_name = "MODEL")]
    model: PathBuf,
    /// The network takes this model's features, as `misfit features` prints them
    #[arg(long, value_name = "MODEL")]
    front_end: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    options: ImportOptions,
    #[command(flatten)]
    data: Data,
}

pub fn run(args: Args) -> Result<()> {
    let network = Imported::read(&args.network, args.options.window.map(usize::from))?;
    let front_end = args.front_end.as_deref().map(ModelFile::load).transpose()?;
    let sources = args.data.sources()?;
    let files = [Some(args.network.as_path()), args.front_end.as_deref()];
    let inputs = sources.iter().map(|source| source.path()).chain(files).flatten();
    let output = args.guard.output(&args.model, Kind::MODEL, inputs)?;
    let dataset =
        tasks::read_for_import(front_end.as_ref(), &sources, &args.data.read, &mut ignore)?;
    warn(&dataset.warnings);

    let parts = (&network, front_end.as_ref());
    let trained = tasks::import(parts, &dataset, &args.options, args.guard.force, &mut ignore)?;
    output.write(trained.file.bytes())?;
    summarise(&dataset, &trained)
}
