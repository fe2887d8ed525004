//! `misfit monitor`.

use std::collections::hash_map::{Entry, HashMap};
use std::io::{self, IsTerminal, Write};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use misfit_core::link::{Alarm, BoardStatus, LessonState, Message, Topic};
use misfit_core::{Changes, Verdict};
use serde::Serialize;

use super::explain::{counters_text, fault_text};
use super::{Port, running};
use crate::commands::flags::Mqtt;
use crate::device::{Board, interrupted};
use crate::mqtt::{Publisher, State};
use crate::words;

/// The wait before each attempt to reach a board that was lost.
const RETRY: Duration = Duration::from_millis(500);

/// Show a board's recent alarms, then its live scores
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  misfit monitor --port /dev/ttyACM0\n  \
    misfit monitor --port /dev/ttyACM0 >> verdicts.jsonl")]
pub struct Args {
    #[command(flatten)]
    port: Port,
    /// Stop after this many verdicts; 0 shows only the recent alarms [default: until Ctrl-C].
    #[arg(long, value_name = "N")]
    windows: Option<u64>,
    #[command(flatten)]
    mqtt: Mqtt,
}

/// A line as JSON has it.
#[derive(Serialize)]
struct Stamped<'a> {
    #[serde(flatten)]
    line: &'a Line,
    /// By the PC's clock.
    timestamp: String,
    board: &'a str,
}

/// One line of output. Times are in seconds since the board's reset.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Line {
    Alarm {
        time: f64,
        until: Option<f64>,
        seconds_ago: f64,
        #[serde(flatten)]
        worst: NamedVerdict,
    },
    Verdict {
        time: f64,
        sample: u64,
        #[serde(flatten)]
        verdict: NamedVerdict,
        #[serde(flatten)]
        health: NamedHealth,
    },
}

/// What a verdict says of the machine, with changes such as `z RMS up 4 dB`.
#[derive(Serialize)]
struct NamedHealth {
    trend: f32,
    warning: bool,
    state: Option<u8>,
    standstill: bool,
    change: Vec<String>,
    /// In mm/s.
    velocity: Option<f32>,
}

/// A verdict whose cause and status are names.
#[derive(Serialize)]
struct NamedVerdict {
    score: f32,
    anomaly: bool,
    alarm: bool,
    cause: Vec<String>,
    status: &'static str,
    level: &'static str,
    rise: f32,
    #[serde(skip)]
    decibels: f32,
}

struct Monitor {
    board: Board,
    status: BoardStatus,
    resets: u32,
    feature_names: HashMap<u16, String>,
}

/// Where the lines go.
struct Outlet<'a> {
    name: &'a str,
    publisher: Option<Publisher>,
    /// The verdicts that are still wanted.
    left: u64,
    /// When the latest came, and the board's time for it.
    latest: Option<(Instant, f64)>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut monitor = Monitor::open(&args.port)?;
    let name = args.mqtt.name_or(args.port.port.rsplit(['/', '\\']).next().unwrap_or_default());
    let (publisher, left) = (args.mqtt.connect(name, true)?, args.windows.unwrap_or(u64::MAX));
    // A script that asks for a few verdicts must not hang.
    let outlasts_board = args.windows.is_none() || publisher.is_some();
    let mut outlet = Outlet { name, publisher, left, latest: None };
    while let Err(error) = monitor.watch(&mut outlet) {
        // Only the output fails with an `io::Error`.
        if !outlasts_board || error.is::<io::Error>() {
            return Err(error);
        }
        drop(monitor);
        outlet.go_offline();
        let Some(back) = wait_for_board(&args.port, error) else { break };
        monitor = back;
    }
    outlet.go_offline();
    outlet.publisher.map_or(Ok(()), Publisher::finish)
}

/// Tries until the board can be watched again, or the user gives up. Each cause is told once.
fn wait_for_board(port: &Port, mut error: anyhow::Error) -> Option<Monitor> {
    let mut told = String::new();
    while !interrupted() {
        let cause = format!("{error:#}");
        if cause != told {
            eprintln!("warning: {cause}; trying again");
            told = cause;
        }
        thread::sleep(RETRY);
        match Monitor::open(port) {
            Ok(monitor) => return Some(monitor),
            Err(next) => error = next,
        }
    }
    None
}

