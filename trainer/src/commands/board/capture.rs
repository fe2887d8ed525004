//! `misfit capture`.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use indicatif::ProgressBar;
use misfit_core::link::{
    Message, Offer, Refusal, Samples, SensorFault, Settings, Topic, rates_agree, true_rate,
};

use super::explain::{fault_text, ranges, rates};
use super::{PortWithKey, positive};
use crate::device::{Board, CaptureStats, Recorder, interrupted};
use crate::output::{Guard, Kind, Output};
use crate::words;

/// A sensor's rate is timed over this long before the first row is written.
const TIMING_SECONDS: f64 = 3.0;

/// Record a board's sensor as CSV
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  misfit capture --port /dev/ttyACM0 --seconds 300 -o normal.csv"
)]
pub struct Args {
    #[command(flatten)]
    port: PortWithKey,
    /// The file to write [default: standard output].
    #[arg(short, value_name = "FILE.csv")]
    output: Option<PathBuf>,
    /// How much to record [default: until Ctrl-C].
    #[arg(long, value_parser = positive)]
    seconds: Option<f32>,
    /// Record the sensor that has this channel, such as `sound` [default: the model's sensor].
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// The sample rate [default: that of the board's model, or else the sensor's usual one].
    #[arg(long, value_name = "HZ", value_parser = positive)]
    rate: Option<f32>,
    /// The sensor's range, such as 4 for ±4 g [default: as for the rate].
    #[arg(long, value_parser = positive)]
    range: Option<f32>,
    /// Replace a file that exists, even an earlier recording.
    #[arg(long)]
    force: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let (sensor, mut offer) = choose_sensor(args, &mut board)?;
    let settings = choose_settings(args, sensor, &offer, &mut board)?;
    // The link streams only a board's first sensor.
    let topic =
        if sensor == 0 { Topic::Samples(settings) } else { Topic::Bursts { sensor, settings } };
    let rate_hz = f64::from(offer.get(settings).context("the board lacks its own settings")?.0);
    let limit = args.seconds.map_or(u64::MAX, |s| (f64::from(s) * rate_hz).round().max(1.0) as u64);
    let output = args.output.as_deref().map(|path| new_file(path, args)).transpose()?;

    board.listen(topic)?;
    let resets = board.resets();
    let first = FirstBatches::take(
        &mut board,
        &offer,
        settings,
        limit.min((TIMING_SECONDS * rate_hz) as u64),
    )?;
    let stated_hz = first.true_rate(rate_hz as f32);
    offer.rates_hz[usize::from(settings.rate)] = stated_hz;

    // What has been recorded is kept however the recording ends.
    let (mut stats, mut ending) = (CaptureStats::default(), first.ending);
    let mut fill = |out: &mut dyn Write| {
        let mut recorder = Recorder::new(out, &offer, settings)?;
        let written = first
            .batches
            .iter()
            .try_for_each(|it| recorder.write(it, limit).context("cannot write"));
        let so_far = std::mem::replace(&mut ending, Ok(())).and(written);
        ending = so_far.and_then(|()| record(&mut board, &mut recorder, limit, |_| ()));
        stats = recorder.stats;
        if stats.samples == 0 { std::mem::replace(&mut ending, Ok(())) } else { Ok(()) }
    };
    match output {
        Some(output) => output.write_file_with(|file| fill(&mut WholeWrites(file)))?,
        None => fill(&mut io::stdout().lock())?,
    }
    report(&stats, stated_hz.into(), board.resets() - resets);
    ending.context("the recording ended early, and what it had is kept")
}

/// A recording cannot be made again, so not even an earlier capture is replaced unasked.
fn new_file(path: &Path, args: &Args) -> Result<Output> {
    let is_taken = path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    ensure!(
        args.force || !is_taken,
        "{} exists and would be lost; write to another file, or give --force",
        path.display()
    );
    let kind = Kind { name: "empty", could_write: &|_| false };
    Guard { force: args.force }.output(path, kind, &args.port.key)
}

/// The start of a recording, held back until it has shown the rate for the time column.
struct FirstBatches {
    batches: Vec<Samples>,
    stats: CaptureStats,
    ending: Result<()>,
}

impl FirstBatches {
    /// Fails if no sample comes.
    fn take(board: &mut Board, offer: &Offer, settings: Settings, samples: u64) -> Result<Self> {
        let (mut timer, mut batches) = (Recorder::new(io::sink(), offer, settings)?, Vec::new());
        let ending = record(board, &mut timer, samples.max(1), |batch| batches.push(batch));
        if batches.is_empty() {
            return Err(ending.err().unwrap_or(anyhow!("interrupted before the first sample")));
        }
        Ok(Self { batches, stats: timer.stats, ending })
    }

    fn true_rate(&self, nominal_hz: f32) -> f32 {
        let measured_hz = self.stats.measured_hz().filter(|_| self.stats.is_well_timed());
        measured_hz.map_or(nominal_hz, |hz| true_rate(hz as f32, nominal_hz))
    }
}

