//! `misfit acknowledge`.

use anyhow::{Result, bail};
use misfit_core::link::Order;

use super::{PortWithKey, explain::fault_text, running};

/// Silence a board's alarm until things get worse
///
/// The level stays, and nothing is learned. The alarm comes back if the level rises or something
/// new happens.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  misfit acknowledge --port /dev/ttyACM0")]
pub struct Args {
    #[command(flatten)]
    port: PortWithKey,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let status = board.status()?;
    running(&status)?;
    if let Some(fault) = status.sensor_fault {
        bail!("a board that cannot watch is never silent: {}", fault_text(fault));
    }
    match board.alarms()?.pop().filter(|alarm| alarm.until_ms.is_none()) {
        Some(alarm) => {
            board.order(Order::Acknowledge)?;
            let level = alarm.worst.level.name();
            println!("The alarm is off until things get worse. Its highest level was `{level}`.");
        }
        None => println!("The {} has no alarm.", status.board),
    }
    Ok(())
}
