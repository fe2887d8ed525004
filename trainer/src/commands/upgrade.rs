//! `misfit upgrade`.

use std::path::PathBuf;

use anyhow::Result;

use super::print_lines;
use crate::model::ModelFile;
use crate::output::{Guard, Kind};

/// Write an older model in the format that devices read
///
/// Its scores stay the same, and the lessons that devices stored for it still fit. The other commands
/// do this in memory, so only firmware that reads the file itself needs it.
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  misfit upgrade pump.misfit -o pump.misfit")]
pub struct Args {
    /// The model file
    model: PathBuf,
    /// The model file to write, which may be the same
    #[arg(short, value_name = "MODEL")]
    output: PathBuf,
    #[command(flatten)]
    guard: Guard,
}

pub fn run(args: Args) -> Result<()> {
    let mut file = ModelFile::load(&args.model)?;
    // An older model holds its pace only in the notes, which devices skip.
    if file.notes().pace.is_bursts() {
        file = file.changed(file.contents(), &file.notes())?;
    }
    args.guard.output(&args.output, Kind::MODEL, None::<PathBuf>)?.write(file.bytes())?;
    let model = file.model();
    Ok(print_lines(&[
        ("id", format!("{:08x}, in format version {}", model.id(), model.format_version())),
        ("flash", format!("{} bytes", file.bytes().len())),
        ("RAM", format!("{} bytes", model.ram_bytes())),
    ])?)
}
