//! `misfit capture`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use indicatif::ProgressBar;
use misfit_core::link::{Message, Offer, Settings, Topic};

use super::{Port, positive, require_sensor};
use crate::device::{Board, Recorder, Tally, interrupted};
use crate::output::Output;
use crate::words;

/// Record a board's sensor as CSV
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  misfit capture --port /dev/ttyACM0 --seconds 300 -o normal.csv"
)]
pub struct Args {
    #[command(flatten)]
    port: Port,
    /// The file to write [default: standard output].
    #[arg(short, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    /// How much to record [default: until Ctrl-C].
    #[arg(long, value_parser = positive)]
    seconds: Option<f32>,
    /// The sample rate [default: that of the board's model, or else the sensor's usual one].
    #[arg(long, value_name = "HZ", value_parser = positive)]
    rate: Option<f32>,
    /// The sensor's range, such as 4 for ±4 g [default: as for the rate].
    #[arg(long, value_parser = positive)]
    range: Option<f32>,
}

/// An oscillator is within a tenth or so. Beyond this share, the setting did not take.
const RATE_TOLERANCE: f64 = 0.25;

pub fn run(args: &Args) -> Result<()> {
    let output = args.output.as_ref().map(|path| Output::new::<&Path>(path, [])).transpose()?;
    let mut board = args.port.open()?;
    let (offer, settings) = (board.offer()?, board.choose(args.rate, args.range)?);
    let rate_hz = f64::from(offer.get(settings).context("the board lacks its own settings")?.0);
    let limit = args.seconds.map_or(u64::MAX, |s| (f64::from(s) * rate_hz).round().max(1.0) as u64);

    // What has been recorded is kept however the recording ends.
    let (mut tally, mut ending) = (Tally::default(), Ok(()));
    let mut fill = |out: &mut dyn Write| {
        (tally, ending) = record(&mut board, out, &offer, settings, limit)?;
        Ok(())
    };
    match output {
        Some(output) => output.write_with(fill)?,
        None => fill(&mut BufWriter::new(io::stdout().lock()))?,
    }
    report(&tally, rate_hz);
    ending.context("the recording ended early, and what it had is kept")
}

/// Fails if nothing was recorded or it could not be written. Otherwise tells how it ended.
fn record(
    board: &mut Board,
    out: &mut dyn Write,
    offer: &Offer,
    settings: Settings,
    limit: u64,
) -> Result<(Tally, Result<()>)> {
    let mut recorder = Recorder::new(out, offer, settings)?;
    let progress = ProgressBar::new_spinner();
    board.listen(Topic::Samples(settings))?;
    while recorder.tally.samples < limit && !interrupted() {
        let next = board.recent_status().and_then(|status| require_sensor(&status));
        match next.and_then(|()| board.receive()) {
            Ok(Some(Message::Samples(samples))) => recorder.write(&samples, limit)?,
            Ok(_) => {}
            Err(error) if recorder.tally.samples == 0 => return Err(error),
            Err(error) => return Ok((recorder.tally, Err(error))),
        }
        progress.set_message(format!("{} samples; Ctrl-C stops", recorder.tally.samples));
    }
    ensure!(recorder.tally.samples > 0, "interrupted before the first sample");
    Ok((recorder.tally, Ok(())))
}

fn report(tally: &Tally, rate_hz: f64) {
    let measured = tally.measured_hz();
    eprintln!(
        "Recorded {} ({}) at {} Hz{}; {}.",
        words::count(tally.samples as usize, "sample"),
        words::duration(tally.samples as f64 / rate_hz),
        words::number(rate_hz),
        measured.map(|hz| format!(", measured {} Hz", words::number(hz))).unwrap_or_default(),
        match tally.gaps {
            0 => "none lost".into(),
            gaps => format!("about {} lost in {}", tally.lost, words::count(gaps as usize, "gap")),
        },
    );
    if measured.is_some_and(|hz| (hz / rate_hz - 1.0).abs() > RATE_TOLERANCE) {
        eprintln!(
            "warning: the sensor did not keep to its rate, which the time column assumes; \
             frequencies in this recording are wrong by as much"
        );
    }
}
