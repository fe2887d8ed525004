//! The commands that need firmware.

mod acknowledge;
mod alarms;
mod capture;
mod carry;
mod emulate;
mod explain;
mod flash;
mod keys;
mod learn;
mod lesson;
mod monitor;
mod push;
mod relearn;
mod suitability;
mod virtual_board;

use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::Subcommand;
use misfit_core::link::{BoardStatus, Refusal, Running};

use self::explain::{explain, in_words};
use crate::device::Board;

#[derive(Subcommand)]
pub enum Command {
    Emulate(emulate::Args),
    Flash(flash::Args),
    Capture(capture::Args),
    Push(push::Args),
    Monitor(monitor::Args),
    Alarms(alarms::Args),
    Acknowledge(acknowledge::Args),
    Learn(learn::Args),
    Relearn(relearn::Args),
    VirtualBoard(virtual_board::Args),
    Keygen(keys::KeygenArgs),
    Sign(keys::SignArgs),
}

impl Command {
    pub fn run(self) -> Result<()> {
        let result = match self {
            Self::Emulate(args) => emulate::run(&args),
            Self::Flash(args) => flash::run(&args),
            Self::Capture(args) => capture::run(&args),
            Self::Push(args) => push::run(&args),
            Self::Monitor(args) => monitor::run(&args),
            Self::Alarms(args) => alarms::run(&args),
            Self::Acknowledge(args) => acknowledge::run(&args),
            Self::Learn(args) => learn::run(&args),
            Self::Relearn(args) => relearn::run(&args),
            Self::VirtualBoard(args) => virtual_board::run(&args),
            Self::Keygen(args) => keys::keygen(&args),
            Self::Sign(args) => keys::sign(&args),
        };
        // A command that knows the model or the sensor has already explained its refusals.
        result.map_err(|error| in_words(error, None, None))
    }
}

#[derive(clap::Args)]
struct Port {
    /// The board's serial port, such as /dev/ttyACM0 or COM3
    #[arg(long)]
    port: String,
}

impl Port {
    fn open(&self) -> Result<Board> {
        Board::open(&self.port)
    }
}

/// The port of a command that may give orders.
#[derive(clap::Args)]
struct PortWithKey {
    #[command(flatten)]
    port: Port,
    /// The secret key from `misfit keygen`, for a board that was flashed with a key
    #[arg(long, value_name = "FILE")]
    key: Option<PathBuf>,
}

impl PortWithKey {
    fn open(&self) -> Result<Board> {
        let secret_key = self.key.as_deref().map(keys::read_secret).transpose()?;
        let mut board = self.port.open()?;
        board.secret_key = secret_key;
        Ok(board)
    }
}

/// The model that the board runs, or an error that says why it runs none.
fn running(status: &BoardStatus) -> Result<Running> {
    match status.model {
        Ok(running) => Ok(running),
        Err(Refusal::NoModel) => bail!(explain(Refusal::NoModel, None, None)),
        Err(refusal) => bail!("the board refused its model: {}", explain(refusal, None, None)),
    }
}

fn positive(text: &str) -> Result<f32, &'static str> {
    let number = text.parse().ok().filter(|number: &f32| number.is_finite() && *number > 0.0);
    number.ok_or("expected a number above 0")
}
