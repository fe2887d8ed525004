//! `misfit flash`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::keys;
use crate::device::{Firmware, explain, microbit_v2_offer};
use crate::model::ModelFile;
use crate::output::Output;

/// Install the firmware on a board, with or without a model
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit flash\n  misfit flash fan.misfit -o fan.hex")]
pub struct Args {
    /// The model to start with. Without one the board only records, until one is pushed.
    model: Option<PathBuf>,
    /// The kind of board.
    #[arg(long, value_enum, default_value_t)]
    board: Kind,
    /// Write an Intel HEX file instead of copying it to the board.
    #[arg(short, value_name = "FILE.hex")]
    output: Option<PathBuf>,
    /// The board's USB drive, if it is not found by itself.
    #[arg(long, value_name = "FOLDER", conflicts_with = "output")]
    drive: Option<PathBuf>,
    /// A public key from `misfit keygen`. The board then takes only models signed for it.
    #[arg(long, value_name = "FILE.pub")]
    key: Option<PathBuf>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Kind {
    /// The BBC micro:bit v2.
    #[default]
    MicrobitV2,
}

pub fn run(args: &Args) -> Result<()> {
    let (mut image, offer) = match args.board {
        Kind::MicrobitV2 => (Firmware::MICROBIT_V2.image()?, microbit_v2_offer()),
    };
    if let Some(path) = &args.model {
        let file = ModelFile::load(path)?;
        let model = file.model();
        offer.wire(&model).map_err(|why| anyhow!(explain(why, Some(&model), Some(&offer))))?;
        super::push::warn_of_units(&model, &offer);
        image.set_model(file.bytes())?;
    }
    if let Some(path) = &args.key {
        image.set_key(keys::read_public(path)?)?;
    }
    let hex = image.to_hex()?;

    if let Some(path) = &args.output {
        Output::new(path, args.model.iter().chain(&args.key))?.write(hex.as_bytes())?;
        println!("Wrote {}. Copy it to the board's MICROBIT drive.", path.display());
    } else {
        let drive = args.drive.clone().map_or_else(find_drive, Ok)?;
        copy_to(&drive, &hex)?;
        println!("Copied to {}. The board restarts when it has finished.", drive.display());
    }
    Ok(())
}

/// Where Linux desktops, macOS and Windows put a USB drive.
fn find_drive() -> Result<PathBuf> {
    let user = env::var("USER").unwrap_or_default();
    let parents = [&format!("/media/{user}"), &format!("/run/media/{user}"), "/media", "/Volumes"];
    let mounts =
        parents.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
    let letters = ('D'..='Z').filter(|_| cfg!(windows)).map(|letter| format!("{letter}:\\").into());
    let drives: Vec<_> = mounts.chain(letters).filter(|path| board_id(path).is_some()).collect();
    match &drives[..] {
        [drive] => Ok(drive.clone()),
        [] => bail!(
            "found no MICROBIT drive; plug the board in, name its drive with --drive, \
             or write a file with -o"
        ),
        _ => bail!("found {} micro:bit drives; choose one with --drive", drives.len()),
    }
}

/// The drive's DETAILS.TXT has an identifier that begins with 99 and two digits for the version.
fn board_id(drive: &Path) -> Option<u32> {
    let details = fs::read_to_string(drive.join("DETAILS.TXT")).ok()?;
    details.split_once("Unique ID: 99")?.1.get(..2)?.parse().ok()
}

fn copy_to(drive: &Path, hex: &str) -> Result<()> {
    let name = drive.display();
    let id = board_id(drive).with_context(|| format!("{name} is not a micro:bit's drive"))?;
    ensure!(id >= 3, "{name} is a micro:bit v1, which has another chip; this firmware needs a v2");
    // The drive programs whatever is written to it as it comes, so there is nothing to rename.
    let copy = || {
        let mut file = fs::File::create(drive.join("misfit.hex"))?;
        file.write_all(hex.as_bytes())?;
        file.sync_all()
    };
    copy().with_context(|| format!("cannot copy the firmware to {name}"))
}