/// A file that takes each write whole or not at all, so that a full disk leaves no torn row.
struct WholeWrites<'a>(&'a File);

impl Write for WholeWrites<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A pipe has no position, and nothing to cut back.
        let before = self.0.stream_position();
        let written = self.0.write_all(bytes);
        if let (Err(_), Ok(before)) = (&written, before) {
            _ = self.0.set_len(before);
        }
        written.map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The first sensor that can do what the flags ask. Without any, it is the running model's.
fn choose_sensor(args: &Args, board: &mut Board) -> Result<(u8, Offer)> {
    let has_channel = |offer: &Offer| {
        let named =
            |wanted: &String| offer.channels.iter().any(|it| it.eq_ignore_ascii_case(wanted));
        args.channel.as_ref().is_none_or(named)
    };
    // A model states no settings if it takes another sensor than the first.
    let takes_another = board.status()?.model.is_ok_and(|model| model.settings.is_none());
    let has_flags = args.channel.is_some() || args.rate.is_some() || args.range.is_some();
    let mut offers = board.offers()?;
    let passed_over = (takes_another && !has_flags).then(|| offers[0].clone());
    let suits = |offer: &Offer| {
        has_channel(offer)
            && offer.choose(args.rate, args.range).is_ok()
            && passed_over.as_ref() != Some(offer)
    };
    let Some(sensor) = offers.iter().position(suits).or(offers.iter().position(has_channel)) else {
        let names = Vec::from_iter(offers.iter().flat_map(|offer| &offer.channels));
        bail!("the board has no such channel; it has {}", words::list(&names));
    };
    Ok((sensor as u8, offers.swap_remove(sensor)))
}

/// The rate and the range that were asked for. Each defaults to the running model's.
fn choose_settings(args: &Args, sensor: u8, offer: &Offer, board: &mut Board) -> Result<Settings> {
    let chosen = offer.choose(args.rate, args.range).map_err(|refusal| match refusal {
        Refusal::Rate => anyhow!("the sensor's rates are {}", rates(offer)),
        _ => anyhow!("the sensor's ranges are {}", ranges(offer)),
    });
    let chosen = chosen.context("the board cannot record like that")?;
    let running = board.status()?.model.ok().and_then(|model| model.settings);
    let running = running.filter(|_| sensor == 0).unwrap_or(chosen);
    Ok(Settings {
        rate: if args.rate.is_some() { chosen.rate } else { running.rate },
        range: if args.range.is_some() { chosen.range } else { running.range },
    })
}

/// Records until there are `limit` samples, or Ctrl-C. Each batch then goes to `on_batch`.
fn record(
    board: &mut Board,
    recorder: &mut Recorder<impl Write>,
    limit: u64,
    mut on_batch: impl FnMut(Samples),
) -> Result<()> {
    let progress = ProgressBar::new_spinner();
    while recorder.stats.samples < limit && !interrupted() {
        match (board.recent_status()?.sensor_fault, board.receive()?) {
            // Samples at the wrong rate can be recorded, and the report tells of it.
            (Some(fault), _) if !matches!(fault, SensorFault::WrongRate { .. }) => {
                bail!(fault_text(fault))
            }
            (_, Some(Message::Samples(samples))) => {
                recorder.write(&samples, limit).context("cannot write")?;
                on_batch(samples);
            }
            _ => {}
        }
        progress.set_message(format!("{} samples; Ctrl-C stops", recorder.stats.samples));
    }
    Ok(())
}

fn report(stats: &CaptureStats, rate_hz: f64, resets: u32) {
    let measured = stats.measured_hz();
    eprintln!(
        "Recorded {} ({}) at {} Hz{}{}; {}.",
        words::count(stats.samples as usize, "sample"),
        words::duration(stats.samples as f64 / rate_hz),
        words::number(rate_hz),
        measured.map(|hz| format!(", measured {} Hz", words::number(hz))).unwrap_or_default(),
        if stats.pauses > 0 { format!(" in {} bursts", stats.pauses + 1) } else { String::new() },
        // Each reset makes a gap too.
        match (stats.gaps.saturating_sub(resets.into()), resets) {
            (0, 0) => "none lost".into(),
            (0, _) => "none lost while the board ran".into(),
            (gaps, _) =>
                format!("about {} lost in {}", stats.lost, words::count(gaps as usize, "gap")),
        },
    );
    if resets > 0 {
        eprintln!(
            "warning: the board reset {}, and each time the recording has a gap of unknown length; \
             check its power",
            words::count(resets as usize, "time")
        );
    }
    if measured.is_some_and(|hz| stats.is_well_timed() && !rates_agree(hz as f32, rate_hz as f32)) {
        eprintln!(
            "warning: the sensor did not keep to its rate, which the time column assumes; \
             frequencies in this recording are wrong by as much"
        );
    }
}
