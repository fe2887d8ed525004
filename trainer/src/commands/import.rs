//! `misfit import`.

use std::path::PathBuf;

use anyhow::Result;

use super::train::summarise;
use super::{Data, warn};
use crate::calibrate::AlarmOptions;
use crate::data::Dataset;
use crate::fit::imported;
use crate::output::{Guard, Kind};
use crate::plan::Target;
use crate::progress::ignore;
use crate::tasks::{self, ImportOptions};

/// Make a model of a dense autoencoder from TFLite or ONNX, calibrated on normal data
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit import network.onnx normal.csv -o pump.misfit")]
pub struct Args {
    /// A .tflite or .onnx file
    network: PathBuf,
    /// The model file to write
    #[arg(short = 'o', value_name = "MODEL")]
    model: PathBuf,
    /// If the network takes a window of rows, the rows from one to the next [default: half a window]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    hop: Option<u32>,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    data: Data,
    #[command(flatten)]
    alarm: AlarmOptions,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Result<()> {
    let network = imported::read(&args.network)?;
    let sources = args.data.sources()?;
    let inputs = sources.iter().flat_map(|source| source.path()).chain([args.network.as_path()]);
    let output = args.guard.output(&args.model, Kind::MODEL, inputs)?;
    let dataset = Dataset::read(&sources, &args.data.read, &mut ignore)?;
    warn(&dataset.warnings);

    let options = ImportOptions { hop: args.hop, alarm: args.alarm, target: args.target };
    let trained = tasks::import(&network, &dataset, &options, &mut ignore)?;
    output.write(trained.file.bytes())?;
    summarise(&dataset, &trained)
}
