//! When a model raises its alarm and its levels, in plain words.

use super::Line;
use crate::calibrate::AlarmRate;
use crate::model::{self, ModelFile};
use crate::words;

/// To say that there are fewer needless alarms a month than some number helps only up to this one.
const USEFUL_BOUND: f64 = 30.0;

pub fn lines(file: &ModelFile) -> Vec<Line> {
    let mut lines = vec![("alarm", alarm(file)), ("changed", changed(file))];
    let titles = file.feature_titles();
    lines.extend(model::absolute_limits(&file.model()).into_iter().map(|(index, levels)| {
        let side = if levels[1] < levels[0] { "below" } else { "above" };
        let ([warning, danger], title) = (levels.map(words::number), &titles[usize::from(index)]);
        ("limit", format!("{title}: warning {side} {warning}, danger {side} {danger}"))
    }));
    let rule = file.contents().trend;
    let standing = (0..u8::MAX).filter(|&it| rule.is_standstill(it)).map(|it| it.to_string());
    if rule.standstill != 0 {
        let states = words::list(&Vec::from_iter(standing));
        lines
            .push(("standstill", format!("state {states}, in which the alarm and the level hold")));
    }
    lines
}

fn changed(file: &ModelFile) -> String {
    let (contents, is_bursts) = (file.contents(), file.notes().pace.is_bursts());
    let (rule, windows) = (contents.trend, 1u32 << contents.trend.span_log2.min(31));
    let time = file.timing().seconds().map(|seconds| words::duration(seconds * f64::from(windows)));
    let time = time.map(|time| format!(" ({time}{})", if is_bursts { " of bursts" } else { "" }));
    let [level, typical] =
        [rule.level, contents.typical].map(|it| words::number(it.to_f32().into()));
    format!(
        "when the mean score of about {windows} windows{} passes {level}, where {typical} is typical",
        time.unwrap_or_default()
    )
}

fn alarm(file: &ModelFile) -> String {
    let (contents, notes, timing) = (file.contents(), file.notes(), file.timing());
    let (rule, step) =
        (contents.alarm, if contents.burst_windows > 0 { "burst" } else { "window" });
    if contents.is_table() && rule.span == 1 {
        return "whenever a window is anomalous".into();
    }
    let (steps, period) = match timing.steps_a_month() {
        Some(steps) => (steps, "a month".into()),
        None => (1e4, format!("in 10,000 {step}s")),
    };
    let expected = match notes.threshold.alarm_rate(rule, timing) {
        AlarmRate::About(rate) => {
            let (share, calibration) = (notes.threshold.false_alarms, &notes.threshold.calibration);
            let rarer = timing.rarer_rule(rule, share, calibration);
            let advice = rarer.map(|it| format!(" (fewer with --alarm {}/{})", it.needed, it.span));
            let (alarms, advice) = (words::rough(rate * steps), advice.unwrap_or_default());
            format!("expect about {alarms} needless alarms {period}{advice}")
        }
        AlarmRate::Below(rate) if rate * steps <= USEFUL_BOUND => {
            format!("expect fewer than {} needless alarms {period}", words::rough(rate * steps))
        }
        AlarmRate::Below(_) | AlarmRate::Unknown => {
            format!("the data is too short to tell the needless alarms {period}")
        }
    };
    match rule.span {
        1 => format!("at danger, or when a {step} is suddenly anomalous; {expected}"),
        span => format!(
            "at danger, or when {} of the last {span} {step}s are suddenly anomalous; {expected}",
            rule.needed
        ),
    }
}
