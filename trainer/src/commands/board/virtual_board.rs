//! `misfit virtual-board`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::explain::{in_words, require_wiring};
use super::suitability::require_trigger;
use super::{keys, positive};
use crate::commands::{Data, warn};
use crate::data::Recording;
use crate::device::{Firmware, Replay, VirtualBoard};
use crate::model::ModelFile;
use crate::stream;

/// Start an emulated board that replays recordings, to try all this without hardware
#[derive(clap::Args)]
#[command(after_help = "Its sensor plays DATA over and over. It prints its serial port, for the \
    --port of the other commands.\n\n\
    Example:\n  misfit virtual-board examples/wrist-imu/train --speed 20")]
pub struct Args {
    #[command(flatten)]
    data: Data,
    /// The model to start with, as if flashed.
    #[arg(long)]
    model: Option<PathBuf>,
    /// A public key, as for `flash`.
    #[arg(long, value_name = "FILE.pub")]
    key: Option<PathBuf>,
    /// Play this many times as fast as the recordings were made.
    #[arg(long, default_value_t = 1.0, value_parser = positive)]
    speed: f32,
}

pub fn run(args: &Args) -> Result<()> {
    let (sources, mut read) = (args.data.sources()?, args.data.read.clone());
    let file = args.model.as_deref().map(ModelFile::load).transpose()?;
    // A sensor gives readings, so the files need the scale that the model would give them.
    if let (Some(file), Some(first)) =
        (&file, sources.first().filter(|it| it.path().is_some_and(Path::is_file)))
    {
        let as_scored = Recording::open(first, &read, Some(&stream::wanted_by(&file.model())));
        read.scale = as_scored.map_or(read.scale, |it| it.layout().scale.map(|it| it.factor));
    }
    let replay = Replay::read(&sources, &read)?;
    warn(&replay.warnings);
    let mut image = Firmware::VIRTUAL_BOARD.image()?;
    image.set_recording(replay.pack(args.speed)?)?;
    if let Some(file) = &file {
        let model = file.model();
        require_trigger(file)?;
        require_wiring(&model, &replay.offer)?;
        image.set_model(file.bytes()).map_err(|error| in_words(error, Some(&model), None))?;
    }
    if let Some(path) = &args.key {
        image.set_key(keys::read_public(path)?)?;
    }
    let board = VirtualBoard::start(&image, &[])?;
    println!("{}", board.port);
    eprintln!("The virtual board is running. Use it from another terminal; Ctrl-C stops it.");
    board.wait()
}
