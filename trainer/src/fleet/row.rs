//! A machine's line in the table, which is also its JSON.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use misfit_core::{Level, Status, Verdict};
use serde_json::{Value, json};

use super::outlook::Outlook;
use super::record::{Latest, Moment, Record};
use super::series::Point;
use crate::model::ModelFile;
use crate::{stream, words};

/// A machine is silent after this many of its usual pauses, but not within an hour,
const MISSED_BURSTS: f64 = 3.0;
const LEAST_PATIENCE: f64 = 3_600.0;
/// and after a day if it has sent only one file.
const FIRST_PATIENCE: f64 = 86_400.0;

/// A date as the bursts have it, or else when a file was written.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    seconds: f64,
    /// Whether it is a file's. A burst's date is in no known time zone.
    is_utc: bool,
}

impl Time {
    /// Of a `moment` at or before the `last`.
    fn of(moment: Moment, last: Moment) -> Self {
        let seconds = match (moment.seconds, last.seconds) {
            (Some(date), _) if moment.is_date => date,
            (Some(then), Some(now)) if !last.is_date => last.modified - (now - then),
            _ => moment.modified,
        };
        Self { seconds, is_utc: !moment.is_date }
    }

    fn format(self, form: &str, utc: &str) -> String {
        let time = Timestamp::from_second(self.seconds as i64).unwrap_or_default();
        time.strftime(form).to_string() + if self.is_utc { utc } else { "" }
    }

    /// Such as `16 Feb 2004 03:12`.
    pub fn text(self) -> String {
        self.format("%-d %b %Y %H:%M", " UTC")
    }

    fn iso(self) -> String {
        self.format("%Y-%m-%dT%H:%M:%S", "Z")
    }
}

/// How one machine is.
#[derive(Default)]
pub struct Row {
    /// Where it is.
    pub folder: PathBuf,
    /// That folder's name.
    pub machine: String,
    /// The latest verdict, if there is any.
    pub verdict: Option<Verdict>,
    /// From when it has had that verdict's level.
    pub since: Option<Time>,
    /// When that verdict's window ended.
    pub last_seen: Option<Time>,
    /// What has moved, such as `z RMS up 9 dB`.
    pub change: String,
    /// The highest of its channels', in mm/s.
    pub velocity: Option<f32>,
    /// Where its rise leads.
    pub outlook: Outlook,
    /// Why the verdict may not be how the machine is.
    pub problems: Vec<String>,
    /// What the reader noticed in the latest file.
    pub warnings: Vec<String>,
    /// Its rise over time.
    pub past: Vec<Point>,
    /// Whether the times of that are seconds, and not files.
    pub is_timed: bool,
    /// The seconds without news after which it is silent.
    pub patience: f64,
    last_written: Option<f64>,
}

impl Row {
    pub(super) fn unscored(folder: &Path, problem: String) -> Self {
        Self { problems: vec![problem], ..Self::named(folder) }
    }

    fn named(folder: &Path) -> Self {
        let machine = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        Self { folder: folder.into(), machine, patience: FIRST_PATIENCE, ..Self::default() }
    }

    pub(super) fn of(folder: &Path, file: &ModelFile, record: Record) -> Self {
        let mut row = Self { warnings: record.warnings.clone(), ..Self::named(folder) };
        row.problems.extend(match &record.faults {
            (0, _) => record.latest.is_none().then(|| "no bursts".into()),
            (1, fault) => Some(format!("unreadable: {fault}")),
            (count, fault) => Some(format!("{count} files unreadable, such as {fault}")),
        });
        let Some(Latest { verdict, changes, velocity, at, since }) = record.latest else {
            return row;
        };
        let model = &file.model();
        if verdict.status != Status::Ok {
            let (status, channel) = (verdict.status.name(), stream::cause_text(model, &verdict));
            row.problems.push(match verdict.status {
                Status::UnknownContext => "not judged, as the context is unknown".into(),
                _ => format!("the sensor is {status}: {channel}"),
            });
        }
        let patience = record.usual_pause().map(|it| (MISSED_BURSTS * it).max(LEAST_PATIENCE));
        Self {
            verdict: Some(verdict),
            since: Some(Time::of(since, at)),
            last_seen: Some(Time::of(at, at)),
            change: stream::changes_text(model, &changes),
            velocity,
            outlook: record.outlook(),
            past: record.past.points().into(),
            is_timed: at.seconds.is_some(),
            patience: patience.unwrap_or(FIRST_PATIENCE),
            last_written: Some(at.modified),
            ..row
        }
    }