impl Outlet<'_> {
    fn send(&mut self, line: &Line, board: &str) -> Result<()> {
        let (verdict, ago, health) = match line {
            Line::Alarm { worst, seconds_ago, .. } => (worst, *seconds_ago, None),
            Line::Verdict { verdict, health, .. } => (verdict, 0.0, Some(health)),
        };
        let stamped = Stamped { line, timestamp: words::timestamp(ago), board };
        // The alarms from before the first verdict are old news, which would call someone out again.
        let is_news = health.is_some() || self.latest.is_some();
        if let Some(publisher) = self.publisher.as_mut().filter(|_| is_news) {
            let state = State {
                machine: self.name,
                level: verdict.level,
                alarm: verdict.alarm || health.is_none(),
                cause: verdict.reason(health.map_or(&[], |health| &health.change)),
                rise: Some(verdict.rise),
                velocity: health.and_then(|health| health.velocity),
                details: serde_json::to_value(&stamped)?,
            };
            publisher.publish(&state, None);
        }
        if let Line::Verdict { time, .. } = line {
            (self.left, self.latest) = (self.left - 1, Some((Instant::now(), *time)));
        }
        let mut out = io::stdout().lock();
        let text =
            if out.is_terminal() { line.to_text() } else { serde_json::to_string(&stamped)? };
        Ok(writeln!(out, "{text}")?)
    }

    /// Whether an alarm began after the latest verdict, also on a board that has reset since.
    fn has_missed(&self, alarm: &Alarm, uptime_ms: u64) -> bool {
        let (from, ago) =
            (seconds(alarm.from_ms), seconds(uptime_ms.saturating_sub(alarm.from_ms)));
        self.latest.is_none_or(|(when, time)| from > time || ago < when.elapsed().as_secs_f64())
    }

    fn go_offline(&mut self) {
        self.publisher.iter_mut().for_each(|publisher| publisher.set_online(false));
    }
}

fn introduce(status: &BoardStatus) -> Result<()> {
    warn(status);
    let model = running(status)?;
    let baseline = match model.lesson {
        LessonState::None => "as trained",
        LessonState::Running | LessonState::Waiting => "learning a baseline",
        _ => "with a learned baseline",
    };
    let (board, uptime) = (&status.board, words::duration(seconds(status.uptime_ms)));
    eprintln!("The {board} has been on for {uptime} and runs model {:08x}, {baseline}.", model.id);
    Ok(())
}

fn warn(status: &BoardStatus) {
    if let Some(fault) = status.sensor_fault {
        eprintln!("warning: {}", fault_text(fault));
    }
    if let Some(counters) = counters_text(&status.counters) {
        eprintln!("warning: since its reset the board has counted: {counters}");
    }
}

impl Monitor {
    fn open(port: &Port) -> Result<Self> {
        let mut board = port.open()?;
        let status = board.status()?;
        // Listening first leaves no moment that is in neither the past alarms nor the verdicts.
        board.listen(Topic::Verdicts)?;
        introduce(&status)?;
        let model = running(&status)?;
        ensure!(
            !model.is_blank || model.lesson != LessonState::None,
            "the board knows nothing yet; hold its button A, run `misfit learn`, or give it a model \
             with `misfit push`"
        );
        Ok(Self { resets: board.resets(), board, status, feature_names: HashMap::new() })
    }

    /// Sends the alarms that nobody has seen, and then the verdicts, until enough have come.
    fn watch(&mut self, outlet: &mut Outlet) -> Result<()> {
        for alarm in self.board.alarms()? {
            if outlet.has_missed(&alarm, self.status.uptime_ms) {
                outlet.send(&self.past(alarm)?, &self.status.board)?;
            }
        }
        while outlet.left > 0 && !interrupted() {
            if let Some(Message::Verdict { sample, at_ms, verdict, changes, velocity }) =
                self.board.receive()?
            {
                let health = self.name_health(verdict, changes, velocity)?;
                let verdict = self.name_causes(verdict)?;
                let line = Line::Verdict { time: seconds(at_ms), sample, verdict, health };
                outlet.send(&line, &self.status.board)?;
            } else if self.status.sensor_fault.is_some() || self.status.model.is_err() {
                outlet.go_offline();
            }
            self.notice_changes()?;
        }
        if self.board.lost_frames() > 0 {
            let lost = words::count(self.board.lost_frames() as usize, "frame");
            eprintln!("warning: {lost} from the board did not arrive, so verdicts may be missing");
        }
        Ok(())
    }

    fn notice_changes(&mut self) -> Result<()> {
        let now = self.board.recent_status()?;
        let before = std::mem::replace(&mut self.status, now.clone());
        if std::mem::replace(&mut self.resets, self.board.resets()) != self.resets {
            eprintln!("warning: the board has reset");
            self.feature_names.clear();
            introduce(&now)?;
        } else if now.sensor_fault != before.sensor_fault
            || (now.sensor_fault.is_none() && now.counters != before.counters)
        {
            warn(&now);
        }
        Ok(())
    }

    fn past(&mut self, alarm: Alarm) -> Result<Line> {
        Ok(Line::Alarm {
            time: seconds(alarm.from_ms),
            until: alarm.until_ms.map(seconds),
            seconds_ago: seconds(self.status.uptime_ms.saturating_sub(alarm.from_ms)),
            worst: self.name_causes(alarm.worst)?,
        })
    }

