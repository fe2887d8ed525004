//! `misfit learn`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use misfit_core::Detector;
use misfit_core::link::Order;

use super::carry::{Held, Lesson, read_model};
use super::{PortWithKey, lesson, running};
use crate::commands::print_lines;
use crate::commands::wording::describe;
use crate::device::{Board, REFLASH};
use crate::model::ModelFile;
use crate::output::{Guard, Kind};

/// Have a board add what it sees next to what is normal
///
/// Use it for a blank board, or for a new speed or load. After remounting the sensor, use `relearn`.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit learn --port /dev/ttyACM0\n  \
    misfit learn --port /dev/ttyACM0 --save fan.misfit")]
pub struct Args {
    #[command(flatten)]
    port: PortWithKey,
    /// It always adds, so this changes nothing
    #[arg(long, hide = true)]
    add: bool,
    /// How many windows to take as normal. The machine must be healthy meanwhile [default: until no
    /// new state turns up, or Ctrl-C]
    #[arg(long, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(i64::from(Detector::LEAST_LEARNING_WINDOWS)..))]
    windows: Option<u16>,
    /// Go back to the model as trained instead
    #[arg(long, conflicts_with_all = ["windows", "add"])]
    forget: bool,
    /// Instead, write the model with all that the board has learned
    #[arg(long, value_name = "MODEL", conflicts_with_all = ["windows", "add", "forget"])]
    save: Option<PathBuf>,
    /// With --save, the model that the board runs. One that has a key keeps it secret
    #[arg(long, value_name = "MODEL", requires = "save")]
    model: Option<PathBuf>,
    /// Accept a lesson that looks like a fault. With --save, replace a file that is not a model
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let status = board.status()?;
    running(&status)?;
    if args.forget {
        board.order(Order::Forget)?;
        println!("The {} is back to the model as trained.", status.board);
        Ok(())
    } else if let Some(path) = &args.save {
        save(&mut board, args, path)
    } else {
        let Args { windows, force, .. } = *args;
        lesson::give(&mut board, Order::Learn { windows, force }, windows)
    }
}

fn save(board: &mut Board, args: &Args, path: &Path) -> Result<()> {
    let inputs = args.model.iter().chain(&args.port.key);
    let output = Guard { force: args.force }.output(path, Kind::MODEL, inputs)?;
    let lesson = match Lesson::read(board)? {
        Held::Read(lesson) => lesson,
        Held::Nothing => bail!("the board has learned nothing; teach it with `misfit learn`"),
        Held::Unreadable => bail!("this firmware does not give out what it has learned; {REFLASH}"),
    };
    let file = match &args.model {
        Some(path) => ModelFile::load(path)?,
        None => match read_model(board)? {
            Held::Read(file) => file,
            _ => bail!("this board keeps its model secret; name the file with --model"),
        },
    };
    let taught = lesson.built_into(&file)?;
    output.write(taught.bytes())?;
    Ok(print_lines(&describe(&taught))?)
}
