//! `misfit learn`.

use anyhow::{Result, bail, ensure};
use indicatif::ProgressBar;
use misfit_core::Status;
use misfit_core::link::{Baseline, Message, Request, Topic};

use super::{Port, require_sensor, running};
use crate::device::interrupted;
use crate::words;

/// Windows with a sensor fault do not count towards a lesson. After a whole default lesson's worth
/// of them in a row, it is not going to end.
const MOST_FAULTS: u32 = 40;
/// A gain of one, in the 16 fraction bits that a board reports it with.
const UNIT_GAIN: f64 = 65536.0;

/// Have a board take its next windows as normal, as after remounting
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit learn --port /dev/ttyACM0\n  \
    misfit learn --port /dev/ttyACM0 --forget")]
pub struct Args {
    #[command(flatten)]
    port: Port,
    /// How many windows to take as normal. The machine must be healthy meanwhile.
    #[arg(long, value_name = "N", default_value_t = 40)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..))]
    windows: u16,
    /// Go back to the model as trained instead.
    #[arg(long, conflicts_with = "windows")]
    forget: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let status = board.status()?;
    running(&status)?;
    if args.forget {
        board.request(&Request::Forget)?;
        println!("The {} is back to the model as trained.", status.board);
        return Ok(());
    }

    require_sensor(&status)?;
    board.listen(Topic::Verdicts)?;
    board.request(&Request::Learn { windows: args.windows })?;
    let mut status = board.status()?;
    let progress = ProgressBar::new(args.windows.into());
    let mut faults_in_a_row = 0;
    while running(&status)?.baseline == Baseline::Learning {
        ensure!(!interrupted(), "interrupted; the board goes on learning unless told to --forget");
        if let Some(Message::Verdict { verdict, .. }) = board.receive()? {
            if verdict.status == Status::Learning {
                progress.inc(1);
                faults_in_a_row = 0;
            } else if verdict.status != Status::Ok {
                faults_in_a_row += 1;
                ensure!(
                    faults_in_a_row < MOST_FAULTS,
                    "{MOST_FAULTS} windows in a row were `{}` and do not count; check the sensor, \
                     or if readings are out of range, capture and train again. The board goes on \
                     learning unless told to --forget",
                    verdict.status.name()
                );
            }
        }
        let before = std::mem::replace(&mut status, board.recent_status()?);
        ensure!(status.uptime_ms >= before.uptime_ms, "the board reset while learning; try again");
        require_sensor(&status)?;
    }
    progress.finish_and_clear();
    let model = running(&status)?;
    match model.baseline {
        Baseline::Learned => println!(
            "The {} has learned and saved a new baseline. Its threshold is {} times the trained one.",
            status.board,
            words::number(UNIT_GAIN / f64::from(model.gain))
        ),
        Baseline::Unsaved => bail!("the board has learned, but its flash did not keep the result"),
        _ => bail!("the board stopped learning, as it does when button B is held; try again"),
    }
    Ok(())
}
