//! `misfit alarms`.

use std::fs;
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use misfit_core::link::Refusal;
use serde::Serialize;

use super::Port;
use crate::device::{KeptAlarm, Refused};
use crate::output::{Guard, Kind};
use crate::words;

/// List the alarms that a board has kept, and save their raw windows
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit alarms --port /dev/ttyACM0\n  \
    misfit alarms --port /dev/ttyACM0 --save alarms")]
pub struct Args {
    #[command(flatten)]
    port: Port,
    /// Write each alarm's window into this folder, as a file for `score`, `eval` or `train`.
    #[arg(long, value_name = "DIR")]
    save: Option<PathBuf>,
}

/// One line of output.
#[derive(Serialize)]
struct Line {
    number: u32,
    /// Seconds from the reset before it.
    time: f64,
    /// None if the board has been reset since.
    seconds_ago: Option<f64>,
    model: String,
    score: f32,
    cause: Vec<String>,
    status: &'static str,
    /// None, like the rise, if the firmware that kept it had no levels.
    level: Option<&'static str>,
    rise: Option<f32>,
    skipped: u32,
    samples: usize,
    file: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut board = args.port.open()?;
    let alarms = match board.kept_alarms() {
        Err(error) if error.downcast_ref() == Some(&Refused(Refusal::Unsupported)) => bail!(
            "this firmware keeps no alarms in flash; `misfit monitor --windows 0` shows those \
             since its reset"
        ),
        alarms => alarms?,
    };
    let uptime_ms = board.status()?.uptime_ms;
    for alarm in &alarms {
        let mut line = Line::new(alarm, uptime_ms);
        if let Some(folder) = args.save.as_ref().filter(|_| line.samples > 0) {
            line.file = Some(save(alarm, &line, folder)?);
        }
        let mut out = io::stdout().lock();
        let text = if out.is_terminal() { line.to_text() } else { serde_json::to_string(&line)? };
        writeln!(out, "{text}")?;
    }
    eprintln!("The board has kept {}.", words::count(alarms.len(), "alarm"));
    Ok(())
}

/// Writes an alarm's file unless it is there already, perhaps with notes in it. No file is replaced.
fn save(alarm: &KeptAlarm, line: &Line, folder: &Path) -> Result<PathBuf> {
    let Line { number, model, score, time, .. } = line;
    let reason = line.reason();
    let note = format!("# alarm {number} of model {model}: score {score:.5}, {reason}\n");
    let text = [note.as_bytes(), &alarm.to_csv()?].concat();
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    // Numbers start again when a board is erased, so the time is part of the name.
    let name = format!("alarm-{number:05}-{}ms", (time * 1000.0).round());
    let (mut path, mut copies) = (folder.join(format!("{name}.csv")), 1);
    while path.exists() {
        if fs::read(&path).is_ok_and(|found| values(&found).eq(values(&text))) {
            return Ok(path);
        }
        copies += 1;
        path = folder.join(format!("{name}-{copies}.csv"));
    }
    let new = Kind { name: "a new file", could_write: &|_| false };
    Guard::default().output::<&Path>(&path, new, [])?.write(&text)?;
    Ok(path)
}

/// The lines of a file that are neither empty nor comments.
fn values(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
    lines.filter(|line| line.first().is_some_and(|&first| first != b'#'))
}

impl Line {
    fn new(alarm: &KeptAlarm, uptime_ms: u64) -> Self {
        let KeptAlarm { number, since_reset, record, counts, .. } = alarm;
        let ago_ms = uptime_ms.checked_sub(record.at_ms).filter(|_| *since_reset);
        Self {
            number: *number,
            time: record.at_ms as f64 / 1000.0,
            seconds_ago: ago_ms.map(|ms| ms as f64 / 1000.0),
            model: format!("{:08x}", record.model),
            score: record.score.to_f32(),
            cause: record.cause_names.iter().map(|name| name.as_str().into()).collect(),
            status: record.status.name(),
            level: record.tail.grade().map(|(level, _)| level.name()),
            rise: record.tail.grade().map(|(_, rise)| rise.to_f32()),
            skipped: record.skipped,
            samples: counts.len() / record.sensor.channels.len().max(1),
            file: None,
        }
    }

    fn reason(&self) -> String {
        let cause = self.cause.join(" + ").replace(char::is_control, " ");
        if self.status == "ok" { cause } else { format!("{} {cause}", self.status).trim().into() }
    }

    fn to_text(&self) -> String {
        let when = match self.seconds_ago {
            Some(seconds) => format!("{} ago", words::duration(seconds)),
            None => format!("{} into an earlier run", words::duration(self.time)),
        };
        let grade = self.level.zip(self.rise).filter(|&(level, _)| level != "normal");
        let grade = grade.map(|(level, rise)| format!("{level}, up {rise:.0} dB, "));
        let Self { number, score, .. } = self;
        let mut text = format!("Alarm {number}, {when}: {}", grade.unwrap_or_default());
        text += &format!("score {score:.2}  {}", self.reason());
        if self.skipped > 0 {
            let skipped = words::count(self.skipped as usize, "alarm");
            text += &format!("; {skipped} before it not kept, to spare the flash");
        }
        match &self.file {
            Some(file) => format!("{text}; saved as {}", file.display()),
            None if self.samples == 0 => text + "; kept without a window",
            None => text,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_says_when_why_and_what_is_missing() {
        let mut line = Line {
            number: 7,
            time: 600.0,
            seconds_ago: Some(30.0),
            model: String::new(),
            score: 2.0,
            cause: vec!["z RMS".into(), "x peak".into()],
            status: "ok",
            level: Some("danger"),
            rise: Some(19.25),
            skipped: 0,
            samples: 256,
            file: Some("a.csv".into()),
        };
        assert_eq!(
            line.to_text(),
            "Alarm 7, 30 s ago: danger, up 19 dB, score 2.00  z RMS + x peak; saved as a.csv"
        );
        (line.seconds_ago, line.skipped, line.samples, line.file) = (None, 2, 0, None);
        (line.status, line.cause, line.level, line.rise) = ("gap", Vec::new(), None, None);
        assert_eq!(
            line.to_text(),
            "Alarm 7, 10 minutes into an earlier run: score 2.00  gap; 2 alarms before it not \
             kept, to spare the flash; kept without a window"
        );
    }
}
