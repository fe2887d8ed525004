//! `misfit capture`.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use misfit_core::link::{Message, Offer, Refusal, Settings, Topic};

use super::explain::{ranges, rates};
use super::{Port, positive, require_sensor};
use crate::device::{Board, CaptureStats, Recorder, interrupted};
use crate::output::{Guard, Kind};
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
    #[command(flatten)]
    guard: Guard,
}

/// An oscillator is within a tenth or so. Beyond this share, the setting did not take.
const RATE_TOLERANCE: f64 = 0.25;

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let offer = board.offer()?;
    let settings = choose_settings(args, &offer, &mut board)?;
    let rate_hz = f64::from(offer.get(settings).context("the board lacks its own settings")?.0);
    let limit = args.seconds.map_or(u64::MAX, |s| (f64::from(s) * rate_hz).round().max(1.0) as u64);
    let mut header = Vec::new();
    Recorder::new(&mut header, &offer, settings)?;
    let kind = Kind { name: "a capture", could_write: &|start| is_capture(start, &header) };
    let output =
        args.output.as_ref().map(|path| args.guard.output::<&Path>(path, kind, [])).transpose()?;

    // What has been recorded is kept however the recording ends.
    let (mut stats, mut ending) = (CaptureStats::default(), Ok(()));
    let mut fill = |out: &mut dyn Write| {
        (stats, ending) = record(&mut board, out, &offer, settings, limit)?;
        Ok(())
    };
    match output {
        Some(output) => output.write_with(fill)?,
        None => fill(&mut BufWriter::new(io::stdout().lock()))?,
    }
    report(&stats, rate_hz);
    ending.context("the recording ended early, and what it had is kept")
}

/// Whether a file starts as a capture does: with a stated range, or else with this one's `header`.
fn is_capture(start: &[u8], header: &[u8]) -> bool {
    start.starts_with(b"# full scale: ") && memchr::memmem::find(start, b"\n0.000000,").is_some()
        || start.strip_prefix(header).is_some_and(|rows| rows.starts_with(b"0.000000,"))
}

/// The rate and the range that were asked for. Each defaults to the running model's.
fn choose_settings(args: &Args, offer: &Offer, board: &mut Board) -> Result<Settings> {
    let chosen = offer.choose(args.rate, args.range).map_err(|refusal| match refusal {
        Refusal::Rate => anyhow!("the sensor's rates are {}", rates(offer)),
        _ => anyhow!("the sensor's ranges are {}", ranges(offer)),
    });
    let chosen = chosen.context("the board cannot record like that")?;
    let running = board.status()?.model.ok().and_then(|model| model.settings).unwrap_or(chosen);
    Ok(Settings {
        rate: if args.rate.is_some() { chosen.rate } else { running.rate },
        range: if args.range.is_some() { chosen.range } else { running.range },
    })
}

/// Fails if nothing was recorded or it could not be written. Otherwise tells how it ended.
fn record(
    board: &mut Board,
    out: &mut dyn Write,
    offer: &Offer,
    settings: Settings,
    limit: u64,
) -> Result<(CaptureStats, Result<()>)> {
    let mut recorder = Recorder::new(out, offer, settings)?;
    let progress = ProgressBar::new_spinner();
    board.listen(Topic::Samples(settings))?;
    while recorder.stats.samples < limit && !interrupted() {
        let next = board.recent_status().and_then(|status| require_sensor(&status));
        match next.and_then(|()| board.receive()) {
            Ok(Some(Message::Samples(samples))) => recorder.write(&samples, limit)?,
            Ok(_) => {}
            Err(error) if recorder.stats.samples == 0 => return Err(error),
            Err(error) => return Ok((recorder.stats, Err(error))),
        }
        progress.set_message(format!("{} samples; Ctrl-C stops", recorder.stats.samples));
    }
    ensure!(recorder.stats.samples > 0, "interrupted before the first sample");
    Ok((recorder.stats, Ok(())))
}

fn report(stats: &CaptureStats, rate_hz: f64) {
    let measured = stats.measured_hz();
    eprintln!(
        "Recorded {} ({}) at {} Hz{}; {}.",
        words::count(stats.samples as usize, "sample"),
        words::duration(stats.samples as f64 / rate_hz),
        words::number(rate_hz),
        measured.map(|hz| format!(", measured {} Hz", words::number(hz))).unwrap_or_default(),
        match stats.gaps {
            0 => "none lost".into(),
            gaps => format!("about {} lost in {}", stats.lost, words::count(gaps as usize, "gap")),
        },
    );
    if measured.is_some_and(|hz| (hz / rate_hz - 1.0).abs() > RATE_TOLERANCE) {
        eprintln!(
            "warning: the sensor did not keep to its rate, which the time column assumes; \
             frequencies in this recording are wrong by as much"
        );
    }
}