    pub(super) fn last_date(&self) -> Option<f64> {
        self.last_seen.filter(|time| !time.is_utc).map(|time| time.seconds)
    }

    /// Dates are compared with the plant's `newest`, since their time zone is unknown. That would
    /// miss a plant that has gone silent as a whole, so the files' own times are compared with `now`.
    pub(super) fn notice_silence(&mut self, patience: Option<f64>, newest: f64, now: f64) {
        self.patience = patience.unwrap_or(self.patience);
        let waits = [self.last_date().map(|it| newest - it), self.last_written.map(|it| now - it)];
        if let Some(wait) =
            waits.into_iter().flatten().reduce(f64::max).filter(|&it| it > self.patience)
        {
            self.problems.insert(0, format!("silent for {}", words::duration(wait)));
            // They count from a burst that is long past.
            self.outlook.days = None;
        }
    }

    /// The verdict's level or, where a problem may hide a worse one and it calls for no visit, `unknown`.
    pub fn level(&self) -> &'static str {
        let known = self.verdict.filter(|it| it.warning || self.problems.is_empty());
        known.map_or("unknown", |verdict| verdict.level.name())
    }

    /// Whether the alarm is on.
    pub fn is_alarm(&self) -> bool {
        self.verdict.is_some_and(|verdict| verdict.alarm)
    }

    /// The level, or `alarm` for one that has not lasted long enough for a warning.
    pub fn headline(&self) -> &'static str {
        let is_fresh = |it: Verdict| it.alarm && !it.warning && it.status == Status::Ok;
        if self.verdict.is_some_and(is_fresh) { "alarm" } else { self.level() }
    }

    pub(super) fn urgency(&self) -> impl Ord + use<> {
        let order = ["normal", "changed", "unknown", "alarm", "warning", "danger"];
        let rank = order.iter().position(|it| *it == self.headline());
        (rank, self.is_alarm(), self.verdict.map(|verdict| verdict.rise))
    }

    /// Its problems, and then what has moved.
    pub fn reason(&self) -> String {
        let change = Some(&self.change).filter(|change| !change.is_empty());
        let alarm = (self.is_alarm() && self.headline() == "warning").then_some("the alarm is on");
        let parts = self.problems.iter().map(String::as_str).chain(alarm);
        Vec::from_iter(parts.chain(change.map(String::as_str))).join("; ")
    }

    /// Each figure's title and its text, which is empty if it has none.
    pub fn figures(&self) -> [(&'static str, String); 6] {
        let risen = self.verdict.filter(|it| it.level > Level::Normal || it.alarm);
        let since = self.since.filter(|_| self.level() != "unknown");
        let growth = |growth: f64| match growth {
            0.0 => "no trend".into(),
            ..0.0 => format!("{} dB a day", words::rough(growth)),
            _ => format!("+{} dB a day", words::rough(growth)),
        };
        let days = |days: [f64; 2]| match days.map(words::rough) {
            _ if days[1] < 1.0 => "under a day".into(),
            [_, most] if days[0] < 1.0 => format!("0–{most} days"),
            [least, most] => format!("{least}–{most} days"),
        };
        [
            ("since", since.map(Time::text)),
            ("rise", risen.map(|verdict| format!("{:.0} dB", verdict.rise.to_f32()))),
            ("growth", self.outlook.growth.map(growth)),
            ("danger in", self.outlook.days.map(days)),
            ("velocity", self.velocity.map(|it| format!("{it:.1} mm/s"))),
            ("last heard", self.last_seen.map(Time::text)),
        ]
        .map(|(title, text)| (title, text.unwrap_or_default()))
    }

    /// What `--json` prints of it.
    pub fn to_json(&self) -> Value {
        let short = |value: f64| words::number(value).parse::<f64>().ok();
        json!({
            "machine": self.machine,
            "level": self.level(),
            "alarm": self.is_alarm(),
            "since": self.since.filter(|_| self.level() != "unknown").map(Time::iso),
            "change": self.change,
            "rise": self.verdict.map(|verdict| verdict.rise.to_f32()),
            "growth": self.outlook.growth.and_then(short),
            "days_to_danger": self.outlook.days.map(|days| days.map(short)),
            "velocity": self.velocity.and_then(|velocity| short(velocity.into())),
            "last_seen": self.last_seen.map(Time::iso),
            "problem": Some(self.problems.join("; ")).filter(|text| !text.is_empty()),
        })
    }
}
