//! The detection figures of an evaluation.
//!
//! There is no point-adjusted F1 here: crediting a whole event for one hit flatters even random
//! scores.

use misfit_core::{Status, Verdict};
use serde::Serialize;

use super::breakdown::{self, AtThreshold, FileFigures};
use super::evaluation::{Evaluation, Track};
use super::outcome::Outcome;
use crate::stream::time_text;

/// What `misfit eval` reports. A figure that the data cannot give is `None`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Figures {
    /// Windows known to be normal.
    pub normal_windows: usize,
    /// Windows known to be anomalous.
    pub anomalous_windows: usize,
    /// Those of either kind with a sensor fault or a gap, which are over the threshold.
    #[serde(rename = "faulty_windows")]
    pub sensor_fault_windows: usize,
    /// Those that were not judged, because a context was far outside its training. They score zero.
    pub unknown_context_windows: usize,
    /// The area under the ROC curve.
    pub auc: Option<f64>,
    /// The area under the precision-recall curve.
    pub average_precision: Option<f64>,
    /// The share of normal windows over the threshold.
    pub false_alarm_rate: Option<f64>,
    /// The share of anomalous windows over the threshold.
    pub detection_rate: Option<f64>,
    /// How often the alarm came on in a normal window.
    pub false_alarms: usize,
    /// The time that the normal windows cover.
    pub normal_seconds: Option<f64>,
    /// `false_alarms` in an hour of that time.
    pub false_alarms_per_hour: Option<f64>,
    /// The stretches of anomalous windows, if the data is a signal.
    pub events: Option<Events>,
    /// The two shares at other thresholds, from low to high.
    pub thresholds: Vec<AtThreshold>,
    /// Each recording that gave a window, in order.
    pub files: Vec<FileFigures>,
    /// How the machine is after the last of them.
    pub at_the_end: AtTheEnd,
}

/// The last verdict, as the columns of `misfit score` give it.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct AtTheEnd {
    /// `normal`, `changed`, `warning` or `danger`.
    pub level: &'static str,
    /// The time from which it has had that level, if the data has a clock.
    pub since: Option<String>,
    /// What has moved.
    pub change: String,
    /// In decibels.
    pub rise: f32,
    /// Whether the alarm is on.
    pub alarm: bool,
    /// Whether the machine stands.
    pub standstill: bool,
    /// `ok`, or what is wrong with the sensor.
    pub status: &'static str,
}

impl AtTheEnd {
    fn of(Evaluation { standing, change, .. }: &Evaluation) -> Self {
        let Verdict { level, rise, alarm, standstill, status, .. } = standing.verdict;
        let (since, change) = (standing.since.outcome.stamp.map(time_text), change.clone());
        let (level, rise, status) = (level.name(), rise.to_f32(), status.name());
        Self { level, since, change, rise, alarm, standstill, status }
    }
}

/// An event is an unbroken stretch of anomalous windows in one file.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Events {
    /// How many there were.
    pub total: usize,
    /// Those during which the alarm was on.
    pub caught: usize,
    /// The median number of rows from a caught event's first row to its alarm.
    pub median_delay_rows: Option<f64>,
    /// The same as a time.
    pub median_delay_seconds: Option<f64>,
}

impl Figures {
    /// Sums up an evaluation.
    pub fn of(evaluation: &Evaluation) -> Self {
        let count =
            |test: &dyn Fn(&Outcome) -> bool| evaluation.outcomes().filter(|o| test(o)).count();
        let of_kind = |anomalous| count(&|o| o.anomalous == Some(anomalous));
        let share_over =
            |anomalous| breakdown::share(evaluation.outcomes(), anomalous, |o| o.verdict.anomalous);
        let ranking = evaluation.ranking();
        let false_alarms = match evaluation.is_bursts {
            true => false_alarms(evaluation.outcomes()),
            false => evaluation.tracks.iter().map(|track| false_alarms(&track.outcomes)).sum(),
        };
        let normal = evaluation.outcomes().filter(|outcome| outcome.anomalous == Some(false));
        let normal_rows: u64 = normal.map(|outcome| outcome.rows).sum();
        let normal_seconds = evaluation.rate_hz.map(|hz| normal_rows as f64 / hz);
        let hours =
            normal_seconds.filter(|&seconds| seconds > 0.0).map(|seconds| seconds / 3_600.0);
        Self {
            normal_windows: of_kind(false),
            anomalous_windows: of_kind(true),
            sensor_fault_windows: count(&|o| {
                o.anomalous.is_some()
                    && !matches!(o.verdict.status, Status::Ok | Status::UnknownContext)
            }),
            unknown_context_windows: count(&|o| {
                o.anomalous.is_some() && o.verdict.status == Status::UnknownContext
            }),
            auc: ranking.as_ref().map(|ranking| ranking.auc()),
            average_precision: ranking.map(|ranking| ranking.average_precision()),
            false_alarm_rate: share_over(false),
            detection_rate: share_over(true),
            false_alarms,
            normal_seconds,
            false_alarms_per_hour: hours.map(|hours| false_alarms as f64 / hours),
            events: evaluation
                .is_signal
                .then(|| Events::of(evaluation))
                .filter(|events| events.total > 0),
            thresholds: AtThreshold::table(evaluation),
            files: evaluation.tracks.iter().map(FileFigures::of).collect(),
            at_the_end: AtTheEnd::of(evaluation),
        }
    }
}

impl Events {
    fn of(evaluation: &Evaluation) -> Self {
        let events: Vec<Option<u64>> = evaluation.tracks.iter().flat_map(delays).collect();
        let mut delays: Vec<u64> = events.iter().flatten().copied().collect();
        delays.sort_unstable();
        let middle = |last: usize| (delays[last / 2] + delays[last.div_ceil(2)]) as f64 / 2.0;
        let median_delay_rows = delays.len().checked_sub(1).map(middle);
        Self {
            total: events.len(),
            caught: delays.len(),
            median_delay_rows,
            median_delay_seconds: median_delay_rows
                .zip(evaluation.rate_hz)
                .map(|(rows, hz)| rows / hz),
        }
    }
}

/// An alarm that outlasts a real event is no false alarm: only its coming on counts.
fn false_alarms<'o>(outcomes: impl IntoIterator<Item = &'o Outcome>) -> usize {
    let mut was_on = false;
    let raised = outcomes
        .into_iter()
        .filter(|o| !std::mem::replace(&mut was_on, o.verdict.alarm) && o.verdict.alarm);
    raised.filter(|outcome| outcome.anomalous == Some(false)).count()
}

/// For each event, the rows from its onset to the alarm, if that came.
fn delays(track: &Track) -> impl Iterator<Item = Option<u64>> {
    let stretches = track.outcomes.chunk_by(|a, b| a.anomalous == b.anomalous);
    let events = stretches.filter(|stretch| stretch[0].anomalous == Some(true));
    events.zip(&track.onsets).map(|(event, onset)| {
        event.iter().find(|outcome| outcome.verdict.alarm).map(|outcome| outcome.row - onset)
    })
}
