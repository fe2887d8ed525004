//! `misfit relearn`.

use anyhow::{Result, ensure};
use misfit_core::link::Order;

use super::{PortWithKey, lesson, running};

/// Have a board move all that it knows, after its sensor was remounted
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit relearn --port /dev/ttyACM0")]
pub struct Args {
    #[command(flatten)]
    port: PortWithKey,
    /// How many windows to take as normal. The machine must be healthy meanwhile
    #[arg(long, value_name = "N", default_value_t = 40, value_parser = clap::value_parser!(u16).range(2..))]
    windows: u16,
    /// Accept a lesson that looks like a fault
    #[arg(long)]
    force: bool,
}

pub fn run(&Args { ref port, windows, force }: &Args) -> Result<()> {
    let mut board = port.open()?;
    let is_blank = running(&board.status()?)?.is_blank;
    ensure!(!is_blank, "the board knows nothing yet; teach it with `misfit learn`");
    lesson::give(&mut board, Order::Relearn { windows, force }, Some(windows))
}
