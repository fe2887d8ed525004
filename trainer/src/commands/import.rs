//! `misfit import`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::train::summarise;
use super::{Data, warn};
use crate::output::Output;
use crate::train::{self, Corpus, Features, SignalOptions, Target};
use crate::{calibrate, import};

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
    data: Data,
    #[command(flatten)]
    alarm: calibrate::Options,
    #[command(flatten)]
    target: Target,
}

pub fn run(args: Args) -> Result<()> {
    let network = import::read(&args.network)?;
    let sources = args.data.sources()?;
    let inputs = sources.iter().flat_map(|source| &source.path).chain([&args.network]);
    let output = Output::for_model(&args.model, inputs)?;
    let corpus = Corpus::read(&sources, &args.data.read)?;
    warn(&corpus.warnings);

    let (values, channels) = (network.encoder[0].weights.ncols(), corpus.layout.count);
    ensure!(
        values.is_multiple_of(channels),
        "the network takes {values} values, which is no whole number of rows of {channels} \
         columns; choose its columns with --columns"
    );
    let window = Some(u16::try_from(values / channels)?);
    let signal = SignalOptions { window, hop: args.hop, features: Features::Raw, ..<_>::default() };
    let options =
        train::Options { signal, alarm: args.alarm, target: args.target, ..<_>::default() };
    let trained = train::train(&corpus, &options, Some(&network), &mut |_| ())?;
    output.write(trained.file.bytes())?;
    summarise(&corpus, &trained)
}