    fn name(&mut self, feature: u16) -> Result<String> {
        Ok(match self.feature_names.entry(feature) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(new) => new.insert(self.board.feature_name(feature)?).clone(),
        })
    }

    fn name_health(
        &mut self,
        verdict: Verdict,
        changes: Changes,
        velocity: Option<f32>,
    ) -> Result<NamedHealth> {
        let change =
            changes.iter().flatten().map(|it| Ok(format!("{} {it}", self.name(it.feature)?)));
        let Verdict { trend, warning, state, standstill, .. } = verdict;
        let change = change.collect::<Result<_>>()?;
        Ok(NamedHealth { trend: trend.to_f32(), warning, state, standstill, change, velocity })
    }

    fn name_causes(&mut self, verdict: Verdict) -> Result<NamedVerdict> {
        let cause =
            verdict.cause.features().map(|index| self.name(index)).collect::<Result<_>>()?;
        let Verdict { score, anomalous: anomaly, alarm, status, .. } = verdict;
        let (decibels, status) = (score.to_decibels(), status.name());
        let (score, level, rise) = (score.to_f32(), verdict.level.name(), verdict.rise.to_f32());
        Ok(NamedVerdict { score, anomaly, alarm, cause, status, level, rise, decibels })
    }
}

fn seconds(ms: u64) -> f64 {
    ms as f64 / 1000.0
}

impl Line {
    fn to_text(&self) -> String {
        match self {
            Self::Alarm { time, until, seconds_ago, worst } => format!(
                "Alarm {} ago, {}; at worst {}, up {:.0} dB, score {:.2}  {}",
                words::duration(*seconds_ago),
                until.map_or("still on".into(), |end| format!(
                    "for {}",
                    words::duration(end - time)
                )),
                worst.level,
                worst.rise,
                worst.score,
                worst.reason(&[]),
            ),
            Self::Verdict { time, verdict, health, .. } => {
                let state = match () {
                    _ if verdict.alarm => "ALARM",
                    _ if health.standstill => "standing",
                    _ if verdict.anomaly => "odd",
                    _ => "",
                };
                let NamedVerdict { score, level, rise, .. } = verdict;
                let (meter, reason) = (verdict.meter(), verdict.reason(&health.change));
                let text = format!(
                    "{time:9.1} s {score:9.2} {meter} {level:7} {rise:4.1} dB {state:8} {reason}"
                );
                text.trim_end().into()
            }
        }
    }
}

impl NamedVerdict {
    /// Two decibels a cell, with the threshold in the middle.
    fn meter(&self) -> String {
        let cell = |index: i8| if self.decibels > 2.0 * f32::from(index) { '#' } else { '.' };
        (-8..0).map(cell).chain(['|']).chain((0..8).map(cell)).collect()
    }

    /// The status, and the `changes` or else the bare cause.
    fn reason(&self, changes: &[String]) -> String {
        let status = Some(self.status).filter(|&status| status != "ok");
        let cause = if changes.is_empty() { &self.cause } else { changes };
        let cause = cause.join(" + ").replace(char::is_control, " ");
        Vec::from_iter(status.into_iter().chain([&*cause])).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict() -> NamedVerdict {
        let cause = vec!["z RMS".into(), "x peak".into()];
        let (status, level, rise, decibels) = ("ok", "warning", 7.25, 3.01);
        NamedVerdict {
            score: 2.0,
            anomaly: true,
            alarm: true,
            cause,
            status,
            level,
            rise,
            decibels,
        }
    }

    #[test]
    fn a_verdict_reads_well_and_parses_well() {
        let change = vec!["z RMS up 2.1 dB".into()];
        let health = NamedHealth {
            trend: 0.75,
            warning: true,
            state: Some(1),
            standstill: false,
            change,
            velocity: None,
        };
        let verdict = NamedVerdict { alarm: false, ..verdict() };
        let line = Line::Verdict { time: 12.5, sample: 7, verdict, health };
        assert_eq!(
            line.to_text(),
            "     12.5 s      2.00 ########|##...... warning  7.2 dB odd      z RMS up 2.1 dB"
        );
        let parts = [
            r#"{"event":"verdict","time":12.5,"sample":7,"score":2.0,"anomaly":true,"alarm":false,"#,
            r#""cause":["z RMS","x peak"],"status":"ok","level":"warning","rise":7.25,"#,
            r#""trend":0.75,"warning":true,"state":1,"standstill":false,"change":["z RMS up 2.1 dB"],"velocity":null}"#,
        ];
        assert_eq!(serde_json::to_string(&line).unwrap(), parts.concat());
    }

    #[test]
    fn a_past_alarm_says_when_and_for_how_long() {
        let line =
            Line::Alarm { time: 5.0, until: Some(35.0), seconds_ago: 600.0, worst: verdict() };
        assert_eq!(
            line.to_text(),
            "Alarm 10 minutes ago, for 30 s; at worst warning, up 7 dB, score 2.00  z RMS + x peak"
        );
    }
}
