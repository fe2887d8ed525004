//! `misfit flash`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::builder::{PossibleValue, PossibleValuesParser};
use misfit_core::link::{Offer, Settings};

use super::carry::{Belongings, Carried, Held, fill};
use super::explain::{in_words, require_wiring};
use super::{keys, suitability::check_unit, suitability::require_trigger};
use crate::device::{Board, FlashOutcome, REAL, RealBoard, Silent, offer_for};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};
use crate::plan::SensorFacts;
use crate::{tasks, words};

/// Install the firmware on a board, with or without a model
///
/// A board that is in service keeps its model, what it has learned, its alarms and its key.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit flash\n  misfit flash fan.misfit -o fan.hex")]
pub struct Args {
    /// The model to start with [default: the board's own, or a blank one that learns at its buttons].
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
    /// A public key from `misfit keygen`. The board then takes only signed models and orders.
    #[arg(long, value_name = "FILE.pub")]
    key: Option<PathBuf>,
    /// The board's serial port, to read what it holds [default: that of its drive; with -o, none].
    #[arg(long)]
    port: Option<String>,
    /// Keep nothing of what the board holds.
    #[arg(long, conflicts_with = "port")]
    erase: bool,
    /// Go on although something cannot be kept, or the output file is of another kind.
    #[arg(long)]
    force: bool,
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
    let given = args.model.as_deref().map(ModelFile::load).transpose()?;
    let key = args.key.as_deref().map(keys::read_public).transpose()?;
    let (guard, inputs) = (Guard { force: args.force }, args.model.iter().chain(&args.key));
    let output =
        args.output.as_ref().map(|path| guard.output(path, INTEL_HEX, inputs)).transpose()?;
    let find_drive = || args.drive.clone().map_or_else(|| only_drive(board), Ok);
    let drive = output.is_none().then(find_drive).transpose()?;
    drive.iter().try_for_each(|drive| board.check_drive(drive))?;

    let held = read_belongings(args, board, drive.as_deref())?;
    let offers = (board.offers)();
    let file = match (given, &held.model) {
        (Some(file), _) => file,
        (None, Held::Read(file)) => file.clone(),
        (None, _) => blank_model(&offers[0])?,
    };
    let (model, offer) = (file.model(), offer_for(&file.model(), &offers));
    require_trigger(&file)?;
    require_wiring(&model, offer)?;
    check_unit(&file, offer)?;
    let Carried { kept, lost } = fill(&mut image, &file, key, &held, args.model.is_some())
        .map_err(|error| in_words(error, Some(&model), None))?;
    ensure!(
        lost.is_empty() || args.force,
        "the board would lose {}. Give --force to go on without",
        lost.join("; and ")
    );
    let hex = image.to_hex()?;

    if let (Some(output), Some(path)) = (output, &args.output) {
        output.write(hex.as_bytes())?;
        println!("Wrote {}. Copy it to the board's {} drive.", path.display(), board.drive_label);
    } else if let Some(drive) = drive {
        let (outcome, name) = (board.copy_to(&drive, &hex)?, drive.display());
        if outcome == FlashOutcome::Programmed {
            println!("Copied to {name}. The firmware is installed.");
        } else {
            println!("Copied to {name}. The board restarts when it has finished.");
            eprintln!("warning: the drive has not come back; once it has, FAIL.TXT means failure");
        }
    }
    if !kept.is_empty() {
        println!("The board keeps {}.", words::list(&kept));
    }
    if model.is_blank() && !matches!(&held.lesson, Held::Read(lesson) if lesson.fits(&file)) {
        println!(
            "It knows nothing yet. Hold button A, run the machine through its normal states, and \
             press A again."
        );
    }
    Ok(())
}

/// What the board holds, which programming it erases.
fn read_belongings(args: &Args, board: &RealBoard, drive: Option<&Path>) -> Result<Belongings> {
    let port = match (&args.port, drive) {
        (Some(port), _) => Some(port.clone()),
        (None, Some(drive)) if !args.erase => board.port_of(drive),
        (None, _) => return Ok(Belongings::default()),
    };
    let opened = port.context("found no serial port of this board; name it with --port");
    let answered = opened.and_then(|port| Board::open(&port)).and_then(|mut board| {
        board.status()?;
        Ok(board)
    });
    match answered {
        Ok(mut board) => Belongings::read(&mut board),
        // The port is known to be this board's, so it runs another program, as a new one does.
        Err(error) if error.is::<Silent>() && args.port.is_none() => Ok(Belongings::default()),
        Err(_) if args.force => Ok(Belongings::default()),
        Err(error) => {
            Err(error.context("cannot tell what the board holds, so it takes --erase to flash it"))
        }
    }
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
    tasks::blank(&sensor, &<_>::default())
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
