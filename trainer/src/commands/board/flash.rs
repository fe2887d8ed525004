//! `misfit flash`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValue, PossibleValuesParser};
use misfit_core::link::{Offer, Settings};

use super::explain::{in_words, require_wiring};
use super::{keys, push::warn_of_units};
use crate::device::{FlashOutcome, REAL, RealBoard, offer_for};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::plan::{SensorFacts, SignalOptions};
use crate::tasks;

/// Install the firmware on a board, with or without a model
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit flash\n  misfit flash fan.misfit -o fan.hex")]
pub struct Args {
    /// The model to start with. Without one the board gets a blank one, and learns at its buttons.
    model: Option<PathBuf>,
    /// The kind of board.
    #[arg(long, value_parser = board_names(), default_value = REAL[0].name)]
    board: String,
    /// Write an Intel HEX file instead of copying it to the board.
    #[arg(short, value_name = "FILE.hex")]
    output: Option<PathBuf>,
    /// The board's USB drive, if it is not found by itself.
    #[arg(long, value_name = "FOLDER", conflicts_with = "output")]
    drive: Option<PathBuf>,
    /// A public key from `misfit keygen`. The board then takes only models signed for it.
    #[arg(long, value_name = "FILE.pub")]
    key: Option<PathBuf>,
    #[command(flatten)]
    guard: Guard,
}

const INTEL_HEX: Kind = Kind {
    name: "an Intel HEX file",
    could_write: &|start| {
        let text = String::from_utf8_lossy(start);
        text.lines().next().is_some_and(|line| ihex::Record::from_record_string(line).is_ok())
    },
};

fn board_names() -> PossibleValuesParser {
    let names = REAL.iter().map(|real| PossibleValue::new(real.name).help(real.board.title));
    PossibleValuesParser::new(names)
}

pub fn run(args: &Args) -> Result<()> {
    let firmware = REAL.iter().find(|real| real.name == args.board).context("no such board")?;
    let (mut image, board) = (firmware.image()?, &firmware.board);
    if let Some(path) = &args.model {
        let file = ModelFile::load(path)?;
        let (model, offers) = (file.model(), (board.offers)());
        let offer = offer_for(&model, &offers);
        require_wiring(&model, offer)?;
        warn_of_units(&model, offer);
        image.set_model(file.bytes()).map_err(|error| in_words(error, Some(&model), None))?;
    } else {
        image.set_model(blank_model(&(board.offers)()[0])?.bytes())?;
    }
    if let Some(path) = &args.key {
        image.set_key(keys::read_public(path)?)?;
    }
    image.erase_alarms();
    let hex = image.to_hex()?;

    if let Some(path) = &args.output {
        args.guard
            .output(path, INTEL_HEX, args.model.iter().chain(&args.key))?
            .write(hex.as_bytes())?;
        println!("Wrote {}. Copy it to the board's {} drive.", path.display(), board.drive_label);
    } else {
        let drive = args.drive.clone().map_or_else(|| only_drive(board), Ok)?;
        let (outcome, name) = (board.copy_to(&drive, &hex)?, drive.display());
        if outcome == FlashOutcome::Programmed {
            println!("Copied to {name}. The firmware is installed.");
        } else {
            println!("Copied to {name}. The board restarts when it has finished.");
            eprintln!("warning: the drive has not come back; once it has, FAIL.TXT means failure");
        }
    }
    if args.model.is_none() {
        println!(
            "It knows nothing yet. Hold button A, run the machine through its normal states, and \
             press A again."
        );
    }
    Ok(())
}

/// A model that knows nothing yet, for every channel of a sensor at its default settings.
fn blank_model(offer: &Offer) -> Result<ModelFile> {
    let (rate_hz, range) = offer.get(Settings::default()).context("the sensor has no settings")?;
    let sensor = SensorFacts {
        names: offer.channels.iter().map(|name| name.as_str().into()).collect(),
        channels: offer.channels.len(),
        rate_hz,
        full_scale: range.full_scale.context("the sensor has no full scale")?,
    };
    tasks::blank(&sensor, &SignalOptions::default(), None)
}

fn only_drive(board: &RealBoard) -> Result<PathBuf> {
    let label = board.drive_label;
    match &board.find_drives()[..] {
        [drive] => Ok(drive.clone()),
        [] => bail!(
            "found no {label} drive; plug the board in, name its drive with --drive, \
             or write a file with -o"
        ),
        drives => bail!("found {} {label} drives; choose one with --drive", drives.len()),
    }
}
