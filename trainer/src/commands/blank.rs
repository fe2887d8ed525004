//! `misfit blank`.

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::Result;

use super::flags::size;
use super::wording::describe;
use super::{print_lines, usage};
use crate::calibrate::AbsoluteLimit;
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::plan::{SensorFacts, SignalOptions};
use crate::tasks::{self, BlankOptions};

/// Write a model that knows nothing yet, for a device or `misfit adapt` to teach
#[derive(Debug, clap::Args)]
#[command(
    after_help = "Example:\n  misfit blank --channels x,y,z --rate 400 --full-scale 4 -o blank.misfit"
)]
pub(super) struct Args {
    /// The model file to write
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    guard: Guard,
    #[command(flatten)]
    design: Design,
}

/// The flags that describe the model.
#[derive(Debug, clap::Args)]
pub struct Design {
    /// The channels' names, or how many there are
    #[arg(long, value_name = "NAME,…|COUNT", value_delimiter = ',', required = true)]
    channels: Vec<String>,
    /// Samples a second
    #[arg(long, value_name = "HZ")]
    rate: f32,
    /// The largest reading, either way from zero: 4 for an accelerometer set to ±4 g, 1 for a WAV file
    #[arg(long, value_name = "F")]
    full_scale: f32,
    /// The working memory to fill with states, such as 8K [default: enough for 16]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    ram: Option<usize>,
    /// The sensor sleeps between bursts of samples, so the alarm and the levels count bursts
    #[arg(long)]
    bursts: bool,
    /// Absolute limits in a feature's own unit, such as velocity=2.8,4.5
    #[arg(long = "limit", value_name = "NAME=WARNING,DANGER")]
    limits: Vec<AbsoluteLimit>,
    #[command(flatten)]
    signal: SignalOptions,
}

pub(super) fn run(args: Args) -> Result<()> {
    let output = args.guard.output(&args.output, Kind::MODEL, None::<PathBuf>)?;
    let file = model(&args.design)?;
    output.write(file.bytes())?;
    Ok(print_lines(&describe(&file))?)
}

/// The blank model.
pub fn model(args: &Design) -> Result<ModelFile> {
    let names = Vec::from_iter(args.channels.iter().map(|name| name.trim().to_owned()));
    let distinct = names.iter().filter(|name| !name.is_empty()).map(|name| name.to_lowercase());
    if HashSet::<String>::from_iter(distinct).len() < names.len() {
        return Err(usage("each of the --channels needs a name of its own"));
    }
    let (channels, names) = match names.concat().parse() {
        Ok(count) if names.len() == 1 => (count, Vec::new()),
        _ => (names.len(), names),
    };
    let sensor = SensorFacts { names, channels, rate_hz: args.rate, full_scale: args.full_scale };
    let (signal, limits) = (args.signal.clone(), args.limits.clone());
    tasks::blank(&sensor, &BlankOptions { signal, ram: args.ram, bursts: args.bursts, limits })
}
